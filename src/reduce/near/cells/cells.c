#include "reduce/near/cells/cells.h"

#include "base/budget.h"
#include "reduce/near/cells/hulls.h"
#include "reduce/near/index/index.h"

enum { SAMPLES_PER_CELL = 16, DIVIDED_AT = 8 };

// Cells in which a tree is searched are this many buckets' worth of all their rows. Where rows wander, they are that
// much of their right rows alone, since small ones have most of those at a border.
enum { TREE_CELL_BUCKETS = 4, WANDERING_CELL_BUCKETS = 16 };

typedef struct Division {
    uint32_t leaf;
    bool is_weighed;
    Cells *parts; // or NULL
} Division;

uint64_t heaviest_index(const Context *ctx) {
    return max_u64(budget_work_bytes(ctx) / 2, KIB);
}

CellSize cells_size(const Context *ctx, const NearSpec *spec, const uint64_t rows[2], const uint64_t bytes[2]) {
    const bool is_line = geometry_is_line(&spec->searched);
    const uint64_t buckets = is_line ? 1 : spec->wanders ? WANDERING_CELL_BUCKETS : TREE_CELL_BUCKETS;
    const uint64_t load = min_u64(min_u64(ctx->settings.bucket_bytes, UINT32_MAX) * buckets, heaviest_index(ctx) / 16);
    const bool has_guests = spec_tracks(spec, LEFT) || spec_tracks(spec, RIGHT);
    CellSize size = {.load = (double)load, .most = buckets_for(ctx, (double)UINT64_MAX, has_guests ? 8 : 2)};
    for (Side side = LEFT; side <= RIGHT; side++)
        if (side == spec->indexed || !(is_line || spec->wanders))
            size.row_loads[side] = (double)bytes[side] / (double)max_u64(rows[side], 1);
    return size;
}

bool cells_open(Cells *cells) {
    Context *ctx = cells->dealing->ctx;
    const NearSpec *spec = cells->dealing->spec;
    cells->divisions = allocate_zeroed(ctx, (size_t)cells->count + 1, sizeof *cells->divisions);
    bool going = cells->divisions && (!spec_uses_hulls(spec) || hulls_open(&cells->cuts));
    for (uint32_t node = 0; going && node < cells->cuts.count; node++)
        if (cuts_is_leaf(&cells->cuts, node) && cuts_targets(&cells->cuts)[node] != NO_TARGET)
            cells->divisions[cuts_targets(&cells->cuts)[node]].leaf = node;
    for (Side side = LEFT; side <= RIGHT; side++)
        for (Standing standing = RESIDENT; going && standing < STANDING_COUNT; standing++)
            going = partition_init(ctx, &cells->rows[side][standing],
                                   standing == RESIDENT ? spec->join.layouts[side] : spec->tagged[side],
                                   (uint32_t)max_u64(cells->count, 1), 0);
    return going;
}

static void free_parts(Division *division) {
    if (division->parts)
        cells_free(division->parts);
    free(division->parts);
    division->parts = NULL;
}

void cells_free(Cells *cells) {
    for (uint32_t i = 0; cells->divisions && i < cells->count; i++)
        free_parts(&cells->divisions[i]);
    free(cells->divisions);
    cells->divisions = NULL;
    cuts_free(&cells->cuts);
    for (Side side = LEFT; side <= RIGHT; side++)
        for (Standing standing = RESIDENT; standing < STANDING_COUNT; standing++)
            partition_free(&cells->rows[side][standing]);
}

static bool scatter(void *partition, const RowBatch *rows, const uint32_t *buckets) {
    return partition_scatter(partition, rows, buckets);
}

bool cell_filler_init(CellFiller *filler, Cells *cells, Side side, Standing standing) {
    Dealer dealer = {.deliver = scatter, .dealing = cells->dealing, .cuts = &cells->cuts, .side = side};
    *filler = (CellFiller){dealer, dealer, cells};
    filler->dealer.state = &cells->rows[side][standing];
    filler->dealer.guests = standing == RESIDENT ? &filler->guests.sink : NULL;
    filler->guests.state = &cells->rows[side][GUEST];
    return dealer_init(&filler->dealer, cells->count + 1) && dealer_init(&filler->guests, cells->count + 1);
}

