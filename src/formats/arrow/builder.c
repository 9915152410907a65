// A consumer may move a child out of its parent, so each array owns a Node of its own.
//
// A validity bitmap is begun at the first NULL. A dictionary begins with the column's known labels, and gains those
// that the batch brings; a hash table over its places finds each label's code.
#include "formats/arrow/builder.h"

#include "base/digest.h"
#include "base/utf8.h"
#include "formats/memory/held_items.h"
#include "types/convert.h"
#include "types/list.h"
#include "types/scale.h"
#include "types/time_text.h"

enum { VALIDITY, VALUES, TEXT, BUFFER_COUNT };

typedef struct {
    Buffer buffers[BUFFER_COUNT];
    const void *pointers[BUFFER_COUNT];
    Buffer slots;               // of a dictionary: for each a code plus one, or 0; at most half are taken
    struct ArrowArray arrays[]; // its children or its dictionary, and then pointers to them
} Node;

static void release_array(struct ArrowArray *array) {
    Node *node = array->private_data;
    for (int64_t i = 0; i < array->n_children + (array->dictionary != NULL); i++)
        if (node->arrays[i].release)
            node->arrays[i].release(&node->arrays[i]);
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        buffer_free(&node->buffers[i]);
    buffer_free(&node->slots);
    free(node);
    array->release = NULL;
}

// There is room for a dictionary after its children.
static bool make_array(Context *ctx, int64_t buffers, size_t children, struct ArrowArray *array) {
    Node *node = allocate_zeroed(ctx, 1, sizeof *node + (children + 1) * (sizeof *array + sizeof(void *)));
    if (!node)
        return false;
    *array = (struct ArrowArray){.n_buffers = buffers,
                                 .n_children = (int64_t)children,
                                 .buffers = node->pointers,
                                 .children = (void *)(node->arrays + children + 1),
                                 .release = release_array,
                                 .private_data = node};
    for (size_t i = 0; i <= children; i++)
        array->children[i] = &node->arrays[i];
    return true;
}

static Buffer *buffer_of(const struct ArrowArray *array, size_t index) {
    return &((Node *)array->private_data)->buffers[index];
}

static char *extend(Context *ctx, struct ArrowArray *array, size_t index, size_t size) {
    char *room = buffer_extend(ctx, buffer_of(array, index), size);
    array->buffers[index] = buffer_of(array, index)->data;
    return room;
}

// Appends `count` bits to `length`, set where a flag is `wanted`; without flags, all are set.
static bool append_bits(Context *ctx, struct ArrowArray *array, size_t index, size_t length, const uint8_t *flags,
                        uint8_t wanted, size_t count) {
    const size_t added = round_up(length + count, CHAR_BIT) / CHAR_BIT - buffer_of(array, index)->size;
    char *room = extend(ctx, array, index, added);
    if (!room)
        return false;
    memset(room, 0, added);
    uint8_t *bits = (uint8_t *)buffer_of(array, index)->data;
    for (size_t i = 0; i < count; i++)
        bits[(length + i) / CHAR_BIT] |= (uint8_t)((!flags || flags[i] == wanted) << (length + i) % CHAR_BIT);
    return true;
}

// Counts `count` more items, whose values are there already.
static bool advance(Context *ctx, struct ArrowArray *array, const uint8_t *nulls, size_t count) {
    const size_t length = (size_t)array->length;
    const bool had_nulls = array->null_count > 0;
    for (size_t i = 0; nulls && i < count; i++)
        array->null_count += nulls[i];
    array->length += (int64_t)count;
    return array->null_count == 0 || ((had_nulls || append_bits(ctx, array, VALIDITY, 0, NULL, 0, length)) &&
                                      append_bits(ctx, array, VALIDITY, length, nulls, 0, count));
}

static bool append_offset(Context *ctx, struct ArrowArray *array, bool is_wide, uint64_t offset) {
    void *room = extend(ctx, array, VALUES, is_wide ? sizeof(uint64_t) : sizeof(uint32_t));
    if (room && is_wide)
        *(uint64_t *)room = offset;
    else if (room)
        *(uint32_t *)room = (uint32_t)offset;
    return room != NULL;
}

