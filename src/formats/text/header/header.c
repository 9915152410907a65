#include "formats/text/header/header.h"

#include "formats/text/header/header_guess.h"
#include "table/files/probe.h"

#include <strings.h>

enum { ENOUGH_ROWS = 4 };

const char *delimiter_name(Arena *arena, int delimiter) {
    switch (delimiter) {
    case TEXT_NONE: return "none";
    case TEXT_BLANKS: return "blanks";
    case '\t': return "tab";
    default: return arena_printf(arena, "'%c'", delimiter);
    }
}

static bool take(TextFile *file, const char *text) {
    const bool found = strncasecmp(file->at, text, strlen(text)) == 0;
    file->at += found ? strlen(text) : 0;
    return found;
}

static bool refuse_long_first_row(const TextFile *file) {
    return fail(file->ctx, STATUS_FAILED,
                "%s has no whole row in its first 64 MiB, the limit for a row; if a quote is left open there, give "
                "--quote none",
                file->name);
}

static bool skip_lines(TextFile *file, int64_t count, uint64_t *lines) {
    while ((int64_t)*lines < count && (file->at < file->end || !file->is_last)) {
        char *stop = line_end(file->at);
        if (file->is_last || stop + 1 < file->end) {
            file->at = line_after(stop, file->end);
            ++*lines;
            continue;
        }
        file->at = stop;
        if (!text_refill(file))
            return false;
    }
    return true;
}

// Excel reads a first line such as sep=; and some programs write one for it.
static int declared_delimiter(TextFile *file, uint64_t *lines) {
    char *stop = line_end(file->at);
    if ((size_t)(stop - file->at) != strlen("sep=;") || !strchr(",;|:\t", stop[-1]) || !stop[-1] || !take(file, "sep="))
        return TEXT_GUESS;
    file->at = line_after(stop, file->end);
    ++*lines;
    return stop[-1];
}

static bool draw_sample(Arena *scratch, TextFile *file, const TextOptions *options, int delimiter, Sample *sample) {
    const int favourite = has_extension(bytes_of(file->name), ".csv ")        ? ','
                          : has_extension(bytes_of(file->name), ".tsv .tab ") ? '\t'
                                                                              : TEXT_NONE;
    for (;;) {
        arena_reset(scratch);
        if (!sample_choose(scratch, (SampleText){file->at, file->end, file->is_last}, options, delimiter, favourite,
                           sample))
            return false;
        if (file->is_last ||
            sample->count >= (uint64_t)ENOUGH_ROWS + (uint64_t)(options->header_rows > 0 ? options->header_rows : 0))
            return true;
        if (file->end - file->at >= TEXT_LONGEST_RECORD)
            return sample->count > 0 || refuse_long_first_row(file);
        if (!text_refill(file))
            return false;
    }
}

// A NUL in the first line is a sign of gzip, UTF-16 and the like, of which no guess would make sense.
static bool check_first_line(const TextFile *file, const TextOptions *options) {
    const size_t size = (size_t)(line_end(file->at) - file->at);
    const char *zero = memchr(file->at, '\0', size);
    return !zero || memchr(file->at, options->quote, (size_t)(zero - file->at)) ||
           fail(file->ctx, STATUS_FAILED, "%s is not an HDF5 file, nor UTF-8 text; " NOT_TEXT_REMEDY, file->name);
}

static bool read_first_lines(Arena *arena, Arena *scratch, TextFile *file, const TextOptions *options,
                             TextHeader *header) {
    HeaderGuess guess = {.arena = arena, .file = file, .options = options};
    if (!text_seek(file, 0))
        return false;
    (void)take(file, "\uFEFF");
    if (!check_first_line(file, options) || !skip_lines(file, options->skip, &guess.lines_before))
        return false;
    const int declared = declared_delimiter(file, &guess.lines_before);
    if (!draw_sample(scratch, file, options, options->delimiter == TEXT_GUESS ? declared : options->delimiter,
                     &guess.sample))
        return false;
    guess.header_is_usual = has_extension(bytes_of(file->name), ".csv .tsv ");
    *header = (TextHeader){.stamp = file->stamp,
                           .dialect = guess.sample.dialect,
                           .start = text_offset(file) + (uint64_t)(file->end - file->at),
                           .summary = "text"};
    return guess.sample.count == 0 || header_guess(&guess, header);
}

bool header_read(Arena *arena, const char *name, const TextOptions *options, TextHeader *header) {
    Arena scratch = {.ctx = arena->ctx};
    TextFile file;
    const bool ok = text_open(arena->ctx, name, options->encoding, NULL, &file) &&
                    read_first_lines(arena, &scratch, &file, options, header);
    text_close(&file);
    arena_free(&scratch);
    return ok;
}

void wire_header(Wire *wire, TextHeader *header) {
    WIRE_VALUE(wire, header->stamp);
    WIRE_VALUE(wire, header->dialect);
    WIRE_VALUE(wire, header->start);
    WIRE_VALUE(wire, header->width);
    WIRE_VALUE(wire, header->has_header);
    wire_text(wire, &header->summary);
    wire_text(wire, &header->doubt);
    if (!wire->out)
        header->names = ARENA_NEW(wire->arena, const char *, header->width);
    for (uint32_t i = 0; i < header->width && !failed(wire->ctx); i++)
        wire_text(wire, &header->names[i]);
}
