#include "unit.h"

#include "base/hash.h"
#include "reduce/sort/best_rows.h"
#include "reduce/sort/first_rows.h"
#include "reduce/sort/sort.h"
#include "shuffle/ranges.h"

#include <math.h>

enum { ROWS = 3000, KEYS = 3, MOST_ITEMS = 2, TEXT_ROOM = 48, RANKS = 7 };

// Key columns of random types, and then each row's number.
typedef struct {
    Context ctx;
    Arena arena;
    uint64_t draws;
    Field fields[KEYS + 1];
    Vector columns[KEYS + 1];
    SortKey keys[KEYS];
    SortOrder order;
} Table;

static uint64_t draw(Table *table) {
    const uint64_t hash = hash_word(hash_word(hash_start(0), table->draws++), 1);
    return hash_word(hash, 2);
}

static Bytes random_text(Table *table) {
    char *text = arena_bytes(&table->arena, TEXT_ROOM);
    const size_t common = draw(table) % 3 * 14;
    const size_t size = common + draw(table) % 10;
    for (size_t i = 0; i < size; i++)
        text[i] = "a\0\t\xff"[i < common ? 0 : draw(table) % 4];
    return (Bytes){text, size};
}

static void random_item(Table *table, TypeKind kind, bool few, char *item) {
    static const uint64_t words[] = {0, 1, UINT64_MAX, INT64_MAX, (uint64_t)INT64_MIN};
    static const double reals[] = {0.0, -0.0, (double)NAN, -(double)NAN, (double)INFINITY, -(double)INFINITY, -1e-40};
    uint64_t bits[2];
    for (size_t i = 0; i < 2; i++)
        bits[i] = few || draw(table) % 8 == 0 ? words[draw(table) % COUNT_OF(words)] : draw(table) >> draw(table) % 64;
    const double real = few ? reals[draw(table) % COUNT_OF(reals)] : (double)(int64_t)bits[0];
    if (kind == TYPE_STRING)
        *(Bytes *)item = random_text(table);
    else if (kind == TYPE_FLOAT32)
        *(float *)item = (float)real;
    else if (kind == TYPE_FLOAT64)
        *(double *)item = real;
    else if (kind == TYPE_BOOL)
        *item = (char)(bits[0] & 1);
    else
        memcpy(item, bits, kind_size(kind));
}

static void make_table(Table *table, uint32_t seed) {
    *table = (Table){.arena = {.ctx = &table->ctx}, .draws = (uint64_t)seed << 32};
    context_init(&table->ctx);
    for (uint32_t key = 0; key < KEYS; key++) {
        const TypeKind kind = (TypeKind)(TYPE_BOOL + (key ? draw(table) : seed) % TYPE_STRING);
        const Type type = plain_type(kind, kind != TYPE_STRING && draw(table) % 4 == 0 ? MOST_ITEMS : 0);
        const bool nullable = draw(table) % 2;
        const bool few = draw(table) % 2;
        char *values = arena_allocate(&table->arena, ROWS, type_size(type));
        uint8_t *nulls = ARENA_NEW(&table->arena, uint8_t, ROWS * type_items(type));
        for (size_t i = 0; i < ROWS * type_items(type); i++) {
            random_item(table, kind, few, values + i * kind_size(kind));
            nulls[i] = draw(table) % 5 == 0;
        }
        table->fields[key] = (Field){.id = key, .type = type, .nullable = nullable};
        table->columns[key] = (Vector){values, nullable ? nulls : NULL};
        table->keys[key] = (SortKey){.column = key, .descending = draw(table) % 2};
        table->keys[key].nulls_first = draw(table) % 2;
    }
    uint32_t *numbers = ARENA_NEW(&table->arena, uint32_t, ROWS);
    for (uint32_t i = 0; i < ROWS; i++)
        numbers[i] = i;
    table->fields[KEYS] = (Field){.id = KEYS, .type = scalar_type(TYPE_UINT32)};
    table->columns[KEYS] = (Vector){numbers, NULL};
    table->order = sort_order(row_layout(&table->arena, &(Schema){table->fields, KEYS + 1}, 0), table->keys,
                              (uint32_t)(1 + draw(table) % KEYS));
}

// The columns past the table's own keys then ascend, and the rows' numbers come last.
static void settle_ties(Table *table) {
    for (uint32_t key = table->order.key_count; key < KEYS; key++)
        table->keys[key] = (SortKey){.column = key};
    assert_true(sort_settle_ties(&table->arena, &table->order));
}

