#include "reduce/join/tuple_output.h"

bool tuple_output_init(Context *ctx, TupleOutput *output, const MultiwayInput *inputs, uint32_t count, Sink *sink) {
    *output = (TupleOutput){.ctx = ctx,
                            .sink = sink,
                            .input_count = count,
                            .decoders = allocate_zeroed(ctx, count, sizeof(Decoder)),
                            .rows = allocate(ctx, count, BATCH_ROWS * sizeof(const char *)),
                            .odometer = allocate(ctx, count, sizeof(uint32_t))};
    uint64_t row_bytes = 0;
    for (uint32_t i = 0; output->decoders && i < count; i++) {
        if (!decoder_init(ctx, &output->decoders[i], &inputs[i].columns, inputs[i].layout, NULL, NULL))
            return false;
        output->column_count += inputs[i].columns.count;
        row_bytes += schema_row_bytes(&inputs[i].columns);
    }
    output->batch_rows = batch_rows_for(row_bytes);
    output->columns = allocate(ctx, output->column_count, sizeof(Vector));
    return !failed(ctx);
}

void tuple_output_free(TupleOutput *output) {
    for (uint32_t i = 0; output->decoders && i < output->input_count; i++)
        decoder_free(&output->decoders[i]);
    free(output->decoders);
    free(output->rows);
    free(output->odometer);
    free(output->columns);
}

bool tuple_output_flush(TupleOutput *output) {
    const uint32_t rows = output->pending;
    Vector *next = output->columns;
    output->pending = 0;
    for (size_t i = 0; rows && i < output->input_count; i++) {
        Batch part;
        if (!decode_pairs(&output->decoders[i], output->rows + i * BATCH_ROWS, NULL, rows, &part))
            return false;
        next = mempcpy(next, part.columns, output->decoders[i].buffer.schema.count * sizeof(Vector));
    }
    return (!rows || output->sink->push(output->sink, &(Batch){output->columns, rows})) &&
           progress_advance(output->ctx, 0);
}

bool tuple_output_add_count(TupleOutput *output, uint64_t rows) {
    while (rows) {
        const uint32_t taken = (uint32_t)min_u64(rows, output->batch_rows - output->pending);
        output->pending += taken;
        rows -= taken;
        if (output->pending == output->batch_rows && !tuple_output_flush(output))
            return false;
    }
    return true;
}

bool tuple_output_add(TupleOutput *output, const Trie *tries, const Range *ranges) {
    const size_t count = output->input_count;
    uint32_t *odometer = output->odometer;
    uint64_t product = 1;
    bool countable = output->column_count == 0;
    for (size_t i = 0; i < count; i++) {
        odometer[i] = ranges[i].first;
        countable &= !__builtin_mul_overflow(product, ranges[i].end - ranges[i].first, &product);
    }
    if (countable)
        return tuple_output_add_count(output, product);
    for (size_t turned = 0; turned < count;) {
        for (size_t i = 0; i < count; i++)
            if (tries[i].rows)
                output->rows[i * BATCH_ROWS + output->pending] = tries[i].rows[odometer[i]];
        if (++output->pending == output->batch_rows && !tuple_output_flush(output))
            return false;
        for (turned = 0; turned < count && ++odometer[turned] == ranges[turned].end; turned++)
            odometer[turned] = ranges[turned].first;
    }
    return true;
}
