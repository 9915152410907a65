#include "front/run.h"

#include "formats/list.h"
#include "front/stats_file.h"
#include "optimize/optimize.h"
#include "output/resume.h"
#include "shuffle/comm.h"
#include "stages/explain.h"
#include "types/number_read.h"

// A job's COPY may write any format, but the output that stands beside --compress is meant by it.
static bool check_compression(Context *ctx, const relmr_options *options, const OutputOptions *output) {
    Compression compression;
    if (!compression_parse(ctx, options->compress, &compression))
        return false;
    if (!options->compress || !output->target || output->target != options->output)
        return true;
    Arena arena = {.ctx = ctx};
    Target target;
    const bool ok = target_parse(&arena, output, &target);
    arena_free(&arena);
    if (ok && target.kind == TARGET_STREAM)
        warning(ctx, "--compress does not apply to standard output; pipe that to gzip");
    return ok && (target.kind != TARGET_FILE || target.format->compresses ||
                  fail(ctx, STATUS_USAGE, "--compress does not apply to '%s'; for compressed text, name it '%s.gz'",
                       output->target, output->target));
}

bool check_output(Context *ctx, const relmr_options *options, const OutputOptions *output) {
    const bool streams =
        options->explain || (output->target ? strcmp(output->target, "-") == 0 : !output->into && !output->receiver);
    if (output->target && output->into)
        return fail(ctx, STATUS_USAGE, "the result goes to `output` or `into` a table, not both");
    if (options->escape_formulas && options->no_escape_formulas)
        return fail(ctx, STATUS_USAGE, "give --escape-formulas or --no-escape-formulas, not both");
    if (streams && ctx->rank == 0 && !options->stream)
        return fail(ctx, STATUS_USAGE, "the result has no output file, table or stream to go to");
    return check_compression(ctx, options, output);
}

bool read_options(Arena *arena, const relmr_options *options, ReadOptions *read) {
    const relmr_text_options *given = &options->text;
    const TextWords words = {.delimiter = given->delimiter,
                             .header = given->header,
                             .skip = given->skip,
                             .footer = given->footer,
                             .comment = given->comment,
                             .decimal = given->decimal,
                             .quote = given->quote,
                             .ragged = given->ragged,
                             .encoding = given->encoding,
                             .date_format = given->date_format,
                             .keep_empty_rows = given->keep_empty_rows};
    *read = (ReadOptions){.null_rules = options->nulls,
                          .null_rule_count = (uint32_t)options->null_count,
                          .null_rule_used = ARENA_NEW(arena, bool, options->null_count),
                          .same_units = options->same_units,
                          .same_unit_count = (uint32_t)options->same_unit_count,
                          .allow_external = options->allow_external};
    for (uint32_t i = 0; i < read->same_unit_count; i++)
        if (!strchr(read->same_units[i], '='))
            return fail(arena->ctx, STATUS_USAGE, "--same-unit takes two spellings, such as kilogram=kg, not '%s'",
                        read->same_units[i]);
    return read->null_rule_used && type_rules_parse(arena, given->types, given->type_count, &read->type_rules) &&
           formats_offer(arena, &words, read);
}

bool check_rules_used(Context *ctx, const ReadOptions *read) {
    for (uint32_t i = 0; i < read->null_rule_count; i++)
        if (!read->null_rule_used[i] && strncmp(read->null_rules[i], "*=", 2) != 0)
            return fail(ctx, STATUS_USAGE, "--null '%s' names no column of any input; `relmr ls` lists them",
                        read->null_rules[i]);
    return type_rules_check_used(ctx, read->type_rules);
}

OutputOptions output_options(const relmr_options *options, const char *target) {
    return (OutputOptions){
        .formats = &OUTPUT_FORMATS,
        .target = target ? target : options->output,
        .into = target ? NULL : options->into,
        .receiver = options->receiver,
        .stream = options->stream,
        .overwrite = options->overwrite,
        .resume = options->resume,
        .compress = options->compress,
        .escaping = options->escape_formulas      ? ESCAPE_SIGNS
                    : options->no_escape_formulas ? ESCAPE_NOTHING
                                                  : ESCAPE_FORMULAS,
    };
}

