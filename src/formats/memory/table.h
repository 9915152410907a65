// A named table of which each rank holds a slice in memory: a program's arrays, Arrow batches, or a result.
#pragma once

#include "base/arena.h"
#include "data/intake.h"
#include "data/store/partition.h"

#include <limits.h>

typedef enum {
    HELD_PLAINLY,
    HELD_AS_BITS,
    HELD_AS_NOTHING,        // every item is NULL
    HELD_AS_HALVES,         // floats of 16 bits
    HELD_AS_DECIMALS,       // integers of `width` bytes, which count tenths to the power `places`
    HELD_BY_DICTIONARY,     // `values` are integers of `code_kind`, and the places of their values in `items`
    HELD_AS_INT32,          // days or months
    HELD_AS_MILLISECONDS,   // dates
    HELD_AS_DAY_TIME,       // intervals in milliseconds: `values` are DayTime
    HELD_AS_MONTH_DAY_TIME, // intervals in months or in nanoseconds: `values` are MonthDayTime
    HELD_BY_OFFSETS32,      // strings: `values` are their offsets in `texts[0]`
    HELD_BY_OFFSETS64,
    HELD_BY_VIEWS, // strings: `values` are Arrow's views into `texts`
    HELD_BY_WIDTH, // strings of `width` bytes each
} Holding;

// Arrow's intervals.
typedef struct {
    int32_t days;
    int32_t milliseconds;
} DayTime;

typedef struct {
    int32_t months;
    int32_t days;
    int64_t nanoseconds;
} MonthDayTime;

// Arrow's validity: a bit for each row or item, clear where it is missing.
typedef struct {
    const uint8_t *bits; // may be NULL
    uint64_t first;
} Validity;

static inline uint8_t bit_at(const void *bits, uint64_t index) {
    return ((const uint8_t *)bits)[index / CHAR_BIT] >> index % CHAR_BIT & 1;
}

static inline bool is_missing(Validity validity, uint64_t index) {
    return validity.bits && !bit_at(validity.bits, validity.first + index);
}

// `holding` tells the width of the offsets.
static inline uint64_t offset_at(const void *offsets, Holding holding, uint64_t index) {
    return holding == HELD_BY_OFFSETS64 ? ((const uint64_t *)offsets)[index] : ((const uint32_t *)offsets)[index];
}

// The validity of the parts of an array of several dimensions, each of `items` items.
typedef struct {
    Validity validity;
    uint64_t items;
} HeldLevel;

typedef struct HeldColumn {
    Holding holding;
    ForeignColumn plain;
    uint64_t first_item; // in `plain.values`, unless that is held plainly
    const char *const *texts;
    Validity of_items;
    Validity of_rows;               // of an array or a list
    const struct HeldColumn *items; // of Arrow's lists, whose `values` are offsets; a program's are a List each
    uint64_t item_count;
    const HeldLevel *levels;
    uint32_t level_count;
    uint32_t width;
    uint32_t places;
    TypeKind code_kind;
} HeldColumn;

// Rows whose columns belong to the program.
typedef struct {
    uint64_t rows;
    const HeldColumn *columns;
} HeldChunk;

typedef struct MemoryTable {
    Arena arena; // holds the table itself too
    const char *name;
    Schema schema;
    uint64_t *starts;     // the first row of each rank, then the number of rows
    uint64_t *text_bytes; // of each column; on this rank, and once it is published in a mean row
    const HeldChunk *chunks;
    Partition result; // in place of chunks. Its layout may have int128 where the schema has 64 bits
    uint32_t readers;
    bool is_dropped;
    struct MemoryTable *next;
} MemoryTable;

// Copies the name and the schema. NULL after a failure.
MemoryTable *memory_table_create(Context *ctx, const char *name, const Schema *schema);
void memory_table_free(MemoryTable *table);

// Collective. Replaces each of `count` digests by whether it is the same on all ranks.
bool digests_agree(Context *ctx, uint64_t *digests, size_t count);

// Collective. Refuses a table whose name or columns differ between the ranks, as publishing it does.
bool memory_table_check_same(const MemoryTable *table);

// Collective. Gives the table to the context, in place of any of its name, unless this fails.
bool memory_table_publish(MemoryTable *table, uint64_t rows);

// By its exact name, or else by the only one that differs in case. NULL where there is none.
MemoryTable *memory_table_find(const Context *ctx, const char *name);

// Frees the dropped tables that nothing reads, between two statements; or all.
void memory_tables_sweep(Context *ctx, bool all);
