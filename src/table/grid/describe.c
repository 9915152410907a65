// The first array of the most dimensions gives the grid its axes. Each other array must find all of its own among
// them: by the identity of the dimension, or else by its place or by a length that only one axis has.
#include "base/limits.h"
#include "base/names.h"
#include "table/files/pattern.h"
#include "table/grid/format.h"
#include "table/grid/grid.h"
#include "table/unique_names.h"

#include <fnmatch.h>

enum { ARRAYS_NAMED = 12 };

typedef struct {
    PieceDescription *description;
    Arena *arena;
    const TableFile *file; // in its own format
    StringList paths;      // of the chosen arrays
    ArrayShape *shapes;    // for each
    ArrayShape axes;       // of the grid
    const char *leader;    // the path of the array that gave them
    Grid *grid;
    GridColumn *columns;
} GridBuilder;

static const char *last_name(const char *path) {
    return strrchr(path, '/') + 1;
}

static bool choose_path(GridBuilder *builder, const char *path) {
    for (uint32_t i = 0; path && i < builder->paths.count; i++)
        if (strcmp(builder->paths.items[i], path) == 0)
            return true;
    return string_list_add(builder->arena, &builder->paths, path) &&
           (builder->paths.count <= LIMIT_COLUMNS ||
            fail(builder->arena->ctx, STATUS_FAILED, "a grid of %s would have more than %d arrays; name fewer",
                 builder->file->name, LIMIT_COLUMNS));
}

static bool refuse_name(const GridBuilder *builder, const char *wanted, const char *const *names, uint32_t count) {
    Arena *arena = builder->arena;
    const char *nearest = name_nearest(wanted, names, count);
    const char *advice = nearest ? arena_printf(arena, "did you mean '%s'?", nearest)
                         : count ? "it has"
                                 : "it holds none";
    for (uint32_t i = 0; advice && !nearest && i < min_u64(count, ARRAYS_NAMED); i++)
        advice = arena_printf(arena, "%s%s '%s'", advice, i ? "," : "", names[i]);
    return advice && fail(arena->ctx, STATUS_FAILED, "%s:%s has no array '%s'; %s%s", builder->file->name,
                          builder->description->path, wanted, advice,
                          !nearest && count > ARRAYS_NAMED ? " and more (see relmr ls)" : "");
}

// A name may lead into a subgroup, or start at the root.
static bool choose_by_name(GridBuilder *builder, const char *typed) {
    Arena *arena = builder->arena;
    const char *group = builder->description->path;
    const char *slash = strrchr(typed, '/');
    const char *wanted = slash ? slash + 1 : typed;
    if (slash)
        group = typed[0] == '/' ? arena_copy(arena, typed, max_u64(1, (uint64_t)(slash - typed)))
                                : arena_printf(arena, "%s/%.*s", group[1] ? group : "", (int)(slash - typed), typed);
    StringList found = {0};
    const char **names = group && builder->file->format->arrays->find_arrays(arena, builder->file, group, &found)
                             ? ARENA_NEW(arena, const char *, found.count)
                             : NULL;
    if (!names)
        return false;
    for (uint32_t i = 0; i < found.count; i++)
        names[i] = last_name(found.items[i]);
    size_t index = 0;
    if (name_find(wanted, names, found.count, &index) == NAME_FOUND)
        return choose_path(builder, found.items[index]);
    bool has_match = false;
    for (uint32_t i = 0; is_pattern(wanted) && i < found.count; i++)
        if (fnmatch(wanted, names[i], 0) == 0 && !(has_match = choose_path(builder, found.items[i])))
            return false;
    return has_match || refuse_name(builder, typed, names, found.count);
}

// Characters along a last axis are a string, unless another array makes that axis one of the grid's.
static uint32_t own_rank(const ArrayShape *shape) {
    return shape->rank - (shape->holds_characters && shape->rank > 1);
}

static bool find_axes(GridBuilder *builder) {
    Arena *arena = builder->arena;
    if (!(builder->shapes = ARENA_NEW(arena, ArrayShape, builder->paths.count)))
        return false;
    for (uint32_t i = 0; i < builder->paths.count; i++) {
        ArrayShape *shape = &builder->shapes[i];
        if (!builder->file->format->arrays->read_shape(arena, builder->file, builder->paths.items[i], shape))
            return false;
        if (own_rank(shape) > builder->axes.rank) {
            builder->axes = *shape;
            builder->axes.rank = own_rank(shape);
            builder->leader = builder->paths.items[i];
        }
    }
    return builder->leader ||
           fail(arena->ctx, STATUS_FAILED, "%s:%s holds no array; for single values, use attributes()",
                builder->file->name, builder->description->path);
}

