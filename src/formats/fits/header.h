// The headers of a FITS file's units (HDUs).
#pragma once

#include "table/attribute_table/values.h"

typedef struct {
    NamedValues keywords; // those that have a value; of one item each
    const NamedValue **by_name;
    uint64_t data_start;
    const char *name; // its EXTNAME; may be empty
    const char *path; // by that name if no other unit has it, or else by its number
} FitsUnit;

typedef struct {
    Arena arena;
    FitsUnit *units; // the primary one first
    uint32_t count;
} FitsFile;

// Reads all headers, and refuses a file that does not hold all the data that they promise.
bool fits_read_headers(const FileProbe *probe, FitsFile *file);

// The keyword `stem`, followed by `number` unless that is 0. NULL where it is absent or undefined.
const NamedValue *find_keyword(const FitsUnit *unit, const char *stem, uint32_t number);

// NULL where it is no string.
const char *keyword_text(const FitsUnit *unit, const char *stem, uint32_t number);

// `absent` where it is absent, and -1 where it is no count.
int64_t keyword_count(const FitsUnit *unit, const char *stem, uint32_t number, int64_t absent);
bool keyword_is_true(const FitsUnit *unit, const char *name);
