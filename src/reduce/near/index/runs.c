#include "reduce/near/index/runs.h"

static int compare_items(const void *a, const void *b, void *state) {
    const RunOrder *runs = state;
    return sort_compare(runs->order, runs->order->key_count, row_list_at(runs->rows, *(const uint32_t *)a),
                        row_list_at(runs->rows, *(const uint32_t *)b));
}

void runs_sort(const RunOrder *runs, uint32_t *items, uint32_t count) {
    qsort_r(items, count, sizeof *items, compare_items, (void *)runs);
}

bool runs_are_one(const RunOrder *runs, uint32_t a, uint32_t b) {
    return sort_compare(runs->order, runs->operand_count, row_list_at(runs->rows, a), row_list_at(runs->rows, b)) == 0;
}
