// Runs a program over batches, and turns a fault that reaches a result into an error.
//
// The steps run in order, each over all the rows, so a step's inputs are ready and no kernel branches on what others
// did. A column's step only points into the batch. A row that fails is marked with the number of its step, and the mark
// is passed on like a NULL; see kernels/kernel.h. Buffers are reused, so to word the error that row is run again alone.
// A step whose inputs are the same in all rows, as the time is across a map, runs on the first row alone.
//
// Text that steps make lies in one workspace, which is emptied before each run. When a run asks for too much, its
// results are dropped and it is repeated on fewer rows. That is safe because a kernel has no effect but its result.
#include "expr/evaluator.h"

#include "data/match.h"
#include "expr/operators.h"
#include "expr/program.h"

#include <assert.h>

enum { VECTOR_ALIGNMENT = 64, SLICE_TEXT_BYTES = 2 << 20 };

// A constant that is a whole result, repeated for as many rows as any batch has had.
typedef struct {
    VectorBuffer room;
    uint32_t rows;
} Broadcast;

struct Evaluator {
    Arena arena;         // holds the program and these arrays
    Workspace workspace; // the text of the current run
    Program program;
    Buffer *buffers;       // the steps' values, NULL flags and faults, by Step.buffer
    Broadcast *broadcasts; // one for each root
    Operand *operands;     // of the step that is running
    Vector *results;       // of evaluator_push()
    uint32_t most_rows;    // of a slice: fewer than a batch where steps make long arrays
    uint32_t slice_rows;   // as many as are expected to make no more than SLICE_TEXT_BYTES
    const char *reason;    // of the last fault that began in that step
};

static size_t widest_step(const Program *program) {
    size_t widest = 1;
    for (uint32_t i = 0; i < program->step_count; i++)
        if (program->steps[i]->inputs)
            widest = max_u64(widest, type_size(program->steps[i]->expr->type));
    return widest;
}

Evaluator *evaluator_create(Context *ctx, const Schema *input, const Expr *const *exprs, uint32_t count) {
    Evaluator *evaluator = allocate_zeroed(ctx, 1, sizeof *evaluator);
    if (!evaluator)
        return NULL;
    Arena *arena = &evaluator->arena;
    arena->ctx = evaluator->workspace.text.ctx = ctx;
    if (program_compile(arena, input, exprs, count, &evaluator->program)) {
        evaluator->slice_rows = evaluator->most_rows = batch_rows_for(widest_step(&evaluator->program));
        evaluator->buffers = ARENA_NEW(arena, Buffer, evaluator->program.buffer_count);
        evaluator->broadcasts = ARENA_NEW(arena, Broadcast, count);
        evaluator->operands = ARENA_NEW(arena, Operand, evaluator->program.most_inputs);
        evaluator->results = ARENA_NEW(arena, Vector, count);
    }
    if (evaluator->buffers && evaluator->broadcasts && evaluator->operands && evaluator->results)
        return evaluator;
    evaluator_free(evaluator);
    return NULL;
}

void evaluator_free(Evaluator *evaluator) {
    if (!evaluator)
        return;
    for (uint32_t i = 0; evaluator->buffers && i < evaluator->program.buffer_count; i++)
        buffer_free(&evaluator->buffers[i]);
    for (uint32_t i = 0; evaluator->broadcasts && i < evaluator->program.root_count; i++)
        vector_buffer_free(&evaluator->broadcasts[i].room);
    workspace_free(&evaluator->workspace);
    arena_free(&evaluator->arena);
    free(evaluator);
}

static bool has_uniform_operands(const Call *call) {
    bool are_uniform = !call->expr->type.length;
    for (const Operand *operand = call->operands; are_uniform && operand < call->operands + call->count; operand++)
        are_uniform =
            !operand->mask || (!operand->faults && !operand->type.length &&
                               vector_is_uniform(operand->type, (Vector){operand->values, operand->nulls}, call->rows));
    return are_uniform;
}