static bool append_strings(Context *ctx, const ArrowColumn *column, Vector vector, size_t count,
                           struct ArrowArray *array) {
    const Bytes *texts = vector.values;
    const bool is_wide = column->holding == HELD_BY_OFFSETS64;
    const size_t start = buffer_of(array, TEXT)->size;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += vector.nulls && vector.nulls[i] ? 0 : texts[i].size;
    void *offsets = extend(ctx, array, VALUES, count * (is_wide ? sizeof(uint64_t) : sizeof(uint32_t)));
    char *const text = extend(ctx, array, TEXT, size);
    if (!offsets || !text)
        return false;
    char *end = text;
    bool splits_character = false;
    for (size_t i = 0; i < count; i++) {
        if (!(vector.nulls && vector.nulls[i]) && texts[i].size > 0) {
            splits_character |= utf8_continues(texts[i].data[0]);
            end = mempcpy(end, texts[i].data, texts[i].size);
        }
        if (is_wide)
            ((uint64_t *)offsets)[i] = start + (size_t)(end - text);
        else
            ((uint32_t *)offsets)[i] = (uint32_t)(start + (size_t)(end - text));
    }
    column->found->is_binary = column->found->is_binary || splits_character || !utf8_is_valid((Bytes){text, size});
    return true;
}

// Arrow's days and months have 32 bits.
static bool append_narrow_times(Context *ctx, const ArrowColumn *column, Vector vector, size_t count,
                                struct ArrowArray *array) {
    const bool is_int32 = column->holding == HELD_AS_INT32;
    void *target = extend(ctx, array, VALUES, count * (is_int32 ? sizeof(int32_t) : sizeof(MonthDayTime)));
    for (size_t i = 0; target && i < count; i++) {
        const int64_t time = vector.nulls && vector.nulls[i] ? 0 : ((const int64_t *)vector.values)[i];
        if (time < INT32_MIN || time > INT32_MAX) {
            char text[VALUE_TEXT_BYTES];
            (void)time_text(column->field->type, time, text);
            return fail(ctx, STATUS_FAILED, "the column '%s' holds %s, which is too large for Arrow's 32 bits",
                        column->field->name, text);
        }
        if (is_int32)
            ((int32_t *)target)[i] = (int32_t)time;
        else
            ((MonthDayTime *)target)[i] = (MonthDayTime){.months = (int32_t)time};
    }
    return target != NULL;
}

static bool append_values(Context *ctx, const ArrowColumn *column, Vector vector, size_t count,
                          struct ArrowArray *array) {
    const TypeKind kind = type_unnested(column->field->type).kind;
    if (kind == TYPE_STRING)
        return append_strings(ctx, column, vector, count, array);
    if (kind == TYPE_BOOL)
        return append_bits(ctx, array, VALUES, (size_t)array->length, vector.values, 1, count);
    if (column->holding != HELD_PLAINLY)
        return append_narrow_times(ctx, column, vector, count, array);
    void *target = extend(ctx, array, VALUES, count * (kind == TYPE_INT128 ? sizeof(uint64_t) : kind_size(kind)));
    if (target && kind != TYPE_INT128)
        return memcpy(target, vector.values, count * kind_size(kind));
    // The low bits are the same for int64 and uint64, between which the schema chooses in the end.
    for (size_t i = 0; target && i < count; i++)
        ((uint64_t *)target)[i] = (uint64_t)((const int128 *)vector.values)[i];
    return target && note_wide_integers(ctx, column->field, vector, count, &column->found->traits);
}

static bool append_items(Context *ctx, const ArrowColumn *column, Vector vector, size_t count,
                         struct ArrowArray *array) {
    return count == 0 || (append_values(ctx, column, vector, count, array) && advance(ctx, array, vector.nulls, count));
}

