// The textbook's join of R(A, B) with S(B, C), on integers. Each map keys its rows by B, the engine tags each value
// with its input, and the reducer pairs every A with every C.
#include "example.h"

enum { R, S };

static bool map_r(void *state, const relmr_batch *rows, relmr_emitter *out) {
    (void)state;
    const relmr_vector b_then_a[] = {rows->columns[1], rows->columns[0]};
    return relmr_emit(out, &(relmr_batch){b_then_a, rows->rows});
}

static bool map_s(void *state, const relmr_batch *rows, relmr_emitter *out) {
    (void)state;
    return relmr_emit(out, rows);
}

// Either side may be larger than memory, so S is read again for each batch of R.
static bool pair_up(void *state, const relmr_batch *key, relmr_values *values, relmr_emitter *out) {
    (void)state;
    for (relmr_batch r; relmr_next_values_of(values, R, &r); relmr_rewind(values, S)) {
        for (relmr_batch s; relmr_next_values_of(values, S, &s);) {
            const int64_t *a = r.columns[0].values;
            const int64_t *c = s.columns[0].values;
            for (size_t i = 0; i < r.rows; i++)
                for (size_t j = 0; j < s.rows; j++)
                    if (!relmr_emit_row(out, (const void *[]){key->columns[0].values, &a[i], &c[j]}))
                        return false;
        }
    }
    return true;
}

static relmr_status join(relmr_context *context, char **arguments, relmr_error *error) {
    const relmr_field a = {.name = "A", .type = RELMR_INT64};
    const relmr_field b = {.name = "B", .type = RELMR_INT64};
    const relmr_field c = {.name = "C", .type = RELMR_INT64};
    const relmr_input inputs[] = {
        [R] = {.table = arguments[0], .columns = {(relmr_field[]){a, b}, 2}, .value = {&a, 1}, .map = map_r},
        [S] = {.table = arguments[1], .columns = {(relmr_field[]){b, c}, 2}, .value = {&c, 1}, .map = map_s},
    };
    const relmr_mapreduce_job job = {
        .inputs = inputs, .input_count = 2, .key = {&b, 1}, .result = {(relmr_field[]){b, a, c}, 3}, .reduce = pair_up};
    return relmr_mapreduce(context, &job, &(relmr_options){.output = arguments[2], .stream = stdout}, error);
}

int main(int argc, char **argv) {
    return run_example(argc, argv, 2, "Usage: tagged_join R S [OUTPUT]", join);
}
