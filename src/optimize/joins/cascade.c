#include "optimize/joins/cascade.h"

#include "base/hash.h"
#include "optimize/estimate/estimate.h"
#include "optimize/joins/disjunction.h"
#include "plan/build.h"
#include "plan/conjuncts.h"

#include <math.h>

// What a row costs a join besides its bytes.
static const double ROW_OVERHEAD_BYTES = 16;

// Some relations, joined.
typedef struct {
    const Node *node; // NULL once it is inside another part
    RelationSet relations;
    double rows;
    const JoinKey **keys; // for each attribute, its key with the fewest values, or NULL
    double growth;        // rows beyond those of its larger input
    double row_bytes;
    uint64_t placed_by; // a hash of the attributes by which its rows were last sent; 0 for none
} Part;

typedef struct {
    double rows;
    double work;   // the pairs to look at
    double weight; // that work, by the width of the rows, so that wide columns join late
    bool related;
    bool is_awaited;     // by a filter, which may then narrow a join more than its estimate says
    bool needs_nearness; // the keys alone, if there are any, would make far more pairs
} Pairing;

typedef struct {
    Planner *planner;
    const JoinGraph *graph;
    Part *parts;
    Pairing *pairings; // of parts a < b, at a * relation_count + b
    double cost;
} Cascade;

// A filter of one relation, or of none, waits for that relation's first join.
static bool applied_in(const JoinFilter *filter, const Part *part) {
    return !(filter->reads & ~part->relations) && (part->relations & (part->relations - 1));
}

static bool filter_becomes_ready(const JoinFilter *filter, const Part *a, const Part *b) {
    return !(filter->reads & ~(a->relations | b->relations)) && !applied_in(filter, a) && !applied_in(filter, b);
}

// The rows, before any filter, of the one table that has all the keys of `part` that `other` shares. Else NaN.
static double rows_of_key_table(const JoinGraph *graph, const Part *part, const Part *other) {
    const JoinKey *first = NULL;
    for (uint32_t i = 0; i < graph->attribute_count; i++) {
        if (!part->keys[i] || !other->keys[i])
            continue;
        first = first ? first : part->keys[i];
        if (part->keys[i]->relation != first->relation)
            return NAN;
    }
    return first ? graph->relations[first->relation].table_rows : NAN;
}

// A single row, such as a radius, must have joined one table before a filter can narrow that table's join with another.
static bool filter_awaits(Arena *arena, const JoinFilter *filter, const Part *single, const Part *other) {
    return single->rows <= 1 && !expr_is_equality(filter->expr) && (filter->reads & single->relations) &&
           (filter->reads & other->relations) && (filter->reads & ~(single->relations | other->relations)) &&
           estimate_plan(arena, single->node).most_rows <= 1;
}

// Like keys, a join by nearness is taken to give a row about one partner.
static void apply_filters(Arena *arena, const JoinGraph *graph, const Part *a, const Part *b, Pairing *pairing) {
    const bool has_keys = pairing->related;
    Conjuncts ready = {0};
    for (uint32_t i = 0; i < graph->filter_count; i++) {
        const JoinFilter *filter = &graph->filters[i];
        pairing->is_awaited |= filter_awaits(arena, filter, a, b) || filter_awaits(arena, filter, b, a);
        pairing->related |= pairing->is_awaited;
        if (filter_becomes_ready(filter, a, b) && conjuncts_add(arena, &ready, filter->expr)) {
            pairing->rows *= kept_share(filter->expr);
            pairing->related = true;
        }
    }
    const double placed = a->rows + b->rows;
    if (pairing->work <= placed || !terms_enclose(arena, a->node, b->node, &ready, has_keys))
        return;
    pairing->needs_nearness = pairing->work > PAIRS_PER_PLACED_ROW * placed;
    pairing->work = placed;
    pairing->rows = fmin(pairing->rows, fmax(a->rows, b->rows));
}

static Pairing pair_up(Arena *arena, const JoinGraph *graph, const Part *a, const Part *b) {
    double share = 1;
    double least_share = 1;
    Pairing pairing = {0};
    for (uint32_t i = 0; i < graph->attribute_count; i++) {
        if (!a->keys[i] || !b->keys[i])
            continue;
        const double matching = profile_match_share(&a->keys[i]->profile, a->rows, &b->keys[i]->profile, b->rows);
        share *= matching;
        least_share = fmin(least_share, matching);
        pairing.related = true;
    }
    // The columns of one key are rarely independent, and have no more values together than there are rows. Between two
    // tables, they are taken to identify the rows of the smaller.
    const double tables[] = {rows_of_key_table(graph, a, b), rows_of_key_table(graph, b, a)};
    const double most_values = isnan(tables[0] + tables[1]) ? MOST_ROWS : fmin(tables[0], tables[1]);
    share = fmax(share, fmin(least_share, 1 / fmax(1, fmin(most_values, fmax(a->rows, b->rows)))));
    pairing.rows = pairing.work = fmin(a->rows * b->rows * share, MOST_ROWS);
    apply_filters(arena, graph, a, b, &pairing);
    pairing.rows = fmax(pairing.rows, 0.5);
    pairing.weight = pairing.work * (ROW_OVERHEAD_BYTES + a->row_bytes + b->row_bytes);
    return pairing;
}

static Pairing *pairing_of(const Cascade *cascade, uint32_t a, uint32_t b) {
    return &cascade->pairings[min_u64(a, b) * cascade->graph->relation_count + max_u64(a, b)];
}

