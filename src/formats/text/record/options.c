#include "formats/text/record/options.h"

#include "base/names.h"

#include <ctype.h>
#include <iconv.h>
#include <stdlib.h>
#include <strings.h>

bool text_words_set(TextWords *words, const char *name, const char *value) {
    static const char *const names[] = {"delimiter", "header", "skip",   "footer",   "comment",
                                        "decimal",   "quote",  "ragged", "encoding", "date_format"};
    const char **members[] = {&words->delimiter, &words->header, &words->skip,   &words->footer,   &words->comment,
                              &words->decimal,   &words->quote,  &words->ragged, &words->encoding, &words->date_format};
    const char *truth = strcasecmp(value, "true") == 0 ? "1" : strcasecmp(value, "false") == 0 ? "0" : NULL;
    size_t index = 0;
    if (name_find(name, names, COUNT_OF(names), &index) == NAME_FOUND)
        *members[index] = truth && members[index] == &words->header ? truth : value;
    else if (truth && strcasecmp(name, "keep_empty_rows") == 0)
        words->keep_empty_rows = truth[0] == '1';
    else
        return false;
    return true;
}

static bool is_mark(const char *text) {
    return ispunct((unsigned char)text[0]) && !text[1];
}

static bool parse_delimiter(Context *ctx, const char *text, int *delimiter) {
    static const char *const names[] = {"comma", "semicolon", "bar",   "tab", "\\t",
                                        "\t",    "blanks",    "space", " ",   "none"};
    static const int meanings[] = {',', ';', '|', '\t', '\t', '\t', TEXT_BLANKS, TEXT_BLANKS, TEXT_BLANKS, TEXT_NONE};
    size_t index = 0;
    if (!text)
        *delimiter = TEXT_GUESS;
    else if (name_find(text, names, COUNT_OF(names), &index) == NAME_FOUND)
        *delimiter = meanings[index];
    else if (is_mark(text) && !strchr("+-.", text[0]))
        *delimiter = (unsigned char)text[0];
    else
        return fail(ctx, STATUS_USAGE,
                    "--delimiter takes tab, blanks, none, or one punctuation mark other than + - and ., not '%s'",
                    text);
    return true;
}

static bool parse_mark(Context *ctx, const char *option, const char *text, int *mark) {
    if (text[0] && strcasecmp(text, "none") != 0 && !is_mark(text))
        return fail(ctx, STATUS_USAGE, "%s takes one punctuation mark, or none, not '%s'", option, text);
    *mark = is_mark(text) ? (unsigned char)text[0] : TEXT_NONE;
    return true;
}

static bool parse_lines(Context *ctx, const char *option, const char *text, int64_t *count) {
    char *end = NULL;
    *count = text ? strtoll(text, &end, 10) : TEXT_GUESS;
    return !text || (isdigit((unsigned char)text[0]) && !*end) ||
           fail(ctx, STATUS_USAGE, "%s takes a number of lines, not '%s'", option, text);
}

static bool parse_decimal(Context *ctx, const char *text, int *decimal) {
    static const char *const names[] = {"point", "comma", ".", ","};
    size_t index = 0;
    if (text && name_find(text, names, COUNT_OF(names), &index) != NAME_FOUND)
        return fail(ctx, STATUS_USAGE, "--decimal takes point or comma, not '%s'", text);
    *decimal = text ? ".,"[index % 2] : TEXT_GUESS;
    return true;
}

static bool parse_ragged(Context *ctx, const char *text, Ragged *ragged) {
    static const char *const names[] = {[RAGGED_REFUSE] = "error", [RAGGED_PAD] = "pad", [RAGGED_SKIP] = "skip"};
    size_t index = RAGGED_REFUSE;
    if (text && name_find(text, names, COUNT_OF(names), &index) != NAME_FOUND)
        return fail(ctx, STATUS_USAGE, "--ragged takes error, pad or skip, not '%s'", text);
    *ragged = (Ragged)index;
    return true;
}

static bool parse_encoding(Context *ctx, const char *text, TextOptions *options) {
    options->any_bytes = text && strcasecmp(text, "bytes") == 0;
    if (!text || options->any_bytes || strcasecmp(text, "utf-8") == 0 || strcasecmp(text, "utf8") == 0)
        return true;
    iconv_t converter = iconv_open("UTF-8", text);
    if (converter == (iconv_t)-1)
        return fail(ctx, STATUS_USAGE, "--encoding '%s' is unknown; `iconv -l` lists the names", text);
    (void)iconv_close(converter);
    options->encoding = text;
    return true;
}

// An = before the first % ends the name of a column.
static bool parse_date_format(Arena *arena, const char *text, TextOptions *options) {
    if (!text)
        return true;
    const char *equals = memrchr(text, '=', strcspn(text, "%"));
    TimeFormat *format = ARENA_NEW(arena, TimeFormat, 1);
    const char *fault = format ? time_format_parse(bytes_of(equals ? equals + 1 : text), FORMAT_TO_READ, format) : NULL;
    options->date_format = format;
    options->date_column = equals ? arena_copy(arena, text, (size_t)(equals - text)) : NULL;
    return fault ? fail(arena->ctx, STATUS_USAGE, "--date-format '%s' %s", text, fault) : !failed(arena->ctx);
}

bool text_options_parse(Arena *arena, const TextWords *words, TextOptions *options) {
    Context *ctx = arena->ctx;
    *options = (TextOptions){.is_comment_given = words->comment != NULL, .keep_empty_rows = words->keep_empty_rows};
    if (!parse_delimiter(ctx, words->delimiter, &options->delimiter) ||
        !parse_mark(ctx, "--comment", words->comment ? words->comment : "#", &options->comment) ||
        !parse_mark(ctx, "--quote", words->quote ? words->quote : "\"", &options->quote))
        return false;
    if ((options->delimiter >= 0 && (options->delimiter == options->quote || options->delimiter == options->comment)) ||
        (options->quote >= 0 && options->quote == options->comment))
        return fail(ctx, STATUS_USAGE, "--delimiter, --quote (by default \") and --comment (by default #) must differ");
    return parse_lines(ctx, "--header", words->header, &options->header_rows) &&
           parse_lines(ctx, "--skip", words->skip, &options->skip) &&
           parse_lines(ctx, "--footer", words->footer, &options->footer) &&
           parse_decimal(ctx, words->decimal, &options->decimal) &&
           parse_ragged(ctx, words->ragged, &options->ragged) && parse_encoding(ctx, words->encoding, options) &&
           parse_date_format(arena, words->date_format, options);
}