static void free_table(Table *table) {
    assert_false(failed(&table->ctx));
    assert_int_equal(table->ctx.pages.bytes_in_use, 0);
    arena_free(&table->arena);
    context_free(&table->ctx);
}

#define COMPARE_AS(Item)                                                                                               \
    ((((const Item *)values)[a] > ((const Item *)values)[b]) - (((const Item *)values)[a] < ((const Item *)values)[b]))

static int compare_reals(double a, double b) {
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a > b) - (a < b);
}

static int compare_items(TypeKind kind, const void *values, size_t a, size_t b) {
    switch (kind) {
    case TYPE_INT8: return COMPARE_AS(int8_t);
    case TYPE_INT16: return COMPARE_AS(int16_t);
    case TYPE_INT32: return COMPARE_AS(int32_t);
    case TYPE_INT64: return COMPARE_AS(int64_t);
    case TYPE_INT128: return COMPARE_AS(int128);
    case TYPE_UINT16: return COMPARE_AS(uint16_t);
    case TYPE_UINT32: return COMPARE_AS(uint32_t);
    case TYPE_UINT64: return COMPARE_AS(uint64_t);
    case TYPE_FLOAT32: return compare_reals((double)((const float *)values)[a], (double)((const float *)values)[b]);
    case TYPE_FLOAT64: return compare_reals(((const double *)values)[a], ((const double *)values)[b]);
    case TYPE_STRING: return bytes_compare(((const Bytes *)values)[a], ((const Bytes *)values)[b]);
    default: return COMPARE_AS(uint8_t);
    }
}

static int compare_keys(const Table *table, uint32_t count, size_t a_row, size_t b_row) {
    for (uint32_t key = 0; key < count; key++) {
        const Type type = table->fields[key].type;
        const Vector column = table->columns[key];
        for (size_t item = 0; item < type_items(type); item++) {
            const size_t a = a_row * type_items(type) + item;
            const size_t b = b_row * type_items(type) + item;
            int order = compare_items(type.kind, column.values, a, b) * (table->keys[key].descending ? -1 : 1);
            if (column.nulls && (column.nulls[a] || column.nulls[b]))
                order = (column.nulls[a] - column.nulls[b]) * (table->keys[key].nulls_first ? -1 : 1);
            if (order)
                return order;
        }
    }
    return 0;
}

static int compare_rows(const Table *table, size_t a, size_t b) {
    if (!table->order.tie_count)
        return compare_keys(table, table->order.key_count, a, b);
    const int order = compare_keys(table, KEYS, a, b);
    return order ? order : (a > b) - (a < b);
}

static void push_table(const Table *table, Sink *sink) {
    enum { STEP = 250 };
    for (size_t first = 0; first < ROWS; first += STEP) {
        Vector columns[KEYS + 1];
        for (size_t i = 0; i <= KEYS; i++)
            columns[i] = vector_slice(table->columns[i], table->fields[i].type, first);
        assert_true(sink->push(sink, &(Batch){columns, STEP}));
    }
}

static void push_rows(Table *table, RowSink *sink) {
    Encoder encoder = encoder_for(&table->ctx, table->order.layout, sink);
    push_table(table, &encoder.sink);
    encoder_free(&encoder);
}

// Notes the numbers of the rows that it gets, and their ranks if it has ranges.
typedef struct {
    RowSink sink;
    const Table *table;
    RankRanges *ranges;
    uint32_t count;
    uint32_t numbers[ROWS];
    uint32_t ranks[ROWS];
    bool seen[ROWS];
} Recorder;

static bool record(RowSink *sink, const RowBatch *batch) {
    Recorder *recorder = (Recorder *)sink;
    if (recorder->ranges)
        ranges_choose(recorder->ranges, batch, recorder->ranks + recorder->count);
    for (uint32_t i = 0; i < batch->count; i++) {
        const uint32_t number = load_length(batch->rows[i] + recorder->table->order.layout->slots[KEYS].offset);
        assert_false(recorder->seen[number]);
        recorder->seen[number] = true;
        recorder->numbers[recorder->count++] = number;
    }
    return true;
}

