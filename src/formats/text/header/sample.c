// The first lines are split once for each delimiter that could be meant, and the splits are compared by how many rows
// do not fit the others' width. Then the rows show what the file's quotes mean.
#include "formats/text/header/steps.h"

#include "formats/text/record/spelling.h"
#include "table/files/probe.h"

#include <ctype.h>

enum { FEWEST_ROWS = 8, ENOUGH_ROWS = 4 };

static Cell cell_of(const Dialect *dialect, const TextField *field) {
    const Bytes text = field_bytes(field);
    if (text.size == 0)
        return field->quoting == FIELD_BARE || dialect->quotes != QUOTES_AS_NEEDED ? CELL_EMPTY : CELL_MISSING;
    const Signs signs = text_signs(text);
    const bool is_time = signs & (SIGN(INSTANT) | SIGN(INTERVAL));
    if (signs & SIGN(NOT_INTERVAL) || quotes_declare_text(dialect, field, is_time || signs & SIGN(PADDED)))
        return CELL_WORD;
    if (!(signs & SIGN(NUMBER)))
        return is_time ? CELL_TIME : signs & SIGN(BOOL) ? CELL_BOOL : CELL_MISSING;
    if (signs & (SIGN(REAL) | SIGN(POINT_REAL) | SIGN(COMMA_REAL)))
        return CELL_REAL;
    return text.size == 4 && memcmp(text.data, "18", 2) >= 0 && memcmp(text.data, "22", 2) < 0 ? CELL_YEAR
                                                                                               : CELL_INTEGER;
}

static bool keep_fields(Arena *arena, const Dialect *dialect, const Record *record, SampleRow *row) {
    row->width = (uint32_t)min_u64(record->width, record->capacity);
    row->used = (uint32_t)min_u64(record->used, row->width);
    row->fields = arena_copy(arena, record->fields, row->width * sizeof(TextField));
    row->cells = ARENA_NEW(arena, Cell, row->width);
    for (uint32_t i = 0; row->fields && row->cells && i < row->width; i++) {
        const TextField *field = &row->fields[i];
        row->cells[i] = cell_of(dialect, field);
        row->values += row->cells[i] > CELL_WORD;
        row->words += row->cells[i] == CELL_WORD;
        row->is_prose |=
            field->quoting == FIELD_BARE && row->cells[i] == CELL_WORD && memchr(field->data, ' ', field->size);
    }
    return row->fields && row->cells;
}

static bool read_rows(HeaderReader *reader, Record *record, Sample *sample) {
    const TextFile *file = &reader->file;
    SampleRow row = {.lead = file->at, .start = file->at};
    for (uint64_t cells = 0;; row.start = record->next) {
        const bool is_over = row.start == file->end ||
                             sample->count >= (cells < SAMPLE_FIELDS ? SAMPLE_ROWS : FEWEST_ROWS) ||
                             text_offset(file) + (uint64_t)(row.start - file->at) >= reader->header->end;
        const RecordKind kind =
            is_over ? RECORD_PARTIAL : record_split(&sample->dialect, row.start, file->end, file->is_last, record);
        const size_t size = (size_t)(line_end(row.start) - row.start);
        if (kind == RECORD_UNCLOSED)
            record->next = line_after(row.start + size, file->end);
        if (kind == RECORD_COMMENT && strspn(row.start, RULE_MARKS) < size) {
            row.comments[1] = row.comments[0];
            row.comments[0] = row.start;
        }
        if (kind == RECORD_FIELDS && is_rule(row.start))
            row.lead = record->next;
        row.follows_empty |= kind == RECORD_FIELDS && record->used == 0;
        if (kind == RECORD_COMMENT || (kind == RECORD_FIELDS && (record->used == 0 || row.lead == record->next)))
            continue;
        row.is_prose = kind != RECORD_FIELDS;
        sample->rows = arena_grow(reader->scratch, sample->rows, sample->count, sizeof row);
        if (!sample->rows || (kind == RECORD_FIELDS && !keep_fields(reader->scratch, &sample->dialect, record, &row)))
            return false;
        sample->rows[sample->count] = row;
        if (kind == RECORD_PARTIAL)
            return true;
        sample->count++;
        cells += row.width;
        row = (SampleRow){.lead = record->next};
    }
}

