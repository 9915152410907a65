// A header is proved by a word over a column of values. A line above it is a title only if it cannot be a row, and a
// line below it holds units only if they are known as such. Whatever could be read in two ways is refused.
#include "formats/text/header/steps.h"

#include "formats/text/record/spelling.h"
#include "table/files/probe.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_TITLE_ROWS = 64 };

// What a column holds in the fitting rows below one, and how they compare with its field in that row.
typedef struct {
    uint32_t cells[CELL_YEAR + 1];
    uint32_t values;
    uint32_t lowercase; // words of small letters alone
    uint32_t alike;     // words that differ from the field only in their digits, of which they have several
    bool resembles;     // a word does so, with any number of digits
    bool recurs;
    bool holds_values;
} Below;

static bool is_lowercase(Bytes text) {
    return strspn(text.data, "abcdefghijklmnopqrstuvwxyz_ ") >= text.size;
}

static Below look_below(const Sample *sample, const SampleRow *top, uint32_t column) {
    Below below = {0};
    for (const SampleRow *row = top + 1; row < sample->rows + sample->count; row++) {
        if (!row_fits(sample, row) || column >= row->width)
            continue;
        const Bytes text = field_bytes(&row->fields[column]);
        below.cells[row->cells[column]]++;
        below.values += row->cells[column] > CELL_WORD;
        if (row->cells[column] > CELL_WORD || column >= top->width || text.size == 0)
            continue;
        below.lowercase += is_lowercase(text);
        const int digits = digits_of_same_pattern(text, field_bytes(&top->fields[column]));
        below.alike += digits > 1;
        below.resembles |= digits >= 0;
        below.recurs |= bytes_compare(text, field_bytes(&top->fields[column])) == 0;
    }
    below.holds_values = below.values > 0 && below.values >= below.cells[CELL_WORD];
    return below;
}

// How many of a row's words stand over values, or of its dates over numbers.
static uint32_t names_over_values(const Sample *sample, const SampleRow *row) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < row->used; i++) {
        const bool may_be_name = row->cells[i] == CELL_WORD || row->cells[i] == CELL_TIME;
        const Below below = may_be_name ? look_below(sample, row, i) : (Below){0};
        count += below.holds_values && !below.recurs && (row->cells[i] == CELL_WORD || !below.cells[CELL_TIME]);
    }
    return count;
}

static bool is_in_brackets(Bytes text) {
    return text.size > 2 && strchr("[(", text.data[0]) && strchr("])", text.data[text.size - 1]);
}

// In brackets, or made of known symbols, as km/s and degrees_north are. Signs such as %, € and µ need no list.
static bool is_unit(Bytes text) {
    static const char symbols[] =
        " m km cm mm um nm pc kpc Mpc AU au ft in mi nmi s sec ms us ns min h hr d day days yr mo mn dy year years Myr"
        " Gyr g kg mg ug ng t lb Msun l L ml mL mol mmol umol K C F degC degF degT deg degree degrees north east rad"
        " mas arcsec arcmin mag Jy mJy Pa hPa kPa MPa bar mbar dbar psi N kN J kJ erg eV keV MeV GeV W kW MW kWh V mV"
        " A mA Hz kHz MHz GHz dB ppm ppb PSU psu kt knots mph UTC USD EUR GBP count counts percent meters seconds ";
    bool is_known = isalpha((unsigned char)text.data[0]) || strchr("%$1\xC2\xCE\xE2", text.data[0]);
    for (size_t at = 0, size = 0; is_known && at < text.size; at += size + 1) {
        char word[16];
        for (size = 0; at + size < text.size && isalpha((unsigned char)text.data[at + size]);)
            size++;
        (void)snprintf(word, sizeof word, " %.*s ", (int)size, text.data + at);
        is_known = size == 0 || strstr(symbols, word);
    }
    return is_known || is_in_brackets(text);
}

