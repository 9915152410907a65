// Rows from a row. The rows to give are listed a batch at a time, each as a row of the input and a place in its series.
// Every column is then gathered or computed from that list, so a series of any length takes no more memory than a
// batch.
#include "exec/producer.h"
#include "plan/generate_node.h"
#include "types/list.h"

typedef struct {
    const Series *series;
    Type type;                            // of the first argument
    uint32_t arguments[SERIES_ARGUMENTS]; // positions in the input
    uint32_t column;                      // position in the node, or its number of columns if the values are not used
} OpenSeries;

typedef struct {
    Sink sink;
    Context *ctx;
    const Node *node;
    Sink *next;
    OpenSeries *series;
    uint32_t passed_count;
    uint32_t *passed;      // positions in the input
    uint32_t place_column; // as OpenSeries.column
    uint32_t most_rows;    // in a batch that it gives
    BatchBuffer out;
    uint64_t *lengths; // by row of the input: of its longest series
    uint64_t *own;     // likewise, of the series at hand
    uint32_t *rows;    // by row to give: the row of the input
    uint64_t *places;  // likewise, counting from 0
    uint32_t *items;   // likewise: an item among all those of a column of arrays
} Generator;

static void measure_arrays(Vector arrays, uint32_t length, uint32_t rows, uint64_t *lengths) {
    for (uint32_t row = 0; row < rows; row++)
        lengths[row] = !arrays.nulls || memchr(arrays.nulls + (size_t)row * length, 0, length) ? length : 0;
}

static List list_at(Vector lists, TypeKind item, uint32_t row) {
    return lists.nulls && lists.nulls[row] ? (List){0} : list_view(((const Bytes *)lists.values)[row], item);
}

static bool measure(const Generator *generator, const OpenSeries *open, const Batch *batch, uint64_t *lengths) {
    if (type_is_list(open->type)) {
        for (uint32_t row = 0; row < batch->rows; row++)
            lengths[row] = list_at(batch->columns[open->arguments[0]], open->type.item, row).count;
        return true;
    }
    if (open->series->kind == SERIES_ITEMS) {
        measure_arrays(batch->columns[open->arguments[0]], open->type.length, batch->rows, lengths);
        return true;
    }
    for (uint32_t row = 0; row < batch->rows; row++) {
        int64_t bounds[SERIES_ARGUMENTS];
        bool is_null = false;
        for (size_t i = 0; i < SERIES_ARGUMENTS; i++) {
            const Vector *column = &batch->columns[open->arguments[i]];
            bounds[i] = ((const int64_t *)column->values)[row];
            is_null |= column->nulls && column->nulls[row];
        }
        if (!is_null && bounds[2] == 0)
            return fail_zero_step(generator->ctx, STATUS_FAILED);
        lengths[row] =
            is_null ? 0 : range_length(bounds[0], bounds[1], bounds[2], open->series->kind == SERIES_CLOSED_RANGE);
    }
    return true;
}

// Makes a column NULL in the rows whose places lie past `lengths`.
static void pad(Generator *generator, uint32_t column, const uint64_t *lengths, uint32_t count) {
    Vector *vector = &generator->out.columns[column];
    uint8_t *nulls = (uint8_t *)generator->out.buffers[column].nulls.data;
    for (uint32_t i = 0; i < count; i++)
        nulls[i] = (vector->nulls && nulls[i]) || generator->places[i] >= lengths[generator->rows[i]];
    vector->nulls = nulls;
}

