// pandas' fixed format. A frame has its labels in axis0, its index in axis1, and for each type a matrix blockN_values
// whose columns blockN_items names. A series has `index` and `values`. Each of the axes and items is one dataset, or
// for a MultiIndex the datasets KEY_levelN and KEY_labelN, which are labels and codes. Any of them that holds objects
// is a pickle.
#include "base/limits.h"
#include "formats/hdf5/column/whole_column.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/pandas/pandas.h"
#include "formats/hdf5/layout/pandas/pandas_objects.h"
#include "types/time_text.h"

typedef struct {
    Description *description;
    Arena *arena;
    hid_t group;
    const char *encoding;
} Frame;

// What the attributes of one dataset say.
typedef struct {
    const char *name; // of an index; or NULL
    PandasType type;
    const char *empty_type; // of an array with no items, for which a placeholder may stand
    bool is_pickled;
    bool holds_strings; // by the word of pandas, which gives it for the dtypes str and string
    bool is_by_row;
} Marks;

static Marks read_marks(const Frame *frame, const char *link) {
    Arena *arena = frame->arena;
    const hid_t dataset = link ? H5Oopen(frame->group, link, H5P_DEFAULT) : H5I_INVALID_HID;
    const char *kind = attribute_text(arena, dataset, "kind");
    const char *value_type = attribute_text(arena, dataset, "value_type");
    const Pickle *zone = pandas_attribute(arena, dataset, "tz");
    const hid_t space = H5Dget_space(dataset);
    const bool is_transposed = attribute_integer(arena, dataset, "transposed", 1) != 0;
    Marks marks = {
        .name = pandas_label(arena, pandas_attribute(arena, dataset, "name")),
        .type = {kind ? kind : value_type, zone && zone->kind != PICKLE_NONE, NULL, frame->encoding},
        .is_pickled = has_attribute_named(dataset, "PSEUDOATOM"),
        .holds_strings = value_type && strncmp(value_type, "str", strlen("str")) == 0,
        .is_by_row = is_transposed || H5Sget_simple_extent_ndims(space) == 1,
    };
    // pandas transposes every matrix but an empty one.
    if (has_attribute_named(dataset, "shape") ||
        (!is_transposed && (marks.is_pickled || H5Sget_simple_extent_npoints(space) == 0)))
        marks.empty_type = value_type ? value_type : "";
    if (attribute_is(arena, dataset, "index_class", "period"))
        marks.type.dtype = pandas_period(arena, pandas_attribute(arena, dataset, "freq"));
    hdf5_release(space);
    hdf5_release(dataset);
    return marks;
}

static TypeKind kind_of_dtype(const char *dtype) {
    for (TypeKind kind = TYPE_BOOL; kind <= TYPE_FLOAT64; kind++)
        if (kind != TYPE_INT128 && strcmp(dtype, kind_name(kind)) == 0)
            return kind;
    return strstr(dtype, "time") ? TYPE_INT64 : TYPE_STRING;
}

static Part read_vector(const Frame *frame, const char *link, Marks marks) {
    if (!link)
        return part_unreadable(NULL);
    if (marks.is_pickled && !marks.empty_type) {
        const Part *objects = pandas_object_parts(frame->description, frame->group, link, 1, marks.holds_strings);
        return objects ? *objects : part_unreadable(NULL);
    }
    Part part = marks.empty_type ? (Part){{.common.type = scalar_type(kind_of_dtype(marks.empty_type))}, 0}
                                 : part_inside(frame->description, frame->group, "", link);
    pandas_interpret(frame->description, marks.type, &part);
    return part;
}

// 0 where the axis is not a MultiIndex, and negative after a failure.
static int64_t count_levels(const Frame *frame, const char *key) {
    Arena *arena = frame->arena;
    if (!attribute_is(arena, frame->group, arena_printf(arena, "%s_variety", key), "multi"))
        return 0;
    const int64_t levels = attribute_integer(arena, frame->group, arena_printf(arena, "%s_nlevels", key), 0);
    if (levels > 0 && levels <= PANDAS_MOST_LEVELS)
        return levels;
    (void)refuse_layout(frame->description, "a MultiIndex does not have from 1 to 64 levels");
    return -1;
}