void cell_filler_finish(CellFiller *filler) {
    const Dealer *dealer = &filler->dealer;
    if (spec_uses_hulls(dealer->dealing->spec) && dealer->side == RIGHT && dealer->guests)
        hulls_close(dealer->cuts);
    for (Standing standing = RESIDENT; standing < STANDING_COUNT; standing++)
        for (uint32_t bucket = 0; bucket < filler->cells->count; bucket++)
            store_seal(filler->cells->rows[dealer->side][standing].store, bucket);
}

void cell_filler_free(CellFiller *filler) {
    dealer_free(&filler->dealer);
    dealer_free(&filler->guests);
}

uint64_t cell_bytes(const NearCell *cell, Side side, Standing standing) {
    return store_bucket_bytes(cell->cells->rows[side][standing].store, cell->bucket);
}

static void count_rows(const NearCell *cell, uint64_t rows[2], uint64_t bytes[2]) {
    for (Side side = LEFT; side <= RIGHT; side++) {
        rows[side] = bytes[side] = 0;
        for (Standing standing = RESIDENT; standing < STANDING_COUNT; standing++) {
            const Partition *all = &cell->cells->rows[side][standing];
            bytes[side] += cell_bytes(cell, side, standing);
            rows[side] += all->rows ? cell_bytes(cell, side, standing) / (all->bytes / all->rows) : 0;
        }
    }
}

uint64_t cell_weight(const NearCell *cell) {
    const NearSpec *spec = cell->cells->dealing->spec;
    uint64_t rows[2];
    uint64_t bytes[2];
    count_rows(cell, rows, bytes);
    return bytes[spec->indexed] + rows[spec->indexed] * near_index_row_overhead(&spec->searched);
}

// Only the index has to fit, so only its side has a load here.
static bool cut_parts(const NearCell *cell, Cells *parts) {
    Context *ctx = parts->dealing->ctx;
    const NearSpec *spec = parts->dealing->spec;
    uint64_t rows[2];
    uint64_t bytes[2];
    count_rows(cell, rows, bytes);
    CellSize size = cells_size(ctx, spec, rows, bytes);
    size.row_loads[other_side(spec->indexed)] = 0;
    const uint64_t wanted =
        SAMPLES_PER_CELL * clamp_u64((uint64_t)((double)bytes[spec->indexed] / size.load), 4, size.most);
    Buffer sample = {0};
    bool going = cuts_init(ctx, &parts->cuts, &spec->dealt, cell->region, 0);
    for (Side side = LEFT; side <= RIGHT; side++)
        for (Standing standing = RESIDENT; going && standing < STANDING_COUNT; standing++)
            going = sample_reaches(spec, side, &cell->cells->rows[side][standing], cell->bucket, rows[side] / wanted,
                                   &sample);
    double copied = 0;
    going = going && cut_into_cells(&parts->cuts, spec, buffer_bytes(&sample), 0, &size, &parts->count, &copied);
    buffer_free(&sample);
    return going;
}

static bool is_heavy(const NearCell *cell) {
    const Dealing *dealing = cell->cells->dealing;
    uint64_t rows[2];
    uint64_t bytes[2];
    count_rows(cell, rows, bytes);
    return cell_weight(cell) > heaviest_index(dealing->ctx) ||
           (double)bytes[dealing->spec->indexed] >
               DIVIDED_AT * cells_size(dealing->ctx, dealing->spec, rows, bytes).load;
}

static bool divide(const NearCell *cell, Division *division) {
    division->parts = allocate_zeroed(cell->cells->dealing->ctx, 1, sizeof *division->parts);
    if (!division->parts)
        return false;
    division->parts->dealing = cell->cells->dealing;
    if (!cut_parts(cell, division->parts))
        return false;
    if (division->parts->count > 1)
        return cells_open(division->parts);
    free_parts(division);
    return true;
}