// The places of one row follow each other, so its items are copied at once. Those past its end are left to pad().
static bool give_list_items(Generator *generator, const OpenSeries *open, const Batch *batch, uint32_t count) {
    VectorBuffer *buffer = &generator->out.buffers[open->column];
    if (!vector_buffer_reserve(generator->ctx, buffer, type_unnested(open->type), count))
        return false;
    const size_t size = kind_size(open->type.item);
    char *values = memset(buffer->values.data, 0, count * size);
    uint8_t *nulls = memset(buffer->nulls.data, 0, count);
    bool has_nulls = false;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && generator->rows[end] == generator->rows[first])
            end++;
        const List list = list_at(batch->columns[open->arguments[0]], open->type.item, generator->rows[first]);
        const uint64_t place = generator->places[first];
        if (place >= list.count)
            continue;
        const size_t taken = min_u64(end - first, list.count - place);
        memcpy(values + first * size, list.items + place * size, taken * size);
        if (list.nulls)
            memcpy(nulls + first, list.nulls + place, taken);
        has_nulls |= list.nulls != NULL;
    }
    generator->out.columns[open->column] = (Vector){values, has_nulls ? nulls : NULL};
    return true;
}

static bool give_items(Generator *generator, const OpenSeries *open, const Batch *batch, uint32_t count) {
    if (type_is_list(open->type))
        return give_list_items(generator, open, batch, count);
    const uint32_t length = open->type.length;
    for (uint32_t i = 0; i < count; i++)
        generator->items[i] = generator->rows[i] * length + (uint32_t)min_u64(generator->places[i], length - 1);
    return vector_gather(generator->ctx, batch->columns[open->arguments[0]], type_of_item(open->type), generator->items,
                         count, &generator->out.buffers[open->column], &generator->out.columns[open->column]);
}

// Room for a column of int64, which are unsigned here since steps may wrap on their way though every value fits.
static uint64_t *integers_for(Generator *generator, uint32_t column, uint32_t count) {
    VectorBuffer *buffer = &generator->out.buffers[column];
    if (!vector_buffer_reserve(generator->ctx, buffer, scalar_type(TYPE_INT64), count))
        return NULL;
    generator->out.columns[column] = (Vector){buffer->values.data, NULL};
    return (uint64_t *)buffer->values.data;
}

static bool give_steps(Generator *generator, const OpenSeries *open, const Batch *batch, uint32_t count) {
    const uint64_t *firsts = batch->columns[open->arguments[0]].values;
    const uint64_t *steps = batch->columns[open->arguments[2]].values;
    uint64_t *values = integers_for(generator, open->column, count);
    for (uint32_t i = 0; values && i < count; i++)
        values[i] = firsts[generator->rows[i]] + generator->places[i] * steps[generator->rows[i]];
    return values != NULL;
}

static bool give_series(Generator *generator, const OpenSeries *open, const Batch *batch, uint32_t count) {
    const Node *node = generator->node;
    if (!(open->series->kind == SERIES_ITEMS ? give_items : give_steps)(generator, open, batch, count))
        return false;
    if (node->generate.count == 1) {
        if (node->generate.keeps_empty)
            pad(generator, open->column, generator->lengths, count);
        return true;
    }
    // Measured anew, since keeping the lengths of all series would take a batch's room for each.
    if (!measure(generator, open, batch, generator->own))
        return false;
    pad(generator, open->column, generator->own, count);
    return true;
}

static bool give_places(Generator *generator, uint32_t count) {
    uint64_t *values = integers_for(generator, generator->place_column, count);
    for (uint32_t i = 0; values && i < count; i++)
        values[i] = generator->places[i] + 1;
    if (values && generator->node->generate.keeps_empty)
        pad(generator, generator->place_column, generator->lengths, count);
    return values != NULL;
}

static bool give_listed(Generator *generator, const Batch *batch, uint32_t count) {
    const Schema *schema = &generator->node->schema;
    BatchBuffer *out = &generator->out;
    bool going = generator->place_column == schema->count || give_places(generator, count);
    for (uint32_t i = 0; going && i < generator->passed_count; i++)
        going = vector_gather(generator->ctx, batch->columns[generator->passed[i]], schema->fields[i].type,
                              generator->rows, count, &out->buffers[i], &out->columns[i]);
    for (uint32_t i = 0; going && i < generator->node->generate.count; i++)
        going =
            generator->series[i].column == schema->count || give_series(generator, &generator->series[i], batch, count);
    return going && generator->next->push(generator->next, &(Batch){out->columns, count}) &&
           progress_advance(generator->ctx, 0);
}

