#include "front/verbs/join_verb.h"

#include "front/scope/join_columns.h"
#include "front/verbs/column_list.h"

// Names are handed out in this order, so a column that the result cannot show never takes one from a column that it
// can.
typedef enum { CLAIM_KEY, CLAIM_SHOWN, CLAIM_HIDDEN } Claim;

typedef struct {
    ScopeColumn column;
    uint32_t table;
    uint32_t key_order; // among the keys
    Claim claim;
} Member;

typedef struct {
    Planner *planner;
    Arena *arena;
    JoinKind kind;
    const Table *const *tables;
    const Match *match; // or NULL
    Relation first;
    const Expr *distance; // of a match that makes pairs
    const Node *node;
    Member *members; // the columns so far, under their stored names
    uint32_t member_count;
    uint32_t key_count;
} Join;

// A column of the tables so far, and the column of the next table that it must equal.
typedef struct {
    uint32_t member;
    ScopeColumn right;
    uint32_t right_position;
} KeyPair;

typedef struct {
    KeyPair *pairs;
    uint32_t count;
} Keys;

static bool add_member(Join *join, const ScopeColumn *column, uint32_t table) {
    join->members = arena_grow(join->arena, join->members, join->member_count, sizeof *join->members);
    if (!join->members)
        return false;
    join->members[join->member_count++] = (Member){*column, table, 0, column->hidden ? CLAIM_HIDDEN : CLAIM_SHOWN};
    return true;
}

static bool add_members(Join *join, const Scope *scope, uint32_t table) {
    for (uint32_t i = 0; i < scope->count; i++)
        if (!add_member(join, &scope->columns[i], table))
            return false;
    return true;
}

// A key of another length than * has makes the table's other odd columns usable, so they keep their claim to a name.
static void claim_for_odd_key(Join *join, uint32_t table, uint32_t first_member, uint32_t key_position) {
    const Table *stored = join->tables[table];
    if (key_position >= stored->column_count || stored->columns[key_position].role != COLUMN_PLAIN ||
        join->members[first_member + key_position].claim != CLAIM_HIDDEN)
        return;
    for (uint32_t i = 0; i < stored->column_count; i++)
        if (stored->columns[i].role == COLUMN_PLAIN && join->members[first_member + i].claim == CLAIM_HIDDEN)
            join->members[first_member + i].claim = CLAIM_SHOWN;
}

static bool resolve_left_keys(Join *join, const Scope *first, const ColumnList *list, Keys *keys) {
    *keys = (Keys){ARENA_NEW(join->arena, KeyPair, list->count), list->count};
    for (uint32_t i = 0; keys->pairs && i < list->count; i++) {
        ScopeColumn column;
        uint32_t position = 0;
        if (!listed_name_resolve(join->arena, first, &list->names[i], &column, &position))
            return false;
        claim_for_odd_key(join, 0, 0, position);
        keys->pairs[i].member = position < first->count ? position : join->member_count;
        if (position == first->count && !add_member(join, &column, 0))
            return false;
    }
    return keys->pairs != NULL;
}

static bool resolve_right_keys(const Join *join, const Scope *right, const ColumnList *list, const Keys *keys) {
    for (uint32_t i = 0; i < keys->count; i++) {
        KeyPair *pair = &keys->pairs[i];
        if (!listed_name_resolve(join->arena, right, &list->names[i], &pair->right, &pair->right_position))
            return false;
    }
    return true;
}

static bool find_natural_keys(const Join *join, const Scope *right, uint32_t table, Keys *keys) {
    Arena *arena = join->arena;
    Scope left = {.owner = table > 1 ? "the join" : arena_printf(arena, "'%s'", join->tables[0]->reference)};
    for (uint32_t i = 0; i < join->member_count; i++)
        if (!scope_add(arena, &left, &join->members[i].column))
            return false;
    NaturalKeys found;
    if (!left.owner || !natural_keys(arena, &left, right, &found))
        return false;
    *keys = (Keys){ARENA_NEW(arena, KeyPair, found.count), found.count};
    for (uint32_t i = 0; keys->pairs && i < found.count; i++) {
        const uint32_t *columns = found.pairs[i].columns;
        keys->pairs[i] = (KeyPair){columns[LEFT], right->columns[columns[RIGHT]], columns[RIGHT]};
    }
    if (!keys->pairs || found.count > 0)
        return keys->pairs != NULL;
    const Names own = scope_names(arena, &left, NULL, false);
    const Names others = scope_names(arena, right, NULL, false);
    return own.names && others.names &&
           fail(arena->ctx, STATUS_USAGE,
                "%s (%s) has no column name in common with '%s'%s (%s); name the keys with --on left=right",
                right->owner, name_list(others.names, others.count).text, join->tables[0]->reference,
                table > 1 ? " and the others before it" : "", name_list(own.names, own.count).text);
}

static const Expr *keys_equal(const Join *join, const KeyPair *pair, uint32_t table) {
    const Member *left = &join->members[pair->member];
    const Type left_type = left->column.expr->type;
    const Type right_type = pair->right.expr->type;
    if (types_compare(left_type, right_type))
        return expr_binary(join->arena, OP_EQUAL, left->column.expr, pair->right.expr);
    record_failure(join->arena->ctx, STATUS_USAGE,
                   "cannot compare key '%s' of '%s', which is %s, with key '%s' of '%s', which is %s: %s; or choose "
                   "other keys with --on",
                   left->column.name, join->tables[left->table]->reference, type_name(left_type).text, pair->right.name,
                   join->tables[table]->reference, type_name(right_type).text,
                   types_remedy(join->arena, left_type, right_type));
    return NULL;
}

