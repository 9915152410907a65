// A pickle is a program for a stack machine. In protocol 0 each step is one character, and some have a line after it.
#include "formats/hdf5/pickle/pickle.h"

#include "base/limits.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { LAST_CODE_POINT = 0x10FFFF };

// Every step takes a byte and adds at most one value, so neither array can need more entries than there are bytes.
typedef struct {
    Arena *arena;
    Bytes rest;
    size_t capacity;
    Pickle **stack; // NULL is a mark
    size_t depth;
    Pickle **memo;
} Machine;

static bool take_line(Machine *machine, Bytes *line) {
    const char *end = memchr(machine->rest.data, '\n', machine->rest.size);
    if (!end)
        return false;
    *line = (Bytes){machine->rest.data, (size_t)(end - machine->rest.data)};
    machine->rest = (Bytes){end + 1, machine->rest.size - line->size - 1};
    return true;
}

static Pickle *push(Machine *machine, PickleKind kind, Bytes text) {
    Pickle *value = ARENA_NEW(machine->arena, Pickle, 1);
    const char *copy = text.size > 0 ? arena_copy(machine->arena, text.data, text.size) : "";
    if (!value || !copy)
        return NULL;
    *value = (Pickle){.kind = kind, .text = {copy, text.size}};
    return machine->stack[machine->depth++] = value;
}

// NULL at a mark too.
static Pickle *top(const Machine *machine) {
    return machine->depth > 0 ? machine->stack[machine->depth - 1] : NULL;
}

static Pickle *pop(Machine *machine) {
    Pickle *value = top(machine);
    machine->depth -= value != NULL;
    return value;
}

static bool append(Machine *machine, Pickle *container, Pickle *item) {
    if (!container || !item)
        return false;
    container->items = arena_grow(machine->arena, container->items, container->count, sizeof(Pickle *));
    if (container->items)
        container->items[container->count++] = item;
    return container->items != NULL;
}

// Replaces the last mark, and all after it, with one container.
static bool collect(Machine *machine, PickleKind kind) {
    const size_t end = machine->depth;
    size_t start = end;
    while (start > 0 && machine->stack[start - 1])
        start--;
    if (start == 0 || (kind == PICKLE_DICTIONARY && (end - start) % 2 != 0))
        return false;
    machine->depth = start - 1;
    Pickle *container = push(machine, kind, (Bytes){0});
    for (size_t i = start; i < end; i++)
        if (!append(machine, container, machine->stack[i]))
            return false;
    return container != NULL;
}

static bool read_hexadecimal(Bytes line, size_t at, size_t digits, uint32_t *number) {
    char text[9] = "";
    for (size_t i = 0; i < digits; i++) {
        if (at + i >= line.size || !isxdigit((unsigned char)line.data[at + i]))
            return false;
        text[i] = line.data[at + i];
    }
    *number = (uint32_t)strtoul(text, NULL, 16);
    return true;
}

static size_t put_code_point(uint32_t code, char *target) {
    return (size_t)utf8proc_encode_char((utf8proc_int32_t)code, (utf8proc_uint8_t *)target);
}

// Latin-1, with \uXXXX and \UXXXXXXXX for the rest.
static bool push_unicode(Machine *machine, Bytes line) {
    char *text = arena_bytes(machine->arena, 2 * line.size + 1);
    size_t size = 0;
    for (size_t at = 0; text && at < line.size; at++) {
        uint32_t code = (unsigned char)line.data[at];
        if (code == '\\' && at + 1 < line.size && tolower((unsigned char)line.data[at + 1]) == 'u') {
            const size_t digits = line.data[at + 1] == 'u' ? 4 : 8;
            if (!read_hexadecimal(line, at + 2, digits, &code) || code > LAST_CODE_POINT)
                return false;
            at += 1 + digits;
        }
        size += put_code_point(code, text + size);
    }
    return text && push(machine, PICKLE_TEXT, (Bytes){text, size});
}

