#include "formats/list.h"

#include "formats/hdf5/format.h"
#include "formats/hdf5/result/writer.h"
#include "formats/memory/format.h"
#include "formats/memory/writer.h"
#include "formats/text/format.h"
#include "formats/text/writer.h"
#include "formats/unread.h"

bool formats_offer(Arena *arena, const TextWords *words, ReadOptions *options) {
    TextOptions *text = ARENA_NEW(arena, TextOptions, 1);
    const OfferedFormat formats[] = {
        {&memory_input_format, NULL},
        {&hdf5_input_format, NULL},
        {&text_input_format, text},
        {&unread_input_format, NULL}, // last, so that any other format wins over it
    };
    options->formats = arena_copy(arena, formats, sizeof formats);
    options->format_count = COUNT_OF(formats);
    return text && options->formats && text_options_parse(arena, words, text);
}

static const OutputFormat *const OUTPUT_FILE_FORMATS[] = {&hdf5_output_format, &csv_output_format, &tsv_output_format};

const OutputFormatList OUTPUT_FORMATS = {
    .files = OUTPUT_FILE_FORMATS,
    .file_count = COUNT_OF(OUTPUT_FILE_FORMATS),
    .naming_advice = "end its name in .h5, .csv or .tsv, add :/PATH for an HDF5 file of another name",
    .stream = csv_writer_create,
    .into = memory_writer_create,
};
