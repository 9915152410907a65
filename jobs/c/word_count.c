// Counts the words in a column of strings. Each line of a text file is a row of its column c0.
#include "example.h"

// Emits (word, 1) for each word.
static bool split(void *state, const relmr_batch *rows, relmr_emitter *out) {
    (void)state;
    const relmr_string *lines = rows->columns[0].values;
    const int64_t one = 1;
    for (size_t row = 0; row < rows->rows; row++) {
        const char *end = lines[row].data + lines[row].size;
        for (const char *at = lines[row].data; at < end; at += at < end) {
            relmr_string word = {at, 0};
            while (at < end && (unsigned char)*at > ' ')
                at++;
            word.size = (size_t)(at - word.data);
            if (word.size > 0 && !relmr_emit_row(out, (const void *[]){&word, &one}))
                return false;
        }
    }
    return true;
}

// Emits (word, sum), so it is both the combiner and the reducer.
static bool add(void *state, const relmr_batch *key, relmr_values *values, relmr_emitter *out) {
    (void)state;
    int64_t sum = 0;
    for (relmr_batch counts; relmr_next_values(values, NULL, &counts);)
        for (size_t i = 0; i < counts.rows; i++)
            sum += ((const int64_t *)counts.columns[0].values)[i];
    return relmr_emit_row(out, (const void *[]){key->columns[0].values, &sum});
}

static relmr_status count_words(relmr_context *context, char **arguments, relmr_error *error) {
    const relmr_field line = {.name = arguments[1], .type = RELMR_STRING};
    const relmr_field pair[] = {{.name = "word", .type = RELMR_STRING}, {.name = "n", .type = RELMR_INT64}};
    const relmr_input input = {
        .table = arguments[0], .columns = {&line, 1}, .value = {&pair[1], 1}, .map = split, .combine = add};
    const relmr_mapreduce_job job = {
        .inputs = &input, .input_count = 1, .key = {pair, 1}, .result = {pair, 2}, .reduce = add};
    const relmr_text_options whole_lines = {.delimiter = "none",
                                            .quote = "none",
                                            .comment = "none",
                                            .header = "0",
                                            .types = (const char *[]){"*=string"},
                                            .type_count = 1};
    const relmr_options options = {.text = whole_lines, .output = arguments[2], .stream = stdout};
    return relmr_mapreduce(context, &job, &options, error);
}

int main(int argc, char **argv) {
    return run_example(argc, argv, 2, "Usage: word_count TABLE COLUMN [OUTPUT]", count_words);
}
