#include "stages/clustering.h"

#include "data/key.h"
#include "stages/sieving.h"

bool column_ids_has(const ColumnIds *list, ColumnId id) {
    bool has = false;
    for (uint32_t i = 0; i < list->count; i++)
        has |= list->ids[i] == id;
    return has;
}

void column_ids_add(ColumnIds *list, ColumnId id) {
    if (list->count < MOST_LISTED_COLUMNS && !column_ids_has(list, id))
        list->ids[list->count++] = id;
}

Clustering clustering_project(const Clustering *input, const Schema *output, const Expr *const *exprs) {
    Clustering projected = {.slicing = input->slicing, .ascends = input->ascends};
    for (uint32_t i = 0; input->slicing && i < output->count; i++) {
        const Expr *column = exprs ? ordered_column(exprs[i]) : NULL;
        // A conversion that gives NULL for some values would scatter the NULLs.
        const bool is_kept = !exprs || (column && type_holds(exprs[i]->type, column->type) &&
                                        (column == exprs[i] || column == exprs[i]->operands[0]));
        if (is_kept && column_ids_has(&input->columns, column ? column->column : output->fields[i].id))
            column_ids_add(&projected.columns, output->fields[i].id);
    }
    return projected.columns.count ? projected : (Clustering){0};
}

const Expr *ordered_column(const Expr *key) {
    const Expr *column = key_is_integer(key->type) ? sieve_column(key) : NULL;
    return column && key_is_integer(column->type) ? column : NULL;
}

uint32_t clustering_find_key(const Clustering *clustering, const Expr *const *keys, uint32_t count) {
    for (uint32_t key = 0; clustering->slicing && clustering->slicing->proof != ORDER_REFUTED && key < count; key++) {
        const Expr *column = ordered_column(keys[key]);
        if (column && column_ids_has(&clustering->columns, column->column))
            return key;
    }
    return count;
}

uint32_t slicing_rank(const Slicing *slicing, uint32_t ranks, int64_t key) {
    uint32_t rank = 0;
    for (uint32_t left = ranks; left > 1; left -= left / 2)
        rank += slicing->first_keys[rank + left / 2] <= key ? left / 2 : 0;
    return rank;
}
