// The cells of one rank, each a bucket. One that proves too heavy is cut into cells of its own when it is first
// reached.
#pragma once

#include "reduce/near/cells/cutter.h"
#include "reduce/near/cells/dealer.h"

typedef enum {
    RESIDENT, // a row without a tag
    GUEST,    // whose replies stay on this rank
    FOREIGN,  // a guest that came through a shuffle
    STANDING_COUNT,
} Standing;

typedef struct Cells Cells;
struct Cells {
    Dealing *dealing;
    Cuts cuts;
    uint32_t count;
    Partition rows[2][STANDING_COUNT];
    struct Division *divisions; // by cell
};

// How to cut, given the rows and the bytes of each side.
CellSize cells_size(const Context *ctx, const NearSpec *spec, const uint64_t rows[2], const uint64_t bytes[2]);

// Takes cells with their `dealing`, and `cuts` with `count` targets. Free them even when this fails.
bool cells_open(Cells *cells);
void cells_free(Cells *cells);

// Adds rows of one side and standing. The right residents come first.
typedef struct {
    Dealer dealer;
    Dealer guests;
    Cells *cells;
} CellFiller;

// Free it even when this fails.
bool cell_filler_init(CellFiller *filler, Cells *cells, Side side, Standing standing);
void cell_filler_finish(CellFiller *filler);
void cell_filler_free(CellFiller *filler);

typedef struct {
    Cells *cells;
    uint32_t bucket;
    const KeyRange *region;
} NearCell;

uint64_t cell_bytes(const NearCell *cell, Side side, Standing standing);

// The bytes of an index of the cell, and the most that one may take.
uint64_t cell_weight(const NearCell *cell);
uint64_t heaviest_index(const Context *ctx);

typedef enum {
    PASS_HOME,    // left residents that may wander look for partners
    PASS_FOREIGN, // foreign guests are settled; skips the cells that have none
    PASS_LAST,    // all else
} Pass;

// Calls `join` for each cell, and then drops the rows that no later pass needs.
bool cells_walk(Cells *cells, Pass pass, bool (*join)(void *state, const NearCell *cell), void *state);
