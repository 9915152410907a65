// Every width of the tree's search gives the candidates of trying all pairs. Coordinates are whole, so no sum rounds.
#include "unit.h"

#include "base/hash.h"
#include "reduce/near/index/tree.h"

#include <math.h>

enum { ROWS = 203, BOX = 64, GROUPS = 3 };

typedef struct {
    Candidates candidates;
    uint32_t times[ROWS][ROWS]; // by query and item
} Tally;

static bool count_candidates(Candidates *candidates) {
    for (uint32_t i = 0; i < candidates->count; i++)
        ((Tally *)candidates)->times[candidates->queries[i]][candidates->items[i]]++;
    candidates->count = 0;
    return true;
}

static uint32_t draw(uint32_t bound) {
    static uint64_t draws;
    return (uint32_t)(hash_word(hash_word(hash_word(hash_start(0), draws++), 1), 2) % bound);
}

static Extents *random_extents(Context *ctx, const Geometry *geometry, Side side) {
    Extents *extents = extents_create(ctx, geometry, side);
    assert_non_null(extents);
    extents->count = ROWS;
    for (size_t row = 0; row < ROWS; row++) {
        extents->radii[row] = draw(1 + draw(BOX / 2));
        for (size_t axis = 0, at = row; axis < geometry->axes; axis++, at += AXIS_STRIDE) {
            extents->lows[at] = draw(BOX);
            extents->highs[at] = extents->lows[at] + draw(BOX / 2);
            if (axis < geometry->ball_axes)
                extents->centres[at] = (double)extents->lows[at];
        }
    }
    return extents;
}

// The square of the distance, or infinity if the extents do not overlap.
static double square_of(const Extents *queries, size_t query, const Extents *items, size_t item) {
    const Geometry *geometry = queries->geometry;
    const double reach = queries->radii[query] + items->radii[item];
    double square = 0;
    for (size_t axis = 0; axis < geometry->axes; axis++, query += AXIS_STRIDE, item += AXIS_STRIDE) {
        const double gap = fabs((double)(queries->lows[query] - items->lows[item]));
        if (axis < geometry->ball_axes)
            square += pow(geometry->is_periodic ? fmin(gap, BOX - gap) : gap, 2);
        else if (queries->lows[query] > items->highs[item] || items->lows[item] > queries->highs[query])
            return INFINITY;
    }
    return square <= reach * reach ? square : (double)INFINITY;
}

static void check_query(const Search *search, uint32_t query, const Extents *items, const uint32_t *times) {
    double squares[ROWS];
    uint32_t in_reach = 0;
    uint32_t given = 0;
    for (uint32_t item = 0; item < ROWS; item++) {
        const bool is_mate = search->groups[item] == search->groups[query];
        squares[item] = is_mate ? square_of(search->extents, query, items, item) : (double)INFINITY;
        in_reach += !isinf(squares[item]);
        given += times[item];
    }
    for (uint32_t item = 0; item < ROWS; item++) {
        uint32_t nearer = 0;
        for (size_t other = 0; search->seeking == SEEK_NEAREST && other < ROWS; other++)
            nearer += squares[other] < squares[item];
        const uint32_t wanted = !isinf(squares[item]) && nearer < search->most;
        assert_in_range(times[item], search->seeking == SEEK_SOME ? 0 : wanted, wanted);
    }
    if (search->seeking == SEEK_SOME)
        assert_int_equal(given, min_u64(in_reach, search->most));
    if (search->seeking != SEEK_ALL)
        assert_int_equal(search->stopped[query], in_reach >= search->most);
}

static void check_search(Tree *tree, const Extents *items, Search search) {
    uint32_t stopped[ROWS];
    double limits[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        limits[row] = INFINITY;
    search.stopped = stopped;
    search.limits = limits;
    Tally *tally = test_calloc(1, sizeof *tally);
    tally->candidates.flush = count_candidates;
    assert_true(tree->search(tree, &search, &tally->candidates) && count_candidates(&tally->candidates));
    for (uint32_t i = 0; i < search.count; i++)
        check_query(&search, search.queries[i], items, tally->times[search.queries[i]]);
    test_free(tally);
}

static void check_widths(uint32_t ball_axes, uint32_t band_count, bool is_periodic) {
    static const Band bands[2];
    const Nearness nearness = {.band_count = band_count, .bands = bands};
    const Geometry geometry = {&nearness,
                               ball_axes,
                               ball_axes + band_count,
                               is_periodic,
                               .box = {BOX, BOX, BOX},
                               .sides = {{.has_radius = true}, {.has_radius = true}}};
    Context ctx;
    context_init(&ctx);
    Extents *queries = random_extents(&ctx, &geometry, LEFT);
    Extents *items = random_extents(&ctx, &geometry, RIGHT);
    uint32_t groups[ROWS];
    uint32_t places[ROWS];
    Search search = {.extents = queries, .groups = groups, .queries = places};
    for (uint32_t row = 0; row < ROWS; row++) {
        groups[row] = row < 3 ? row : GROUPS;
        places[search.count] = row;
        search.count += groups[row] && draw(20);
    }
    for (uint32_t bits = 128; bits <= 512; bits *= 2) {
        Tree tree = tree_for(&ctx, &geometry, bits);
        assert_true(tree_add(&tree, items) && tree_build(&tree, groups, GROUPS, &(RunOrder){0}, queries));
        for (search.seeking = SEEK_ALL; search.seeking <= SEEK_NEAREST; search.seeking++)
            for (search.most = 1; search.most < 30; search.most *= 5) // the last is kept in heaps
                check_search(&tree, items, search);
        tree_free(&tree);
    }
    extents_free(queries);
    extents_free(items);
    context_free(&ctx);
}

static void all_widths_give_the_pairs_that_overlap(void **state) {
    (void)state;
    check_widths(3, 0, false);
    check_widths(3, 0, true);
    check_widths(2, 1, false);
    check_widths(2, 2, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_widths_give_the_pairs_that_overlap)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
