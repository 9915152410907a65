// The first lines are split once for each delimiter that could be meant, and the splits are compared by how well their
// rows agree on a width. A delimiter that does as well as the chosen one is kept as its rival, for a warning or an
// error.
#include "formats/text/header/sample.h"

#include "types/number_read.h"

#include <ctype.h>
#include <math.h>

enum { MOST_ROWS = 1000, FEWEST_ROWS = 8, MOST_CELLS = 1 << 15 };

static Cell cell_of(const TextField *field, bool quotes_mean_text) {
    if (field->quoting != FIELD_BARE && quotes_mean_text)
        return CELL_TEXT;
    const Bytes text = field_bytes(field);
    if (text.size == 0)
        return CELL_EMPTY;
    PlainNumber plain;
    if (plain_number(text, &plain))
        return CELL_NUMBER;
    Number number = number_read(text, '.', false);
    number = number.kind == NUMBER_NONE ? number_read(text, ',', false) : number;
    if (number.kind != NUMBER_NONE)
        return isfinite(number.real) ? CELL_NUMBER : CELL_WORD;
    return word_read(text) == WORD_OTHER ? CELL_TEXT : CELL_WORD;
}

static void classify(SampleRow *row, bool quotes_mean_text) {
    row->filled = row->numbers = row->texts = row->used = 0;
    for (uint32_t i = 0; i < row->width; i++) {
        const Cell cell = row->cells[i] = cell_of(&row->fields[i], quotes_mean_text);
        row->filled += cell != CELL_EMPTY;
        row->numbers += cell == CELL_NUMBER;
        row->texts += cell == CELL_TEXT;
        row->used = cell == CELL_EMPTY ? row->used : i + 1;
    }
}

static bool keep_fields(Arena *arena, const Record *record, SampleRow *row) {
    row->width = (uint32_t)min_u64(record->width, record->capacity);
    row->fields = arena_copy(arena, record->fields, row->width * sizeof(TextField));
    row->cells = ARENA_NEW(arena, Cell, row->width);
    if (!row->fields || !row->cells)
        return false;
    row->is_all_quoted = true;
    for (const TextField *field = row->fields; field < row->fields + row->width; field++) {
        row->is_all_quoted &= field->quoting != FIELD_BARE || field->size == 0;
        row->is_prose |= field->quoting == FIELD_BARE && memchr(field->data, ' ', field->size);
    }
    classify(row, !row->is_all_quoted);
    return true;
}

static Bytes comment_text(const Dialect *dialect, char *line, Bytes previous) {
    const char *end = line_end(line);
    while (*line == ' ' || *line == '\t' || (unsigned char)*line == dialect->comment)
        line++;
    for (const char *c = line; c < end; c++)
        if (isalnum((unsigned char)*c) || (unsigned char)*c >= 0x80)
            return (Bytes){line, (size_t)(end - line)};
    return previous;
}

static bool read_rows(Arena *arena, SampleText text, Record *record, Sample *sample) {
    SampleRow row = {.start = text.start};
    for (uint64_t cells = 0; row.start < text.end && sample->count < (cells < MOST_CELLS ? MOST_ROWS : FEWEST_ROWS);) {
        const RecordKind kind = record_split(&sample->dialect, row.start, text.end, text.is_whole, record);
        if (kind == RECORD_PARTIAL)
            break;
        row.next = kind == RECORD_UNCLOSED ? line_after(line_end(row.start), text.end) : record->next;
        if (kind == RECORD_COMMENT || (kind == RECORD_FIELDS && record->used == 0)) {
            row.comment = kind == RECORD_COMMENT ? comment_text(&sample->dialect, row.start, row.comment) : row.comment;
            row.follows_empty |= kind == RECORD_FIELDS;
            row.start = row.next;
            continue;
        }
        row.is_prose = kind != RECORD_FIELDS;
        sample->rows = arena_grow(arena, sample->rows, sample->count, sizeof row);
        if (!sample->rows || (kind == RECORD_FIELDS && !keep_fields(arena, record, &row)))
            return false;
        cells += row.width;
        sample->rows[sample->count++] = row;
        row = (SampleRow){.start = row.next, .comment = row.is_prose ? row.comment : (Bytes){0}};
    }
    return true;
}

bool sample_is_numeric(const Sample *sample, uint32_t column, uint32_t first) {
    bool has_number = false;
    for (const SampleRow *row = sample->rows + first; row < sample->rows + sample->count; row++) {
        const Cell cell = sample_row_fits(sample, row) && column < row->width ? row->cells[column] : CELL_EMPTY;
        if (cell == CELL_TEXT)
            return false;
        has_number |= cell == CELL_NUMBER;
    }
    return has_number;
}

// The width of the last rows, where those are a table of numbers under words, however many lines these take; else 0.
static uint32_t width_under_preamble(const Sample *sample) {
    const SampleRow *last = &sample->rows[sample->count - 1];
    uint32_t first = sample->count - 1;
    while (first > 0 && sample->rows[first - 1].width == last->width)
        first--;
    for (uint32_t i = 0; i < first; i++)
        if (2 * sample->rows[i].numbers > sample->rows[i].filled)
            return 0;
    const bool is_numeric = sample->dialect.delimiter == TEXT_BLANKS ? last->texts == 0 : last->numbers > 0;
    return first + 1 < sample->count && last->width > 1 && is_numeric ? last->width : 0;
}

