// Rows as lines of CSV or TSV that read back as they were.
#pragma once

#include "output/output.h"

typedef struct CsvLines CsvLines;

// NULL after a failure. free() frees it.
CsvLines *csv_create(Context *ctx, const Schema *schema, char separator, Escaping escaping);

bool csv_append_row(CsvLines *lines, const Batch *batch, uint32_t row, Buffer *out);

// Collective, after the last row, since the header tells a reader how to take the rows.
bool csv_append_header(CsvLines *lines, Buffer *out);