// Python 2's repr() of a string.
static bool push_quoted(Machine *machine, Bytes line) {
    if (line.size < 2 || (line.data[0] != '\'' && line.data[0] != '"') || line.data[line.size - 1] != line.data[0])
        return false;
    line = (Bytes){line.data + 1, line.size - 2};
    char *text = arena_bytes(machine->arena, line.size + 1);
    size_t size = 0;
    for (size_t at = 0; text && at < line.size; at++) {
        uint32_t byte = (unsigned char)line.data[at];
        if (byte == '\\') {
            const int escape = ++at < line.size ? line.data[at] : 'x';
            byte = escape == 'n' ? '\n' : escape == 'r' ? '\r' : escape == 't' ? '\t' : (unsigned char)escape;
            if (escape == 'x' && !read_hexadecimal(line, at + 1, 2, &byte))
                return false;
            at += escape == 'x' ? 2 : 0;
        }
        text[size++] = (char)byte;
    }
    return text && push(machine, PICKLE_TEXT, (Bytes){text, size});
}

static bool push_number(Machine *machine, Bytes line) {
    if (bytes_compare(line, bytes_of("00")) == 0 || bytes_compare(line, bytes_of("01")) == 0)
        line = bytes_of(line.data[1] == '1' ? "True" : "False");
    line.size -= line.size > 0 && line.data[line.size - 1] == 'L';
    return line.size > 0 && push(machine, PICKLE_NUMBER, line);
}

// NULL for a place that no pickle of this size has.
static Pickle **memo_place(const Machine *machine, Bytes line) {
    char *end = NULL;
    const unsigned long long place = isdigit((unsigned char)line.data[0]) ? strtoull(line.data, &end, 10) : 0;
    return end == line.data + line.size && place < machine->capacity ? &machine->memo[place] : NULL;
}

static bool step_with_line(Machine *machine, char code) {
    Bytes line;
    if (!take_line(machine, &line))
        return false;
    Pickle **place = code == 'p' || code == 'g' ? memo_place(machine, line) : NULL;
    switch (code) {
    case 'V': return push_unicode(machine, line);
    case 'S': return push_quoted(machine, line);
    case 'I':
    case 'L':
    case 'F': return push_number(machine, line);
    case 'c': return take_line(machine, &line) && push(machine, PICKLE_GLOBAL, line);
    case 'p': return place && (*place = top(machine));
    case 'g': return place && (machine->stack[machine->depth++] = *place);
    default: return false;
    }
}

static bool top_is(const Machine *machine, PickleKind kind) {
    return top(machine) && top(machine)->kind == kind;
}

static bool step(Machine *machine, char code) {
    Pickle *last = strchr("asRb", code) ? pop(machine) : NULL;
    Pickle *before = strchr("sR", code) ? pop(machine) : NULL;
    switch (code) {
    case '(': machine->stack[machine->depth++] = NULL; return true;
    case 'N': return push(machine, PICKLE_NONE, (Bytes){0});
    case 'l':
    case 't': return collect(machine, PICKLE_LIST);
    case 'd': return collect(machine, PICKLE_DICTIONARY);
    // What is added to an object is dropped.
    case 'a':
        return top_is(machine, PICKLE_LIST) ? append(machine, top(machine), last)
                                            : last && top_is(machine, PICKLE_CALL);
    case 's':
        return top_is(machine, PICKLE_DICTIONARY)
                   ? append(machine, top(machine), before) && append(machine, top(machine), last)
                   : before && top_is(machine, PICKLE_CALL);
    case 'b': return top_is(machine, PICKLE_CALL) && append(machine, top(machine), last);
    case 'R':
        return before && push(machine, PICKLE_CALL, (Bytes){0}) && append(machine, top(machine), before) &&
               append(machine, top(machine), last);
    default: return step_with_line(machine, code);
    }
}

