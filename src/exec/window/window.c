// A STAGE_WINDOW. Its input is in order from rank to rank, so the rows are spread evenly whatever the partitions are.
// Each rank lays its rows on a track. The ranks then settle what lies across their borders, and fetch what their frames
// need of each other (see reduce/window/frames.h). After that each works through its own rows alone.
#include "exec/shuffle.h"
#include "exec/window/across.h"
#include "plan/window_node.h"
#include "shuffle/comm.h"

// A batch may hold this much text before it gets fewer rows.
static const uint64_t BATCH_TEXT_BYTES = MIB;

// The results of string_agg are as long as their frames.
enum { STRING_AGG_STEP = 64 };

static const uint32_t NOT_STORED = UINT32_MAX;

typedef struct {
    Sink sink; // takes the input
    const Node *node;
    Track track;
    Levels levels;
    WindowState *states; // one for each call
    // The track has the input's columns that functions read, then the others that are passed on, and then the marks.
    Field *fields;
    uint32_t stored_count; // without the marks
    uint32_t *sources;     // for each of those, its position in the input
    uint32_t *places;      // the inverse, or NOT_STORED
    uint32_t *passed;      // for each column that is passed on, its place
    Pile passing;
    Vector *columns; // room for a batch of the track, of the keys, or of the result
} Window;

static const Schema *input_columns(const Window *window) {
    return &window->node->inputs[0]->schema;
}

static uint32_t store_column(Window *window, uint32_t position) {
    if (window->places[position] == NOT_STORED) {
        const uint32_t place = window->places[position] = window->stored_count++;
        window->sources[place] = position;
        window->fields[place] = input_columns(window)->fields[position];
        window->fields[place].id = place;
    }
    return window->places[position];
}

// Gives the calls their arguments on the track.
static bool store_arguments(Arena *arena, Window *window) {
    const Node *node = window->node;
    for (uint32_t i = 0; i < node->window.call_count; i++) {
        WindowCall call = node->window.calls[i];
        uint32_t *columns = ARENA_NEW(arena, uint32_t, call.aggregate.column_count);
        if (!columns)
            return false;
        for (uint32_t j = 0; j < call.aggregate.column_count; j++)
            columns[j] = store_column(window, call.aggregate.columns[j]);
        if (window_reads_order_key(&call))
            store_column(window, node->window.keys[call.key_count - 1].column);
        call.aggregate.columns = columns;
        window->states[i] = (WindowState){.track = &window->track, .call = call};
    }
    return true;
}

static bool lay_out_levels(Arena *arena, Window *window) {
    const uint32_t key_count = window->node->window.key_count;
    WindowState *const end = window->states + window->node->window.call_count;
    Levels *levels = &window->levels;
    uint32_t *numbers = ARENA_NEW(arena, uint32_t, (size_t)key_count + 1); // first, whether a level has so many keys
    *levels = (Levels){.track = &window->track, .levels = ARENA_NEW(arena, Level, min_u64(key_count + 1, MOST_LEVELS))};
    if (!numbers || !levels->levels)
        return false;
    for (const WindowState *state = window->states; state < end; state++) {
        numbers[state->call.partition_count] = true;
        numbers[state->call.key_count] |= window_sees_peers(&state->call);
    }
    for (uint32_t keys = 0; keys <= key_count; keys++) {
        if (!numbers[keys])
            continue;
        if (levels->count == MOST_LEVELS)
            return fail(arena->ctx, STATUS_USAGE, "the windows of one order are past the limit of %d lists of keys",
                        MOST_LEVELS);
        numbers[keys] = levels->count;
        levels->levels[levels->count] = (Level){.key_count = keys, .number = (LevelMark)levels->count};
        levels->count++;
        levels->key_count = keys;
    }
    for (WindowState *state = window->states; state < end; state++) {
        state->partitions = &levels->levels[numbers[state->call.partition_count]];
        state->peers = window_sees_peers(&state->call) ? &levels->levels[numbers[state->call.key_count]] : NULL;
    }
    return true;
}

