// A header is a row of words. It is certain where it stands over a column of numbers, and usual where all is text.
#include "formats/text/header/header_guess.h"

#include "types/number_read.h"

#include <ctype.h>

enum { MOST_TITLE_ROWS = 64, FIRST_YEAR = 1800, LAST_YEAR = 2200 };

static unsigned long long line_of(const HeaderGuess *guess, uint32_t row) {
    uint64_t line = guess->lines_before + 1;
    for (const char *c = guess->file->at; c < guess->sample.rows[row].start; c++)
        line += *c == '\n' || (*c == '\r' && c[1] != '\n');
    return line;
}

static bool refuse(const HeaderGuess *guess, uint32_t row, const char *cause) {
    return cause &&
           fail(guess->arena->ctx, STATUS_FAILED, "%s, line %llu: %s", guess->file->name, line_of(guess, row), cause);
}

static void doubt(const HeaderGuess *guess, uint32_t row, const char *cause, TextHeader *header) {
    header->doubt = arena_printf(guess->arena, "%s, line %llu: %s", guess->file->name, line_of(guess, row), cause);
}

// How many of a row's words stand over columns of numbers.
static uint32_t words_over_numbers(const Sample *sample, uint32_t index) {
    const SampleRow *row = &sample->rows[index];
    uint32_t count = 0;
    for (uint32_t i = 0; i < row->used && count < 2; i++)
        count += row->cells[i] == CELL_TEXT && sample_is_numeric(sample, i, index + 1);
    return count;
}

// A spreadsheet pads a title, or a label and its value, with delimiters to the table's width.
static bool is_padded(const Sample *sample, const SampleRow *row, uint32_t most_filled) {
    return row->used <= most_filled && row->used < sample->least && row->used > 0 && row->cells[0] == CELL_TEXT;
}

// The header of the first columns of numbers, where only titles stand above it; else the sample's count.
static uint32_t certain_header(const Sample *sample) {
    bool has_full_title = false;
    for (uint32_t i = 0; i < min_u64(sample->count, MOST_TITLE_ROWS); i++) {
        const SampleRow *row = &sample->rows[i];
        if (!sample_row_fits(sample, row) || is_padded(sample, row, 1))
            continue;
        if (row->numbers == 0 && words_over_numbers(sample, i) > 0 && !is_padded(sample, row, 2))
            return !has_full_title || sample->width == 1 || row->follows_empty ? i : sample->count;
        if (is_padded(sample, row, 2))
            continue;
        if (!row->is_prose || row->numbers > 0)
            break;
        has_full_title = true;
    }
    return sample->count;
}

static uint32_t first_table_row(const HeaderGuess *guess) {
    const Sample *sample = &guess->sample;
    if (guess->options->skip != TEXT_GUESS)
        return 0;
    uint32_t first = guess->options->header_rows == 0 ? sample->count : certain_header(sample);
    if (first < sample->count)
        return first;
    for (first = 0; first + 1 < sample->count; first++) {
        const SampleRow *row = &sample->rows[first];
        const bool is_lone_title = sample->width > 1 && row->used == 1 && row->is_prose;
        if (sample_row_fits(sample, row) && !is_padded(sample, row, 1) && !is_lone_title)
            break;
    }
    return first;
}

// Rows above the table that may be its own header or data with a field too many or too few.
static bool check_titles(const HeaderGuess *guess, uint32_t first, bool has_header, TextHeader *header) {
    const Sample *sample = &guess->sample;
    const bool by_blanks = sample->dialect.delimiter == TEXT_BLANKS;
    const bool is_certain = has_header && words_over_numbers(sample, first) > 0;
    for (uint32_t i = 0; i < first && !is_certain; i++) {
        const SampleRow *row = &sample->rows[i];
        const bool is_data = row->numbers > row->texts ||
                             (!by_blanks && row->used > 1 && !row->is_prose && !sample_row_fits(sample, row));
        if (is_data && guess->options->ragged == RAGGED_REFUSE)
            return refuse(guess, i,
                          arena_printf(guess->arena,
                                       "it has %u field%s, but the rows below have %u; if it is a title, give --skip "
                                       "%llu, or else --ragged pad or --delimiter",
                                       row->width, row->width == 1 ? "" : "s", sample->width,
                                       line_of(guess, first) - 1));
        if (is_data || row->width == 0 || (!row->is_prose && (has_header || sample_row_fits(sample, row))))
            doubt(guess, i, "taken as a title, and skipped; if the table starts there, give --skip 0", header);
    }
    return true;
}

