// In each cell the rows of one side are indexed, and those of the other search the index. It gives the pairs whose
// extents overlap, and the join's whole condition decides. Pairs go out at once. A tracked resident is given alone, or
// not, once it has met all rows of its cell; a guest that found a partner gets a reply.
//
// Foreign guests must have their replies before the result is produced, so a pass of their own comes first. It makes no
// pairs, and they are untracked in the last pass.
//
// A cell that could not be cut down to the budget is indexed in blocks, each of which all the searching rows meet.
// Tracked ones then become guests, as if the blocks were cells.
#include "reduce/near/join/joiner.h"

#include "reduce/near/join/chooser.h"
#include "reduce/near/join/query_bins.h"
#include "reduce/near/join/shade.h"

enum { ALL_STANDINGS = (1 << STANDING_COUNT) - 1, LOCAL_STANDINGS = 1 << RESIDENT | 1 << GUEST, GROWTH = 4 };

// One meeting of rows in a cell. The masks have a bit for each standing.
typedef struct {
    uint32_t takes[2];   // by side
    uint32_t settles[2]; // by side: the tracked rows whose fate it decides
    bool gives_pairs;
} Meeting;

typedef struct {
    RowSink sink;
    NearJoiner *joiner;
} Port;

struct NearJoiner {
    Trial trial; // first, so that its candidates lead back here
    Dealing *dealing;
    Queries queries;
    QueryBins bins; // of a stream
    Shade shade;
    Chooser chooser;
    RowSink *replies;
    Port builder, loner;
    Side lone_side;
    Pass pass;
    const NearCell *cell; // NULL for a stream
    Meeting meeting;
    Standing adding, searching;
    bool has_blocks;
    uint32_t item_ends[STANDING_COUNT]; // in the index, which has the standings in turn
    Buffer items_matched;               // a flag for each, if any is settled
    uint32_t queries_matched[ROW_BATCH];
};

static Side searching_side(const NearJoiner *joiner) {
    return other_side(joiner->trial.spec->indexed);
}

static bool settles_queries(const NearJoiner *joiner) {
    return joiner->meeting.settles[searching_side(joiner)] >> joiner->searching & 1;
}

static bool settles_items(const NearJoiner *joiner) {
    return joiner->meeting.settles[joiner->trial.spec->indexed] != 0;
}

static bool take_pairs(NearJoiner *joiner) {
    Trial *trial = &joiner->trial;
    const Candidates *candidates = &trial->candidates;
    if (!trial_test(trial, NULL))
        return false;
    for (size_t i = 0, count = settles_queries(joiner) ? candidates->count : 0; i < count; i++)
        joiner->queries_matched[candidates->queries[i]] = 1;
    char *flags = joiner->items_matched.data;
    for (size_t i = 0, count = settles_items(joiner) ? candidates->count : 0; i < count; i++)
        flags[candidates->items[i]] = 1;
    return !joiner->meeting.gives_pairs ||
           (trial_drop_repeats(trial, NULL) &&
            decoder_push_pairs(&trial->output, trial->rows[LEFT], trial->rows[RIGHT], candidates->count));
}

static bool take_candidates(Candidates *candidates) {
    NearJoiner *joiner = (NearJoiner *)candidates;
    const bool taken =
        !candidates->count || (spec_chooses(joiner->trial.spec) ? chooser_take(&joiner->chooser) : take_pairs(joiner));
    candidates->count = 0;
    return taken;
}

static bool settle(NearJoiner *joiner, Side side, Standing standing, const RowBatch *rows, const uint32_t *matched) {
    const bool gives_matched = standing != RESIDENT || joiner->trial.spec->join.kind == JOIN_SEMI;
    RowBatch picked;
    rows_pick(rows, matched, gives_matched ? MARK_NONZERO : MARK_ZERO, &picked);
    if (standing == RESIDENT)
        return trial_give_alone(&joiner->trial, side, &picked);
    uint64_t tickets[ROW_BATCH];
    for (uint32_t i = 0; i < picked.count; i++)
        tickets[i] = tag_of(picked.rows[i]).ticket;
    return rows_push_span(joiner->trial.spec->tickets, (Bytes){(const char *)tickets, picked.count * sizeof *tickets},
                          joiner->replies);
}

