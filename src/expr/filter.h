// A sink that passes on the rows that meet a condition, and some of their columns.
#pragma once

#include "expr/evaluator.h"

typedef struct {
    Sink sink;
    Context *ctx;
    Sink *next;
    Evaluator *evaluator; // of the condition
    uint32_t *positions;  // of the output's columns in the input
    Vector *columns;      // those columns of the batch at hand
    BatchBuffer kept;     // their rows that pass, unless all do
} FilterSink;

// `output` is a part of `input`, by ids. Free the filter even when this fails.
bool filter_sink_init(Context *ctx, FilterSink *filter, const Schema *input, const Expr *const *condition,
                      const Schema *output, Sink *next);
void filter_sink_free(FilterSink *filter);
