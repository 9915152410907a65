// Chooses the partners of the left rows of a slice, for NEAREST and ASOF. chooser.c has the method.
#pragma once

#include "reduce/near/join/records.h"

typedef struct {
    Trial *trial;
    Contest contest;
    Recorder recorder;
    Ledger *ledger;
    RowSink *wanderers; // while rows are at home: takes those that must look in other cells, with tags; else NULL
    bool is_partial;    // the index has only a part of the cell's rows
    uint32_t extra;     // candidates to ask for at first, beyond those that are kept
    uint32_t rejected[ROW_BATCH];
    uint32_t stopped[ROW_BATCH];
    double limits[ROW_BATCH];
} Chooser;

// Takes a zeroed chooser. Free it even when this fails.
bool chooser_init(Chooser *chooser, Trial *trial, Ledger *ledger, RowSink *replies);
void chooser_free(Chooser *chooser);

// For the trial's slice. Guests get replies in place of results.
bool chooser_search(Chooser *chooser, bool are_guests);

// For the trial's candidates.
bool chooser_take(Chooser *chooser);
