// A pickle is a program for a stack machine, whose steps Python's module pickletools describes. For an array of objects
// NumPy writes an empty array and then its state, (1, shape, dtype, is_fortran, items). The items are a list, row by
// row whatever the order in memory, which Python fills a thousand at a time. So while they arrive, the stack starts
// with
//
//     ndarray  MARK  1  shape  dtype  is_fortran  list
//
// and whatever is appended to the list in that place is an item. Any other list, dictionary or instance keeps only
// the name of its class, so it spoils no other column.
//
// A later step can fetch any earlier object from the memo. So there is no starting in the middle, and the memo and the
// bytes that it points into stay to the end. Each step takes time for its own bytes, for the objects that it pops, or
// for memory that it is charged; so time is linear in the pickle and the room. Nothing recurses.
#include "formats/hdf5/pickle/object_array.h"

#include <assert.h>
#include <errno.h>

enum { PLACE_ARRAY, PLACE_MARK, PLACE_VERSION, PLACE_SHAPE, PLACE_DTYPE, PLACE_ORDER, PLACE_ITEMS };

enum { FIRST_PROTOCOL = 2, LAST_PROTOCOL = 5, LONGEST_LINE = 256 };

// The names are those of pickletools.
typedef enum {
    OP_MARK = '(',
    OP_EMPTY_TUPLE = ')',
    OP_STOP = '.',
    OP_POP = '0',
    OP_POP_MARK = '1',
    OP_BINBYTES = 'B',
    OP_SHORT_BINBYTES = 'C',
    OP_BINFLOAT = 'G',
    OP_INT = 'I',
    OP_BININT = 'J',
    OP_BININT1 = 'K',
    OP_BININT2 = 'M',
    OP_NONE = 'N',
    OP_REDUCE = 'R',
    OP_BINSTRING = 'T',
    OP_SHORT_BINSTRING = 'U',
    OP_BINUNICODE = 'X',
    OP_EMPTY_LIST = ']',
    OP_APPEND = 'a',
    OP_BUILD = 'b',
    OP_GLOBAL = 'c',
    OP_APPENDS = 'e',
    OP_BINGET = 'h',
    OP_LONG_BINGET = 'j',
    OP_OBJ = 'o',
    OP_BINPUT = 'q',
    OP_LONG_BINPUT = 'r',
    OP_SETITEM = 's',
    OP_TUPLE = 't',
    OP_SETITEMS = 'u',
    OP_EMPTY_DICT = '}',
    OP_PROTO = 0x80,
    OP_NEWOBJ,
    OP_TUPLE1 = 0x85,
    OP_TUPLE2,
    OP_TUPLE3,
    OP_NEWTRUE,
    OP_NEWFALSE,
    OP_LONG1,
    OP_LONG4,
    OP_SHORT_BINUNICODE,
    OP_BINUNICODE8,
    OP_BINBYTES8,
    OP_EMPTY_SET,
    OP_ADDITEMS,
    OP_FROZENSET,
    OP_NEWOBJ_EX,
    OP_STACK_GLOBAL,
    OP_MEMOIZE,
    OP_FRAME,
    OP_BYTEARRAY8,
} Opcode;

// What follows an opcode.
typedef struct {
    uint8_t number_bytes;
    bool is_counted; // the number counts further bytes
    uint8_t lines;
} Operand;

static const Operand OPERANDS[UINT8_MAX + 1] = {
    [OP_PROTO] = {.number_bytes = 1},
    [OP_FRAME] = {.number_bytes = 8},
    [OP_BININT1] = {.number_bytes = 1},
    [OP_BININT2] = {.number_bytes = 2},
    [OP_BININT] = {.number_bytes = 4},
    [OP_BINFLOAT] = {.number_bytes = 8},
    [OP_BINGET] = {.number_bytes = 1},
    [OP_LONG_BINGET] = {.number_bytes = 4},
    [OP_BINPUT] = {.number_bytes = 1},
    [OP_LONG_BINPUT] = {.number_bytes = 4},
    [OP_LONG1] = {.number_bytes = 1, .is_counted = true},
    [OP_LONG4] = {.number_bytes = 4, .is_counted = true},
    [OP_SHORT_BINSTRING] = {.number_bytes = 1, .is_counted = true},
    [OP_BINSTRING] = {.number_bytes = 4, .is_counted = true},
    [OP_SHORT_BINBYTES] = {.number_bytes = 1, .is_counted = true},
    [OP_BINBYTES] = {.number_bytes = 4, .is_counted = true},
    [OP_BINBYTES8] = {.number_bytes = 8, .is_counted = true},
    [OP_SHORT_BINUNICODE] = {.number_bytes = 1, .is_counted = true},
    [OP_BINUNICODE] = {.number_bytes = 4, .is_counted = true},
    [OP_BINUNICODE8] = {.number_bytes = 8, .is_counted = true},
    [OP_BYTEARRAY8] = {.number_bytes = 8, .is_counted = true},
    [OP_INT] = {.lines = 1},
    [OP_GLOBAL] = {.lines = 2},
};

