// string_agg(). Its arguments are the text, then the keys of its ORDER BY, and then, if the text was made from a value
// of another type, that value.
#pragma once

#include "data/store/partition.h"
#include "reduce/sort/sort_key.h"
#include "reduce/table/hot_keys.h"

enum { STRING_AGG_TIE_KEYS = 2 };

// Lists the keys of its ORDER BY, and up to STRING_AGG_TIE_KEYS more that leave no tie between different texts. Their
// columns are places among its arguments. Returns how many.
uint32_t string_agg_keys(const Aggregate *aggregate, SortKey *keys);

// Refuses a result that is past the limit of a string.
bool string_agg_check_size(Context *ctx, uint64_t bytes);

// A sink that adds up the texts of common groups as their rows pass, so that one past the limit is refused before it is
// all shuffled and sorted.
typedef struct {
    RowSink sink;
    const RowLayout *layout;
    const Aggregate *aggregate;
    HotKeys hot;
    Buffer sizes; // by the id of a suspect, or first without keys: a uint64_t, with a separator for each text
    RowSink *next;
} TextGauge;

// Free it even when this fails.
bool text_gauge_init(Arena *arena, TextGauge *gauge, const RowLayout *layout, const Aggregate *aggregate,
                     RowSink *next);
void text_gauge_free(TextGauge *gauge);

// Joins the texts of each group of `rows`, and empties it. Batches have `columns`: the keys, and then the result.
// Without keys it gives one row.
bool reduce_string_agg(Partition *rows, const Aggregate *aggregate, const Schema *columns, Sink *sink);
