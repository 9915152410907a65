// Finds the order that a table already has (stages/clustering.h), in two steps.
//
// A scan glances at the columns that stages above it have as keys. If one ascends at the start, middle and end of every
// slice, the ranks move their borders forward to where its value changes. That is cheap, and harmless if the glance has
// misled. Only a stage that wants to rely on the order has it proven, by reading all of that one column. A statement
// does both at most once for a column, so scans of one table get the same slices.
#include "data/key.h"
#include "exec/order/run_watch.h"
#include "exec/producer.h"
#include "optimize/estimate/leaf.h"
#include "shuffle/comm.h"

// Shuffling fewer rows than this is as quick as looking at them.
enum { FEWEST_ROWS_PER_RANK = 1 << 14, GLANCED_ROWS = 128 };

// A border moves by at most this part of a slice, so the ranks' loads stay even.
enum { FARTHEST_MOVE_DIVISOR = 4 };

ColumnIds order_wanted_of_input(const Producer *producer, uint32_t i) {
    const Stage *stage = producer->stage;
    const Map *map = producer->map;
    ColumnIds wanted = {0};
    const bool is_join = stage && stage->kind == STAGE_JOIN;
    if (map->node->varies || (stage ? !is_join && stage->inputs[i].need != NEED_GROUPS : map->kind == MAP_CONCAT))
        return wanted;
    // On one rank a join has no shuffle to spare.
    for (uint32_t key = 0; stage && (!is_join || producer->run->ctx->ranks > 1) && key < stage->inputs[i].key_count;
         key++) {
        const Expr *column = ordered_column(stage->inputs[i].keys[key]);
        if (column)
            column_ids_add(&wanted, column->column);
    }
    const Schema *below = &(stage ? stage->inputs[i].map : map->inputs[i])->node->schema;
    for (uint32_t above = 0; above < producer->wanted.count; above++) {
        const ColumnId id = producer->wanted.ids[above];
        const Expr *source =
            map->kind == MAP_PROJECT ? ordered_column(map->node->exprs[schema_position(&map->node->schema, id)]) : NULL;
        if (schema_has(below, source ? source->column : id) && (source || map->kind != MAP_PROJECT))
            column_ids_add(&wanted, source ? source->column : id);
    }
    return wanted;
}

static TypeKind kind_of(const Slicing *slicing) {
    const Schema *columns = &slicing->scan->scan.columns;
    return columns->fields[schema_position(columns, slicing->column)].type.kind;
}

static uint32_t stored_column(const Node *scan, ColumnId column) {
    return scan->scan.projection->columns[schema_position(&scan->scan.columns, column)];
}

static Slicing *find_known(const Run *run, const Node *scan, ColumnId column) {
    Slicing *known = run->statement->slicings;
    while (known && !(known->scan->scan.table == scan->scan.table && leaf_rows(known->scan) == leaf_rows(scan) &&
                      stored_column(known->scan, known->column) == stored_column(scan, column)))
        known = known->next;
    return known;
}

// Finds the first row whose key differs from that of the first that it gets.
typedef struct {
    Sink sink;
    TypeKind kind;
    uint64_t rows; // before that row
    int64_t key;   // of the first row, and then of that one
    bool is_found;
} ChangeFinder;

static bool find_change(Sink *sink, const Batch *batch) {
    ChangeFinder *finder = (ChangeFinder *)sink;
    int64_t room[BATCH_ROWS];
    const int64_t *keys = keys_widen(batch->columns->values, finder->kind, batch->rows, room);
    for (uint32_t i = 0; i < batch->rows && !finder->is_found; i++) {
        finder->is_found = finder->rows > 0 && keys[i] != finder->key;
        finder->key = keys[i];
        finder->rows += !finder->is_found;
    }
    return !finder->is_found;
}

// What one rank has seen of its slice.
typedef struct {
    uint64_t is_likely;
    uint64_t start;
    int64_t first_key;
    int64_t last_key;
} Glance;

