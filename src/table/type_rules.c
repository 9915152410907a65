#include "table/type_rules.h"

#include "base/names.h"

#include <strings.h>

static TypeKind kind_named(const char *name) {
    static const char *const others[] = {"text", "varchar", "str", "int", "integer", "bigint", "float", "double"};
    static const TypeKind meanings[] = {TYPE_STRING, TYPE_STRING, TYPE_STRING,  TYPE_INT64,
                                        TYPE_INT64,  TYPE_INT64,  TYPE_FLOAT64, TYPE_FLOAT64};
    for (TypeKind kind = TYPE_BOOL; kind <= TYPE_STRING; kind++)
        if (kind != TYPE_INT128 && strcasecmp(name, kind_name(kind)) == 0)
            return kind;
    size_t index = 0;
    return name_find(name, others, COUNT_OF(others), &index) == NAME_FOUND ? meanings[index] : TYPE_NULL;
}

static bool parse_rule(Arena *arena, const char *text, TypeRule *rule) {
    const char *equals = strrchr(text, '=');
    rule->type = scalar_type(equals && equals != text ? kind_named(equals + 1) : TYPE_NULL);
    static const char *const times[] = {"date", "timestamp", "interval"};
    size_t index = 0;
    if (equals && equals != text && name_find(equals + 1, times, COUNT_OF(times), &index) == NAME_FOUND)
        rule->type = index == 0 ? date_type() : index == 1 ? timestamp_type(UNIT_SECOND) : interval_type(UNIT_SECOND);
    if (rule->type.kind == TYPE_NULL)
        return fail(arena->ctx, STATUS_USAGE,
                    "--type takes COLUMN=TYPE, with string, bool, int8 to int64, uint8 to uint64, float32, float64, "
                    "date, timestamp or interval, "
                    "not '%s'",
                    text);
    const size_t size = (size_t)(equals - text);
    const size_t quotes = size > 1 && text[0] == '"' && equals[-1] == '"';
    if (size > 1 || text[0] != '*')
        rule->column = arena_copy(arena, text + quotes, size - 2 * quotes);
    return !failed(arena->ctx);
}

bool type_rules_parse(Arena *arena, const char *const *texts, size_t count, TypeRules *rules) {
    *rules = (TypeRules){ARENA_NEW(arena, TypeRule, count), (uint32_t)count};
    for (size_t i = 0; rules->items && i < count; i++)
        if (!parse_rule(arena, texts[i], &rules->items[i]))
            return false;
    return rules->items != NULL;
}

bool type_rules_choose(Context *ctx, TypeRules rules, const char *const *names, size_t count, TypeRule **chosen) {
    TypeRule *for_all = NULL;
    for (uint32_t r = 0; r < rules.count; r++)
        for_all = rules.items[r].column ? for_all : &rules.items[r];
    for (size_t i = 0; i < count; i++)
        chosen[i] = for_all;
    for (uint32_t r = 0; r < rules.count; r++) {
        TypeRule *rule = &rules.items[r];
        size_t index = 0;
        const NameMatch match = rule->column ? name_find(rule->column, names, count, &index) : NAME_MISSING;
        if (match == NAME_AMBIGUOUS)
            return fail(ctx, STATUS_USAGE, "--type %s matches several columns; give the name in its exact case",
                        rule->column);
        if (match == NAME_FOUND) {
            chosen[index] = rule;
            rule->used = true;
        }
    }
    return true;
}

bool type_rules_check_used(Context *ctx, TypeRules rules) {
    for (uint32_t i = 0; i < rules.count; i++)
        if (rules.items[i].column && !rules.items[i].used)
            return fail(ctx, STATUS_USAGE,
                        "--type names '%s', which is no column of any text input, and no time or ordered category of "
                        "another; `relmr ls` lists them",
                        rules.items[i].column);
    return true;
}
