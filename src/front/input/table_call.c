#include "front/input/table_call.h"

#include "base/memory.h"
#include "base/names.h"

#include <strings.h>

typedef enum {
    TAKES_WORD,
    TAKES_TRUTH,    // alone, its name means true
    TAKES_NEGATION, // the same for the opposite of its setting
    TAKES_TYPES,
    TAKES_NULLS,
    TAKES_NULL_WORDS, // for every column, even if one holds an =
} Takes;

typedef struct {
    const char *name;
    const char *setting; // its name for text_words_set(); NULL for rules, which add up
    Takes takes;
} OptionMeaning;

// The command's names, and then the other spellings, most of which are DuckDB's.
enum { OWN_NAMES = 14 };
static const OptionMeaning MEANINGS[] = {
    {"delimiter", "delimiter", TAKES_WORD},
    {"header", "header", TAKES_TRUTH},
    {"no_header", "header", TAKES_NEGATION},
    {"skip", "skip", TAKES_WORD},
    {"footer", "footer", TAKES_WORD},
    {"comment", "comment", TAKES_WORD},
    {"decimal", "decimal", TAKES_WORD},
    {"quote", "quote", TAKES_WORD},
    {"ragged", "ragged", TAKES_WORD},
    {"encoding", "encoding", TAKES_WORD},
    {"date_format", "date_format", TAKES_WORD},
    {"keep_empty_rows", "keep_empty_rows", TAKES_TRUTH},
    {"type", NULL, TAKES_TYPES},
    {"null", NULL, TAKES_NULLS},
    [OWN_NAMES] = {"delim", "delimiter", TAKES_WORD},
    {"sep", "delimiter", TAKES_WORD},
    {"decimal_separator", "decimal", TAKES_WORD},
    {"dateformat", "date_format", TAKES_WORD},
    {"types", NULL, TAKES_TYPES},
    {"nulls", NULL, TAKES_NULLS},
    {"nullstr", NULL, TAKES_NULL_WORDS},
};

typedef struct {
    Arena *arena;
    const Source *source;
    TextArguments *arguments;
    const TableOption *given[COUNT_OF(MEANINGS)];
} Application;

#define refuse(application, offset, ...) fail_at((application)->arena->ctx, (application)->source, offset, __VA_ARGS__)

static const OptionMeaning *find_meaning(const Application *application, Name name) {
    const char *names[COUNT_OF(MEANINGS)];
    for (size_t i = 0; i < COUNT_OF(MEANINGS); i++)
        names[i] = MEANINGS[i].name;
    size_t index = 0;
    if (name_find(name.text, names, COUNT_OF(names), &index) == NAME_FOUND)
        return &MEANINGS[index];
    const char *known = name_nearest(name.text, names, COUNT_OF(names));
    if (known) {
        (void)refuse(application, name.offset, "text() has no option '%.200s'; did you mean %s?", name.text, known);
        return NULL;
    }
    known = names[0];
    for (size_t i = 1; known && i < OWN_NAMES; i++)
        known = arena_printf(application->arena, "%s, %s", known, names[i]);
    if (known)
        (void)refuse(application, name.offset, "text() has no option '%.200s'; it takes %s", name.text, known);
    return NULL;
}

static bool check_is_first(Application *application, const TableOption *option, const OptionMeaning *meaning) {
    for (size_t i = 0; i < COUNT_OF(MEANINGS); i++) {
        const TableOption *earlier = application->given[i];
        if (earlier && &MEANINGS[i] == meaning)
            return refuse(application, option->name.offset, "text() is given %s twice", meaning->name);
        if (earlier && strcmp(MEANINGS[i].setting, meaning->setting) == 0)
            return refuse(application, option->name.offset, "text() is given %s twice, as %s and as %s",
                          meaning->setting, earlier->name.text, option->name.text);
    }
    application->given[meaning - MEANINGS] = option;
    return true;
}

// NULL unless `value` is true or false.
static const char *negation(const char *value) {
    return strcasecmp(value, "true") == 0 ? "false" : strcasecmp(value, "false") == 0 ? "true" : NULL;
}

static bool apply_setting(Application *application, const TableOption *option, const OptionMeaning *meaning) {
    if (!check_is_first(application, option, meaning))
        return false;
    if (option->is_list)
        return refuse(application, option->name.offset, "%s takes one value, not a list", meaning->name);
    const char *value = option->item_count ? option->items->value.text : "true";
    value = meaning->takes == TAKES_NEGATION ? negation(value) : value;
    return (value && text_words_set(&application->arguments->words, meaning->setting, value)) ||
           refuse(application, option->items->value.offset, "%s takes true or false, not '%.200s'", meaning->name,
                  option->items->value.text);
}

