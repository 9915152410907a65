// The functions of relmr/mapreduce.h. A job is planned as one node over its inputs' scans.
#include "relmr/mapreduce.h"

#include "api/call.h"
#include "api/fields.h"
#include "base/limits.h"
#include "base/names.h"
#include "front/input/input.h"
#include "front/run.h"
#include "reduce/user/emitter.h"
#include "reduce/user/key_values.h"

static bool call_map(const void *state, const Batch *rows, Emitter *out) {
    const relmr_input *input = state;
    return input->map(input->state, &(relmr_batch){(const relmr_vector *)rows->columns, rows->rows},
                      (relmr_emitter *)out);
}

static bool call_combine(const void *state, const Vector *key, KeyValues *values, Emitter *out) {
    const relmr_input *input = state;
    return input->combine(input->state, &(relmr_batch){(const relmr_vector *)key, 1}, (relmr_values *)values,
                          (relmr_emitter *)out);
}

static bool call_reduce(const void *state, const Vector *key, KeyValues *values, Emitter *out) {
    const relmr_mapreduce_job *job = state;
    return job->reduce(job->state, &(relmr_batch){(const relmr_vector *)key, 1}, (relmr_values *)values,
                       (relmr_emitter *)out);
}

static bool check_are_pairs(Context *ctx, size_t position, const UserInput *input) {
    bool are_pairs = input->columns.count == input->pairs.count;
    for (uint32_t i = 0; are_pairs && i < input->pairs.count; i++) {
        const Field *column = &input->columns.fields[i];
        are_pairs = type_equal(column->type, input->pairs.fields[i].type) &&
                    (!column->nullable || input->pairs.fields[i].nullable);
    }
    return are_pairs ||
           fail(ctx, STATUS_USAGE,
                "input %zu has no map, so its columns must have the types of the key and then the value", position);
}

static bool take_job_schema(Arena *arena, const char *what, relmr_schema given, ColumnId first_id, Schema *schema) {
    if (!take_schema(arena, what, given, first_id, schema))
        return false;
    for (uint32_t i = 0; i < schema->count; i++)
        if (type_is_list(schema->fields[i].type))
            return fail(arena->ctx, STATUS_USAGE,
                        "field %u of %s is a list, which a job cannot take; unnest() it into a table first", i, what);
    return true;
}

static bool take_input(Arena *arena, const Schema *key, const relmr_input *given, size_t position, UserInput *input) {
    Schema value;
    if (!given->table)
        return fail(arena->ctx, STATUS_USAGE, "input %zu names no table", position);
    if (!take_job_schema(arena, "an input's columns", given->columns, 0, &input->columns) ||
        !take_job_schema(arena, "an input's value", given->value, key->count, &value))
        return false;
    Field *fields = ARENA_NEW(arena, Field, key->count + value.count);
    if (!fields)
        return false;
    memcpy(mempcpy(fields, key->fields, key->count * sizeof *fields), value.fields, value.count * sizeof *fields);
    input->pairs = (Schema){fields, key->count + value.count};
    input->map = (UserMap){given->map ? call_map : NULL, given};
    input->combine = (UserReduce){given->combine ? call_combine : NULL, given};
    return given->map || check_are_pairs(arena->ctx, position, input);
}

static bool take_job(Arena *arena, const relmr_mapreduce_job *given, UserJob *job, Schema *result) {
    if (!given || !given->reduce || !given->inputs || given->input_count == 0 ||
        given->input_count > LIMIT_JOIN_TABLES || given->key.count == 0)
        return fail(arena->ctx, STATUS_USAGE, "a job needs a key, a reducer, and from 1 to %d inputs",
                    LIMIT_JOIN_TABLES);
    UserInput *inputs = ARENA_NEW(arena, UserInput, given->input_count);
    *job = (UserJob){.inputs = inputs,
                     .input_count = (uint32_t)given->input_count,
                     .reduce = {call_reduce, given},
                     .sorted = given->sorted};
    bool ok = inputs && take_job_schema(arena, "the key", given->key, 0, &job->key) &&
              take_job_schema(arena, "the result", given->result, 0, result) &&
              check_table_schema(arena, "the result", result);
    for (size_t i = 0; ok && i < given->input_count; i++)
        ok = take_input(arena, &job->key, &given->inputs[i], i, &inputs[i]);
    return ok;
}

