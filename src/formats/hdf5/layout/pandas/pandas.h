// What the fixed and table formats of pandas share. Both are written through PyTables, which pickles any attribute
// that is not a string or a number.
#pragma once

#include "formats/hdf5/describe/parts.h"
#include "formats/hdf5/layout/layout.h"
#include "formats/hdf5/pickle/pickle.h"

enum { PANDAS_MOST_LEVELS = 64 }; // of a MultiIndex

// The value of an attribute, pickled or not. NULL where it is absent.
const Pickle *pandas_attribute(Arena *arena, hid_t object, const char *name);

// A label as a name. The levels of a tuple are joined by slashes. NULL for None and for objects.
const char *pandas_label(Arena *arena, const Pickle *label);

// Appends a level to a name, which may be NULL. An empty level adds nothing.
const char *pandas_join_levels(Arena *arena, const char *name, const char *level);

// The dtype of periods, from their pickled frequency, as pandas spells it: period[Q-DEC].
const char *pandas_period(Arena *arena, const Pickle *frequency);

// What is known of some stored values beside their type.
typedef struct {
    const char *dtype;        // or NULL
    bool has_zone;            // for datetimes
    const char *missing_text; // or NULL
    const char *encoding;     // of text; or NULL
} PandasType;

// Marks times and missing values, and drops the attributes, which are all bookkeeping.
void pandas_interpret(Description *description, PandasType type, Part *part);

// Adds a column for each item in the rows of a matrix. Complex numbers give two.
// The count of `names` must be that of the items.
bool pandas_add_block(Description *description, hid_t group, WantedDataset wanted, const StringList *names,
                      PandasType type);

// Puts the columns in the order of `names`. Any others come after them.
bool pandas_arrange(Description *description, const StringList *names);

// Adds one level of the index. `name` may be NULL, and `level` is negative for an index of one level.
bool pandas_add_index(Description *description, const char *name, int64_t level, Part *index);

// Makes the names unique, and moves the last `levels` columns, which are the index, to the front.
bool pandas_finish(Description *description, uint32_t levels);

// Frames may be stored inside the group of another.
Child pandas_classify(Arena *arena, const char *link, hid_t child);
