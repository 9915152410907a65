// Quotes keep a string from reading back as a value. They cannot do that for everything: a row of NULLs is like a
// spreadsheet's empty row, a last row may be like one of totals, and "1,5" needs its quotes anyway. Where a result has
// such a row, its first name is put in quotes, which marks the file as verbatim (header/sample.c) and is the same name
// to any other program. If every field might then be quoted, as other writers have it, a blank ends the header.
#include "formats/text/csv.h"

#include "formats/text/header/header.h"
#include "formats/text/record/formula.h"
#include "formats/text/record/spelling.h"
#include "shuffle/comm.h"
#include "types/list.h"
#include "types/time_text.h"

#include <strings.h>

typedef enum { NEEDS_VERBATIM, HAS_QUOTED_VALUE, SAMPLE_HAS_BARE, FINDING_COUNT } Finding;

struct CsvLines {
    Context *ctx;
    const Schema *schema;
    char separator;
    Escaping escaping;
    bool has_value_name; // one is spelt as a value
    bool may_have_totals;
    bool proves_header; // a column has a value under its name in every row
    uint64_t rows;
    uint64_t label_row; // the last with what a reader could take for a label of totals, from 1
    uint64_t hint_row;  // the same for a hint at them
    uint64_t bare_row;  // the first which shows that not every field is quoted
    uint64_t found[FINDING_COUNT];
    size_t items;    // of a row
    double *last;    // for each item, its number in the last row
    uint64_t sums[]; // and in all
};

static bool is_named_like_value(const Field *field) {
    char room[VALUE_TEXT_BYTES + PLAIN_BYTES] = {0};
    const size_t size = strnlen(field->name, VALUE_TEXT_BYTES);
    return !field->type.length && size > 0 &&
           !(text_signs((Bytes){memcpy(room, field->name, size), size}) & SIGN(NOT_INTERVAL));
}

CsvLines *csv_create(Context *ctx, const Schema *schema, char separator, Escaping escaping) {
    CsvLines start = {.ctx = ctx, .schema = schema, .separator = separator, .escaping = escaping};
    for (const Field *field = schema->fields; field < schema->fields + schema->count; field++) {
        start.items += type_items(field->type);
        start.has_value_name |= is_named_like_value(field);
        start.may_have_totals |= field->type.kind == TYPE_STRING || (field == schema->fields && field->nullable);
        start.proves_header |=
            !field->nullable && kind_is_integer(field->type.kind) && field->type.meaning != MEANING_INTERVAL;
    }
    start.may_have_totals &= start.items > 1;
    CsvLines *lines = allocate_zeroed(ctx, 1, sizeof *lines + start.items * (sizeof(uint64_t) + sizeof(double)));
    if (lines) {
        *lines = start;
        lines->last = (double *)(lines->sums + start.items);
    }
    return lines;
}

static size_t skip(Bytes text, size_t at, const char *set) {
    while (at < text.size && is_one_of(text.data[at], set))
        at++;
    return at;
}

static bool starts_with(Bytes text, const char *prefix) {
    return text.size >= strlen(prefix) && strncasecmp(text.data, prefix, strlen(prefix)) == 0;
}

// To other programs too: with any commas, Fortran's exponents and in hexadecimal.
static bool looks_like_number(Bytes text) {
    text = bytes_after(text, is_one_of(text.data[0], "+-"));
    if (starts_with(text, "0x"))
        return skip(text, 2, "0123456789abcdefABCDEF") == text.size;
    const size_t end = skip(text, 0, "0123456789.,");
    if (end == skip(text, 0, ".,"))
        return false;
    if (end == text.size)
        return true;
    const size_t exponent = skip(text, end + 1, "+-");
    return is_one_of(text.data[end], "eEdD") && exponent < text.size && skip(text, exponent, "0123456789") == text.size;
}

// With `any_separator`, also for the separators that a reader might guess instead of ours.
static bool needs_quotes(Bytes text, char separator, bool any_separator) {
    if (text.data[0] == ' ' || text.data[0] == '#' || text.data[text.size - 1] == ' ' ||
        (text.data[0] == '\xEF' && starts_with(text, "\uFEFF")))
        return true;
    enum { ALWAYS = 1, SEPARATES = 2, COMMA = 4 };
    static const uint8_t classes[UINT8_MAX + 1] = {
        [0 ... ' ' - 1] = ALWAYS, ['"'] = ALWAYS, [','] = SEPARATES | COMMA, [';'] = SEPARATES, ['|'] = SEPARATES};
    unsigned found = 0;
    for (size_t i = 0; i < text.size; i++)
        found |= classes[(unsigned char)text.data[i]];
    const bool special = found & (ALWAYS | (any_separator ? SEPARATES : 0) | (separator == ',' ? COMMA : 0));
    const bool may_be_rule = text.size > 1 && text.data[0] <= '|' && (text.data[0] <= '=' || text.data[0] == '|');
    return special || (may_be_rule && (looks_like_number(text) || skip(text, 0, RULE_MARKS) == text.size));
}

