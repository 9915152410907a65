// A sink that passes on the rows that meet a condition, and some of their columns.
#pragma once

#include "expr/evaluator.h"

typedef struct {
    Sink sink;
    Context *ctx;
    Sink *next;
    Evaluator *evaluator;
    uint32_t *positions; // of the output's columns in the input
    Vector *columns;
    BatchBuffer kept;
} FilterSink;

// `output` is a part of `input`, by ids. Free the filter even when this fails.
bool filter_sink_init(Context *ctx, FilterSink *filter, const Schema *input, const Expr *const *condition,
                      const Schema *output, Sink *next);
void filter_sink_free(FilterSink *filter);