static void pair_with_others(Cascade *cascade, uint32_t part, uint32_t end) {
    for (uint32_t other = 0; other < end; other++)
        if (other != part && cascade->parts[other].node)
            *pairing_of(cascade, part, other) =
                pair_up(cascade->planner->arena, cascade->graph, &cascade->parts[part], &cascade->parts[other]);
}

static bool goes_before(const Pairing *a, const Pairing *b) {
    return a->is_awaited != b->is_awaited ? a->is_awaited
           : a->related != b->related     ? a->related
                                          : a->weight < b->weight;
}

static void choose_pair(const Cascade *cascade, uint32_t *first, uint32_t *second) {
    const Pairing *best = NULL;
    for (uint32_t a = 0; a < cascade->graph->relation_count; a++)
        for (uint32_t b = a + 1; cascade->parts[a].node && b < cascade->graph->relation_count; b++) {
            const Pairing *pairing = pairing_of(cascade, a, b);
            if (!cascade->parts[b].node || (best && !goes_before(pairing, best)))
                continue;
            best = pairing;
            *first = a;
            *second = b;
        }
}

// Charges the rows that the cheaper of a broadcast and a hash would send, and returns how the result is placed.
static uint64_t add_cost(Cascade *cascade, const Part *a, const Part *b) {
    const Planner *planner = cascade->planner;
    const uint32_t ranks = planner->ranks ? planner->ranks : planner->arena->ctx->ranks;
    uint64_t keys = 0;
    for (uint32_t i = 0; i < cascade->graph->attribute_count; i++)
        keys = a->keys[i] && b->keys[i] ? hash_word(keys, i + 1) : keys;
    const Part *small = a->rows < b->rows ? a : b;
    const Part *large = a->rows < b->rows ? b : a;
    if (!keys || broadcast_pays(planner->arena->ctx, small->rows * (double)schema_row_bytes(&small->node->schema),
                                large->rows * (double)schema_row_bytes(&large->node->schema), ranks)) {
        cascade->cost += small->rows * ranks + large->growth;
        return large->placed_by;
    }
    cascade->cost += (a->placed_by == keys ? a->growth : a->rows) + (b->placed_by == keys ? b->growth : b->rows);
    return keys;
}

static bool merge(Cascade *cascade, Part *a, Part *b, double rows) {
    Arena *arena = cascade->planner->arena;
    const JoinGraph *graph = cascade->graph;
    const uint64_t placed_by = add_cost(cascade, a, b);
    Conjuncts conditions = {0};
    for (uint32_t i = 0; i < graph->attribute_count; i++) {
        if (a->keys[i] && b->keys[i])
            conjuncts_add(arena, &conditions, expr_binary(arena, OP_EQUAL, a->keys[i]->expr, b->keys[i]->expr));
        if (b->keys[i] && (!a->keys[i] || b->keys[i]->profile.distinct < a->keys[i]->profile.distinct))
            a->keys[i] = b->keys[i];
    }
    for (uint32_t i = 0; i < graph->filter_count; i++)
        if (filter_becomes_ready(&graph->filters[i], a, b))
            conjuncts_add(arena, &conditions, graph->filters[i].expr);
    const Node *join = plan_join(cascade->planner, JOIN_INNER, a->node, b->node, conjuncts_join(arena, &conditions));
    Node *sized = join ? node_with_inputs(arena, join, join->inputs) : NULL;
    if (sized)
        sized->sampled_rows = rows;
    *a = (Part){sized,
                a->relations | b->relations,
                rows,
                a->keys,
                fmax(0, rows - fmax(a->rows, b->rows)),
                a->row_bytes + b->row_bytes,
                placed_by};
    b->node = NULL;
    return sized != NULL;
}

const Node *plan_cascade(Planner *planner, const JoinGraph *graph, double *cost, bool *needs_nearness) {
    Arena *arena = planner->arena;
    const uint32_t count = graph->relation_count;
    Cascade cascade = {planner, graph, ARENA_NEW(arena, Part, count), ARENA_NEW(arena, Pairing, (size_t)count * count),
                       0};
    const JoinKey **keys = ARENA_NEW(arena, const JoinKey *, (size_t)count * graph->attribute_count);
    if (!cascade.parts || !cascade.pairings || !keys)
        return NULL;
    for (uint32_t i = 0; i < graph->key_count; i++)
        keys[(size_t)graph->keys[i].relation * graph->attribute_count + graph->keys[i].attribute] = &graph->keys[i];
    for (uint32_t i = 0; i < count; i++) {
        cascade.parts[i] = (Part){graph->relations[i].node,
                                  (RelationSet)1 << i,
                                  graph->relations[i].rows,
                                  keys + (size_t)i * graph->attribute_count,
                                  0,
                                  estimate_plan(arena, graph->relations[i].node).row_bytes,
                                  0};
        pair_with_others(&cascade, i, i);
    }
    for (uint32_t left = count; left > 1; left--) {
        uint32_t a = 0;
        uint32_t b = 1;
        choose_pair(&cascade, &a, &b);
        *needs_nearness |= pairing_of(&cascade, a, b)->needs_nearness;
        if (!merge(&cascade, &cascade.parts[a], &cascade.parts[b], pairing_of(&cascade, a, b)->rows))
            return NULL;
        pair_with_others(&cascade, a, count);
    }
    *cost = cascade.cost;
    return cascade.parts[0].node;
}