// One level of an axis, or all of it for a negative `level`. Without `name`, it is wanted as the names of columns.
static Part read_level(const Frame *frame, const char *key, int64_t level, const char **name) {
    const char *link = level < 0 ? key : arena_printf(frame->arena, "%s_level%lld", key, (long long)level);
    Marks marks = read_marks(frame, link);
    if (name)
        *name = marks.name;
    const Part labels = link && !name && marks.is_pickled && !marks.empty_type
                            ? pandas_object_names(frame->description, frame->group, link)
                            : read_vector(frame, link, marks);
    if (level < 0)
        return labels;
    link = arena_printf(frame->arena, "%s_label%lld", key, (long long)level);
    Part codes = read_vector(frame, link, read_marks(frame, link));
    part_null_integer(frame->description, &codes, -1);
    return part_of_categories(frame->description, &codes, &labels);
}

static bool add_index(const Frame *frame, const char *key) {
    const int64_t levels = count_levels(frame, key);
    for (int64_t level = levels == 0 ? -1 : 0; level < levels; level++) {
        const char *name = NULL;
        Part index = read_level(frame, key, level, &name);
        if (level < 0)
            part_null_text(&index, "nan");
        if (!pandas_add_index(frame->description, name, level, &index))
            return false;
    }
    return levels >= 0 && pandas_finish(frame->description, (uint32_t)max_u64((uint64_t)levels, 1));
}

static const char *label_text(Arena *arena, const PieceColumn *column, const WholeColumn *labels, uint64_t index) {
    const void *value = labels->values.data + index * kind_size(column->type.kind);
    if (labels->nulls.data[index])
        return "nan";
    if (column->type.kind == TYPE_STRING)
        return arena_printf(arena, "%s", ((const Bytes *)value)->data);
    Type type = column->type;
    int64_t time = 0;
    if (column_is_coded(column)) {
        const Type decoded = time_coding_type(&column->coding, type);
        const TimeDecoder decoder = time_decoder(&column->coding, type.kind, decoded.unit);
        if (time_decode_usual(&decoder, value, 1, &time)) {
            type = decoded;
            value = time_decoder_is_idle(&decoder) ? value : &time;
        }
    }
    char text[VALUE_TEXT_BYTES];
    (void)value_text(type, value, 0, text);
    return arena_printf(arena, "%s", text);
}

// Adds a level's labels to `names`, or starts them with it. Returns why that cannot be done, or NULL.
static const char *join_level(const Frame *frame, const Part *level, bool is_first, StringList *names) {
    const Description *description = frame->description;
    WholeColumn labels = {0};
    if (level->column.common.problem)
        return level->column.common.problem;
    if (!is_first && level->length != names->count)
        return "their levels differ in length";
    // A label that is no name, such as a tuple among strings, spoils only the columns of its block.
    Context trial = {.ranks = 1, .settings = frame->arena->ctx->settings, .budget = frame->arena->ctx->budget};
    bool ok =
        whole_column_load(&trial, description->file, description->path, &level->column, LIMIT_VALUE_BYTES, &labels);
    for (uint32_t i = 0; ok && i < labels.count && (is_first || i < names->count); i++) {
        const char *text = label_text(frame->arena, &level->column.common, &labels, i);
        ok = text && (is_first ? string_list_add(frame->arena, names, text)
                               : (names->items[i] = pandas_join_levels(frame->arena, names->items[i], text)) != NULL);
    }
    whole_column_free(&labels);
    return failed(&trial) ? arena_printf(frame->arena, "%s", trial.message) : NULL;
}

