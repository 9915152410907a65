// Borrowed bytes, and small arithmetic that every layer needs.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)

// For one body that is specialised by the constants that its callers pass.
#define ALWAYS_INLINE static inline __attribute__((always_inline))

// Compiles a function for several instruction sets and picks one at start-up, since login and compute nodes differ.
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

// For x86 intrinsics, in a function that runs only once the processor is known to have them.
#define AVX2 __attribute__((target("avx2,popcnt")))

// A view that owns nothing. As a value of a string column, `data` is never NULL and is not NUL-terminated.
typedef struct {
    const char *data;
    size_t size;
} Bytes;

static inline Bytes bytes_of(const char *text) {
    return (Bytes){text, strlen(text)};
}

static inline int bytes_compare(Bytes a, Bytes b) {
    const int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

static inline Bytes bytes_after(Bytes text, size_t offset) {
    return (Bytes){text.data + offset, text.size - offset};
}

static inline bool bytes_start_with(Bytes text, Bytes part) {
    return text.size >= part.size && memcmp(text.data, part.data, part.size) == 0;
}

// In any case of ASCII letters.
static inline bool bytes_are_word(Bytes text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

// The offset of the first occurrence, or SIZE_MAX.
static inline size_t bytes_find(Bytes text, Bytes part) {
    const char *found = memmem(text.data, text.size, part.data, part.size);
    return found ? (size_t)(found - text.data) : SIZE_MAX;
}

// Without the spaces, tabs and line ends around it.
static inline Bytes bytes_trimmed(Bytes text) {
    static const char blanks[] = {' ', '\t', '\n', '\v', '\f', '\r'};
    while (text.size && text.data[0] <= ' ' && memchr(blanks, text.data[0], sizeof blanks))
        text = bytes_after(text, 1);
    while (text.size && text.data[text.size - 1] <= ' ' && memchr(blanks, text.data[text.size - 1], sizeof blanks))
        text.size--;
    return text;
}

enum { SHORT_TEXT = 16 };

static inline bool text_is_short(Bytes text) {
    return text.size > 0 && text.size <= SHORT_TEXT;
}

// memcpy() for strings whose lengths vary, which would make it mispredict. Short ones take no call, and two paths.
ALWAYS_INLINE void copy_text(char *restrict target, Bytes text) {
    if (!text_is_short(text)) {
        memcpy(target, text.data, text.size);
        return;
    }
    if (text.size < 4) {
        target[0] = text.data[0];
        target[text.size / 2] = text.data[text.size / 2];
        target[text.size - 1] = text.data[text.size - 1];
        return;
    }
    const size_t last = text.size - 4;
    const size_t second = text.size / 8 * 4;
    memcpy(target, text.data, 4);
    memcpy(target + second, text.data + second, 4);
    memcpy(target + last - second, text.data + last - second, 4);
    memcpy(target + last, text.data + last, 4);
}

// Eight bytes, with the first as the lowest.
ALWAYS_INLINE uint64_t load_little_endian(const char *bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

// For qsort() and bsearch().
static inline int compare_u64(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static inline uint64_t clamp_u64(uint64_t value, uint64_t low, uint64_t high) {
    return max_u64(low, min_u64(value, high));
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static inline uint64_t next_power_of_two(uint64_t value) {
    return value <= 1 ? 1 : (uint64_t)1 << (64 - __builtin_clzll(value - 1));
}

// Where part `part` of `parts` nearly equal parts of `total` begins.
static inline uint64_t share_start(uint64_t total, uint64_t part, uint64_t parts) {
    return (uint64_t)((uint128)total * part / parts);
}
