#include "formats/text/csv.h"

#include "formats/text/record/formula.h"
#include "types/number_text.h"

#include <strings.h>

static bool is_one_of(char c, const char *set) {
    for (; *set; set++)
        if (*set == c)
            return true;
    return false;
}

static size_t skip(Bytes text, size_t at, const char *set) {
    while (at < text.size && is_one_of(text.data[at], set))
        at++;
    return at;
}

static bool starts_with(Bytes text, const char *prefix) {
    return text.size >= strlen(prefix) && strncasecmp(text.data, prefix, strlen(prefix)) == 0;
}

// Also with decimal commas, grouped digits, Fortran's exponents and in hexadecimal. `text` has no sign.
static bool looks_like_number(Bytes text) {
    if (starts_with(text, "0x"))
        return skip(text, 2, "0123456789abcdefABCDEF") == text.size;
    const size_t end = skip(text, 0, "0123456789.,\u00A0\u202F");
    if (end == skip(text, 0, ".,"))
        return false;
    if (end == text.size)
        return true;
    const size_t exponent = skip(text, end + 1, "+-");
    return is_one_of(text.data[end], "eEdD") && exponent < text.size && skip(text, exponent, "0123456789") == text.size;
}

static bool looks_like_other_value(Bytes text) {
    static const Bytes words[] = {{"nan", 3},  {"inf", 3}, {"infinity", 8}, {"true", 4}, {"false", 5},
                                  {"null", 4}, {"na", 2},  {"n/a", 3},      {"none", 4}, {"\\N", 2}};
    const size_t sign = starts_with(text, "\u2212") ? strlen("\u2212") : is_one_of(text.data[0], "+-");
    text = (Bytes){text.data + sign, text.size - sign};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text.size == words[i].size && starts_with(text, words[i].data))
            return true;
    return looks_like_number(text);
}

// With `any_separator`, also for the separators that a reader might guess instead of ours.
static bool needs_quotes(Bytes text, char separator, bool any_separator) {
    if (text.size == 0 || is_one_of(text.data[0], " #") || text.data[text.size - 1] == ' ' ||
        starts_with(text, "\xEF\xBB\xBF"))
        return true;
    bool special = false;
    for (size_t i = 0; i < text.size; i++) {
        const char c = text.data[i];
        special |= ((unsigned char)c < ' ') | (c == '"') | (c == separator) |
                   (any_separator & ((c == ',') | (c == ';') | (c == '|')));
    }
    return special || looks_like_other_value(text);
}

static bool is_escaped(Escaping escaping, Bytes text) {
    return escaping != ESCAPE_NOTHING &&
           (formula_needs_escape(text) || (escaping == ESCAPE_SIGNS && formula_has_sign(text)));
}

// Appends the field and a separator.
static bool append_string(Context *ctx, const CsvStyle *style, Bytes text, bool is_name, Buffer *out) {
    if (!buffer_reserve(ctx, out, out->size + 2 * text.size + sizeof "\"'\","))
        return false;
    char *end = out->data + out->size;
    const bool formula = is_escaped(style->escaping, text);
    const bool has_lone_blank = !is_name && style->schema->count == 1 && memchr(text.data, ' ', text.size);
    if (formula || has_lone_blank ||
        needs_quotes(text, style->separator, is_name || style->schema->count == 1 || style->escaping == ESCAPE_SIGNS)) {
        *end++ = '"';
        if (formula)
            *end++ = '\'';
        for (size_t i = 0; i < text.size; i++) {
            if (text.data[i] == '"')
                *end++ = '"';
            *end++ = text.data[i];
        }
        *end++ = '"';
    } else {
        end = mempcpy(end, text.data, text.size);
    }
    *end++ = style->separator;
    out->size = (size_t)(end - out->data);
    return true;
}

static bool append_numbers(Context *ctx, const CsvStyle *style, Type type, Vector vector, uint32_t row, Buffer *out) {
    const size_t items = type_items(type);
    for (size_t i = row * items; i < (row + 1) * items; i++) {
        if (out->capacity - out->size < NUMBER_TEXT_BYTES && !buffer_reserve(ctx, out, out->size + NUMBER_TEXT_BYTES))
            return false;
        char *end = out->data + out->size;
        // Text reads back as float64, in which a float32's fewest digits would be another number.
        if (!vector.nulls || !vector.nulls[i])
            out->size += type.kind == TYPE_FLOAT32
                             ? number_text(TYPE_FLOAT64, &(double){((const float *)vector.values)[i]}, 0, end)
                             : number_text(type.kind, vector.values, i, end);
        out->data[out->size++] = style->separator;
    }
    return true;
}

// Turns the last field's separator into the end of the line.
static bool end_line(Context *ctx, const CsvStyle *style, Buffer *out) {
    if (style->schema->count == 0)
        return buffer_append(ctx, out, "\n", 1);
    out->data[out->size - 1] = '\n';
    return true;
}

bool csv_append_header(Context *ctx, const CsvStyle *style, Buffer *out) {
    Buffer name = {0};
    bool ok = true;
    for (uint32_t column = 0; ok && column < style->schema->count; column++) {
        const Field *field = &style->schema->fields[column];
        for (size_t item = 0; ok && item < type_items(field->type); item++) {
            name.size = 0;
            ok = buffer_printf(ctx, &name, "%s", field->name) &&
                 (!field->type.length || buffer_printf(ctx, &name, "[%zu]", item)) &&
                 append_string(ctx, style, buffer_bytes(&name), true, out);
        }
    }
    buffer_free(&name);
    return ok && end_line(ctx, style, out);
}

bool csv_append_row(Context *ctx, const CsvStyle *style, const Batch *batch, uint32_t row, Buffer *out) {
    bool ok = true;
    for (uint32_t column = 0; ok && column < style->schema->count; column++) {
        const Type type = style->schema->fields[column].type;
        const Vector vector = batch->columns[column];
        if (type.kind != TYPE_STRING)
            ok = append_numbers(ctx, style, type, vector, row, out);
        else if (vector.nulls && vector.nulls[row])
            ok = buffer_append(ctx, out, &style->separator, 1);
        else
            ok = append_string(ctx, style, ((const Bytes *)vector.values)[row], false, out);
    }
    return ok && end_line(ctx, style, out);
}