// The commonest width. A tie goes to a first row that could be a header, and else to the later row.
static uint32_t commonest_width(const Sample *sample) {
    const SampleRow *rows = sample->rows;
    const bool may_be_header = sample->dialect.delimiter != TEXT_BLANKS && rows[0].width > 1 && !rows[0].is_prose;
    uint32_t width = 1;
    for (uint32_t i = sample->count, best = 0; i > 0; i--) {
        if (rows[i - 1].width == 0 || (best > 0 && rows[i - 1].width == width))
            continue;
        uint32_t votes = may_be_header && rows[i - 1].width == rows[0].width;
        for (uint32_t j = 0; j < sample->count; j++)
            votes += 2U * (rows[j].width == rows[i - 1].width);
        if (votes > best) {
            best = votes;
            width = rows[i - 1].width;
        }
    }
    return width;
}

static void settle_width(Sample *sample, Ragged ragged) {
    sample->width = width_under_preamble(sample);
    sample->width = sample->width ? sample->width : commonest_width(sample);
    sample->least = 1;
    for (const SampleRow *row = sample->rows; row < sample->rows + sample->count; row++) {
        if (ragged == RAGGED_PAD)
            sample->width = (uint32_t)max_u64(sample->width, row->used);
        else if (row->width == sample->width)
            sample->least = (uint32_t)max_u64(sample->least, row->used);
    }
    for (uint32_t i = 0; i < sample->count; i++)
        sample->fitting += sample_row_fits(sample, &sample->rows[i]) && sample->rows[i].width > (sample->width > 1);
}

// A header whose names all need their quotes says nothing about the habits of its writer.
static bool needs_its_quotes(const SampleRow *row) {
    for (const TextField *field = row->fields; field < row->fields + row->width; field++) {
        bool needs = false;
        for (const char *mark = ",;|\t\"\n"; *mark; mark++)
            needs |= memchr(field->data, *mark, field->size) != NULL;
        if (!needs)
            return false;
    }
    return row->numbers == 0;
}

static void settle_quotes(Sample *sample) {
    const SampleRow *first = NULL;
    bool all_quoted = true;
    for (const SampleRow *row = sample->rows; row < sample->rows + sample->count; row++) {
        const bool is_title = !first && row->is_prose && row->filled == 1 && sample->width > 1;
        if (sample_row_fits(sample, row) && !is_title) {
            first = first ? first : row;
            all_quoted &= row->is_all_quoted;
        }
    }
    sample->dialect.starts_all_quoted = first && all_quoted && !needs_its_quotes(first);
    for (uint32_t i = 0; !sample->dialect.starts_all_quoted && i < sample->count; i++)
        if (sample->rows[i].is_all_quoted)
            classify(&sample->rows[i], true);
}

static bool take_sample(Arena *arena, SampleText text, const TextOptions *options, int delimiter, Sample *sample) {
    *sample = (Sample){.dialect = {delimiter, options->quote, options->comment, false}, .rival = TEXT_NONE};
    Record record = {.capacity = (uint32_t)min_u64(TEXT_MOST_FIELDS, (uint64_t)(text.end - text.start)) + 1};
    record.fields = allocate(arena->ctx, record.capacity, sizeof(TextField));
    const bool ok = record.fields && read_rows(arena, text, &record, sample);
    free(record.fields);
    if (ok && sample->count > 0) {
        settle_width(sample, options->ragged);
        settle_quotes(sample);
    }
    return ok;
}

// Of the cells in the rows that fit, the first of which may be a header.
static double share_of_numbers(const Sample *sample) {
    uint64_t numbers = 0;
    uint64_t filled = 0;
    bool is_first = true;
    for (uint32_t i = 0; i < sample->count; i++) {
        const SampleRow *row = &sample->rows[i];
        if (!sample_row_fits(sample, row))
            continue;
        numbers += row->numbers;
        filled += is_first && row->numbers == 0 ? 0 : row->numbers + row->texts;
        is_first = false;
    }
    return filled ? (double)numbers / (double)filled : 0;
}

// Blanks also stand inside names and sentences, so they must fit better than the other delimiters.
static bool blanks_win(const Sample *blanks, const Sample *best, int favourite) {
    const double numbers = share_of_numbers(blanks);
    const bool all_fit = blanks->fitting == blanks->count;
    if (blanks->width < 2 ||
        !(favourite == TEXT_NONE ? all_fit || numbers > 0 : numbers == 1 || (all_fit && numbers > 0)))
        return false;
    if (best->width < 2)
        return true;
    return blanks->fitting >= best->fitting && numbers >= share_of_numbers(best) &&
           (numbers > share_of_numbers(best) || (blanks->fitting > best->fitting && numbers > 0));
}

static void consider(Sample *best, const Sample *trial, int favourite) {
    if (trial->width < 2 || trial->fitting < best->fitting)
        return;
    const double lead = trial->fitting > best->fitting ? 1 : share_of_numbers(trial) - share_of_numbers(best);
    if (lead > 0 || (lead == 0 && trial->dialect.delimiter == favourite))
        *best = *trial;
    else if (lead == 0 && best->dialect.delimiter != favourite && best->dialect.delimiter != '\t')
        best->rival = trial->dialect.delimiter;
}

bool sample_choose(Arena *arena, SampleText text, const TextOptions *options, int delimiter, int favourite,
                   Sample *sample) {
    if (delimiter != TEXT_GUESS)
        return take_sample(arena, text, options, delimiter, sample);
    Sample trial;
    *sample = (Sample){0};
    for (const char *candidate = "\t;|,"; *candidate; candidate++) {
        if (*candidate == options->quote || *candidate == options->comment ||
            !memchr(text.start, *candidate, (size_t)(text.end - text.start)))
            continue;
        if (!take_sample(arena, text, options, *candidate, &trial))
            return false;
        consider(sample, &trial, favourite);
    }
    if (!take_sample(arena, text, options, TEXT_BLANKS, &trial))
        return false;
    if (blanks_win(&trial, sample, favourite))
        *sample = trial;
    return sample->width > 1 || take_sample(arena, text, options, favourite, sample);
}
