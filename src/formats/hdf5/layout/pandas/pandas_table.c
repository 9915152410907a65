// pandas' table format: one compound, `table`. Its members are the index, and those that values_cols lists, each of
// which holds the columns that its attribute MEMBER_kind names. A category's labels are a series in meta/MEMBER/meta.
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/ordered.h"
#include "formats/hdf5/layout/pandas/pandas.h"

#define TABLE "table"

typedef struct {
    Description *description;
    Arena *arena;
    hid_t group;
    hid_t table;
    const Pickle *info; // a dictionary for each member
    const char *missing_text;
    const char *encoding;
} Frame;

static const Pickle *member_attribute(const Frame *frame, const char *member, const char *name) {
    return pandas_attribute(frame->arena, frame->table, arena_printf(frame->arena, "%s_%s", member, name));
}

// NULL where it is absent or None.
static const Pickle *member_info(const Frame *frame, const char *member, const char *key) {
    const Pickle *value = pickle_find(pickle_find(frame->info, member), key);
    return value && value->kind != PICKLE_NONE ? value : NULL;
}

// False where it is not a list of labels that can be names.
static bool read_names(Arena *arena, const Pickle *list, StringList *names) {
    bool ok = list && list->kind == PICKLE_LIST;
    for (uint32_t i = 0; ok && i < list->count; i++)
        ok = string_list_add(arena, names, pandas_label(arena, list->items[i]));
    return ok;
}

static Part read_categories(const Frame *frame, const char *member) {
    const char *suffix = arena_printf(frame->arena, "/meta/%s/meta/" TABLE, member);
    // pandas writes no series for a category without labels.
    if (suffix && !link_exists(frame->group, suffix + 1))
        return (Part){{.common.type = scalar_type(TYPE_STRING)}, 0};
    Part labels = part_placed(frame->description, frame->group, (WantedDataset){.suffix = suffix, .member = "values"});
    const hid_t table = suffix ? H5Oopen(frame->group, suffix + 1, H5P_DEFAULT) : H5I_INVALID_HID;
    const PandasType type = {.dtype = attribute_text(frame->arena, table, "values_dtype"), .encoding = frame->encoding};
    hdf5_release(table);
    pandas_interpret(frame->description, type, &labels);
    return labels;
}

static bool add_member(const Frame *frame, const char *member) {
    Description *description = frame->description;
    StringList names = {0};
    if (!read_names(frame->arena, member_attribute(frame, member, "kind"), &names)) {
        const Part nameless = part_unreadable(
            "it holds columns whose labels are not a pickled list of strings, numbers or tuples of them");
        return add_part(description, member, &nameless);
    }
    const PandasType type = {pickle_text(member_attribute(frame, member, "dtype")),
                             member_info(frame, member, "tz") != NULL, frame->missing_text, frame->encoding};
    const uint32_t first = description->count;
    if (!pandas_add_block(description, frame->group, (WantedDataset){.suffix = "/" TABLE, .member = member}, &names,
                          type))
        return false;
    const char *meta = pickle_text(member_attribute(frame, member, "meta"));
    if (!meta || strcmp(meta, "category") != 0)
        return true;
    const Part labels = read_categories(frame, member);
    const char *ordered = pickle_scalar_name(frame->arena, member_info(frame, member, "ordered"));
    for (uint32_t i = first; i < description->count; i++) {
        Part codes = {description->columns[i], description->lengths[i]};
        const char *name = codes.column.common.name;
        part_null_integer(description, &codes, -1);
        Part part = part_of_categories(description, &codes, &labels);
        if (ordered && strcmp(ordered, "True") == 0)
            part_order_by_labels(description, &part, labels.length);
        description->columns[i] = part.column;
        description->columns[i].common.name = name;
    }
    return !failed(frame->arena->ctx);
}

static bool add_index(const Frame *frame, const char *member) {
    Part index = part_placed(frame->description, frame->group, (WantedDataset){.suffix = "/" TABLE, .member = member});
    PandasType type = {pickle_text(member_attribute(frame, member, "kind")), member_info(frame, member, "tz") != NULL,
                       "nan", frame->encoding};
    const Pickle *frequency = member_info(frame, member, "freq");
    if (frequency && type.dtype && strcmp(type.dtype, "integer") == 0)
        type.dtype = pandas_period(frame->arena, frequency);
    pandas_interpret(frame->description, type, &index);
    return pandas_add_index(frame->description, pandas_label(frame->arena, member_info(frame, member, "index_name")),
                            -1, &index);
}

static bool describe_frame(const Frame *frame) {
    Arena *arena = frame->arena;
    const Pickle *index = pickle_item(pandas_attribute(arena, frame->group, "index_cols"), 0); // (axis, member)
    const char *axis = pickle_scalar_name(arena, pickle_item(index, 0));
    const char *index_member = pickle_text(pickle_item(index, 1));
    StringList members = {0};
    if (!axis || !index_member || !read_names(arena, pandas_attribute(arena, frame->group, "values_cols"), &members))
        return refuse_layout(frame->description,
                             "the pickles in its attributes index_cols and values_cols are damaged");
    if (strcmp(axis, "0") != 0)
        return refuse_layout(frame->description, "it is stored transposed; write it without `axes`");
    for (uint32_t i = 0; i < members.count; i++)
        if (!add_member(frame, members.items[i]))
            return false;
    StringList order = {0};
    const Pickle *labels = pickle_item(pickle_item(pandas_attribute(arena, frame->group, "non_index_axes"), 0), 1);
    if (read_names(arena, labels, &order) && !pandas_arrange(frame->description, &order))
        return false;
    // The levels of a MultiIndex are among the columns, and the stored index only numbers the rows.
    const Pickle *levels = pandas_attribute(arena, frame->group, "levels");
    if (levels && levels->kind == PICKLE_LIST)
        return pandas_finish(frame->description, 0);
    return add_index(frame, index_member) && pandas_finish(frame->description, 1);
}

static bool recognise(Arena *arena, hid_t group) {
    return attribute_is(arena, group, "pandas_type", "frame_table") ||
           attribute_is(arena, group, "pandas_type", "series_table");
}

static bool describe(Description *description, hid_t group) {
    Arena *arena = description->arena;
    const hid_t table = H5Oopen(group, TABLE, H5P_DEFAULT);
    if (table < 0)
        return refuse_layout(description, arena_printf(arena, "its table cannot be opened: %s",
                                                       link_fault(arena, group, TABLE).problem));
    const char *missing_text = pickle_text(pandas_attribute(arena, group, "nan_rep"));
    const Frame frame = {.description = description,
                         .arena = arena,
                         .group = group,
                         .table = table,
                         .info = pandas_attribute(arena, group, "info"),
                         .missing_text = missing_text ? missing_text : "nan",
                         .encoding = pickle_text(pandas_attribute(arena, group, "encoding"))};
    const bool ok = frame.info && frame.info->kind != PICKLE_DICTIONARY
                        ? refuse_layout(description, "the pickle in its attribute info is damaged")
                        : describe_frame(&frame);
    hdf5_release(table);
    return ok;
}

const TableLayout pandas_table_layout = {"pandas table format", H5I_GROUP, recognise, describe, pandas_classify};
