// From the census to the columns. A type belongs to a column's name, and so is the same in all text files of the table.
// Where the values prove no type, the column gets a problem, which stops only a query that needs it.
#include "formats/text/census.h"

#include "base/utf8.h"
#include "formats/text/format.h"
#include "types/scale.h"

#include <stdio.h>

typedef struct {
    const Census *census;
    const TextPiece *piece;
    Signs marks; // NOT_POINT and NOT_COMMA, as far as the table's columns of numbers show them
} Typing;

static bool is_varied(const ColumnCensus *seen) {
    return __builtin_popcount(seen->variety) >= VARIED;
}

// Whether the words of a column are its own, rather than strays among its numbers or times. They are if they name
// chromosomes beside small numbers, if they are of several kinds and the greater part, or if they are of many kinds, or
// prose, and no small part. One integer beside one word makes no column of numbers.
static bool is_text(const ColumnCensus *seen) {
    const uint64_t values = seen->plain + seen->values;
    const uint64_t kinds = (uint64_t)__builtin_popcount(seen->variety);
    const Signs fractions = SIGN(REAL) | SIGN(POINT_REAL) | SIGN(COMMA_REAL);
    if (seen->signs & SIGN(CHROMOSOME) && seen->plain > 0 && seen->sizes % (1U << 20) < 1U << 3)
        return true;
    if (is_varied(seen))
        return seen->plain <= 10 * seen->others;
    if (seen->signs & SIGN(QUOTED) && !(seen->signs & SIGN(BARE)))
        return true;
    if (!(seen->signs & (SIGN(NUMBER) | SIGN(INSTANT))))
        return seen->signs & SIGN(WORD) || !(seen->signs & (SIGN(BOOL) | SIGN(NAN)));
    return seen->words > 0 &&
           (seen->signs & SIGN(SHORT_YEAR) || (seen->plain == 1 && values + seen->words == 2 && !(seen->signs & fractions)) || (seen->words > values && kinds > min_u64(values, 3)) ||
            ((kinds >= 8 || seen->signs & SIGN(PROSE)) && 10 * seen->words >= values && !(seen->signs & fractions)));
}

// A clock alone may be an angle too, and is an interval only in a file of relmr's.
static bool is_interval(const Typing *typing, const ColumnCensus *seen) {
    const Signs both = SIGN(MONTHS) | SIGN(SECONDS);
    return seen->signs & (typing->piece->header.dialect.is_verbatim ? SIGN(INTERVAL) : SIGN(DAYS) | SIGN(MONTHS)) &&
           !(seen->signs & (VALUE_SIGNS | SIGN(NOT_INTERVAL) | SIGN(QUOTED))) && (seen->signs & both) != both;
}

static bool keeps_spelling(const ColumnCensus *seen, bool is_even) {
    const Signs signs = seen->signs;
    return signs & SIGN(PADDED) || (signs & SIGN(BOTH_PADDED) && !is_even && !(signs & SIGN(NEGATIVE))) ||
           (signs & SIGN(HUGE) && !(signs & SIGN(REAL)));
}

// For a column of values whose decimal mark is settled. Numerals of one size order alike as text and as numbers.
static Type type_of_values(const ColumnCensus *seen) {
    const Signs signs = seen->signs;
    if (signs & SIGN(INSTANT))
        return signs & SIGN(CLOCK) ? timestamp_type(UNIT_SECOND) : date_type();
    if (!(signs & SIGN(NUMBER)))
        return scalar_type(signs & SIGN(BOOL) ? TYPE_BOOL : TYPE_FLOAT64);
    const bool is_even = __builtin_popcount(seen->sizes) == 1;
    if (keeps_spelling(seen, is_even))
        return (Type){.kind = TYPE_STRING,
                      .scale = is_even && !(signs & SIGN(NEGATIVE)) ? scale_of_numerals() : scale_of_uneven_numerals()};
    return scalar_type(signs & (SIGN(REAL) | SIGN(NAN)) ? TYPE_FLOAT64
                       : !(signs & SIGN(UNSIGNED))      ? TYPE_INT64
                       : signs & SIGN(NEGATIVE)         ? TYPE_INT128
                                                        : TYPE_UINT64);
}

