// Calls of window functions.
//
// The engine knows few functions, and the others are spelled with those. lag(x, 2) is the first value of the frame that
// holds only the second row before. Some take two steps, of which the first numbers the rows:
//
//     a frame in GROUPS            a frame in RANGE over dense_rank()
//     last_value(x IGNORE NULLS)   arg_max(x, row_number())
//     lag(x, 2 IGNORE NULLS)       the x that has two values fewer before it than this row has
#include "front/bind/bind_state.h"

#include <inttypes.h>
#include <strings.h>

typedef enum { FORM_RANKING, FORM_NTILE, FORM_LAG, FORM_LEAD, FORM_FIRST, FORM_LAST, FORM_NTH } Form;

typedef struct {
    const char *name;
    Form form;
    WindowFunction function;
    uint32_t fewest, most; // arguments
} WindowName;

static const WindowName NAMES[] = {
    {"row_number", FORM_RANKING, WINDOW_ROW_NUMBER, 0, 0},
    {"rank", FORM_RANKING, WINDOW_RANK, 0, 0},
    {"dense_rank", FORM_RANKING, WINDOW_DENSE_RANK, 0, 0},
    {"rank_dense", FORM_RANKING, WINDOW_DENSE_RANK, 0, 0},
    {"percent_rank", FORM_RANKING, WINDOW_PERCENT_RANK, 0, 0},
    {"cume_dist", FORM_RANKING, WINDOW_CUME_DIST, 0, 0},
    {"ntile", FORM_NTILE, WINDOW_NTILE, 1, 1},
    {"lag", FORM_LAG, WINDOW_NTH_VALUE, 1, 3},
    {"lead", FORM_LEAD, WINDOW_NTH_VALUE, 1, 3},
    {"first_value", FORM_FIRST, WINDOW_NTH_VALUE, 1, 1},
    {"last_value", FORM_LAST, WINDOW_LAST_VALUE, 1, 1},
    {"nth_value", FORM_NTH, WINDOW_NTH_VALUE, 2, 2},
};

static const int64_t FARTHEST = (int64_t)1 << 62;

static const WindowName *find_name(const char *name) {
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (strcasecmp(name, NAMES[i].name) == 0)
            return &NAMES[i];
    return NULL;
}

bool syntax_is_window_function(const Syntax *syntax) {
    return syntax->kind == SYNTAX_FUNCTION && (syntax->over || find_name(syntax->name));
}

static uint128 use_fingerprint(const WindowUse *use) {
    uint128 key = fingerprint_add(aggregate_call_fingerprint(&use->call), use->function);
    key = fingerprint_add(fingerprint_add(key, (uint128)use->number), use->partition_count);
    for (const OrderColumn *each = use->keys; each < use->keys + use->key_count; each++)
        key = fingerprint_add(fingerprint_add(key, expr_fingerprint(each->column)),
                              2U * each->descending + each->nulls_first);
    const FrameEdge edges[] = {use->frame.start, use->frame.end};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        key = fingerprint_add(fingerprint_add(fingerprint_add(key, edges[i].kind), (uint128)edges[i].offset),
                              load_little_endian((const char *)&edges[i].real_offset));
    return key;
}

static const Expr *placeholder_for(Block *block, const WindowUse *use) {
    Binding *binding = block->place.binding;
    if (failed(binding->arena->ctx))
        return NULL;
    const uint128 key = use_fingerprint(use);
    const Pending *kept = memo_find(&block->calls, key);
    if (kept)
        return kept->placeholder;
    if (block->window_count == LIMIT_COLUMNS) {
        record_failure(binding->arena->ctx, STATUS_USAGE, "a SELECT is past the limit of %d window functions",
                       LIMIT_COLUMNS);
        return NULL;
    }
    Pending pending = {.window = arena_copy(binding->arena, use, sizeof *use)};
    for (uint32_t i = 0; i < use->key_count; i++)
        reads_add(&pending.reads, expr_reads(binding, use->keys[i].column));
    for (uint32_t i = 0; i < use->call.argument_count; i++)
        reads_add(&pending.reads, expr_reads(binding, use->call.arguments[i]));
    pending.reads.windows++;
    kept = pending_add(binding, pending, use->result.type, use->result.name);
    block->windows = arena_grow(binding->arena, block->windows, block->window_count, sizeof(const Pending *));
    if (failed(binding->arena->ctx) || !memo_add(&block->calls, key, kept))
        return NULL;
    block->windows[block->window_count++] = kept;
    return kept->placeholder;
}

