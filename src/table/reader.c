#include "table/reader.h"

#include "types/convert.h"
#include "types/number_text.h"

static bool mark_null_values(Context *ctx, const WantedColumn *wanted, size_t count, Vector *vector, Buffer *room) {
    const TypeKind kind = wanted->stored->type.kind;
    if (!buffer_reserve(ctx, room, count))
        return false;
    uint8_t *nulls = vector->nulls ? memcpy(room->data, vector->nulls, count) : memset(room->data, 0, count);
    for (uint32_t i = 0; i < wanted->null_values.count; i++) {
        Item item;
        if (item_parse(wanted->null_values.texts[i], kind, &item))
            item_mark(&item, kind, vector->values, count, nulls);
    }
    vector->nulls = nulls;
    return true;
}

bool vector_conform(Context *ctx, const Piece *piece, const WantedColumn *wanted, size_t count, Vector *vector,
                    VectorBuffer *room) {
    const TypeKind from = wanted->stored->type.kind;
    const TypeKind to = wanted->type.kind;
    if (wanted->null_values.count > 0 && !mark_null_values(ctx, wanted, count, vector, &room->nulls))
        return false;
    if (from == to)
        return true;
    if (!buffer_reserve(ctx, &room->values, count * (kind_size(to) + 1)))
        return false;
    uint8_t *inexact = (uint8_t *)room->values.data + count * kind_size(to);
    const bool exact = convert_exactly(from, vector->values, to, room->values.data, inexact, count);
    for (size_t i = 0; !exact && i < count; i++) {
        char text[NUMBER_TEXT_BYTES];
        if (inexact[i] && !(vector->nulls && vector->nulls[i]) && number_text(from, vector->values, i, text))
            return fail(ctx, STATUS_FAILED,
                        "cannot read the column \"%s\" of %s:%s: the value %s has no exact equal in %s, which other "
                        "pieces of the table need",
                        wanted->stored->name, piece->file, piece->path, text, kind_name(to));
    }
    vector->values = room->values.data;
    return true;
}