static bool run_once_and_spread(Call *call) {
    const uint32_t others = call->rows - 1;
    const size_t size = type_size(call->expr->type);
    call->rows = 1;
    if (!call_run(call))
        return false;
    vector_fill((char *)call->values + size, call->values, size, others);
    if (call->has_nulls)
        memset(call->nulls + 1, call->nulls[0], others);
    if (call->has_faults)
        vector_fill(call->faults + 1, call->faults, sizeof(Fault), others);
    return true;
}

static bool run_call(Evaluator *evaluator, uint32_t index, uint32_t rows) {
    Step *step = evaluator->program.steps[index];
    const Type type = step->expr->type;
    const size_t value_bytes = round_up(rows * type_size(type), VECTOR_ALIGNMENT);
    const size_t null_bytes = round_up(rows * type_items(type), VECTOR_ALIGNMENT);
    Buffer *buffer = &evaluator->buffers[step->buffer];
    if (!buffer_reserve(evaluator->arena.ctx, buffer, value_bytes + null_bytes + rows * sizeof(Fault)))
        return false;
    Call call = {.expr = step->expr,
                 .operands = evaluator->operands,
                 .count = call_operand_count(step->expr),
                 .rows = rows,
                 .workspace = &evaluator->workspace,
                 .set = step->set,
                 .step = index + 1,
                 .values = buffer->data,
                 .nulls = (uint8_t *)buffer->data + value_bytes,
                 .faults = (void *)(buffer->data + value_bytes + null_bytes)};
    for (uint32_t i = 0; i < call.count; i++)
        evaluator->operands[i] = step->inputs[i]->result;
    const bool runs_once = evaluator->arena.ctx->settings.shortcuts && has_uniform_operands(&call);
    if (!(runs_once ? run_once_and_spread(&call) : call_run(&call)))
        return false;
    step->result.values = call.values;
    step->result.nulls = call.has_nulls ? call.nulls : NULL;
    step->result.faults = call.has_faults ? call.faults : NULL;
    evaluator->reason = call.reason;
    return true;
}

// Runs the first `count` steps on the rows from `first` to `end`. Stops early when the workspace overflows.
static bool run_steps(Evaluator *evaluator, uint32_t count, const Batch *batch, uint32_t first, uint32_t end) {
    assert(first < end && end <= batch->rows && end - first <= BATCH_ROWS);
    arena_reset(&evaluator->workspace.text);
    evaluator->workspace.text_bytes = 0;
    for (uint32_t i = 0; i < count && !workspace_overflowed(&evaluator->workspace); i++) {
        Step *step = evaluator->program.steps[i];
        if (step->inputs) {
            if (!run_call(evaluator, i, end - first))
                return false;
            continue;
        }
        const Vector column = vector_slice(batch->columns[step->position], step->expr->type, first);
        step->result.values = column.values;
        step->result.nulls = column.nulls;
    }
    return true;
}

// Runs the program on as many rows from `first` on as make little text, and at least one.
static bool run_slice(Evaluator *evaluator, const Batch *batch, uint32_t first, uint32_t *rows) {
    Workspace *workspace = &evaluator->workspace;
    for (;;) {
        *rows = (uint32_t)min_u64(evaluator->slice_rows, batch->rows - first);
        workspace->text_limit = *rows > 1 ? SLICE_TEXT_BYTES : 0;
        const bool ran = run_steps(evaluator, evaluator->program.step_count, batch, first, first + *rows);
        const bool overflowed = workspace_overflowed(workspace);
        workspace->text_limit = 0;
        // Aims at half the limit, so that few slices are run twice.
        const uint64_t fitting = (uint64_t)*rows * (SLICE_TEXT_BYTES / 2) / max_u64(workspace->text_bytes, 1);
        evaluator->slice_rows =
            (uint32_t)clamp_u64(fitting, 1, min_u64(2 * (uint64_t)evaluator->slice_rows, evaluator->most_rows));
        if (!ran || !overflowed)
            return ran;
    }
}

