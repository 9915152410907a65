#include "base/context.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void context_init(Context *ctx) {
    *ctx = (Context){.ranks = 1, .settings = settings_default(), .budget = UINT64_MAX};
    ctx->meter.phase_start = ctx->meter.last_report = clock_seconds();
}

void context_free(Context *ctx) {
    page_pool_trim(&ctx->pages, 0);
    tdestroy(ctx->scales, free);
    ctx->scales = NULL;
    if (ctx->spool)
        (void)fclose(ctx->spool);
    ctx->spool = NULL;
}

void record_failure(Context *ctx, Status status, const char *format, ...) {
    if (failed(ctx))
        return;
    ctx->status = status;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(ctx->message, sizeof ctx->message, format, arguments);
    va_end(arguments);
}

__attribute__((format(printf, 3, 0))) static void notify(const Context *ctx, NoticeKind kind, const char *format,
                                                         va_list arguments) {
    if (ctx->rank != 0 || !ctx->notice)
        return;
    char text[MESSAGE_BYTES];
    (void)vsnprintf(text, sizeof text, format, arguments);
    ctx->notice(ctx->listener, kind, text);
}

void warning(Context *ctx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    notify(ctx, NOTICE_WARNING, format, arguments);
    va_end(arguments);
}

void progress_line(Context *ctx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    notify(ctx, NOTICE_PROGRESS, format, arguments);
    va_end(arguments);
}