static bool is_escaped(Escaping escaping, Bytes text) {
    return escaping != ESCAPE_NOTHING &&
           (formula_needs_escape(text) || (escaping == ESCAPE_SIGNS && formula_has_sign(text)));
}

// Appends the field and a separator. `name` is that of its column, or NULL for a name, which `is_forced` may quote.
static bool append_string(CsvLines *lines, Bytes text, const char *name, bool is_forced, Buffer *out) {
    if (!buffer_reserve(lines->ctx, out, out->size + 2 * text.size + PLAIN_BYTES))
        return false;
    char *end = memcpy(out->data + out->size, text.data, text.size);
    const Signs signs = text.size ? text_signs((Bytes){end, text.size}) : SIGN(EMPTY);
    // A lone - or . is a word in a column of words, as a strand is.
    const bool is_like_value = !(signs & SIGN(NOT_INTERVAL)) && !(name && text.size == 1 && signs & SIGN(MISSING));
    const bool is_lone = lines->items == 1;
    const bool is_formula = is_escaped(lines->escaping, text);
    lines->found[HAS_QUOTED_VALUE] |= is_like_value && name;
    lines->found[NEEDS_VERBATIM] |= is_like_value && memchr(text.data, lines->separator, text.size);
    if (is_forced || is_formula || is_like_value || (is_lone && name && memchr(text.data, ' ', text.size)) ||
        (!name && text.data[0] == '\\') ||
        needs_quotes(text, lines->separator, !name || is_lone || lines->escaping == ESCAPE_SIGNS)) {
        *end++ = '"';
        if (is_formula)
            *end++ = '\'';
        for (size_t i = 0; i < text.size; i++) {
            if (text.data[i] == '"')
                *end++ = '"';
            *end++ = text.data[i];
        }
        *end++ = '"';
        lines->label_row = name && (memchr(text.data, '\n', text.size) || memchr(text.data, '\r', text.size)) &&
                                   memchr(text.data, lines->separator, text.size)
                               ? lines->rows
                               : lines->label_row;
    } else {
        end += text.size;
        lines->bare_row = lines->bare_row || !name ? lines->bare_row : lines->rows;
    }
    *end++ = lines->separator;
    out->size = (size_t)(end - out->data);
    return true;
}

// A reader may take the header for a row that is like the others, and a row near the end for one of totals.
static void note_string(CsvLines *lines, Bytes text, const char *name) {
    if (!lines->proves_header && text.size > 0 && (text.data[0] == name[0] || name[0] <= '9'))
        lines->found[NEEDS_VERBATIM] |= digits_of_same_pattern(text, bytes_of(name)) >= 0;
    const Label label = lines->may_have_totals ? label_read(text) : LABEL_OTHER;
    lines->label_row = label == LABEL_TOTALS ? lines->rows : lines->label_row;
    lines->hint_row = label == LABEL_HINTS_TOTALS ? lines->rows : lines->hint_row;
}

static double amount_of(TypeKind kind, const void *values, size_t index) {
    switch (kind) {
#define CASE(KIND, Number)                                                                                             \
    case KIND: return (double)((const Number *)values)[index];
        INTEGER_KINDS(CASE)
        FLOAT_KINDS(CASE)
#undef CASE
    default: return 0;
    }
}

// `item` is the place of the first in its row.
static bool append_values(CsvLines *lines, Type type, Vector vector, uint32_t row, size_t item, Buffer *out) {
    const size_t items = type_items(type);
    for (size_t i = row * items; i < (row + 1) * items; i++, item++) {
        if (out->capacity - out->size < VALUE_TEXT_BYTES &&
            !buffer_reserve(lines->ctx, out, out->size + VALUE_TEXT_BYTES))
            return false;
        char *end = out->data + out->size;
        const bool is_null = vector.nulls && vector.nulls[i];
        // Text reads back as float64, in which a float32's fewest digits would be another number.
        const size_t size = is_null ? 0
                            : type.kind == TYPE_FLOAT32
                                ? number_text(TYPE_FLOAT64, &(double){((const float *)vector.values)[i]}, 0, end)
                                : value_text(type, vector.values, i, end);
        if (lines->bare_row == 0 && (!is_null || (lines->items == 1 && !lines->has_value_name)))
            lines->bare_row = lines->rows;
        if (type.meaning == MEANING_INTERVAL)
            lines->found[NEEDS_VERBATIM] |= size > 0 && !memchr(end, ' ', size);
        if (lines->may_have_totals && !type_is_time(type) && type.kind != TYPE_BOOL) {
            lines->last[item] = is_null ? 0 : amount_of(type.kind, vector.values, i);
            lines->sums[item] += summand(lines->last[item]);
        }
        out->size += size;
        out->data[out->size++] = lines->separator;
    }
    return true;
}