static bool lay_out(Arena *arena, Window *window) {
    const Node *node = window->node;
    const Schema *input = input_columns(window);
    uint32_t *keys = ARENA_NEW(arena, uint32_t, node->window.key_count);
    window->fields = ARENA_NEW(arena, Field, (size_t)input->count + 1);
    window->sources = ARENA_NEW(arena, uint32_t, input->count);
    window->places = ARENA_NEW(arena, uint32_t, input->count);
    window->passed = ARENA_NEW(arena, uint32_t, window_passed_count(window->node));
    window->columns =
        ARENA_NEW(arena, Vector, max_u64(input->count + 1, max_u64(node->schema.count, node->window.key_count)));
    if (failed(arena->ctx))
        return false;
    for (uint32_t i = 0; i < input->count; i++)
        window->places[i] = NOT_STORED;
    if (!store_arguments(arena, window) || !lay_out_levels(arena, window))
        return false;
    const Schema read = {window->fields, window->stored_count};
    for (uint32_t i = 0; i < window_passed_count(window->node); i++)
        window->passed[i] = store_column(window, schema_position(input, node->schema.fields[i].id));
    for (uint32_t i = 0; i < node->window.key_count; i++)
        keys[i] = node->window.keys[i].column;
    window->levels.mark_column = window->stored_count;
    window->fields[window->stored_count] = (Field){.name = "mark", .type = scalar_type(TYPE_UINT8)};
    const Schema stored = {window->fields, window->stored_count + (window->levels.key_count > 0)};
    return tape_init(arena->ctx, &window->track.own, &stored) && tape_init(arena->ctx, &window->track.halo, &read) &&
           levels_init(&window->levels, input, keys) &&
           pile_init(arena->ctx, &window->passing, &stored, window->passed, window_passed_count(window->node));
}

static bool take_input(Sink *sink, const Batch *batch) {
    Window *window = (Window *)sink;
    LevelMark marks[BATCH_ROWS];
    if (!batch->rows)
        return true;
    const Phase phase = meter_enter(window->track.ctx, PHASE_PARTITION);
    for (uint32_t i = 0; i < window->levels.key_count; i++)
        window->columns[i] = batch->columns[window->node->window.keys[i].column];
    bool going =
        !window->levels.key_count || levels_mark(&window->levels, &(Batch){window->columns, batch->rows}, marks);
    for (uint32_t i = 0; i < window->stored_count; i++)
        window->columns[i] = batch->columns[window->sources[i]];
    window->columns[window->stored_count] = (Vector){marks, NULL};
    going = going && tape_append(&window->track.own, &(Batch){window->columns, batch->rows});
    meter_enter(window->track.ctx, phase);
    return going;
}

// Collective, since the halo may hold the longest strings.
static bool choose_step(Window *window) {
    const Node *node = window->node;
    Track *track = &window->track;
    uint64_t text[] = {track->own.text.longest, track->own.text.in_block};
    if (track->own.has_strings && !comm_max(track->ctx, text, COUNT_OF(text)))
        return false;
    uint64_t step = min_u64(track->own.block_rows, schema_batch_rows(&node->schema));
    if (text[1] > BATCH_TEXT_BYTES)
        step = clamp_u64(BATCH_TEXT_BYTES / text[0], 1, step);
    for (uint32_t i = 0; i < node->window.call_count; i++)
        if (node->window.calls[i].aggregate.function == AGGREGATE_STRING_AGG)
            step = min_u64(step, STRING_AGG_STEP);
    track->step = (uint32_t)step;
    return true;
}

// Collective.
static bool prepare_call(Arena *arena, Window *window, uint32_t index, const uint64_t *starts, Span *wanted) {
    WindowState *state = &window->states[index];
    SortKey key = {0};
    if (window_reads_order_key(&state->call)) {
        key = window->node->window.keys[state->call.key_count - 1];
        key.column = window->places[key.column];
    }
    if (!window_state_init(arena, state, key, &window->node->schema.fields[window_passed_count(window->node) + index]))
        return false;
    if (state->call.function == WINDOW_DENSE_RANK)
        return window_find_dense_rank(&window->levels, state, starts);
    window_cut_stretches(state);
    if (!window_find_ranges(state))
        return false;
    for (size_t i = 0; i < state->stretch_count; i++)
        window_settle_stretch(state, &state->stretches[i], wanted + i * MOST_SPANS_READ);
    return window_share_lumps(arena, state);
}

