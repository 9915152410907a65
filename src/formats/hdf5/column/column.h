// A column of an HDF5 piece: the datasets that it is made of, and what their values stand for.
#pragma once

#include "formats/conventions/packing.h"
#include "formats/hdf5/stream/dataset_ref.h"
#include "table/wire.h"

typedef struct Hdf5Column {
    PieceColumn common;
    DatasetRef values;
    DatasetRef offsets;       // when present, `values` holds the bytes of all strings and this holds where each starts
    struct Hdf5Column *items; // of all lists, end to end, in place of the bytes; or NULL
    DatasetRef mask;
    // When present, `values` holds row numbers in this column. One with no dataset has no rows.
    struct Hdf5Column *labels;
    DatasetRef missing_code; // when present, it may hold the number of a label that stands for NULL
    bool spans_locales;      // the labels are those in the files of all locales, end to end
    bool has_fill;
    Bytes fill;      // the item that stands for NULL: a number of the stored kind, a text, or an enum's 64-bit code
    bool ends_early; // its dataset is shorter than the column, and the rest is NULL
    Packing packing;
    bool is_constant; // it has no dataset
    Bytes constant;   // then the number or the text of every row
    bool is_bitfield; // its bools are bytes that could hold more
    bool may_be_mask; // until byte_masks_settle() has seen its values
} Hdf5Column;

bool hdf5_column_is_nullable(const Hdf5Column *column);

// All but its common part.
void wire_hdf5_column(Wire *wire, PieceColumn *common);
