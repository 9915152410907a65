#include "formats/list.h"

#include "formats/arrow/writer.h"
#include "formats/fits/format.h"
#include "formats/hdf5/format.h"
#include "formats/hdf5/result/writer.h"
#include "formats/memory/format.h"
#include "formats/memory/writer.h"
#include "formats/netcdf/format.h"
#include "formats/text/format.h"
#include "formats/text/writer.h"
#include "formats/unread.h"
#include "table/attribute_table/format.h"
#include "table/grid/format.h"

// What the text format is offered with. It knows only the first member.
typedef struct {
    TextOptions options;
    TextWords words;
} TextOffer;

static const TextOffer *text_offer(Arena *arena, const TextWords *words) {
    TextOffer *offer = ARENA_NEW(arena, TextOffer, 1);
    if (!offer)
        return NULL;
    offer->words = *words;
    return text_options_parse(arena, words, &offer->options) ? offer : NULL;
}

static bool offer_after(Arena *arena, OfferedFormat first, const TextWords *words, ReadOptions *options) {
    const TextOffer *text = text_offer(arena, words);
    const OfferedFormat formats[] = {
        first,
        {&fits_input_format, NULL},
        {&netcdf_input_format, NULL},
        {&hdf5_input_format, NULL},
        {&text_input_format, text},
        {&unread_input_format, NULL}, // after those, so that any of them wins over it
        {&standard_input_format, NULL},
    };
    options->formats = arena_copy(arena, formats, sizeof formats);
    options->format_count = COUNT_OF(formats) - (first.format->recognise == view_recognise); // views are of files
    return text && options->formats;
}

bool formats_offer(Arena *arena, const TextWords *words, ReadOptions *options) {
    return offer_after(arena, (OfferedFormat){&memory_input_format, NULL}, words, options);
}

static Claim claim_hdf5(FileProbe *probe, bool has_path) {
    return hdf5_input_format.recognise(probe, has_path) == CLAIM_BY_CONTENTS ? CLAIM_BY_CONTENTS : CLAIM_NONE;
}

static bool refuse_hdf5(Context *ctx, FileProbe *probe, TableFile *file) {
    (void)probe;
    return fail(ctx, STATUS_USAGE, "%s is an HDF5 file, and text() is for text; name it without text()", file->name);
}

bool formats_offer_text(Arena *arena, const TextWords *words, ReadOptions *options) {
    static const InputFormat not_text = {.recognise = claim_hdf5, .open = refuse_hdf5};
    return offer_after(arena, (OfferedFormat){&not_text, NULL}, words, options);
}

bool formats_offer_grid(Arena *arena, StringList names, ReadOptions *options) {
    const StringList *kept = arena_copy(arena, &names, sizeof names);
    return kept && offer_after(arena, (OfferedFormat){&grid_input_format, kept}, &(TextWords){0}, options);
}

bool formats_offer_attributes(Arena *arena, ReadOptions *options) {
    return offer_after(arena, (OfferedFormat){&attributes_input_format, NULL}, &(TextWords){0}, options);
}

TextWords formats_text_words(const ReadOptions *options) {
    const TextOffer *offer = format_options(options, &text_input_format);
    return offer ? offer->words : (TextWords){0};
}

static const OutputFormat *const OUTPUT_FILE_FORMATS[] = {&hdf5_output_format, &csv_output_format, &tsv_output_format,
                                                          &csv_gzip_output_format, &tsv_gzip_output_format};

const OutputFormatList OUTPUT_FORMATS = {
    .files = OUTPUT_FILE_FORMATS,
    .file_count = COUNT_OF(OUTPUT_FILE_FORMATS),
    .naming_advice = "end its name in .h5, .csv, .tsv, .csv.gz or .tsv.gz, add :/PATH for an HDF5 file of another name",
    .stream = csv_writer_create,
    .into = memory_writer_create,
    .receiver = arrow_writer_create,
};