// Where one partner is enough, a query asks for a few candidates, and for more only if none of them passed.
static bool pair_slice(NearJoiner *joiner, const Slice *slice) {
    const bool one_is_enough = !joiner->meeting.gives_pairs && !settles_items(joiner);
    uint32_t queries[ROW_BATCH];
    uint32_t stopped[ROW_BATCH];
    Search search = {
        one_is_enough ? SEEK_SOME : SEEK_ALL, 1, slice->extents, slice->groups, queries, .stopped = stopped};
    search.count = pick_marked(slice->groups, MARK_NONZERO, NULL, slice->rows->count, queries);
    memset(joiner->queries_matched, 0, slice->rows->count * sizeof *joiner->queries_matched);
    for (; search.count; search.most = (uint32_t)min_u64((uint64_t)search.most * GROWTH, INT32_MAX)) {
        if (!near_index_search(&joiner->trial.index, &search, &joiner->trial.candidates))
            return false;
        uint32_t marks[ROW_BATCH];
        for (size_t i = 0; one_is_enough && i < search.count; i++)
            marks[i] = stopped[queries[i]] & ~joiner->queries_matched[queries[i]];
        search.count = one_is_enough ? pick_marked(marks, MARK_NONZERO, queries, search.count, queries) : 0;
    }
    return !settles_queries(joiner) ||
           settle(joiner, searching_side(joiner), joiner->searching, slice->rows, joiner->queries_matched);
}

static bool search_slice(void *state, const Slice *slice) {
    NearJoiner *joiner = state;
    joiner->trial.slice = slice;
    return spec_chooses(joiner->trial.spec) ? chooser_search(&joiner->chooser, joiner->searching != RESIDENT)
                                            : pair_slice(joiner, slice);
}

static bool settle_items(NearJoiner *joiner) {
    const Side side = joiner->trial.spec->indexed;
    uint32_t item = 0;
    for (Standing standing = RESIDENT; standing < STANDING_COUNT; standing++)
        while (item < joiner->item_ends[standing]) {
            RowBatch rows;
            uint32_t matched[ROW_BATCH];
            rows_set_count(&rows, (uint32_t)min_u64(ROW_BATCH, joiner->item_ends[standing] - item));
            for (uint32_t i = 0; i < rows.count; i++, item++) {
                rows.rows[i] = row_list_at(&joiner->trial.index.rows, item);
                matched[i] = (uint32_t)joiner->items_matched.data[item];
            }
            if (joiner->meeting.settles[side] >> standing & 1 && !settle(joiner, side, standing, &rows, matched))
                return false;
        }
    return true;
}

static bool search_block(NearJoiner *joiner) {
    Trial *trial = &joiner->trial;
    const Side side = searching_side(joiner);
    if (settles_items(joiner)) {
        if (!buffer_reserve(trial->ctx, &joiner->items_matched, trial->index.rows.count))
            return false;
        memset(joiner->items_matched.data, 0, trial->index.rows.count);
    }
    const bool has_use = trial->index.rows.count || joiner->meeting.settles[side];
    for (joiner->searching = RESIDENT; has_use && joiner->searching < STANDING_COUNT; joiner->searching++) {
        const Partition *rows = &joiner->cell->cells->rows[side][joiner->searching];
        joiner->queries.layout = rows->layout;
        if (joiner->meeting.takes[side] >> joiner->searching & 1 &&
            !(partition_push_bucket(rows, joiner->cell->bucket, READ_KEEP, &joiner->queries.sink) &&
              queries_flush(&joiner->queries)))
            return false;
    }
    const bool settled = !settles_items(joiner) || settle_items(joiner);
    memset(joiner->item_ends, 0, sizeof joiner->item_ends);
    return settled && near_index_clear(&trial->index);
}

