// Relations, and the attributes that join them.
#pragma once

#include "base/bytes.h"

// A bit for each relation.
typedef uint128 RelationSet;

typedef struct {
    const double *sizes; // of each relation, in rows
    uint32_t relation_count;
    const RelationSet *holders; // of each attribute
    uint32_t attribute_count;
} Hypergraph;
