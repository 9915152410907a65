// Radix selection. A span is a range of ordinals that holds some of a group's wanted places; at first each group has
// one, from its least value to its greatest. A round cuts every span into cells of one width, and counts the values of
// each cell over all ranks. The cells that hold a wanted place are the next round's spans, and one of a single ordinal
// is an answer. While a round counts, it drops the values that lie in no span, so the first two rounds are nearly all
// the work.
//
// A round takes up to 16 bits off the spans, whatever the values are, and all groups and places share it. Every choice
// follows from counts that all ranks have, so they run the same rounds.
#include "reduce/holistic/funnel.h"

#include "base/budget.h"

#include <assert.h>

enum { FEWEST_BITS = 3, USUAL_BITS = 8, MOST_BITS = 16, BYTES_PER_PLACE = 256, GROUP = 4 };

static const uint64_t MOST_CELL_BYTES = 2 * MIB;

typedef struct {
    uint32_t group;
    uint32_t count;
    int64_t values[];
} Block;

typedef struct {
    uint64_t place;
    size_t answer; // its position in Funnel.found
} Target;

typedef struct {
    int64_t low;
    uint64_t reach; // from there to its highest ordinal
    uint64_t below; // the group's values that are less than `low`
    uint64_t count; // of its own values
    uint32_t first_target, end_target;
    uint32_t group;
    uint32_t shift; // a cell is 2^shift ordinals wide
} Span;

typedef struct {
    Funnel *funnel;
    Target *targets;       // by group, and then by place
    Buffer spans;          // in the same order
    uint32_t *first_spans; // of each group, and one more
    uint32_t bits;         // a span has 2^bits cells
    Buffer cells;          // their counts
} Round;

uint32_t funnel_most_groups(const Context *ctx, const Selection *selection) {
    return (uint32_t)clamp_u64(max_u64(budget_work_bytes(ctx), MIB) / BYTES_PER_PLACE / selection->place_count, 1,
                               UINT16_MAX);
}

static bool find(Finder *finder, uint32_t id, uint64_t *count, const int64_t **found) {
    const Funnel *funnel = (Funnel *)finder;
    *count = funnel->counts[id - 1];
    *found = funnel->found + (size_t)(id - 1) * funnel->selection->place_count;
    return true;
}

bool funnel_init(Context *ctx, Funnel *funnel, const Selection *selection, uint32_t group_count) {
    *funnel = (Funnel){.finder = {find},
                       .ctx = ctx,
                       .selection = selection,
                       .group_count = group_count,
                       .counts = allocate_zeroed(ctx, group_count, sizeof(uint64_t)),
                       .bounds = allocate_zeroed(ctx, group_count, 2 * sizeof(uint64_t)),
                       .found = allocate_zeroed(ctx, group_count, selection->place_count * sizeof(int64_t)),
                       .writer.store = store_create(ctx, 1)};
    return !failed(ctx);
}

void funnel_free(Funnel *funnel) {
    free(funnel->counts);
    free(funnel->bounds);
    free(funnel->found);
    store_free(funnel->writer.store);
}

static bool flush(BlockWriter *writer) {
    for (uint32_t done = 0; done < writer->count;) {
        // A block is cut to fill its page.
        const Cursor *cursor = writer->store->cursors;
        const size_t room = (size_t)(cursor->end - cursor->next) / sizeof(int64_t);
        const uint32_t count = (uint32_t)min_u64(writer->count - done, room > 1 ? room - 1 : FUNNEL_BLOCK);
        Block *block = (Block *)store_extend(writer->store, 0, sizeof(Block) + count * sizeof(int64_t));
        if (!block)
            return false;
        *block = (Block){writer->group, count};
        memcpy(block->values, writer->values + done, count * sizeof(int64_t));
        done += count;
    }
    writer->count = 0;
    return true;
}

// Room for `count` values, at most FUNNEL_BLOCK, which the caller fills.
static int64_t *extend(BlockWriter *writer, uint32_t group, size_t count) {
    if ((group != writer->group || writer->count + count > FUNNEL_BLOCK) && !flush(writer))
        return NULL;
    writer->group = group;
    writer->count += (uint32_t)count;
    return writer->values + writer->count - count;
}

VECTORISED static void widen_bounds(uint64_t *bounds, const int64_t *values, size_t count) {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        greatest = values[i] > greatest ? values[i] : greatest;
    }
    bounds[0] = max_u64(bounds[0], (uint64_t)greatest - (uint64_t)INT64_MIN);
    bounds[1] = max_u64(bounds[1], (uint64_t)INT64_MAX - (uint64_t)least);
}

bool funnel_add(Funnel *funnel, uint32_t group, Bytes ordinals) {
    while (ordinals.size) {
        const size_t count = min_u64(ordinals.size / sizeof(int64_t), FUNNEL_BLOCK);
        int64_t *values = extend(&funnel->writer, group, count);
        if (!values)
            return false;
        memcpy(values, ordinals.data, count * sizeof *values);
        widen_bounds(funnel->bounds + 2 * (size_t)group, values, count);
        funnel->counts[group] += count;
        ordinals = bytes_after(ordinals, count * sizeof *values);
    }
    return true;
}

