#include "reduce/join/pair_test.h"

bool pair_test_init(Context *ctx, PairTest *test, const JoinSpec *spec) {
    if (!spec->residual)
        return true;
    test->condition = evaluator_create(ctx, &spec->residual_columns, &spec->residual, 1);
    return test->condition &&
           decoder_init(ctx, &test->input, &spec->residual_columns, spec->layouts[LEFT], spec->layouts[RIGHT], NULL);
}

void pair_test_free(PairTest *test) {
    decoder_free(&test->input);
    evaluator_free(test->condition);
}

bool pair_test_select(PairTest *test, const char *const *left, const char *const *right, uint32_t *count,
                      uint32_t *selected) {
    uint32_t kept = 0;
    for (uint32_t first = 0; first < *count; first += test->input.batch_rows) {
        uint32_t later[BATCH_ROWS];
        uint32_t passed = 0;
        Batch batch;
        if (!decode_pairs(&test->input, left + first, right + first,
                          (uint32_t)min_u64(test->input.batch_rows, *count - first), &batch) ||
            !evaluator_select(test->condition, &batch, first ? later : selected, &passed))
            return false;
        for (uint32_t i = 0; first && i < passed; i++)
            selected[kept + i] = first + later[i];
        kept += passed;
    }
    *count = kept;
    return true;
}
