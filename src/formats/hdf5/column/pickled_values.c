#include "formats/hdf5/column/pickled_values.h"

#include "base/limits.h"
#include "types/time_text.h"

#include <stdio.h>

// A missing value is stored as a blank. False where the type has no equal.
static inline bool store(Object object, Type type, void *values, size_t index) {
    const bool is_missing = object.kind == OBJECT_MISSING;
    switch (type.kind) {
    case TYPE_STRING:
        ((Bytes *)values)[index] = object.kind == OBJECT_TEXT ? object_text(object) : bytes_of("");
        return is_missing || object.kind == OBJECT_TEXT;
    case TYPE_BOOL: ((uint8_t *)values)[index] = object.integer != 0; return is_missing || object.kind == OBJECT_BOOL;
    case TYPE_FLOAT64: {
        const double real = object.kind == OBJECT_FLOAT ? object.real : (double)object.integer;
        ((double *)values)[index] = real;
        return is_missing || object.kind == OBJECT_FLOAT ||
               (object.kind == OBJECT_INTEGER && (int128)real == object.integer);
    }
    default:
        ((int64_t *)values)[index] = object.integer;
        return is_missing || object.kind == (type_is_time(type) ? OBJECT_DATE : OBJECT_INTEGER);
    }
}

// As Python prints it, where it is a number or a date.
static Object spelt(Object object, char text[VALUE_TEXT_BYTES]) {
    if (object.kind == OBJECT_BOOL)
        return object_of_text(OBJECT_TEXT, bytes_of(object.integer ? "True" : "False"));
    if (object.kind != OBJECT_INTEGER && object.kind != OBJECT_FLOAT && object.kind != OBJECT_DATE)
        return object;
    const void *value = object.kind == OBJECT_FLOAT ? (const void *)&object.real : &object.integer;
    return object_of_text(OBJECT_TEXT, (Bytes){text, value_text(type_of_objects(object.kind), value, 0, text)});
}

static bool refuse_object(const ColumnReader *reader, uint64_t row, Object object) {
    const Type type = reader->stored->common.type;
    char cause[320];
    (void)snprintf(cause, sizeof cause,
                   "is %s%s, but the column's first rows make it %s; give it one dtype in pandas, as with astype()",
                   object_name(object).text,
                   type.kind == TYPE_FLOAT64 && object.kind == OBJECT_INTEGER ? " that equals no float" : "",
                   type_name(type).text);
    return column_reader_refuse(reader, row, "", cause);
}

const void *pickled_values_view(ColumnReader *reader, const RowChoice *rows, uint8_t **nulls) {
    Context *ctx = reader->values.stream->ctx;
    const Type type = reader->stored->common.type;
    const bool spells = reader->stored->values.take == TAKE_OBJECT_NAME;
    if (!buffer_reserve(ctx, &reader->unpacked, rows->count * kind_size(type.kind)) ||
        !buffer_reserve(ctx, &reader->nulls, rows->count) ||
        (spells && !buffer_reserve(ctx, &reader->texts, (size_t)rows->count * VALUE_TEXT_BYTES)))
        return NULL;
    *nulls = (uint8_t *)reader->nulls.data;
    bool ok = true;
    for (size_t i = 0; ok && i < rows->count; i++) {
        const uint64_t row = chosen_row(rows, i);
        Object object = pickled_block_item(reader->values.pickle, row, reader->stored->values.item);
        if (spells)
            object = spelt(object, reader->texts.data + i * VALUE_TEXT_BYTES);
        (*nulls)[i] = object.kind == OBJECT_MISSING;
        ok = (store(object, type, reader->unpacked.data, i) || refuse_object(reader, row, object)) &&
             (object.size <= LIMIT_VALUE_BYTES || column_reader_refuse(reader, row, "", VALUE_TOO_LARGE));
    }
    return ok ? reader->unpacked.data : NULL;
}
