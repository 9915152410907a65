#include "plan/multiway.h"

#include "plan/conjuncts.h"
#include "plan/rewrite.h"

#include <math.h>

typedef struct {
    RelationSet holders;
    double distinct;
    Type type;
    const Expr *first_key;
} Attribute;

static Attribute *describe_attributes(Arena *arena, const JoinGraph *graph) {
    Attribute *attributes = ARENA_NEW(arena, Attribute, graph->attribute_count);
    for (uint32_t i = 0; attributes && i < graph->key_count; i++) {
        const JoinKey *key = &graph->keys[i];
        Attribute *attribute = &attributes[key->attribute];
        if (!attribute->holders)
            *attribute = (Attribute){0, key->profile.distinct, key->expr->type, key->expr};
        attribute->holders |= (RelationSet)1 << key->relation;
        attribute->distinct = fmin(attribute->distinct, key->profile.distinct);
        (void)type_meet(attribute->type, key->expr->type, &attribute->type); // the equalities have been checked
    }
    return attributes;
}

static int count_relations(RelationSet set) {
    return __builtin_popcountll((uint64_t)set) + __builtin_popcountll((uint64_t)(set >> 64));
}

// Each attribute should be narrowed down by those before it. Among equals the one with most values comes first, which
// also gives it the share.
static bool binds_sooner(const Attribute *a, const Attribute *b, RelationSet reached) {
    const int narrowed = count_relations(a->holders & reached) - count_relations(b->holders & reached);
    const int held = count_relations(a->holders) - count_relations(b->holders);
    return narrowed ? narrowed > 0 : held ? held > 0 : a->distinct > b->distinct;
}

static const uint32_t *order_attributes(Arena *arena, const Attribute *attributes, uint32_t count) {
    uint32_t *order = ARENA_NEW(arena, uint32_t, count);
    RelationSet reached = 0;
    for (uint32_t i = 0; order && i < count; i++)
        order[i] = i;
    for (uint32_t i = 0; order && i < count; i++) {
        for (uint32_t j = i + 1; j < count; j++)
            if (binds_sooner(&attributes[order[j]], &attributes[order[i]], reached)) {
                const uint32_t later = order[i];
                order[i] = order[j];
                order[j] = later;
            }
        reached |= attributes[order[i]].holders;
    }
    return order;
}

// An attribute is called after its first key. A name that is taken gets _2, _3, ...
static const char *name_attribute(Arena *arena, const Attribute *attribute, const char *const *names, uint32_t count) {
    const Expr *key = attribute->first_key;
    const char *stem = key->kind == EXPR_COLUMN ? key->name : expr_text(arena, key);
    const char *name = stem;
    for (uint32_t i = 0, suffix = 2; name && i < count;)
        if (strcmp(name, names[i++]) == 0) {
            name = arena_printf(arena, "%s_%u", stem, suffix++);
            i = 0;
        }
    return name;
}

JoinChoice *weigh_one_round(Planner *planner, const JoinGraph *graph) {
    Arena *arena = planner->arena;
    const uint32_t count = graph->attribute_count;
    const Attribute *attributes = describe_attributes(arena, graph);
    const uint32_t *order = attributes ? order_attributes(arena, attributes, count) : NULL;
    double *sizes = ARENA_NEW(arena, double, graph->relation_count);
    RelationSet *holders = ARENA_NEW(arena, RelationSet, count);
    const char **names = ARENA_NEW(arena, const char *, count);
    JoinChoice *choice = ARENA_NEW(arena, JoinChoice, 1);
    if (!order || !sizes || !holders || !names || !choice)
        return NULL;
    for (uint32_t i = 0; i < graph->relation_count; i++)
        sizes[i] = graph->relations[i].rows;
    for (uint32_t i = 0; i < count; i++) {
        holders[i] = attributes[order[i]].holders;
        names[i] = name_attribute(arena, &attributes[order[i]], names, i);
        if (!names[i])
            return NULL;
    }
    *choice = (JoinChoice){.graph = {sizes, graph->relation_count, holders, count}, .order = order, .names = names};
    choice->shares = choose_shares(arena, &choice->graph, planner->ranks ? planner->ranks : arena->ctx->ranks);
    return choice->shares ? choice : NULL;
}

static bool list_keys(Arena *arena, const JoinGraph *graph, const JoinChoice *choice, MultiwayKeys *keys) {
    const Attribute *attributes = describe_attributes(arena, graph);
    for (uint32_t level = 0; attributes && level < graph->attribute_count; level++)
        for (uint32_t i = 0; i < graph->key_count; i++) {
            const JoinKey *key = &graph->keys[i];
            if (key->attribute != choice->order[level])
                continue;
            MultiwayKeys *own = &keys[key->relation];
            const Expr **exprs = arena_grow(arena, own->exprs, own->count, sizeof(const Expr *));
            uint32_t *levels = arena_grow(arena, own->attributes, own->count, sizeof *levels);
            if (!exprs || !levels)
                return false;
            exprs[own->count] = expr_convert(arena, key->expr, attributes[key->attribute].type, CONVERT_OR_NULL);
            levels[own->count] = level;
            *own = (MultiwayKeys){exprs, levels, own->count + 1};
        }
    return !failed(arena->ctx);
}

const Node *plan_multiway(Planner *planner, const JoinGraph *graph, const JoinChoice *choice, double rows) {
    Arena *arena = planner->arena;
    const Node *inputs[LIMIT_JOIN_TABLES];
    uint32_t columns = 0;
    for (uint32_t i = 0; i < graph->relation_count; i++) {
        inputs[i] = graph->relations[i].node;
        columns += inputs[i]->schema.count;
    }
    Field *fields = ARENA_NEW(arena, Field, columns);
    MultiwayKeys *keys = ARENA_NEW(arena, MultiwayKeys, graph->relation_count);
    Node *join = node_create(arena, NODE_MULTIWAY, &(Schema){fields, columns}, inputs, graph->relation_count);
    if (!join || !fields || !keys || !list_keys(arena, graph, choice, keys))
        return NULL;
    for (uint32_t i = 0; i < graph->relation_count; i++)
        fields = mempcpy(fields, inputs[i]->schema.fields, inputs[i]->schema.count * sizeof *fields);
    join->keys = keys;
    join->choice = choice;
    join->sampled_rows = rows;
    Conjuncts filters = {0};
    for (uint32_t i = 0; i < graph->filter_count; i++)
        if (!conjuncts_add(arena, &filters, graph->filters[i].expr))
            return NULL;
    return filters.count ? plan_filter(planner, join, conjuncts_join(arena, &filters)) : join;
}