enum { MOST_DESCRIBED = 4, MOST_DESCRIBED_ITEMS = 8 };

static const Expr *first_row_of(Arena *arena, const Operand *input) {
    const Expr *items[MOST_DESCRIBED_ITEMS];
    const Type type = type_of_item(input->type);
    for (size_t i = 0; i < type_items(input->type); i++)
        items[i] = operand_is_null(input, i) ? expr_null(arena, type)
                                             : expr_typed_constant(arena, type, operand_value(input, i));
    return input->type.length ? expr_call(arena, OP_ARRAY, items, input->type.length) : items[0];
}

// ", where a is 1 and b is 2", for the first row of the step's inputs.
static const char *describe_inputs(Arena *arena, const Step *step) {
    const char *description = "";
    for (uint32_t i = 0; description && i < min_u64(call_operand_count(step->expr), MOST_DESCRIBED); i++) {
        const Operand *input = &step->inputs[i]->result;
        if (!input->mask || input->type.length > MOST_DESCRIBED_ITEMS ||
            expr_is_constant_array(step->inputs[i]->expr) || (!input->type.length && operand_is_null(input, 0)))
            continue;
        const char *name = expr_text(arena, step->inputs[i]->expr);
        const char *value = expr_text(arena, first_row_of(arena, input));
        description = name && value ? arena_printf(arena, "%s%s %s is %s", description,
                                                   *description ? " and" : ", where", name, value)
                                    : NULL;
    }
    return description;
}

// The values behind a fault have been overwritten since, so its row is run again as far as the step that failed.
static bool report_fault(Evaluator *evaluator, const Batch *batch, uint32_t row, Fault fault) {
    if (!run_steps(evaluator, fault, batch, row, row + 1))
        return false;
    Arena *arena = &evaluator->arena;
    const Step *step = evaluator->program.steps[fault - 1];
    const Expr *expr = step->expr;
    if (operator_of(expr)->is_hidden)
        return fail(arena->ctx, STATUS_FAILED, "%s", evaluator->reason);
    const char *text = expr_text(arena, expr);
    const char *inputs = describe_inputs(arena, step);
    if (!text || !inputs)
        return false;
    if (expr->kind == EXPR_CONVERT && (expr->is_implicit || !mode_is_cast(expr->mode)))
        return fail(arena->ctx, STATUS_FAILED, "%s in converting %s to %s%s", evaluator->reason, text,
                    type_name(expr->type).text, inputs);
    return fail(arena->ctx, STATUS_FAILED, "%s in %s%s", evaluator->reason, text, inputs);
}

static bool broadcast(Context *ctx, const Expr *constant, uint32_t rows, Broadcast *copies, Vector *result) {
    const size_t items = rows * type_items(constant->type);
    if (rows > copies->rows) {
        if (!vector_buffer_reserve(ctx, &copies->room, constant->type, rows))
            return false;
        for (size_t i = 0; i < items; i++)
            value_store(constant->type.kind, copies->room.values.data, i, constant->value);
        if (constant->is_null)
            memset(copies->room.nulls.data, 1, items);
        copies->rows = rows;
    }
    *result = (Vector){copies->room.values.data, constant->is_null ? (const uint8_t *)copies->room.nulls.data : NULL};
    return true;
}

// Of the `rows` from `first` on, which have just been run.
static bool collect_results(Evaluator *evaluator, const Batch *batch, uint32_t first, uint32_t rows, Vector *results) {
    static const Cell nothing;
    const Program *program = &evaluator->program;
    for (uint32_t i = 0; i < program->root_count; i++) {
        const Step *root = program->roots[i];
        results[i] = rows ? (Vector){root->result.values, root->result.nulls} : (Vector){&nothing, NULL};
        for (uint32_t row = 0; root->result.faults && row < rows; row++)
            if (root->result.faults[row])
                return report_fault(evaluator, batch, first + row, root->result.faults[row]);
        if (rows && !root->result.mask &&
            !broadcast(evaluator->arena.ctx, root->expr, rows, &evaluator->broadcasts[i], &results[i]))
            return false;
    }
    return true;
}

