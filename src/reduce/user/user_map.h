// The map side of a program's job: its map, and its combiner over a bounded table, as in reduce/table/combiner.h.
#pragma once

#include "data/store/partition.h"
#include "reduce/table/combiner.h"
#include "reduce/user/grouper.h"

// Its sink takes an input's rows.
typedef struct {
    Sink sink;
    Context *ctx;
    const UserJob *job;
    uint32_t input;    // its position in the job
    char names[3][48]; // of the input and its two functions
    RowSink *next;     // gets the pairs, as rows
    Emitter mapped;    // what the map emits into
    Encoder encoder;   // of the pairs that are not combined
    // The rest serves a combiner.
    Sink fold;                // takes the batches of `mapped`
    Sink slices;              // takes them in parts with little text
    Sink hot;                 // takes the batches of `hot_rows`
    RowSink bypass;           // takes the rows of `encoder`
    Combiner combiner;        // has the table of keys
    Grouper grouper;          // holds their values
    Decoder hot_rows;         // decodes the bypassing pairs whose keys are hot
    Emitter combined;         // what the combiner emits into
    Encoder combined_encoder; // from there to `parked`
    Partition parked;         // combined pairs come in bursts, and sending each would make ranks wait
    Vector *slice;            // the columns of a part of a batch
} UserMapper;

// `keys` and `pairs` are the layouts of the key alone and of the input's pairs. Free the mapper even when this fails.
bool user_mapper_init(Context *ctx, UserMapper *mapper, const UserJob *job, uint32_t input, const RowLayout *keys,
                      const RowLayout *pairs, RowSink *next);
bool user_mapper_finish(UserMapper *mapper);
void user_mapper_free(UserMapper *mapper);
