// The textbook's difference R(A, B) - S(A, B), on integers. The whole row is the key, and its only value is the tag of
// its input. The reducer keeps a row that has no tag of S.
#include "example.h"

enum { R, S };

static bool row_as_key(void *state, const relmr_batch *rows, relmr_emitter *out) {
    (void)state;
    return relmr_emit(out, rows);
}

static bool keep_unless_in_s(void *state, const relmr_batch *key, relmr_values *values, relmr_emitter *out) {
    (void)state;
    size_t tag = R;
    for (relmr_batch batch; relmr_next_values(values, &tag, &batch);)
        if (tag == S)
            return true;
    return relmr_emit(out, key);
}

static relmr_status difference(relmr_context *context, char **arguments, relmr_error *error) {
    const relmr_field fields[] = {{.name = "A", .type = RELMR_INT64, .nullable = true},
                                  {.name = "B", .type = RELMR_INT64, .nullable = true}};
    const relmr_schema row = {fields, 2};
    const relmr_input inputs[] = {
        [R] = {.table = arguments[0], .columns = row, .map = row_as_key},
        [S] = {.table = arguments[1], .columns = row, .map = row_as_key},
    };
    const relmr_mapreduce_job job = {
        .inputs = inputs, .input_count = 2, .key = row, .result = row, .reduce = keep_unless_in_s};
    return relmr_mapreduce(context, &job, &(relmr_options){.output = arguments[2], .stream = stdout}, error);
}

int main(int argc, char **argv) {
    return run_example(argc, argv, 2, "Usage: tagged_difference R S [OUTPUT]", difference);
}