typedef struct {
    Opcode code;
    uint64_t number;
    Bytes bytes; // those that the number counts, or else its own; or the lines, with their ends
} Step;

// False where the bytes at hand end within it.
static inline bool take_step(ObjectArray *array, Step *step) {
    Bytes rest = bytes_after(array->bytes, array->at);
    if (rest.size == 0)
        return false;
    *step = (Step){.code = (uint8_t)rest.data[0]};
    const Operand operand = OPERANDS[step->code];
    rest = bytes_after(rest, 1);
    if (rest.size < operand.number_bytes)
        return false;
    for (uint32_t i = 0; i < operand.number_bytes; i++)
        step->number |= (uint64_t)(uint8_t)rest.data[i] << 8 * i;
    uint64_t size = operand.is_counted ? step->number : operand.number_bytes;
    rest = bytes_after(rest, operand.is_counted ? operand.number_bytes : 0);
    for (uint32_t i = 0; i < operand.lines; i++) {
        const char *end = memchr(rest.data + size, '\n', min_u64(rest.size - size, LONGEST_LINE));
        if (!end)
            return false;
        size = (uint64_t)(end + 1 - rest.data);
    }
    if (size > rest.size)
        return false;
    step->bytes = (Bytes){rest.data, size};
    array->at = (size_t)(rest.data + size - array->bytes.data);
    return true;
}

static Object *objects_in(const Buffer *buffer) {
    return (Object *)(void *)buffer->data;
}

static size_t count_in(const Buffer *buffer) {
    return buffer->size / sizeof(Object);
}

static bool charge(ObjectArray *array, uint64_t bytes) {
    array->has_no_room |= bytes > *array->room;
    *array->room -= min_u64(bytes, *array->room);
    return !array->has_no_room;
}

static bool grow(ObjectArray *array, Buffer *buffer, size_t size) {
    const size_t before = buffer->capacity;
    return buffer_reserve(array->texts.ctx, buffer, size) && charge(array, buffer->capacity - before);
}

static inline bool add(ObjectArray *array, Buffer *buffer, Object object) {
    if (buffer->capacity - buffer->size < sizeof object && !grow(array, buffer, buffer->size + sizeof object))
        return false;
    objects_in(buffer)[count_in(buffer)] = object;
    buffer->size += sizeof object;
    return true;
}

static inline bool push(ObjectArray *array, Object object) {
    return add(array, &array->stack, object);
}

// The last `count` objects on the stack. NULL where it has fewer after its last mark.
static inline Object *top(const ObjectArray *array, size_t count) {
    const size_t depth = count_in(&array->stack);
    for (size_t i = 0; i < count; i++)
        if (i == depth || objects_in(&array->stack)[depth - 1 - i].kind == OBJECT_MARK)
            return NULL;
    return objects_in(&array->stack) + depth - count;
}

static bool replace(ObjectArray *array, size_t count, Object object) {
    array->stack.size -= count * sizeof object;
    return push(array, object);
}

// Takes the last mark off the stack, and counts the objects that were after it.
static bool remove_mark(ObjectArray *array, size_t *count) {
    Object *stack = objects_in(&array->stack);
    size_t start = count_in(&array->stack);
    while (start > 0 && stack[start - 1].kind != OBJECT_MARK)
        start--;
    if (start == 0)
        return false;
    *count = count_in(&array->stack) - start;
    memmove(stack + start - 1, stack + start, *count * sizeof *stack);
    array->stack.size -= sizeof *stack;
    return true;
}

