// Columns that are put together from several datasets. A part that cannot be read says why, and hands that on to
// whatever is made of it. So does a failed allocation, which add_part() then reports.
#pragma once

#include "formats/hdf5/describe/columns.h"

// A column that has no place in the description yet.
typedef struct {
    Hdf5Column column;
    uint64_t length;
} Part;

// What `wanted` names in the piece's group. Its name and role are ignored.
Part part_placed(Description *description, hid_t group, WantedDataset wanted);

// The dataset `link` in the subgroup `suffix` of the piece's group. An empty suffix is that group itself.
Part part_inside(Description *description, hid_t group, const char *suffix, const char *link);

Part part_unreadable(const char *problem);

// Gives the part a problem, unless it has one.
void part_refuse(Part *part, const char *problem);

// `take` is that of the offsets: TAKE_ROW or TAKE_STARTS.
Part part_of_strings(Description *description, const Part *bytes, const Part *offsets, Take take);

// `take` is that of the offsets: TAKE_ROW, TAKE_STARTS or TAKE_ENDS.
Part part_of_lists(Description *description, const Part *items, const Part *offsets, Take take);

// Each code is a row number in `labels`. One that is NULL, or whose label is, gives NULL.
Part part_of_categories(Description *description, const Part *codes, const Part *labels);

bool mask_fits(const Part *part, const Part *mask);
void part_mask(Description *description, Part *part, const Part *mask);

// Each makes one stored value stand for NULL, in a part of a kind that can hold it.
void part_null_integer(Description *description, Part *part, int64_t value);
void part_null_text(Part *part, const char *text);
void part_null_nan(Description *description, Part *part);

// Marks int64 values as times if `dtype` is numpy's name for one, or gives them its scale if no time has such a unit,
// as for pandas' periods. Their least value, NaT, is NULL.
void part_of_times(Description *description, Part *part, const char *dtype);

bool add_part(Description *description, const char *name, const Part *part);

// For a layout whose columns are all of one length: that of the first which has any. A column of another cannot be
// read, and one that has none takes it, so one that cannot be read stays in *. Fails where none has a length.
bool align_lengths(Description *description);

// Fails with a message that names the piece and its layout.
bool refuse_layout(const Description *description, const char *cause);