// One field, in the spelling that a CAST reads back.
static bool append_list(CsvLines *lines, List list, TypeKind item, Buffer *out) {
    if (!buffer_reserve(lines->ctx, out, out->size + (list.count + 1) * VALUE_TEXT_BYTES))
        return false;
    char *end = out->data + out->size;
    *end++ = '"';
    end += list_text(list, item, TYPE_FLOAT64, end);
    *end++ = '"';
    *end++ = lines->separator;
    out->size = (size_t)(end - out->data);
    return true;
}

// Turns the last field's separator into the end of the line.
static bool end_line(const CsvLines *lines, Buffer *out) {
    if (lines->items == 0)
        return buffer_append(lines->ctx, out, "\n", 1);
    out->data[out->size - 1] = '\n';
    return true;
}

bool csv_append_row(CsvLines *lines, const Batch *batch, uint32_t row, Buffer *out) {
    const size_t start = out->size;
    lines->rows++;
    for (size_t column = 0, item = 0; column < lines->schema->count; column++) {
        const Field *field = &lines->schema->fields[column];
        const Vector vector = batch->columns[column];
        if (type_is_list(field->type) && !(vector.nulls && vector.nulls[row])) {
            const TypeKind kind = field->type.item;
            if (!append_list(lines, list_view(((const Bytes *)vector.values)[row], kind), kind, out))
                return false;
        } else if (field->type.kind == TYPE_STRING && !(vector.nulls && vector.nulls[row])) {
            note_string(lines, ((const Bytes *)vector.values)[row], field->name);
            if (!append_string(lines, ((const Bytes *)vector.values)[row], field->name, false, out))
                return false;
        } else if (!append_values(lines, field->type, vector, row, item, out)) {
            return false;
        }
        item += type_items(field->type);
    }
    lines->found[NEEDS_VERBATIM] |= out->size - start == lines->items;
    if (lines->items > 0 && out->data[start] == lines->separator)
        lines->hint_row = lines->rows;
    return end_line(lines, out);
}

// Collective.
static bool share_findings(CsvLines *lines) {
    uint64_t before = lines->rows;
    uint64_t all = lines->rows;
    if (!comm_sum_before(lines->ctx, &before, 1) || !comm_sum(lines->ctx, &all, 1) ||
        !comm_sum(lines->ctx, lines->sums, lines->items))
        return false;
    bool is_like_totals = lines->label_row > 0 && before + lines->label_row + MOST_FOOTER_LINES > all;
    for (size_t i = 0; lines->hint_row > 0 && before + lines->hint_row == all && i < lines->items; i++)
        is_like_totals |= last_is_sum(lines->sums[i], all, lines->last[i]);
    lines->found[NEEDS_VERBATIM] |= is_like_totals && lines->may_have_totals;
    lines->found[SAMPLE_HAS_BARE] =
        lines->bare_row > 0 && before + lines->bare_row < min_u64(SAMPLE_ROWS, SAMPLE_FIELDS / (lines->items + 1));
    return comm_max(lines->ctx, lines->found, FINDING_COUNT);
}

// Sets `has_bare` if a name is left without quotes.
static bool append_names(CsvLines *lines, bool is_verbatim, bool *has_bare, Buffer *out) {
    Buffer name = {0};
    bool ok = true;
    *has_bare = false;
    for (const Field *field = lines->schema->fields; ok && field < lines->schema->fields + lines->schema->count;
         field++) {
        for (size_t item = 0; ok && item < type_items(field->type); item++) {
            const size_t start = out->size;
            name.size = 0;
            ok = buffer_printf(lines->ctx, &name, "%s", field->name) &&
                 (!field->type.length || buffer_printf(lines->ctx, &name, "[%zu]", item)) &&
                 append_string(lines, buffer_bytes(&name), NULL, is_verbatim, out);
            *has_bare |= ok && out->data[start] != '"';
            is_verbatim = false;
        }
    }
    buffer_free(&name);
    return ok && end_line(lines, out);
}

// The names are tried once, since they may call for a verbatim file themselves.
bool csv_append_header(CsvLines *lines, Buffer *out) {
    const size_t start = out->size;
    bool has_bare_name = false;
    if (!share_findings(lines) || !append_names(lines, false, &has_bare_name, out))
        return false;
    if (lines->items == 0)
        return true;
    const Field *first = lines->schema->fields;
    const bool is_verbatim = lines->found[NEEDS_VERBATIM];
    out->size = start;
    if (!append_names(lines, is_verbatim, &has_bare_name, out))
        return false;
    const bool is_like_all_quoted = !has_bare_name && !lines->found[SAMPLE_HAS_BARE] &&
                                    (lines->has_value_name || (is_verbatim && lines->found[HAS_QUOTED_VALUE]));
    if (!is_like_all_quoted && !(is_named_like_value(first) && strchr(first->name, lines->separator)))
        return true;
    out->size--;
    return buffer_printf(lines->ctx, out, " \n");
}
