#include "reduce/holistic/members.h"

#include "reduce/holistic/ordinal.h"

static bool copy_rows(RowSink *sink, const RowBatch *batch) {
    Members *members = (Members *)sink;
    for (uint32_t i = 0; i < batch->count; i++)
        if (!sort_spell(members->ctx, members->order, batch->rows[i], &members->copies) ||
            !buffer_append(members->ctx, &members->copies, batch->rows[i],
                           row_size(members->order->layout, batch->rows[i])))
            return false;
    return true;
}

void members_init(Context *ctx, Members *members, const SortOrder *order, bool unites_zeros) {
    const Schema *arguments = &order->layout->schema;
    members->sink = (RowSink){copy_rows};
    members->ctx = ctx;
    members->order = order;
    members->by_ordinals = arguments->count == 1 && type_has_ordinals(arguments->fields->type);
    members->unites_zeros = unites_zeros;
    members->encoder = encoder_for(ctx, order->layout, &members->sink);
    members->copies = (Buffer){0};
}

void members_free(Members *members) {
    encoder_free(&members->encoder);
    buffer_free(&members->copies);
}

static void make_ordinals(Members *members, const void *values, uint32_t rows) {
    const TypeKind kind = members->order->layout->schema.fields->type.kind;
    int64_t ordinals[BATCH_ROWS];
    ordinals_of(kind, values, rows, ordinals);
    if (members->unites_zeros)
        ordinals_unite_zeros(kind, ordinals, rows);
    for (uint32_t i = 0; i < rows; i++)
        members->of[i] = (Member){.ordinal = ordinals[i]};
}

bool members_make(Members *members, const Vector *arguments, uint32_t rows) {
    if (!arguments || !rows)
        return true;
    members->nulls = arguments->nulls;
    if (members->by_ordinals) {
        make_ordinals(members, arguments->values, rows);
        return true;
    }
    members->copies.size = 0;
    if (!members->encoder.sink.push(&members->encoder.sink, &(Batch){arguments, rows}))
        return false;
    const char *next = members->copies.data;
    for (uint32_t i = 0; i < rows; i++) {
        const SpelledKey *key = (const SpelledKey *)next;
        const char *row = next + spelled_size(key);
        members->of[i] =
            (Member){(int64_t)key->digits[0] ^ INT64_MIN, key, {row, row_size(members->order->layout, row)}};
        next = row + members->of[i].row.size;
    }
    return true;
}
