// Joins parts of the inputs in memory when their tries fit, and otherwise cuts them into pieces and recurs.
//
// A cut goes by the hash of one attribute, as the ranks' grid did: the relations with that attribute are split, and the
// others are read once for each piece. A result has one value of the attribute, so it comes from exactly one piece.
// Each depth has its own seed. Where no attribute parts the rows, the largest relation alone is dealt into blocks,
// which is right because a join distributes over a union.
#include "reduce/join/multiway.h"

#include "base/budget.h"
#include "base/limits.h"

enum { PIECES = MULTIWAY_PIECES, SMALLEST_LIMIT = 16 << 10 };

static const uint32_t NO_ATTRIBUTE = UINT32_MAX;

typedef struct {
    Context *ctx;
    const MultiwaySpec *spec;
    Arena arena;            // the tries of the piece at hand
    KeyTable *dictionaries; // one for each attribute, emptied for each piece
    bool *uncuttable;       // attributes whose rows, in the piece at hand, nearly all have one value
    uint32_t depth;         // the cuts above the piece at hand
    TupleOutput output;     // serves all pieces
    Buffer keys;            // one key column of a batch that is being cut
} Multiway;

static bool join_parts(Multiway *join, const RelationPart *parts);

uint64_t multiway_piece_bytes(const Context *ctx) {
    return clamp_u64(2 * budget_work_bytes(ctx), SMALLEST_LIMIT, UINT32_MAX);
}

// The smallest part without a trie. Loading in this order keeps each dictionary within the smallest part that uses it.
static uint32_t next_to_load(const RelationPart *parts, const Trie *tries, uint32_t count) {
    uint32_t next = 0;
    for (uint32_t i = 1; i < count; i++)
        if (!tries[i].row_count && (tries[next].row_count || parts[i].rows < parts[next].rows))
            next = i;
    return next;
}

static bool join_in_memory(Multiway *join, const RelationPart *parts) {
    const MultiwaySpec *spec = join->spec;
    arena_free(&join->arena);
    Trie *tries = ARENA_NEW(&join->arena, Trie, spec->input_count);
    bool going = tries != NULL;
    for (uint32_t i = 0; going && i < spec->attribute_count; i++)
        going = key_table_reset(&join->dictionaries[i], spec->key_layouts[i], 0);
    for (uint32_t i = 0; going && i < spec->input_count; i++) {
        const uint32_t next = next_to_load(parts, tries, spec->input_count);
        going = trie_build(&join->arena, &spec->inputs[next], &parts[next], join->dictionaries, &tries[next]);
        if (going && tries[next].row_count == 0)
            return true;
    }
    return going && generic_join(&join->arena, spec, tries, join->dictionaries, &join->output);
}

// The key column of an input that holds an attribute, or its key count.
static uint32_t column_of(const MultiwayInput *input, uint32_t attribute) {
    uint32_t column = 0;
    while (column < input->layout->key_count && input->attributes[column] != attribute)
        column++;
    return column;
}

static uint64_t bytes_with(const MultiwaySpec *spec, const RelationPart *parts, uint32_t attribute) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < spec->input_count; i++)
        if (attribute == NO_ATTRIBUTE || column_of(&spec->inputs[i], attribute) < spec->inputs[i].layout->key_count)
            bytes += trie_bytes(&spec->inputs[i], &parts[i]);
    return bytes;
}

// Cuts one relation, by an attribute or else in turn.
typedef struct {
    RowSink sink;
    Multiway *join;
    const MultiwayInput *input;
    uint32_t attribute;    // NO_ATTRIBUTE deals the rows in turn
    Partition pieces;      // a bucket for each; no store if this relation stays whole
    uint64_t rows[PIECES]; // in each piece
} Cutter;

static bool cut_rows(RowSink *sink, const RowBatch *batch) {
    Cutter *cutter = (Cutter *)sink;
    Multiway *join = cutter->join;
    const RowLayout *layout = cutter->input->layout;
    uint32_t hashes[ROW_BATCH];
    RowBatch keys;
    if (cutter->attribute == NO_ATTRIBUTE) {
        for (uint32_t i = 0; i < batch->count; i++)
            hashes[i] = (uint32_t)cutter->pieces.rows++;
    } else {
        if (!keys_extract(join->ctx, layout, batch, column_of(cutter->input, cutter->attribute), &join->keys, &keys))
            return false;
        keys_hash(join->ctx, join->spec->key_layouts[cutter->attribute], &keys, SEED_BUCKET + join->depth, hashes);
    }
    for (uint32_t i = 0; i < batch->count; i++) {
        const size_t size = row_size(layout, batch->rows[i]);
        char *copy = store_extend(cutter->pieces.store, hashes[i] % PIECES, size);
        if (!copy)
            return false;
        copy_row(copy, batch->rows[i], size);
        cutter->rows[hashes[i] % PIECES]++;
    }
    return true;
}