// That of the last rows, where those are a table of values under words, however many lines these take. Else the
// commonest; a tie goes to a first row that could be a header, and else to the later row.
static uint32_t table_width(const Sample *sample) {
    const SampleRow *rows = sample->rows;
    const SampleRow *last = &rows[sample->count - 1];
    const bool by_blanks = sample->dialect.delimiter == TEXT_BLANKS;
    const SampleRow *first = last;
    while (first > rows && first[-1].width == last->width)
        first--;
    bool is_under_words = first < last && last->width > 1 && last->values > 0 && (!by_blanks || last->words == 0);
    for (const SampleRow *row = rows; row < first; row++)
        is_under_words &= row->values <= row->words;
    uint32_t width = is_under_words ? last->width : 1;
    for (uint32_t i = sample->count, best = 0; !is_under_words && i > 0; i--) {
        if (rows[i - 1].width == 0 || (best > 0 && rows[i - 1].width == width))
            continue;
        uint32_t votes = !by_blanks && rows[0].width > 1 && !rows[0].is_prose && rows[i - 1].width == rows[0].width;
        for (uint32_t j = 0; j < sample->count; j++)
            votes += 2U * (rows[j].width == rows[i - 1].width);
        width = votes > best ? rows[i - 1].width : width;
        best = (uint32_t)max_u64(best, votes);
    }
    return width;
}

static bool split_by(HeaderReader *reader, Dialect dialect, Sample *sample) {
    const TextFile *file = &reader->file;
    *sample = (Sample){.dialect = dialect, .least = 1, .rival = TEXT_NONE};
    Record record = {.capacity = (uint32_t)min_u64(TEXT_MOST_FIELDS, (uint64_t)(file->end - file->at)) + 1};
    record.fields = allocate(file->ctx, record.capacity, sizeof(TextField));
    const bool ok = record.fields && read_rows(reader, &record, sample);
    free(record.fields);
    sample->width = ok && sample->count > 0 ? table_width(sample) : 0;
    for (uint32_t i = 0; ok && i < sample->count; i++) {
        if (reader->options->ragged == RAGGED_PAD)
            sample->width = (uint32_t)max_u64(sample->width, sample->rows[i].used);
        else if (sample->rows[i].width == sample->width)
            sample->least = (uint32_t)max_u64(sample->least, sample->rows[i].used);
    }
    for (uint32_t i = 0; ok && i < sample->count; i++)
        sample->misfits += !row_fits(sample, &sample->rows[i]) || sample->rows[i].width <= (sample->width > 1);
    return ok;
}

// Of the cells in the rows that fit, the first of which may be a header.
static double share_of_values(const Sample *sample) {
    uint64_t values = 0;
    uint64_t filled = 0;
    bool is_first = true;
    for (const SampleRow *row = sample->rows; row < sample->rows + sample->count; row++) {
        if (!row_fits(sample, row))
            continue;
        values += row->values;
        filled += is_first && row->values == 0 ? 0 : row->values + row->words;
        is_first = false;
    }
    return filled ? (double)values / (double)filled : 0;
}

// Blanks also stand inside names, sentences and times, so they must fit better than the other delimiters.
static bool blanks_win(const Sample *blanks, const Sample *best, int usual) {
    if (blanks->width < 2)
        return false;
    const double values = share_of_values(blanks);
    const bool all_fit = blanks->misfits == 0;
    const SampleRow *last = &blanks->rows[blanks->count - 1];
    const Bytes line = bytes_trimmed((Bytes){last->start, (size_t)(line_end(last->start) - last->start)});
    if ((usual != TEXT_NONE || !all_fit || blanks->rows[0].values) && line.size &&
        !(text_signs(line) & SIGN(NOT_INTERVAL)))
        return false;
    if (usual == TEXT_NONE ? !all_fit && values == 0 : blanks->count == 1 || (values < 1 && !(all_fit && values > 0)))
        return false;
    if (best->width < 2 || (all_fit && values > 0 && best->misfits > 1))
        return true;
    return (blanks->misfits <= best->misfits && values >= share_of_values(best) &&
            (values > share_of_values(best) || (blanks->misfits < best->misfits && values > 0)));
}

// `usual` is the delimiter that the file's name suggests, or TEXT_NONE.
static bool choose_delimiter(HeaderReader *reader, Dialect dialect, int usual, Sample *best) {
    const TextFile *file = &reader->file;
    Sample trial;
    *best = (Sample){.misfits = UINT32_MAX};
    for (const char *mark = "\t;|,"; *mark; mark++) {
        dialect.delimiter = (unsigned char)*mark;
        if (*mark == dialect.quote || *mark == dialect.comment ||
            !memchr(file->at, *mark, (size_t)(file->end - file->at)))
            continue;
        if (!split_by(reader, dialect, &trial))
            return false;
        if (trial.width < 2 || trial.misfits > best->misfits)
            continue;
        const double lead = trial.misfits < best->misfits ? 1 : share_of_values(&trial) - share_of_values(best);
        if (lead > 0 || (lead == 0 && *mark == usual))
            *best = trial;
        else if (lead == 0 && best->dialect.delimiter != usual && best->dialect.delimiter != '\t')
            best->rival = dialect.delimiter;
    }
    if (best->misfits == 0 && best->dialect.delimiter == usual)
        return true;
    dialect.delimiter = TEXT_BLANKS;
    if (!split_by(reader, dialect, &trial))
        return false;
    *best = blanks_win(&trial, best, usual) ? trial : *best;
    dialect.delimiter = usual;
    return best->width > 1 || split_by(reader, dialect, best);
}

