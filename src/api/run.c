#include "api/run.h"

#include "api/stats_file.h"
#include "plan/explain.h"

#include <errno.h>

bool write_text(Context *ctx, FILE *stream, Bytes text, const char *what) {
    if (ctx->rank == 0 && (fwrite(text.data, 1, text.size, stream) != text.size || fflush(stream) != 0))
        return fail(ctx, STATUS_FAILED, "cannot write %s: %s", what, strerror(errno));
    return true;
}

bool check_output(Context *ctx, const relmr_options *options, const OutputOptions *output) {
    const bool streams = options->explain || (output->target ? strcmp(output->target, "-") == 0 : !output->into);
    if (output->target && output->into)
        return fail(ctx, STATUS_USAGE, "the result goes to `output` or `into` a table, not both");
    if (streams && ctx->rank == 0 && !options->stream)
        return fail(ctx, STATUS_USAGE, "the result has no output file, table or stream to go to");
    return true;
}

bool read_options(Arena *arena, const relmr_options *options, ReadOptions *read) {
    const relmr_text_options *given = &options->text;
    const TextWords words = {given->delimiter, given->header,     given->skip,           given->comment,
                             given->decimal,   given->quote,      given->ragged,         given->encoding,
                             given->types,     given->type_count, given->keep_empty_rows};
    TextOptions *text = ARENA_NEW(arena, TextOptions, 1);
    *read =
        (ReadOptions){options->nulls, (uint32_t)options->null_count, ARENA_NEW(arena, bool, options->null_count), text};
    return text && read->null_rule_used && text_options_parse(arena, &words, text);
}

bool check_rules_used(Context *ctx, const ReadOptions *read) {
    for (uint32_t i = 0; i < read->null_rule_count; i++)
        if (!read->null_rule_used[i] && strncmp(read->null_rules[i], "*=", 2) != 0)
            return fail(ctx, STATUS_USAGE, "--null '%s' names no column of any input; `relmr ls` lists them",
                        read->null_rules[i]);
    return text_options_check_used(ctx, read->text);
}

OutputOptions output_options(const relmr_options *options, const char *target) {
    return (OutputOptions){
        .target = target ? target : options->output,
        .into = target ? NULL : options->into,
        .stream = options->stream,
        .overwrite = options->overwrite,
        .escape_formulas = options->escape_formulas,
    };
}

static bool explain(Planner *planner, const Node *root, const relmr_options *options) {
    Context *ctx = planner->arena->ctx;
    Buffer text = {0};
    const bool ok = plan_explain(planner, root, options->explain_ranks ? options->explain_ranks : ctx->ranks, &text) &&
                    write_text(ctx, options->stream, buffer_bytes(&text), "the plan");
    buffer_free(&text);
    return ok;
}

bool run_plan(Planner *planner, const Node *root, const relmr_options *options, const OutputOptions *output,
              Stats *stats) {
    planner->ranks = options->explain ? options->explain_ranks : 0;
    root = plan_optimize(planner, root);
    if (!root)
        return false;
    if (options->explain)
        return explain(planner, root, options);
    return (!options->stats || stats_file_check(planner->arena, options->stats, output)) &&
           execute(planner, root, output, stats);
}

bool write_stats(Context *ctx, const relmr_options *options, const Stats *stats) {
    return options->explain || !options->stats || stats_file_write(ctx, options->stats, stats);
}
