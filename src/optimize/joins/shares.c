#include "optimize/joins/shares.h"

#include <math.h>

// In visits to a relation; about a tenth of a second.
static const uint64_t MOST_WORK = 30000000;

// Loads this close are equal but for rounding.
static const double TOLERANCE = 1e-12;

typedef struct {
    const Hypergraph *graph;
    uint32_t *free; // the attributes that no other dominates
    uint32_t free_count;
    RelationSet *still_held; // by the free attributes from each one on
    double *loads;           // a row of relations for each depth of the search
    uint32_t *shares;
    uint32_t *best;
    double best_load;
    uint32_t best_largest;
    uint64_t work;
} Search;

static bool holds(RelationSet set, uint32_t relation) {
    return (set >> relation) & 1;
}

uint64_t shares_copies(const Hypergraph *graph, const uint32_t *shares, uint32_t relation) {
    uint64_t copies = 1;
    for (uint32_t i = 0; i < graph->attribute_count; i++)
        copies *= holds(graph->holders[i], relation) ? 1 : shares[i];
    return copies;
}

double shares_cost(const Hypergraph *graph, const uint32_t *shares) {
    double cost = 0;
    for (uint32_t i = 0; i < graph->relation_count; i++)
        cost += graph->sizes[i] * (double)shares_copies(graph, shares, i);
    return cost;
}

// Another attribute is in every relation that holds this one, and so would do at least as well with its share.
static bool is_dominated(const Hypergraph *graph, uint32_t attribute) {
    const RelationSet own = graph->holders[attribute];
    for (uint32_t other = 0; other < graph->attribute_count; other++)
        if (!(own & ~graph->holders[other]) && (own != graph->holders[other] || other < attribute))
            return true;
    return false;
}

static double load_within(const Search *search, const double *loads, RelationSet relations) {
    double load = 0;
    for (uint32_t i = 0; i < search->graph->relation_count; i++)
        load += holds(relations, i) ? loads[i] : 0;
    return load;
}

static void divide(const Search *search, const double *loads, uint32_t attribute, double divisor, double *divided) {
    for (uint32_t i = 0; i < search->graph->relation_count; i++)
        divided[i] = holds(search->graph->holders[attribute], i) ? loads[i] / divisor : loads[i];
}

static void offer(Search *search, double load) {
    uint32_t largest = 1;
    for (uint32_t i = 0; i < search->free_count; i++)
        largest = (uint32_t)max_u64(largest, search->shares[search->free[i]]);
    const bool tied = load <= search->best_load * (1 + TOLERANCE);
    if (load < search->best_load * (1 - TOLERANCE) || (tied && largest < search->best_largest)) {
        search->best_load = load;
        search->best_largest = largest;
        memcpy(search->best, search->shares, search->graph->attribute_count * sizeof *search->best);
    }
}

// A good start for the search, and the answer when that is cut short: raise by one whichever share gains most for the
// part of the ranks that it takes.
static void climb(Search *search, uint32_t ranks) {
    double *loads = search->loads + search->graph->relation_count;
    memcpy(loads, search->loads, search->graph->relation_count * sizeof *loads);
    for (uint64_t cells = 1; search->work < MOST_WORK;) {
        uint32_t chosen = 0;
        double most_gain = 0;
        for (uint32_t i = 0; i < search->free_count; i++) {
            const uint32_t attribute = search->free[i];
            const uint32_t share = search->shares[attribute];
            const double gain =
                load_within(search, loads, search->graph->holders[attribute]) / (share + 1) / log1p(1.0 / share);
            if (cells / share * (share + 1) <= ranks && gain > most_gain) {
                most_gain = gain;
                chosen = attribute;
            }
        }
        if (most_gain == 0)
            break;
        const uint32_t share = search->shares[chosen]++;
        cells = cells / share * (share + 1);
        divide(search, loads, chosen, (share + 1.0) / share, loads);
        search->work += (uint64_t)search->free_count * search->graph->relation_count;
    }
    offer(search, load_within(search, loads, ~(RelationSet)0));
}

static void descend(Search *search, uint32_t depth, uint32_t ranks_left) {
    const uint32_t relations = search->graph->relation_count;
    double *loads = search->loads + (size_t)depth * relations;
    const double fixed = load_within(search, loads, ~search->still_held[depth]);
    const double least = fixed + load_within(search, loads, search->still_held[depth]) / ranks_left;
    search->work += 3 * (uint64_t)relations;
    if (least > search->best_load * (1 + TOLERANCE) || search->work > MOST_WORK)
        return;
    if (depth == search->free_count) {
        offer(search, fixed);
        return;
    }
    // Of the shares that leave the same number of ranks, only the largest can be best.
    const uint32_t attribute = search->free[depth];
    for (uint32_t share = ranks_left; share;
         share = depth + 1 < search->free_count ? ranks_left / (ranks_left / share + 1) : 0) {
        search->shares[attribute] = share;
        divide(search, loads, attribute, share, loads + relations);
        descend(search, depth + 1, ranks_left / share);
    }
}

const uint32_t *choose_shares(Arena *arena, const Hypergraph *graph, uint32_t ranks) {
    const size_t count = graph->attribute_count;
    Search search = {.graph = graph,
                     .free = ARENA_NEW(arena, uint32_t, count),
                     .still_held = ARENA_NEW(arena, RelationSet, count + 1),
                     .loads = ARENA_NEW(arena, double, (count + 2) * graph->relation_count),
                     .shares = ARENA_NEW(arena, uint32_t, count),
                     .best = ARENA_NEW(arena, uint32_t, count),
                     .best_load = INFINITY};
    if (!search.free || !search.still_held || !search.loads || !search.shares || !search.best)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        search.shares[i] = 1;
        if (!is_dominated(graph, i))
            search.free[search.free_count++] = i;
    }
    for (uint32_t i = search.free_count; i-- > 0;)
        search.still_held[i] = search.still_held[i + 1] | graph->holders[search.free[i]];
    for (uint32_t i = 0; i < graph->relation_count; i++)
        search.loads[i] = fmax(1, graph->sizes[i]);
    climb(&search, ranks);
    descend(&search, 0, ranks);
    return search.best;
}

// Strips relations whose shared attributes all lie in one other relation; what cannot be stripped is a cycle.
bool hypergraph_is_cyclic(const Hypergraph *graph) {
    RelationSet left = ~(RelationSet)0 >> (8 * sizeof left - graph->relation_count);
    for (RelationSet before = 0; left != before;) {
        before = left;
        for (uint32_t relation = 0; relation < graph->relation_count; relation++) {
            const RelationSet others = left & ~((RelationSet)1 << relation);
            RelationSet covering = others;
            for (uint32_t i = 0; i < graph->attribute_count; i++)
                if (holds(graph->holders[i], relation) && (graph->holders[i] & others))
                    covering &= graph->holders[i];
            left = covering ? others : left;
        }
    }
    return (left & (left - 1)) != 0;
}