static Glance glance(Run *run, const Slicing *slicing) {
    const Context *ctx = run->ctx;
    const uint64_t first = share_start(leaf_rows(slicing->scan), ctx->rank, ctx->ranks);
    const uint64_t end = share_start(leaf_rows(slicing->scan), ctx->rank + 1, ctx->ranks);
    const uint64_t some = min_u64(GLANCED_ROWS, (end - first) / 3);
    const uint64_t middle = first + (end - first - some) / 2;
    const RowRange runs[] = {{first, first + some}, {middle, middle + some}, {end - some, end}};
    RunWatch watch = run_watch_for(kind_of(slicing));
    if (!some || !scan_peek(run->arena, slicing->scan, slicing->column, runs, COUNT_OF(runs), &watch.sink) ||
        watch.is_broken)
        return (Glance){0};
    if (ctx->rank == 0)
        return (Glance){true, 0, watch.first, watch.last};
    ChangeFinder finder = {.sink = {find_change}, .kind = watch.kind};
    const RowRange border = {first - 1, first + (end - first) / FARTHEST_MOVE_DIVISOR + 1};
    const bool is_read = scan_peek(run->arena, slicing->scan, slicing->column, &border, 1, &finder.sink);
    return (Glance){is_read && finder.is_found, border.first + finder.rows, finder.key, watch.last};
}

// Collective.
static Slicing *look_at(Run *run, const Node *scan, ColumnId column) {
    Context *ctx = run->ctx;
    Arena *arena = run->statement->arena;
    Slicing *slicing = ARENA_NEW(arena, Slicing, 1);
    uint64_t *starts = ARENA_NEW(arena, uint64_t, (size_t)ctx->ranks + 1);
    int64_t *first_keys = ARENA_NEW(arena, int64_t, ctx->ranks);
    if (!slicing || !starts || !first_keys)
        return NULL;
    *slicing = (Slicing){scan, column, starts, first_keys, .proof = ORDER_LIKELY, .next = run->statement->slicings};
    run->statement->slicings = slicing;
    const Glance own = glance(run, slicing);
    Buffer gathered = {0};
    const bool is_shared = comm_gather_all(ctx, (Bytes){(const char *)&own, sizeof own}, &gathered);
    const Glance *all = (const Glance *)gathered.data;
    for (uint32_t rank = 0; is_shared && rank < ctx->ranks; rank++) {
        starts[rank] = all[rank].start;
        first_keys[rank] = all[rank].first_key;
        if (!all[rank].is_likely || (rank > 0 && all[rank - 1].last_key >= all[rank].first_key))
            slicing->proof = ORDER_REFUTED;
    }
    starts[ctx->ranks] = leaf_rows(scan);
    buffer_free(&gathered);
    return is_shared ? slicing : NULL;
}

bool order_cut_slices(Producer *scan) {
    Run *run = scan->run;
    const Node *table = scan->map->scan;
    const Use use = run->ctx->settings.order;
    if (use == USE_OFF || (use == USE_AUTO && leaf_rows(table) / run->ctx->ranks < FEWEST_ROWS_PER_RANK))
        return true;
    for (uint32_t i = 0; i < scan->wanted.count; i++) {
        const ColumnId column = scan->wanted.ids[i];
        if (!scan_can_peek(table, column))
            continue;
        Slicing *slicing = find_known(run, table, column);
        if (!slicing && !(slicing = look_at(run, table, column)))
            return false;
        if (slicing->proof != ORDER_REFUTED) {
            scan->properties.clustering = (Clustering){slicing, {{column}, 1}, true};
            break;
        }
    }
    return true;
}

bool order_prove(Run *run, Slicing *slicing) {
    Context *ctx = run->ctx;
    if (slicing->proof != ORDER_LIKELY)
        return true;
    const RowRange slice = {slicing->starts[ctx->rank], slicing->starts[ctx->rank + 1]};
    RunWatch watch = run_watch_for(kind_of(slicing));
    progress_begin(ctx, "checking the order of a table", slice.end - slice.first);
    const bool holds = scan_peek(run->arena, slicing->scan, slicing->column, &slice, 1, &watch.sink) &&
                       !watch.is_broken && watch.first == slicing->first_keys[ctx->rank] &&
                       (ctx->rank + 1 == ctx->ranks || watch.last < slicing->first_keys[ctx->rank + 1]);
    uint64_t findings[] = {!holds, run_watch_longest(&watch)};
    if (!comm_max(ctx, findings, COUNT_OF(findings)))
        return false;
    slicing->proof = findings[0] ? ORDER_REFUTED : ORDER_PROVEN;
    slicing->longest_run = findings[1];
    return true;
}
