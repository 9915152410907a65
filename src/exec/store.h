// Producers of rows that wait in a store.
#pragma once

#include "exec/producer.h"

// Makes `producer` give the rows in `rows`, which has all its columns, by their ids. With READ_KEEP they stay.
void produce_from(Producer *producer, const Partition *rows, ReadMode mode);

// Collective. Runs an open input of a stage, unless that has been done, and has its rows wait on their ranks. Its size
// is then exact.
const Partition *producer_hold_input(Producer *producer, uint32_t i);

// In an iteration. Has `release` called on `kept` when the outermost recursion ends.
bool release_after_loop(const Run *run, void (*release)(void *kept), void *kept);