// `window` gives the keys.
static const Expr *ranking(Block *block, WindowUse window, WindowFunction function, const char *name) {
    const bool is_share = function == WINDOW_PERCENT_RANK || function == WINDOW_CUME_DIST;
    window.function = function;
    window.frame = (WindowFrame){0};
    window.result = (Field){.name = name, .type = scalar_type(is_share ? TYPE_FLOAT64 : TYPE_INT64)};
    return placeholder_for(block, &window);
}

const Expr *window_row_number(Block *block, const OrderColumn *keys, uint32_t partition_count, uint32_t key_count) {
    return ranking(block, (WindowUse){.keys = keys, .partition_count = partition_count, .key_count = key_count},
                   WINDOW_ROW_NUMBER, "row_number");
}

// `window` gives the keys, the frame and the name.
static const Expr *aggregate(Block *block, WindowUse window, AggregateCall call) {
    Arena *arena = block->place.binding->arena;
    window.function = WINDOW_AGGREGATE;
    window.call = call;
    window.call.arguments =
        call.argument_count ? arena_copy(arena, call.arguments, call.argument_count * sizeof(const Expr *)) : NULL;
    window.result.nullable = !aggregate_info(call.function)->starts_at_zero;
    return !failed(arena->ctx) && aggregate_call_type(arena, &call, &window.result.type)
               ? placeholder_for(block, &window)
               : NULL;
}

// The same partitions, in the order of one key.
static WindowUse reordered(Arena *arena, WindowUse window, const Expr *key) {
    OrderColumn *keys = ARENA_NEW(arena, OrderColumn, (size_t)window.partition_count + 1);
    for (uint32_t i = 0; keys && i <= window.partition_count; i++)
        keys[i] = i < window.partition_count ? window.keys[i] : (OrderColumn){.column = key};
    window.keys = keys;
    window.key_count = window.partition_count + 1;
    return window;
}

// Fills in what a window takes from the named one that it adds to, which is among the first `count`.
static bool resolve(const Block *block, uint32_t count, WindowSyntax *window) {
    const Place *place = &block->place;
    if (!window->base.text)
        return true;
    uint32_t found = count;
    for (uint32_t i = 0; i < count; i++) {
        const Name *name = &block->select->windows[i].name;
        if (strcasecmp(name->text, window->base.text) != 0)
            continue;
        if (found < count)
            return fail_in(place, name->offset, "the window '%.200s' is defined twice", name->text);
        found = i;
    }
    if (found == count)
        return fail_in(place, window->base.offset, "no window '%.200s'; define it with WINDOW %.200s AS (...)",
                       window->base.text, window->base.text);
    WindowSyntax base = block->select->windows[found];
    if (!resolve(block, found, &base))
        return false;
    if (window->partition_count || (window->order_count && base.order_count) || (window->unit && base.unit))
        return fail_in(place, window->offset, "the window '%.200s' settles the %s already", window->base.text,
                       window->partition_count     ? "partition"
                       : window->unit && base.unit ? "frame"
                                                   : "order");
    if (window->order_count) {
        base.order_count = window->order_count;
        base.order = window->order;
    }
    if (window->unit) {
        base.unit = window->unit;
        base.start = window->start;
        base.end = window->end;
    }
    *window = base;
    return true;
}

static const Expr *bind_value(const Binder *binder, const Syntax *syntax) {
    const Expr *value = bind_expression(binder, syntax);
    return value && value->type.kind == TYPE_NULL ? expr_null(binder->arena, scalar_type(TYPE_INT32)) : value;
}

static bool bind_window(const Binder *binder, const Syntax *call, bool has_frame, WindowUse *use) {
    Block *block = binder->clause->block;
    WindowSyntax window = *call->over;
    if (!resolve(block, block->select ? block->select->window_count : 0, &window))
        return false;
    const uint32_t count = window.partition_count + window.order_count;
    OrderColumn *keys = ARENA_NEW(binder->arena, OrderColumn, count);
    *use = (WindowUse){.keys = keys, .partition_count = window.partition_count, .key_count = count};
    const Expr *last = NULL;
    for (uint32_t i = 0; keys && i < count; i++) {
        const OrderItem *item = i < window.partition_count ? NULL : &window.order[i - window.partition_count];
        last = bind_value(binder, item ? item->expression : window.partition[i]);
        keys[i] = item && last
                      ? (OrderColumn){expr_sort_value(binder->arena, last), item->descending, item->nulls_first}
                      : (OrderColumn){.column = last};
        if (!keys[i].column)
            return false;
    }
    if (!keys || !bind_frame(&block->place, &window, window.order_count == 1 ? last : NULL, &use->frame))
        return false;
    if (has_frame && window.unit == FRAME_GROUPS && (window.start.distance || window.end.distance))
        *use = reordered(binder->arena, *use, ranking(block, *use, WINDOW_DENSE_RANK, "dense_rank"));
    use->result.name = call->name;
    return !failed(binder->arena->ctx);
}

