// Any bytes of the text in a gzip file.
#pragma once

#include "formats/text/gzip/index.h"

typedef struct GzipReader GzipReader;

// The index must outlive it. NULL after a failure.
GzipReader *gzip_reader_open(GzipFile file, GzipIndex index);
void gzip_reader_close(GzipReader *reader);

// Going on from the last read is fastest. One that `is_last` checks what is left of the file.
bool gzip_reader_read(GzipReader *reader, uint64_t offset, char *target, size_t size, bool is_last);
