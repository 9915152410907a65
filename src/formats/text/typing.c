// From the census to the columns. A type belongs to a column's name, and so is the same in all text files of the table.
// Where the values prove no type, the column gets a problem, which stops only a query that needs it.
#include "formats/text/census.h"

#include "formats/text/format.h"
#include "types/scale.h"

#include <stdio.h>

#define FRACTION_SIGNS (SIGN(REAL) | SIGN(POINT_REAL) | SIGN(COMMA_REAL))
#define EITHER_MARK "--decimal point or --decimal comma"
#define A_DATE_FORMAT "--date-format, such as '%d/%m/%Y' or '%m/%d/%y'"

typedef struct {
    const Census *census;
    const TextPiece *piece;
    Signs marks; // NOT_POINT and NOT_COMMA, as far as the table's columns of numbers show them
} Typing;

// A doubt is named by the sign of the first field that raises it.
#define NO_DOUBT SEEN_EMPTY
static const struct {
    const char *what, *remedy;
} DOUBTS[SEEN_COUNT] = {
    [SEEN_BOOL] = {"true or false among other values", "--null for a value that means missing"},
    [SEEN_NUMBER] = {"a number among times", "--null for a value that means missing"},
    [SEEN_INEXACT] = {"an integer that float64 would round, among floats", "--type with float64, or --null with nan"},
    [SEEN_POINT_REAL] = {"a number whose point may be the decimal mark or part thousands", EITHER_MARK},
    [SEEN_COMMA_REAL] = {"a number whose comma may be the decimal mark or part thousands", EITHER_MARK},
    [SEEN_NOT_POINT] = {"a decimal comma, but other numbers have a decimal point", EITHER_MARK},
    [SEEN_OTHER_MARK] = {"a number with another decimal mark than the file's", EITHER_MARK},
    [SEEN_MAYBE_LIST] = {"commas that may part thousands or the items of a list", "--decimal point for thousands"},
    [SEEN_SHORT_YEAR] = {"a date whose year has two digits", A_DATE_FORMAT},
    [SEEN_MONTH_FIRST] = {"the month first, but other dates have the day first", A_DATE_FORMAT},
    [SEEN_EITHER_FIRST] = {"a date with either the day or the month first", A_DATE_FORMAT},
};

static const char *describe_doubt(const Census *census, const char *name, const ColumnCensus *seen, Sign doubt) {
    const char *place = place_text(census, seen->first[doubt]);
    if (doubt != SEEN_WORD)
        return arena_printf(census->arena, "%s has %s; give %s, or --type '%s=string' for text", place,
                            DOUBTS[doubt].what, DOUBTS[doubt].remedy, name);
    return arena_printf(
        census->arena,
        "%s has '%s' among %s; give --null '%s=%s' if that means missing, or --type '%s=string' for text", place,
        seen->word.text, !is_varied(seen) && seen->signs & SIGN(INSTANT) ? "times" : "numbers", name, seen->word.text,
        name);
}

// Whether the words of a column are its own, rather than strays among its numbers or times.
static bool is_text(const ColumnCensus *seen) {
    const Signs signs = seen->signs;
    const uint64_t values = seen->plain + seen->values;
    const uint64_t kinds = (uint64_t)__builtin_popcount(seen->variety);
    if (signs & SIGN(CHROMOSOME) && seen->plain > 0 && seen->sizes % (1U << LONG_NUMERAL) < 1U << strlen("100"))
        return true;
    if (is_varied(seen))
        return seen->plain <= 10 * seen->others;
    if (signs & SIGN(QUOTED) && !(signs & SIGN(BARE)))
        return true;
    if (!(signs & (SIGN(NUMBER) | SIGN(INSTANT))) || seen->words == 0)
        return signs & SIGN(WORD) || !(signs & (VALUE_SIGNS | SIGN(NAN)));
    const bool are_most = seen->words > values && kinds > min_u64(values, 3);
    const bool are_rich = (kinds >= 8 || signs & SIGN(PROSE)) && 10 * seen->words >= values;
    const bool is_one_each = seen->plain == 1 && values + seen->words == 2;
    return are_most || signs & SIGN(SHORT_YEAR) || ((are_rich || is_one_each) && !(signs & FRACTION_SIGNS));
}

