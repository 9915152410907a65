// Cuts a filter's AND into steps: first the terms on numbers, then those on costly columns, each kind as it was
// written. A term that needs no further column joins the step before it, since putting it off would save no reading.
//
// The terms that can fail come last, and together. Evaluated as a whole, a filter fails for a row where one term fails
// and none is false or NULL, wherever in the AND that other term stands. The last step sees just the rows that all safe
// terms keep, and applies the same rule among its own. So the steps fail for the same rows as the whole would.
#include "table/scan_steps.h"

#include <assert.h>

// Each step has an evaluator and moves the rows that are left, so the last few terms of a long filter share one.
enum { MOST_SAFE_STEPS = 8 };

#define NEVER UINT32_MAX

typedef enum { TERM_CHEAP, TERM_COSTLY, TERM_FALLIBLE, TERM_KINDS } TermKind;

// The steps that need a column.
typedef struct {
    uint32_t first; // or NEVER
    uint32_t last;
} Usage;

typedef struct {
    Arena *arena;
    const ScanSpec *spec;
    Usage *usages;     // for each column of the projection
    ScanSteps *steps;  // those that are complete
    const Expr **open; // the terms of the next one
    uint32_t open_count;
    bool needs_more; // these two are of the term that was last looked at: it has a column that no step reads yet
    bool is_costly;
} Stepper;

static bool look_at_column(void *state, const Expr *column) {
    Stepper *stepper = state;
    const Projection *projection = stepper->spec->projection;
    const uint32_t position = schema_position(stepper->spec->columns, column->column);
    assert(position < projection->column_count);
    stepper->needs_more |= stepper->usages[position].first == NEVER;
    const TableColumn *stored = &projection->table->columns[projection->columns[position]];
    stepper->is_costly |=
        column->type.kind == TYPE_STRING || column->type.length > 0 || stored->from_text || stored->is_costly;
    return true;
}

static bool look_at(Stepper *stepper, const Expr *term) {
    stepper->needs_more = stepper->is_costly = false;
    return expr_visit_columns(stepper->arena->ctx, term, look_at_column, stepper);
}

static void use_in_open_step(Stepper *stepper, uint32_t position) {
    Usage *usage = &stepper->usages[position];
    usage->last = stepper->steps->count;
    usage->first = usage->first == NEVER ? usage->last : usage->first;
}

static bool use_column(void *state, const Expr *column) {
    Stepper *stepper = state;
    use_in_open_step(stepper, schema_position(stepper->spec->columns, column->column));
    return true;
}

// The term must be the one that was last looked at.
static bool add_term(Stepper *stepper, const Expr *term) {
    stepper->open[stepper->open_count++] = term;
    stepper->steps->steps[stepper->steps->count].is_costly |= stepper->is_costly;
    return expr_visit_columns(stepper->arena->ctx, term, use_column, stepper);
}

static bool close_step(Stepper *stepper) {
    Arena *arena = stepper->arena;
    const Expr *condition =
        stepper->open_count == 1 ? stepper->open[0] : expr_call(arena, OP_AND, stepper->open, stepper->open_count);
    ScanStep *step = &stepper->steps->steps[stepper->steps->count++];
    step->condition = condition ? evaluator_create(arena->ctx, stepper->spec->columns, &condition, 1) : NULL;
    stepper->open_count = 0;
    return step->condition != NULL;
}

static bool add_terms_of_kind(Stepper *stepper, const Expr *const *terms, uint32_t count, TermKind kind) {
    bool is_first = true;
    for (uint32_t i = 0; i < count; i++) {
        if (!look_at(stepper, terms[i]))
            return false;
        if (kind != (expr_can_fail(terms[i]) ? TERM_FALLIBLE : stepper->is_costly ? TERM_COSTLY : TERM_CHEAP))
            continue;
        const bool starts_step =
            kind == TERM_FALLIBLE
                ? is_first
                : stepper->needs_more && stepper->steps->count + 1 < MOST_SAFE_STEPS + stepper->spec->sieves.count;
        if ((starts_step && stepper->open_count > 0 && !close_step(stepper)) || !add_term(stepper, terms[i]))
            return false;
        is_first = false;
    }
    return true;
}

static bool add_filter(Stepper *stepper, TermOrder order) {
    const Expr *filter = stepper->spec->filter;
    const bool is_cut = order == TERMS_IN_TURN && filter->kind == EXPR_CALL && filter->op == OP_AND;
    const uint32_t count = is_cut ? filter->operand_count : 1;
    stepper->open = ARENA_NEW(stepper->arena, const Expr *, count);
    bool ok = stepper->open != NULL;
    for (TermKind kind = 0; ok && kind < TERM_KINDS; kind++)
        ok = add_terms_of_kind(stepper, is_cut ? filter->operands : &filter, count, kind);
    return ok && close_step(stepper);
}

static void add_sieve(Stepper *stepper, SieveTest *test) {
    const uint32_t position = schema_position(stepper->spec->columns, test->column);
    use_in_open_step(stepper, position);
    stepper->steps->steps[stepper->steps->count++] = (ScanStep){.sieve = test, .sieved = position};
}

static bool list_columns(const Stepper *stepper, uint32_t index) {
    const uint32_t count = stepper->spec->columns->count;
    ScanStep *step = &stepper->steps->steps[index];
    step->reads.items = ARENA_NEW(stepper->arena, uint32_t, count);
    step->carries.items = ARENA_NEW(stepper->arena, uint32_t, count);
    if (!step->reads.items || !step->carries.items)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const Usage usage = stepper->usages[i];
        if (usage.first == index)
            step->reads.items[step->reads.count++] = i;
        if (usage.first <= index && usage.last > index)
            step->carries.items[step->carries.count++] = i;
    }
    return true;
}

bool scan_steps_make(Arena *arena, const ScanSpec *spec, ColumnPositions outputs, TermOrder order, ScanSteps *steps) {
    // Besides the safe ones, that of the terms that can fail, and the last.
    *steps = (ScanSteps){ARENA_NEW(arena, ScanStep, spec->sieves.count + MOST_SAFE_STEPS + 2), 0};
    Stepper stepper = {
        .arena = arena, .spec = spec, .usages = ARENA_NEW(arena, Usage, spec->columns->count), .steps = steps};
    if (!steps->steps || !stepper.usages)
        return false;
    for (uint32_t i = 0; i < spec->columns->count; i++)
        stepper.usages[i].first = NEVER;
    for (uint32_t i = 0; i < spec->sieves.count; i++)
        add_sieve(&stepper, &spec->sieves.tests[i]);
    if (spec->filter && !add_filter(&stepper, order))
        return false;
    for (uint32_t i = 0; i < outputs.count; i++)
        use_in_open_step(&stepper, outputs.items[i]);
    steps->count++;
    assert(steps->count <= spec->sieves.count + MOST_SAFE_STEPS + 2);
    for (uint32_t i = 0; i < steps->count; i++)
        if (!list_columns(&stepper, i))
            return false;
    return true;
}

void scan_steps_free(ScanSteps *steps) {
    for (uint32_t i = 0; i < steps->count; i++)
        evaluator_free(steps->steps[i].condition);
}