static bool measure_all(Generator *generator, const Batch *batch) {
    bool going = measure(generator, generator->series, batch, generator->lengths);
    for (uint32_t i = 1; going && i < generator->node->generate.count; i++) {
        going = measure(generator, &generator->series[i], batch, generator->own);
        for (uint32_t row = 0; going && row < batch->rows; row++)
            generator->lengths[row] = max_u64(generator->lengths[row], generator->own[row]);
    }
    return going;
}

static bool generate_batch(Sink *sink, const Batch *batch) {
    Generator *generator = (Generator *)sink;
    if (!measure_all(generator, batch))
        return false;
    uint32_t *rows = generator->rows;
    uint64_t *places = generator->places;
    const uint32_t most = generator->most_rows;
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->rows; row++) {
        const uint64_t length = max_u64(generator->lengths[row], generator->node->generate.keeps_empty);
        for (uint64_t place = 0; place < length;) {
            const size_t more = min_u64(length - place, most - count);
            for (size_t i = 0; i < more; i++) {
                rows[count + i] = row;
                places[count + i] = place + i;
            }
            place += more;
            count += (uint32_t)more;
            if (count < most)
                continue;
            if (!give_listed(generator, batch, count))
                return false;
            count = 0;
        }
    }
    return count == 0 || give_listed(generator, batch, count);
}

static void find_columns(Generator *generator) {
    const Node *node = generator->node;
    const Schema *input = &node->inputs[0]->schema;
    for (uint32_t i = 0; i < generator->passed_count; i++)
        generator->passed[i] = schema_position(input, node->schema.fields[i].id);
    for (uint32_t i = 0; i < node->generate.count; i++) {
        const Series *series = &node->generate.series[i];
        OpenSeries *open = &generator->series[i];
        *open = (OpenSeries){.series = series,
                             .type = generate_argument(node, series, 0)->type,
                             .column = schema_position(&node->schema, series->value)};
        for (uint32_t j = 0; j < series_argument_count(series->kind); j++)
            open->arguments[j] = schema_position(input, series->arguments[j]);
    }
}

static bool produce_generated(Producer *producer, Sink *sink) {
    Arena buffers = {.ctx = producer->run->ctx}; // not the run's, which would keep those of every input of a union
    Arena *arena = &buffers;
    const Node *node = producer->node;
    Generator generator = {.sink = {generate_batch},
                           .ctx = arena->ctx,
                           .node = node,
                           .next = sink,
                           .series = ARENA_NEW(arena, OpenSeries, node->generate.count),
                           .passed_count = generate_passed_count(node),
                           .passed = ARENA_NEW(arena, uint32_t, node->schema.count),
                           .place_column = schema_position(&node->schema, node->generate.place),
                           .most_rows = schema_batch_rows(&node->schema),
                           .lengths = ARENA_NEW(arena, uint64_t, BATCH_ROWS),
                           .own = ARENA_NEW(arena, uint64_t, BATCH_ROWS),
                           .rows = ARENA_NEW(arena, uint32_t, BATCH_ROWS),
                           .places = ARENA_NEW(arena, uint64_t, BATCH_ROWS),
                           .items = ARENA_NEW(arena, uint32_t, BATCH_ROWS)};
    if (!failed(arena->ctx))
        find_columns(&generator);
    const bool done = !failed(arena->ctx) && batch_buffer_init(arena->ctx, &generator.out, &node->schema) &&
                      producer->inputs[0]->produce(producer->inputs[0], &generator.sink);
    batch_buffer_free(&generator.out);
    arena_free(arena);
    return done;
}

bool open_generate(Producer *producer) {
    producer->produce = produce_generated;
    return true;
}
