// GROUP BY: its keys, the sets of them, and grouping().
#include "front/bind/bind_state.h"

#include <strings.h>

enum { MOST_GROUPING_ARGUMENTS = 63 };

static bool note_key_column(void *state, const Expr *column) {
    Memo *columns = state;
    return memo_find(columns, expr_fingerprint(column)) || memo_add(columns, expr_fingerprint(column), column);
}

static bool add_key(Block *block, const Expr *key) {
    Arena *arena = block->place.binding->arena;
    block->keys = key ? arena_grow(arena, block->keys, block->key_count, sizeof(const Expr *)) : NULL;
    if (!block->keys)
        return false;
    block->keys[block->key_count++] = key;
    block->grouped = true;
    if (block->key_count > LIMIT_COLUMNS)
        return fail(arena->ctx, STATUS_USAGE, "GROUP BY is past the limit of %d keys", LIMIT_COLUMNS);
    return expr_visit_columns(arena->ctx, key, note_key_column, &block->key_columns);
}

// GROUP BY ALL takes the items that read columns and hold no aggregate or window function.
static bool add_all_keys(Block *block) {
    for (uint32_t i = 0; i < block->items.count; i++) {
        const Expr *item = item_at(block, i);
        if (!item)
            return false;
        const Reads reads = expr_reads(block->place.binding, item);
        if (!reads.aggregates && !reads.windows && (reads.columns || block->aggregate_count == 0) &&
            !add_key(block, item))
            return false;
    }
    return true;
}

static const Expr *bind_key(const Binder *binder, const Syntax *syntax) {
    const Block *block = binder->clause->block;
    const Expr *key =
        syntax_is_position(syntax) ? bind_position(block, syntax, "GROUP BY") : bind_expression(binder, syntax);
    const Reads reads = key ? expr_reads(block->place.binding, key) : (Reads){0};
    if (!reads.aggregates && !reads.windows)
        return key;
    (void)fail_in(&block->place, syntax->offset, "this column is %s, which cannot be used in GROUP BY",
                  reads.windows ? "a window function" : "an aggregate");
    return NULL;
}

// Gives each key as it is written the number of the block's key that it equals.
static bool number_keys(Block *block, const Select *select, uint32_t *numbers) {
    const Clause clause = {.block = block, .name = "GROUP BY", .subqueries = true, .series = true};
    const Binder binder = clause_binder(&clause);
    Memo known = {.ctx = binder.arena->ctx};
    bool going = true;
    for (uint32_t i = 0; going && i < select->group_count; i++) {
        const Expr *key = bind_key(&binder, select->groups[i]);
        const uint32_t *number = key ? memo_find(&known, expr_fingerprint(key)) : NULL;
        numbers[i] = number ? *number : block->key_count;
        going = key && (number || (add_key(block, key) && memo_add(&known, expr_fingerprint(key), &numbers[i])));
    }
    memo_free(&known);
    return going;
}

// Marks the keys of set number `set` of a part. The first set of a ROLLUP or a CUBE is its largest.
static void mark_set(const GroupSyntax *part, uint32_t set, const uint32_t *numbers, bool *members) {
    if (part->kind == GROUP_KEY)
        members[numbers[part->key]] = true;
    for (uint32_t i = 0; i < part->part_count; i++) {
        const GroupSyntax *inner = &part->parts[i];
        if (part->kind == GROUP_PRODUCT) {
            mark_set(inner, set % inner->set_count, numbers, members);
            set /= inner->set_count;
        } else if (part->kind == GROUP_SETS) {
            if (set < inner->set_count) {
                mark_set(inner, set, numbers, members);
                return;
            }
            set -= inner->set_count;
        } else if (part->kind == GROUP_ROLLUP ? i + set < part->part_count : !(set >> i & 1)) {
            mark_set(inner, 0, numbers, members);
        }
    }
}

static bool is_repeated(const bool *members, uint32_t width, uint32_t set) {
    for (size_t i = 0; i < set; i++)
        if (memcmp(members + i * width, members + (size_t)set * width, width) == 0)
            return true;
    return false;
}

static bool list_sets(Block *block, const Select *select, const uint32_t *numbers) {
    const uint32_t width = block->key_count;
    bool *members = ARENA_NEW(block->place.binding->arena, bool, (size_t)select->grouping->set_count *width);
    uint32_t count = 0;
    for (uint32_t set = 0; members && set < select->grouping->set_count; set++) {
        mark_set(select->grouping, set, numbers, memset(members + (size_t)count * width, 0, width));
        count += !select->drops_equal_sets || !is_repeated(members, width, count);
    }
    block->sets = (GroupingSets){block->keys, width, members, count};
    return members != NULL;
}