static const Expr *convert_column(Arena *arena, const Table *table, const Schema *stored, const char *const *names,
                                  const Field *wanted) {
    size_t index = 0;
    Type united;
    if (name_find(wanted->name, names, stored->count, &index) != NAME_FOUND)
        record_failure(arena->ctx, STATUS_USAGE, "no one column is named '%s' in '%s'", wanted->name, table->reference);
    else if (table->columns[index].problem)
        record_failure(arena->ctx, STATUS_FAILED, "%s", table->columns[index].problem);
    else if (!type_unite(stored->fields[index].type, wanted->type, &united))
        record_failure(arena->ctx, STATUS_USAGE, "the column '%s' of '%s' is %s, but the job asks for %s%s",
                       wanted->name, table->reference, type_name(stored->fields[index].type).text,
                       type_name(wanted->type).text,
                       type_is_time(stored->fields[index].type) && !type_is_time(wanted->type)
                           ? "; ask for a time, or put COLUMN=TYPE in options.text.types to get it as it is stored"
                           : "");
    return failed(arena->ctx)
               ? NULL
               : expr_convert(arena, expr_column(arena, &stored->fields[index]), wanted->type, CONVERT_EXACT);
}

static const Node *plan_input(Planner *planner, const Table *table, const Schema *wanted) {
    Arena *arena = planner->arena;
    const Node *scan = plan_scan(planner, table);
    const char **stored_names = scan ? ARENA_NEW(arena, const char *, scan->schema.count) : NULL;
    const char **names = ARENA_NEW(arena, const char *, wanted->count);
    const Expr **exprs = ARENA_NEW(arena, const Expr *, wanted->count);
    if (!stored_names || !names || !exprs)
        return NULL;
    for (uint32_t i = 0; i < scan->schema.count; i++)
        stored_names[i] = scan->schema.fields[i].name;
    for (uint32_t i = 0; i < wanted->count; i++) {
        names[i] = wanted->fields[i].name;
        exprs[i] = convert_column(arena, table, &scan->schema, stored_names, &wanted->fields[i]);
    }
    return plan_project(planner, scan, exprs, names, wanted->count);
}

static bool run_user_job(ApiCall *call, const relmr_mapreduce_job *given, const relmr_options *options) {
    Arena *arena = &call->arena;
    Planner planner = {.arena = arena};
    UserJob job;
    Schema result;
    ReadOptions read;
    OutputOptions output = output_options(options, NULL);
    if (options->resume)
        return fail(arena->ctx, STATUS_USAGE,
                    "a job with functions of its own cannot resume, as relmr cannot tell whether they have changed");
    if (!take_job(arena, given, &job, &result) || !check_output(arena->ctx, options, &output) ||
        !read_options(arena, options, &read))
        return false;
    const Table **tables = ARENA_NEW(arena, const Table *, job.input_count);
    const Node **inputs = ARENA_NEW(arena, const Node *, job.input_count);
    for (uint32_t i = 0; tables && inputs && i < job.input_count && !failed(arena->ctx); i++) {
        tables[i] = input_open_table(arena, given->inputs[i].table, &read);
        inputs[i] = plan_input(&planner, tables[i], &job.inputs[i].columns);
    }
    output.inputs = tables;
    output.input_count = job.input_count;
    output.statement = "relmr_mapreduce()";
    return !failed(arena->ctx) && check_rules_used(arena->ctx, &read) &&
           run_plan(&planner, plan_limited(&planner, plan_user_job(&planner, &job, inputs, &result), options), options,
                    &output, &call->stats);
}

relmr_status relmr_mapreduce(relmr_context *context, const relmr_mapreduce_job *job, const relmr_options *options,
                             relmr_error *error) {
    ApiCall call;
    if (!call_begin(context, &call, error))
        return RELMR_USAGE;
    options = options_or_defaults(options);
    (void)(call_prepare_memory(&call, options) && run_user_job(&call, job, options));
    write_stats(&call.arena, options, &call.stats);
    return call_conclude(&call, error);
}

bool relmr_emit(relmr_emitter *out, const relmr_batch *rows) {
    return emit_rows((Emitter *)out, (const Vector *)rows->columns, rows->rows);
}

bool relmr_emit_row(relmr_emitter *out, const void *const *values) {
    return emit_row((Emitter *)out, values);
}

bool relmr_fail(relmr_emitter *out, const char *message) {
    return emit_failure((Emitter *)out, message ? message : "it gave no reason");
}

static inline bool next_values(relmr_values *values, size_t input, relmr_batch *batch) {
    Batch next;
    if (!key_values_next((KeyValues *)values, input, &next))
        return false;
    *batch = (relmr_batch){(const relmr_vector *)next.columns, next.rows};
    return true;
}

bool relmr_next_values_of(relmr_values *values, size_t input, relmr_batch *batch) {
    return next_values(values, input, batch);
}

bool relmr_next_values(relmr_values *values, size_t *input, relmr_batch *batch) {
    for (size_t i = 0; i < ((KeyValues *)values)->count; i++) {
        if (!next_values(values, i, batch))
            continue;
        if (input)
            *input = i;
        return true;
    }
    return false;
}

void relmr_rewind(relmr_values *values, size_t input) {
    key_values_rewind((KeyValues *)values, input);
}
