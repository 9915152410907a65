// Every way to an aggregate of some rows must give the same bits: all at once, merged from parts, or along frames.
#include "unit.h"

#include "base/hash.h"
#include "reduce/group/accumulator.h"
#include "reduce/group/aggregate_function.h"

#include <float.h>

enum { ROWS = 160, FRAMES = 48, FRAMES_A_CALL = 12, PARTS = 3, LONGEST_ARRAY = 3 };

typedef enum { FEW_VALUES, ORDINARY, FAR_APART, EXTREME, FLAVOUR_COUNT } Flavour;

static uint64_t draw(void) {
    static uint64_t draws;
    draws++;
    return (uint64_t)hash_finish(hash_word(hash_start(1), draws)) << 32 | hash_finish(hash_word(hash_start(2), draws));
}

static double draw_float(Flavour flavour) {
    static const double edges[] = {0.0, -0.0, 1, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN, INFINITY, -INFINITY, NAN, -NAN};
    const double value = (double)(int64_t)draw() * 0x1p-63;
    switch (flavour) {
    case FEW_VALUES: return edges[draw() % 3];
    case ORDINARY: return value;
    case FAR_APART: return ldexp(value, (int)(draw() % 240) - 120);
    default: return draw() % 6 ? ldexp(value, (int)(draw() % 2098) - 1074) : edges[draw() % COUNT_OF(edges)];
    }
}

typedef struct {
    int128 values[ROWS * LONGEST_ARRAY];
    uint8_t nulls[ROWS * LONGEST_ARRAY];
} Column;

static Vector draw_column(Column *column, Type type, Flavour flavour) {
    static const char *const texts[] = {"", "b", "one long start, a", "one long start, b", "one long", "a"};
    for (size_t i = 0; i < ROWS * type_items(type); i++) {
        const int64_t word =
            flavour == FEW_VALUES ? (int64_t)(draw() % 3) : (int64_t)draw() >> (flavour == EXTREME ? 0 : 40);
        column->nulls[i] = draw() % 5 == 0;
        switch (type.kind) {
        case TYPE_FLOAT64: ((double *)column->values)[i] = draw_float(flavour); break;
        case TYPE_FLOAT32:
            ((float *)column->values)[i] = (float)draw_float(flavour == EXTREME ? FAR_APART : flavour);
            break;
        case TYPE_STRING: ((Bytes *)column->values)[i] = bytes_of(texts[draw() % COUNT_OF(texts)]); break;
        case TYPE_INT128: column->values[i] = (int128)word * ((int64_t)1 << 50); break;
        case TYPE_INT16: ((int16_t *)column->values)[i] = (int16_t)word; break;
        case TYPE_BOOL: ((uint8_t *)column->values)[i] = draw() % 8 != 0; break;
        default: ((int64_t *)column->values)[i] = word;
        }
    }
    return (Vector){column->values, draw() % 2 ? NULL : column->nulls};
}

typedef struct {
    Context ctx;
    AggregateFunction function;
    Type types[MOST_ARGUMENTS];
    Vector columns[MOST_ARGUMENTS];
    uint64_t begins[FRAMES], ends[FRAMES];
} Trial;

// Frames grow, shrink, jump and stay empty, and half of them move steadily.
static void draw_frames(Trial *trial) {
    for (size_t i = 0; i < FRAMES; i++) {
        const bool is_steady = i / 5 % 2;
        const uint64_t begin = (i ? trial->begins[i - 1] : 0) + (is_steady     ? i / 10 % 2
                                                                 : draw() % 24 ? draw() % 3
                                                                               : 25);
        const uint64_t end = (i ? trial->ends[i - 1] : 0) + (is_steady ? 1 : draw() % 7);
        trial->begins[i] = min_u64(begin, ROWS);
        trial->ends[i] = min_u64(max_u64(begin, end), ROWS);
    }
}

static Accumulator start(Trial *trial, uint32_t groups) {
    Accumulator accumulator = accumulator_for(&trial->ctx, trial->function, trial->types, true);
    assert_true(accumulator_cover(&accumulator, groups));
    return accumulator;
}

static const Vector *rows_from(const Trial *trial, uint64_t row, Vector *room) {
    for (size_t i = 0; i < MOST_ARGUMENTS; i++)
        room[i] = vector_slice(trial->columns[i], trial->types[i], row);
    return room;
}