// Whether a row has no values, and most of its words are units.
static bool are_units(const TextField *fields, uint32_t count) {
    uint32_t units = 0;
    uint32_t others = 0;
    for (uint32_t i = 0; i < count; i++) {
        const TextField *field = &fields[i];
        const Signs signs = field->size ? text_signs(field_bytes(field)) : 0;
        if (signs & VALUE_SIGNS)
            return false;
        if (signs & SIGN(WORD))
            ++*(is_unit(field_bytes(field)) ? &units : &others);
    }
    return units > others;
}

// R leaves out the name of the first column, which holds the names of the rows or their numbers.
static bool lacks_first_name(const Sample *sample, const SampleRow *row) {
    const SampleRow *next = row + 1;
    if (row->width + 1 != sample->width || row->width == 0 || row->words < row->width || next->used != sample->width ||
        next->follows_empty)
        return false;
    const bool is_quoted = row->fields[0].quoting != FIELD_BARE;
    const bool is_counted = next->fields[0].size == 1 && strchr("01", next->fields[0].data[0]) &&
                            (is_quoted || sample->dialect.delimiter <= ' ');
    return (is_counted || (next->cells[0] == CELL_WORD && !look_below(sample, next, 0).recurs)) &&
           (is_quoted || (row->width > 1 && next->values > 1 && !row->is_prose));
}

// A spreadsheet pads a title, or a label and its value, with delimiters to the table's width. One that fills that
// width is a sentence which an empty line sets apart from a proved header.
static bool is_like_title(const Sample *sample, const SampleRow *row) {
    const SampleRow *next = row + 1;
    return (row->used <= 2 && row->used < sample->least && row->cells[0] == CELL_WORD) ||
           (row->is_prose && row->values == 0 && next < sample->rows + sample->count && next->follows_empty &&
            !next[1].follows_empty && next->words >= sample->least && !are_units(next->fields, next->used) &&
            names_over_values(sample, next) >= min_u64(2, sample->width));
}

static const SampleRow *first_table_row(const Sample *sample) {
    const SampleRow *last = &sample->rows[sample->count - 1];
    const SampleRow *row = sample->rows;
    for (uint32_t titles = 0; row < last && titles < MOST_TITLE_ROWS && !lacks_first_name(sample, row); row++) {
        if (row_fits(sample, row) && !is_like_title(sample, row))
            break;
        titles += row_fits(sample, row);
    }
    if (row < last && (lacks_first_name(sample, row) || (row->values == 0 && names_over_values(sample, row) > 0)))
        return row;
    for (row = sample->rows; row < last; row++)
        if (row_fits(sample, row) && !(row->used == 1 && is_like_title(sample, row)))
            break;
    return row;
}

static unsigned long long lines_above(const HeaderReader *reader, const SampleRow *row) {
    return reader->header->lines + count_line_ends(reader->file.at, row->start);
}

// Whether a row above the table may be its own header, or data with a field too many or too few.
static bool may_be_row(const Sample *sample, const SampleRow *row, const SampleRow *first, bool is_proved) {
    const bool starts_with_word = first->width > 0 && first->cells[0] == CELL_WORD;
    if (row->values > row->words)
        return row->used > 1 || !is_proved;
    if (is_proved || first->follows_empty || first->lead != first->start)
        return false;
    if (row->used > 1)
        return sample->dialect.delimiter == TEXT_BLANKS ? starts_with_word && row->values > 0 : !row->is_prose;
    const bool may_name_only_column = row->width == 1 && !row->is_prose && first->width == 2; // of 1,5 or HD 123
    return first->values > 0 ? starts_with_word || may_name_only_column : starts_with_word && row_fits(sample, row);
}

typedef enum { ROW_IS_DATA, ROW_IS_HEADER, ROW_IS_EITHER } Verdict;