// The one that the column's own numbers prove, or else those of the table; else 0. Beside semicolons, 1.234 is as
// likely a thousand.
static char choose_decimal(const Typing *typing, Signs signs) {
    const bool has_semicolons = typing->piece->header.dialect.delimiter == ';';
    if (signs & (SIGN(NOT_COMMA) | SIGN(NOT_POINT)))
        return (char)(!(signs & SIGN(NOT_POINT)) ? '.' : (signs | typing->marks) & SIGN(NOT_COMMA) ? 0 : ',');
    if (typing->marks == SIGN(NOT_POINT) || typing->marks == SIGN(NOT_COMMA))
        return typing->marks == SIGN(NOT_POINT) ? ',' : '.';
    return signs & SIGN(COMMA_REAL) || (signs & SIGN(POINT_REAL) && has_semicolons) ? 0 : '.';
}

// "PLACE has `what`; give `remedy` or --type 'NAME=string'", for the first field with `sign`.
static const char *problem_at(const Typing *typing, const TextColumn *column, const ColumnCensus *seen, Sign sign,
                              const char *what, const char *remedy) {
    return what && remedy
               ? arena_printf(typing->census->arena,
                              "%s has %s; give %s, or --type '%s=string' to read the column as text",
                              place_text(typing->census, seen->first[sign]), what, remedy, column->common.name)
               : "";
}

static const char *stray_problem(const Typing *typing, const TextColumn *column, const ColumnCensus *seen) {
    Arena *arena = typing->census->arena;
    const char *name = column->common.name;
    const Bytes start = {(const char *)seen->word, strnlen((const char *)seen->word, sizeof seen->word)};
    int size = 0;
    while ((size_t)size < utf8_boundary(start, sizeof seen->word - 1) && (unsigned char)start.data[size] >= ' ')
        size++;
    return problem_at(typing, column, seen, SEEN_WORD,
                      arena_printf(arena, "'%.*s%s' among %s", size, start.data, (size_t)size < start.size ? "..." : "",
                                   !is_varied(seen) && seen->signs & SIGN(INSTANT) ? "times" : "numbers"),
                      arena_printf(arena, "--null '%s=%.*s' if that means missing", name, size, start.data));
}

static const char *order_problem(const Typing *typing, TextColumn *column, const ColumnCensus *seen) {
    const Signs orders = seen->signs & (SIGN(DAY_FIRST) | SIGN(MONTH_FIRST));
    const char *remedy = "--date-format, such as '%d/%m/%Y' or '%m/%d/%y'";
    column->order = orders == SIGN(DAY_FIRST)     ? DATE_ORDER_DAY_FIRST
                    : orders == SIGN(MONTH_FIRST) ? DATE_ORDER_MONTH_FIRST
                                                  : DATE_ORDER_UNKNOWN;
    if (seen->signs & SIGN(SHORT_YEAR))
        return problem_at(typing, column, seen, SEEN_SHORT_YEAR, "a date whose year has two digits", remedy);
    if (column->order == DATE_ORDER_UNKNOWN && orders)
        return problem_at(typing, column, seen, SEEN_MONTH_FIRST, "the month first, but other dates have the day first",
                          remedy);
    return !orders && seen->signs & SIGN(EITHER_FIRST)
               ? problem_at(typing, column, seen, SEEN_EITHER_FIRST, "a date with either the day or the month first",
                            remedy)
               : NULL;
}

// Settles the decimal mark in `seen` too.
static const char *mark_problem(const Typing *typing, TextColumn *column, ColumnCensus *seen, bool is_given) {
    const char *either = "--decimal point or --decimal comma";
    const Signs signs = seen->signs;
    if (!(column->decimal = choose_decimal(typing, signs)))
        return signs & SIGN(NOT_POINT)
                   ? problem_at(typing, column, seen, SEEN_NOT_POINT,
                                "a decimal comma, but other numbers have a decimal point", either)
                   : problem_at(typing, column, seen, signs & SIGN(COMMA_REAL) ? SEEN_COMMA_REAL : SEEN_POINT_REAL,
                                "a number whose mark may be the decimal one or part thousands", either);
    column_census_settle_decimal(seen, column->decimal);
    if (seen->signs & SIGN(OTHER_MARK) && !is_given)
        return problem_at(typing, column, seen, SEEN_OTHER_MARK, "a number with the other decimal mark",
                          typing->piece->decimal == ',' ? "--decimal point" : "--decimal comma");
    const bool may_be_list = seen->signs & SIGN(MAYBE_LIST) && !(seen->signs & SIGN(THOUSANDS));
    return may_be_list && !is_given && typing->piece->options->decimal == TEXT_GUESS
               ? problem_at(typing, column, seen, SEEN_MAYBE_LIST,
                            "commas that may part thousands or the items of a list", "--decimal point for thousands")
               : NULL;
}

