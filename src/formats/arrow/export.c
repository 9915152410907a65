// A consumer may move a child out of its parent, so each node of a schema owns one block of its own.
#include "formats/arrow/export.h"

#include "base/utf8.h"
#include "formats/arrow/metadata.h"
#include "types/scale.h"

static bool is_written(Holding holding) {
    return holding == HELD_PLAINLY || holding == HELD_BY_OFFSETS32 || holding == HELD_BY_OFFSETS64;
}

// --type may have given the column another type since.
static void follow_origin(ArrowColumn *column) {
    ArrowOrigin came;
    if (!column->field->origin || !arrow_origin_of(column->field, &came))
        return;
    const ArrowForm *form = arrow_form_of_format(came.item);
    if (!type_equal(form->type, type_unnested(column->field->type)))
        return;
    column->is_required = came.is_required && !column->field->nullable;
    column->pairs = came.pairs;
    column->found->is_binary = form->is_binary;
    if (is_written(form->holding)) {
        column->item_format = came.item;
        column->holding = form->holding;
    }
    // A scale may have come from another input of a union.
    if (column->outer_format && *came.outer &&
        (!column->is_dictionary || column->labels == column->field->origin->categories))
        column->outer_format = came.outer;
}

static void plan_column(const Field *field, const uint64_t *length, ArrowColumn *column) {
    const ArrowForm *form = arrow_form_of_type(type_unnested(field->type));
    const ColumnOrigin origin = field->origin && !column->is_plain ? *field->origin : (ColumnOrigin){0};
    const bool is_ordered = !column->is_plain && scale_is(field->type.scale, SCALE_LABELS);
    column->field = field;
    column->item_format = form->format;
    column->holding = form->holding;
    column->is_dictionary = type_is(field->type, CLASS_TEXT) && (is_ordered || origin.is_category);
    column->labels = is_ordered ? field->type.scale : origin.categories;
    column->outer_format = column->is_dictionary ? "i" : type_is_list(field->type) ? ARROW_LARGE_LIST : NULL;
    column->dimensions = field->type.length == 0 ? 0 : origin.dimensions > 0 ? origin.dimensions : 1;
    column->shape = origin.dimensions > 0 ? origin.shape : length;
    column->is_required = column->is_plain && !field->nullable;
    if (!column->is_plain)
        follow_origin(column);
}

ArrowColumn *arrow_columns_plan(Arena *arena, const Schema *schema, bool is_plain) {
    ArrowColumn *columns = ARENA_NEW(arena, ArrowColumn, schema->count);
    ArrowFindings *found = ARENA_NEW(arena, ArrowFindings, schema->count);
    uint64_t *lengths = ARENA_NEW(arena, uint64_t, schema->count);
    if (!columns || !found || !lengths)
        return NULL;
    for (uint32_t i = 0; i < schema->count; i++) {
        lengths[i] = schema->fields[i].type.length;
        columns[i] = (ArrowColumn){.is_plain = is_plain, .found = &found[i]};
        plan_column(&schema->fields[i], &lengths[i], &columns[i]);
    }
    return columns;
}

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    if (schema->dictionary && schema->dictionary->release)
        schema->dictionary->release(schema->dictionary);
    free(schema->private_data);
    schema->release = NULL;
}

// `described` lends its format, name, flags and number of children. There is room for a dictionary after those.
static bool make_node(Context *ctx, struct ArrowSchema described, Bytes metadata, struct ArrowSchema *schema) {
    const size_t children = (size_t)described.n_children;
    struct ArrowSchema *nodes = allocate_zeroed(ctx, 1,
                                                (children + 1) * (sizeof *nodes + sizeof(void *)) + metadata.size +
                                                    strlen(described.format) + strlen(described.name) + 2);
    if (!nodes)
        return false;
    *schema = described;
    schema->children = (void *)(nodes + children + 1);
    for (size_t i = 0; i <= children; i++)
        schema->children[i] = &nodes[i];
    char *text = (char *)(schema->children + children + 1);
    schema->metadata = metadata.size ? memcpy(text, metadata.data, metadata.size) : NULL;
    schema->format = text += metadata.size;
    schema->name = text = stpcpy(text, described.format) + 1;
    (void)stpcpy(text, described.name);
    schema->release = release_schema;
    schema->private_data = nodes;
    return true;
}

static const char *item_format(Context *ctx, const ArrowColumn *column) {
    TypeKind kind = column->field->type.kind;
    if (type_is(column->field->type, CLASS_TEXT))
        return arrow_string_format(column->holding, column->found->is_binary);
    if (kind != TYPE_INT128)
        return column->item_format;
    return narrow_wide_kind(ctx, column->field, &column->found->traits, &kind)
               ? arrow_form_of_type(scalar_type(kind))->format
               : NULL;
}

static bool make_field(Arena *arena, const ArrowColumn *column, Buffer *room, struct ArrowSchema *schema) {
    Context *ctx = arena->ctx;
    const Field *field = column->field;
    if (!utf8_is_valid(bytes_of(field->name)))
        return fail(ctx, STATUS_FAILED, "the name of the column '%s' is not UTF-8, as Arrow needs; rename it with AS",
                    field->name);
    // Foreign metadata may list the labels, as that of Polars does.
    const Bytes pairs = column->pairs.size && !column->found->has_new_labels ? column->pairs : bytes_of("");
    const bool is_ordered =
        column->is_dictionary && scale_is(field->type.scale, SCALE_LABELS) && !column->found->has_new_labels;
    const char *items = item_format(ctx, column);
    const uint32_t listed = column->labels ? column->labels->label_count : 0;
    const ArrowNotes notes = {
        .with_scale = !is_ordered, .listed_labels = column->found->has_new_labels ? &listed : NULL, .others = pairs};
    if (!items || (!column->is_plain && !arrow_metadata_write(arena, field, notes, room)))
        return false;
    Bytes metadata = buffer_bytes(room);
    // Of a plain array, only items are NULL.
    const bool nests_nulls = column->is_plain && column->dimensions > 0;
    struct ArrowSchema node = {.name = field->name,
                               .flags = column->is_required || nests_nulls ? 0 : ARROW_FLAG_NULLABLE};
    if (is_ordered)
        node.flags |= ARROW_FLAG_DICTIONARY_ORDERED;
    for (uint32_t level = 0; level < (column->outer_format ? 1 : column->dimensions); level++) {
        node.format = column->outer_format
                          ? column->outer_format
                          : arena_printf(arena, ARROW_FIXED_LIST "%llu", (unsigned long long)column->shape[level]);
        node.n_children = !column->is_dictionary;
        if (!node.format || !make_node(ctx, node, metadata, schema))
            return false;
        schema->dictionary = column->is_dictionary ? schema->children[0] : NULL;
        schema = schema->children[0];
        metadata.size = 0;
        node =
            (struct ArrowSchema){.name = "item", .flags = nests_nulls && column->is_required ? 0 : ARROW_FLAG_NULLABLE};
    }
    node.format = items;
    return make_node(ctx, node, metadata, schema);
}

bool arrow_schema_make(Arena *arena, const ArrowColumn *columns, uint32_t count, struct ArrowSchema *schema) {
    Buffer metadata = {0};
    schema->release = NULL;
    bool ok = make_node(arena->ctx, (struct ArrowSchema){.format = ARROW_STRUCT, .name = "", .n_children = count},
                        bytes_of(""), schema);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = make_field(arena, &columns[i], &metadata, schema->children[i]);
    buffer_free(&metadata);
    if (!ok && schema->release)
        schema->release(schema);
    return ok;
}