// Numbers may be names where they rise and are unlike their columns, as years and pandas' 0, 1, 2 over measures are.
static Verdict judge_row_with_values(const Sample *sample, const SampleRow *row) {
    const uint32_t names = names_over_values(sample, row);
    uint32_t unlike = 0, years = 0, dates = 0;
    for (uint32_t i = 0, before = 0; i < row->used; i++) {
        const Below below = row->cells[i] > CELL_WORD ? look_below(sample, row, i) : (Below){0};
        const TextField *field = &row->fields[i], *last = &row->fields[before];
        const bool rises = !unlike || (field->size == last->size ? memcmp(field->data, last->data, field->size) > 0
                                                                 : field->size > last->size);
        const bool is_year = row->cells[i] == CELL_YEAR && !below.cells[CELL_YEAR];
        dates += row->cells[i] == CELL_TIME && below.holds_values && !below.cells[CELL_TIME];
        if (below.values > 0 && rises &&
            (is_year || (row->cells[i] == CELL_INTEGER && below.cells[CELL_REAL] == below.values))) {
            unlike++;
            years += is_year;
            before = i;
        }
    }
    if (dates == row->values || (years == row->values && years > 1) ||
        (unlike == row->values && unlike > 1 && row->cells[0] == CELL_EMPTY))
        return ROW_IS_HEADER;
    return names > 0 || (unlike == row->values && (unlike > 2 || (years && row->words))) ? ROW_IS_EITHER : ROW_IS_DATA;
}

// Without a proof, the first row of a .csv or .tsv file is its header, as that of any file is whose words look like
// names, unless something speaks against it.
static Verdict judge_row_of_words(const HeaderReader *reader, const Sample *sample, const SampleRow *row) {
    bool is_usual = has_extension(text_name(&reader->file), ".csv .tsv ");
    bool is_doubtful = false;
    for (uint32_t i = 0; i < row->width; i++) {
        const Below below = look_below(sample, row, i);
        const Bytes name = field_bytes(&row->fields[i]);
        if (below.alike > 0 && below.alike == below.cells[CELL_WORD])
            return ROW_IS_DATA;
        is_doubtful |= below.resembles || (below.holds_values && (i > 0 || name.size > 0));
        is_usual |= name.size == 0 ? i == 0 && below.holds_values : is_lowercase(name) && below.lowercase == 0;
        is_usual |= bytes_are_word(name, "id") || bytes_are_word(name, "name");
    }
    return row->words == 0 ? ROW_IS_DATA : is_usual && !is_doubtful ? ROW_IS_HEADER : ROW_IS_EITHER;
}

// The fields of a comment, if it has a word for each column. Over words, it must be written like a row of names.
static const TextField *split_comment(const HeaderReader *reader, const Sample *sample, char *line, bool over_words) {
    const int delimiters[] = {sample->width > 1 ? sample->dialect.delimiter : TEXT_BLANKS, TEXT_BLANKS, ','};
    Record record = {.fields = ARENA_NEW(reader->scratch, TextField, sample->width), .capacity = sample->width};
    // In "# of nuts,size" the mark is a word of the name.
    const bool is_number_sign = line && delimiters[0] != TEXT_BLANKS && strncmp(line, "# of ", strlen("# of ")) == 0;
    while (line && !is_number_sign &&
           (*line == ' ' || *line == '\t' || (unsigned char)*line == sample->dialect.comment))
        line++;
    for (size_t d = 0; line && record.fields && d < (over_words ? delimiters[0] != TEXT_BLANKS : COUNT_OF(delimiters));
         d++) {
        const Dialect dialect = {delimiters[d], sample->dialect.quote, .comment = TEXT_NONE};
        memset(record.fields, 0, sample->width * sizeof(TextField));
        bool fits = record_split(&dialect, line, line_end(line), true, &record) == RECORD_FIELDS &&
                    record.used >= sample->least && record.used <= sample->width;
        for (const TextField *field = record.fields; fits && field < record.fields + record.used; field++)
            fits = field->size == 0 || (!(text_signs(field_bytes(field)) & (SIGN(NUMBER) | SIGN(INSTANT))) &&
                                        !((over_words || d == 2) && memchr(field->data, ' ', field->size)) &&
                                        !(over_words && strcspn(field->data, "0123456789\n") < field->size));
        if (fits || (delimiters[d] != TEXT_BLANKS && record.width > 1))
            return fits ? record.fields : NULL;
    }
    return NULL;
}

