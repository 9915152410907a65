#include "table/null_rules.h"

#include "base/names.h"
#include "types/convert.h"
#include "types/number_read.h"
#include "types/time_read.h"

#include <math.h>
#include <strings.h>

// A float counts where it equals an integer, as 1e3 does.
static bool parse_integer(const char *text, TypeKind kind, Item *item) {
    uint8_t inexact = 0;
    int128 integer = 0;
    const NumeralStatus status = numeral_integer(bytes_of(text), FRACTION_REFUSED, &integer);
    if (status != NUMERAL_MALFORMED)
        return status == NUMERAL_VALID && convert_exactly(TYPE_INT128, &integer, kind, item, &inexact, 1);
    double real = 0;
    return numeral_real(bytes_of(text), false, &real) == NUMERAL_VALID &&
           convert_exactly(TYPE_FLOAT64, &real, kind, item, &inexact, 1);
}

static bool parse_float(const char *text, TypeKind kind, Item *item) {
    double real = 0;
    if (numeral_real(bytes_of(text), kind == TYPE_FLOAT32, &real) != NUMERAL_VALID)
        return false;
    if (kind == TYPE_FLOAT32)
        memcpy(item, &(float){(float)real}, sizeof(float));
    else
        memcpy(item, &real, sizeof real);
    return true;
}

static bool is_truth(const char *text) {
    return strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0;
}

bool item_parse(const char *text, TypeKind kind, Item *item) {
    *item = (Item){0};
    if (kind == TYPE_STRING) {
        item->text = bytes_of(text);
        return true;
    }
    if (kind == TYPE_BOOL && is_truth(text))
        return parse_integer(strcasecmp(text, "true") == 0 ? "1" : "0", kind, item);
    return kind_is_float(kind) ? parse_float(text, kind, item) : parse_integer(text, kind, item);
}

static bool spells_time(const char *text, Type type, Interval *time) {
    const Bytes bare = bytes_trimmed(bytes_of(text));
    double number = 0;
    if (!type_is_time(type) || numeral_real(bare, false, &number) != NUMERAL_MALFORMED)
        return false;
    if (type.meaning == MEANING_INTERVAL)
        return interval_read(bare, time);
    Instant instant = {0};
    const bool is_valid = instant_read(bare, DATE_ORDER_UNKNOWN, &instant) == TIME_VALID;
    *time = (Interval){.moment = instant.moment};
    return is_valid;
}

bool item_parse_time(const char *text, Type type, Item *item) {
    Interval time = {0};
    int64_t count = 0;
    const bool is_held = spells_time(text, type, &time) && interval_count(&time, type.unit, &count);
    *item = (Item){.bits = (uint64_t)count};
    return is_held;
}

ALWAYS_INLINE void mark_bits(const Item *item, const char *values, size_t size, size_t count, uint8_t *restrict nulls) {
    const uint64_t wanted = item->bits;
    for (size_t i = 0; i < count; i++)
        nulls[i] |= (uint8_t)(memcmp(values + i * size, &wanted, size) == 0);
}

ALWAYS_INLINE void mark_floats(const Item *item, const void *values, bool wide, size_t count, uint8_t *restrict nulls) {
    float narrow = 0;
    double wanted = 0;
    memcpy(&narrow, item, sizeof narrow);
    memcpy(&wanted, item, sizeof wanted);
    wanted = wide ? wanted : narrow;
    const bool wants_nan = isnan(wanted);
    for (size_t i = 0; i < count; i++) {
        const double value = wide ? ((const double *)values)[i] : ((const float *)values)[i];
        nulls[i] = (wants_nan ? isnan(value) != 0 : value == wanted) ? 1 : nulls[i];
    }
}

VECTORISED static void mark_items(const Item *item, TypeKind kind, const void *values, size_t count, uint8_t *nulls) {
    const Bytes *texts = values;
    if (kind == TYPE_STRING)
        for (size_t i = 0; i < count; i++)
            nulls[i] |= (uint8_t)(texts[i].size == item->text.size && bytes_compare(texts[i], item->text) == 0);
    else if (kind == TYPE_FLOAT32)
        mark_floats(item, values, false, count, nulls);
    else if (kind == TYPE_FLOAT64)
        mark_floats(item, values, true, count, nulls);
    else if (kind_size(kind) == 1)
        mark_bits(item, values, 1, count, nulls);
    else if (kind_size(kind) == 2)
        mark_bits(item, values, 2, count, nulls);
    else if (kind_size(kind) == 4)
        mark_bits(item, values, 4, count, nulls);
    else
        mark_bits(item, values, 8, count, nulls);
}