static Bytes label_at(const ArrowColumn *column, const struct ArrowArray *labels, uint32_t code) {
    const HeldColumn held = {.holding = column->holding,
                             .plain.values = labels->buffers[VALUES],
                             .texts = (const char *const *)&labels->buffers[TEXT]};
    return held_string(&held, code);
}

static uint32_t *slot_of(const ArrowColumn *column, const struct ArrowArray *labels, Bytes label) {
    const Buffer *slots = &((Node *)labels->private_data)->slots;
    const size_t mask = slots->size / sizeof(uint32_t) - 1;
    for (size_t place = digest_add(0, label);; place++) {
        uint32_t *slot = (uint32_t *)slots->data + (place & mask);
        if (*slot == 0 || bytes_compare(label_at(column, labels, *slot - 1), label) == 0)
            return slot;
    }
}

static bool find_code(Context *ctx, const ArrowColumn *column, struct ArrowArray *labels, Bytes label, uint32_t *code) {
    Buffer *slots = &((Node *)labels->private_data)->slots;
    const uint32_t count = (uint32_t)labels->length;
    if (slots->size / sizeof(uint32_t) < 2 * ((size_t)count + 1)) {
        const size_t size = next_power_of_two(4 * ((size_t)count + 1)) * sizeof(uint32_t);
        if (!buffer_reserve(ctx, slots, size))
            return false;
        memset(slots->data, 0, slots->size = size);
        for (uint32_t i = 0; i < count; i++)
            *slot_of(column, labels, label_at(column, labels, i)) = i + 1;
    }
    uint32_t *slot = slot_of(column, labels, label);
    const bool is_new = *slot == 0;
    *slot = is_new ? count + 1 : *slot;
    *code = *slot - 1;
    return !is_new || append_items(ctx, column, (Vector){&label, NULL}, 1, labels);
}

static bool append_codes(Context *ctx, const ArrowColumn *column, Vector vector, uint32_t rows,
                         struct ArrowArray *array) {
    const TypeKind kind = arrow_form_of_format(column->outer_format)->type.kind;
    const int64_t known = array->dictionary->length;
    uint32_t codes[BATCH_ROWS];
    uint8_t inexact[BATCH_ROWS];
    for (uint32_t row = 0; row < rows; row++) {
        codes[row] = 0;
        if (!(vector.nulls && vector.nulls[row]) &&
            !find_code(ctx, column, array->dictionary, ((const Bytes *)vector.values)[row], &codes[row]))
            return false;
    }
    column->found->has_new_labels |= array->dictionary->length > known;
    char *target = extend(ctx, array, VALUES, rows * kind_size(kind));
    return target &&
           (convert_exactly(TYPE_UINT32, codes, kind, target, inexact, rows) ||
            fail(ctx, STATUS_FAILED,
                 "the column '%s' has more labels than its codes of %s can tell apart; cast it to VARCHAR",
                 column->field->name, kind_name(kind))) &&
           advance(ctx, array, vector.nulls, rows);
}

static bool has_wide_lists(const ArrowColumn *column) {
    return strcmp(column->outer_format, ARROW_LARGE_LIST) == 0;
}

static bool append_lists(Context *ctx, const ArrowColumn *column, Vector vector, uint32_t rows,
                         struct ArrowArray *array) {
    struct ArrowArray *items = array->children[0];
    const bool is_wide = has_wide_lists(column);
    bool ok = true;
    for (uint32_t row = 0; ok && row < rows; row++) {
        const List list = vector.nulls && vector.nulls[row]
                              ? (List){0}
                              : list_view(((const Bytes *)vector.values)[row], column->field->type.item);
        ok = append_items(ctx, column, (Vector){list.items, list.nulls}, list.count, items) &&
             append_offset(ctx, array, is_wide, (uint64_t)items->length);
    }
    return ok && advance(ctx, array, vector.nulls, rows);
}

