// Each rank notes its progress and its rows in a few steps, over the first sixteenth of its work. All ranks come that
// far at about the same time, and one that never does takes part when it has finished. The forecast then depends on
// where the rows come from:
//
//  - A filtered table is counted, by reading just the filter's columns, if that is less to read than the rows are to
//  hold.
//  - Rows that have kept exact pace with the progress are taken to go on so: a copy, a sort, a join on a foreign key.
//  - Buckets are a random sample of the keys, so the rows of the first give an estimate, and their scatter its error.
//
// Rows whose order matters need an exact forecast, since any past the least would move to the end.
#include "exec/result/forecast.h"

#include "plan/conjuncts.h"
#include "shuffle/comm.h"

#include <math.h>

enum { WORK_PER_STEP = 16 * FORECAST_STEPS };

// For each rank. A smaller result is written in no time.
static const double LEAST_BYTES = 8 << 20;

// Falling short costs a copy of the file, so an estimate is given a wide margin. What it leaves over stays in the file.
static const double STANDARD_ERRORS = 6;
static const double LEAST_MARGIN = 0.002;
static const double WIDEST_MARGIN = 0.04;

// What lies between the producer that counts the progress and the result.
typedef struct {
    const Producer *source;
    bool has_filter;
    bool has_join; // so the rows have no order
} Pipeline;

static Pipeline trace(const Producer *producer) {
    Pipeline pipeline = {0};
    while (producer->streamed || producer->map->kind == MAP_PROJECT || producer->map->kind == MAP_FILTER) {
        pipeline.has_filter |= producer->map->kind == MAP_FILTER;
        pipeline.has_join |= producer->streamed && producer->stage->kind == STAGE_JOIN;
        // A streamed grouping drops rows as a filter does.
        pipeline.has_filter |= producer->streamed && producer->stage->kind == STAGE_AGGREGATE;
        producer = producer->streamed ? producer->streamed : producer->inputs[0];
    }
    pipeline.source = producer;
    return pipeline;
}

static bool is_filtered_scan(const Producer *producer) {
    return producer->map->kind == MAP_SCAN && producer->node != producer->map->scan;
}

// The bytes of a row that its filter reads. Text is read whole, and slowly.
static double filter_bytes(const Producer *scan) {
    const Node *table = scan->map->scan;
    const Projection *projection = table->scan.projection;
    double bytes = 0;
    for (uint32_t i = 0; i < projection->column_count; i++) {
        const Field *field = &table->scan.columns.fields[i];
        if (expr_reads_any(scan->run->ctx, scan->node->predicate, &(Schema){field, 1}))
            bytes += projection->table->columns[projection->columns[i]].from_text ? INFINITY
                                                                                  : (double)type_size(field->type);
    }
    return bytes;
}

typedef struct {
    Sink sink;
    uint64_t rows;
} Counter;

static bool count_batch(Sink *sink, const Batch *batch) {
    ((Counter *)sink)->rows += batch->rows;
    return true;
}

static bool count_filtered(const Producer *scan, Forecast *forecast) {
    Meter *meter = &scan->run->ctx->meter;
    const uint64_t done = meter->rows_done;
    Counter counter = {{count_batch}, 0};
    const bool counted = scan_slice(scan, &(Schema){scan->node->schema.fields, 0}, &counter.sink);
    meter->rows_done = done;
    *forecast = (Forecast){counter.rows, counter.rows};
    return counted;
}

static bool keeps_pace(const Forecaster *forecaster) {
    return memcmp(forecaster->done, forecaster->made, sizeof forecaster->done) == 0;
}

// As a share of the estimate.
static double margin_of_error(const Forecaster *forecaster) {
    const double made = (double)forecaster->made[FORECAST_STEPS];
    const double ratio = made / (double)forecaster->done[FORECAST_STEPS];
    double squares = 0;
    for (uint32_t i = 0; i < FORECAST_STEPS; i++) {
        const double expected = ratio * (double)(forecaster->done[i + 1] - forecaster->done[i]);
        const double surplus = (double)(forecaster->made[i + 1] - forecaster->made[i]) - expected;
        squares += surplus * surplus;
    }
    return LEAST_MARGIN + STANDARD_ERRORS * sqrt(squares * FORECAST_STEPS / (FORECAST_STEPS - 1)) / fmax(made, 1);
}