// Returns why the labels of an axis cannot be read, or NULL; check the context too.
static const char *read_names(const Frame *frame, const char *key, StringList *names) {
    const int64_t levels = count_levels(frame, key);
    const char *problem = NULL;
    for (int64_t level = levels == 0 ? -1 : 0; level < levels && !problem && !failed(frame->arena->ctx); level++) {
        const Part part = read_level(frame, key, level, NULL);
        problem = join_level(frame, &part, level <= 0, names);
    }
    return problem;
}

// Counts the blocks whose labels cannot be read.
static bool add_block(const Frame *frame, int64_t number, int64_t *nameless_blocks) {
    Description *description = frame->description;
    const char *items = arena_printf(frame->arena, "block%lld_items", (long long)number);
    const char *suffix = arena_printf(frame->arena, "/block%lld_values", (long long)number);
    if (!items || !suffix)
        return false;
    if (!link_exists(frame->group, suffix + 1))
        return refuse_layout(description, arena_printf(frame->arena, "%s is missing", suffix + 1));
    StringList names = {0};
    const char *problem = read_names(frame, items, &names);
    if (problem) {
        const Part nameless = part_unreadable(
            arena_printf(frame->arena, "it holds columns whose labels, %s, cannot be read: %s", items, problem));
        ++*nameless_blocks;
        return add_part(description, suffix + 1, &nameless);
    }
    const Marks marks = read_marks(frame, suffix + 1);
    if (failed(frame->arena->ctx))
        return false;
    if (!marks.empty_type && !marks.is_pickled && marks.is_by_row)
        return pandas_add_block(description, frame->group, (WantedDataset){.suffix = suffix}, &names, marks.type);
    const Part *objects =
        marks.is_pickled && !marks.empty_type
            ? pandas_object_parts(description, frame->group, suffix + 1, names.count, marks.holds_strings)
            : NULL;
    const Part without_values = marks.empty_type
                                    ? read_vector(frame, suffix + 1, marks)
                                    : part_unreadable("its block is stored by column, which pandas does not do");
    for (uint32_t i = 0; i < names.count; i++)
        if (!add_part(description, names.items[i], objects ? &objects[i] : &without_values))
            return false;
    return true;
}

static bool describe_frame(const Frame *frame) {
    const int64_t blocks = attribute_integer(frame->arena, frame->group, "nblocks", -1);
    if (blocks < 0)
        return refuse_layout(frame->description, "its attribute nblocks is not a count");
    int64_t nameless_blocks = 0;
    for (int64_t i = 0; i < blocks; i++)
        if (!add_block(frame, i, &nameless_blocks))
            return false;
    StringList order = {0};
    const char *problem = read_names(frame, "axis0", &order);
    if (problem && nameless_blocks == 0)
        return refuse_layout(frame->description,
                             arena_printf(frame->arena, "the labels of its columns cannot be read: %s", problem));
    return !failed(frame->arena->ctx) && (problem || pandas_arrange(frame->description, &order)) &&
           add_index(frame, "axis1");
}

static bool describe_series(const Frame *frame) {
    const char *name = pandas_label(frame->arena, pandas_attribute(frame->arena, frame->group, "name"));
    const Part values = read_vector(frame, "values", read_marks(frame, "values"));
    return add_part(frame->description, name ? name : "values", &values) && add_index(frame, "index");
}

static bool recognise(Arena *arena, hid_t group) {
    return attribute_is(arena, group, "pandas_type", "frame") || attribute_is(arena, group, "pandas_type", "series");
}

static bool describe(Description *description, hid_t group) {
    Arena *arena = description->arena;
    const Frame frame = {description, arena, group, pickle_text(pandas_attribute(arena, group, "encoding"))};
    return attribute_is(arena, group, "pandas_type", "frame") ? describe_frame(&frame) : describe_series(&frame);
}

const TableLayout pandas_fixed_layout = {"pandas fixed format", H5I_GROUP, recognise, describe, pandas_classify};