static size_t span_count(const Buffer *spans) {
    return spans->size / sizeof(Span);
}

// Adds a span for the next round, unless it settles its targets.
static bool add_span(const Round *round, Buffer *spans, const Span *span) {
    for (uint32_t i = span->first_target; !span->reach && i < span->end_target; i++)
        round->funnel->found[round->targets[i].answer] = span->low;
    return !span->reach || buffer_append(round->funnel->ctx, spans, span, sizeof *span);
}

static int compare_targets(const void *a, const void *b) {
    const uint64_t places[] = {((const Target *)a)->place, ((const Target *)b)->place};
    return (places[0] > places[1]) - (places[0] < places[1]);
}

static bool begin_spans(Round *round) {
    const Funnel *funnel = round->funnel;
    const uint32_t wanted = funnel->selection->place_count;
    uint64_t *places = allocate(funnel->ctx, wanted, sizeof *places);
    bool going = places != NULL;
    for (uint32_t group = 0; going && group < funnel->group_count; group++) {
        if (!funnel->counts[group])
            continue;
        const uint32_t first = group * wanted;
        selection_places(funnel->selection, funnel->counts[group], places);
        for (uint32_t i = 0; i < wanted; i++)
            round->targets[first + i] = (Target){places[i], first + i};
        qsort(round->targets + first, wanted, sizeof(Target), compare_targets);
        const uint64_t high = funnel->bounds[2 * (size_t)group] + (uint64_t)INT64_MIN;
        const uint64_t low = (uint64_t)INT64_MAX - funnel->bounds[2 * (size_t)group + 1];
        going = add_span(round, &round->spans,
                         &(Span){(int64_t)low, high - low, 0, funnel->counts[group], first, first + wanted, group, 0});
    }
    free(places);
    return going;
}

static uint32_t bit_length(uint64_t value) {
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
}

static bool lay_out_cells(Round *round) {
    const Funnel *funnel = round->funnel;
    Span *spans = (Span *)round->spans.data;
    const size_t count = span_count(&round->spans);
    uint64_t fullest = 0;
    for (size_t i = 0; i < count; i++)
        fullest = max_u64(fullest, spans[i].count);
    const uint64_t room = min_u64(budget_work_bytes(funnel->ctx) / 2, MOST_CELL_BYTES) / sizeof(uint64_t);
    round->bits =
        (uint32_t)clamp_u64(min_u64(bit_length(room / 2 / max_u64(count, 1)), max_u64(bit_length(fullest), USUAL_BITS)),
                            FEWEST_BITS, MOST_BITS);
    for (size_t i = 0; i < count; i++)
        spans[i].shift = (uint32_t)max_u64(bit_length(spans[i].reach), round->bits) - round->bits;
    for (uint32_t group = 0, first = 0; group <= funnel->group_count; group++) {
        while (first < count && spans[first].group < group)
            first++;
        round->first_spans[group] = first;
    }
    const size_t bytes = (count << round->bits) * sizeof(uint64_t);
    round->cells.size = 0;
    void *cells = buffer_extend(funnel->ctx, &round->cells, bytes);
    return cells && memset(cells, 0, bytes);
}

// Each gives one more than the cell of each value, counted from the first of `spans`, or 0 for a value in no span.
VECTORISED static void cells_in_one(Span span, const int64_t *restrict values, size_t count, uint32_t *restrict cells) {
    for (size_t i = 0; i < count; i++) {
        const uint64_t offset = (uint64_t)values[i] - (uint64_t)span.low;
        cells[i] = offset <= span.reach ? (uint32_t)(offset >> span.shift) + 1 : 0;
    }
}

static void cells_in_several(const Span *spans, uint32_t choices, uint32_t bits, const int64_t *restrict values,
                             size_t count, uint32_t *restrict cells) {
    memset(cells, 0, count * sizeof *cells);
    for (uint32_t left = choices; left > 1; left -= left / 2)
        for (size_t i = 0; i < count; i++)
            cells[i] += -(uint32_t)(spans[cells[i] + left / 2].low <= values[i]) & (left / 2);
    for (size_t i = 0; i < count; i++) {
        const Span *span = &spans[cells[i]];
        const uint64_t offset = (uint64_t)values[i] - (uint64_t)span->low;
        cells[i] = -(uint32_t)(offset <= span->reach) & ((cells[i] << bits) + (uint32_t)(offset >> span->shift) + 1);
    }
}

