// A type belongs to a column's name, and so is the same in all text files of the table. All ranks hold the same census
// and take the same branches, so the collective calls that find the line of a message stay matched.
#include "formats/text/typing.h"

#include "formats/text/format.h"

#include <stdio.h>

#define NEVER UINT64_MAX

// Where the first row is that has `wanted` and not `unwanted` in a column of numbers.
static uint64_t first_with(const Typing *typing, Sign wanted, Signs required, Signs unwanted) {
    uint64_t first = NEVER;
    for (const ColumnCensus *column = typing->columns; column < typing->columns + typing->slots->count; column++)
        if (column->signs >> wanted & 1 && (column->signs & required) == required &&
            !(column->signs & (unwanted | SIGN(TEXT) | SIGN(BOOL))))
            first = min_u64(first, column->first[wanted]);
    return first;
}

static bool refuse_both_marks(const Typing *typing, uint64_t point, uint64_t comma) {
    const char *with_point = segments_place(typing->segments, point);
    const char *with_comma = segments_place(typing->segments, comma);
    return with_point && with_comma &&
           fail(typing->arena->ctx, STATUS_FAILED,
                "%s has a decimal point, but %s has a decimal comma; give --decimal point or --decimal comma",
                with_point, with_comma);
}

bool typing_choose_decimal(Typing *typing, const TextPiece *piece, char *decimal) {
    Context *ctx = typing->arena->ctx;
    uint64_t point = first_with(typing, SEEN_NOT_COMMA, SIGN(POINT_REAL), 0);
    uint64_t comma = first_with(typing, SEEN_NOT_POINT, SIGN(COMMA_REAL), 0);
    const bool is_certain = point != NEVER || comma != NEVER;
    if (!is_certain) {
        point = first_with(typing, SEEN_POINT_REAL, 0, SIGN(NOT_POINT));
        comma = first_with(typing, SEEN_COMMA_REAL, 0, SIGN(NOT_COMMA));
    }
    if (point != NEVER && comma != NEVER)
        return refuse_both_marks(typing, point, comma);
    *decimal = comma == NEVER ? '.' : ',';
    const bool has_semicolons = piece->header.dialect.delimiter == ';';
    if (is_certain || (comma == NEVER && (point == NEVER || !has_semicolons)))
        return true;
    const char *place = segments_place(typing->segments, min_u64(point, comma));
    if (place && !has_semicolons)
        return fail(ctx, STATUS_FAILED,
                    "%s: in numbers such as 1,234 the comma may be a decimal mark or part thousands; give --decimal "
                    "comma or --decimal point",
                    place);
    if (place)
        warning(ctx, "%s: numbers such as 1%c234 are read as fractions; if the mark parts thousands, give --decimal %s",
                place, *decimal, *decimal == '.' ? "comma" : "point");
    return place != NULL;
}

// One stray word makes a column of numbers sort and compare as text.
static bool warn_of_stray_text(Typing *typing, const char *name, const ColumnCensus *seen) {
    const Sign stray = seen->signs & SIGN(TEXT) ? SEEN_TEXT : SEEN_BOOL;
    if (typing->has_warned || !(seen->signs >> stray & 1) || seen->numbers == 0 || seen->numbers < seen->texts)
        return true;
    typing->has_warned = true;
    const char *place = segments_place(typing->segments, seen->first[stray]);
    if (place)
        warning(typing->arena->ctx,
                "%s: the column \"%s\" has text here, among numbers, so all of it is read as text; give --null "
                "'%s=VALUE' if that means missing, or --type '%s=string' if it is meant",
                place, name, name, name);
    return place != NULL;
}

static const char *inexact_problem(Typing *typing, const char *name, const ColumnCensus *seen) {
    const char *integer = segments_place(typing->segments, seen->first[SEEN_INEXACT]);
    const char *real = segments_place(typing->segments, seen->first[SEEN_REAL]);
    return integer && real ? arena_printf(typing->arena,
                                          "%s has an integer that float64 would round, but %s has a float; give --type "
                                          "'%s=float64' or '%s=string', or --null '%s=nan' for a missing integer",
                                          integer, real, name, name, name)
                           : NULL;
}