// Gives the column its type, and returns why it has none.
static const char *choose_type(const Typing *typing, TextColumn *column, ColumnCensus *seen) {
    Type *type = &column->common.type;
    const bool is_given = type->kind != TYPE_NULL;
    const Signs kinds = seen->signs & VALUE_SIGNS;
    if (!is_given && is_interval(typing, seen))
        *type = interval_type(UNIT_SECOND);
    if (type->kind == TYPE_STRING || type->meaning == MEANING_INTERVAL)
        return NULL;
    if (is_given)
        return is_varied(seen)       ? NULL
               : type_is_time(*type) ? order_problem(typing, column, seen)
                                     : mark_problem(typing, column, seen, true);
    *type = scalar_type(TYPE_STRING);
    if (is_text(seen)) {
        type->scale =
            seen->signs & SIGN(PLAIN) && seen->signs & (SIGN(WORD) | SIGN(PADDED)) ? scale_of_numerals() : NULL;
        return NULL;
    }
    if (seen->signs & SIGN(WORD))
        return stray_problem(typing, column, seen);
    if (kinds & (kinds - 1))
        return problem_at(typing, column, seen, kinds & SIGN(BOOL) ? SEEN_BOOL : SEEN_NUMBER,
                          kinds & SIGN(BOOL) ? "true or false among other values" : "a number among times",
                          "--null for a value that means missing");
    const char *problem =
        kinds == SIGN(INSTANT) ? order_problem(typing, column, seen) : mark_problem(typing, column, seen, false);
    *type = problem ? *type : type_of_values(seen);
    if (type->kind != TYPE_FLOAT64 || !(seen->signs & SIGN(INEXACT)))
        return problem;
    return problem_at(typing, column, seen, SEEN_INEXACT, "an integer that float64 would round, among floats",
                      arena_printf(typing->census->arena,
                                   "--type '%s=float64', or --null '%s=nan' for a missing integer", column->common.name,
                                   column->common.name));
}

static TextColumn describe_field(const Typing *typing, uint32_t field) {
    const FieldRules *rules = &typing->piece->fields[field];
    const HeaderColumn *declared = &typing->piece->header.columns[field];
    ColumnCensus seen = typing->census->columns[rules->slot];
    TextColumn column = {
        .common = {.name = rules->name, .type = rules->type, .origin.unit = declared->unit, .note = declared->unit},
        field,
        '.'};
    PieceColumn *common = &column.common;
    Type *type = &common->type;
    common->problem = choose_type(typing, &column, &seen);
    if (type->kind == TYPE_STRING && declared->kind == TYPE_STRING && seen.signs & SIGN(PLAIN))
        type->scale = scale_of_numerals();
    if (type_is_time(*type) && type->unit == UNIT_SECOND && !is_varied(&seen))
        type->unit = seen.signs & SIGN(MONTHS)         ? UNIT_MONTH
                     : seen.signs & SIGN(NANOSECONDS)  ? UNIT_NANOSECOND
                     : seen.signs & SIGN(MICROSECONDS) ? UNIT_MICROSECOND
                     : seen.signs & SIGN(MILLISECONDS) ? UNIT_MILLISECOND
                                                       : UNIT_SECOND;
    // Padded numerals are a column of values too.
    column.reads_marks = type->kind != TYPE_STRING || (rules->type.kind == TYPE_NULL && type->scale && !is_text(&seen));
    const Signs marks = SIGN(MISSING) | SIGN(WORD) * !(seen.signs & SIGN(INTERVAL) && !is_varied(&seen)) |
                        SIGN(NAN) * !kind_is_float(type->kind);
    common->nullable = seen.signs & (SIGN(EMPTY) | column.reads_marks * marks) || rules->null_values.count > 0;
    common->text_bytes = type->kind == TYPE_STRING ? seen.bytes / max_u64(typing->census->rows, 1) : 0;
    return column;
}

