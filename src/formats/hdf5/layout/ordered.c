// The order is a scale, which lists strings. So numbers and times that ascend stay as they are, and any others are
// listed as their text, which the table then gives in their place.
#include "formats/hdf5/layout/ordered.h"

#include "base/limits.h"
#include "formats/hdf5/column/whole_column.h"
#include "types/scale.h"
#include "types/time_text.h"

static bool is_less(TypeKind kind, const char *values, uint64_t left, uint64_t right) {
#define COMPARE(KIND, Number)                                                                                          \
    case KIND: return ((const Number *)(const void *)values)[left] < ((const Number *)(const void *)values)[right];
    switch (kind) {
        INTEGER_KINDS(COMPARE)
        FLOAT_KINDS(COMPARE)
    default: return false;
    }
#undef COMPARE
}

static bool ascend(TypeKind kind, const WholeColumn *labels) {
    uint64_t previous = NO_LENGTH;
    for (uint64_t i = 0; i < labels->count; i++) {
        if (labels->nulls.data[i])
            continue;
        if (previous != NO_LENGTH && !is_less(kind, labels->values.data, previous, i))
            return false;
        previous = i;
    }
    return true;
}

static const Scale *scale_of_texts(Context *ctx, Type type, const WholeColumn *labels) {
    if (labels->count > SCALE_MOST_LABELS)
        return scale_of_labels(ctx, NULL, 0);
    Arena arena = {.ctx = ctx};
    Bytes *texts = ARENA_NEW(&arena, Bytes, labels->count);
    size_t count = 0;
    for (uint64_t i = 0; texts && i < labels->count; i++) {
        if (labels->nulls.data[i])
            continue;
        char *room = type.kind == TYPE_STRING ? NULL : arena_bytes(&arena, VALUE_TEXT_BYTES);
        if (room)
            texts[count++] = (Bytes){room, value_text(type, labels->values.data, i, room)};
        else if (type.kind == TYPE_STRING)
            texts[count++] = ((const Bytes *)(const void *)labels->values.data)[i];
    }
    const Scale *scale = failed(ctx) ? NULL : scale_of_labels(ctx, texts, count);
    arena_free(&arena);
    return scale;
}

void part_order_by_labels(Description *description, Part *part, uint64_t count) {
    PieceColumn *column = &part->column.common;
    if (column->problem || count == 0)
        return;
    Context *ctx = description->arena->ctx;
    // Labels that are too many or cannot be read are a matter for the queries that need them.
    Context trial = {.ranks = 1, .settings = ctx->settings, .budget = ctx->budget};
    const bool is_text = column->type.kind == TYPE_STRING;
    WholeColumn labels = {0};
    const bool is_known =
        (!is_text || count <= SCALE_MOST_LABELS) && whole_column_load(&trial, description->file, description->path,
                                                                      part->column.labels, LIMIT_VALUE_BYTES, &labels);
    if (is_text || !is_known || !ascend(column->type.kind, &labels)) {
        if (column_is_coded(column) || column->type.scale)
            part_refuse(part, "its categories are counts of time in an order of their own");
        column->type.scale = is_known ? scale_of_texts(ctx, column->type, &labels) : scale_of_labels(ctx, NULL, 0);
    }
    column->note = "ordered categories";
    whole_column_free(&labels);
}