static const Expr *join_condition(const Join *join, const Keys *keys, uint32_t table) {
    const Expr **terms = ARENA_NEW(join->arena, const Expr *, keys->count);
    if (!terms)
        return NULL;
    for (uint32_t i = 0; i < keys->count; i++) {
        terms[i] = keys_equal(join, &keys->pairs[i], table);
        if (!terms[i])
            return NULL;
    }
    return keys->count == 1 ? terms[0] : expr_call(join->arena, OP_AND, terms, keys->count);
}

// Shows the left column as the key, with the value of whichever side has one.
static bool merge_key(Join *join, const KeyPair *pair) {
    Member *key = &join->members[pair->member];
    if (key->claim != CLAIM_KEY)
        key->key_order = join->key_count++;
    key->claim = CLAIM_KEY;
    key->column.hidden = false;
    key->column.expr = merged_key(join->arena, join->kind, key->column.expr, pair->right.expr);
    return key->column.expr != NULL;
}

static bool join_next(Join *join, const Relation *right, uint32_t table, const Keys *keys) {
    const Expr *condition = keys->count ? join_condition(join, keys, table) : NULL;
    const Expr *distance = NULL;
    if (failed(join->arena->ctx))
        return false;
    join->node = join->match ? plan_match(join->planner, join->match, join->kind,
                                          (const Relation[]){join->first, *right}, condition, &distance)
                             : plan_join(join->planner, join->kind, join->node, right->node, condition);
    if (!join->node)
        return false;
    for (uint32_t i = 0; i < keys->count; i++)
        if (!merge_key(join, &keys->pairs[i]))
            return false;
    if (!join_makes_pairs(join->kind))
        return true;
    const uint32_t first = join->member_count;
    join->distance = distance;
    if (!add_members(join, &right->scope, table))
        return false;
    for (uint32_t i = 0; i < keys->count; i++)
        claim_for_odd_key(join, table, first, keys->pairs[i].right_position);
    for (uint32_t i = 0; i < keys->count; i++) {
        if (keys->pairs[i].right_position == right->scope.count)
            continue;
        Member *merged = &join->members[first + keys->pairs[i].right_position];
        merged->column.hidden = true;
        merged->claim = CLAIM_HIDDEN;
    }
    return true;
}

static bool name_member(const Join *join, NameSet *taken, Member *member) {
    while (member->column.name && !name_set_claim(taken, member->column.name))
        member->column.name = arena_printf(join->arena, "%s_%u", member->column.name, member->table + 1);
    return member->column.name != NULL;
}

// Puts the keys first and any distance last, and gives every column a name of its own. `distance` always means that
// one.
static const ScopeColumn *result_columns(const Join *join) {
    ScopeColumn *columns = ARENA_NEW(join->arena, ScopeColumn, (size_t)join->member_count + 1);
    NameSet taken;
    if (!columns || !name_set_init(join->arena, &taken, (size_t)join->member_count + 1))
        return NULL;
    columns[join->member_count] = (ScopeColumn){.name = "distance", .expr = join->distance};
    (void)(join->distance && name_set_claim(&taken, "distance"));
    uint32_t count = join->key_count;
    for (unsigned claim = CLAIM_KEY; claim <= CLAIM_HIDDEN; claim++) {
        for (uint32_t i = 0; i < join->member_count; i++) {
            Member *member = &join->members[i];
            if (member->claim != claim)
                continue;
            if (!name_member(join, &taken, member))
                return NULL;
            columns[claim == CLAIM_KEY ? member->key_order : count++] = member->column;
        }
    }
    return columns;
}

bool join_tables(Planner *planner, JoinKind kind, const Table *const *tables, uint32_t count, const char *on,
                 const Match *match, Relation *joined) {
    Join join = {.planner = planner, .arena = planner->arena, .kind = kind, .tables = tables, .match = match};
    ColumnList left_names = {0};
    ColumnList right_names = {0};
    Keys keys = {0};
    Relation next;
    if (on && !key_list_parse(join.arena, on, &left_names, &right_names))
        return false;
    if (!relation_of_table(planner, tables[0], NULL, &next) || !add_members(&join, &next.scope, 0))
        return false;
    if (!join.members)
        return fail(join.arena->ctx, STATUS_FAILED, "%s has no columns to join on", next.scope.owner);
    if (on && !resolve_left_keys(&join, &next.scope, &left_names, &keys))
        return false;
    join.first = next;
    join.node = next.node;
    for (uint32_t i = 1; i < count; i++) {
        if (!relation_of_table(planner, tables[i], NULL, &next))
            return false;
        const bool found = on ? resolve_right_keys(&join, &next.scope, &right_names, &keys)
                              : match || find_natural_keys(&join, &next.scope, i, &keys);
        if (!found || !join_next(&join, &next, i, &keys))
            return false;
    }
    const Scope scope = {result_columns(&join),
                         join.member_count + (join.distance != NULL),
                         "the join",
                         tables,
                         join_makes_pairs(kind) ? count : 1,
                         {0}};
    *joined = (Relation){join.node, scope};
    return scope.columns != NULL;
}