// Dashes under every name are a rule, or the units that none has. Under only some, or a lone one, they may be NULLs.
static Verdict judge_dashes(const Sample *sample, const SampleRow *names, const SampleRow *row) {
    bool is_rule = row->width == names->width, has_dash = false, has_long = false, has_gap = false;
    for (uint32_t i = 0; i < row->width; i++) {
        const TextField *field = &row->fields[i];
        const Below below = look_below(sample, row, i);
        is_rule = is_rule && field->size == names->fields[i].size;
        has_dash |= field->size > 0;
        has_long |= field->size > 1;
        has_gap |= field->size == 0;
        if (field->size &&
            (strspn(field->data, "-") < field->size || below.recurs || (!is_rule && !below.holds_values)))
            return ROW_IS_DATA;
    }
    return !has_dash                                               ? ROW_IS_DATA
           : (is_rule && has_long) || (!has_gap && row->width > 1) ? ROW_IS_HEADER
                                                                   : ROW_IS_EITHER;
}

// Moves `data` past what stands between it and the names.
static bool read_second_row(const HeaderReader *reader, const Sample *sample, const SampleRow **data,
                            const TextField **units) {
    const SampleRow *row = *data, *names = row - 1, *end = sample->rows + sample->count;
    const int64_t given = reader->options->header_rows;
    if (row == end || given == 1 || sample->dialect.is_verbatim)
        return true;
    const uint32_t over_values = row->values == 0 && row_fits(sample, row) ? names_over_values(sample, row) : 0;
    const bool has_units =
        (over_values > 0 || given > 1) && row->width >= reader->header->width && are_units(row->fields, row->used);
    *units = has_units ? row->fields : NULL;
    const bool is_like_header = over_values > 1 || (over_values && (row->words == 1 || row->words > names->words));
    const Verdict verdict = has_units                  ? ROW_IS_HEADER
                            : is_like_header           ? ROW_IS_EITHER
                            : row->words + row->values ? ROW_IS_DATA
                                                       : judge_dashes(sample, names, row);
    *data = given > 1 ? names + min_u64((uint64_t)given, (uint64_t)(end - names)) : row + (verdict == ROW_IS_HEADER);
    return *data > row || verdict == ROW_IS_DATA ||
           refuse_line(reader, row->start,
                       "a second row without values stands above the numbers; give --header=2 if it belongs to the "
                       "header, --skip %llu if it is the header, or --header=1 (and --null) if it is data",
                       lines_above(reader, row));
}

// `names` lacks the first `unnamed` columns. It and `units` may be NULL.
static bool take_columns(const HeaderReader *reader, const Sample *sample, const SampleRow *data,
                         const TextField *names, uint32_t unnamed, const TextField *units) {
    TextHeader *header = reader->header;
    header->has_names = names != NULL;
    header->columns = ARENA_NEW(reader->arena, HeaderColumn, header->width);
    for (uint32_t i = 0; header->columns && i < header->width; i++) {
        HeaderColumn *column = &header->columns[i];
        const bool has_unit = units && units[i].size && text_signs(field_bytes(&units[i])) & SIGN(WORD);
        const uint32_t brackets = has_unit && is_in_brackets(field_bytes(&units[i]));
        column->name = names && i >= unnamed && names[i - unnamed].size ? copy_name(reader, names[i - unnamed]) : "";
        if (has_unit)
            column->unit = copy_name(
                reader, (TextField){units[i].data + brackets, units[i].size - 2 * brackets, units[i].quoting});
        column->holds_values = data < sample->rows + sample->count && (look_below(sample, data, i).holds_values ||
                                                                       (i < data->width && data->cells[i] > CELL_WORD));
    }
    return !failed(reader->arena->ctx);
}

static Verdict judge_first_row(const HeaderReader *reader, const Sample *sample, const SampleRow *row, bool is_proved,
                               bool has_names_above) {
    if (reader->options->header_rows == 0 || row->width == 0)
        return ROW_IS_DATA;
    if (reader->options->header_rows > 0 || is_proved || sample->dialect.is_verbatim)
        return ROW_IS_HEADER;
    if (has_names_above || (reader->header->has_tracks && row->values > 0))
        return ROW_IS_DATA;
    return row->values > 0 ? judge_row_with_values(sample, row) : judge_row_of_words(reader, sample, row);
}