static bool may_be_same(const ArrayAxis *a, const ArrayAxis *b) {
    return a->extent == b->extent && (!a->identity || !b->identity || strcmp(a->identity, b->identity) == 0);
}

// Finds the grid's axis for each of the first `rank` of an array.
static bool match_axes(const ArrayShape *grid, const ArrayShape *shape, uint32_t rank, uint64_t *axes) {
    bool is_in_place = rank == grid->rank;
    for (uint32_t i = 0; is_in_place && i < rank; axes[i] = i, i++)
        is_in_place = may_be_same(&shape->axes[i], &grid->axes[i]);
    bool is_taken[MOST_AXES] = {0};
    for (uint32_t i = 0; !is_in_place && i < rank; i++) {
        uint32_t matches = 0;
        for (uint32_t axis = 0; axis < grid->rank; axis++) {
            axes[i] = may_be_same(&shape->axes[i], &grid->axes[axis]) ? axis : axes[i];
            matches += may_be_same(&shape->axes[i], &grid->axes[axis]);
        }
        if (matches != 1 || is_taken[axes[i]])
            return false;
        is_taken[axes[i]] = true;
    }
    return true;
}

static const char *shape_text(Arena *arena, const ArrayShape *shape) {
    const char *text = "";
    for (uint32_t i = 0; text && i < shape->rank; i++) {
        const ArrayAxis *axis = &shape->axes[i];
        text = arena_printf(arena, "%s%s%s%s%llu", text, i ? ", " : "", axis->name ? axis->name : "",
                            axis->name ? " = " : "", (unsigned long long)axis->extent);
    }
    return text ? text : "";
}

// Fills in the next array and its column.
static bool add_array(GridBuilder *builder, const char *path, ArrayUse use) {
    PieceDescription *outer = builder->description;
    PieceDescription found = {.arena = outer->arena,
                              .options = outer->options,
                              .file = builder->file,
                              .path = path,
                              .other_files = outer->other_files};
    if (!builder->file->format->arrays->describe(&found, use))
        return false;
    outer->other_files = found.other_files;
    const uint32_t index = builder->grid->count++;
    PieceColumn *stored = schema_column(&found.schema, 0);
    builder->grid->arrays[index] = (GridArray){.path = path,
                                               .stored = stored,
                                               .stored_size = found.schema.column_size,
                                               .detail = found.detail,
                                               .length = found.lengths[0]};
    builder->columns[index] = (GridColumn){*stored, index};
    builder->columns[index].common.is_costly = use != ARRAY_OF_COORDINATES;
    stored->origin.attributes = (Bytes){0};
    return true;
}

static bool add_dimension(GridBuilder *builder, uint32_t index) {
    const ArrayAxis *axis = &builder->axes.axes[index];
    PieceColumn *column = &builder->columns[index].common;
    if (axis->coordinate && !add_array(builder, axis->coordinate, ARRAY_OF_COORDINATES))
        return false;
    if (!axis->coordinate || column->type.length > 0 || type_is_list(column->type)) {
        builder->grid->arrays[index] = (GridArray){.length = axis->extent};
        builder->columns[index] = (GridColumn){{.type = scalar_type(TYPE_INT64), .note = "an index"}, index};
    }
    builder->grid->count = index + 1;
    column->nullable |= builder->grid->arrays[index].length < axis->extent;
    column->name = axis->name ? axis->name : arena_printf(builder->arena, "i%u", index);
    return column->name != NULL;
}

