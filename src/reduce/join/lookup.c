// The stream stays in columns. Only its keys become rows, to find each one's node in the table, and the result is the
// batch itself with the partners' columns beside it. So its other columns are not touched where every row has a
// partner, as with a foreign key, and are gathered once where some have none.
//
// Integer keys that lie close together need no hashing either: an array has the node for each value.
#include "reduce/join/lookup.h"

#include "base/budget.h"
#include "data/decoder.h"
#include "data/encoder.h"

// The array may have so many entries, or so many for each row of the table.
enum { SMALL_INDEX = 1 << 18, ENTRIES_PER_ROW = 4 };

// Where a column of the result comes from.
typedef struct {
    bool is_built;
    uint32_t position; // in the decoded partners, or else in the stream
} Origin;

struct Lookup {
    Sink sink;
    RowSink key_sink; // takes the rows of `key_encoder`
    Arena arena;
    const JoinSpec *spec;
    const KeyTable *table;
    const RowLayout *streamed;
    bool keeps_matched, keeps_unmatched;
    Encoder key_encoder;
    Decoder partners; // makes the result's columns of the built side
    Origin *origins;
    BatchBuffer result;
    Sink *next;
    uint32_t *index; // NULL, or the node of each key from the least on, and last a 0
    int64_t least;
    uint64_t last_entry;
    uint32_t found; // rows of the batch at hand that have their node
    uint32_t nodes[BATCH_ROWS];
};

bool lookup_applies(const JoinSpec *spec, const KeyTable *table) {
    return table->ctx->settings.shortcuts && table->layout->key_count > 0 && !spec->residual &&
           (table->keys_differ || only_presence_matters(spec));
}

static bool find_nodes(RowSink *sink, const RowBatch *keys) {
    Lookup *lookup = (Lookup *)((char *)sink - offsetof(Lookup, key_sink));
    key_table_find_nodes(lookup->table, lookup->key_encoder.layout, keys, lookup->nodes + lookup->found);
    lookup->found += keys->count;
    return true;
}

VECTORISED static void find_in_index(const Lookup *lookup, const int64_t *keys, size_t rows, uint32_t *restrict nodes) {
    const uint32_t *index = lookup->index;
    const uint64_t least = (uint64_t)lookup->least;
    const uint64_t last = lookup->last_entry;
    for (size_t i = 0; i < rows; i++)
        nodes[i] = (uint32_t)min_u64((uint64_t)keys[i] - least, last);
    for (size_t i = 0; i < rows; i++)
        nodes[i] = index[nodes[i]];
}

// Leaves 0 for a row without a partner.
__attribute__((noinline)) static bool find_partners(Lookup *lookup, const Batch *batch) {
    int64_t room[BATCH_ROWS];
    lookup->found = 0;
    if (lookup->index)
        find_in_index(lookup,
                      keys_widen(batch->columns->values, lookup->streamed->schema.fields->type.kind, batch->rows, room),
                      batch->rows, lookup->nodes);
    else if (!lookup->key_encoder.sink.push(&lookup->key_encoder.sink, batch))
        return false;
    uint8_t is_null[BATCH_ROWS];
    if (keys_find_nulls(lookup->streamed, batch, is_null))
        for (uint32_t i = 0; i < batch->rows; i++)
            lookup->nodes[i] &= is_null[i] - 1U;
    return true;
}

static bool make_result(Lookup *lookup, const Batch *batch, const uint32_t *rows, uint32_t count, bool have_partners) {
    const char *partners[BATCH_ROWS];
    const char *nodes = lookup->table->nodes.data;
    const bool is_all = count == batch->rows;
    for (uint32_t i = 0; have_partners && i < count; i++)
        partners[i] = key_node(nodes, lookup->nodes[is_all ? i : rows[i]])->row;
    Batch built;
    if (!decode_pairs(&lookup->partners, have_partners ? partners : NULL, NULL, count, &built))
        return false;
    BatchBuffer *result = &lookup->result;
    for (uint32_t i = 0; i < result->schema.count; i++) {
        const Origin origin = lookup->origins[i];
        result->columns[i] = (origin.is_built ? &built : batch)->columns[origin.position];
        if (!origin.is_built && !is_all &&
            !vector_gather(lookup->arena.ctx, result->columns[i], result->schema.fields[i].type, rows, count,
                           &result->buffers[i], &result->columns[i]))
            return false;
    }
    return true;
}

static bool emit(Lookup *lookup, const Batch *batch, Mark wanted) {
    uint32_t rows[BATCH_ROWS];
    const uint32_t count = pick_marked(lookup->nodes, wanted, NULL, batch->rows, rows);
    const uint32_t most = schema_batch_rows(&lookup->spec->output);
    for (uint32_t done = 0; done < count; done += most) {
        const uint32_t part = (uint32_t)min_u64(most, count - done);
        if (!make_result(lookup, batch, rows + done, part, wanted == MARK_NONZERO) ||
            !lookup->next->push(lookup->next, &(Batch){lookup->result.columns, part}))
            return false;
    }
    return true;
}

