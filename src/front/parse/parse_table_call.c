// text(), grid() and attributes(). What the options mean is not the parser's matter.
#include "front/parse/parser.h"

const char *const TABLE_FUNCTION_NAMES[] = {"text", "grid", "attributes"};

static TableFunction function_at(const Parser *parser) {
    TableFunction function = 0;
    while (function < CALL_NONE && !token_is(&parser->token, TABLE_FUNCTION_NAMES[function]))
        function++;
    return function;
}

bool parser_at_table_call(const Parser *parser) {
    const Token next = parser_peek(parser);
    return function_at(parser) != CALL_NONE && token_is(&next, "(");
}

// Braces and colons mean nothing elsewhere in SQL, so the lexer stops before them.
static bool accept_mark(Parser *parser, char mark) {
    if (parser->token.kind != TOKEN_INVALID || parser->token.text.data[0] != mark)
        return false;
    parser->token.text.size = 1;
    parser_advance(parser);
    return true;
}

static const char *token_word(Parser *parser, const char *sign, const char *wanted) {
    const Token *token = &parser->token;
    if (token->kind == TOKEN_NUMBER || token->kind == TOKEN_WORD)
        return arena_printf(parser->arena, "%s%.*s", sign, (int)token->text.size, token->text.data);
    if (!*sign && (token->kind == TOKEN_STRING || token->kind == TOKEN_QUOTED_NAME))
        return unquote(parser->arena, token->text);
    if (!*sign && token->kind == TOKEN_PARAMETER)
        return parser->lone ? parser_refuse(parser, token->offset, "a $name can stand in a query, but not in a TABLE")
                            : arena_copy(parser->arena, token->text.data + 1, token->text.size - 1);
    parser_unexpected(parser, wanted);
    return NULL;
}

static bool parse_word(Parser *parser, const char *wanted, OptionWord *word) {
    *word = (OptionWord){.offset = parser->token.offset, .is_parameter = parser->token.kind == TOKEN_PARAMETER};
    word->text = token_word(parser, parser_accept(parser, "-") ? "-" : "", wanted);
    if (word->text)
        parser_advance(parser);
    return word->text != NULL;
}

static bool parse_item(Parser *parser, bool has_key, TableOption *option) {
    OptionItem item = {0};
    if (has_key && (!parse_word(parser, "a column's name", &item.key) ||
                    (!accept_mark(parser, ':') && !parser_expect(parser, ":"))))
        return false;
    if (!parse_word(parser, "a word, a number, or a string in single quotes", &item.value))
        return false;
    OptionItem *items = arena_grow(parser->arena, option->items, option->item_count, sizeof *items);
    if (items)
        items[option->item_count++] = item;
    option->items = items;
    return items != NULL;
}

static bool accept_list_end(Parser *parser, bool has_keys) {
    return has_keys ? accept_mark(parser, '}') : parser_accept(parser, "]");
}

static bool parse_value(Parser *parser, TableOption *option) {
    const bool has_keys = accept_mark(parser, '{');
    option->is_list = has_keys || parser_accept(parser, "[");
    if (!option->is_list)
        return parse_item(parser, false, option);
    while (!accept_list_end(parser, has_keys)) {
        if (!parse_item(parser, has_keys, option))
            return false;
        if (!parser_accept(parser, ","))
            return accept_list_end(parser, has_keys) || parser_expect(parser, has_keys ? "}" : "]");
    }
    return true;
}

// The command line's date-format is three tokens.
static bool parse_option_name(Parser *parser, Name *name) {
    name->offset = parser->token.offset;
    if (parser->token.kind != TOKEN_WORD) {
        parser_unexpected(parser, "an option, such as header = false (for several files, give a pattern or an @LIST)");
        return false;
    }
    do
        parser_advance(parser);
    while (parser->token.offset == parser->taken &&
           (parser->token.kind == TOKEN_WORD || token_is(&parser->token, "-")));
    char *text = arena_copy(parser->arena, parser->source->text.data + name->offset, parser->taken - name->offset);
    for (char *dash = text ? strchr(text, '-') : NULL; dash; dash = strchr(dash, '-'))
        *dash = '_';
    name->text = text;
    return text != NULL;
}

static bool parse_option(Parser *parser, TableOption *option) {
    *option = (TableOption){0};
    if (!parse_option_name(parser, &option->name))
        return false;
    if (token_is(&parser->token, ",") || token_is(&parser->token, ")"))
        return true;
    // DuckDB also takes := and =>.
    const bool has_colon = accept_mark(parser, ':');
    if (!parser_expect(parser, "="))
        return false;
    if (!has_colon)
        (void)parser_accept(parser, ">");
    return parse_value(parser, option);
}

static bool parse_array_name(Parser *parser, TableOption *option) {
    *option = (TableOption){0};
    return parse_item(parser, false, option);
}

bool parse_table_call(Parser *parser, TableCall *call) {
    *call = (TableCall){.function = function_at(parser)};
    const char *name = TABLE_FUNCTION_NAMES[call->function];
    parser_advance(parser);
    parser_advance(parser);
    const TokenKind kind = parser->token.kind;
    if (kind != TOKEN_STRING && kind != TOKEN_QUOTED_NAME && kind != TOKEN_PARAMETER)
        return fail_at(parser->arena->ctx, parser->source, parser->token.offset,
                       "syntax error: %s() takes a 'FILE' in single quotes first%s", name,
                       !parser->lone                 ? ""
                       : call->function == CALL_TEXT ? "; in a shell, write \"text('FILE', header = false)\""
                                                     : "; in a shell, put double quotes around the whole call");
    if (!parse_word(parser, "a 'FILE'", &call->file))
        return false;
    while (call->function != CALL_ATTRIBUTES && parser_accept(parser, ",") && !token_is(&parser->token, ")")) {
        TableOption *options = arena_grow(parser->arena, call->options, call->option_count, sizeof *options);
        call->options = options;
        if (!options ||
            !(call->function == CALL_GRID ? parse_array_name : parse_option)(parser, &options[call->option_count++]))
            return false;
    }
    return parser_expect(parser, ")");
}
