// The labels of a column of categories, for its reader.
#pragma once

#include "formats/hdf5/column/whole_column.h"

// A zeroed one is empty.
typedef struct {
    WholeColumn all;
    Buffer source;      // where they span locales, what names them all; else empty
    Buffer absent_file; // and the name of the first locale's file that did not have any
} CategoryLabels;

// Replaces the labels by those of `stored`, unless they are these already, as for another locale of one table.
bool category_labels_load(Context *ctx, const InputFile *file, const char *path, const Hdf5Column *stored,
                          CategoryLabels *labels);
void category_labels_free(CategoryLabels *labels);

// The digits in the name of a file that Arkouda wrote for one locale, as in people_LOCALE0001.h5. Empty in other names.
Bytes locale_number(const char *file);