// Collective.
static bool prepare(Producer *producer, Window *window) {
    Arena *arena = producer->run->arena;
    const size_t spans_per_call = (size_t)MOST_STRETCHES * MOST_SPANS_READ;
    const uint32_t count = window->node->window.call_count;
    uint64_t *starts = ARENA_NEW(arena, uint64_t, (size_t)arena->ctx->ranks + 1);
    Span *wanted = ARENA_NEW(arena, Span, count * spans_per_call);
    bool going = starts && wanted && choose_step(window) && window_find_borders(arena, &window->levels, starts);
    for (uint32_t i = 0; going && i < count; i++)
        going = prepare_call(arena, window, i, starts, wanted + i * spans_per_call);
    return going && window_fetch_halo(producer, &window->track, wanted, count * spans_per_call);
}

static void release_window(void *kept) {
    Window *window = kept;
    for (uint32_t i = 0; i < window->node->window.call_count; i++)
        window_state_free(&window->states[i]);
    levels_free(&window->levels);
    pile_free(&window->passing);
    tape_free(&window->track.own);
    tape_free(&window->track.halo);
}

static bool push_next(Window *window, Span *rest, Sink *sink) {
    Track *track = &window->track;
    const uint32_t count = window->node->window.call_count;
    Span rows = track_step(track, *rest);
    for (uint32_t i = 0; i < count; i++)
        rows.end = min_u64(rows.end, window_stretch_end(&window->states[i], rows.first));
    if (!track_read(track, window->passed, rows, &window->passing) || !levels_advance(&window->levels, rows))
        return false;
    memcpy(window->columns, pile_columns(&window->passing), window_passed_count(window->node) * sizeof(Vector));
    uint64_t needed = rest->first = rows.end;
    for (uint32_t i = 0; i < count; i++) {
        if (!window_evaluate(&window->states[i], rows, &window->columns[window_passed_count(window->node) + i]))
            return false;
        needed = min_u64(needed, window->states[i].needed);
    }
    // The pages that are done with take the rows that are pushed.
    tape_drop_before(&track->own, needed - min_u64(needed, track->owned.first));
    return sink->push(sink, &(Batch){window->columns, window->passing.rows}) &&
           progress_advance(track->ctx, window->passing.rows);
}

static bool evaluate_window(Producer *producer, Sink *sink) {
    Window *window = producer->state;
    bool going = true;
    for (Span rest = window->track.owned; going && !span_is_empty(rest);)
        going = push_next(window, &rest, sink);
    release_window(window);
    return going;
}

static bool produce_window(Producer *producer, Sink *sink) {
    return stage_reduce(producer, evaluate_window, sink);
}

bool open_window(Producer *producer) {
    Run *run = producer->run;
    Producer *input = producer->inputs[0];
    Window *window = ARENA_NEW(run->arena, Window, 1);
    WindowState *states = ARENA_NEW(run->arena, WindowState, producer->node->window.call_count);
    const char *activity =
        arena_printf(run->arena, "stage %zu, lining up the rows of a window", producer->stats->number);
    if (!window || !states || !activity)
        return false;
    *window = (Window){.sink = {take_input}, .node = producer->node, .track.ctx = run->ctx, .states = states};
    progress_begin(run->ctx, activity, input->work);
    if (!run_release_at_end(run, release_window, window) || !lay_out(run->arena, window) ||
        !input->produce(input, &window->sink))
        return false;
    const Phase phase = meter_enter(run->ctx, PHASE_PARTITION);
    const bool prepared = prepare(producer, window);
    meter_enter(run->ctx, phase);
    stage_charge(run, producer->stats);
    producer->state = window;
    producer->produce = produce_window;
    producer->work = window->track.own.rows;
    return prepared;
}
