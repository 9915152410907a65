// Arrow encodes metadata as the count of pairs, and then each key and each value behind its size; all three are int32.
#include "formats/arrow/metadata.h"

#include "base/utf8.h"
#include "formats/hdf5/file/attributes.h"
#include "table/null_rules.h"
#include "types/number_text.h"
#include "types/scale.h"

#define OWN "relmr:"

Bytes arrow_origin_encode(Arena *arena, ArrowOrigin origin) {
    const size_t size = 1 + strlen(origin.outer) + 1 + strlen(origin.item) + 1 + origin.pairs.size;
    char *encoded = arena_bytes(arena, size);
    if (!encoded)
        return (Bytes){0};
    encoded[0] = (char)origin.is_required;
    memcpy(stpcpy(stpcpy(encoded + 1, origin.outer) + 1, origin.item) + 1, origin.pairs.data, origin.pairs.size);
    return (Bytes){encoded, size};
}

bool arrow_origin_of(const Field *field, ArrowOrigin *origin) {
    if (!field->origin || field->origin->arrow_field.size == 0)
        return false;
    const Bytes encoded = field->origin->arrow_field;
    const char *item = strchr(encoded.data + 1, '\0') + 1;
    *origin = (ArrowOrigin){encoded.data + 1, item, encoded.data[0] != 0,
                            bytes_after(encoded, (size_t)(strchr(item, '\0') + 1 - encoded.data))};
    return true;
}

static uint32_t take_count(const char **cursor) {
    uint32_t count = 0;
    memcpy(&count, *cursor, sizeof count);
    *cursor += sizeof count;
    return count;
}

static Bytes take_text(const char **cursor) {
    const uint32_t size = take_count(cursor);
    *cursor += size;
    return (Bytes){*cursor - size, size};
}

// One that does not read is left out. `key` is KIND:NAME, and both may be changed.
static bool take_attribute(Arena *arena, char *key, char *value, Buffer *attributes) {
    char *name = strchr(key, ':');
    Type type;
    if (!name || !name[1])
        return true;
    *name++ = '\0';
    if (!type_from_name(key, &type) || type_is_list(type) || type_is_time(type) || type.kind == TYPE_INT128 ||
        attributes_have(buffer_bytes(attributes), name))
        return true;
    const Bytes text = bytes_of(value);
    Attribute attribute = {.kind = type.kind, .count = 1, .values = &text};
    if (type.kind != TYPE_STRING) {
        const size_t size = kind_size(type.kind);
        char *items = arena_allocate(arena, text.size + 1, size);
        attribute = (Attribute){.kind = type.kind, .values = items};
        for (const char *word = NULL; items && (word = strsep(&value, ",")); attribute.count++) {
            Item item;
            if (!item_parse(word, type.kind, &item))
                return true;
            memcpy(items + attribute.count * size, &item, size);
        }
    }
    return attribute.values && attribute_append(arena->ctx, attributes, name, attribute);
}

static bool take_own_pair(Arena *arena, char *key, char *value, Type *type, ColumnOrigin *origin, Buffer *attributes) {
    if (strcmp(key, "scale") == 0) {
        const Scale *scale = scale_from_text(arena->ctx, value);
        const bool fits = scale && !type_is_time(*type) && !type_is_list(*type) &&
                          (scale->kind == SCALE_COUNT ? kind_is_number(type->kind) : type->kind == TYPE_STRING);
        type->scale = fits ? scale : NULL;
    } else if (strcmp(key, "problem") == 0) {
        origin->problem = value;
    } else {
        return take_attribute(arena, key, value, attributes);
    }
    return !failed(arena->ctx);
}

