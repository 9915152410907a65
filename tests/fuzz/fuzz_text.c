// A libFuzzer target: any bytes, as a text table, give an error or rows, and the same ones however the file is cut.
#include "formats/list.h"
#include "table/pieces.h"
#include "table/scan.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    Sink sink;
    Context *ctx;
    const Table *table;
    const uint32_t *columns;
    uint32_t count;
    Buffer *outcome;
} Collector;

static bool collect(Sink *sink, const Batch *batch) {
    const Collector *collector = (const Collector *)sink;
    for (size_t row = 0; row < batch->rows; row++) {
        for (uint32_t i = 0; i < collector->count; i++) {
            const Field *field = &collector->table->columns[collector->columns[i]].field;
            const Vector vector = batch->columns[i];
            const size_t size = type_size(field->type);
            const bool is_null = vector.nulls && vector.nulls[row * type_items(field->type)];
            if (is_null && !field->nullable)
                abort();
            const Bytes value = is_null ? bytes_of("NULL")
                                : field->type.kind == TYPE_STRING
                                    ? ((const Bytes *)vector.values)[row]
                                    : (Bytes){(const char *)vector.values + row * size, size};
            (void)buffer_append(collector->ctx, collector->outcome, value.data, value.size);
        }
    }
    return true;
}

// The table's types and values, or the error.
static Buffer read_file(const char *name, const TextWords *words, uint64_t text_bytes) {
    Context ctx;
    context_init(&ctx);
    ctx.settings.text_bytes = text_bytes;
    Arena arena = {.ctx = &ctx};
    Buffer outcome = {0};
    ReadOptions options = {0};
    const Table *table = formats_offer(&arena, words, &options) ? table_open(&arena, name, &options) : NULL;
    uint32_t *columns = table ? ARENA_NEW(&arena, uint32_t, table->column_count) : NULL;
    Collector collector = {{collect}, &ctx, table, columns, 0, &outcome};
    const Projection *projection = columns && table_star(&ctx, table, columns, &collector.count)
                                       ? table_project(&arena, table, columns, collector.count)
                                       : NULL;
    Field *fields = projection ? ARENA_NEW(&arena, Field, collector.count) : NULL;
    for (uint32_t i = 0; fields && i < collector.count; i++) {
        fields[i] = table->columns[columns[i]].field;
        fields[i].id = i;
        (void)buffer_printf(&ctx, &outcome, "%s", type_name(fields[i].type).text);
    }
    const Schema schema = {fields, collector.count};
    const ScanSpec scan = {projection, &schema, .output = &schema};
    // Once a file has its types, only a value that does not fit a declared type, or a time out of range, may fail.
    const uint64_t middle = projection ? projection->rows * text_bytes / 16 : 0;
    if (fields && !(table_scan(&ctx, &scan, 0, middle, &collector.sink) &&
                    table_scan(&ctx, &scan, middle, projection->rows, &collector.sink))) {
        const char *layout = table->pieces->survey.schemas[0].layout;
        if (!strstr(ctx.message, "is no timestamp") && !strstr(ctx.message, "is no interval") &&
            (strstr(layout, "delimiter") || !strstr(ctx.message, " is no ")))
            abort();
        outcome.size = 0;
    } else if (failed(&ctx))
        (void)buffer_printf(&ctx, &outcome, "%s", ctx.message);
    arena_free(&arena);
    context_free(&ctx);
    return outcome;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const TextWords choices[] = {
        {0},
        {.ragged = "pad", .keep_empty_rows = true},
        {.ragged = "skip", .header = "2"},
        {.encoding = "latin1", .skip = "1"},
        {.delimiter = ",", .decimal = ",", .header = "0"},
        {.footer = "1", .date_format = "%d/%m/%y"},
    };
    static const char *const extensions[] = {".csv", ".txt", ".tsv", ".bed"};
    if (size == 0)
        return 0;
    char name[64];
    (void)snprintf(name, sizeof name, P_tmpdir "/relmr-fuzz-XXXXXX%s", extensions[data[0] / 8 % COUNT_OF(extensions)]);
    const int descriptor = mkstemps(name, strlen(".csv"));
    if (descriptor < 0 || write(descriptor, data + 1, size - 1) != (ssize_t)size - 1)
        abort();
    const TextWords *words = &choices[data[0] % 8 < COUNT_OF(choices) ? data[0] % 8 : 0];
    Buffer whole = read_file(name, words, 0);
    Buffer cut = read_file(name, words, 1U + data[0] / 32 * 2);
    if (bytes_compare(buffer_bytes(&whole), buffer_bytes(&cut)) != 0)
        abort();
    buffer_free(&whole);
    buffer_free(&cut);
    (void)close(descriptor);
    (void)unlink(name);
    return 0;
}
