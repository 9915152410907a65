// Expressions as SQL.
#include "base/utf8.h"
#include "expr/operators.h"
#include "types/time_text.h"

#include <ctype.h>

enum { LONGEST_TEXT = 500 };

typedef struct {
    char text[LONGEST_TEXT];
    size_t size;
    bool cut;
    bool qualifies;
} Writer;

static void put_bytes(Writer *writer, Bytes bytes) {
    if (writer->cut)
        return;
    const size_t size = min_u64(bytes.size, LONGEST_TEXT - writer->size);
    memcpy(writer->text + writer->size, bytes.data, size);
    writer->size += size;
    writer->cut = size < bytes.size;
    // Leave no part of a character behind.
    for (bool split = writer->cut && utf8_continues(bytes.data[size]); split && writer->size;)
        split = utf8_continues(writer->text[--writer->size]);
}

static void put(Writer *writer, const char *text) {
    put_bytes(writer, bytes_of(text));
}

static void put_quoted(Writer *writer, Bytes text, const char *quote) {
    put(writer, quote);
    for (size_t i = 0; i < text.size && !writer->cut; i++) {
        put_bytes(writer, (Bytes){text.data[i] ? &text.data[i] : " ", 1});
        if (text.data[i] == *quote)
            put(writer, quote);
    }
    put(writer, quote);
}

static void put_name(Writer *writer, const char *name) {
    bool plain = *name && !isdigit((unsigned char)*name);
    for (const char *c = name; *c; c++)
        plain &= isalnum((unsigned char)*c) || *c == '_';
    if (plain)
        put(writer, name);
    else
        put_quoted(writer, bytes_of(name), "\"");
}

static void put_items(Writer *writer, List list, TypeKind item) {
    enum { SHOWN = 8 };
    char text[SHOWN * (VALUE_TEXT_BYTES + 2)];
    const List first = {list.items, min_u64(list.count, SHOWN), list.nulls};
    put_bytes(writer, (Bytes){text, list_text(first, item, item, text) - 1});
    put(writer, list.count > SHOWN ? ", ...]" : "]");
}

static void put_constant(Writer *writer, const Expr *constant) {
    if (constant->is_null) {
        put(writer, "NULL");
    } else if (type_is_list(constant->type)) {
        put_items(writer, list_view(constant->value.string, constant->type.item), constant->type.item);
    } else if (constant->type.kind == TYPE_STRING) {
        put_quoted(writer, constant->value.string, "'");
    } else {
        Cell cell;
        static const char *const keywords[] = {[MEANING_PLAIN] = "",
                                               [MEANING_DATE] = "DATE '",
                                               [MEANING_TIMESTAMP] = "TIMESTAMP '",
                                               [MEANING_INTERVAL] = "INTERVAL '"};
        char text[VALUE_TEXT_BYTES];
        value_text(constant->type, operand_of_constant(constant, &cell).values, 0, text);
        put(writer, keywords[constant->type.meaning]);
        put(writer, text);
        put(writer, type_is_time(constant->type) ? "'" : "");
    }
}

static void put_expr(Writer *writer, const Expr *expr, bool nested);

static void put_list(Writer *writer, const Expr *expr, uint32_t first, const char *brackets) {
    put_bytes(writer, (Bytes){brackets, 1});
    for (uint32_t i = first; i < expr->operand_count && !writer->cut; i++) {
        put(writer, i > first ? ", " : "");
        put_expr(writer, expr->operands[i], false);
    }
    put(writer, brackets + 1);
}

static void put_case(Writer *writer, const Expr *expr) {
    put(writer, "CASE");
    for (uint32_t i = 0; i < expr->operand_count && !writer->cut; i++) {
        put(writer, i % 2 ? " THEN " : i + 1 < expr->operand_count ? " WHEN " : " ELSE ");
        put_expr(writer, expr->operands[i], false);
    }
    put(writer, " END");
}

static void put_symbol(Writer *writer, const char *symbol) {
    put(writer, " ");
    put(writer, symbol);
    put(writer, " ");
}

// What follows the first operand.
static void put_operator(Writer *writer, const Expr *expr, const OperatorInfo *info) {
    switch (info->notation) {
    case NOTATION_POSTFIX:
        put(writer, " ");
        put(writer, info->symbol);
        break;
    case NOTATION_LIST:
        put_symbol(writer, info->symbol);
        put_list(writer, expr, 1, "()");
        break;
    case NOTATION_TYPE:
        put_symbol(writer, info->symbol);
        put(writer, type_name(expr->operands[1]->type).text);
        break;
    default:
        for (uint32_t i = 1; i < expr->operand_count && !writer->cut; i++) {
            put_symbol(writer, i == 2 && info->notation == NOTATION_PATTERN ? "ESCAPE" : info->symbol);
            put_expr(writer, expr->operands[i], true);
        }
    }
}

static void put_call(Writer *writer, const Expr *expr, bool nested) {
    const OperatorInfo *info = operator_info(expr->op);
    switch (info->notation) {
    case NOTATION_FUNCTION:
        put(writer, info->names[0]);
        put_list(writer, expr, 0, "()");
        break;
    case NOTATION_CASE: put_case(writer, expr); break;
    case NOTATION_ARRAY: put_list(writer, expr, 0, "[]"); break;
    case NOTATION_DECIMAL:
        put(writer, info->symbol);
        put(writer, "(");
        put_expr(writer, expr->operands[0], false);
        put(writer, " AS DECIMAL");
        put_list(writer, expr, 1, "()");
        put(writer, ")");
        break;
    case NOTATION_SUBSCRIPT:
        put_expr(writer, expr->operands[0], true);
        put(writer, "[");
        put_expr(writer, expr->operands[1], false);
        put(writer, "]");
        break;
    default:
        put(writer, nested ? "(" : "");
        if (info->notation == NOTATION_PREFIX) {
            put(writer, info->symbol);
            put(writer, isalpha((unsigned char)*info->symbol) ? " " : "");
        }
        put_expr(writer, expr->operands[0], true);
        put_operator(writer, expr, info);
        put(writer, nested ? ")" : "");
    }
}

static void put_expr(Writer *writer, const Expr *expr, bool nested) {
    while (expr->kind == EXPR_CONVERT && (expr->is_implicit || !mode_is_cast(expr->mode)))
        expr = expr->operands[0];
    if (writer->cut)
        return;
    switch (expr->kind) {
    case EXPR_COLUMN:
        if (writer->qualifies && expr->qualifier) {
            put_name(writer, expr->qualifier);
            put(writer, ".");
        }
        put_name(writer, expr->name ? expr->name : "");
        break;
    case EXPR_CONSTANT: put_constant(writer, expr); break;
    case EXPR_CALL: put_call(writer, expr, nested); break;
    case EXPR_CONVERT:
        put(writer, expr->mode == CONVERT_TRY ? "TRY_CAST(" : "CAST(");
        put_expr(writer, expr->operands[0], false);
        put(writer, " AS ");
        put(writer, type_name(expr->type).text);
        put(writer, ")");
    }
}

static const char *spell(Arena *arena, const Expr *expr, bool qualifies) {
    if (!expr)
        return NULL;
    Writer writer = {.qualifies = qualifies};
    put_expr(&writer, expr, false);
    return arena_printf(arena, "%.*s%s", (int)writer.size, writer.text, writer.cut ? "..." : "");
}

const char *expr_text(Arena *arena, const Expr *expr) {
    return spell(arena, expr, false);
}

const char *expr_qualified_text(Arena *arena, const Expr *expr) {
    return spell(arena, expr, true);
}
