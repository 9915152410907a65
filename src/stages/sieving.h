// Which joins sieve one input by the keys of the other (data/sieve/sieve.h), and how far down such a sieve can go.
//
// A sieve on a column passes into an input if dropping that input's rows by the column, or by one that a join equates
// with it, changes only rows of the result that have the dropped values. The join that made the sieve has no partner
// for those.
#pragma once

#include "data/sieve/sieve.h"
#include "stages/stage.h"

// The column that `key` is, but for a wider type of integer. NULL if there is none, or a sieve cannot hold it.
const Expr *sieve_column(const Expr *key);

// Whether a join has such a column on both sides of one of its keys.
bool sieve_takes_key(const Stage *join, uint32_t key);

// Restates a test of a map's rows for one input of its step or stage, if it passes into that.
bool sieve_passes(const Map *map, uint32_t input, SieveTest *test);

// How far a sieve on a column of a map gets.
typedef struct {
    double rows;      // the most at any place on its way
    const Node *scan; // the largest that it comes to; may be NULL
    ColumnId column;  // of that scan
} SieveReach;

SieveReach sieve_reach(const Map *map, ColumnId column);

typedef struct {
    Side source;  // whose keys fill the sieves
    double reach; // the rows that they can drop
} Sieving;

// Whether sieves are worth keeping the source's rows aside until the other input is open.
bool sieving_pays(const Context *ctx, const Estimate *source, double reach);

// By the planned sizes, of which the sieves from above leave `shares`. False if the stage is no join, or needs no
// sieve.
bool sieving_choose(const Context *ctx, const Stage *stage, const double shares[2], Sieving *sieving);