static bool describe_column(Typing *typing, const TextPiece *piece, uint32_t index, TextColumn *column) {
    const TextForm *form = piece->form;
    const uint32_t field = index < piece->header.width ? index : index - piece->header.width;
    const ColumnCensus *seen = &typing->columns[form->slots[index]];
    const TypeKind given = form->given_kinds[field];
    const TypeKind kind = given == TYPE_NULL ? column_census_kind(seen) : given;
    const bool has_missing_words = kind != TYPE_STRING && seen->signs & SIGN(MISSING_WORD);
    *column = (TextColumn){.field = field,
                           .common = {
                               .name = form->names[index],
                               .role = index == field ? COLUMN_PLAIN : COLUMN_NESTED,
                               .note = has_missing_words ? "with words such as NA as NULL" : NULL,
                               .type = scalar_type(kind),
                               .text_bytes = kind == TYPE_STRING ? seen->bytes / max_u64(typing->rows, 1) : 0,
                               .nullable = seen->signs & SIGN(NULL) || has_missing_words ||
                                           form->null_values[field].count > 0 ||
                                           (given != TYPE_NULL && given != TYPE_STRING && seen->signs & SIGN(TEXT)),
                           }};
    if (given == TYPE_NULL && kind == TYPE_FLOAT64 && seen->signs & SIGN(INEXACT))
        column->common.problem = inexact_problem(typing, column->common.name, seen);
    return !failed(typing->arena->ctx) &&
           (given != TYPE_NULL || index != field || warn_of_stray_text(typing, column->common.name, seen));
}

// Delimiters at the ends of lines, or an empty column of a spreadsheet, make columns that nobody meant.
static void hide_unused(const Typing *typing, const TextPiece *piece, TextColumn *columns) {
    const TextHeader *header = &piece->header;
    bool is_trailing = true;
    for (uint32_t i = header->width; i > 0 && (is_trailing || header->has_header); i--) {
        const bool is_unused =
            !header->names[i - 1][0] && !(typing->columns[piece->form->slots[i - 1]].signs & ~SIGN(NULL));
        if (is_unused && (i > 1 || !is_trailing))
            columns[i - 1].common.role = COLUMN_NESTED;
        is_trailing &= is_unused;
    }
}

// How many columns from `first` on are named NAME[0], NAME[1], ... and hold one kind of number.
static uint32_t array_length(const TextColumn *first, uint32_t left) {
    const char *bracket = strrchr(first->common.name, '[');
    const size_t stem = bracket ? (size_t)(bracket - first->common.name) : 0;
    uint32_t length = 0;
    for (; stem > 0 && first->common.type.kind != TYPE_STRING && length < left; length++) {
        char suffix[16];
        (void)snprintf(suffix, sizeof suffix, "[%u]", length);
        const TextColumn *item = &first[length];
        if (item->common.problem || item->common.type.kind != first->common.type.kind ||
            strncmp(item->common.name, first->common.name, stem) != 0 || strcmp(item->common.name + stem, suffix) != 0)
            break;
    }
    return length;
}

static bool has_name(const TextPiece *piece, const char *name) {
    for (uint32_t i = 0; i < 2 * piece->header.width; i++)
        if (piece->form->names[i] && strcmp(piece->form->names[i], name) == 0)
            return true;
    return false;
}

// A result writes an array as such columns. They stay there for those who name them.
static bool add_fields(Arena *arena, const TextPiece *piece, TextColumn *fields, PieceSchema *schema) {
    TextColumn *columns = schema->columns;
    for (uint32_t i = 0; i < piece->header.width; i++) {
        const uint32_t length = array_length(&fields[i], piece->header.width - i);
        TextColumn array = fields[i];
        if (length > 1 &&
            !(array.common.name = arena_copy(arena, array.common.name, strlen(array.common.name) - strlen("[0]"))))
            return false;
        if (length > 1 && !has_name(piece, array.common.name)) {
            array.common.type.length = length;
            for (uint32_t item = i; item < i + length; item++) {
                array.common.nullable |= fields[item].common.nullable;
                fields[item].common.role = COLUMN_NESTED;
            }
            columns[schema->count++] = array;
        }
        columns[schema->count++] = fields[i];
    }
    return true;
}

bool typing_schema(Typing *typing, const TextPiece *piece, PieceSchema *schema) {
    const uint32_t width = piece->header.width;
    TextColumn *fields = allocate(typing->arena->ctx, width, sizeof *fields);
    TextColumn *columns = ARENA_NEW(typing->arena, TextColumn, 2 * (size_t)width + width / 2);
    *schema = (PieceSchema){.format = &text_input_format,
                            .layout = arena_printf(typing->arena, "%s, decimal %s%s", piece->header.summary,
                                                   piece->decimal == '.' ? "point" : "comma",
                                                   piece->is_all_quoted ? ", every field quoted" : ""),
                            .columns = columns,
                            .column_size = sizeof *columns};
    bool ok = fields && schema->layout && schema->columns;
    for (uint32_t i = 0; ok && i < width; i++)
        ok = describe_column(typing, piece, i, &fields[i]);
    if (ok)
        hide_unused(typing, piece, fields);
    ok = ok && add_fields(typing->arena, piece, fields, schema);
    for (uint32_t i = width; ok && i < 2 * width; i++)
        ok = !piece->form->names[i] || describe_column(typing, piece, i, &columns[schema->count++]);
    free(fields);
    return ok;
}