// NOLINTBEGIN(clang-analyzer-core.*): pick_marked() keeps no more than it is given
// The cells of a group are loaded before any count is stored; see base/marks.h.
static void count_cells(uint64_t *counts, const uint32_t *cells, size_t count) {
    size_t done = 0;
    for (; done + GROUP <= count; done += GROUP) {
        uint32_t chosen[GROUP];
#pragma GCC unroll GROUP
        for (size_t i = 0; i < GROUP; i++)
            chosen[i] = cells[done + i] - 1;
#pragma GCC unroll GROUP
        for (size_t i = 0; i < GROUP; i++)
            counts[chosen[i]]++;
    }
    for (; done < count; done++)
        counts[cells[done] - 1]++;
}

// Without `survivors`, every value lies in a span.
static bool sift_block(const Round *round, const Block *block, BlockWriter *survivors) {
    const uint32_t first = round->first_spans[block->group];
    const uint32_t choices = round->first_spans[block->group + 1] - first;
    const Span *spans = (const Span *)round->spans.data + first;
    uint32_t cells[FUNNEL_BLOCK];
    uint32_t count = block->count;
    if (!choices)
        return true;
    if (choices == 1)
        cells_in_one(*spans, block->values, count, cells);
    else
        cells_in_several(spans, choices, round->bits, block->values, count, cells);
    if (survivors) {
        uint32_t positions[FUNNEL_BLOCK];
        count = pick_marked(cells, MARK_NONZERO, NULL, count, positions);
        int64_t *kept = extend(survivors, block->group, count);
        if (!kept)
            return false;
        for (size_t i = 0; i < count; i++) {
            kept[i] = block->values[positions[i]];
            cells[i] = cells[positions[i]];
        }
    }
    count_cells((uint64_t *)round->cells.data + ((size_t)first << round->bits), cells, count);
    return true;
}
// NOLINTEND(clang-analyzer-core.*)

static bool sift_store(const Round *round, Store *store, BlockWriter *survivors) {
    BucketReader reader = bucket_reader(store, 0, survivors ? READ_CONSUME : READ_KEEP);
    bool going = true;
    while (going && bucket_next(&reader) && progress_advance(store->ctx, 0))
        for (const Bytes *span = reader.spans; going && span < reader.spans + reader.span_count; span++)
            for (size_t at = 0; going && at < span->size;) {
                const Block *block = (const Block *)(span->data + at);
                going = sift_block(round, block, survivors);
                at += sizeof *block + block->count * sizeof *block->values;
            }
    return bucket_close(&reader) && going;
}

static bool sift(const Round *round, bool is_first) {
    BlockWriter *writer = &round->funnel->writer;
    Store *store = writer->store;
    if (is_first)
        return sift_store(round, store, NULL);
    writer->store = store_create(store->ctx, 1);
    const bool sifted = writer->store && sift_store(round, store, writer) && flush(writer);
    store_free(store);
    return sifted;
}

static bool cut_span(const Round *round, const Span *span, const uint64_t *counts, Buffer *parts) {
    Span part = *span;
    part.end_target = span->first_target;
    for (uint64_t cell = 0; part.end_target < span->end_target; part.below += counts[cell++]) {
        assert(cell <= span->reach >> span->shift);
        part.first_target = part.end_target;
        while (part.end_target < span->end_target && round->targets[part.end_target].place < part.below + counts[cell])
            part.end_target++;
        if (part.first_target == part.end_target)
            continue;
        const uint64_t offset = cell << span->shift;
        part.low = (int64_t)((uint64_t)span->low + offset);
        part.reach = min_u64(((uint64_t)1 << span->shift) - 1, span->reach - offset);
        part.count = counts[cell];
        if (!add_span(round, parts, &part))
            return false;
    }
    return true;
}

static bool narrow(Round *round) {
    Buffer parts = {0};
    bool going = true;
    for (size_t i = 0; going && i < span_count(&round->spans); i++)
        going = cut_span(round, (const Span *)round->spans.data + i,
                         (const uint64_t *)round->cells.data + (i << round->bits), &parts);
    buffer_free(&round->spans);
    round->spans = parts;
    return going;
}

bool funnel_run(Funnel *funnel, const Peers *peers) {
    Context *ctx = funnel->ctx;
    const size_t groups = funnel->group_count;
    Round round = {.funnel = funnel,
                   .targets = allocate(ctx, groups * funnel->selection->place_count, sizeof(Target)),
                   .first_spans = allocate(ctx, groups + 1, sizeof(uint32_t))};
    bool going = round.targets && round.first_spans && flush(&funnel->writer) &&
                 (!peers || (peers->sum(ctx, funnel->counts, groups) && peers->max(ctx, funnel->bounds, 2 * groups))) &&
                 begin_spans(&round);
    for (bool is_first = true; going && round.spans.size; is_first = false)
        going = lay_out_cells(&round) && sift(&round, is_first) &&
                (!peers || peers->sum(ctx, (uint64_t *)round.cells.data, round.cells.size / sizeof(uint64_t))) &&
                narrow(&round);
    free(round.targets);
    free(round.first_spans);
    buffer_free(&round.spans);
    buffer_free(&round.cells);
    return going;
}
