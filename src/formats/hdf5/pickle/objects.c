#include "formats/hdf5/pickle/objects.h"

#include "base/utf8.h"
#include "types/calendar.h"
#include "types/type.h"

#include <math.h>
#include <stdio.h>
#include <utf8proc.h>

enum { LAST_CODE_POINT = 0x10FFFF, LONGEST_SHOWN_NAME = 48 };

static const Object MISSING = {.kind = OBJECT_MISSING};

static uint64_t load_unsigned(const char *bytes, size_t size) {
    char word[sizeof(uint64_t)] = {0};
    return load_little_endian(memcpy(word, bytes, size));
}

Object object_of_integer(Bytes bytes, bool is_signed) {
    if (bytes.size > sizeof(int64_t))
        return object_of_class("int beyond int64");
    uint64_t bits = load_unsigned(bytes.data, bytes.size);
    if (is_signed && bytes.size > 0 && bits >> (8 * bytes.size - 1))
        bits |= UINT64_MAX << (8 * bytes.size - 1);
    return is_signed || bits <= INT64_MAX ? (Object){.kind = OBJECT_INTEGER, .integer = (int64_t)bits}
                                          : object_of_class("int beyond int64");
}

Object object_of_float(double value) {
    return isnan(value) ? MISSING : (Object){.kind = OBJECT_FLOAT, .real = value};
}

static bool is_within(Bytes module, const char *package) {
    const Bytes start = bytes_of(package);
    return bytes_start_with(module, start) && (module.size == start.size || module.data[start.size] == '.');
}

// Only the names of these packages are kept for calls, since another's `date` could mean anything.
Object object_of_global(Bytes module, Bytes name) {
    static const char *const packages[] = {"numpy", "pandas", "datetime", "_codecs", "builtins", "__builtin__"};
    if (is_within(module, "pandas") && bytes_compare(name, bytes_of("NA")) == 0)
        return MISSING;
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (is_within(module, packages[i]))
            return object_of_text(OBJECT_GLOBAL, name);
    return object_of_text(OBJECT_OTHER, name);
}

