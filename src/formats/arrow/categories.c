#include "formats/arrow/categories.h"

#include "base/digest.h"
#include "formats/arrow/metadata.h"
#include "formats/memory/held_items.h"
#include "types/scale.h"

static bool is_same_dictionary(const HeldColumn *a, const HeldColumn *b) {
    bool is_same = a->item_count == b->item_count && a->items->of_items.bits == b->items->of_items.bits;
    if (is_same && a->items->plain.values == b->items->plain.values && a->items->first_item == b->items->first_item &&
        a->items->texts == b->items->texts)
        return true;
    for (uint64_t i = 0; is_same && i < a->item_count; i++)
        is_same =
            is_missing(a->items->of_items, i) || bytes_compare(held_string(a->items, a->items->first_item + i),
                                                               held_string(b->items, b->items->first_item + i)) == 0;
    return is_same;
}

// Those of this rank; none where its chunks differ. NULL after a failure.
static const Scale *own_labels(const MemoryTable *table, uint32_t column, size_t chunk_count) {
    Context *ctx = table->arena.ctx;
    const HeldColumn *first = chunk_count > 0 ? &table->chunks->columns[column] : NULL;
    bool is_known = first && first->item_count <= SCALE_MOST_LABELS;
    for (size_t i = 1; is_known && i < chunk_count; i++)
        is_known = is_same_dictionary(first, &table->chunks[i].columns[column]);
    Bytes *labels = allocate(ctx, is_known ? first->item_count + 1 : 1, sizeof *labels);
    size_t count = 0;
    for (uint64_t i = 0; labels && is_known && i < first->item_count; i++)
        if (!is_missing(first->items->of_items, i))
            labels[count++] = held_string(first->items, first->items->first_item + i);
    const Scale *scale = labels ? scale_of_labels(ctx, labels, count) : NULL;
    free(labels);
    return scale;
}

bool arrow_categories_settle(MemoryTable *table, const struct ArrowSchema *schema, size_t chunk_count) {
    Context *ctx = table->arena.ctx;
    const uint32_t count = table->schema.count;
    Field *fields = (Field *)table->schema.fields;
    uint64_t *same = ARENA_NEW(&table->arena, uint64_t, count);
    for (uint32_t i = 0; same && i < count; i++) {
        ColumnOrigin *origin = (ColumnOrigin *)fields[i].origin;
        if (origin->is_category && !(origin->categories = own_labels(table, i, chunk_count)))
            return false;
        const uint64_t is_ordered = schema->children[i]->flags & ARROW_FLAG_DICTIONARY_ORDERED;
        same[i] = origin->is_category ? digest_add(is_ordered, bytes_of(origin->categories->text)) : 0;
    }
    if (!same || !digests_agree(ctx, same, count))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        ColumnOrigin *origin = (ColumnOrigin *)fields[i].origin;
        if (!origin->is_category)
            continue;
        const Scale *shared = same[i] ? origin->categories : scale_of_labels(ctx, NULL, 0);
        if (!shared)
            return false;
        if (schema->children[i]->flags & ARROW_FLAG_DICTIONARY_ORDERED)
            fields[i].type.scale = shared;
        // The codes that it came with may be too narrow for labels that are yet to be seen.
        if (shared->label_count == 0)
            origin->arrow_field = (Bytes){0};
    }
    return true;
}
