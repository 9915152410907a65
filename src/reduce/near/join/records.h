// The replies of guests that choose their partners. Each cell sends a *record* for each of the best pairs that it has:
// the ticket, the score, the columns of the result, and those that settle ties. The issuer keeps the first of them.
#pragma once

#include "data/encoder.h"
#include "reduce/near/join/contest.h"

// Works out `ties`, `operand_count` and `records` of a spec whose geometry has its layouts.
bool records_specify(Arena *arena, NearSpec *spec);

typedef struct {
    Decoder pairs;
    Encoder encoder;
    Vector *columns;
} Recorder;

// Takes a zeroed recorder. Free it even when this fails.
bool recorder_init(Context *ctx, Recorder *recorder, const NearSpec *spec, RowSink *replies);
void recorder_free(Recorder *recorder);

// For the winners of a contest.
bool recorder_reply(Recorder *recorder, const Contest *contest);

// Gives the best pairs of each ticket, marks those tickets in the ledger, and empties `records`.
bool records_settle(const NearSpec *spec, Partition *records, Ledger *ledger, Sink *sink);