static void assert_same(Type type, Vector a, Vector b) {
    const size_t size = kind_size(type.kind);
    for (size_t i = 0; i < type_items(type); i++) {
        assert_int_equal(a.nulls && a.nulls[i], b.nulls && b.nulls[i]);
        if (a.nulls && a.nulls[i])
            continue;
        if (type.kind == TYPE_STRING)
            assert_int_equal(bytes_compare(*(const Bytes *)a.values, *(const Bytes *)b.values), 0);
        else
            assert_memory_equal((const char *)a.values + i * size, (const char *)b.values + i * size, size);
    }
}

// `actual` is the result for one frame.
static void check_frame(Trial *trial, size_t frame, Vector actual) {
    const uint32_t rows = (uint32_t)(trial->ends[frame] - trial->begins[frame]);
    Vector room[MOST_ARGUMENTS];
    Vector result;
    Accumulator whole = start(trial, SOLE_GROUP);
    assert_true(accumulator_update(&whole, NULL, rows_from(trial, trial->begins[frame], room), rows));
    assert_true(accumulator_results(&whole, SOLE_GROUP, 1, &result));
    assert_same(whole.result, actual, result);

    uint32_t ids[ROWS];
    for (size_t i = 0; i < rows; i++)
        ids[i] = 1 + (uint32_t)(draw() % PARTS);
    Accumulator parts = start(trial, PARTS);
    accumulator_reset(&whole);
    assert_true(accumulator_update(&parts, ids, room, rows) && accumulator_partials(&parts, 1, PARTS, &result));
    assert_true(accumulator_cover(&whole, SOLE_GROUP) && accumulator_merge(&whole, NULL, result, PARTS));
    assert_true(accumulator_results(&whole, SOLE_GROUP, 1, &result));
    assert_same(whole.result, actual, result);
    accumulator_free(&whole);
    accumulator_free(&parts);
}

static void check_slide(Trial *trial, Accumulator *accumulator) {
    for (size_t first = 0; first < FRAMES; first += FRAMES_A_CALL) {
        const uint64_t begin = first ? trial->begins[first - 1] : 0;
        const uint64_t end = first ? trial->ends[first - 1] : 0;
        Vector leaving[MOST_ARGUMENTS];
        Vector entering[MOST_ARGUMENTS];
        const Slide slide = {.begin = begin,
                             .end = end,
                             .leaving = rows_from(trial, begin, leaving),
                             .entering = rows_from(trial, end, entering),
                             .leaving_rows = (uint32_t)(ROWS - begin),
                             .entering_rows = (uint32_t)(ROWS - end),
                             .begins = trial->begins + first,
                             .ends = trial->ends + first,
                             .steps = FRAMES_A_CALL};
        Vector results;
        const bool is_silent = first == FRAMES_A_CALL;
        assert_true(accumulator_slide(accumulator, &slide, is_silent ? NULL : &results));
        for (size_t step = 0; !is_silent && step < FRAMES_A_CALL; step++)
            check_frame(trial, first + step, vector_slice(results, accumulator->result, step));
    }
}

static void check_choice(Trial *trial, Accumulator *accumulator) {
    static const uint8_t all_null[LONGEST_ARRAY] = {1, 1, 1};
    uint32_t begins[FRAMES];
    uint32_t ends[FRAMES];
    uint32_t chosen[FRAMES];
    for (size_t i = 0; i < FRAMES; i++) {
        begins[i] = (uint32_t)trial->begins[i];
        ends[i] = (uint32_t)trial->ends[i];
    }
    assert_true(accumulator_choose(accumulator, trial->columns, begins, ends, FRAMES, chosen));
    for (size_t i = 0; i < FRAMES; i++)
        check_frame(trial, i,
                    chosen[i] == NO_ROW_CHOSEN ? (Vector){trial->columns[0].values, all_null}
                                               : vector_slice(trial->columns[0], trial->types[0], chosen[i]));
}

static void check(AggregateFunction function, Type first, Type second, Flavour flavour) {
    static Column columns[MOST_ARGUMENTS];
    Trial trial = {.function = function, .types = {first, second}};
    context_init(&trial.ctx);
    for (size_t i = 0; i < MOST_ARGUMENTS; i++)
        trial.columns[i] = draw_column(&columns[i], trial.types[i], flavour);
    draw_frames(&trial);
    Accumulator accumulator = start(&trial, SOLE_GROUP);
    if (accumulator_slides(&accumulator))
        check_slide(&trial, &accumulator);
    else if (accumulator.items == 1)
        check_choice(&trial, &accumulator);
    accumulator_free(&accumulator);
    context_free(&trial.ctx);
}