// An array of nothing but NULLs is NULL itself, which is how such a row was read.
static bool append_arrays(Context *ctx, const ArrowColumn *column, Vector vector, uint32_t rows,
                          struct ArrowArray *array) {
    const size_t length = column->field->type.length;
    const bool may_be_null = vector.nulls && !column->is_plain;
    uint8_t nulls[BATCH_ROWS];
    for (uint32_t row = 0; may_be_null && row < rows; row++)
        nulls[row] = !memchr(vector.nulls + row * length, 0, length);
    size_t count = rows;
    for (uint32_t level = 0; level < column->dimensions; count *= column->shape[level++], array = array->children[0])
        if (!advance(ctx, array, level == 0 && may_be_null ? nulls : NULL, count))
            return false;
    return append_items(ctx, column, vector, count, array);
}

bool arrow_batch_append(Context *ctx, const ArrowColumn *columns, const Batch *rows, struct ArrowArray *batch) {
    bool ok = true;
    for (int64_t i = 0; ok && i < batch->n_children; i++) {
        const ArrowColumn *column = &columns[i];
        ok = (column->is_dictionary  ? append_codes
              : column->outer_format ? append_lists
                                     : append_arrays)(ctx, column, rows->columns[i], rows->rows, batch->children[i]);
    }
    batch->length += rows->rows;
    return ok;
}

// Consumers differ on whether an empty buffer may be NULL, so only a validity bitmap is.
static bool clear_array(Context *ctx, struct ArrowArray *array) {
    Node *node = array->private_data;
    array->length = array->null_count = 0;
    node->slots.size = node->buffers[VALIDITY].size = 0;
    node->pointers[VALIDITY] = NULL;
    bool ok = true;
    for (size_t i = VALUES; ok && i < (size_t)array->n_buffers; i++) {
        node->buffers[i].size = 0;
        ok = extend(ctx, array, i, 0) != NULL;
    }
    for (int64_t i = 0; ok && i < array->n_children + (array->dictionary != NULL); i++)
        ok = clear_array(ctx, &node->arrays[i]);
    return ok;
}

static bool begin_column(Context *ctx, const ArrowColumn *column, struct ArrowArray *array) {
    if (type_is_list(column->field->type))
        return append_offset(ctx, array, has_wide_lists(column), 0);
    if (column->field->type.kind != TYPE_STRING)
        return true;
    struct ArrowArray *strings = column->is_dictionary ? array->dictionary : array;
    bool ok = append_offset(ctx, strings, column->holding == HELD_BY_OFFSETS64, 0);
    for (uint32_t i = 0; ok && column->is_dictionary && column->labels && i < column->labels->label_count; i++)
        ok = find_code(ctx, column, strings, column->labels->labels[i], &(uint32_t){0});
    return ok;
}

bool arrow_batch_clear(Context *ctx, const ArrowColumn *columns, struct ArrowArray *batch) {
    bool ok = clear_array(ctx, batch);
    for (int64_t i = 0; ok && i < batch->n_children; i++)
        ok = begin_column(ctx, &columns[i], batch->children[i]);
    return ok;
}

static bool make_column(Context *ctx, const ArrowColumn *column, struct ArrowArray *array) {
    for (uint32_t level = 0; level < (column->outer_format ? 1 : column->dimensions); level++) {
        if (!make_array(ctx, column->outer_format ? 2 : 1, !column->is_dictionary, array))
            return false;
        array->dictionary = column->is_dictionary ? array->children[0] : NULL;
        array = array->children[0];
    }
    return make_array(ctx, type_is(column->field->type, CLASS_TEXT) ? 3 : 2, 0, array);
}

bool arrow_batch_init(Context *ctx, const ArrowColumn *columns, uint32_t count, struct ArrowArray *batch) {
    batch->release = NULL;
    bool ok = make_array(ctx, 1, count, batch);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = make_column(ctx, &columns[i], batch->children[i]);
    return ok && arrow_batch_clear(ctx, columns, batch);
}

uint64_t arrow_batch_bytes(const struct ArrowArray *batch) {
    const Node *node = batch->private_data;
    uint64_t bytes = node->buffers[VALUES].size + node->buffers[TEXT].size;
    for (int64_t i = 0; i < batch->n_children + (batch->dictionary != NULL); i++)
        bytes += arrow_batch_bytes(&node->arrays[i]);
    return bytes;
}
