// Windows, after OVER and in the WINDOW clause.
#include "front/parse/parser.h"

static bool parse_bound(Parser *parser, FrameBound *bound) {
    const Token next = parser_peek(parser);
    if (token_is(&parser->token, "CURRENT") && token_is(&next, "ROW")) {
        parser_advance(parser);
        parser_advance(parser);
        bound->kind = BOUND_CURRENT_ROW;
        return true;
    }
    const bool unbounded = parser_accept(parser, "UNBOUNDED");
    bound->distance = unbounded ? NULL : parse_expression(parser);
    if (!unbounded && !bound->distance)
        return false;
    if (parser_accept(parser, "PRECEDING"))
        bound->kind = unbounded ? BOUND_UNBOUNDED_PRECEDING : BOUND_PRECEDING;
    else if (parser_accept(parser, "FOLLOWING"))
        bound->kind = unbounded ? BOUND_UNBOUNDED_FOLLOWING : BOUND_FOLLOWING;
    else
        parser_unexpected(parser, "PRECEDING or FOLLOWING");
    return !failed(parser->arena->ctx);
}

static bool parse_frame(Parser *parser, WindowSyntax *window) {
    Context *ctx = parser->arena->ctx;
    const size_t offset = parser->token.offset;
    window->unit = parser_accept(parser, "ROWS")     ? FRAME_ROWS
                   : parser_accept(parser, "RANGE")  ? FRAME_RANGE
                   : parser_accept(parser, "GROUPS") ? FRAME_GROUPS
                                                     : FRAME_DEFAULT;
    window->end.kind = BOUND_CURRENT_ROW;
    if (window->unit == FRAME_DEFAULT)
        return true;
    const bool between = parser_accept(parser, "BETWEEN");
    if (!parse_bound(parser, &window->start) ||
        (between && !(parser_expect(parser, "AND") && parse_bound(parser, &window->end))))
        return false;
    if (window->start.kind > window->end.kind || window->start.kind == BOUND_UNBOUNDED_FOLLOWING ||
        window->end.kind == BOUND_UNBOUNDED_PRECEDING)
        return fail_at(ctx, parser->source, offset, "this frame ends before it starts");
    const size_t exclusion = parser->token.offset;
    return !parser_accept(parser, "EXCLUDE") || (parser_accept(parser, "NO") && parser_accept(parser, "OTHERS")) ||
           fail_at(ctx, parser->source, exclusion,
                   "EXCLUDE in a frame is not supported; use one frame before the row and one after it");
}

static bool parse_partition(Parser *parser, WindowSyntax *window) {
    Syntax *list = parser_expect(parser, "BY") ? syntax_new(parser, SYNTAX_FUNCTION, window->offset) : NULL;
    do
        list = list ? syntax_add(parser, list, parse_expression(parser)) : NULL;
    while (list && list->operand_count <= LIMIT_COLUMNS && parser_accept(parser, ","));
    if (!list)
        return false;
    window->partition_count = list->operand_count;
    window->partition = list->operands;
    return list->operand_count <= LIMIT_COLUMNS || fail_at(parser->arena->ctx, parser->source, window->offset,
                                                           "PARTITION BY is past the limit of %d keys", LIMIT_COLUMNS);
}

static bool parse_base(Parser *parser, WindowSyntax *window) {
    window->base.offset = parser->token.offset;
    window->base.text = parser_name(parser);
    return window->base.text != NULL;
}

static bool parse_window(Parser *parser, WindowSyntax *window) {
    static const char *const starts[] = {"PARTITION", "ORDER", "ROWS", "RANGE", "GROUPS", ")", NULL};
    window->offset = parser->token.offset;
    return parser_expect(parser, "(") && (token_is_any(&parser->token, starts) || parse_base(parser, window)) &&
           (!parser_accept(parser, "PARTITION") || parse_partition(parser, window)) &&
           (!parser_accept(parser, "ORDER") || parse_order(parser, false, &window->order, &window->order_count)) &&
           parse_frame(parser, window) && parser_expect(parser, ")");
}

const WindowSyntax *parse_over(Parser *parser) {
    WindowSyntax *window = ARENA_NEW(parser->arena, WindowSyntax, 1);
    if (!window)
        return NULL;
    *window = (WindowSyntax){.offset = parser->token.offset, .end.kind = BOUND_CURRENT_ROW};
    if (!token_is(&parser->token, "(") && !parser_at_plain_name(parser)) {
        parser_unexpected(parser, "`(` or the name of a window");
        return NULL;
    }
    return (token_is(&parser->token, "(") ? parse_window : parse_base)(parser, window) ? window : NULL;
}

bool parse_named_windows(Parser *parser, Select *select) {
    do {
        if (select->window_count == LIMIT_NESTING)
            return fail_at(parser->arena->ctx, parser->source, parser->token.offset,
                           "WINDOW is past the limit of %d windows", LIMIT_NESTING);
        WindowSyntax *windows = arena_grow(parser->arena, select->windows, select->window_count, sizeof *windows);
        if (!windows)
            return false;
        select->windows = windows;
        WindowSyntax *window = &windows[select->window_count++];
        *window = (WindowSyntax){.name.offset = parser->token.offset};
        window->name.text = parser_name(parser);
        if (!window->name.text || !parser_expect(parser, "AS") || !parse_window(parser, window))
            return false;
    } while (parser_accept(parser, ","));
    return true;
}
