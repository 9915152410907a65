// The values that a program and relmr hand each other. All of them are views, and own nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The values are the command's exit statuses, where it has them.
typedef enum {
    RELMR_OK = 0,
    RELMR_FAILED = 1,    // data, I/O or resources
    RELMR_USAGE = 2,     // a wrong call or query
    RELMR_NEEDS_MPI = 3, // see relmr_create_alone()
    RELMR_STOPPED = 75,  // on request; see relmr_watch()
} relmr_status;

// Owned by the caller. The message is empty after a success.
typedef struct {
    char message[4096];
} relmr_error;

typedef struct relmr_context relmr_context;

// An item is the C type of that name. A bool is one byte, and a string is a relmr_string.
typedef enum {
    RELMR_BOOL = 1,
    RELMR_INT8 = 2,
    RELMR_INT16 = 3,
    RELMR_INT32 = 4,
    RELMR_INT64 = 5,
    RELMR_UINT8 = 6,
    RELMR_UINT16 = 7,
    RELMR_UINT32 = 8,
    RELMR_UINT64 = 9,
    RELMR_FLOAT32 = 11,
    RELMR_FLOAT64 = 12,
    RELMR_STRING = 13,
    // The item of each time is an int64_t. Dates and timestamps count from 1970-01-01 in UTC, without leap seconds.
    RELMR_DATE = 16, // days, as far as their seconds fit an int64_t
    RELMR_TIMESTAMP_S = 17,
    RELMR_TIMESTAMP_MS = 18,
    RELMR_TIMESTAMP_US = 19,
    RELMR_TIMESTAMP_NS = 20,
    RELMR_INTERVAL_S = 21,
    RELMR_INTERVAL_MS = 22,
    RELMR_INTERVAL_US = 23,
    RELMR_INTERVAL_NS = 24,
    RELMR_INTERVAL_MONTHS = 25,
} relmr_type;

// Any bytes, up to 16 MiB. No NUL follows them.
typedef struct {
    const char *data;
    size_t size;
} relmr_string;

// As the `length` of a field: each row is a relmr_items, of numbers or bools. Only tables have such fields, and no job.
#define RELMR_LIST UINT32_MAX

// One list, of less than 16 MiB. `nulls` has a byte for each item, nonzero where it is missing; or it is NULL.
typedef struct {
    const void *values;
    size_t count;
    const uint8_t *nulls;
} relmr_items;

typedef struct {
    const char *name;
    relmr_type type;
    uint32_t length; // 0 for one item a row, RELMR_LIST, or else the items of an array, which are no strings
    bool nullable;
} relmr_field;

typedef struct {
    const relmr_field *fields;
    size_t count;
} relmr_schema;

// The items of one column, back to back. `nulls` has a byte for each, nonzero where it is missing; or it is NULL.
typedef struct {
    const void *values;
    const uint8_t *nulls;
} relmr_vector;

// Rows by column, with a vector for each field of their schema.
typedef struct {
    const relmr_vector *columns;
    size_t rows;
} relmr_batch;