void item_mark(const Item *item, TypeKind kind, const void *values, size_t count, uint8_t *nulls) {
    mark_items(item, kind, values, count, nulls);
}

typedef struct {
    const char *column; // NULL for *
    const char *value;
} Rule;

static bool parse_rule(Arena *arena, const char *text, Rule *rule) {
    const char *quote = text[0] == '"' ? strstr(text + 1, "\"=") : NULL;
    const char *equals = quote ? quote + 1 : strchr(text, '=');
    if (!equals || equals == text)
        return fail(arena->ctx, STATUS_USAGE, "--null takes COLUMN=VALUE, such as mass=-999 or '*=nan', not '%s'",
                    text);
    const char *start = quote ? text + 1 : text;
    char *name = arena_copy(arena, start, (size_t)((quote ? quote : equals) - start));
    if (!name)
        return false;
    for (char *pair = quote ? strstr(name, "\"\"") : NULL; pair; pair = strstr(pair + 1, "\"\""))
        memmove(pair, pair + 1, strlen(pair));
    for (size_t size = strlen(name); !quote && size > 0 && name[size - 1] == ' '; size--)
        name[size - 1] = '\0';
    *rule = (Rule){!quote && strcmp(name, "*") == 0 ? NULL : name, equals + 1};
    return true;
}

static bool can_hold(TypeKind kind, const char *text) {
    Item item;
    return kind == TYPE_INT128 ? item_parse(text, TYPE_INT64, &item) || item_parse(text, TYPE_UINT64, &item)
                               : item_parse(text, kind, &item);
}

static bool may_hold(const TableColumn *column, const char *text) {
    return can_hold(type_unnested(column->field.type).kind, text) ||
           (column->is_recoded && can_hold(TYPE_FLOAT64, text)) ||
           spells_time(text, column->field.type, &(Interval){0});
}

bool null_values_add(Arena *arena, NullValues *values, const char *text) {
    values->texts = arena_grow(arena, values->texts, values->count, sizeof(char *));
    const char *copy = arena_copy(arena, text, strlen(text));
    if (!values->texts || !copy)
        return false;
    values->texts[values->count++] = copy;
    return true;
}

// '*=0' is about numbers, and leaves false alone.
static bool apply_to_all(Arena *arena, const char *value, const TableColumn *columns, uint32_t count,
                         NullValues *values) {
    for (uint32_t i = 0; i < count; i++) {
        const bool applies = columns[i].field.type.kind == TYPE_BOOL ? is_truth(value) : may_hold(&columns[i], value);
        if (columns[i].role != COLUMN_HIDDEN && applies && !null_values_add(arena, &values[i], value))
            return false;
    }
    return true;
}

static bool apply_to_one(Arena *arena, const char *value, const TableColumn *column, NullValues *values) {
    const Type type = type_of_item(column->field.type);
    if (may_hold(column, value))
        return null_values_add(arena, values, value);
    // A number that the column cannot hold is simply not in it. Anything else is a slip.
    return column->problem || column->from_text || can_hold(TYPE_FLOAT64, value) ||
           fail(arena->ctx, STATUS_USAGE, "--null %s=%s: the column is %s, and '%s' is not a number%s",
                column->field.name, value, type_name(type).text, value, type_is_time(type) ? " or such a time" : "");
}

bool null_rules_apply(Arena *arena, const ReadOptions *options, const TableColumn *columns, uint32_t count,
                      NullValues *values) {
    const char **names = ARENA_NEW(arena, const char *, count);
    if (!names)
        return false;
    for (uint32_t i = 0; i < count; i++)
        names[i] = columns[i].role == COLUMN_HIDDEN ? NULL : columns[i].field.name;
    for (uint32_t r = 0; options && r < options->null_rule_count; r++) {
        Rule rule;
        if (!parse_rule(arena, options->null_rules[r], &rule))
            return false;
        size_t index = 0;
        const NameMatch match = rule.column ? name_find(rule.column, names, count, &index) : NAME_FOUND;
        if (match == NAME_AMBIGUOUS)
            return fail(arena->ctx, STATUS_USAGE, "--null %s matches several columns; give the name in its exact case",
                        options->null_rules[r]);
        if (match == NAME_MISSING)
            continue;
        if (options->null_rule_used)
            options->null_rule_used[r] = true;
        if (rule.column ? !apply_to_one(arena, rule.value, &columns[index], &values[index])
                        : !apply_to_all(arena, rule.value, columns, count, values))
            return false;
    }
    return true;
}
