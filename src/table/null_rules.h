// Values that are read as NULL, by --null or by a fill value.
#pragma once

#include "table/table.h"

// As typed. Each piece reads them in its own type, so that a float32 piece finds its own 0.1.
typedef struct {
    const char **texts;
    uint32_t count;
} NullValues;

bool null_values_add(Arena *arena, NullValues *values, const char *text);

// Adds to `values[i]` what each rule means for `columns[i]`.
bool null_rules_apply(Arena *arena, const ReadOptions *options, const TableColumn *columns, uint32_t count,
                      NullValues *values);

// One item of any kind that is stored.
typedef union {
    uint64_t bits;
    Bytes text;
} Item;

// Reads `text` as a value of `kind`, rounding to a float. False when the kind cannot hold it.
bool item_parse(const char *text, TypeKind kind, Item *item);

// The same for a time of `type`, by a spelling other than a bare number.
bool item_parse_time(const char *text, Type type, Item *item);

// Sets `nulls` to 1 wherever a value equals `item`. NaN equals itself.
void item_mark(const Item *item, TypeKind kind, const void *values, size_t count, uint8_t *nulls);