static bool add_quoted(Context *ctx, Buffer *out, const char *text, char quote) {
    bool ok = buffer_append(ctx, out, &quote, 1);
    for (; ok && *text; text++)
        ok = buffer_append(ctx, out, text, 1) && (*text != quote || buffer_append(ctx, out, text, 1));
    return ok && buffer_append(ctx, out, &quote, 1);
}

// A rule of --null ends its column at the first =, unless that stands in double quotes. One of --type does at the last.
static const char *keyed_rule(Arena *arena, Takes takes, const OptionItem *item) {
    const char *key = item->key.text;
    if (takes == TAKES_TYPES || (key[0] && !strpbrk(key, "=\" ")))
        return arena_printf(arena, "%s=%s", key, item->value.text);
    Buffer name = {0};
    const char *rule = add_quoted(arena->ctx, &name, key, '"')
                           ? arena_printf(arena, "%.*s=%s", (int)name.size, name.data, item->value.text)
                           : NULL;
    buffer_free(&name);
    return rule;
}

// A value that names no column is for all of them; but types in a list are for the columns in turn, as in DuckDB.
static const char *rule_of(Arena *arena, const TableOption *option, Takes takes, uint32_t index) {
    const OptionItem *item = &option->items[index];
    const char *value = item->value.text;
    if (item->key.text)
        return keyed_rule(arena, takes, item);
    if (takes != TAKES_NULL_WORDS && value[0] != '=' && strchr(value, '='))
        return value;
    return takes == TAKES_TYPES && option->is_list ? arena_printf(arena, "c%u=%s", index, value)
                                                   : arena_printf(arena, "*=%s", value);
}

static bool apply_option(Application *application, const TableOption *option) {
    const OptionMeaning *meaning = find_meaning(application, option->name);
    if (!meaning)
        return false;
    const Takes takes = meaning->takes;
    if (!option->is_list && option->item_count == 0 && takes != TAKES_TRUTH && takes != TAKES_NEGATION)
        return refuse(application, option->name.offset, "%s needs a value: %s = '...'", meaning->name, meaning->name);
    if (meaning->setting)
        return apply_setting(application, option, meaning);
    StringList *rules = takes == TAKES_TYPES ? &application->arguments->types : &application->arguments->nulls;
    for (uint32_t i = 0; i < option->item_count; i++)
        if (!string_list_add(application->arena, rules, rule_of(application->arena, option, takes, i)))
            return false;
    return true;
}

bool text_call_apply(Arena *arena, const Source *source, const TableCall *call, TextArguments *arguments) {
    Application application = {.arena = arena, .source = source, .arguments = arguments};
    for (uint32_t i = 0; i < call->option_count; i++)
        if (!apply_option(&application, &call->options[i]))
            return false;
    return true;
}

static bool spell_value(Context *ctx, Buffer *out, const char *value) {
    const bool is_bare = negation(value) || (value[0] && !value[strspn(value, "0123456789")]);
    return is_bare ? buffer_printf(ctx, out, "%s", value) : add_quoted(ctx, out, value, '\'');
}

static bool spell_option(Context *ctx, Buffer *out, const TableOption *option) {
    if (!option->name.text)
        return buffer_printf(ctx, out, ", ") && add_quoted(ctx, out, option->items->value.text, '\'');
    const bool has_keys = option->item_count > 0 && option->items->key.text;
    const char *start = has_keys ? " = {" : option->is_list ? " = [" : option->item_count ? " = " : "";
    bool ok = buffer_printf(ctx, out, ", %s%s", option->name.text, start);
    for (uint32_t i = 0; ok && i < option->item_count; i++)
        ok = buffer_printf(ctx, out, "%s", i ? ", " : "") &&
             (!has_keys || (add_quoted(ctx, out, option->items[i].key.text, '\'') && buffer_printf(ctx, out, ": "))) &&
             spell_value(ctx, out, option->items[i].value.text);
    return ok && (!option->is_list || buffer_append(ctx, out, has_keys ? "}" : "]", 1));
}

const char *table_call_spell(Arena *arena, const TableCall *call) {
    Context *ctx = arena->ctx;
    Buffer out = {0};
    bool ok = buffer_printf(ctx, &out, "%s(", TABLE_FUNCTION_NAMES[call->function]) &&
              add_quoted(ctx, &out, call->file.text, '\'');
    for (uint32_t i = 0; ok && i < call->option_count; i++)
        ok = spell_option(ctx, &out, &call->options[i]);
    const char *text = ok && buffer_printf(ctx, &out, ")") ? arena_copy(arena, out.data, out.size) : NULL;
    buffer_free(&out);
    return text;
}
