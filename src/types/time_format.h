// Times by the formats of strptime() and strftime(), with DuckDB's %g, %f and %n for 3, 6 and 9 digits of a fraction.
#pragma once

#include "types/time_read.h"

enum { TIME_FORMAT_BYTES = 200, FORMATTED_TIME_BYTES = 16 * TIME_FORMAT_BYTES };

typedef enum { FORMAT_TO_READ, FORMAT_TO_WRITE } FormatUse;

typedef struct {
    char text[4 * TIME_FORMAT_BYTES]; // with the shorthands spelt out
    bool has_clock;
    TimeUnit unit; // that of its fraction, or the second
} TimeFormat;

// Returns what is wrong with a format, as the end of a sentence about it; or NULL.
const char *time_format_parse(Bytes text, FormatUse use, TimeFormat *format);

// False where the text does not have the format, or there is no such time. What the format lacks is that of 1900-01-01.
// A fraction may have any number of digits.
bool time_format_read(const TimeFormat *format, Bytes text, Instant *instant);

// Sets `size`. False for a year past those of the C library.
bool time_format_write(const TimeFormat *format, Moment moment, char text[FORMATTED_TIME_BYTES], size_t *size);
