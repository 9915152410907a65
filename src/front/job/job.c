// A job is parsed three times: for its mistakes, for its outputs, and as it runs. So all that can be known early is
// refused before any work, and yet only the views and one statement are ever in memory.
#include "front/job/job.h"

#include "base/digest.h"
#include "front/job/job_outputs.h"
#include "front/job/job_text.h"
#include "front/parse/parser.h"
#include "front/run.h"
#include "front/statement.h"
#include "shuffle/comm.h"

// Each result records the views before it, up to this much, so that a long job's records do not grow without bound.
enum { RECORDED_VIEW_BYTES = 64 << 10 };

typedef struct {
    Context *ctx;
    const relmr_job *request;
    const relmr_options *options;
    Stats *stats;
    Arena lasting;
    Arena scratch; // for one statement
    Buffer storage;
    Source source;
    Catalog catalog;
    JobOutputs outputs;
    FolderNotes folder_notes;
    Buffer view_text;
    size_t statements;
    size_t bare_queries;
    size_t explained; // statements that begin with EXPLAIN
    size_t results;   // of all statements but views
    size_t results_begun;
} Job;

// NULL for a query outside COPY.
static bool find_target(const Job *job, const StatementSyntax *statement, const char **target) {
    const Syntax *output = statement->output;
    if (!output) {
        *target = NULL;
        return true;
    }
    *target = output->kind == SYNTAX_PARAMETER
                  ? catalog_parameter(&job->catalog, &job->source, output->offset, output->name)
                  : output->value.string.data;
    return *target != NULL;
}

static bool is_explain(const StatementSyntax *statement) {
    return statement->kind == STATEMENT_EXPLAIN || statement->kind == STATEMENT_EXPLAIN_ANALYZE;
}

static bool has_result(const StatementSyntax *statement) {
    return statement->kind != STATEMENT_VIEW && statement->kind != STATEMENT_DROP_VIEW;
}

static bool survey_statement(Job *job, const StatementSyntax *statement) {
    job->statements++;
    if (!has_result(statement))
        return true;
    job->results++;
    job->explained += is_explain(statement);
    const char *target = NULL;
    if (!find_target(job, statement, &target))
        return false;
    const char *shared = job->options->into ? job->options->into : job->options->output;
    job->bare_queries += statement->kind == STATEMENT_QUERY;
    if (job->bare_queries > 1 && !shared && job->options->receiver && !job->options->explain)
        return fail_at(job->ctx, &job->source, statement->offset,
                       "a call gives one result, but this is a second query; run each by itself, or write COPY (query) "
                       "TO 'OUTPUT'");
    if (job->bare_queries > 1 && shared && strcmp(shared, "-") != 0)
        return fail_at(job->ctx, &job->source, statement->offset,
                       "%s '%s' takes one result, but this is a second query; write COPY (query) TO 'OUTPUT' for each",
                       job->options->into ? "the table" : "-o", shared);
    return true;
}

static bool add_output(Job *job, const StatementSyntax *statement) {
    const char *target = NULL;
    if (!has_result(statement))
        return true;
    if (is_explain(statement))
        return job->ctx->rank != 0 || job->options->stream ||
               fail_at(job->ctx, &job->source, statement->offset, "EXPLAIN has no stream to print its plan to");
    if (find_target(job, statement, &target) &&
        job_outputs_add(&job->outputs, &job->scratch, target, statement->offset))
        return true;
    if (statement->output && !job->ctx->failure_shared)
        source_point(job->ctx, &job->source, statement->output->offset);
    return false;
}

static bool record_view(Job *job, Bytes text) {
    return job->view_text.size + text.size > RECORDED_VIEW_BYTES ||
           buffer_printf(job->ctx, &job->view_text, "%.*s;\n", (int)text.size, text.data);
}

static bool drop_view(Job *job, const StatementSyntax *statement) {
    const Name *name = &statement->view.name;
    if (catalog_drop_view(&job->catalog, name->text))
        return record_view(job, statement->text);
    return statement->if_exists ||
           fail_at(job->ctx, &job->source, name->offset, "there is no view '%.200s' to drop", name->text);
}

static bool add_view(Job *job, const StatementSyntax *statement) {
    const NamedQuery *view = &statement->view;
    const char **columns = ARENA_NEW(&job->lasting, const char *, view->columns.count);
    if (!columns)
        return false;
    for (uint32_t i = 0; i < view->columns.count; i++)
        columns[i] = view->columns.names[i].text;
    const ViewDefinition definition = {view->name.text, view->name.offset,   columns,        view->columns.count,
                                       view->query,     statement->replaces, statement->text};
    return catalog_add_view(&job->catalog, &job->source, &definition) && record_view(job, statement->text);
}

static bool print_plan_text(Job *job, const char *text) {
    return text && output_print(job->ctx, job->options->stream, bytes_of(text));
}

static bool print_heading(Job *job, OutputOptions output) {
    if (!job->options->explain || job->results == 1)
        return true;
    return print_plan_text(job, arena_printf(&job->scratch, "%sQuery %zu of %zu, to %s\n",
                                             job->results_begun > 1 ? "\n" : "", job->results_begun, job->results,
                                             output.target ? output.target
                                             : output.into ? output.into
                                                           : "the preview"));
}

