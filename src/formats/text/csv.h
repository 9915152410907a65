// Rows as lines of CSV or TSV that read back as they were.
#pragma once

#include "output/output.h"

typedef struct {
    const Schema *schema;
    char separator;
    Escaping escaping;
} CsvStyle;

bool csv_append_header(Context *ctx, const CsvStyle *style, Buffer *out);
bool csv_append_row(Context *ctx, const CsvStyle *style, const Batch *batch, uint32_t row, Buffer *out);