// A clock alone may be an angle too, and is an interval only in a file of relmr's.
static bool is_interval(const Dialect *dialect, Signs signs) {
    return signs & (dialect->is_verbatim ? SIGN(INTERVAL) : SIGN(DAYS)) &&
           !(signs & SIGN(MONTHS) && signs & SIGN(SECONDS)) &&
           !(signs & (VALUE_SIGNS | SIGN(NOT_INTERVAL) | SIGN(QUOTED)));
}

// For a column of values whose decimal mark is settled. Numerals of one size order alike as text and as numbers.
static Type type_of_values(Signs signs, bool is_even) {
    if (signs & SIGN(INSTANT))
        return signs & SIGN(CLOCK) ? timestamp_type(UNIT_SECOND) : date_type();
    if (signs & SIGN(PADDED) || (signs & SIGN(HUGE) && !(signs & SIGN(REAL))) ||
        (signs & SIGN(BOTH_PADDED) && !is_even && !(signs & SIGN(NEGATIVE))))
        return (Type){TYPE_STRING,
                      .scale = is_even && !(signs & SIGN(NEGATIVE)) ? scale_of_numerals() : scale_of_uneven_numerals()};
    if (signs & (SIGN(BOOL) | SIGN(REAL) | SIGN(NAN)))
        return scalar_type(signs & SIGN(BOOL) ? TYPE_BOOL : TYPE_FLOAT64);
    return scalar_type(!(signs & SIGN(UNSIGNED)) ? TYPE_INT64 : signs & SIGN(NEGATIVE) ? TYPE_INT128 : TYPE_UINT64);
}

static Sign choose_order(Signs signs, TextColumn *column) {
    if (signs & SIGN(SHORT_YEAR) || (signs & SIGN(DAY_FIRST) && signs & SIGN(MONTH_FIRST)))
        return signs & SIGN(SHORT_YEAR) ? SEEN_SHORT_YEAR : SEEN_MONTH_FIRST;
    if (signs & (SIGN(DAY_FIRST) | SIGN(MONTH_FIRST)))
        column->order = signs & SIGN(DAY_FIRST) ? DATE_ORDER_DAY_FIRST : DATE_ORDER_MONTH_FIRST;
    return column->order == DATE_ORDER_UNKNOWN && signs & SIGN(EITHER_FIRST) ? SEEN_EITHER_FIRST : NO_DOUBT;
}

// The column's own numbers prove its mark, or else those of the table. Beside semicolons, 1.234 is as likely a
// thousand.
static Sign choose_decimal(const Typing *typing, ColumnCensus *seen, bool has_type, TextColumn *column) {
    const Signs signs = seen->signs;
    const Signs proofs = signs & SIGN(NOT_COMMA) ? signs : signs | typing->marks;
    const bool is_comma = proofs & SIGN(NOT_POINT);
    if (is_comma == ((proofs & SIGN(NOT_COMMA)) != 0)) {
        if (signs & (SIGN(NOT_POINT) | SIGN(COMMA_REAL)))
            return signs & SIGN(NOT_POINT) ? SEEN_NOT_POINT : SEEN_COMMA_REAL;
        if (signs & SIGN(POINT_REAL) && typing->piece->header.dialect.delimiter == ';')
            return SEEN_POINT_REAL;
    }
    column->decimal = is_comma && !(proofs & SIGN(NOT_COMMA)) ? ',' : '.';
    column_census_settle_decimal(seen, column->decimal);
    if (has_type || seen->signs & SIGN(OTHER_MARK))
        return has_type ? NO_DOUBT : SEEN_OTHER_MARK;
    const bool may_be_list = seen->signs & SIGN(MAYBE_LIST) && !(seen->signs & SIGN(THOUSANDS));
    return may_be_list && typing->piece->options->decimal == TEXT_GUESS ? SEEN_MAYBE_LIST : NO_DOUBT;
}