// Delimiters at the ends of lines, or an empty column of a spreadsheet, make columns that nobody meant.
static void hide_unused(const Typing *typing, TextColumn *columns) {
    const TextHeader *header = &typing->piece->header;
    bool is_trailing = true;
    for (uint32_t i = header->width; i > 0 && (is_trailing || header->has_names); i--) {
        const bool is_unused = !header->columns[i - 1].name[0] &&
                               !(typing->census->columns[typing->piece->fields[i - 1].slot].signs & ~SIGN(EMPTY));
        if (is_unused && (i > 1 || !is_trailing))
            columns[i - 1].common.role = COLUMN_NESTED;
        is_trailing &= is_unused;
    }
}

// A result writes an array as columns NAME[0], NAME[1], ... Makes one of those from `first` on, if they hold one kind
// of value and no column has its name. They stay there for those who name them.
static bool make_array(const Typing *typing, TextColumn *first, TextColumn *array) {
    const TextPiece *piece = typing->piece;
    const char *bracket = strrchr(first->common.name, '[');
    const size_t stem = bracket ? (size_t)(bracket - first->common.name) : 0;
    Type *type = &array->common.type;
    *array = *first;
    for (const TextColumn *item = first;
         stem > 0 && type->kind != TYPE_STRING && array->field + type->length < piece->header.width; item++) {
        char suffix[16];
        (void)snprintf(suffix, sizeof suffix, "[%u]", type->length);
        const Type other = item->common.type;
        if (item->common.problem || other.kind != type->kind || other.meaning != type->meaning ||
            (other.unit == UNIT_MONTH) != (type->unit == UNIT_MONTH) || item->decimal != first->decimal ||
            item->order != first->order || strncmp(item->common.name, first->common.name, stem) != 0 ||
            strcmp(item->common.name + stem, suffix) != 0)
            break;
        array->common.nullable |= item->common.nullable;
        type->unit = finer_unit(type->unit, other.unit);
        type->length++;
    }
    bool is_array =
        type->length > 1 && (array->common.name = arena_copy(typing->census->arena, first->common.name, stem));
    for (const FieldRules *field = piece->fields; is_array && field < piece->fields + piece->header.width; field++)
        is_array = strcmp(field->name, array->common.name) != 0 &&
                   (!field->alias || strcmp(field->alias, array->common.name) != 0);
    for (uint32_t i = 0; is_array && i < type->length; i++)
        first[i].common.role = COLUMN_NESTED;
    return is_array;
}

bool census_schema(const Census *census, const TextPiece *piece, PieceSchema *schema) {
    const uint32_t width = piece->header.width;
    Typing typing = {census, piece, 0};
    for (uint32_t i = 0; i < width; i++) {
        const ColumnCensus *seen = &census->columns[piece->fields[i].slot];
        if (!(seen->signs & SIGN(WORD)) && !is_text(seen) && piece->fields[i].type.kind != TYPE_STRING)
            typing.marks |= seen->signs & (SIGN(NOT_POINT) | SIGN(NOT_COMMA));
    }
    const bool has_commas = piece->decimal ? piece->decimal == ',' : typing.marks & SIGN(NOT_POINT);
    TextColumn *columns = ARENA_NEW(census->arena, TextColumn, 2 * (size_t)width + width / 2);
    *schema = (PieceSchema){
        .format = &text_input_format,
        .layout = arena_printf(census->arena, "%s, decimal %s", piece->header.summary, has_commas ? "comma" : "point"),
        .columns = columns,
        .column_size = sizeof *columns};
    TextColumn *fields = columns ? allocate(census->arena->ctx, width, sizeof *fields) : NULL;
    if (!fields)
        return false;
    for (uint32_t i = 0; i < width; i++)
        fields[i] = describe_field(&typing, i);
    hide_unused(&typing, fields);
    for (uint32_t i = 0; i < width; i++) {
        schema->count += make_array(&typing, &fields[i], &columns[schema->count]);
        columns[schema->count++] = fields[i];
    }
    for (uint32_t i = 0; i < width; i++) {
        fields[i].common.role = COLUMN_NESTED;
        if ((fields[i].common.name = piece->fields[i].alias))
            columns[schema->count++] = fields[i];
    }
    free(fields);
    return !failed(census->arena->ctx);
}
