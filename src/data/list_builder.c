#include "data/list_builder.h"

bool list_builder_add(Context *ctx, ListBuilder *builder, List list, TypeKind item) {
    Buffer *bytes = &builder->bytes;
    char *target = buffer_extend(ctx, bytes, list_room(list, item));
    if (!target)
        return false;
    const Bytes stored = list_store(list, item, target);
    bytes->size = (size_t)(target - bytes->data) + stored.size;
    return (stored.size <= LIMIT_VALUE_BYTES ||
            fail(ctx, STATUS_FAILED, "a list of %zu items of %s is larger than the limit of 16 MiB", list.count,
                 kind_name(item))) &&
           buffer_append(ctx, &builder->values, &stored, sizeof stored);
}

const Bytes *list_builder_finish(ListBuilder *builder) {
    Bytes *values = (void *)builder->values.data;
    const char *next = builder->bytes.data;
    for (size_t i = 0; i < builder->values.size / sizeof *values; next += values[i++].size)
        values[i].data = next;
    return values;
}

void list_builder_free(ListBuilder *builder) {
    buffer_free(&builder->bytes);
    buffer_free(&builder->values);
}
