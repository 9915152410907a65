// Boxes of cells in an array of several dimensions. Their cells lie in C order.
#pragma once

#include "base/bytes.h"

enum { MOST_AXES = 32 };

typedef struct {
    uint32_t rank;
    uint64_t corner[MOST_AXES];
    uint64_t counts[MOST_AXES];
} Box;

uint64_t box_cells(const Box *box);
bool box_equal(const Box *a, const Box *b);

// The place among the cells of `box` of the one at `corner`.
uint64_t box_place(const Box *box, const uint64_t *corner);

// Moves `corner` through the box by `steps`, along its first `axes` axes. False after the last.
bool box_advance(const Box *box, uint32_t axes, const uint64_t *steps, uint64_t *corner);

// The first axis from which on the cells of `part` follow each other in `whole` too, and how many those are.
uint32_t box_run(const Box *part, const Box *whole, uint64_t *cells);

// Copies the cells of `part`, which lies within both boxes.
void box_copy(const Box *part, const Box *from, const char *source, const Box *to, char *target, size_t cell_bytes);
