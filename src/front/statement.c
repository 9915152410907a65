#include "front/statement.h"

#include "base/memory.h"

const char *verb_name(relmr_verb verb) {
    static const char *const names[] = {"select",     "project", "union", "intersect",
                                        "difference", "join",    "copy",  "match"};
    return names[verb];
}

static bool add_word(Context *ctx, Buffer *text, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/=@";
    if (*word && !word[strspn(word, plain)])
        return buffer_printf(ctx, text, " %s", word);
    bool ok = buffer_printf(ctx, text, " '");
    for (; ok && *word; word++)
        ok = *word == '\'' ? buffer_printf(ctx, text, "'\\''") : buffer_append(ctx, text, word, 1);
    return ok && buffer_printf(ctx, text, "'");
}

static bool add_option(Context *ctx, Buffer *text, const char *option, const char *value) {
    return !value || (add_word(ctx, text, option) && add_word(ctx, text, value));
}

static bool add_flag(Context *ctx, Buffer *text, const char *option, bool given) {
    return !given || add_word(ctx, text, option);
}

static bool add_each(Context *ctx, Buffer *text, const char *option, const char *const *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!add_option(ctx, text, option, values[i]))
            return false;
    return true;
}

static bool add_read_options(Context *ctx, Buffer *text, const relmr_options *options) {
    const relmr_text_options *given = &options->text;
    return add_each(ctx, text, "--null", options->nulls, options->null_count) &&
           add_each(ctx, text, "--same-unit", options->same_units, options->same_unit_count) &&
           add_option(ctx, text, "--delimiter", given->delimiter) &&
           (!given->header || buffer_printf(ctx, text, " --header=%s", given->header)) &&
           add_option(ctx, text, "--skip", given->skip) && add_option(ctx, text, "--comment", given->comment) &&
           add_option(ctx, text, "--decimal", given->decimal) && add_option(ctx, text, "--quote", given->quote) &&
           add_option(ctx, text, "--ragged", given->ragged) && add_option(ctx, text, "--encoding", given->encoding) &&
           add_option(ctx, text, "--footer", given->footer) &&
           add_option(ctx, text, "--date-format", given->date_format) &&
           add_each(ctx, text, "--type", given->types, given->type_count) &&
           add_flag(ctx, text, "--keep-empty-rows", given->keep_empty_rows);
}

static bool add_match(Context *ctx, Buffer *text, const relmr_match *match) {
    return add_option(ctx, text, "--sky", match->sky) && add_option(ctx, text, "--position", match->position) &&
           add_option(ctx, text, "--box", match->box) && add_option(ctx, text, "--within", match->within) &&
           add_option(ctx, text, "--nearest", match->nearest);
}

const char *job_statement_text(Arena *arena, const relmr_job *job, const relmr_options *options, Bytes views,
                               Bytes statement) {
    Context *ctx = arena->ctx;
    const char *sql = arena_printf(arena, "%.*s%.*s", (int)views.size, views.data, (int)statement.size, statement.data);
    Buffer text = {0};
    const bool ok = sql && buffer_printf(ctx, &text, "relmr sql") &&
                    add_each(ctx, &text, "-t", job->tables, job->table_count) &&
                    add_each(ctx, &text, "-D", job->parameters, job->parameter_count) &&
                    add_option(ctx, &text, "--limit", options->limit) && add_read_options(ctx, &text, options) &&
                    add_word(ctx, &text, sql);
    const char *command = ok ? arena_copy(arena, text.data, text.size) : NULL;
    buffer_free(&text);
    return command;
}

const char *statement_text(Arena *arena, const relmr_query *query, const relmr_options *options) {
    static const char *const kinds[] = {NULL, "left", "right", "full", "semi", "anti"};
    Context *ctx = arena->ctx;
    Buffer text = {0};
    bool ok = buffer_printf(ctx, &text, "relmr %s", verb_name(query->verb));
    for (size_t i = 0; ok && i < query->table_count; i++)
        ok = add_word(ctx, &text, query->tables[i]);
    ok = ok && (query->verb != RELMR_MATCH || add_match(ctx, &text, query->match));
    ok = ok && add_option(ctx, &text, "--on", query->on) && add_option(ctx, &text, "--kind", kinds[query->kind]) &&
         add_option(ctx, &text, "--where", query->where) && add_option(ctx, &text, "--columns", query->columns) &&
         add_flag(ctx, &text, "--distinct", query->distinct) && add_flag(ctx, &text, "--all", query->all) &&
         add_flag(ctx, &text, "--by-position", query->by_position) &&
         add_flag(ctx, &text, "--provenance", query->provenance);
    ok = ok && add_option(ctx, &text, "--limit", options->limit) && add_read_options(ctx, &text, options);
    const char *statement = ok ? arena_copy(arena, text.data, text.size) : NULL;
    buffer_free(&text);
    return statement;
}
