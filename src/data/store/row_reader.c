#include "data/store/row_reader.h"

bool row_reader_init(RowReader *reader, Store *store, uint32_t bucket, const RowLayout *layout, const Schema *schema) {
    *reader = (RowReader){.store = store, .bucket = bucket};
    return decoder_init(store->ctx, &reader->decoder, schema, layout, NULL, NULL);
}

void row_reader_free(RowReader *reader) {
    decoder_free(&reader->decoder);
    buffer_free(&reader->copy);
}

static bool copy_pages(RowReader *reader) {
    BucketReader pages = bucket_reader(reader->store, reader->bucket, READ_KEEP);
    pages.next_page = reader->next_page;
    reader->at = reader->copy.size = 0;
    if (bucket_next(&pages))
        for (size_t i = 0; i < pages.span_count && reader->copy.size < MIB / 4; i++, reader->next_page++)
            if (!buffer_append(reader->store->ctx, &reader->copy, pages.spans[i].data, pages.spans[i].size))
                break;
    return bucket_close(&pages);
}

bool row_reader_next(RowReader *reader, uint32_t most, Batch *batch) {
    if (reader->at == reader->copy.size && !copy_pages(reader))
        return false;
    const char *rows[BATCH_ROWS];
    uint32_t count = 0;
    for (most = (uint32_t)min_u64(most, reader->decoder.batch_rows); count < most && reader->at < reader->copy.size;
         count++) {
        rows[count] = reader->copy.data + reader->at;
        reader->at += row_size(reader->decoder.layouts[0], rows[count]);
    }
    *batch = (Batch){reader->decoder.buffer.columns, 0};
    return count == 0 || decode_pairs(&reader->decoder, rows, NULL, count, batch);
}