const Pickle *pickle_parse(Arena *arena, Bytes text) {
    if (text.size == 0 || text.size > LIMIT_VALUE_BYTES || text.data[text.size - 1] != '.')
        return NULL;
    Machine machine = {.arena = arena,
                       .rest = {text.data, text.size - 1},
                       .capacity = text.size,
                       .stack = allocate_zeroed(arena->ctx, text.size, sizeof(Pickle *)),
                       .memo = allocate_zeroed(arena->ctx, text.size, sizeof(Pickle *))};
    bool ok = machine.stack && machine.memo;
    while (ok && machine.rest.size > 0) {
        const char code = machine.rest.data[0];
        machine.rest = (Bytes){machine.rest.data + 1, machine.rest.size - 1};
        ok = step(&machine, code);
    }
    const Pickle *value = ok && machine.depth == 1 ? top(&machine) : NULL;
    free((void *)machine.stack);
    free((void *)machine.memo);
    return value;
}

const Pickle *pickle_item(const Pickle *value, uint32_t index) {
    return value && index < value->count ? value->items[index] : NULL;
}

const Pickle *pickle_find(const Pickle *dictionary, const char *key) {
    for (uint32_t i = 0; dictionary && dictionary->kind == PICKLE_DICTIONARY && i + 1 < dictionary->count; i += 2)
        if (pickle_text(dictionary->items[i]) && strcmp(dictionary->items[i]->text.data, key) == 0)
            return dictionary->items[i + 1];
    return NULL;
}

const char *pickle_text(const Pickle *value) {
    return value && value->kind == PICKLE_TEXT ? value->text.data : NULL;
}

static bool is_call_of(const Pickle *value, const char *name) {
    return value && value->kind == PICKLE_CALL && value->items[0]->kind == PICKLE_GLOBAL &&
           strcmp(value->items[0]->text.data, name) == 0;
}

static const Pickle *argument(const Pickle *call, uint32_t index) {
    return pickle_item(pickle_item(call, 1), index);
}

// Takes the little-endian number in the next `size` characters of a text that stands for bytes.
static bool take_encoded(Bytes *text, size_t size, uint64_t *number) {
    *number = 0;
    for (size_t i = 0; i < size; i++) {
        const uint8_t *next = (const uint8_t *)text->data;
        const size_t width = text->size > 0 && next[0] >= 0x80 ? 2 : 1;
        if (text->size < width)
            return false;
        *number |= (uint64_t)(width == 1 ? next[0] : (next[0] & 3) << 6 | (next[1] & 0x3F)) << 8 * i;
        *text = (Bytes){text->data + width, text->size - width};
    }
    return true;
}

// numpy pickles a scalar as scalar(dtype('U3'), encode('...', 'latin1')).
static const char *numpy_scalar_name(Arena *arena, const Pickle *value) {
    const char *dtype = is_call_of(argument(value, 0), "dtype") ? pickle_text(argument(argument(value, 0), 0)) : NULL;
    const Pickle *encoded = is_call_of(argument(value, 1), "encode") ? argument(argument(value, 1), 0) : NULL;
    if (!dtype || !pickle_text(encoded))
        return NULL;
    Bytes rest = encoded->text;
    uint64_t number = 0;
    if (strcmp(dtype, "i8") == 0)
        return take_encoded(&rest, sizeof(int64_t), &number) ? arena_printf(arena, "%lld", (long long)number) : NULL;
    if (strcmp(dtype, "b1") == 0)
        return !take_encoded(&rest, 1, &number) ? NULL : number ? "True" : "False";
    char *name = dtype[0] == 'U' ? arena_allocate(arena, rest.size + 1, 1) : NULL;
    for (size_t size = 0; name && rest.size > 0; size += put_code_point((uint32_t)number, name + size))
        if (!take_encoded(&rest, sizeof(uint32_t), &number) || number > LAST_CODE_POINT)
            return NULL;
    return name;
}

const char *pickle_scalar_name(Arena *arena, const Pickle *value) {
    if (is_call_of(value, "scalar"))
        return numpy_scalar_name(arena, value);
    return value && (value->kind == PICKLE_TEXT || value->kind == PICKLE_NUMBER) ? value->text.data : NULL;
}