bool bind_keys(Block *block, const Select *select) {
    if (!select->grouping)
        return !select->group_by_all || add_all_keys(block);
    block->grouped = true;
    uint32_t *numbers = ARENA_NEW(block->place.binding->arena, uint32_t, select->group_count);
    return numbers && number_keys(block, select, numbers) &&
           (!select_has_sets(select) || list_sets(block, select, numbers));
}

bool syntax_is_grouping(const Syntax *syntax) {
    return syntax->kind == SYNTAX_FUNCTION &&
           (strcasecmp(syntax->name, "grouping") == 0 || strcasecmp(syntax->name, "grouping_id") == 0);
}

static bool check_grouping(const Binder *binder, const Syntax *syntax) {
    Context *ctx = binder->arena->ctx;
    if (!binder->clause->aggregates)
        return fail(ctx, STATUS_USAGE, "%s() cannot be used in %s", syntax->name, binder->clause->name);
    if (syntax->operand_count == 0 || syntax->operand_count > MOST_GROUPING_ARGUMENTS || !syntax_is_plain_call(syntax))
        return fail(ctx, STATUS_USAGE, "%s() takes from 1 to %d keys of GROUP BY, and nothing else", syntax->name,
                    MOST_GROUPING_ARGUMENTS);
    return true;
}

const Expr *bind_grouping(const Binder *binder, const Syntax *syntax) {
    if (!binder->clause) {
        record_failure(binder->arena->ctx, STATUS_USAGE, "%s() cannot be used in %s; use `relmr sql`", syntax->name,
                       binder->source->label);
        return NULL;
    }
    const OuterScope *owner = syntax_owner(binder, syntax);
    // It belongs to a query around, as an aggregate of outer columns does.
    if (owner)
        return outer_reference(binder->clause->block->place.binding->planner, owner->bindings,
                               bind_grouping(owner->binder, syntax));
    const Expr **keys =
        check_grouping(binder, syntax) ? ARENA_NEW(binder->arena, const Expr *, syntax->operand_count) : NULL;
    if (!keys)
        return NULL;
    Block *block = binder->clause->block;
    const Clause inside = {.block = block, .name = "grouping()", .subqueries = true, .series = true};
    const Binder arguments = clause_binder(&inside);
    uint128 print = (uintptr_t)&block->groupings;
    for (uint32_t i = 0; i < syntax->operand_count; i++) {
        keys[i] = bind_expression(&arguments, syntax->operands[i]);
        if (!keys[i])
            return NULL;
        print = fingerprint_add(print, expr_fingerprint(keys[i]));
    }
    const Pending *kept = memo_find(&block->calls, print);
    if (kept)
        return kept->placeholder;
    const Pending pending = {.offset = syntax->offset,
                             .call = {.argument_count = syntax->operand_count, .arguments = keys},
                             .reads.aggregates = true};
    kept = pending_add(block->place.binding, pending, scalar_type(TYPE_INT64), syntax->name);
    block->grouped = true;
    return kept && pending_list_add(binder->arena, &block->groupings, &block->grouping_count, kept) &&
                   memo_add(&block->calls, print, kept)
               ? kept->placeholder
               : NULL;
}

// It has a bit for each argument, and the last argument's is the lowest.
const Expr *grouping_value(const Block *block, const Pending *call, const GroupingSets *sets, const Expr *set) {
    Arena *arena = block->place.binding->arena;
    const Expr *zero = expr_constant(arena, TYPE_INT64, (Value){0});
    const Expr *value = zero;
    for (uint32_t i = 0; value && i < call->call.argument_count; i++) {
        const Expr *argument = call->call.arguments[i];
        uint32_t key = 0;
        while (key < block->key_count && expr_fingerprint(block->keys[key]) != expr_fingerprint(argument))
            key++;
        if (key == block->key_count) {
            const char *text = expr_text(arena, argument);
            (void)(text && fail_in(&block->place, call->offset,
                                   "grouping() takes keys of GROUP BY, and %s is not one of them", text));
            return NULL;
        }
        if (!set)
            continue;
        const Value bit = {.integer = (int128)1 << (call->call.argument_count - 1 - i)};
        const Expr *const choice[] = {set_lacks_key(arena, sets, set, key), expr_constant(arena, TYPE_INT64, bit),
                                      zero};
        const Expr *term = expr_call(arena, OP_CASE, choice, COUNT_OF(choice));
        value = i ? expr_binary(arena, OP_BIT_OR, value, term) : term;
    }
    return value;
}
