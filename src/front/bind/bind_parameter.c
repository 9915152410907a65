// The values of parameters. None is ever read as SQL, but for a number.
#include "base/digest.h"
#include "front/bind/bind_state.h"
#include "front/parse/parser.h"

static bool reads_as_number(Bytes text) {
    const size_t sign = text.size > 0 && (text.data[0] == '-' || text.data[0] == '+');
    const Token token = token_at(text, sign);
    return token.kind == TOKEN_NUMBER && token.text.size == text.size - sign;
}

static const Expr *string_constant(Arena *arena, Bytes text) {
    return expr_constant(arena, TYPE_STRING, (Value){.string = text});
}

static const Expr *refuse_value(Arena *arena, const Definition *parameter, const char *wanted) {
    record_failure(arena->ctx, STATUS_USAGE, "-D %s:%s takes %s, not '%.200s'", parameter->name, parameter->type,
                   wanted, parameter->value);
    return NULL;
}

static const Expr *bind_bytes(Arena *arena, const Definition *parameter) {
    const size_t size = strlen(parameter->value) / 2;
    char *bytes = arena_bytes(arena, size + 1);
    if (strspn(parameter->value, "0123456789abcdefABCDEF") != strlen(parameter->value) || parameter->value[2 * size])
        return refuse_value(arena, parameter, "two hexadecimal digits for each byte");
    for (size_t i = 0; bytes && i < size; i++)
        bytes[i] = (char)strtol((char[]){parameter->value[2 * i], parameter->value[2 * i + 1], '\0'}, NULL, 16);
    return bytes ? string_constant(arena, (Bytes){bytes, size}) : NULL;
}

static const Expr *bind_array(Arena *arena, const Definition *parameter, Type item) {
    char *rest = arena_copy(arena, parameter->value, strlen(parameter->value));
    const Expr **items = ARENA_NEW(arena, const Expr *, EXPR_MAX_ITEMS);
    uint32_t count = 0;
    for (; items && rest && count < EXPR_MAX_ITEMS; count++)
        items[count] = expr_convert(arena, string_constant(arena, bytes_of(strsep(&rest, ","))), item, CONVERT_CAST);
    if (rest)
        return refuse_value(arena, parameter, "at most 4,096 items");
    return failed(arena->ctx) ? NULL : expr_call(arena, OP_ARRAY, items, count);
}

static const Expr *bind_typed(Arena *arena, const Definition *parameter) {
    Type type;
    if (strcmp(parameter->type, "null") == 0)
        return *parameter->value ? refuse_value(arena, parameter, "no value")
                                 : expr_null(arena, scalar_type(TYPE_NULL));
    if (strcmp(parameter->type, "bytes") == 0)
        return bind_bytes(arena, parameter);
    if (strcmp(parameter->type, "timestamp") == 0)
        type = timestamp_type(UNIT_NONE);
    else if (strcmp(parameter->type, "interval") == 0)
        type = interval_type(UNIT_NONE);
    else if (!type_from_name(parameter->type, &type)) {
        record_failure(arena->ctx, STATUS_USAGE,
                       "-D %s:%s names no type; the types are string, bytes, bool, date, timestamp, interval, null, "
                       "numbers such as int64, and arrays such as float64[]",
                       parameter->name, parameter->type);
        return NULL;
    }
    if (type_is_list(type))
        return bind_array(arena, parameter, type_unnested(type));
    const Expr *text = string_constant(arena, bytes_of(parameter->value));
    return type.kind == TYPE_STRING ? text : expr_convert(arena, text, type, CONVERT_CAST);
}

const Expr *bind_parameter(const Binder *binder, const Syntax *syntax) {
    Binding *binding = binder->clause->block->place.binding;
    const Definition *parameter =
        catalog_find_parameter(binding->catalog, binder->source, syntax->offset, syntax->name);
    if (!parameter)
        return NULL;
    const Source source = {"-D", bytes_of(parameter->value)};
    binding->definitions = digest_add(binding->definitions, source.text);
    if (parameter->type) {
        binding->definitions = digest_add(binding->definitions, bytes_of(parameter->type));
        return bind_typed(binder->arena, parameter);
    }
    if (!reads_as_number(source.text))
        return string_constant(binder->arena, source.text);
    const Syntax *number = parse_lone_expression(binder->arena, &source);
    return number ? bind_expression(&(Binder){binder->arena, &source, binder->scope, NULL}, number) : NULL;
}
