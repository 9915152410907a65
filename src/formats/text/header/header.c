#include "formats/text/header/steps.h"

#include "formats/text/record/spelling.h"
#include "table/files/probe.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

const char *delimiter_name(Arena *arena, int delimiter) {
    switch (delimiter) {
    case TEXT_NONE: return "none";
    case TEXT_BLANKS: return "blanks";
    case '\t': return "tab";
    default: return arena_printf(arena, "'%c'", delimiter);
    }
}

bool refuse_line(const HeaderReader *reader, const char *at, const char *format, ...) {
    char cause[256];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    const unsigned long long line = reader->header->lines + count_line_ends(reader->file.at, at) + 1;
    return fail(reader->file.ctx, STATUS_FAILED, "%s, line %llu: %s", reader->file.name, line, cause);
}

static bool load_line(HeaderReader *reader) {
    TextFile *file = &reader->file;
    while (!file->is_last && line_end(file->at) + 1 >= file->end)
        if (file->end - file->at > TEXT_LONGEST_RECORD ? !refuse_line(reader, file->at, LONG_RECORD_CAUSE)
                                                       : !text_refill(file))
            return false;
    reader->line = (Bytes){file->at, (size_t)(line_end(file->at) - file->at)};
    return true;
}

bool next_line(HeaderReader *reader) {
    reader->file.at = line_after(reader->file.at + reader->line.size, reader->file.end);
    reader->header->lines++;
    return load_line(reader);
}

const char *copy_name(const HeaderReader *reader, TextField field) {
    const char *place = field.data;
    if (!(field.data = arena_copy(reader->arena, field.data, field.size)))
        return NULL;
    if (!field_is_text(&field, reader->options->any_bytes)) {
        (void)refuse_line(reader, place, "its names are not UTF-8 text, nor is this an HDF5 file; " NOT_TEXT_REMEDY);
        return NULL;
    }
    field_unescape(&reader->header->dialect, &field);
    field.data[field.size] = '\0';
    return field.data;
}

bool is_rule(char *line) {
    const size_t size = strspn(line, RULE_MARKS);
    return line + size == line_end(line) && (memmem(line, size, "---", 3) || memmem(line, size, "===", 3));
}

// Beside blanks, and in a list of numbers, the mark is how programs set a row aside.
bool comment_is_like_row(const TextHeader *header, char *line, TextField *fields) {
    Dialect dialect = header->dialect;
    Record record = {.fields = fields, .capacity = header->width};
    line += strspn(line, " \t") + 1;
    if (header->trusts_comments || line == line_end(line) || (dialect.delimiter == TEXT_BLANKS && *line == ' ') ||
        ((dialect.delimiter == TEXT_BLANKS || header->width == 1) && header->columns[0].holds_values))
        return false;
    dialect.comment = TEXT_NONE;
    if (record_split(&dialect, line, line_end(line), true, &record) != RECORD_FIELDS || record.width != header->width)
        return false;
    for (uint32_t i = 0; i < header->width; i++)
        if (header->columns[i].holds_values && fields[i].size &&
            text_signs(field_bytes(&fields[i])) & SIGN(NOT_INTERVAL))
            return false;
    return true;
}

// No other format has had a look at what was compressed or piped.
static bool check_is_text(TextFile *file) {
    enum { TAR_MARK_AT = 257 };
    static const char *const starts[] = {"\x89HDF\r\n", "SIMPLE  =                    ", "CDF\1", "CDF\2", "CDF\5"};
    if ((!file->gzip && !file->storage.is_spooled) || !text_seek(file, 0))
        return !failed(file->ctx);
    const Bytes start = {file->at, (size_t)(file->end - file->at)};
    bool is_binary = start.size > TAR_MARK_AT && bytes_start_with(bytes_after(start, TAR_MARK_AT), bytes_of("ustar")) &&
                     memchr(start.data, '\0', TAR_MARK_AT);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        is_binary |= bytes_start_with(start, bytes_of(starts[i]));
    return !is_binary ||
           (file->gzip
                ? fail(file->ctx, STATUS_FAILED, "%s is compressed with gzip, and holds no text; unpack it with gunzip",
                       file->name)
                : fail(file->ctx, STATUS_FAILED, "%s is not text; other formats must be given as files", file->name));
}