// Gives the column its type, unless --type or the file has.
static Sign choose_type(const Typing *typing, ColumnCensus *seen, TextColumn *column) {
    Type *type = &column->common.type;
    const Signs kinds = seen->signs & VALUE_SIGNS;
    if (type->kind == TYPE_NULL && is_interval(&typing->piece->header.dialect, seen->signs))
        *type = interval_type(UNIT_SECOND);
    column->reads_marks = type->kind != TYPE_STRING && (type->kind != TYPE_NULL || !is_text(seen));
    if (type->kind == TYPE_STRING || type->meaning == MEANING_INTERVAL || (type->kind != TYPE_NULL && is_varied(seen)))
        return NO_DOUBT;
    if (type->kind != TYPE_NULL)
        return type_is_time(*type) ? choose_order(seen->signs, column) : choose_decimal(typing, seen, true, column);
    *type = scalar_type(TYPE_STRING);
    if (!column->reads_marks) {
        type->scale = seen->signs & SIGN(WORD) && !(seen->signs & SIGN(NOT_AMOUNT))            ? scale_of_amounts()
                      : seen->signs & SIGN(PLAIN) && seen->signs & (SIGN(WORD) | SIGN(PADDED)) ? scale_of_numerals()
                                                                                               : NULL;
        return NO_DOUBT;
    }
    if (seen->signs & SIGN(WORD) || kinds & (kinds - 1))
        return seen->signs & SIGN(WORD) ? SEEN_WORD : kinds & SIGN(BOOL) ? SEEN_BOOL : SEEN_NUMBER;
    const Sign doubt =
        kinds == SIGN(INSTANT) ? choose_order(seen->signs, column) : choose_decimal(typing, seen, false, column);
    *type = type_of_values(seen->signs, __builtin_popcount(seen->sizes) == 1);
    return doubt == NO_DOUBT && type->kind == TYPE_FLOAT64 && seen->signs & SIGN(INEXACT) ? SEEN_INEXACT : doubt;
}

static TextColumn describe_field(const Typing *typing, uint32_t field) {
    const FieldRules *rules = &typing->piece->fields[field];
    const HeaderColumn *declared = &typing->piece->header.columns[field];
    ColumnCensus seen = typing->census->columns[rules->slot];
    TextColumn column = {{rules->name, .note = declared->unit, .type = rules->type, .origin.unit = declared->unit},
                         field,
                         .decimal = '.'};
    Type *type = &column.common.type;
    const Sign doubt = choose_type(typing, &seen, &column);
    if (doubt != NO_DOUBT)
        column.common.problem = describe_doubt(typing->census, rules->name, &seen, doubt);
    if (type->kind == TYPE_STRING && declared->kind == TYPE_STRING && seen.signs & SIGN(PLAIN))
        type->scale = scale_of_numerals();
    for (TimeUnit unit = UNIT_MILLISECOND; type->unit >= UNIT_SECOND && !is_varied(&seen) && unit <= UNIT_NANOSECOND;
         unit++)
        type->unit = seen.signs & SIGN(MILLISECONDS) << (unit - UNIT_MILLISECOND) ? unit : type->unit;
    if (type->meaning == MEANING_INTERVAL && seen.signs & SIGN(MONTHS) && !is_varied(&seen))
        type->unit = UNIT_MONTH;
    const Signs marks = SIGN(MISSING) | SIGN(NOT_INTERVAL) | (kind_is_float(type->kind) ? 0 : SIGN(NAN));
    column.common.nullable = seen.signs & (SIGN(EMPTY) | column.reads_marks * marks) || rules->null_values.count > 0;
    column.common.text_bytes = type->kind == TYPE_STRING ? seen.bytes / max_u64(typing->census->rows, 1) : 0;
    return column;
}