static const Expr *value_in_frame(Block *block, WindowUse window, WindowFunction function, const Expr *value) {
    window.function = function;
    window.call = call_of(AGGREGATE_SOME_ROW, arena_copy(block->place.binding->arena, &value, sizeof(const Expr *)));
    window.result.type = value->type;
    window.result.nullable = true;
    return placeholder_for(block, &window);
}

static const Expr *first_or_last_present(Block *block, WindowUse window, Form form, const Expr *value) {
    const Expr *const arguments[] = {value, ranking(block, window, WINDOW_ROW_NUMBER, "row_number")};
    if (window.frame.start.kind == EDGE_ROWS || window.frame.end.kind == EDGE_ROWS)
        window = reordered(block->place.binding->arena, window, arguments[1]);
    const AggregateFunction function = form == FORM_FIRST ? AGGREGATE_ARG_MIN : AGGREGATE_ARG_MAX;
    return aggregate(block, window, (AggregateCall){.function = function, .argument_count = 2, .arguments = arguments});
}

// The value `offset` rows on, or else `fallback`, which may be NULL.
static const Expr *shifted(Block *block, WindowUse window, const Expr *value, int64_t offset, bool skips_nulls,
                           const Expr *fallback) {
    Arena *arena = block->place.binding->arena;
    const FrameEdge edge = {.kind = skips_nulls ? EDGE_VALUE : EDGE_ROWS, .offset = offset};
    if (skips_nulls) {
        window.frame = (WindowFrame){{.kind = EDGE_UNBOUNDED}, {.kind = EDGE_ROWS, .offset = offset < 0 ? -1 : 0}};
        window = reordered(arena, window, aggregate(block, window, call_of(AGGREGATE_COUNT, &value)));
    }
    window.frame = (WindowFrame){edge, edge};
    window.number = !skips_nulls;
    const Expr *found = skips_nulls ? aggregate(block, window, call_of(AGGREGATE_ANY_VALUE, &value))
                                    : value_in_frame(block, window, WINDOW_NTH_VALUE, value);
    if (!fallback || skips_nulls)
        return fallback ? expr_binary(arena, OP_COALESCE, found, fallback) : found;
    const Expr *rows = aggregate(block, window, (AggregateCall){.function = AGGREGATE_COUNT_ROWS});
    const Expr *none = expr_constant(arena, TYPE_INT64, (Value){.integer = 0});
    const Expr *const choice[] = {expr_binary(arena, OP_EQUAL, rows, none), fallback, found};
    return expr_call(arena, OP_IF, choice, COUNT_OF(choice));
}

// The constant argument of a call. False with no failure for NULL.
static bool bind_number(const Place *place, const Syntax *syntax, const WindowName *name, int64_t *number) {
    const uint32_t position = name->form != FORM_NTILE;
    *number = 1;
    if (syntax->operand_count <= position)
        return true;
    const bool shifts = name->form == FORM_LAG || name->form == FORM_LEAD;
    if (!syntax_is_constant(syntax->operands[position]))
        return fail_in(place, syntax->operands[position]->offset, "the %s of %s() must be a constant; %s",
                       shifts ? "offset" : "number", name->name,
                       name->form == FORM_NTILE
                           ? "for one that varies, divide row_number() by count(*) OVER (...)"
                           : "for one that varies, number the rows with row_number() and join on that");
    const char *clause =
        arena_printf(place->binding->arena, "the constant %s of %s()", shifts ? "offset" : "number", name->name);
    if (!clause || !bind_integer(place, syntax->operands[position], clause, number))
        return false;
    if (!shifts && *number < 1)
        return fail_in(place, syntax->operands[position]->offset, "%s() takes a number from 1 on, and not %" PRId64,
                       name->name, *number);
    *number = *number > FARTHEST ? FARTHEST : *number < -FARTHEST ? -FARTHEST : *number;
    return true;
}

