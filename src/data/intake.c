#include "data/intake.h"

#include "base/limits.h"
#include "data/width.h"
#include "types/time_convert.h"

bool refuse_null(Context *ctx, const char *owner, const Field *field) {
    return fail(ctx, STATUS_FAILED, "%s has a NULL in the field '%s', which is not nullable", owner, field->name);
}

bool refuse_string(Context *ctx, const char *owner, const Field *field, Bytes text) {
    return fail(ctx, STATUS_FAILED, "%s has a string of %zu bytes in the field '%s', %s", owner, text.size, field->name,
                text.data ? "and the limit is 16 MiB" : "but no pointer to them");
}

ALWAYS_INLINE void pack(char *restrict target, const char *restrict source, size_t stride, size_t rows, size_t width) {
    for (size_t i = 0; i < rows; i++)
        memcpy(target + i * width, source + i * stride, width);
}

static void make_flags(uint8_t *target, const uint8_t *source, size_t count) {
    for (size_t i = 0; i < count; i++)
        target[i] = source[i] != 0;
}

static bool mend_strings(Context *ctx, const char *owner, const Field *field, Bytes *texts, const uint8_t *nulls,
                         uint32_t rows) {
    for (uint32_t i = 0; i < rows; i++) {
        if (texts[i].size == 0 || (nulls && nulls[i]))
            texts[i] = (Bytes){"", 0};
        else if (!texts[i].data || texts[i].size > LIMIT_VALUE_BYTES)
            return refuse_string(ctx, owner, field, texts[i]);
    }
    return true;
}

static bool check_dates(Context *ctx, const char *owner, const Field *field, Vector vector, size_t count) {
    const int64_t *days = vector.values;
    for (size_t i = 0; field->type.meaning == MEANING_DATE && i < count; i++)
        if (!count_fits(UNIT_DAY, days[i]) && !(vector.nulls && vector.nulls[i]))
            return fail(ctx, STATUS_FAILED, "%s has %lld days in the field '%s', and a date is within %s", owner,
                        (long long)days[i], field->name, time_range_text(field->type));
    return true;
}

bool intake_rows(Context *ctx, const char *owner, const Field *field, ForeignColumn column, uint64_t first,
                 uint32_t rows, VectorBuffer *buffer, Vector *vector) {
    const TypeKind kind = field->type.kind;
    const size_t size = type_size(field->type);
    const size_t stride = column.stride ? column.stride : size;
    const size_t count = rows * type_items(field->type);
    if (!column.values)
        return fail(ctx, STATUS_USAGE, "%s has no values for the field '%s'", owner, field->name);
    if (!vector_buffer_reserve(ctx, buffer, field->type, rows))
        return false;
    *vector = (Vector){column.values + first * stride, NULL};
    if (column.nulls) {
        uint8_t *nulls = (uint8_t *)buffer->nulls.data;
        make_flags(nulls, column.nulls + first * type_items(field->type), count);
        vector->nulls = memchr(nulls, 1, count) ? nulls : NULL;
    }
    if (vector->nulls && !field->nullable)
        return refuse_null(ctx, owner, field);
    if (stride == size && kind_is_number(kind) && (uintptr_t)vector->values % kind_size(kind) == 0)
        return check_dates(ctx, owner, field, *vector, count);
    char *copy = buffer->values.data;
    WITH_ITEM_WIDTH(size, pack, copy, vector->values, stride, rows)
    vector->values = copy;
    if (kind == TYPE_BOOL)
        make_flags((uint8_t *)copy, (const uint8_t *)copy, count);
    return kind == TYPE_STRING ? mend_strings(ctx, owner, field, (void *)copy, vector->nulls, rows)
                               : check_dates(ctx, owner, field, *vector, count);
}
