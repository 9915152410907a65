#include "formats/text/record/options.h"

#include "base/names.h"

#include <ctype.h>
#include <iconv.h>
#include <stdlib.h>
#include <strings.h>

static bool is_mark(const char *text) {
    return ispunct((unsigned char)text[0]) && !text[1];
}

static bool parse_delimiter(Context *ctx, const char *text, int *delimiter) {
    static const char *const names[] = {"comma", "semicolon", "bar",   "tab", "\\t",
                                        "\t",    "blanks",    "space", " ",   "none"};
    static const int meanings[] = {',', ';', '|', '\t', '\t', '\t', TEXT_BLANKS, TEXT_BLANKS, TEXT_BLANKS, TEXT_NONE};
    size_t index = 0;
    if (!text)
        return true;
    if (name_find(text, names, COUNT_OF(names), &index) == NAME_FOUND)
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
    if (!text)
        return true;
    if (text[0] && strcasecmp(text, "none") != 0 && !is_mark(text))
        return fail(ctx, STATUS_USAGE, "%s takes one punctuation mark, or none, not '%s'", option, text);
    *mark = is_mark(text) ? (unsigned char)text[0] : TEXT_NONE;
    return true;
}

static bool parse_lines(Context *ctx, const char *option, const char *text, int64_t *count) {
    char *end = NULL;
    if (!text)
        return true;
    *count = strtoll(text, &end, 10);
    return (isdigit((unsigned char)text[0]) && !*end) ||
           fail(ctx, STATUS_USAGE, "%s takes a number of lines, not '%s'", option, text);
}

static bool parse_decimal(Context *ctx, const char *text, int *decimal) {
    if (text && (strcmp(text, ".") == 0 || strcasecmp(text, "point") == 0))
        *decimal = '.';
    else if (text && (strcmp(text, ",") == 0 || strcasecmp(text, "comma") == 0))
        *decimal = ',';
    else if (text)
        return fail(ctx, STATUS_USAGE, "--decimal takes point or comma, not '%s'", text);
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

static bool check_marks_differ(Context *ctx, const TextOptions *options) {
    const int delimiter = options->delimiter;
    if ((delimiter >= 0 && (delimiter == options->quote || delimiter == options->comment)) ||
        (options->quote >= 0 && options->quote == options->comment))
        return fail(ctx, STATUS_USAGE, "--delimiter, --quote (by default \") and --comment (by default #) must differ");
    return true;
}

bool text_options_parse(Arena *arena, const TextWords *words, TextOptions *options) {
    Context *ctx = arena->ctx;
    *options = (TextOptions){.delimiter = TEXT_GUESS,
                             .comment = '#',
                             .quote = '"',
                             .decimal = TEXT_GUESS,
                             .header_rows = TEXT_GUESS,
                             .skip = TEXT_GUESS,
                             .keep_empty_rows = words->keep_empty_rows};
    return parse_delimiter(ctx, words->delimiter, &options->delimiter) &&
           parse_mark(ctx, "--comment", words->comment, &options->comment) &&
           parse_mark(ctx, "--quote", words->quote, &options->quote) &&
           parse_lines(ctx, "--header", words->header, &options->header_rows) &&
           parse_lines(ctx, "--skip", words->skip, &options->skip) &&
           parse_decimal(ctx, words->decimal, &options->decimal) &&
           parse_ragged(ctx, words->ragged, &options->ragged) && parse_encoding(ctx, words->encoding, options) &&
           check_marks_differ(ctx, options);
}
