// Results as CSV or TSV.
#pragma once

#include "output/writer.h"

extern const FileFormat csv_file_format;
extern const FileFormat tsv_file_format;

// For a file or the stream.
Writer *csv_writer_create(const WriteJob *job);