// One word over "HD 123" or over "1,5" may be a title, or the name of the only column.
static bool check_lone_name(const HeaderGuess *guess, uint32_t first) {
    const Sample *sample = &guess->sample;
    const SampleRow *row = &sample->rows[first];
    if (first == 0 || guess->options->delimiter != TEXT_GUESS || row->follows_empty || row[-1].width != 1 ||
        row[-1].is_prose)
        return true;
    const bool may_be_decimal = sample->dialect.delimiter == ',' && row->width == 2 && row->numbers == 2 &&
                                !memchr(row->start, '.', (size_t)(row->next - row->start));
    if (!may_be_decimal && !(sample->dialect.delimiter == TEXT_BLANKS && row->texts > 0))
        return true;
    return refuse(guess, first - 1,
                  arena_printf(guess->arena,
                               "is this a title over %u columns, or the name of the only one? Give --skip %llu for the "
                               "first, or --delimiter none for the second",
                               sample->width, line_of(guess, first) - 1));
}

// A second row of words, as of units, would turn every column into text.
static bool check_second_header(const HeaderGuess *guess, uint32_t first) {
    const Sample *sample = &guess->sample;
    const uint32_t second = first + 1;
    if (guess->options->header_rows != TEXT_GUESS || second >= sample->count || sample->rows[second].numbers > 0 ||
        !sample_row_fits(sample, &sample->rows[second]) || words_over_numbers(sample, second) < 2)
        return true;
    return refuse(guess, second,
                  arena_printf(guess->arena,
                               "a second row of words stands above the numbers; give --header=2 if it belongs to the "
                               "header, --skip %llu if it is the header, or --header=1 if it is data",
                               line_of(guess, second) - 1));
}

// The value of a field that is a whole number, or -1.
static int64_t whole_number(const SampleRow *row, uint32_t column) {
    const Number number = column < row->width && row->cells[column] == CELL_NUMBER
                              ? number_read(field_bytes(&row->fields[column]), '.', false)
                              : (Number){0};
    return number.kind == NUMBER_INTEGER && number.integer <= INT64_MAX ? (int64_t)number.integer : -1;
}

// Years, or pandas' 0, 1, 2, over columns of something else.
static bool numbers_may_be_names(const Sample *sample, uint32_t first) {
    const SampleRow *row = &sample->rows[first];
    bool are_years = row->numbers > 1 && first + 1 < sample->count;
    bool are_positions = are_years && row->numbers > 2;
    for (uint32_t i = 0, position = 0; (are_years || are_positions) && i < row->width; i++) {
        if (row->cells[i] != CELL_NUMBER)
            continue;
        const int64_t value = whole_number(row, i);
        const int64_t below = whole_number(row + 1, i);
        are_years &= value >= FIRST_YEAR && value <= LAST_YEAR && (below < FIRST_YEAR || below > LAST_YEAR);
        are_positions &= value == position++ && below < 0;
    }
    return are_years || are_positions;
}

// As two dates or two catalogue numbers have: the same characters, but for their digits.
static bool have_one_pattern(const TextField *a, const TextField *b) {
    uint32_t digits = 0;
    for (uint32_t i = 0; a->size == b->size && i < a->size; i++) {
        const bool is_digit = isdigit((unsigned char)a->data[i]) && isdigit((unsigned char)b->data[i]);
        if (!is_digit && a->data[i] != b->data[i])
            return false;
        digits += is_digit;
    }
    return digits > 1;
}

static bool resembles_next_row(const Sample *sample, uint32_t first) {
    const SampleRow *row = &sample->rows[first];
    for (uint32_t i = 0; first + 1 < sample->count && i < min_u64(row[0].width, row[1].width); i++)
        if (have_one_pattern(&row[0].fields[i], &row[1].fields[i]))
            return true;
    return false;
}

static bool guess_header(const HeaderGuess *guess, uint32_t first, bool comment_has_names, TextHeader *header) {
    const Sample *sample = &guess->sample;
    const SampleRow *row = &sample->rows[first];
    const bool over_numbers = words_over_numbers(sample, first) > 0;
    if (over_numbers && row->numbers > 0)
        return refuse(guess, first, "is this a header with numbers for names, or data? Give --header or --no-header");
    header->has_header = over_numbers || (row->numbers == 0 && row->texts > 0 && !comment_has_names);
    if (!header->has_header && numbers_may_be_names(sample, first))
        doubt(guess, first, "taken as data; if it holds the names, give --header, and else --no-header", header);
    if (header->has_header && !over_numbers && (!guess->header_is_usual || resembles_next_row(sample, first)))
        doubt(guess, first, "taken as the header; if it is data, give --no-header, and else --header", header);
    return true;
}

// Splits a comment into one field for each column. `fields` has room for them.
static bool split_comment(const Sample *sample, Bytes comment, int delimiter, TextField *fields) {
    const Dialect dialect = {delimiter, sample->dialect.quote, TEXT_NONE, false};
    Record record = {.fields = fields, .capacity = sample->width};
    return comment.size > 0 &&
           record_split(&dialect, (char *)comment.data, comment.data + comment.size, true, &record) == RECORD_FIELDS &&
           record.used >= sample->least && record.used <= sample->width;
}

