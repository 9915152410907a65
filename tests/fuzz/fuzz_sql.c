// A libFuzzer target: any bytes, as a job and as a lone expression, are parsed or get an error with its place.
#include "front/parse/parser.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool parse_job(Arena *arena, const Source *source) {
    Parser parser;
    if (!parser_start(&parser, arena, source))
        return false;
    while (parser_find_statement(&parser)) {
        arena_reset(arena);
        StatementSyntax statement;
        if (!parse_statement(&parser, &statement))
            return false;
        if (parser.nesting != 0 || statement.offset + statement.text.size > source->text.size)
            abort();
    }
    return true;
}

static void check_outcome(Context *ctx, bool parsed) {
    if (parsed == failed(ctx) ||
        (!parsed && (ctx->status != STATUS_USAGE || !strstr(ctx->message, "\n  in fuzz, line "))))
        abort();
    ctx->status = STATUS_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Context ctx;
    context_init(&ctx);
    Arena arena = {.ctx = &ctx};
    const Source source = {"fuzz", {(const char *)data, size}};
    check_outcome(&ctx, parse_job(&arena, &source));
    check_outcome(&ctx, parse_lone_expression(&arena, &source) != NULL);
    arena_free(&arena);
    context_free(&ctx);
    return 0;
}
