// The map side of a program's job: its map, and its combiner over a bounded table, as in reduce/table/combiner.h.
#pragma once

#include "data/partition.h"
#include "reduce/table/combiner.h"
#include "reduce/user/grouper.h"

// Its sink takes an input's rows.
typedef struct {
    Sink sink;
    Context *ctx;
    const UserJob *job;
    uint32_t input;
    char names[3][48]; // of the input and its two functions
    RowSink *next;
    Emitter mapped;
    Encoder encoder;
    // The rest serves a combiner.
    Sink fold;
    Sink slices;
    Sink hot;
    RowSink bypass;
    Combiner combiner;
    Grouper grouper;
    Decoder hot_rows;
    Emitter combined;
    Encoder combined_encoder;
    Partition parked; // combined pairs come in bursts, and sending each would keep the ranks waiting for one another
    Vector *slice;
} UserMapper;

// `keys` and `pairs` are the layouts of the key alone and of the input's pairs. Free the mapper even when this fails.
bool user_mapper_init(Context *ctx, UserMapper *mapper, const UserJob *job, uint32_t input, const RowLayout *keys,
                      const RowLayout *pairs, RowSink *next);
bool user_mapper_finish(UserMapper *mapper);
void user_mapper_free(UserMapper *mapper);