bool header_guess(HeaderReader *reader, const Sample *sample) {
    TextHeader *header = reader->header;
    const TextOptions *options = reader->options;
    const bool has_no_titles = options->skip != TEXT_GUESS || sample->dialect.is_verbatim;
    const SampleRow *first = has_no_titles ? sample->rows : first_table_row(sample);
    if (sample->width > TEXT_MOST_FIELDS)
        return refuse_line(reader, first->start, "it has more than 65,536 fields, which is the limit");
    if (sample->rival != TEXT_NONE)
        return refuse_line(reader, first->start, "both '%c' and '%c' split the rows evenly; give --delimiter",
                           sample->dialect.delimiter, sample->rival);
    const bool is_short =
        options->header_rows != 0 && first + 1 < sample->rows + sample->count && lacks_first_name(sample, first);
    const bool is_proved = is_short || (first->values == 0 && names_over_values(sample, first) > 0);
    const TextField *names = split_comment(reader, sample, first->comments[0], first->values == 0);
    const TextField *above = names ? split_comment(reader, sample, first->comments[1], false) : NULL;
    const TextField *units = above && are_units(names, sample->width) ? names : NULL;
    const Verdict verdict = judge_first_row(reader, sample, first, is_proved, names != NULL);
    const bool has_header = verdict == ROW_IS_HEADER;
    for (const SampleRow *row = sample->rows; row < first; row++)
        if (may_be_row(sample, row, first, has_header && (is_proved || first->values > 0)))
            return refuse_line(
                reader, row->start,
                "it has %u field%s, but the rows below have %u; give --skip %llu if it is a title, or else %s",
                row->used, row->used == 1 ? "" : "s", sample->least, lines_above(reader, first),
                row_fits(sample, row) ? "--skip 0" : "--ragged pad, or --delimiter none for one column");
    const size_t size = (size_t)(line_end(first->start) - first->start);
    for (const SampleRow *row = first + 1; verdict == ROW_IS_EITHER && row < sample->rows + sample->count; row++)
        if (row->width > 1 && row->width == first->width && strncmp(row->start, first->start, size) == 0)
            return refuse_line(reader, row->start,
                               "it repeats the first row, as the header does in files that were joined; "
                               "read those by a pattern, or give --header or --no-header to keep this row");
    if (verdict == ROW_IS_EITHER)
        return refuse_line(reader, first->start, "is this the header, or data? Give --header or --no-header");
    const SampleRow *data = first + has_header;
    header->width =
        has_header && !is_short ? (uint32_t)clamp_u64(sample->width, first->used, first->width) : sample->width;
    names = has_header ? first->fields : units ? above : names;
    units = has_header ? NULL : units;
    if ((has_header && !read_second_row(reader, sample, &data, &units)) ||
        !take_columns(reader, sample, data, names, is_short, units))
        return false;
    if (header->has_tracks && !names)
        declare_bed_columns(header);
    // Above a header that is only usual, and above data, the last comment may be the first row.
    char *comment = is_proved || (names && !has_header) ? NULL : first->comments[0];
    TextField *room = ARENA_NEW(reader->scratch, TextField, header->width);
    if (room && comment && (comment[1] != ' ' || (header->width > 1 && first->values)) &&
        comment_is_like_row(header, comment, room))
        return refuse_line(reader, comment, COMMENT_DOUBT);
    char *start = has_header ? data->lead : first->start;
    const char *delimiter = delimiter_name(reader->arena, header->dialect.delimiter);
    header->summary = arena_printf(reader->arena, "text, delimiter %s, %s line %llu", delimiter ? delimiter : "",
                                   has_header ? "header in"
                                   : names    ? "names from a comment, data from"
                                              : "no header, data from",
                                   lines_above(reader, first) + 1);
    header->start = text_offset(&reader->file) + (uint64_t)(start - reader->file.at);
    header->lines += count_line_ends(reader->file.at, start);
    return !failed(reader->arena->ctx);
}