// Under --explain, a table that cannot be opened may be one that an earlier statement would have written.
static bool excuse_unplanned(Job *job, const StatementSyntax *statement) {
    Context *ctx = job->ctx;
    if (!job->options->explain || job->outputs.first_missing >= statement->offset)
        return false;
    (void)comm_agree(ctx);
    if (ctx->status != STATUS_FAILED)
        return false;
    context_forgive(ctx);
    return print_plan_text(job, arena_printf(&job->scratch,
                                             "No plan until the statements before it have written their files: %s\n",
                                             ctx->message));
}

static bool run_query(Job *job, const StatementSyntax *statement, Planner *planner, const Node *root,
                      OutputOptions *output) {
    if (!is_explain(statement))
        return run_plan(planner, root, job->options, output, job->stats);
    return statement->kind == STATEMENT_EXPLAIN || job->options->explain
               ? explain_plan(planner, root, job->options)
               : analyze_plan(planner, root, job->options, output, job->stats);
}

static bool run_statement(Job *job, const StatementSyntax *statement) {
    if (statement->kind == STATEMENT_VIEW)
        return add_view(job, statement);
    if (statement->kind == STATEMENT_DROP_VIEW)
        return drop_view(job, statement);
    Context *ctx = job->ctx;
    const char *target = NULL;
    job->results_begun++;
    if (!find_target(job, statement, &target) || !print_heading(job, output_options(job->options, target)))
        return false;
    Planner planner = {.arena = &job->scratch};
    BoundQuery bound;
    if (!bind_query(&job->catalog, &planner, &job->source, statement->query, &bound))
        return excuse_unplanned(job, statement);
    if (!job_outputs_check_inputs(&job->outputs, statement->offset, bound.tables, bound.table_count) ||
        (job->results_begun == job->results && !check_rules_used(ctx, &job->catalog.read)))
        return false;
    OutputOptions output = output_options(job->options, target);
    output.folder_notes = &job->folder_notes;
    output.inputs = bound.tables;
    output.input_count = bound.table_count;
    relmr_options recorded = *job->options;
    if (statement->kind == STATEMENT_COPY)
        recorded.limit = NULL;
    bound.node = plan_limited(&planner, bound.node, &recorded);
    output.statement =
        job_statement_text(&job->scratch, job->request, &recorded, buffer_bytes(&job->view_text), statement->text);
    // The recipe leaves out the views, tables and parameters that the statement does not use.
    const char *alone = job_statement_text(&job->scratch, &(relmr_job){0}, &recorded, bytes_of(""), statement->text);
    output.recipe = alone ? digest_add(bound.definitions, bytes_of(alone)) : 0;
    if (alone && output.statement && bound.node && run_query(job, statement, &planner, bound.node, &output))
        return true;
    // All ranks add the same place to the same message.
    if (!comm_agree(ctx) && job->results > 1)
        source_point(ctx, &job->source, statement->offset);
    return false;
}

static bool each_statement(Job *job, bool (*visit)(Job *, const StatementSyntax *), Arena *view_arena) {
    Parser parser;
    if (!parser_start(&parser, &job->scratch, &job->source))
        return false;
    while (parser_find_statement(&parser)) {
        arena_reset(&job->scratch);
        parser.arena = token_is(&parser.token, "CREATE") ? view_arena : &job->scratch;
        StatementSyntax statement;
        if (!parse_statement(&parser, &statement) || !visit(job, &statement))
            return false;
    }
    return true;
}

static bool prepare(Job *job) {
    uint64_t limit = NO_LIMIT;
    if (!read_limit(job->ctx, job->options, &limit) || !job_names_load(job->request, job->options, &job->catalog) ||
        !job_text_load(job->ctx, job->request, &job->storage, &job->source) ||
        !each_statement(job, survey_statement, &job->scratch))
        return false;
    if (job->statements == 0)
        return fail(job->ctx, STATUS_USAGE, "%s holds no statement", job->source.label);
    const bool prints_plans = job->explained && job->options->output && strcmp(job->options->output, "-") == 0;
    if ((job->options->output || job->options->into) && job->bare_queries == 0 && !prints_plans)
        return fail(job->ctx, STATUS_USAGE,
                    "%s '%s' would get nothing, as the job has no query outside COPY, EXPLAIN and CREATE VIEW",
                    job->options->into ? "the table" : "-o",
                    job->options->into ? job->options->into : job->options->output);
    if (job->options->limit && job->bare_queries + job->explained == 0)
        return fail(job->ctx, STATUS_USAGE,
                    "--limit applies to queries outside COPY, and the job has none; write LIMIT");
    if (!each_statement(job, add_output, &job->scratch) || !job_outputs_finish(&job->outputs, job->request->file))
        return false;
    job->catalog.files_stay = job->outputs.existing == 0 && !job->options->into;
    return true;
}

bool run_job(Context *ctx, const relmr_job *request, const relmr_options *options, Stats *stats) {
    Job job = {
        .ctx = ctx, .request = request, .options = options, .stats = stats, .lasting.ctx = ctx, .scratch.ctx = ctx};
    job.catalog.arena = &job.lasting;
    job.folder_notes.arena = &job.lasting;
    job.outputs = (JobOutputs){.arena = &job.lasting, .source = &job.source, .options = options};
    const bool ok = prepare(&job) && each_statement(&job, run_statement, &job.lasting);
    folder_notes_free(&job.folder_notes);
    buffer_free(&job.view_text);
    buffer_free(&job.outputs.files);
    buffer_free(&job.storage);
    arena_free(&job.scratch);
    arena_free(&job.lasting);
    return ok;
}