// With `is_first`, even where there are no rows, so that the hulls are closed.
static bool pass_down(const NearCell *cell, Cells *parts, bool is_first) {
    bool going = true;
    for (uint32_t i = 0; going && i < 2 * STANDING_COUNT; i++) {
        const Side side = i < STANDING_COUNT ? RIGHT : LEFT;
        const Standing standing = (Standing)(i % STANDING_COUNT);
        if (!cell_bytes(cell, side, standing) && !(is_first && i == 0))
            continue;
        CellFiller filler;
        going =
            cell_filler_init(&filler, parts, side, standing) &&
            partition_push_bucket(&cell->cells->rows[side][standing], cell->bucket, READ_CONSUME, &filler.dealer.sink);
        if (going)
            cell_filler_finish(&filler);
        cell_filler_free(&filler);
    }
    return going;
}

typedef struct {
    Pass pass;
    bool (*join)(void *state, const NearCell *cell);
    void *state;
} Walk;

// No row of a line's cell can wander if it is cut by the hash alone, so it need not be joined before the last pass.
static bool can_wait(const NearCell *cell) {
    const Dealing *dealing = cell->cells->dealing;
    return geometry_is_line(&dealing->spec->dealt) && !region_has_ends(cell->region, 1) &&
           cell_weight(cell) <= heaviest_index(dealing->ctx);
}

static bool join_and_drop(const Walk *walk, const NearCell *cell) {
    const NearSpec *spec = cell->cells->dealing->spec;
    uint64_t rows[2];
    uint64_t bytes[2];
    count_rows(cell, rows, bytes);
    if (walk->pass == PASS_HOME && can_wait(cell))
        return true;
    if (!walk->join(walk->state, cell))
        return false;
    const bool needs_foreign = join_makes_pairs(spec->join.kind) && !spec_chooses(spec);
    for (Side side = LEFT; side <= RIGHT; side++)
        for (Standing standing = RESIDENT; standing < STANDING_COUNT; standing++)
            if (walk->pass == PASS_HOME      ? side == LEFT
                : walk->pass == PASS_FOREIGN ? standing == FOREIGN && !needs_foreign
                                             : true)
                store_clear(cell->cells->rows[side][standing].store, cell->bucket);
    return progress_advance(cell->cells->dealing->ctx, walk->pass == PASS_FOREIGN ? 0 : rows[LEFT] + rows[RIGHT]);
}

// A part that keeps nearly all the weight would not divide next time either.
static bool walk_cells(const Walk *walk, Cells *cells, uint64_t heaviest_to_divide) {
    for (uint32_t bucket = 0; bucket < cells->count; bucket++) {
        Division *division = &cells->divisions[bucket];
        const NearCell cell = {cells, bucket, cuts_region(&cells->cuts, division->leaf)};
        if (walk->pass == PASS_FOREIGN && !cell_bytes(&cell, LEFT, FOREIGN) && !cell_bytes(&cell, RIGHT, FOREIGN))
            continue;
        const uint64_t weight = cell_weight(&cell);
        const bool is_first = !division->is_weighed;
        division->is_weighed = true;
        if (is_first && weight < heaviest_to_divide && is_heavy(&cell) && !divide(&cell, division))
            return false;
        if (division->parts ? !pass_down(&cell, division->parts, is_first) ||
                                  !walk_cells(walk, division->parts, is_first ? weight - weight / 16 : UINT64_MAX)
                            : !join_and_drop(walk, &cell))
            return false;
        if (walk->pass == PASS_LAST)
            free_parts(division);
    }
    return true;
}

bool cells_walk(Cells *cells, Pass pass, bool (*join)(void *state, const NearCell *cell), void *state) {
    return walk_cells(&(Walk){pass, join, state}, cells, UINT64_MAX);
}