static bool look_up(Sink *sink, const Batch *batch) {
    Lookup *lookup = (Lookup *)sink;
    const Phase phase = meter_enter(lookup->arena.ctx, PHASE_REDUCE);
    const bool going = find_partners(lookup, batch) && (!lookup->keeps_matched || emit(lookup, batch, MARK_NONZERO)) &&
                       (!lookup->keeps_unmatched || emit(lookup, batch, MARK_ZERO));
    meter_enter(lookup->arena.ctx, phase);
    return going;
}

// Finds the bounds of the table's keys; or, once there is an index, enters them.
static void visit_keys(Lookup *lookup, int64_t *least, int64_t *most) {
    const KeyTable *table = lookup->table;
    const TypeKind kind = table->layout->schema.fields->type.kind;
    const size_t size = kind_size(kind);
    KeyTableCursor cursor = {0};
    RowBatch batch;
    while (key_table_next(table, &cursor, &batch)) {
        int64_t stored[ROW_BATCH + 1];
        int64_t room[ROW_BATCH];
        for (uint32_t i = 0; i < batch.count; i++)
            memcpy((char *)stored + i * size, batch.rows[i], WORD);
        const int64_t *keys = keys_widen(stored, kind, batch.count, room);
        for (uint32_t i = 0; !lookup->index && i < batch.count; i++) {
            *least = keys[i] < *least ? keys[i] : *least;
            *most = keys[i] > *most ? keys[i] : *most;
        }
        for (uint32_t i = 0; lookup->index && i < batch.count; i++)
            lookup->index[keys[i] - *least] =
                (uint32_t)(((size_t)(batch.rows[i] - table->nodes.data) - sizeof(KeyNode)) / WORD);
    }
}

static bool index_keys(Lookup *lookup) {
    const KeyTable *table = lookup->table;
    if (table->layout->key_count != 1 || !key_is_integer(table->layout->schema.fields->type) || table->count == 0)
        return true;
    int64_t most = INT64_MIN;
    lookup->least = INT64_MAX;
    visit_keys(lookup, &lookup->least, &most);
    const uint64_t span = (uint64_t)most - (uint64_t)lookup->least;
    const uint64_t affordable = min_u64(budget_work_bytes(table->ctx) / 4 / sizeof *lookup->index, INT32_MAX);
    if (span >= min_u64(max_u64(SMALL_INDEX, ENTRIES_PER_ROW * (uint64_t)table->count), affordable))
        return true;
    lookup->last_entry = span + 1;
    lookup->index = allocate_zeroed(table->ctx, span + 2, sizeof *lookup->index);
    if (lookup->index)
        visit_keys(lookup, &lookup->least, &most);
    return lookup->index != NULL;
}

static bool find_origins(Lookup *lookup) {
    const Schema *output = &lookup->spec->output;
    const Schema *streamed = &lookup->streamed->schema;
    Field *built = ARENA_NEW(&lookup->arena, Field, output->count);
    lookup->origins = ARENA_NEW(&lookup->arena, Origin, output->count);
    if (!built || !lookup->origins)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < output->count; i++) {
        lookup->origins[i] = (Origin){false, schema_position(streamed, output->fields[i].id)};
        if (lookup->origins[i].position == streamed->count) {
            lookup->origins[i] = (Origin){true, count};
            built[count++] = output->fields[i];
        }
    }
    return decoder_init(lookup->arena.ctx, &lookup->partners, &(Schema){built, count}, lookup->table->layout, NULL,
                        NULL);
}

Lookup *lookup_create(const JoinSpec *spec, Side built, const KeyTable *table, Sink *sink) {
    Context *ctx = table->ctx;
    Lookup *lookup = allocate(ctx, 1, sizeof *lookup);
    if (!lookup)
        return NULL;
    const RowLayout *streamed = spec->layouts[other_side(built)];
    *lookup = (Lookup){.sink = {look_up},
                       .key_sink = {find_nodes},
                       .arena.ctx = ctx,
                       .spec = spec,
                       .table = table,
                       .streamed = streamed,
                       .keeps_matched = spec->kind != JOIN_ANTI,
                       .keeps_unmatched = join_keeps_unmatched(spec->kind, other_side(built)),
                       .next = sink};
    const RowLayout *keys =
        row_layout(&lookup->arena, &(Schema){streamed->schema.fields, streamed->key_count}, streamed->key_count);
    lookup->key_encoder = encoder_for(ctx, keys, &lookup->key_sink);
    if (keys && find_origins(lookup) && batch_buffer_init(ctx, &lookup->result, &spec->output) && index_keys(lookup))
        return lookup;
    lookup_free(lookup);
    return NULL;
}

void lookup_free(Lookup *lookup) {
    if (!lookup)
        return;
    encoder_free(&lookup->key_encoder);
    decoder_free(&lookup->partners);
    batch_buffer_free(&lookup->result);
    arena_free(&lookup->arena);
    free(lookup->index);
    free(lookup);
}

Sink *lookup_sink(Lookup *lookup) {
    return &lookup->sink;
}
