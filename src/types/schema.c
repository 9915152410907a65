#include "types/schema.h"

uint32_t schema_position(const Schema *schema, ColumnId id) {
    // Most schemas number their columns in a run, which keeps wide tables from taking quadratic time.
    const uint32_t guess = schema->count ? id - schema->fields[0].id : 0;
    if (guess < schema->count && schema->fields[guess].id == id)
        return guess;
    uint32_t position = 0;
    while (position < schema->count && schema->fields[position].id != id)
        position++;
    return position;
}

uint64_t schema_row_bytes(const Schema *schema) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < schema->count; i++)
        bytes += type_size(schema->fields[i].type);
    return bytes;
}