static SortedKeys sample_table(Table *table, uint64_t most) {
    KeySample sample = key_sample_for(&table->ctx, &table->order, most, NULL);
    if (most == ROWS)
        key_sample_restart_whole(&sample);
    push_rows(table, &sample.sink);
    assert_in_range(sample.count, most / 2, most);
    Buffer list = {0};
    SortedKeys sorted;
    const Bytes keys = {arena_copy(&table->arena, sample.keys.data, sample.keys.size), sample.keys.size};
    assert_true(keys_sort(&table->ctx, keys, &list, &sorted));
    sorted.keys = (const SpelledKey *const *)arena_copy(&table->arena, list.data, list.size);
    buffer_free(&list);
    key_sample_free(&sample);
    return sorted;
}

static void sort_table(Table *table, Recorder *sorted) {
    *sorted = (Recorder){.sink = {record}, .table = table};
    RangeBuckets buckets;
    Partition partition;
    assert_true(range_buckets_init(&table->arena, &buckets, &table->order, sample_table(table, 64), 64 * KIB));
    assert_true(partition_init(&table->ctx, &partition, table->order.layout, buckets.count, 0));
    buckets.partition = &partition;
    push_rows(table, &buckets.sink);
    assert_true(reduce_sort(&buckets, &sorted->sink));
    assert_int_equal(store_bytes(partition.store), 0);
    partition_free(&partition);
    assert_int_equal(sorted->count, ROWS);
}

static void rows_of_every_type_come_out_in_order(void **state) {
    (void)state;
    static const uint64_t bucket_bytes[] = {1, 2 * KIB, MIB};
    for (uint32_t seed = 0; seed < 390; seed++) {
        Table table;
        Recorder sorted;
        make_table(&table, seed);
        if (seed % 3 == 0)
            settle_ties(&table);
        table.ctx.settings.bucket_bytes = bucket_bytes[seed % 10 ? 1 + seed % 2 : 0];
        sort_table(&table, &sorted);
        for (size_t i = 1; i < ROWS; i++)
            assert_true(compare_rows(&table, sorted.numbers[i - 1], sorted.numbers[i]) <= 0);
        free_table(&table);
    }
}

static void the_best_rows_are_kept(void **state) {
    (void)state;
    static const uint32_t limits[] = {1, 10, 700, ROWS};
    for (uint32_t seed = 0; seed < 260; seed++) {
        Table table;
        Recorder sorted;
        make_table(&table, seed);
        sort_table(&table, &sorted);
        const uint32_t wanted = limits[seed % COUNT_OF(limits)];
        const bool cramped = seed % 3 == 0;
        if (cramped)
            table.ctx.settings.bucket_bytes = 64 << seed % 7;
        Recorder kept = {.sink = {record}, .table = &table};
        BestRows best;
        assert_true(best_rows_init(&table.ctx, &best, &table.order, wanted, &kept.sink));
        push_table(&table, &best.sink);
        assert_true(best_rows_finish(&best));
        best_rows_free(&best);
        const uint32_t last = sorted.numbers[wanted - 1];
        uint32_t good = 0;
        for (uint32_t row = 0; row < ROWS; row++) {
            assert_true(kept.seen[row] || compare_rows(&table, row, last) >= 0);
            good += kept.seen[row] && compare_rows(&table, row, last) <= 0;
        }
        assert_true(good >= wanted);
        assert_true(cramped || kept.count == wanted);
        free_table(&table);
    }
}

static void ranks_get_even_ranges_however_keys_repeat(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 130; seed++) {
        Table table;
        Recorder sorted;
        make_table(&table, seed);
        if (seed % 2)
            settle_ties(&table);
        sort_table(&table, &sorted);
        table.ctx.ranks = RANKS;
        RankRanges ranges;
        assert_true(ranges_init(&table.arena, &ranges, &table.order, sample_table(&table, ROWS)));
        Recorder routed = {.sink = {record}, .table = &table, .ranges = &ranges};
        push_rows(&table, &routed.sink);
        uint32_t loads[RANKS] = {0};
        uint32_t floor = 0; // the highest rank of a smaller key
        uint32_t highest = 0;
        for (size_t i = 0; i < ROWS; i++) {
            const uint32_t rank = routed.ranks[sorted.numbers[i]];
            if (i && compare_rows(&table, sorted.numbers[i - 1], sorted.numbers[i]))
                floor = highest;
            assert_in_range(rank, floor, RANKS - 1);
            highest = (uint32_t)max_u64(highest, rank);
            loads[rank]++;
        }
        for (size_t rank = 0; rank < RANKS; rank++)
            assert_in_range(loads[rank], ROWS / RANKS * 3 / 4, ROWS / RANKS * 5 / 4);
        free_table(&table);
    }
}

