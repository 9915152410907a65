// Tells the output how many rows are to come, so that it can write them as they do. forecast.c has the method.
#pragma once

#include "exec/producer.h"
#include "output/output.h"

enum { FORECAST_STEPS = 8 };

// Start one zeroed.
typedef struct {
    Milestone milestone;
    Producer *producer;
    Output *output; // NULL once it has been told, or where it need not be
    const uint64_t *rows_made;
    uint32_t steps;
    uint64_t done[FORECAST_STEPS + 1]; // after each step: the progress, and the rows that it has made
    uint64_t made[FORECAST_STEPS + 1];
} Forecaster;

// Comes between the start of the producer's activity and its producing. `output` may be NULL.
void forecaster_start(Forecaster *forecaster, Producer *producer, Output *output, const uint64_t *rows_made);

// Collective, together with the producing. Comes after it, whatever its outcome.
bool forecaster_finish(Forecaster *forecaster);