static bool join_pieces(Multiway *join, const RelationPart *parts, const Cutter *cutters, uint32_t attribute,
                        RelationPart *pieces) {
    const uint64_t whole = bytes_with(join->spec, parts, attribute);
    bool going = true;
    join->depth++;
    for (uint32_t piece = 0; going && piece < PIECES; piece++) {
        for (uint32_t i = 0; i < join->spec->input_count; i++)
            pieces[i] =
                cutters[i].pieces.store ? (RelationPart){cutters[i].pieces, piece, cutters[i].rows[piece]} : parts[i];
        if (attribute != NO_ATTRIBUTE)
            join->uncuttable[attribute] = bytes_with(join->spec, pieces, attribute) > whole - whole / 8;
        going = join_parts(join, pieces);
    }
    if (attribute != NO_ATTRIBUTE)
        join->uncuttable[attribute] = false;
    join->depth--;
    return going;
}

// Cuts the relations that have `attribute`; without one, just `relation`.
static bool cut(Multiway *join, const RelationPart *parts, uint32_t attribute, uint32_t relation) {
    const uint32_t count = join->spec->input_count;
    Cutter *cutters = allocate_zeroed(join->ctx, count, sizeof *cutters);
    RelationPart *pieces = allocate_zeroed(join->ctx, count, sizeof *pieces);
    bool going = cutters && pieces;
    for (uint32_t i = 0; going && i < count; i++) {
        const MultiwayInput *input = &join->spec->inputs[i];
        cutters[i] = (Cutter){.sink = {cut_rows}, .join = join, .input = input, .attribute = attribute};
        if (attribute == NO_ATTRIBUTE ? i == relation : column_of(input, attribute) < input->layout->key_count)
            going = partition_init(join->ctx, &cutters[i].pieces, input->layout, PIECES, 0) &&
                    partition_push_bucket(&parts[i].partition, parts[i].bucket, READ_KEEP, &cutters[i].sink);
    }
    going = going && join_pieces(join, parts, cutters, attribute, pieces);
    for (uint32_t i = 0; cutters && i < count; i++)
        partition_free(&cutters[i].pieces);
    free(cutters);
    free(pieces);
    return going;
}

static bool join_parts(Multiway *join, const RelationPart *parts) {
    const MultiwaySpec *spec = join->spec;
    uint32_t largest = 0;
    uint64_t most = 0;
    for (uint32_t i = 0; i < spec->input_count; i++) {
        if (parts[i].rows == 0)
            return true;
        if (parts[i].rows > 1 && trie_bytes(&spec->inputs[i], &parts[i]) > most) {
            most = trie_bytes(&spec->inputs[i], &parts[i]);
            largest = i;
        }
    }
    if (most == 0 || bytes_with(spec, parts, NO_ATTRIBUTE) <= multiway_piece_bytes(join->ctx))
        return join_in_memory(join, parts);
    // An attribute is worth cutting by only if it parts at least as much as the largest relation.
    uint32_t attribute = NO_ATTRIBUTE;
    for (uint32_t i = 0; i < spec->attribute_count; i++)
        if (!join->uncuttable[i] && bytes_with(spec, parts, i) >= most) {
            most = bytes_with(spec, parts, i);
            attribute = i;
        }
    return cut(join, parts, attribute, largest);
}

bool join_multiway(const MultiwaySpec *spec, Partition *const *inputs, Sink *sink) {
    Context *ctx = inputs[0]->store->ctx;
    Multiway join = {.ctx = ctx,
                     .spec = spec,
                     .arena = {.ctx = ctx},
                     .dictionaries = allocate_zeroed(ctx, spec->attribute_count, sizeof(KeyTable)),
                     .uncuttable = allocate_zeroed(ctx, spec->attribute_count, sizeof(bool))};
    RelationPart parts[LIMIT_JOIN_TABLES] = {0};
    for (uint32_t i = 0; i < spec->input_count; i++)
        parts[i] = (RelationPart){*inputs[i], 0, inputs[i]->rows};
    for (uint32_t i = 0; join.dictionaries && i < spec->attribute_count; i++)
        join.dictionaries[i].ctx = ctx;
    const bool done = tuple_output_init(ctx, &join.output, spec->inputs, spec->input_count, sink) &&
                      join.dictionaries && join.uncuttable && join_parts(&join, parts);
    for (uint32_t i = 0; i < spec->input_count; i++)
        store_clear(inputs[i]->store, 0);
    for (uint32_t i = 0; join.dictionaries && i < spec->attribute_count; i++)
        key_table_free(&join.dictionaries[i]);
    tuple_output_free(&join.output);
    arena_free(&join.arena);
    buffer_free(&join.keys);
    free(join.dictionaries);
    free(join.uncuttable);
    return done;
}
