// The order in which a scan reads its columns and tries its filter's terms.
#pragma once

#include "expr/evaluator.h"
#include "table/scan.h"

typedef struct {
    uint32_t *items; // positions in the projection
    uint32_t count;
} ColumnPositions;

typedef struct {
    ColumnPositions reads;   // the columns that no earlier step has needed
    Evaluator *condition;    // keeps some of the rows that are left; NULL in the last step, which completes the output
    SieveTest *sieve;        // the first steps have this instead
    uint32_t sieved;         // its column's position
    ColumnPositions carries; // the columns read so far that later steps need
    bool is_costly;          // its condition has a column that takes far longer to read or compare than a number
} ScanStep;

// A zeroed one is empty.
typedef struct {
    ScanStep *steps;
    uint32_t count;
} ScanSteps;

typedef enum { TERMS_IN_TURN, TERMS_AT_ONCE } TermOrder;

// `outputs` are the positions of the output's columns. Free the steps whatever the outcome, before their arena.
bool scan_steps_make(Arena *arena, const ScanSpec *spec, ColumnPositions outputs, TermOrder order, ScanSteps *steps);
void scan_steps_free(ScanSteps *steps);
