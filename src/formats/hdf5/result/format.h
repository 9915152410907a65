// The result formats, as their writer and their reader both need to know them. docs/results.md describes them for
// users.
//
// A result is a group that has the attribute RESULT_FORMAT_ATTRIBUTE and tracks creation order. Each column is a link
// in it: a dataset, or for strings a subgroup of RESULT_OFFSETS (int64, one more than the rows) and RESULT_BYTES
// (uint8), which then carries the column's attributes. Fixed-width strings hold no NUL but their padding. A column
// with NULLs has a sibling, its link followed by RESULT_MASK_SUFFIX: bools of its own shape, true where missing.
//
// Format 2 adds times, lists, and the scales of counts and labels, and is written only where a column has one. A time
// is stored as its int64 count, and RESULT_KINDS_ATTRIBUTE alone says that it is one: the attributes of
// result/meaning.h are for other programs. Lists are a subgroup as strings are, with RESULT_ITEMS for the bytes, and
// RESULT_ITEM_MASK if any item is NULL. In either format the datasets may be chunked and compressed.
#pragma once

#include "formats/hdf5/file/file.h"
#include "types/type.h"

enum { RESULT_PLAIN_FORMAT = 1, RESULT_LATEST_FORMAT = 2 };

#define RESULT_FORMAT_ATTRIBUTE "relmr_format"       // an integer
#define RESULT_COLUMNS_ATTRIBUTE "relmr_columns"     // variable-length strings: the names, unescaped and in order
#define RESULT_KINDS_ATTRIBUTE "relmr_kinds"         // likewise: "int64", "string", "float32[3]", "date", ...
#define RESULT_VERSION_ATTRIBUTE "relmr_version"     // of the program that wrote it
#define RESULT_STATEMENT_ATTRIBUTE "relmr_statement" // one string
#define RESULT_INPUTS_ATTRIBUTE "relmr_inputs"       // the tables' references
#define RESULT_DIGEST_ATTRIBUTE "relmr_digest"       // a uint64; see output/resume.h
#define RESULT_SCALE_ATTRIBUTE "relmr_scale"         // of a column: the text of its scale

#define RESULT_MASK_SUFFIX ".mask"
#define RESULT_OFFSETS "offsets"
#define RESULT_BYTES "bytes"
#define RESULT_ITEMS "values"
#define RESULT_ITEM_MASK RESULT_ITEMS RESULT_MASK_SUFFIX
#define RESULT_DEFAULT_PATH "/result"

// The link for `names[index]`: the name itself, but for %XX in place of a slash, a lone ".", the dot that would make
// it another column's mask, and a % before two hex digits. The empty name is %00.
const char *result_link_name(Arena *arena, const char *const *names, size_t count, size_t index);

typedef struct {
    const char *name;
    const char *link;
    bool is_array; // even when its shape is (N, 1)
    bool is_of_format_2;
    Type type; // as it was written, but for its scale; TYPE_NULL where its kind names none
} ResultColumn;

static inline bool result_is_marked(hid_t group) {
    return H5Aexists(group, RESULT_FORMAT_ATTRIBUTE) > 0;
}

// Whether the file `name` holds a result at `path`. `digest` is 0 if it has none.
bool result_read_digest(const char *name, const char *path, uint64_t *digest);

// The columns that a marked group was written with, in order. Refuses a later format. `where` names it in errors.
bool result_read_columns(Arena *arena, hid_t group, const char *where, const ResultColumn **columns, uint32_t *count);