static void all_ways_give_the_same_bits(void **state) {
    (void)state;
    const Type types[] = {scalar_type(TYPE_FLOAT64), scalar_type(TYPE_FLOAT32), scalar_type(TYPE_BOOL),
                          scalar_type(TYPE_INT16),   scalar_type(TYPE_INT64),   scalar_type(TYPE_UINT64),
                          scalar_type(TYPE_INT128),  scalar_type(TYPE_STRING),  plain_type(TYPE_FLOAT64, LONGEST_ARRAY),
                          plain_type(TYPE_INT16, 2), plain_type(TYPE_INT128, 2)};
    for (AggregateFunction function = 0; function < AGGREGATE_SOME_ROW; function++) {
        const AggregateInfo *info = aggregate_info(function);
        const size_t seconds = info->takes_pair ? COUNT_OF(types) : 1;
        for (size_t i = 0; !info->is_holistic && i < COUNT_OF(types) * seconds; i++) {
            const Type pair[] = {types[i / seconds], types[i % seconds]};
            const unsigned trials =
                !aggregate_overload(function, pair) ? 0 : FLAVOUR_COUNT * (info->takes_pair ? 1 : 6);
            for (unsigned trial = 0; trial < trials; trial++)
                check(function, pair[0], pair[1], trial % FLAVOUR_COUNT);
        }
    }
}

// Enough rows for bins to be laid out, to grow and to fill up. All terms of the group 1 are the worst for overflow.
static void bins_lose_nothing(void **state) {
    (void)state;
    enum { BATCHES = 1400, GROUPS = 40 };
    Trial trial = {.function = AGGREGATE_SUM, .types = {scalar_type(TYPE_FLOAT64)}};
    context_init(&trial.ctx);
    Accumulator binned = start(&trial, 1);
    Head heads[GROUPS + 1] = {0};
    Tails tails = {.arena.ctx = &trial.ctx};
    const SumColumn plain = {(char *)heads, COUNT_OF(heads), sizeof(Head), 0, &tails};
    for (uint32_t batch = 0; batch < BATCHES; batch++) {
        const uint32_t groups = (uint32_t)min_u64(2 + batch, GROUPS);
        uint32_t ids[BATCH_ROWS];
        double values[BATCH_ROWS];
        for (size_t i = 0; i < BATCH_ROWS; i++) {
            ids[i] = i % 16 ? 1 : 2 + (uint32_t)(draw() % (groups - 1));
            values[i] = ids[i] == 1 ? 2 - DBL_EPSILON : draw_float(batch < 100 ? batch % 2 : FAR_APART);
        }
        ids[0] = 2;
        values[0] = batch % 500 ? 0 : draw_float(EXTREME);
        assert_true(accumulator_cover(&binned, groups) &&
                    accumulator_update(&binned, ids, &(Vector){values, NULL}, BATCH_ROWS) &&
                    sums_add(&plain, ids, values, BATCH_ROWS));
    }
    assert_true(binned.bins[0].cells.size > 0);
    Vector results;
    assert_true(accumulator_results(&binned, 1, GROUPS, &results));
    for (size_t id = 1; id <= GROUPS; id++) {
        double expected = 0;
        assert_true(sum_divide(sum_in_column(&plain, id), 1, &expected));
        assert_memory_equal((const double *)results.values + id - 1, &expected, sizeof expected);
    }
    tails_free(&tails);
    accumulator_free(&binned);
    context_free(&trial.ctx);
}

static void a_tail_is_carried_before_it_overflows(void **state) {
    (void)state;
    Context ctx;
    context_init(&ctx);
    Tails tails = {.arena.ctx = &ctx};
    Head head = {0};
    const ExactSum sum = {&head, &tails, 0};
    assert_true(sum_add_term(sum, (Term){UINT64_MAX, 31}));
    tail_of(&tails, 0)->terms = INT32_MAX;
    assert_true(sum_add_term(sum, (Term){1, 31}));
    assert_int_equal(tail_of(&tails, 0)->terms, 0);
    double total = 0;
    assert_true(sum_divide(sum, 1, &total) && total == 0x1p95);
    tails_free(&tails);
    context_free(&ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_ways_give_the_same_bits),
        cmocka_unit_test(bins_lose_nothing),
        cmocka_unit_test(a_tail_is_carried_before_it_overflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