static bool add_to_index(RowSink *sink, const RowBatch *batch) {
    NearJoiner *joiner = ((Port *)sink)->joiner;
    const NearSpec *spec = joiner->trial.spec;
    NearIndex *index = &joiner->trial.index;
    if (joiner->has_blocks && index->rows.bytes.size + index->rows.count * near_index_row_overhead(&spec->searched) >
                                  heaviest_index(index->ctx)) {
        // At home one block is enough, since all the rows then wander.
        if (joiner->pass == PASS_HOME || !search_block(joiner))
            return joiner->pass == PASS_HOME;
    }
    RowBatch untagged;
    const bool is_tagged = joiner->adding != RESIDENT;
    if (is_tagged)
        rows_skip_tags(batch, &untagged);
    const bool added =
        near_index_add(index, is_tagged ? &untagged : batch,
                       is_tagged ? spec->tagged[spec->indexed] : spec->join.layouts[spec->indexed], batch);
    joiner->item_ends[joiner->adding] = index->rows.count;
    return added;
}

static bool takes_any(const NearJoiner *joiner, const Meeting *meeting, Side side) {
    bool any = false;
    for (Standing standing = RESIDENT; standing < STANDING_COUNT; standing++)
        any |= meeting->takes[side] >> standing & 1 && cell_bytes(joiner->cell, side, standing);
    return any;
}

static bool meet(NearJoiner *joiner, Meeting meeting) {
    const NearSpec *spec = joiner->trial.spec;
    const Side side = spec->indexed;
    for (Side each = LEFT; each <= RIGHT; each++)
        meeting.settles[each] &= spec_tracks(spec, each) && takes_any(joiner, &meeting, each) ? ALL_STANDINGS : 0;
    if (!meeting.settles[LEFT] && !meeting.settles[RIGHT] &&
        !(meeting.gives_pairs && takes_any(joiner, &meeting, LEFT) && takes_any(joiner, &meeting, RIGHT)))
        return true;
    joiner->meeting = meeting;
    RowSink *index = &joiner->builder.sink;
    const bool has_shade =
        meeting.takes[other_side(side)] == 1 << FOREIGN && !spec->wanders && spec->dealt.sides[side].is_points;
    if (has_shade && !shade_cast(&joiner->shade, joiner->cell, side, index))
        return false;
    for (joiner->adding = RESIDENT; joiner->adding < STANDING_COUNT; joiner->adding++)
        if (meeting.takes[side] >> joiner->adding & 1 &&
            !partition_push_bucket(&joiner->cell->cells->rows[side][joiner->adding], joiner->cell->bucket, READ_KEEP,
                                   has_shade && joiner->adding == RESIDENT ? &joiner->shade.sink : index))
            return false;
    return search_block(joiner);
}

typedef struct {
    RowSink sink;
    RowSink issued;
    const NearCell *cell;
    Ledger *ledger;
} Host;

static bool house_guests(RowSink *sink, const RowBatch *batch) {
    const Host *host = (const Host *)((char *)sink - offsetof(Host, issued));
    uint32_t buckets[ROW_BATCH];
    for (uint32_t i = 0; i < batch->count; i++)
        buckets[i] = host->cell->bucket;
    return partition_scatter(&host->cell->cells->rows[host->ledger->side][GUEST], batch, buckets);
}

static bool issue_tickets(RowSink *sink, const RowBatch *batch) {
    Host *host = (Host *)sink;
    return ledger_issue(host->ledger, batch, NULL, &host->issued);
}

static bool make_guests(NearJoiner *joiner, Side side) {
    Host host = {{issue_tickets}, {house_guests}, joiner->cell, &joiner->dealing->ledgers[side]};
    return partition_push_bucket(&joiner->cell->cells->rows[side][RESIDENT], joiner->cell->bucket, READ_CONSUME,
                                 &host.sink);
}

