#include "expr/program.h"

#include "expr/memo.h"

typedef struct {
    Arena *arena;
    const Schema *input;
    Memo fields; // by id
    Memo steps;  // by fingerprint
    Program *program;
} Compiler;

static Step *compile(Compiler *compiler, const Expr *expr);

static bool compile_column(Compiler *compiler, Step *step) {
    const Field *field = memo_find(&compiler->fields, step->expr->column);
    if (!field || !type_equal(field->type, step->expr->type))
        return fail(compiler->arena->ctx, STATUS_FAILED,
                    "internal error: the input of an expression lacks its column %s", step->expr->name);
    step->position = (uint32_t)(field - compiler->input->fields);
    return true;
}

static bool compile_call(Compiler *compiler, Step *step) {
    const Expr *expr = step->expr;
    const uint32_t count = call_operand_count(expr);
    compiler->program->most_inputs = (uint32_t)max_u64(compiler->program->most_inputs, count);
    step->inputs = ARENA_NEW(compiler->arena, Step *, count);
    if (!step->inputs)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        step->inputs[i] = compile(compiler, expr->operands[i]);
        if (!step->inputs[i])
            return false;
    }
    if (expr->operand_count - count <= SHORT_LIST)
        return true;
    step->set = value_set_create(compiler->arena, expr->operands + count, expr->operand_count - count);
    return step->set != NULL;
}

static bool fill_step(Compiler *compiler, Step *step) {
    if (step->expr->kind == EXPR_CONSTANT) {
        step->result = operand_of_constant(step->expr, &step->constant);
        return true;
    }
    step->result = (Operand){.type = step->expr->type, .mask = SIZE_MAX};
    if (!(step->expr->kind == EXPR_COLUMN ? compile_column(compiler, step) : compile_call(compiler, step)))
        return false;
    Program *program = compiler->program;
    program->steps =
        (Step **)arena_grow(compiler->arena, (const void *)program->steps, program->step_count, sizeof(Step *));
    if (program->steps)
        program->steps[program->step_count++] = step;
    return program->steps != NULL;
}

static Step *compile(Compiler *compiler, const Expr *expr) {
    Step *step = memo_find(&compiler->steps, expr_fingerprint(expr));
    if (!step) {
        step = ARENA_NEW(compiler->arena, Step, 1);
        if (!step)
            return NULL;
        step->expr = expr;
        if (!fill_step(compiler, step) || !memo_add(&compiler->steps, expr_fingerprint(expr), step))
            return NULL;
    }
    step->readers++;
    return step;
}

// A root keeps its buffer, since its last reader is the caller.
static bool assign_buffers(Arena *arena, Program *program) {
    uint32_t *spare = ARENA_NEW(arena, uint32_t, program->step_count);
    uint32_t spare_count = 0;
    for (uint32_t i = 0; spare && i < program->step_count; i++) {
        Step *step = program->steps[i];
        if (!step->inputs)
            continue;
        step->buffer = spare_count ? spare[--spare_count] : program->buffer_count++;
        for (uint32_t j = 0; j < call_operand_count(step->expr); j++) {
            Step *input = step->inputs[j];
            if (--input->readers == 0 && input->inputs)
                spare[spare_count++] = input->buffer;
        }
    }
    return spare != NULL;
}

bool program_compile(Arena *arena, const Schema *input, const Expr *const *exprs, uint32_t count, Program *program) {
    *program = (Program){.roots = ARENA_NEW(arena, Step *, count), .root_count = count};
    Compiler compiler = {arena, input, {.ctx = arena->ctx}, {.ctx = arena->ctx}, program};
    bool ok = program->roots != NULL;
    for (uint32_t i = 0; ok && i < input->count; i++) {
        const Field *field = &input->fields[i];
        ok = memo_find(&compiler.fields, field->id) || memo_add(&compiler.fields, field->id, field);
    }
    for (uint32_t i = 0; ok && i < count; i++) {
        program->roots[i] = exprs[i] ? compile(&compiler, exprs[i]) : NULL;
        ok = program->roots[i] != NULL;
    }
    memo_free(&compiler.fields);
    memo_free(&compiler.steps);
    return ok && assign_buffers(arena, program);
}
