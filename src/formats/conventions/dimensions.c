#include "formats/conventions/dimensions.h"

// The columns along one dimension.
typedef struct {
    const ColumnAlong *first;
    uint32_t count;
    uint32_t plain;
} Dimension;

static int compare_columns(const void *left, const void *right) {
    return strcmp(((const ColumnAlong *)left)->dimension, ((const ColumnAlong *)right)->dimension);
}

// By length, and then those with most columns first.
static int compare_dimensions(const void *left, const void *right) {
    const Dimension *a = left;
    const Dimension *b = right;
    if (a->first->length != b->first->length)
        return a->first->length > b->first->length ? 1 : -1;
    return a->plain != b->plain ? (a->plain < b->plain ? 1 : -1) : compare_columns(a->first, b->first);
}

bool keep_dimensions_apart(Arena *arena, ColumnAlong *columns, uint32_t count, const char **warning) {
    Dimension *dimensions = ARENA_NEW(arena, Dimension, count);
    if (!dimensions || count == 0)
        return dimensions != NULL;
    qsort(columns, count, sizeof *columns, compare_columns);
    uint32_t found = 0;
    uint32_t in_use = 0;
    for (const ColumnAlong *along = columns; along < columns + count; along++) {
        if (along == columns || compare_columns(along - 1, along) != 0)
            dimensions[found++].first = along;
        dimensions[found - 1].count++;
        in_use += along->column->role == COLUMN_PLAIN && dimensions[found - 1].plain++ == 0;
    }
    qsort(dimensions, found, sizeof *dimensions, compare_dimensions);
    for (const Dimension *own = dimensions; own < dimensions + found; own++) {
        const uint64_t length = own->first->length;
        const bool is_first = own == dimensions || own[-1].first->length != length;
        const bool has_twin = !is_first || (own + 1 < dimensions + found && own[1].first->length == length);
        for (const ColumnAlong *along = own->first; along < own->first + own->count; along++) {
            PieceColumn *column = along->column;
            column->dimension = has_twin && length > 0 ? along->dimension : NULL;
            if (in_use > 1)
                column->note = arena_printf(arena, "%s%salong %s", column->note ? column->note : "",
                                            column->note ? ", " : "", along->dimension);
            if (!is_first && column->role == COLUMN_PLAIN) {
                column->role = COLUMN_NESTED;
                *warning = "several of its dimensions have one length, so * takes the variables along only one of "
                           "them; relmr ls FILE:PATH shows the rest";
            }
        }
    }
    return !failed(arena->ctx);
}