bool read_limit(Context *ctx, const relmr_options *options, uint64_t *rows) {
    int128 number = NO_LIMIT;
    const bool is_valid =
        !options->limit || (numeral_integer(bytes_of(options->limit), FRACTION_REFUSED, &number) == NUMERAL_VALID &&
                            number >= 0 && number <= INT64_MAX);
    *rows = (uint64_t)number;
    return is_valid || fail(ctx, STATUS_USAGE, "--limit takes a number of rows, such as 10, not '%s'", options->limit);
}

const Node *plan_limited(Planner *planner, const Node *root, const relmr_options *options) {
    uint64_t rows = NO_LIMIT;
    if (!root || !read_limit(planner->arena->ctx, options, &rows))
        return NULL;
    return rows == NO_LIMIT ? root : plan_limit(planner, root, 0, rows);
}

static bool lower(Planner *planner, const Node *root, StagePlan *plan) {
    root = plan_optimize(planner, root);
    return root && stages_lower(planner, root, plan);
}

static bool print_plan(Arena *arena, const StagePlan *plan, const StageOutcome *outcomes, FILE *stream) {
    Buffer text = {0};
    const bool ok =
        stages_explain(arena, plan, outcomes, &text) && output_print(arena->ctx, stream, buffer_bytes(&text));
    buffer_free(&text);
    return ok;
}

bool explain_plan(Planner *planner, const Node *root, const relmr_options *options) {
    StagePlan plan;
    planner->ranks = options->explain ? options->explain_ranks : 0;
    return lower(planner, root, &plan) && print_plan(planner->arena, &plan, NULL, options->stream);
}

bool analyze_plan(Planner *planner, const Node *root, const relmr_options *options, const OutputOptions *inputs,
                  Stats *stats) {
    Arena *arena = planner->arena;
    StagePlan plan;
    if ((options->stats && !stats_file_check(arena, options->stats, inputs)) || !lower(planner, root, &plan) ||
        !execute(arena, &plan, NULL, stats))
        return false;
    const StageOutcome *outcomes = stats_outcomes(arena, stats, plan.count);
    return outcomes && print_plan(arena, &plan, outcomes, options->stream);
}

bool run_plan(Planner *planner, const Node *root, const relmr_options *options, OutputOptions *output, Stats *stats) {
    Arena *arena = planner->arena;
    if (!root || !progress_advance(arena->ctx, 0))
        return false;
    if (options->explain)
        return explain_plan(planner, root, options);
    bool is_current = false;
    if ((options->stats && !stats_file_check(arena, options->stats, output)) ||
        !resume_assess(arena, output, &is_current))
        return false;
    if (is_current) {
        progress_line(arena->ctx, "'%s' is up to date", output->target);
        stats->outputs_skipped++;
        return true;
    }
    StagePlan plan;
    return lower(planner, root, &plan) && execute(arena, &plan, output, stats);
}

// The stop may have come before the path was checked against the inputs, so nothing but statistics is replaced.
static void write_stats_of_stop(Arena *arena, const relmr_options *options, Stats *stats) {
    Context *ctx = arena->ctx;
    char message[MESSAGE_BYTES];
    memcpy(message, ctx->message, sizeof message);
    context_forgive(ctx);
    stats->stopped = true;
    if (stats_file_write(arena, options->stats, &(OutputOptions){.formats = &OUTPUT_FORMATS, .target = options->output},
                         stats) &&
        comm_agree(ctx))
        record_failure(ctx, STATUS_STOPPED, "%s", message);
}

void write_stats(Arena *arena, const relmr_options *options, Stats *stats) {
    Context *ctx = arena->ctx;
    if (options->explain || !options->stats)
        return;
    if (comm_agree(ctx))
        (void)stats_file_write(arena, options->stats,
                               &(OutputOptions){.formats = &OUTPUT_FORMATS, .overwrite = options->overwrite}, stats);
    else if (ctx->status == STATUS_STOPPED)
        write_stats_of_stop(arena, options, stats);
}
