// Indexed rows that lie at one place, in the order in which they win a tie.
#pragma once

#include "reduce/near/index/row_list.h"
#include "reduce/sort/sort_key.h"

typedef struct {
    const RowList *rows;
    const SortOrder *order; // by the operands, and then by what settles ties; NULL where no partner is chosen
    uint32_t operand_count; // of its keys
} RunOrder;

void runs_sort(const RunOrder *runs, uint32_t *items, uint32_t count);

// Whether two rows have the same operands, so that nothing but the order of ties tells them apart.
bool runs_are_one(const RunOrder *runs, uint32_t a, uint32_t b);