static bool check_form(Context *ctx, const Syntax *syntax, const WindowName *name) {
    if (syntax->operand_count < name->fewest || syntax->operand_count > name->most)
        return name->fewest == name->most ? fail(ctx, STATUS_USAGE, "%s() takes %u argument%s", name->name, name->most,
                                                 name->most == 1 ? "" : "s")
                                          : fail(ctx, STATUS_USAGE, "%s() takes from %u to %u arguments", name->name,
                                                 name->fewest, name->most);
    if (syntax->distinct || syntax->filtered || syntax->order_count)
        return fail(ctx, STATUS_USAGE, "%s() is not an aggregate, so it takes no DISTINCT, FILTER or ORDER BY",
                    name->name);
    return !syntax->ignores_nulls || (name->form >= FORM_LAG && name->form <= FORM_LAST) ||
           fail(ctx, STATUS_USAGE, "%s() takes no IGNORE NULLS%s", name->name,
                name->form == FORM_NTH ? "; drop the rows with a NULL first, in WHERE" : "");
}

// Scales, and a string beside a time, have rules of their own, which apply when the two are put together.
static const Expr *bind_default(const Binder *binder, const Syntax *call, Type value) {
    const Expr *fallback = bind_expression(binder, call->operands[2]);
    const Type own = fallback ? fallback->type : value;
    Type united;
    if (own.kind == TYPE_NULL || own.scale || value.scale || type_is_time(own) || type_is_time(value) ||
        type_unite(value, own, &united))
        return fallback;
    (void)fail_at(binder->arena->ctx, binder->source, call->operands[2]->offset,
                  "the default of %s() is %s, but its value is %s: %s", call->name, type_name(own).text,
                  type_name(value).text, types_remedy(binder->arena, value, own));
    return NULL;
}

static const Expr *bind_named(const Binder *binder, const Syntax *syntax, const WindowName *name) {
    Block *block = binder->clause->block;
    WindowUse window;
    if (!check_form(binder->arena->ctx, syntax, name) ||
        !bind_window(binder, syntax, name->form >= FORM_FIRST, &window))
        return NULL;
    const Expr *value = name->form > FORM_NTILE ? bind_value(binder, syntax->operands[0]) : NULL;
    if (failed(binder->arena->ctx) || !bind_number(&block->place, syntax, name, &window.number))
        return failed(binder->arena->ctx) ? NULL
                                          : expr_null(binder->arena, value ? value->type : scalar_type(TYPE_INT64));
    if (!value) {
        window.number *= name->form == FORM_NTILE;
        return ranking(block, window, name->function, name->name);
    }
    if (name->form >= FORM_FIRST)
        return syntax->ignores_nulls ? first_or_last_present(block, window, name->form, value)
                                     : value_in_frame(block, window, name->function, value);
    const Expr *fallback = syntax->operand_count > 2 ? bind_default(binder, syntax, value->type) : NULL;
    const int64_t offset = name->form == FORM_LAG ? -window.number : window.number;
    return failed(binder->arena->ctx)
               ? NULL
               : shifted(block, window, value, offset, syntax->ignores_nulls && offset, fallback);
}

const Expr *bind_window_function(const Binder *binder, const Syntax *syntax) {
    Context *ctx = binder->arena->ctx;
    const Clause *clause = binder->clause;
    const WindowName *name = find_name(syntax->name);
    AggregateFunction function = AGGREGATE_COUNT;
    if (!syntax->over)
        record_failure(ctx, STATUS_USAGE, "%s() needs a window, such as OVER (ORDER BY t)", syntax->name);
    else if (!name && !aggregate_find(syntax->name, &function) && !explain_missing_function(ctx, syntax->name))
        record_failure(ctx, STATUS_USAGE, "no window function or aggregate '%.200s'", syntax->name);
    else if (!clause->windows)
        record_failure(ctx, STATUS_USAGE, "the window function %s() cannot be used in %s; use %sa subquery",
                       syntax->name, clause->name,
                       strcmp(clause->name, "HAVING") == 0 || strcmp(clause->name, "WHERE") == 0 ? "QUALIFY, or " : "");
    if (!syntax->over || failed(ctx))
        return NULL;
    Clause inside = *clause;
    inside.name = "another window function";
    inside.windows = inside.series = false;
    const Binder arguments = clause_binder(&inside);
    if (name)
        return bind_named(&arguments, syntax, name);
    WindowUse window;
    BoundAggregate bound;
    return bind_aggregate_call(&arguments, syntax, &bound) && bind_window(&arguments, syntax, true, &window)
               ? aggregate_value(binder->arena, &bound, aggregate(clause->block, window, bound.call))
               : NULL;
}