// A NUL in the first line is a sign of a binary file, UTF-16 and the like, of which no guess would make sense.
static bool find_first_line(HeaderReader *reader) {
    TextFile *file = &reader->file;
    const TextOptions *options = reader->options;
    if (!text_seek(file, 0))
        return false;
    file->at += strncmp(file->at, "\uFEFF", strlen("\uFEFF")) == 0 ? strlen("\uFEFF") : 0;
    const char *zero = memchr(file->at, '\0', (size_t)(line_end(file->at) - file->at));
    if (zero && !memchr(file->at, options->quote, (size_t)(zero - file->at)))
        return fail(file->ctx, STATUS_FAILED, "%s is not an HDF5 file, nor UTF-8 text; " NOT_TEXT_REMEDY, file->name);
    bool ok = load_line(reader);
    while (ok && (int64_t)reader->header->lines < options->skip && file->at < file->end)
        ok = next_line(reader);
    return ok;
}

// Excel reads a first line such as sep=; and some programs write one for it.
static bool guess_from_sample(HeaderReader *reader) {
    TextHeader *header = reader->header;
    const Bytes line = reader->line;
    int delimiter = reader->options->delimiter;
    if (line.size == strlen("sep=;") && strncasecmp(line.data, "sep=", 4) == 0 && is_one_of(line.data[4], ",;|:\t")) {
        delimiter = delimiter == TEXT_GUESS ? line.data[4] : delimiter;
        if (!next_line(reader))
            return false;
    }
    header->has_tracks = has_extension(text_name(&reader->file), ".bed .bedgraph .narrowpeak .broadpeak ");
    header->trusts_comments |= header->has_tracks;
    while (header->has_tracks && (is_track_line(reader->file.at) || strncmp(reader->file.at, "##", 2) == 0))
        if (!next_line(reader))
            return false;
    Sample sample;
    if (!sample_take(reader, delimiter, &sample))
        return false;
    header->dialect = sample.dialect;
    header->start = text_offset(&reader->file) + (uint64_t)(sample.rows[sample.count].lead - reader->file.at);
    if (sample.count == 0)
        header->end = header->start;
    return sample.count == 0 ||
           (header_guess(reader, &sample) &&
            (header->storage.is_partial || (footer_find_gaps(reader) && footer_find_totals(reader))));
}

bool header_read(Arena *arena, const char *name, const TextStorage *storage, const TextOptions *options,
                 TextHeader *header) {
    Arena scratch = {.ctx = arena->ctx};
    HeaderReader reader = {.arena = arena, .scratch = &scratch, .options = options, .header = header};
    *header = (TextHeader){
        .storage = *storage, .end = NO_OFFSET, .trusts_comments = options->is_comment_given, .summary = "text"};
    const bool ok = text_open(arena->ctx, name, options->encoding, storage, &reader.file) &&
                    check_is_text(&reader.file) && (storage->is_partial || footer_cut(&reader)) &&
                    find_first_line(&reader) && declared_read(&reader) &&
                    (header->width > 0 || guess_from_sample(&reader));

    text_close(&reader.file);
    arena_free(&scratch);
    return ok && !failed(arena->ctx);
}

// The pointers that go along in the first value are replaced by the rest.
void wire_header(Wire *wire, TextHeader *header) {
    WIRE_VALUE(wire, *header);
    wire_gzip_index(wire, &header->storage.index);
    wire_numbers(wire, &header->dialect.bars, header->dialect.bar_count);
    wire_text(wire, &header->summary);
    if (!wire->out)
        header->columns = ARENA_NEW(wire->arena, HeaderColumn, header->width);
    for (uint32_t i = 0; i < header->width && !failed(wire->ctx); i++) {
        WIRE_VALUE(wire, header->columns[i]);
        wire_text(wire, &header->columns[i].name);
        wire_text(wire, &header->columns[i].unit);
        wire_text(wire, &header->columns[i].null);
    }
}