// Protocol 2 has no bytes in Python 3, which writes them as the text that they spell in Latin-1.
static Object encoded_bytes(Arena *arena, Bytes text) {
    char *bytes = arena_bytes(arena, text.size + 1);
    size_t size = 0;
    for (utf8proc_ssize_t step = 0; bytes && text.size > 0; text = bytes_after(text, (size_t)step)) {
        utf8proc_int32_t code = 0;
        step = utf8proc_iterate((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, &code);
        if (step <= 0 || code > UINT8_MAX)
            return object_of_class("encode");
        bytes[size++] = (char)code;
    }
    return bytes ? object_of_text(OBJECT_TEXT, (Bytes){bytes, size}) : MISSING;
}

static Object text_of_utf32(Arena *arena, Bytes codes) {
    char *text = arena_bytes(arena, codes.size + 1);
    size_t size = 0;
    for (; text && codes.size >= sizeof(uint32_t); codes = bytes_after(codes, sizeof(uint32_t))) {
        const uint64_t code = load_unsigned(codes.data, sizeof(uint32_t));
        if (code > LAST_CODE_POINT)
            break;
        size += (size_t)utf8proc_encode_char((utf8proc_int32_t)code, (utf8proc_uint8_t *)text + size);
    }
    return text && codes.size == 0 ? object_of_text(OBJECT_TEXT, (Bytes){text, size}) : object_of_class("numpy.str_");
}

static Object float_of_bytes(Bytes bytes) {
    const uint64_t bits = load_unsigned(bytes.data, bytes.size);
    double wide = 0;
    float narrow = 0;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    return object_of_float(bytes.size == sizeof wide ? wide : narrow);
}

// `code` is that of its dtype: a letter for the kind, and a size.
static Object numpy_scalar(Arena *arena, Object code, Bytes bytes) {
    const int letter = code.kind == OBJECT_TEXT && code.size > 0 ? code.text[0] : 0;
    if (letter == 'S')
        return object_of_text(OBJECT_TEXT, bytes);
    if (letter == 'U')
        return text_of_utf32(arena, bytes);
    if (letter == 'i' || letter == 'u')
        return object_of_integer(bytes, letter == 'i');
    if (letter == 'b' && bytes.size == 1)
        return (Object){.kind = OBJECT_BOOL, .integer = bytes.data[0] != 0};
    if (letter == 'f' && (bytes.size == sizeof(float) || bytes.size == sizeof(double)))
        return float_of_bytes(bytes);
    const bool is_time = (letter == 'M' || letter == 'm') && bytes.size == sizeof(int64_t);
    return is_time && (int64_t)load_little_endian(bytes.data) == NOT_A_TIME ? MISSING
                                                                            : object_of_class("numpy.generic");
}

// The year in two bytes, the higher first, and then the month and the day.
static Object date_of_state(Bytes state) {
    const uint8_t *bytes = (const uint8_t *)state.data;
    const CivilDate date = state.size == 4 ? (CivilDate){bytes[0] << 8 | bytes[1], bytes[2], bytes[3]} : (CivilDate){0};
    return civil_is_valid(date) ? (Object){.kind = OBJECT_DATE, .integer = days_of_civil(date)}
                                : object_of_class("date");
}

Object object_of_call(Arena *arena, Object function, Object arguments, const Object *members) {
    if (function.kind != OBJECT_GLOBAL || arguments.kind != OBJECT_TUPLE)
        return function.kind == OBJECT_OTHER ? function : object_of_class("object");
    const uint32_t count = arguments.size;
    const Object first = count > 0 ? members[arguments.first] : MISSING;
    const Object second = count > 1 ? members[arguments.first + 1] : MISSING;
    if (count == 2 && first.kind == OBJECT_DTYPE && second.kind == OBJECT_TEXT &&
        object_is(function, OBJECT_GLOBAL, "scalar"))
        return numpy_scalar(arena, members[first.first], object_text(second));
    if (count == 1 && first.kind == OBJECT_TEXT && object_is(function, OBJECT_GLOBAL, "date"))
        return date_of_state(object_text(first));
    if (count == 2 && first.kind == OBJECT_TEXT && object_is(second, OBJECT_TEXT, "latin1") &&
        object_is(function, OBJECT_GLOBAL, "encode"))
        return encoded_bytes(arena, object_text(first));
    if (count == 0 && object_is(function, OBJECT_GLOBAL, "bytes"))
        return object_of_text(OBJECT_TEXT, bytes_of(""));
    if (object_is(function, OBJECT_GLOBAL, "_nat_unpickle") || object_is(function, OBJECT_GLOBAL, "__nat_unpickle"))
        return MISSING;
    if (object_is(function, OBJECT_GLOBAL, "_unpickle_timestamp"))
        return object_of_class("Timestamp");
    if (object_is(function, OBJECT_GLOBAL, "_reconstruct") || object_is(function, OBJECT_GLOBAL, "_frombuffer"))
        return object_of_class("ndarray");
    return object_of_text(OBJECT_OTHER, object_text(function));
}

ObjectName object_name(Object object) {
    static const char *const names[] = {
        [OBJECT_MISSING] = "None",    [OBJECT_BOOL] = "a bool",    [OBJECT_INTEGER] = "an integer",
        [OBJECT_FLOAT] = "a float",   [OBJECT_DATE] = "a date",    [OBJECT_TEXT] = "a string",
        [OBJECT_OTHER] = "a Python ", [OBJECT_GLOBAL] = "a class", [OBJECT_TUPLE] = "a Python tuple",
        [OBJECT_DTYPE] = "a dtype",   [OBJECT_MARK] = "a mark"};
    const Bytes detail = object.kind == OBJECT_OTHER ? object_text(object) : bytes_of("");
    ObjectName name;
    (void)snprintf(name.text, sizeof name.text, "%s%.*s", names[object.kind],
                   (int)utf8_boundary(detail, LONGEST_SHOWN_NAME), detail.data);
    return name;
}
