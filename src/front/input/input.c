#include "front/input/input.h"

#include "formats/list.h"
#include "front/input/table_call.h"
#include "front/parse/parser.h"
#include "shuffle/comm.h"
#include "table/files/reference.h"
#include "table/format.h"

static bool add_type_rules(Arena *arena, StringList texts, TypeRules *rules) {
    TypeRules added;
    TypeRule *items = ARENA_NEW(arena, TypeRule, rules->count + texts.count);
    if (!items || !type_rules_parse(arena, texts.items, texts.count, &added))
        return false;
    for (uint32_t i = 0; i < rules->count + added.count; i++)
        items[i] = i < rules->count ? rules->items[i] : added.items[i - rules->count];
    *rules = (TypeRules){items, rules->count + added.count};
    return true;
}

static bool offer_for_call(Arena *arena, const TableCall *call, const TextWords *words, ReadOptions *options) {
    StringList names = {0};
    for (uint32_t i = 0; call->function == CALL_GRID && i < call->option_count; i++)
        if (!string_list_add(arena, &names, call->options[i].items->value.text))
            return false;
    return call->function == CALL_GRID         ? formats_offer_grid(arena, names, options)
           : call->function == CALL_ATTRIBUTES ? formats_offer_attributes(arena, options)
                                               : formats_offer_text(arena, words, options);
}

bool input_of_call(Arena *arena, const Source *source, const TableCall *call, ReadOptions *command, Input *input) {
    TextArguments arguments = {.words = formats_text_words(command)};
    for (uint32_t i = 0; i < command->null_rule_count; i++)
        if (!string_list_add(arena, &arguments.nulls, command->null_rules[i]))
            return false;
    ReadOptions *own = arena_copy(arena, command, sizeof *command);
    *input = (Input){table_call_spell(arena, call), call->file.text, command, own};
    if (!own || !input->name || (call->function == CALL_TEXT && !text_call_apply(arena, source, call, &arguments)))
        return false;
    own->null_rules = arguments.nulls.items;
    own->null_rule_count = arguments.nulls.count;
    own->null_rule_used = ARENA_NEW(arena, bool, arguments.nulls.count);
    if (own->null_rule_used && add_type_rules(arena, arguments.types, &own->type_rules) &&
        offer_for_call(arena, call, &arguments.words, own))
        return true;
    source_point(arena->ctx, source, call->file.offset);
    return false;
}

// text(1).csv, say, is rather a file that is missing.
static bool looks_like_call(const Parser *parser) {
    if (!parser_at_table_call(parser))
        return false;
    const Bytes text = parser->source->text;
    const Token argument = token_at(text, parser_peek(parser).offset + 1);
    return text.data[text.size - 1] == ')' || (argument.kind != TOKEN_END && strchr("'\"", argument.text.data[0]));
}

bool input_of_table(Arena *arena, const char *table, ReadOptions *command, Input *input) {
    Context *ctx = arena->ctx;
    const Source source = {"the table", bytes_of(table)};
    Parser parser;
    *input = (Input){table, table, command, NULL};
    if (!parser_start(&parser, arena, &source))
        return false;
    if (!looks_like_call(&parser) || format_holding(ctx, command, table))
        return true;
    uint64_t is_file = ctx->rank == 0 && reference_exists(ctx, table);
    if (!comm_max(ctx, &is_file, 1) || is_file)
        return !failed(ctx);
    TableCall call;
    parser.lone = true;
    if (!parse_table_call(&parser, &call))
        return false;
    if (parser.token.kind != TOKEN_END) {
        parser_unexpected(&parser, "the end of the table");
        return false;
    }
    const bool ok = input_of_call(arena, &source, &call, command, input);
    input->name = table;
    return ok;
}

// The command's rules may be meant for another table, so their use is only noted.
static bool settle_rules(Context *ctx, const Input *input) {
    const ReadOptions *own = input->own;
    ReadOptions *command = input->command;
    for (uint32_t i = 0; i < own->null_rule_count; i++) {
        if (i < command->null_rule_count)
            command->null_rule_used[i] |= own->null_rule_used[i];
        else if (!own->null_rule_used[i] && strncmp(own->null_rules[i], "*=", 2) != 0)
            return fail(ctx, STATUS_USAGE, "the null '%s' names no column of %s; `relmr ls` lists them",
                        own->null_rules[i], input->name);
    }
    for (uint32_t i = 0; i < own->type_rules.count; i++) {
        const TypeRule *rule = &own->type_rules.items[i];
        if (i < command->type_rules.count)
            command->type_rules.items[i].used |= rule->used;
        else if (rule->column && !rule->used)
            return fail(ctx, STATUS_USAGE, "a type is given for '%s', which is no column of %s; `relmr ls` lists them",
                        rule->column, input->name);
    }
    return true;
}

const Table *input_open(Arena *arena, const Input *input) {
    const Table *table = table_open(arena, input->reference, input_options(input));
    if (!table || !input->own)
        return table;
    Table *named = settle_rules(arena->ctx, input) ? arena_copy(arena, table, sizeof *table) : NULL;
    if (named)
        named->reference = arena_copy(arena, input->name, strlen(input->name));
    return named && named->reference ? named : NULL;
}

const Table *input_open_table(Arena *arena, const char *table, ReadOptions *command) {
    Input input;
    return input_of_table(arena, table, command, &input) ? input_open(arena, &input) : NULL;
}