// The digits of a string's first seven bytes, or of an array's first item, do not tell which rows come first.
static bool first_digit_decides(const Table *table, uint32_t key) {
    const Type type = table->fields[key].type;
    return type.kind != TYPE_STRING && !type.length && type_size(type) < WORD;
}

static void the_first_rows_of_each_group_are_kept(void **state) {
    (void)state;
    static const uint32_t lasts[] = {1, 2, 3, 50, 700};
    for (uint32_t seed = 0; seed < 390; seed++) {
        Table table;
        Recorder sorted;
        make_table(&table, seed);
        const uint32_t keys = table.order.key_count;
        const GroupCut cut = {lasts[seed % COUNT_OF(lasts)], (uint32_t)(draw(&table) % keys), (Numbering)(seed % 3)};
        settle_ties(&table);
        sort_table(&table, &sorted);
        const bool cramped = seed % 4 == 0;
        if (cramped)
            table.ctx.settings.work_bytes = KIB << seed % 7;
        Recorder kept = {.sink = {record}, .table = &table};
        FirstRows first;
        assert_true(first_rows_init(&table.arena, &first, &table.order, cut, &kept.sink));
        push_table(&table, &first.sink);
        assert_true(first_rows_finish(&first));
        first_rows_free(&first);
        const bool is_exact =
            !cramped && (cut.numbering == NUMBER_ROWS ||
                         (cut.last <= 3 && keys == cut.group_count + 1 && first_digit_decides(&table, keys - 1) &&
                          (cut.group_count != 1 || first_digit_decides(&table, 0))));
        uint64_t numbers[NUMBER_DENSE_RANKS + 1] = {0};
        for (size_t i = 0; i < ROWS; i++) {
            const uint32_t row = sorted.numbers[i];
            const bool starts = i == 0 || compare_keys(&table, cut.group_count, sorted.numbers[i - 1], row);
            if (starts)
                memset(numbers, 0, sizeof numbers);
            numbers[NUMBER_ROWS]++;
            if (starts || compare_keys(&table, keys, sorted.numbers[i - 1], row)) {
                numbers[NUMBER_RANKS] = numbers[NUMBER_ROWS];
                numbers[NUMBER_DENSE_RANKS]++;
            }
            assert_true(numbers[cut.numbering] <= cut.last ? kept.seen[row] : !kept.seen[row] || !is_exact);
        }
        free_table(&table);
    }
}

static void rows_in_order_are_noticed_and_their_ties_settled(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 130; seed++) {
        Table table;
        make_table(&table, seed);
        const SortOrder by_keys = table.order;
        settle_ties(&table);
        Sorter sorter = sorter_for(&table.ctx, &by_keys);
        OrderWatch before = order_watch_for(&table.ctx, &table.order, &sorter.sink);
        push_rows(&table, &before.sink);
        assert_false(before.is_in_order);

        Recorder settled = {.sink = {record}, .table = &table};
        TieSorter ties = tie_sorter_for(&table.ctx, &table.order, &settled.sink);
        OrderWatch after = order_watch_for(&table.ctx, &table.order, &ties.sink);
        assert_true(sorter_sort(&sorter) && sorter_push(&sorter, ROWS, &after.sink) && tie_sorter_finish(&ties));
        assert_true(after.is_in_order);
        assert_int_equal(settled.count, ROWS);
        uint32_t first_run = 1;
        bool has_ties = false;
        for (uint32_t i = 1; i < ROWS; i++) {
            assert_true(compare_rows(&table, settled.numbers[i - 1], settled.numbers[i]) < 0);
            const bool tie = !compare_keys(&table, by_keys.key_count, settled.numbers[i - 1], settled.numbers[i]);
            first_run += tie && first_run == i;
            has_ties |= tie;
        }
        assert_int_equal(after.first_run.rows, first_run);
        assert_int_equal(after.has_ties, has_ties);
        order_watch_free(&before);
        order_watch_free(&after);
        tie_sorter_free(&ties);
        sorter_free(&sorter);
        free_table(&table);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_of_every_type_come_out_in_order),
        cmocka_unit_test(the_best_rows_are_kept),
        cmocka_unit_test(the_first_rows_of_each_group_are_kept),
        cmocka_unit_test(rows_in_order_are_noticed_and_their_ties_settled),
        cmocka_unit_test(ranks_get_even_ranges_however_keys_repeat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