bool arrow_metadata_read(Arena *arena, const char *metadata, Type *type, ColumnOrigin *origin, Bytes *others) {
    Buffer attributes = {0};
    Buffer rest = {0};
    bool ok = true;
    for (uint32_t left = metadata ? take_count(&metadata) : 0; ok && left > 0; left--) {
        const char *pair = metadata;
        const Bytes key = take_text(&metadata);
        const Bytes value = take_text(&metadata);
        char *name = arena_copy(arena, key.data, key.size);
        char *text = arena_copy(arena, value.data, value.size);
        ok = name && text;
        if (ok && *text && (strcmp(name, "unit") == 0 || (strcmp(name, "units") == 0 && !origin->unit)))
            origin->unit = text;
        if (ok && strncmp(name, OWN, strlen(OWN)) == 0)
            ok = take_own_pair(arena, name + strlen(OWN), text, type, origin, &attributes);
        else if (ok && strcmp(name, "unit") != 0)
            ok = buffer_append(arena->ctx, &rest, pair, (size_t)(metadata - pair));
    }
    // A result has its unit from its attributes, if it has any.
    if (ok && origin->unit && attributes.size > 0 && !attributes_have(buffer_bytes(&attributes), "units"))
        ok =
            attribute_append(arena->ctx, &attributes, "units",
                             (Attribute){.kind = TYPE_STRING, .count = 1, .values = (Bytes[]){bytes_of(origin->unit)}});
    origin->attributes = (Bytes){arena_copy(arena, buffer_bytes(&attributes).data, attributes.size), attributes.size};
    *others = (Bytes){arena_copy(arena, buffer_bytes(&rest).data, rest.size), rest.size};
    buffer_free(&attributes);
    buffer_free(&rest);
    return ok && !failed(arena->ctx);
}

static bool add_text(Context *ctx, Buffer *metadata, Bytes text) {
    return buffer_append(ctx, metadata, &(uint32_t){(uint32_t)text.size}, sizeof(uint32_t)) &&
           buffer_append(ctx, metadata, text.data, text.size);
}

// Polars takes no metadata but UTF-8.
static bool add_pair(Context *ctx, Buffer *metadata, const char *key, const char *value) {
    return key && (!value || !utf8_is_valid(bytes_of(key)) || !utf8_is_valid(bytes_of(value)) ||
                   (add_text(ctx, metadata, bytes_of(key)) && add_text(ctx, metadata, bytes_of(value))));
}

static bool add_attribute(Arena *arena, Buffer *metadata, Bytes record) {
    const Attribute attribute = attribute_decode(arena, record);
    if (attribute.kind == TYPE_NULL)
        return !failed(arena->ctx);
    char *numbers =
        attribute.kind == TYPE_STRING ? NULL : arena_allocate(arena, attribute.count, NUMBER_TEXT_BYTES + 1);
    size_t size = 0;
    for (uint32_t i = 0; numbers && i < attribute.count; i++) {
        if (i > 0)
            numbers[size++] = ',';
        size += number_text(attribute.kind, attribute.values, i, numbers + size);
    }
    return add_pair(arena->ctx, metadata,
                    arena_printf(arena, OWN "%s:%s", kind_name(attribute.kind), attribute_name(record)),
                    numbers ? numbers : attribute_as_text(attribute)) &&
           !failed(arena->ctx);
}

bool arrow_metadata_write(Arena *arena, const Field *field, ArrowNotes notes, Buffer *metadata) {
    Context *ctx = arena->ctx;
    const ColumnOrigin origin = field->origin ? *field->origin : (ColumnOrigin){0};
    const Scale *scale = field->type.scale;
    uint32_t count = 0;
    metadata->size = 0;
    bool ok = buffer_append(ctx, metadata, &count, sizeof count) &&
              buffer_append(ctx, metadata, notes.others.data, notes.others.size) &&
              add_pair(ctx, metadata, "unit", origin.unit) &&
              add_pair(ctx, metadata, OWN "scale", scale && notes.with_scale ? scale->text : NULL) &&
              add_pair(ctx, metadata, OWN "labels",
                       notes.listed_labels ? arena_printf(arena, "%u", *notes.listed_labels) : NULL);
    for (Bytes rest = origin.attributes; ok && rest.size > 0;)
        ok = add_attribute(arena, metadata, attributes_take(&rest));
    if (!ok)
        return false;
    for (const char *cursor = metadata->data + sizeof count; cursor < metadata->data + metadata->size; count++) {
        (void)take_text(&cursor);
        (void)take_text(&cursor);
    }
    memcpy(metadata->data, &count, sizeof count);
    metadata->size = count ? metadata->size : 0;
    return true;
}
