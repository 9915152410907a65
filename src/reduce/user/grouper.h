// Brings the pairs of each key together in memory, by a counting sort on the keys' ids, for a program's function.
#pragma once

#include "data/encoder.h"
#include "reduce/sort/sorter.h"
#include "reduce/table/key_table.h"
#include "reduce/user/emitter.h"
#include "reduce/user/key_values.h"

typedef struct Grouper Grouper;

// Its sink takes batches of one input's pairs.
typedef struct {
    Sink sink;
    Grouper *grouper;
    Schema schema;       // of the values
    BatchBuffer arrived; // the values in the order in which they came
    BatchBuffer grouped; // the same values, key by key
    Buffer ids;          // of each pair's key
    Buffer ends;         // for each id, where its values end in `grouped`
} GroupedInput;

struct Grouper {
    RowSink intern; // takes the rows of `key_encoder`
    Context *ctx;
    const UserJob *job;
    KeyTable *table;       // of keys alone
    GroupedInput *inputs;  // one for each of the job's
    GroupedInput *filling; // the one whose keys are being interned
    Encoder key_encoder;
    Decoder key_decoder;
    Arena texts;          // the strings among the values
    uint64_t value_bytes; // held for all inputs
    KeyValues values;     // of the key being visited
    Vector *key;          // that key's columns
};

// `table` has been reset to the layout of the job's keys. Free the grouper even when this fails.
bool grouper_init(Context *ctx, Grouper *grouper, const UserJob *job, KeyTable *table);
void grouper_free(Grouper *grouper);

// Calls `function` for each key, in the order of `sorter` unless that is NULL. Then forgets the values; the table is
// its owner's to reset.
bool grouper_visit(Grouper *grouper, Sorter *sorter, UserReduce function, Emitter *out);
