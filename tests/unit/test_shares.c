#include "unit.h"

#include "base/hash.h"
#include "optimize/joins/shares.h"

#include <math.h>

enum { MOST = 32 };

typedef struct {
    Hypergraph graph;
    RelationSet holders[MOST];
} Join;

// "AB BC": a word for each relation, and a letter for each attribute.
static void parse(Join *join, const char *text, const double *sizes) {
    *join = (Join){.graph = {sizes, 1, join->holders, 0}};
    for (; *text; text++) {
        if (*text == ' ') {
            join->graph.relation_count++;
            continue;
        }
        join->holders[*text - 'A'] |= (RelationSet)1 << (join->graph.relation_count - 1);
        join->graph.attribute_count = (uint32_t)max_u64(join->graph.attribute_count, (uint64_t)(*text - 'A') + 1);
    }
}

static double load_of(const Hypergraph *graph, const uint32_t *shares) {
    double cells = 1;
    for (uint32_t i = 0; i < graph->attribute_count; i++)
        cells *= shares[i];
    return shares_cost(graph, shares) / cells;
}

static void choose(const Hypergraph *graph, uint32_t ranks, uint32_t *shares) {
    Context ctx;
    context_init(&ctx);
    Arena arena = {.ctx = &ctx};
    memcpy(shares, choose_shares(&arena, graph, ranks), graph->attribute_count * sizeof *shares);
    arena_free(&arena);
    uint64_t cells = 1;
    for (uint32_t i = 0; i < graph->attribute_count; i++)
        cells *= shares[i];
    assert_in_range(cells, 1, ranks);
}

static void known_joins_get_their_best_shares(void **state) {
    (void)state;
    static const struct {
        const char *join;
        double sizes[4];
        uint32_t ranks;
        uint32_t shares[6]; // none where several are best
        double cost, load;
    } cases[] = {
        {"AB BC CA", {1e6, 1e6, 1e6}, 8, {2, 2, 2}, 6e6, 750000},
        {"AB BC CA", {1e6, 1e6, 1e6}, 13, {0}, 7e6, 583333.33},
        {"AB BC CA", {1e6, 1e6, 1e6}, 63, {0}, 12e6, 200000},
        {"AB BC CA", {1000, 2000, 4000}, 64, {4, 2, 8}, 24000, 375},
        {"AB BC CA", {1000, 1e6, 1e6}, 64, {1, 1, 64}, 2064000, 32250},
        {"AB BC", {1000, 5000}, 16, {1, 16, 1}, 6000, 375},
        {"AB BC CD", {1000, 5000, 4000}, 64, {1, 4, 16, 1}, 37000, 578.125},
        {"AB BC CD DE", {1000, 1000, 4000, 4000}, 64, {1, 4, 1, 16, 1}, 64000, 1000},
        {"AB BC CD DA", {1000, 1000, 1000, 1000}, 256, {4, 4, 4, 4}, 64000, 250},
        {"ABC AD BE CF", {1e6, 1000, 2000, 4000}, 64, {2, 4, 8, 1, 1, 1}, 1096000, 17125},
        {"ABC AD BE CF", {1e6, 10, 1000, 1000}, 16, {1, 4, 4, 1, 1, 1}, 1008160, 63010},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Join join;
        uint32_t shares[MOST];
        parse(&join, cases[i].join, cases[i].sizes);
        choose(&join.graph, cases[i].ranks, shares);
        if (cases[i].shares[0])
            assert_memory_equal(shares, cases[i].shares, join.graph.attribute_count * sizeof *shares);
        assert_int_equal((uint64_t)shares_cost(&join.graph, shares), (uint64_t)cases[i].cost);
        assert_true(fabs(load_of(&join.graph, shares) - cases[i].load) < 0.01);
    }
}

static double least_load(const Hypergraph *graph, uint32_t *shares, uint32_t attribute, uint32_t ranks) {
    if (attribute == graph->attribute_count)
        return load_of(graph, shares);
    double least = INFINITY;
    for (shares[attribute] = 1; shares[attribute] <= ranks; shares[attribute]++)
        least = fmin(least, least_load(graph, shares, attribute + 1, ranks / shares[attribute]));
    return least;
}

static uint32_t draw(uint64_t *seed, uint32_t choices) {
    return hash_choose(hash_finish(hash_word(1, ++*seed)), choices);
}

static void random_joins_agree_with_exhaustive_search(void **state) {
    (void)state;
    uint64_t seed = 0;
    for (int trial = 0; trial < 1000; trial++) {
        double sizes[MOST];
        RelationSet holders[MOST];
        Hypergraph graph = {sizes, 2 + draw(&seed, 5), holders, 0};
        graph.attribute_count = 1 + draw(&seed, 5);
        for (uint32_t i = 0; i < graph.relation_count; i++)
            sizes[i] = floor(pow(10, draw(&seed, 500) / 100.0));
        for (uint32_t i = 0; i < graph.attribute_count; i++)
            holders[i] = 1 + draw(&seed, (1U << graph.relation_count) - 1);
        const uint32_t ranks = 1 + draw(&seed, 130);
        uint32_t shares[MOST];
        choose(&graph, ranks, shares);
        const double load = load_of(&graph, shares);
        assert_true(fabs(load - least_load(&graph, shares, 0, ranks)) <= 1e-9 * load);
    }
}

// At best the twelve prime factors of 4,096 halve each relation of a ring of 24 once.
static void a_search_that_is_cut_short_is_still_good(void **state) {
    (void)state;
    enum { RING = 24 };
    double sizes[RING];
    RelationSet holders[RING];
    for (uint32_t i = 0; i < RING; i++) {
        sizes[i] = 1000;
        holders[i] = (RelationSet)1 << i | (RelationSet)1 << (i + 1) % RING;
    }
    const Hypergraph ring = {sizes, RING, holders, RING};
    uint32_t shares[RING];
    choose(&ring, 4096, shares);
    assert_true(load_of(&ring, shares) <= 1.05 * RING * 500);
}

static void cycles_are_told_from_trees(void **state) {
    (void)state;
    static const char *const cyclic[] = {"AB BC CA", "AB BC CD DA", "AB BC CA AD"};
    static const char *const acyclic[] = {"AB BC CD", "A A A", "ABC AB BC CA", "AB AB", "AB CD"};
    Join join;
    for (size_t i = 0; i < COUNT_OF(cyclic) + COUNT_OF(acyclic); i++) {
        parse(&join, i < COUNT_OF(cyclic) ? cyclic[i] : acyclic[i - COUNT_OF(cyclic)], NULL);
        assert_int_equal(hypergraph_is_cyclic(&join.graph), i < COUNT_OF(cyclic));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_joins_get_their_best_shares),
        cmocka_unit_test(random_joins_agree_with_exhaustive_search),
        cmocka_unit_test(a_search_that_is_cut_short_is_still_good),
        cmocka_unit_test(cycles_are_told_from_trees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