bool evaluator_run(Evaluator *evaluator, const Batch *batch, Vector *results) {
    return (!batch->rows || run_steps(evaluator, evaluator->program.step_count, batch, 0, batch->rows)) &&
           collect_results(evaluator, batch, 0, batch->rows, results);
}

bool evaluator_push(Evaluator *evaluator, const Batch *batch, Sink *sink) {
    for (uint32_t first = 0, rows = 0; first < batch->rows; first += rows)
        if (!run_slice(evaluator, batch, first, &rows) ||
            !collect_results(evaluator, batch, first, rows, evaluator->results) ||
            !sink->push(sink, &(Batch){evaluator->results, rows}))
            return false;
    return true;
}

// Whether a term of the filter's AND is NULL in this row. The row is then dropped whatever the term with a fault would
// have been. The root was the last step, so its inputs are intact.
static bool dropped_by_null(const Step *root, uint32_t row) {
    if (root->expr->kind != EXPR_CALL || root->expr->op != OP_AND)
        return false;
    for (uint32_t i = 0; i < root->expr->operand_count; i++) {
        const Operand *term = &root->inputs[i]->result;
        if (operand_is_null(term, row) && !(term->faults && term->faults[row]))
            return true;
    }
    return false;
}

ALWAYS_INLINE uint32_t four_flags(const uint8_t *flags) {
    return flags[0] | (uint32_t)flags[1] << 8 | (uint32_t)flags[2] << 16 | (uint32_t)flags[3] << 24;
}

// Takes four rows at a time without a branch. One multiplication packs their flags into an index, and one counts them.
ALWAYS_INLINE uint32_t select_rows(const uint8_t *values, const uint8_t *nulls, uint32_t rows,
                                   uint32_t *restrict selected) {
    static const uint32_t offsets[16][4] = {{0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
                                            {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    uint32_t count = 0;
    uint32_t row = 0;
    for (; row + 4 <= rows; row += 4) {
        const uint32_t flags = four_flags(values + row) & ~(nulls ? four_flags(nulls + row) : 0);
        const uint32_t *kept = offsets[flags * 0x01020408 >> 24];
        uint32_t *target = selected + count;
        for (size_t i = 0; i < 4; i++)
            target[i] = row + kept[i];
        count += flags * 0x01010101 >> 24;
    }
    for (; row < rows; row++) {
        selected[count] = row;
        count += values[row] && !(nulls && nulls[row]);
    }
    return count;
}

bool evaluator_select(Evaluator *evaluator, const Batch *batch, uint32_t *selected, uint32_t *count) {
    const Step *root = evaluator->program.roots[0];
    const Operand *result = &root->result;
    const uint32_t rows = batch->rows;
    *count = 0;
    if (!rows || root->expr->is_null)
        return true;
    if (!result->mask) {
        for (; root->expr->value.integer && *count < rows; ++*count)
            selected[*count] = *count;
        return true;
    }
    for (uint32_t first = 0, run = 0; first < rows; first += run) {
        if (!run_slice(evaluator, batch, first, &run))
            return false;
        for (uint32_t row = 0; result->faults && row < run; row++)
            if (result->faults[row] && !dropped_by_null(root, row))
                return report_fault(evaluator, batch, first + row, result->faults[row]);
        uint32_t *found = selected + *count;
        const uint32_t kept = result->nulls ? select_rows(result->values, result->nulls, run, found)
                                            : select_rows(result->values, NULL, run, found);
        for (uint32_t i = 0; first && i < kept; i++)
            found[i] += first;
        *count += kept;
    }
    return true;
}