static bool add_cells(GridBuilder *builder, const char *path, const ArrayShape *shape, bool is_named) {
    Arena *arena = builder->arena;
    for (uint32_t axis = 0; axis < builder->grid->rank; axis++)
        if (builder->grid->arrays[axis].path && strcmp(builder->grid->arrays[axis].path, path) == 0)
            return true;
    uint64_t *axes = ARENA_NEW(arena, uint64_t, shape->rank);
    uint64_t *chunks = ARENA_NEW(arena, uint64_t, shape->rank);
    if (!axes || !chunks)
        return false;
    const bool has_all = shape->rank <= builder->axes.rank && match_axes(&builder->axes, shape, shape->rank, axes);
    const uint32_t rank = has_all ? shape->rank : own_rank(shape);
    if (!is_named && (rank < builder->axes.rank || !match_axes(&builder->axes, shape, rank, axes)))
        return true;
    if (rank == 0 || !match_axes(&builder->axes, shape, rank, axes))
        return fail(
            arena->ctx, STATUS_FAILED,
            "%s: the dimensions of %s (%s) cannot be matched to those of %s (%s); give each a grid() of its own",
            builder->file->name, path, shape_text(arena, shape), builder->leader, shape_text(arena, &builder->axes));
    if (!add_array(builder, path, rank < shape->rank ? ARRAY_OF_STRINGS : ARRAY_OF_CELLS))
        return false;
    for (uint32_t i = 0; i < rank; i++)
        chunks[i] = shape->axes[i].chunk;
    GridArray *array = &builder->grid->arrays[builder->grid->count - 1];
    array->rank = rank;
    array->axes = axes;
    array->chunks = chunks;
    return true;
}

// An array keeps its name, where a dimension has the same.
static bool name_columns(const GridBuilder *builder) {
    const Grid *grid = builder->grid;
    const char **names = ARENA_NEW(builder->arena, const char *, grid->count);
    for (uint32_t i = 0; names && i < grid->count; i++)
        names[i] = builder->columns[(i + grid->rank) % grid->count].common.name;
    if (!names || !make_names_unique(builder->arena, names, grid->count))
        return false;
    for (uint32_t i = 0; i < grid->count; i++)
        builder->columns[(i + grid->rank) % grid->count].common.name = names[i];
    return true;
}

static bool hand_over(const GridBuilder *builder, uint64_t *extents) {
    PieceDescription *description = builder->description;
    Grid *grid = description->detail = builder->grid;
    uint64_t *lengths = ARENA_NEW(builder->arena, uint64_t, grid->count);
    int64_t cells = 1;
    for (uint32_t axis = 0; axis < grid->rank; axis++)
        if (__builtin_mul_overflow(cells, extents[axis] = builder->axes.axes[axis].extent, &cells))
            return fail(builder->arena->ctx, STATUS_FAILED, "%s:%s has more than 2^63 cells", builder->file->name,
                        builder->leader);
    for (uint32_t i = 0; lengths && i < grid->count; i++)
        lengths[i] = (uint64_t)cells;
    description->lengths = lengths;
    description->schema = (PieceSchema){.format = &grid_input_format,
                                        .layout = "grid",
                                        .columns = builder->columns,
                                        .column_size = sizeof(GridColumn),
                                        .count = grid->count};
    description->resists_sampling = true;
    return lengths && name_columns(builder) && grid_choose_tile(builder->arena, grid);
}

bool grid_describe(PieceDescription *description, StringList names) {
    Arena *arena = description->arena;
    const TableFile *file = description->file->handle;
    GridBuilder builder = {.description = description, .arena = arena, .file = file};
    bool ok = names.count > 0 || file->format->arrays->find_arrays(arena, file, description->path, &builder.paths);
    for (uint32_t i = 0; ok && i < names.count; i++)
        ok = choose_by_name(&builder, names.items[i]);
    if (!ok || !find_axes(&builder))
        return false;
    const size_t most = (size_t)builder.axes.rank + builder.paths.count;
    uint64_t *extents = ARENA_NEW(arena, uint64_t, builder.axes.rank);
    const Grid grid = {.format = file->format,
                       .rank = builder.axes.rank,
                       .extents = extents,
                       .arrays = ARENA_NEW(arena, GridArray, most)};
    builder.grid = arena_copy(arena, &grid, sizeof grid);
    builder.columns = ARENA_NEW(arena, GridColumn, most);
    ok = extents && grid.arrays && builder.grid && builder.columns;
    for (uint32_t axis = 0; ok && axis < grid.rank; axis++)
        ok = add_dimension(&builder, axis);
    for (uint32_t i = 0; ok && i < builder.paths.count; i++)
        ok = add_cells(&builder, builder.paths.items[i], &builder.shapes[i], names.count > 0);
    return ok && hand_over(&builder, extents);
}
