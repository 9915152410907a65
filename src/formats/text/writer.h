// Results as CSV or TSV.
#pragma once

#include "output/writer.h"

extern const OutputFormat csv_output_format;
extern const OutputFormat tsv_output_format;
extern const OutputFormat csv_gzip_output_format;
extern const OutputFormat tsv_gzip_output_format;

// For a file or the stream.
Writer *csv_writer_create(const WriteJob *job);
