// Makes the values of a vector of lists, one after another.
#pragma once

#include "base/memory.h"
#include "types/list.h"

// A reader ends its batch once the lists have this many bytes.
enum { LIST_BATCH_BYTES = 1 << 20 };

// A zeroed one is empty.
typedef struct {
    Buffer bytes;
    Buffer values; // Bytes, of which only the sizes hold until the end
} ListBuilder;

static inline void list_builder_reset(ListBuilder *builder) {
    builder->bytes.size = builder->values.size = 0;
}

bool list_builder_add(Context *ctx, ListBuilder *builder, List list, TypeKind item);
// After at least one list. They last until the builder is reset.
const Bytes *list_builder_finish(ListBuilder *builder);
void list_builder_free(ListBuilder *builder);
