// GROUP BY, with ROLLUP, CUBE and GROUPING SETS. The sets are only counted here, so too many are refused at once.
#include "front/parse/parser.h"

// The binder walks all parts for each set.
enum { MOST_PARTS = 16 * LIMIT_GROUPING_SETS };

typedef struct {
    Parser *parser;
    Select *select;
    uint32_t parts;
} GroupParser;

static bool parse_part(GroupParser *groups, GroupSyntax *part);

static GroupSyntax group_of(GroupKind kind) {
    return (GroupSyntax){.kind = kind, .set_count = kind != GROUP_SETS};
}

static bool add_part(GroupParser *groups, GroupSyntax *whole, GroupSyntax part) {
    const Parser *parser = groups->parser;
    Context *ctx = parser->arena->ctx;
    whole->set_count = whole->kind == GROUP_PRODUCT ? whole->set_count * part.set_count
                       : whole->kind == GROUP_CUBE  ? whole->set_count * 2
                                                    : whole->set_count + part.set_count;
    if (whole->set_count > LIMIT_GROUPING_SETS)
        return fail_at(ctx, parser->source, parser->token.offset, "GROUP BY is past the limit of %d grouping sets",
                       LIMIT_GROUPING_SETS);
    if (whole->kind == GROUP_PRODUCT && whole->part_count == LIMIT_COLUMNS)
        return fail_at(ctx, parser->source, parser->token.offset, "this list is past the limit of %d columns",
                       LIMIT_COLUMNS);
    if (++groups->parts > MOST_PARTS)
        return fail_at(ctx, parser->source, parser->token.offset,
                       "GROUP BY is past the limit of %d keys and lists in all its sets", MOST_PARTS);
    GroupSyntax *parts = arena_grow(parser->arena, whole->parts, whole->part_count, sizeof *parts);
    if (parts)
        parts[whole->part_count++] = part;
    whole->parts = parts;
    return parts != NULL;
}

// A row of values stands for its keys.
static bool take_keys(GroupParser *groups, const Syntax *syntax, GroupSyntax *part) {
    if (!syntax)
        return false;
    *part = group_of(syntax->kind == SYNTAX_ROW ? GROUP_PRODUCT : GROUP_KEY);
    if (syntax->kind == SYNTAX_ROW) {
        GroupSyntax inner;
        for (uint32_t i = 0; i < syntax->operand_count; i++)
            if (!take_keys(groups, syntax->operands[i], &inner) || !add_part(groups, part, inner))
                return false;
        return true;
    }
    Select *select = groups->select;
    const Syntax **keys = (const Syntax **)arena_grow(groups->parser->arena, (const void *)select->groups,
                                                      select->group_count, sizeof(Syntax *));
    part->key = select->group_count++;
    if (keys)
        keys[part->key] = syntax;
    select->groups = keys;
    return keys != NULL;
}

// One set: a key, a row of them, or ().
static bool parse_set(GroupParser *groups, GroupSyntax *part) {
    Parser *parser = groups->parser;
    if (!parser_at_words(parser, "(", ")"))
        return take_keys(groups, parse_expression(parser), part);
    *part = group_of(GROUP_PRODUCT);
    return parser_accept(parser, "(") && parser_accept(parser, ")");
}

// What follows ROLLUP, CUBE or GROUPING SETS.
static bool parse_parts(GroupParser *groups, GroupKind kind, GroupSyntax *whole) {
    Parser *parser = groups->parser;
    *whole = group_of(kind);
    if (!parser_expect(parser, "(") || !parser_enter(parser))
        return false;
    GroupSyntax part;
    do {
        if (!(kind == GROUP_SETS ? parse_part : parse_set)(groups, &part) || !add_part(groups, whole, part))
            return false;
    } while (parser_accept(parser, ",") && !token_is(&parser->token, ")"));
    parser_leave(parser);
    return parser_expect(parser, ")");
}

static bool parse_part(GroupParser *groups, GroupSyntax *part) {
    Parser *parser = groups->parser;
    const bool is_rollup = parser_at_words(parser, "ROLLUP", "(");
    const bool is_cube = parser_at_words(parser, "CUBE", "(");
    if (!is_rollup && !is_cube && !parser_at_words(parser, "GROUPING", "SETS"))
        return parse_set(groups, part);
    (void)parser_accept(parser, "GROUPING");
    parser_advance(parser);
    return parse_parts(groups, is_rollup ? GROUP_ROLLUP : is_cube ? GROUP_CUBE : GROUP_SETS, part);
}

// `a, b WITH ROLLUP` is ROLLUP (a, b).
static bool parse_suffix(GroupParser *groups, GroupSyntax *whole) {
    Parser *parser = groups->parser;
    const bool is_rollup = parser_at_words(parser, "WITH", "ROLLUP");
    if (whole->set_count > 1 || (!is_rollup && !parser_at_words(parser, "WITH", "CUBE")))
        return true;
    const GroupSyntax list = *whole;
    *whole = group_of(is_rollup ? GROUP_ROLLUP : GROUP_CUBE);
    for (uint32_t i = 0; i < list.part_count; i++)
        if (!add_part(groups, whole, list.parts[i]))
            return false;
    parser_advance(parser);
    parser_advance(parser);
    return true;
}

bool parse_groups(Parser *parser, Select *select) {
    if (!parser_expect(parser, "BY"))
        return false;
    select->group_by_all = parser_accept(parser, "ALL");
    if (select->group_by_all)
        return true;
    select->drops_equal_sets = parser_accept(parser, "DISTINCT");
    GroupParser groups = {parser, select, 0};
    GroupSyntax whole = group_of(GROUP_PRODUCT);
    GroupSyntax part;
    do {
        if (!parse_part(&groups, &part) || !add_part(&groups, &whole, part))
            return false;
    } while (parser_continues_list(parser));
    select->grouping = parse_suffix(&groups, &whole) ? arena_copy(parser->arena, &whole, sizeof whole) : NULL;
    return select->grouping != NULL;
}