// No writer needs quotes around such a word, and csv.c gives it none but as the first name of a verbatim file.
static bool has_needless_quotes(const SampleRow *row, uint32_t column) {
    const TextField *field = &row->fields[column];
    bool is_plain = field->quoting == FIELD_QUOTED && row->cells[column] == CELL_WORD &&
                    (isalpha((unsigned char)field->data[0]) || (uint8_t)(field->data[0] - 0xC3) < 0xE2 - 0xC3) &&
                    field->data[field->size - 1] != ' ';
    for (const char *c = field->data; is_plain && c < field->data + field->size; c++)
        is_plain = (unsigned char)*c >= ' ' && !strchr(row->width == 1 ? ",;| " : ",;|", *c);
    return is_plain;
}

// Whether relmr may have written the file, as far as its first line and its widths show.
static bool has_our_shape(const HeaderReader *reader, const Sample *sample) {
    const SampleRow *top = sample->rows;
    bool has_it = reader->header->lines == 0 && top->start == reader->file.at && sample->misfits == 0 &&
                  top->used == top->width &&
                  *line_end(top->fields[top->width - 1].data + top->fields[top->width - 1].size) == '\n' &&
                  (sample->width == 1 || strchr(",\t", sample->dialect.delimiter));
    for (uint32_t i = 0; has_it && i < top->width; i++)
        has_it = top->fields[i].quoting != FIELD_BARE || top->cells[i] == CELL_WORD;
    return has_it;
}

// So far the sample was read as if quotes meant nothing. csv.c has the writer's side of this.
static bool settle_quotes(HeaderReader *reader, Sample *sample) {
    const SampleRow *top = sample->rows;
    Dialect *dialect = &sample->dialect;
    if (sample->count == 0 || !memchr(top->lead, dialect->quote, (size_t)(top[sample->count].lead - top->lead))) {
        dialect->quotes = QUOTES_AS_NEEDED;
        return true;
    }
    bool is_ours = has_our_shape(reader, sample);
    const bool starts_with_values = is_ours && top->values > 0;
    bool has_bare = false, has_bare_name = false, has_lone_null = false;
    for (const SampleRow *row = top; row < top + sample->count; row++) {
        has_lone_null |= row[1].follows_empty && sample->width == 1 && !starts_with_values;
        for (uint32_t i = 0; row_fits(sample, row) && i < row->width; i++) {
            const bool is_bare = row->fields[i].quoting == FIELD_BARE && row->fields[i].size > 0;
            is_ours = is_ours && !((row > top || i > 0) && has_needless_quotes(row, i));
            *(row == top && row->values == 0 ? &has_bare_name : &has_bare) |= is_bare;
        }
    }
    const bool is_marked = is_ours && top[1].lead[-2] == ' ';
    const bool quotes_all = !has_bare && (!is_ours || (!is_marked && !has_lone_null && !has_bare_name &&
                                                       (starts_with_values || has_needless_quotes(top, 0))));
    dialect->quotes = quotes_all ? QUOTES_AROUND_ALL : is_ours ? QUOTES_AS_NEEDED : QUOTES_AROUND_TEXT;
    const bool may_be_data =
        starts_with_values &&
        (quotes_all || (top->cells[0] > CELL_WORD && memchr(top->fields->data, dialect->delimiter, top->fields->size)));
    dialect->is_verbatim = is_ours && *top->start == '"' && (is_marked || !may_be_data);
    return quotes_all || sample->rival != TEXT_NONE || split_by(reader, *dialect, sample);
}

bool sample_take(HeaderReader *reader, int delimiter, Sample *sample) {
    TextFile *file = &reader->file;
    const TextOptions *options = reader->options;
    const Bytes name = text_name(file);
    const int usual = has_extension(name, ".csv ") ? ',' : has_extension(name, ".tsv .tab ") ? '\t' : TEXT_NONE;
    const Dialect dialect = {delimiter, options->quote, options->comment, .quotes = QUOTES_AROUND_ALL};
    for (;; arena_reset(reader->scratch)) {
        if (!(delimiter == TEXT_GUESS ? choose_delimiter(reader, dialect, usual, sample)
                                      : split_by(reader, dialect, sample)))
            return false;
        const bool is_full = file->end - file->at >= TEXT_LONGEST_RECORD;
        if (is_full && sample->count == 0)
            return refuse_line(reader, file->at, LONG_RECORD_CAUSE);
        if (file->is_last || is_full ||
            (int64_t)sample->count - ENOUGH_ROWS >= (options->header_rows > 0 ? options->header_rows : 0))
            return settle_quotes(reader, sample);
        if (!text_refill(file))
            return false;
    }
}