// Names are words. A comment of numbers is a row that someone has put aside.
static bool are_names(const TextField *fields, uint32_t count, bool single_words) {
    for (uint32_t i = 0; i < count; i++)
        if (fields[i].size > 0 && (number_read(field_bytes(&fields[i]), '.', false).kind != NUMBER_NONE ||
                                   (single_words && memchr(fields[i].data, ' ', fields[i].size))))
            return false;
    return true;
}

// NULL where the comment above a row does not name the columns.
static TextField *names_in_comment(const HeaderGuess *guess, const SampleRow *row) {
    const Sample *sample = &guess->sample;
    const int delimiters[] = {sample->width > 1 ? sample->dialect.delimiter : TEXT_BLANKS, TEXT_BLANKS, ','};
    for (size_t i = 0; i < COUNT_OF(delimiters); i++) {
        TextField *fields = ARENA_NEW(guess->arena, TextField, sample->width);
        if (fields && split_comment(sample, row->comment, delimiters[i], fields) &&
            are_names(fields, sample->width, i == 2))
            return fields;
    }
    return NULL;
}

static bool take_names(const HeaderGuess *guess, uint32_t row, const TextField *fields, TextHeader *header) {
    header->names = ARENA_NEW(guess->arena, const char *, header->width);
    for (uint32_t i = 0; header->names && i < header->width; i++) {
        TextField field = fields ? fields[i] : (TextField){0};
        field.data = arena_copy(guess->arena, field.size ? field.data : "", field.size);
        if (!field.data)
            return false;
        if (!field_is_text(&field, guess->options->any_bytes))
            return refuse(guess, row, "its names are not UTF-8 text, nor is this an HDF5 file; " NOT_TEXT_REMEDY);
        field_unescape(&header->dialect, &field);
        field.data[field.size] = '\0';
        header->names[i] = field.data;
    }
    return header->names != NULL;
}

static const char *summary(const HeaderGuess *guess, uint32_t first, bool from_comment, const TextHeader *header) {
    Arena *arena = guess->arena;
    const char *delimiter = delimiter_name(arena, header->dialect.delimiter);
    return delimiter ? arena_printf(arena, "text, delimiter %s, %s line %llu", delimiter,
                                    header->has_header ? "header in"
                                    : from_comment     ? "names from a comment, data from"
                                                       : "no header, data from",
                                    line_of(guess, first))
                     : NULL;
}

static bool check_sample(const HeaderGuess *guess, uint32_t first) {
    const Sample *sample = &guess->sample;
    if (sample->width > TEXT_MOST_FIELDS)
        return refuse(guess, first, "it has more than 65,536 fields, which is the limit");
    return sample->rival == TEXT_NONE ||
           refuse(guess, first,
                  arena_printf(guess->arena, "both '%c' and '%c' split the rows evenly; give --delimiter",
                               sample->dialect.delimiter, sample->rival));
}

bool header_guess(const HeaderGuess *guess, TextHeader *header) {
    const Sample *sample = &guess->sample;
    const int64_t given_rows = guess->options->header_rows;
    const uint32_t first = first_table_row(guess);
    const SampleRow *row = &sample->rows[first];
    if (!check_sample(guess, first))
        return false;
    const TextField *commented = names_in_comment(guess, row);
    // Over rows of text, only a comment that is written like a row can be told from a remark.
    const bool is_like_row = commented && sample->width > 1 && sample->dialect.delimiter != TEXT_BLANKS &&
                             memchr(row->comment.data, sample->dialect.delimiter, row->comment.size) &&
                             are_names(commented, sample->width, true);
    header->has_header = given_rows > 0 && row->width > 0;
    if ((given_rows == TEXT_GUESS && !guess_header(guess, first, is_like_row, header)) ||
        !check_titles(guess, first, header->has_header, header) ||
        !(header->has_header ? check_second_header(guess, first) : check_lone_name(guess, first)))
        return false;
    const uint64_t last_header_row =
        min_u64(first + (uint64_t)(given_rows > 1 ? given_rows - 1 : 0), sample->count - 1);
    const char *start = header->has_header ? sample->rows[last_header_row].next : row->start;
    header->start = text_offset(guess->file) + (uint64_t)(start - guess->file->at);
    header->width = header->has_header ? (uint32_t)clamp_u64(sample->width, row->used, row->width) : sample->width;
    header->summary = summary(guess, first, commented, header);
    return take_names(guess, first, header->has_header ? row->fields : commented, header) && !failed(guess->arena->ctx);
}