// False where this rank cannot tell. `guess` is its rows in all, and `mean` those of all ranks.
static bool foresee(const Forecaster *forecaster, double guess, double mean, Forecast *forecast) {
    const Producer *producer = forecaster->producer;
    const Pipeline pipeline = trace(producer);
    const bool is_forced = producer->run->ctx->settings.early == USE_ALWAYS;
    const uint64_t work = producer->work;
    const bool is_filtered = pipeline.has_filter || is_filtered_scan(pipeline.source);
    const double bytes = mean * (double)schema_row_bytes(&producer->node->schema);
    if (!is_forced && bytes < LEAST_BYTES)
        return false;
    if (is_filtered_scan(pipeline.source) && !pipeline.has_filter && !pipeline.has_join &&
        !pipeline.source->sieves.count && (is_forced || bytes >= (double)work * filter_bytes(pipeline.source)))
        return count_filtered(pipeline.source, forecast);
    if (!is_filtered && keeps_pace(forecaster)) {
        *forecast = (Forecast){pipeline.has_join ? work - (uint64_t)(LEAST_MARGIN * (double)work) : work, work};
        return true;
    }
    const double margin = pipeline.source->is_in_hash_order ? fmin(margin_of_error(forecaster), 1) : 0;
    *forecast = (Forecast){(uint64_t)(guess * (1 - margin)), (uint64_t)(guess * (1 + margin))};
    return is_forced || (pipeline.source->is_in_hash_order && margin <= WIDEST_MARGIN);
}

// Collective.
static bool tell_output(Forecaster *forecaster, bool has_finished) {
    Context *ctx = forecaster->producer->run->ctx;
    Output *output = forecaster->output;
    forecaster->output = NULL;
    const uint64_t made = *forecaster->rows_made;
    const double pace = has_finished ? 1 : fmax(1, (double)forecaster->producer->work / (double)ctx->meter.rows_done);
    const double guess = fmin((double)made * pace, 0x1p62 / ctx->ranks);
    uint64_t totals[] = {(uint64_t)guess, !has_finished};
    if (!comm_sum(ctx, totals, COUNT_OF(totals)))
        return false;
    Forecast forecast = {made, made};
    const bool is_known =
        has_finished ? totals[1] > 0 : foresee(forecaster, guess, (double)totals[0] / ctx->ranks, &forecast);
    return output_expect(output, is_known ? &forecast : NULL);
}

static bool take_step(Milestone *milestone) {
    Forecaster *forecaster = (Forecaster *)milestone;
    const uint64_t done = forecaster->producer->run->ctx->meter.rows_done;
    forecaster->steps++;
    forecaster->done[forecaster->steps] = done;
    forecaster->made[forecaster->steps] = *forecaster->rows_made;
    if (forecaster->steps == FORECAST_STEPS)
        return tell_output(forecaster, false);
    milestone->rows = done + forecaster->producer->work / WORK_PER_STEP + 1;
    return true;
}

void forecaster_start(Forecaster *forecaster, Producer *producer, Output *output, const uint64_t *rows_made) {
    Context *ctx = producer->run->ctx;
    const Estimate *size = &producer->properties.size;
    const bool may_be_large = size->most_rows * size->row_bytes >= LEAST_BYTES * ctx->ranks;
    if (!output || !output_takes_forecast(output) || ctx->settings.early == USE_OFF ||
        !(may_be_large || ctx->settings.early == USE_ALWAYS))
        return;
    *forecaster = (Forecaster){.milestone = {producer->work / WORK_PER_STEP, take_step},
                               .producer = producer,
                               .output = output,
                               .rows_made = rows_made};
    ctx->meter.milestone = &forecaster->milestone;
}

bool forecaster_finish(Forecaster *forecaster) {
    if (!forecaster->output)
        return true;
    forecaster->producer->run->ctx->meter.milestone = NULL;
    return tell_output(forecaster, true);
}
