#include "output/outlet.h"

enum { TRIMMING_BYTES = 4 << 20 };

bool outlet_write_bucket(Outlet *outlet, Store *store, uint32_t bucket, uint64_t rows) {
    Context *ctx = store->ctx;
    const uint64_t size = store_bucket_bytes(store, bucket);
    BucketReader reader = bucket_reader(store, bucket, READ_CONSUME);
    bool ok = true;
    for (uint64_t done = 0; ok && bucket_next(&reader);) {
        // The file's cache can then have the memory that the rows have left.
        if (size > TRIMMING_BYTES)
            page_pool_trim(&ctx->pages, 0);
        const uint64_t reported = share_start(rows, done, size);
        done += spans_size(reader.spans, reader.span_count);
        ok = outlet->write(outlet, reader.spans, reader.span_count) &&
             progress_advance(ctx, share_start(rows, done, size) - reported);
    }
    return bucket_close(&reader) && ok;
}