static bool join_cell(void *state, const NearCell *cell) {
    NearJoiner *joiner = state;
    const NearSpec *spec = joiner->trial.spec;
    joiner->cell = cell;
    joiner->trial.region = cell->region;
    joiner->has_blocks = joiner->chooser.is_partial = cell_weight(cell) > heaviest_index(joiner->trial.ctx);
    if (joiner->pass == PASS_HOME)
        return meet(joiner, (Meeting){{1 << RESIDENT, 1 << RESIDENT}, {1 << RESIDENT, 0}, true});
    if (joiner->pass == PASS_FOREIGN)
        return meet(joiner, (Meeting){{1 << FOREIGN, ALL_STANDINGS}, {1 << FOREIGN, 0}, false}) &&
               meet(joiner, (Meeting){{ALL_STANDINGS, 1 << FOREIGN}, {0, 1 << FOREIGN}, false});
    const Side searching = searching_side(joiner);
    return (!joiner->has_blocks || !spec_tracks(spec, searching) || make_guests(joiner, searching)) &&
           meet(joiner, (Meeting){{ALL_STANDINGS, ALL_STANDINGS},
                                  {LOCAL_STANDINGS, LOCAL_STANDINGS},
                                  join_makes_pairs(spec->join.kind)});
}

bool near_join_cells(NearJoiner *joiner, Cells *cells, Pass pass) {
    joiner->pass = pass;
    return cells_walk(cells, pass, join_cell, joiner);
}

RowSink *near_join_stream(NearJoiner *joiner, const Partition *rows) {
    const NearSpec *spec = joiner->trial.spec;
    const Side side = searching_side(joiner);
    joiner->meeting.settles[side] = spec_tracks(spec, side) ? 1 << RESIDENT : 0;
    joiner->meeting.gives_pairs = join_makes_pairs(spec->join.kind);
    RowSink *index = &joiner->builder.sink;
    if (query_bins_pay(spec, rows))
        return query_bins_init(&joiner->bins, spec, rows, index, &joiner->queries) ? &joiner->bins.sink : NULL;
    return partition_push_all(rows, READ_CONSUME, index) ? &joiner->queries.sink : NULL;
}

bool near_join_end_stream(NearJoiner *joiner) {
    return joiner->bins.queries ? query_bins_flush(&joiner->bins) : queries_flush(&joiner->queries);
}

static bool pass_alone(RowSink *sink, const RowBatch *batch) {
    NearJoiner *joiner = ((Port *)sink)->joiner;
    return trial_give_alone(&joiner->trial, joiner->lone_side, batch);
}

RowSink *near_join_alone(NearJoiner *joiner, Side side) {
    joiner->lone_side = side;
    return &joiner->loner.sink;
}

NearJoiner *near_joiner_create(Dealing *dealing, Sink *sink, RowSink *replies, RowSink *wanderers) {
    const NearSpec *spec = dealing->spec;
    NearJoiner *joiner = allocate_zeroed(dealing->ctx, 1, sizeof *joiner);
    if (!joiner)
        return NULL;
    joiner->trial.candidates.flush = take_candidates;
    joiner->dealing = dealing;
    joiner->queries = (Queries){.search = search_slice, .state = joiner, .index = &joiner->trial.index};
    joiner->chooser.wanderers = wanderers;
    joiner->replies = replies;
    joiner->builder = (Port){{add_to_index}, joiner};
    joiner->loner = (Port){{pass_alone}, joiner};
    if (trial_init(dealing->ctx, &joiner->trial, spec, sink) && queries_init(&joiner->queries) &&
        (!spec_chooses(spec) || chooser_init(&joiner->chooser, &joiner->trial, &dealing->ledgers[LEFT], replies)))
        return joiner;
    (void)near_joiner_free(joiner);
    return NULL;
}

uint64_t near_joiner_free(NearJoiner *joiner) {
    if (!joiner)
        return 0;
    const uint64_t tried = joiner->trial.tried;
    trial_free(&joiner->trial);
    queries_free(&joiner->queries);
    query_bins_free(&joiner->bins);
    shade_free(&joiner->shade);
    chooser_free(&joiner->chooser);
    buffer_free(&joiner->items_matched);
    free(joiner);
    return tried;
}
