#include "formats/list.h"

#include "formats/hdf5/result/writer.h"
#include "formats/memory/writer.h"
#include "formats/text/writer.h"

static const FileFormat *const FILE_FORMATS[] = {&hdf5_file_format, &csv_file_format, &tsv_file_format};

const OutputFormats OUTPUT_FORMATS = {
    .files = FILE_FORMATS,
    .file_count = COUNT_OF(FILE_FORMATS),
    .naming_advice = "end its name in .h5, .csv or .tsv, add :/PATH for an HDF5 file of another name",
    .stream = csv_writer_create,
    .into = memory_writer_create,
};
