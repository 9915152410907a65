#include "table/listing/grid_calls.h"

#include "table/grid/arrays.h"
#include "table/listing/printing.h"

#include <assert.h>

// Without names, so short a second axis is that of a position or a velocity.
enum { LONGEST_VECTOR = 4, MOST_ARRAYS = 1024 };

static bool is_like_grid(const ArrayShape *shape) {
    const uint32_t rank = shape->rank - (shape->rank > 0 && shape->holds_characters);
    return rank > 2 || (rank == 2 && (shape->axes[1].name || shape->axes[1].extent > LONGEST_VECTOR));
}

// Such as "time 12 x lat 180 x 3".
static const char *shape_text(Arena *arena, const ArrayShape *shape) {
    const char *text = "";
    for (uint32_t i = 0; text && i < shape->rank - shape->holds_characters; i++) {
        const char *name = shape->axes[i].name;
        text = arena_printf(arena, "%s%s%s%s%llu", text, i ? " x " : "", name ? name : "", name ? " " : "",
                            (unsigned long long)shape->axes[i].extent);
    }
    return text;
}

// As a string in SQL has it.
static bool print_quoted(Context *ctx, Buffer *text, const char *raw) {
    bool ok = buffer_printf(ctx, text, "'");
    for (; ok && *raw; raw++)
        ok = print_text(ctx, text, (const char[]){*raw, *raw == '\'' ? '\'' : '\0', '\0'}, 0);
    return ok && buffer_printf(ctx, text, "'");
}

// Takes all arrays that have the shape of the first.
static bool print_call(Context *ctx, Buffer *text, const char *reference, const char **paths, const char **shapes,
                       uint32_t count) {
    const char *shape = shapes[0];
    assert(shape);
    bool ok = buffer_printf(ctx, text, "  As a grid of ") && print_text(ctx, text, shape, 0) &&
              buffer_printf(ctx, text, ": grid(") && print_quoted(ctx, text, reference);
    for (uint32_t i = 0; ok && i < count; i++) {
        if (!shapes[i] || strcmp(shapes[i], shape) != 0)
            continue;
        shapes[i] = NULL;
        ok = buffer_printf(ctx, text, ", ") && print_quoted(ctx, text, strrchr(paths[i], '/') + 1);
    }
    return ok && buffer_printf(ctx, text, ")\n");
}

// What cannot be read has been listed with its reason.
bool print_grid_calls(Context *ctx, Buffer *text, const TableFile *file, const char *path) {
    const ArrayFormat *format = file->format->arrays;
    Context trial = {.ranks = 1, .settings = ctx->settings, .budget = ctx->budget};
    Arena arena = {.ctx = &trial};
    StringList paths = {0};
    const char **shapes =
        format && format->find_arrays(&arena, file, path, &paths) ? ARENA_NEW(&arena, const char *, paths.count) : NULL;
    const uint32_t count = shapes ? (uint32_t)min_u64(paths.count, MOST_ARRAYS) : 0;
    for (uint32_t i = 0; i < count; i++) {
        ArrayShape shape;
        reading_step(ctx);
        shapes[i] = format->read_shape(&arena, file, paths.items[i], &shape) && is_like_grid(&shape)
                        ? shape_text(&arena, &shape)
                        : NULL;
        context_forgive(&trial);
    }
    const int group = count > 0 ? (int)(strrchr(paths.items[0], '/') - paths.items[0]) : 0;
    const char *reference = group > 0 ? arena_printf(&arena, "%s:%.*s", file->name, group, paths.items[0]) : file->name;
    bool ok = true;
    for (uint32_t i = 0; ok && reference && i < count; i++)
        ok = !shapes[i] || print_call(ctx, text, reference, paths.items + i, shapes + i, count - i);
    arena_free(&arena);
    return ok;
}
