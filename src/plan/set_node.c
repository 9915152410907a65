// Builds set operations, whose inputs are first brought to the same types.
#include "plan/build.h"

#include <strings.h>

static bool is_union(SetOperation operation) {
    return operation == SET_UNION || operation == SET_UNION_ALL || operation == SET_PROVENANCE;
}

// Two columns of one name in different units would be taken for one quantity. Other names show that it is meant.
static const char *unit_clash(Arena *arena, const Field *a, const Field *b, uint32_t position) {
    if (!a->origin || !b->origin || !a->origin->unit || !b->origin->unit ||
        strcmp(a->origin->unit, b->origin->unit) == 0 || strcasecmp(a->name, b->name) != 0)
        return NULL;
    return arena_printf(arena,
                        "the unit of the column \"%s\" is '%s' in input %u of a set operation, but '%s' before it; "
                        "convert one in SQL, or if those are two spellings of one unit, add --same-unit '%s=%s'",
                        b->name, b->origin->unit, position + 1, a->origin->unit, b->origin->unit, a->origin->unit);
}

// Attributes describe a united column only if all inputs agree on them.
static const ColumnOrigin *shared_origin(Arena *arena, SetOperation operation, const Field *a, const Field *b,
                                         uint32_t position) {
    if (!a->origin && !b->origin)
        return NULL;
    const ColumnOrigin other = b->origin ? *b->origin : (ColumnOrigin){0};
    ColumnOrigin shared = a->origin ? *a->origin : (ColumnOrigin){0};
    if (is_union(operation) && shared.attributes.size &&
        (!other.attributes.size || bytes_compare(shared.attributes, other.attributes) != 0))
        shared.attributes = bytes_of("");
    if (is_union(operation) &&
        (shared.categories != other.categories || shared.arrow_field.size != other.arrow_field.size ||
         (shared.arrow_field.size && bytes_compare(shared.arrow_field, other.arrow_field) != 0)))
        shared.arrow_field = (Bytes){0};
    shared.unit = shared.unit ? shared.unit : other.unit;
    shared.problem = shared.problem ? shared.problem : unit_clash(arena, a, b, position);
    return arena_copy(arena, &shared, sizeof shared);
}

static bool match_columns(Arena *arena, SetOperation operation, Field *fields, uint32_t count, const Schema *input,
                          uint32_t position) {
    if (input->count != count)
        return fail(arena->ctx, STATUS_USAGE,
                    "the inputs of a set operation differ: the first has %u columns, and input %u has %u", count,
                    position + 1, input->count);
    for (uint32_t i = 0; i < count; i++) {
        const Field *other = &input->fields[i];
        Type united;
        if (!type_unite(fields[i].type, other->type, &united))
            return fail(arena->ctx, STATUS_USAGE, "cannot compare column \"%s\" (%s) with \"%s\" (%s) of input %u: %s",
                        fields[i].name, type_name(fields[i].type).text, other->name, type_name(other->type).text,
                        position + 1, types_remedy(arena, fields[i].type, other->type));
        fields[i].nullable |= other->nullable;
        fields[i].origin = shared_origin(arena, operation, &fields[i], other, position);
        if (is_union(operation))
            fields[i].type = united;
    }
    return !failed(arena->ctx);
}

// A union fails on a value that its type cannot hold. Elsewhere such a row can match nothing, and is dropped.
static const Node *convert_input(Planner *planner, SetOperation operation, const Node *input, const Field *fields) {
    Arena *arena = planner->arena;
    const Schema schema = input->schema;
    const Expr **exprs = column_exprs(arena, &schema);
    const char **names = ARENA_NEW(arena, const char *, schema.count);
    const Expr **checks = ARENA_NEW(arena, const Expr *, schema.count);
    if (!exprs || !names || !checks)
        return NULL;
    uint32_t changed = 0;
    for (uint32_t i = 0; i < schema.count; i++) {
        names[i] = schema.fields[i].name;
        if (type_equal(schema.fields[i].type, fields[i].type))
            continue;
        const Expr *column = exprs[i];
        exprs[i] = expr_convert(arena, column, fields[i].type, is_union(operation) ? CONVERT_EXACT : CONVERT_OR_NULL);
        checks[changed++] = is_union(operation) ? NULL : expr_binary(arena, OP_CONVERTS, column, exprs[i]);
    }
    if (changed && !is_union(operation))
        input = plan_filter(planner, input, changed == 1 ? checks[0] : expr_call(arena, OP_AND, checks, changed));
    return changed ? plan_project(planner, input, exprs, names, schema.count) : input;
}

static const Node *set_node(Arena *arena, SetOperation operation, const Schema *schema, const Node *const *inputs,
                            uint32_t count) {
    Node *node = node_create(arena, operation == SET_UNION_ALL ? NODE_CONCAT : NODE_SET, schema, inputs, count);
    if (node)
        node->set = operation;
    return node;
}

const Node *plan_set(Planner *planner, SetOperation operation, const Node *const *inputs, uint32_t count) {
    Arena *arena = planner->arena;
    for (uint32_t i = 0; i < count; i++)
        if (!inputs[i])
            return NULL;
    const uint32_t columns = inputs[0]->schema.count;
    Field *fields = ARENA_NEW(arena, Field, (size_t)columns + 1);
    const Node **converted = ARENA_NEW(arena, const Node *, count);
    if (!fields || !converted)
        return NULL;
    for (uint32_t i = 0; i < columns; i++) {
        fields[i] = inputs[0]->schema.fields[i];
        fields[i].id = planner->next_id++;
    }
    fields[columns] = (Field){planner->next_id++, "sources", scalar_type(TYPE_STRING), false, NULL};
    for (uint32_t i = 1; i < count; i++)
        if (!match_columns(arena, operation, fields, columns, &inputs[i]->schema, i))
            return NULL;
    for (uint32_t i = 0; i < count; i++)
        converted[i] = convert_input(planner, operation, inputs[i], fields);
    const Schema schema = {fields, columns + (operation == SET_PROVENANCE)};
    if (operation != SET_UNION)
        return set_node(arena, operation, &schema, converted, count);
    return plan_distinct(planner, set_node(arena, SET_UNION_ALL, &schema, converted, count));
}

const Node *plan_distinct(Planner *planner, const Node *input) {
    return input ? set_node(planner->arena, SET_UNION, &input->schema, &input, 1) : NULL;
}
