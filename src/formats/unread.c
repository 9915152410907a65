#include "formats/unread.h"

#include <assert.h>

typedef struct {
    Bytes start;
    const char *format;
    const char *remedy;
} Signature;

#define START(text)                                                                                                    \
    { text, sizeof(text) - 1 }
#define BY_PANDAS(call) "convert it, as with pandas." call "(FILE).to_csv('table.csv', index=False)"

// Each has a byte that no table in text begins with.
static const Signature SIGNATURES[] = {
    {START("PAR1\x15"), "a Parquet file", BY_PANDAS("read_parquet")},
    {START("ARROW1\0\0"), "an Arrow or Feather file", BY_PANDAS("read_feather")},
    {START("\x0E\x03\x13\x01"), "an HDF4 file", "convert it with h4toh5"},
    {START("MATLAB 5.0 MAT-file"), "a MATLAB file of a version before 7.3", "save it with -v7.3"},
    {START("\x93NUMPY"), "a NumPy file", "write its array with h5py"},
    {START("root\0"), "a ROOT file", "write its branches to HDF5, as with uproot and h5py"},
    {START("SQLite format 3\0"), "an SQLite database", "export the table with sqlite3 -header -csv"},
    {START("\xD0\xCF\x11\xE0"), "an Excel or other Office file", "save it as CSV"},
    {START("PK\3\4"), "a ZIP archive", "unpack it with unzip, or if it is a spreadsheet, save it as CSV"},
    {START("\x1F\x8B"), "compressed with gzip", "unpack it with gunzip"},
    {START("BZh91AY&SY"), "compressed with bzip2", "unpack it with bunzip2"},
    {START("\xFD"
           "7zXZ\0"),
     "compressed with xz", "unpack it with unxz"},
    {START("\x28\xB5\x2F\xFD"), "compressed with Zstandard", "unpack it with unzstd"},
};

static const Signature *find_signature(FileProbe *probe) {
    for (const Signature *known = SIGNATURES; known < SIGNATURES + COUNT_OF(SIGNATURES); known++)
        if (probe_finds(probe, 0, known->start))
            return known;
    return NULL;
}

static Claim recognise(FileProbe *probe, bool has_path) {
    (void)has_path;
    return find_signature(probe) ? CLAIM_BY_CONTENTS : CLAIM_NONE;
}

static bool refuse(Context *ctx, FileProbe *probe, TableFile *file) {
    const Signature *known = find_signature(probe);
    assert(known);
    return fail(ctx, STATUS_FAILED, "%s is not an HDF5 file, nor text, but %s, which relmr does not read; %s",
                file->name, known->format, known->remedy);
}

const InputFormat unread_input_format = {.recognise = recognise, .open = refuse};
