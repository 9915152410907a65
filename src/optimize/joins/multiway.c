#include "optimize/joins/multiway.h"

#include "optimize/estimate/estimate.h"
#include "optimize/joins/shares.h"
#include "plan/build.h"
#include "plan/conjuncts.h"
#include "reduce/join/multiway.h"

#include <math.h>

// A row costs more in a trie than in a hash table, and a cascade has skew handling, so one round must win clearly.
// Only in a cycle does it get the benefit of the doubt, since there a hub that the sample missed can ruin any cascade.
static const double ACYCLIC_MARGIN = 1.5;
static const double CYCLIC_MARGIN = 0.95;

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

static double sum_over(const double *values, uint32_t count, RelationSet relations) {
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += (relations >> i) & 1 ? values[i] : 0;
    return sum;
}

// The relations that join_multiway() would cut next: those of one attribute, or one alone.
static RelationSet next_cut(const Hypergraph *graph, const double *bytes) {
    RelationSet best = 0;
    for (uint32_t i = 0; i < graph->relation_count + graph->attribute_count; i++) {
        const RelationSet cut =
            i < graph->attribute_count ? graph->holders[i] : (RelationSet)1 << (i - graph->attribute_count);
        if (sum_over(bytes, graph->relation_count, cut) > sum_over(bytes, graph->relation_count, best))
            best = cut;
    }
    return best;
}

// Each cut makes a rank read again the relations that it does not part. In a long cycle that soon outweighs all else.
static double estimate_rereads(const Context *ctx, const JoinGraph *graph, const JoinChoice *choice) {
    const uint32_t count = graph->relation_count;
    const RelationSet all = ~(RelationSet)0;
    double rows[LIMIT_JOIN_TABLES];  // read by all ranks, for all pieces
    double bytes[LIMIT_JOIN_TABLES]; // in one piece
    for (uint32_t i = 0; i < count; i++) {
        double load = graph->relations[i].rows;
        uint32_t keys = 0;
        for (uint32_t attribute = 0; attribute < graph->attribute_count; attribute++)
            if ((choice->graph.holders[attribute] >> i) & 1) {
                load /= choice->shares[attribute];
                keys++;
            }
        rows[i] = graph->relations[i].rows * (double)shares_copies(&choice->graph, choice->shares, i);
        bytes[i] = load * (double)(schema_row_bytes(&graph->relations[i].node->schema) + trie_row_overhead(keys));
    }
    const double sent = sum_over(rows, count, all);
    while (sum_over(bytes, count, all) > (double)multiway_piece_bytes(ctx) &&
           sum_over(rows, count, all) - sent < MOST_ROWS) {
        const RelationSet cut = next_cut(&choice->graph, bytes);
        for (uint32_t i = 0; i < count; i++)
            if ((cut >> i) & 1)
                bytes[i] /= MULTIWAY_PIECES;
            else
                rows[i] *= MULTIWAY_PIECES;
    }
    return sum_over(rows, count, all) - sent;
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
    if (!choice->shares)
        return NULL;
    choice->reread_rows = estimate_rereads(arena->ctx, graph, choice);
    return choice;
}

// The relations that attributes link, step by step, to those of `start`.
static RelationSet linked_to(const Hypergraph *graph, RelationSet start) {
    for (RelationSet before = 0; before != start;) {
        before = start;
        for (uint32_t i = 0; i < graph->attribute_count; i++)
            start |= graph->holders[i] & start ? graph->holders[i] : 0;
    }
    return start;
}

// A two-way join can hash an equality that is no attribute, such as a.x + b.x = c.y, and a disjunction of
// equalities. One round would try all pairs.
static bool crosses_for_an_equality(const JoinGraph *graph, const JoinChoice *choice) {
    RelationSet single_rows = 0;
    for (uint32_t i = 0; i < graph->relation_count; i++)
        single_rows |= (RelationSet)(graph->relations[i].rows <= 1) << i;
    for (uint32_t i = 0; i < graph->filter_count; i++) {
        const Expr *condition = graph->filters[i].expr;
        const RelationSet reads = graph->filters[i].reads & ~single_rows;
        if ((expr_is_equality(condition) || expr_is_call(condition, OP_OR)) &&
            (reads & ~linked_to(&choice->graph, reads & -reads)))
            return true;
    }
    return false;
}

bool one_round_pays(const JoinGraph *graph, const JoinChoice *choice) {
    const double margin = hypergraph_is_cyclic(&choice->graph) ? CYCLIC_MARGIN : ACYCLIC_MARGIN;
    return margin * (shares_cost(&choice->graph, choice->shares) + choice->reread_rows) < choice->cascade_cost &&
           !crosses_for_an_equality(graph, choice);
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