// Delimiters at the ends of lines, or an empty column of a spreadsheet, make columns that nobody meant.
static void hide_unused(const Typing *typing, TextColumn *columns) {
    const TextHeader *header = &typing->piece->header;
    bool is_trailing = true;
    for (uint32_t i = header->width; i > 0 && (is_trailing || header->has_names); i--) {
        const ColumnCensus *seen = &typing->census->columns[typing->piece->fields[i - 1].slot];
        // What --null has made NULL was written, and so was meant.
        const bool is_unused = !header->columns[i - 1].name[0] && !(seen->signs & ~SIGN(EMPTY)) && seen->bytes == 0;
        if (is_unused && (i > 1 || !is_trailing))
            columns[i - 1].common.role = COLUMN_NESTED;
        is_trailing &= is_unused;
    }
}

// Whether the column has the name of item `index` of the array that `first` begins, whose name has `stem` bytes.
static bool is_item(const Typing *typing, const TextColumn *first, size_t stem, uint32_t index) {
    char suffix[16];
    (void)snprintf(suffix, sizeof suffix, "[%u]", index);
    return stem > 0 && first->field + index < typing->piece->header.width &&
           strncmp(first[index].common.name, first->common.name, stem) == 0 &&
           strcmp(first[index].common.name + stem, suffix) == 0;
}

// A column of empty fields is text only for want of a value, so it goes with items of any type.
static bool has_no_type(const Typing *typing, const TextColumn *column) {
    const FieldRules *rules = &typing->piece->fields[column->field];
    return rules->type.kind == TYPE_NULL && !(typing->census->columns[rules->slot].signs & ~SIGN(EMPTY));
}

// A result writes an array as columns NAME[0], NAME[1], ... Makes one of those from `first` on, if they hold one kind
// of value and no column has its name. They stay there for those who name them.
static bool make_array(const Typing *typing, TextColumn *first, TextColumn *array) {
    const TextPiece *piece = typing->piece;
    const char *bracket = strrchr(first->common.name, '[');
    const size_t stem = bracket ? (size_t)(bracket - first->common.name) : 0;
    uint32_t typed = 0;
    while (is_item(typing, first, stem, typed) && is_item(typing, first, stem, typed + 1) &&
           has_no_type(typing, &first[typed]))
        typed++;
    Type *type = &array->common.type;
    *array = first[typed];
    array->field = first->field;
    for (const TextColumn *item = first; type->kind != TYPE_STRING && is_item(typing, first, stem, type->length);
         item++) {
        const Type other = item->common.type;
        if (!has_no_type(typing, item) &&
            (item->common.problem || other.kind != type->kind || other.meaning != type->meaning ||
             (other.unit == UNIT_MONTH) != (type->unit == UNIT_MONTH) || item->decimal != array->decimal ||
             item->order != array->order))
            break;
        array->common.nullable |= item->common.nullable;
        type->unit = has_no_type(typing, item) ? type->unit : finer_unit(type->unit, other.unit);
        type->length++;
    }
    bool is_array = type->length > max_u64(typed, 1) &&
                    (array->common.name = arena_copy(typing->census->arena, first->common.name, stem));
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
    const char *decimal = (piece->decimal ? piece->decimal == ',' : typing.marks & SIGN(NOT_POINT)) ? "comma" : "point";
    const char *layout = arena_printf(census->arena, "%s, decimal %s", piece->header.summary, decimal);
    TextColumn *columns = ARENA_NEW(census->arena, TextColumn, 2 * (size_t)width + width / 2);
    *schema = (PieceSchema){&text_input_format, layout, .columns = columns, .column_size = sizeof *columns};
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