static bool make_tuple(ObjectArray *array, size_t count) {
    const Object tuple = {.kind = OBJECT_TUPLE, .size = (uint32_t)count, .first = count_in(&array->members)};
    const Object *items = count > 0 ? top(array, count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (!items || !add(array, &array->members, items[i]))
            return false;
    return replace(array, count, tuple);
}

// A dtype's code gets a member of its own, which all its copies in the memo share.
static bool call(ObjectArray *array, size_t count) {
    const Object *parts = top(array, count);
    if (!parts)
        return false;
    const Object *members = objects_in(&array->members);
    if (object_is(parts[0], OBJECT_GLOBAL, "dtype") && parts[1].kind == OBJECT_TUPLE && parts[1].size > 0) {
        const Object dtype = {.kind = OBJECT_DTYPE, .first = count_in(&array->members)};
        return add(array, &array->members, members[parts[1].first]) && replace(array, count, dtype);
    }
    const size_t before = array->texts.bytes;
    const Object result = object_of_call(&array->texts, parts[0], parts[1], members);
    return !failed(array->texts.ctx) && charge(array, array->texts.bytes - before) && replace(array, count, result);
}

// Of all states only a dtype's matters, for its byte order. Scalars from big-endian machines become other objects.
static bool build(ObjectArray *array) {
    const Object *parts = top(array, 2);
    if (!parts)
        return false;
    Object *members = objects_in(&array->members);
    if (parts[0].kind == OBJECT_DTYPE && parts[1].kind == OBJECT_TUPLE && parts[1].size > 1 &&
        object_is(members[parts[1].first + 1], OBJECT_TEXT, ">"))
        members[parts[0].first].kind = OBJECT_OTHER;
    array->stack.size -= sizeof *parts;
    return true;
}

// The stack is as the top of this file shows it, but for the list.
static bool take_shape(ObjectArray *array) {
    const Object *stack = objects_in(&array->stack);
    const Object *members = objects_in(&array->members);
    const Object shape = stack[PLACE_SHAPE];
    if (!object_is(stack[PLACE_ARRAY], OBJECT_OTHER, "ndarray") || stack[PLACE_MARK].kind != OBJECT_MARK ||
        stack[PLACE_DTYPE].kind != OBJECT_DTYPE || shape.kind != OBJECT_TUPLE || shape.size < 1 || shape.size > 2)
        return false;
    uint64_t extents[2] = {1, 1};
    for (uint32_t i = 0; i < shape.size; i++) {
        const Object extent = members[shape.first + i];
        if (extent.kind != OBJECT_INTEGER || extent.integer < 0)
            return false;
        extents[i] = (uint64_t)extent.integer;
    }
    array->rows = extents[0];
    array->columns = extents[1];
    // Each item takes a byte at least.
    return array->has_shape = (uint128)array->rows * array->columns <= array->size;
}

static bool start_list(ObjectArray *array) {
    return (array->has_shape || (count_in(&array->stack) == PLACE_ITEMS && take_shape(array))) &&
           push(array, object_of_class("list"));
}

// Pops `count` objects into the container below them.
static bool fill(ObjectArray *array, size_t count) {
    const Object *container = top(array, count + 1);
    if (!container || container->kind != OBJECT_OTHER)
        return false;
    array->stack.size -= count * sizeof *container;
    if (!array->has_shape || count_in(&array->stack) != PLACE_ITEMS + 1)
        return true;
    for (size_t i = 1; i <= count; i++)
        if (array->item_count++ >= array->first_item && !add(array, &array->items, container[i]))
            return false;
    return array->item_count <= array->rows * array->columns;
}

// Python numbers the memo's places in turn, from 0, or from 1 in Python 2's cPickle.
static bool memoize(ObjectArray *array, uint64_t place) {
    const Object *object = top(array, 1);
    if (place == 1 && array->memo.size == 0 && !add(array, &array->memo, (Object){.kind = OBJECT_MARK}))
        return false;
    return object && place == count_in(&array->memo) && add(array, &array->memo, *object);
}

static bool recall(ObjectArray *array, uint64_t place) {
    const Object *memo = objects_in(&array->memo);
    return place < count_in(&array->memo) && memo[place].kind != OBJECT_MARK && push(array, memo[place]);
}

// Python 2 spells out an int that needs more than 32 bits.
static bool push_numeral(ObjectArray *array, Bytes line) {
    char text[LONGEST_LINE + 1];
    *(char *)mempcpy(text, line.data, line.size) = '\0';
    char *end = NULL;
    errno = 0;
    const long long value = strtoll(text, &end, 10);
    return errno == 0 && end > text && *end == '\n' && push(array, (Object){.kind = OBJECT_INTEGER, .integer = value});
}

static bool push_float(ObjectArray *array, uint64_t reversed) {
    const uint64_t bits = __builtin_bswap64(reversed);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return push(array, object_of_float(value));
}

static bool push_global(ObjectArray *array, Bytes lines) {
    const size_t end = bytes_find(lines, bytes_of("\n"));
    return push(array, object_of_global((Bytes){lines.data, end}, (Bytes){lines.data + end + 1, lines.size - end - 2}));
}

static bool join_global(ObjectArray *array) {
    const Object *names = top(array, 2);
    return names && names[0].kind == OBJECT_TEXT && names[1].kind == OBJECT_TEXT &&
           replace(array, 2, object_of_global(object_text(names[0]), object_text(names[1])));
}

static bool drop(ObjectArray *array, size_t count) {
    if (count > count_in(&array->stack))
        return false;
    array->stack.size -= count * sizeof(Object);
    return true;
}

static bool stop(ObjectArray *array) {
    return array->is_whole = array->has_shape && array->item_count == array->rows * array->columns &&
                             count_in(&array->stack) == 1 && array->at == array->size;
}

static inline bool run_step(ObjectArray *array, Step step) {
    size_t count = 0;
    switch (step.code) {
    case OP_PROTO: return step.number >= FIRST_PROTOCOL && step.number <= LAST_PROTOCOL;
    case OP_FRAME: return true; // it only tells a reader how much to fetch at once
    case OP_STOP: return stop(array);
    case OP_MARK: return push(array, (Object){.kind = OBJECT_MARK});
    case OP_POP: return drop(array, 1);
    case OP_POP_MARK: return remove_mark(array, &count) && drop(array, count);
    case OP_MEMOIZE: return memoize(array, count_in(&array->memo));
    case OP_BINPUT:
    case OP_LONG_BINPUT: return memoize(array, step.number);
    case OP_BINGET:
    case OP_LONG_BINGET: return recall(array, step.number);
    case OP_NONE: return push(array, (Object){.kind = OBJECT_MISSING});
    case OP_NEWTRUE:
    case OP_NEWFALSE: return push(array, (Object){.kind = OBJECT_BOOL, .integer = step.code == OP_NEWTRUE});
    case OP_BININT1:
    case OP_BININT2: return push(array, object_of_integer(step.bytes, false));
    case OP_BININT:
    case OP_LONG1:
    case OP_LONG4: return push(array, object_of_integer(step.bytes, true));
    case OP_INT: return push_numeral(array, step.bytes);
    case OP_BINFLOAT: return push_float(array, step.number);
    case OP_SHORT_BINSTRING:
    case OP_BINSTRING:
    case OP_SHORT_BINBYTES:
    case OP_BINBYTES:
    case OP_BINBYTES8:
    case OP_BYTEARRAY8:
    case OP_SHORT_BINUNICODE:
    case OP_BINUNICODE:
    case OP_BINUNICODE8: return push(array, object_of_text(OBJECT_TEXT, step.bytes));
    case OP_EMPTY_TUPLE: return make_tuple(array, 0);
    case OP_TUPLE1:
    case OP_TUPLE2:
    case OP_TUPLE3: return make_tuple(array, step.code - OP_TUPLE1 + 1);
    case OP_TUPLE: return remove_mark(array, &count) && make_tuple(array, count);
    case OP_EMPTY_LIST: return start_list(array);
    case OP_EMPTY_DICT: return push(array, object_of_class("dict"));
    case OP_EMPTY_SET: return push(array, object_of_class("set"));
    case OP_FROZENSET: return remove_mark(array, &count) && replace(array, count, object_of_class("frozenset"));
    case OP_OBJ: return remove_mark(array, &count) && replace(array, count, object_of_class("instance"));
    case OP_APPEND: return fill(array, 1);
    case OP_SETITEM: return fill(array, 2);
    case OP_APPENDS:
    case OP_SETITEMS:
    case OP_ADDITEMS: return remove_mark(array, &count) && fill(array, count);
    case OP_GLOBAL: return push_global(array, step.bytes);
    case OP_STACK_GLOBAL: return join_global(array);
    case OP_REDUCE:
    case OP_NEWOBJ: return call(array, 2);
    case OP_NEWOBJ_EX: return call(array, 3);
    case OP_BUILD: return build(array);
    }
    return false;
}

static void drop_items(ObjectArray *array, uint64_t first) {
    assert(first >= array->first_item);
    const size_t dropped = min_u64(first - array->first_item, count_in(&array->items));
    array->items.size -= dropped * sizeof(Object);
    if (dropped > 0)
        memmove(array->items.data, objects_in(&array->items) + dropped, array->items.size);
    array->first_item = first;
}

static bool has_enough(const ObjectArray *array, uint64_t end) {
    return array->is_whole || (array->item_count >= end && array->has_shape && end < array->rows * array->columns);
}

Parsed object_array_parse(ObjectArray *array, uint64_t first, uint64_t end) {
    if (has_enough(array, end))
        return PARSED_ENOUGH;
    drop_items(array, first);
    while (!has_enough(array, end)) {
        Step step;
        if (!take_step(array, &step))
            return array->bytes.size < array->size ? PARSED_ALL_AT_HAND : PARSED_DAMAGED;
        if (!run_step(array, step))
            return array->has_no_room ? PARSED_NO_ROOM : PARSED_DAMAGED;
    }
    return PARSED_ENOUGH;
}

void object_array_free(ObjectArray *array) {
    Buffer *const buffers[] = {&array->items, &array->stack, &array->memo, &array->members};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    arena_free(&array->texts);
}
