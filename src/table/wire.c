#include "table/wire.h"

static const char *take(Wire *wire, size_t size) {
    wire->in.data += size;
    wire->in.size -= size;
    return wire->in.data - size;
}

void wire_raw(Wire *wire, void *data, size_t size) {
    if (failed(wire->ctx))
        return;
    if (wire->out)
        (void)buffer_append(wire->ctx, wire->out, data, size);
    else
        memcpy(data, take(wire, size), size);
}

static const void *wire_block(Wire *wire, const void *data, size_t size) {
    if (!wire->out && !failed(wire->ctx))
        return size ? arena_copy(wire->arena, take(wire, size), size) : "";
    wire_raw(wire, (void *)data, size);
    return data;
}

void wire_bytes(Wire *wire, Bytes *bytes) {
    WIRE_VALUE(wire, bytes->size);
    bytes->data = wire_block(wire, bytes->data, bytes->size);
}

void wire_numbers(Wire *wire, const uint64_t **numbers, uint32_t count) {
    if (count > 0)
        *numbers = wire_block(wire, *numbers, count * sizeof **numbers);
}

void wire_text(Wire *wire, const char **text) {
    bool present = wire->out && *text;
    WIRE_VALUE(wire, present);
    Bytes bytes = wire->out && *text ? bytes_of(*text) : (Bytes){0};
    if (present)
        wire_bytes(wire, &bytes);
    *text = bytes.data;
}

static void wire_source(Wire *wire, DatasetRef *source) {
    wire_text(wire, &source->suffix);
    if (!source->suffix)
        return;
    wire_bytes(wire, &source->member);
    WIRE_VALUE(wire, source->cache_bytes);
    WIRE_VALUE(wire, source->least_chunk_bytes);
    WIRE_VALUE(wire, source->library_rows);
    WIRE_VALUE(wire, source->beside_file);
    WIRE_VALUE(wire, source->is_virtual);
    WIRE_VALUE(wire, source->kind);
    WIRE_VALUE(wire, source->take);
    WIRE_VALUE(wire, source->items);
    WIRE_VALUE(wire, source->item);
}

static void wire_packing(Wire *wire, Packing *packing) {
    wire_bytes(wire, &packing->missing);
    wire_bytes(wire, &packing->lowest);
    wire_bytes(wire, &packing->highest);
    WIRE_VALUE(wire, packing->product_kind);
    WIRE_VALUE(wire, packing->scale);
    WIRE_VALUE(wire, packing->offset);
}

static void wire_column(Wire *wire, PieceColumn *column) {
    wire_text(wire, &column->name);
    WIRE_VALUE(wire, column->role);
    wire_text(wire, &column->problem);
    wire_text(wire, &column->note);
    wire_text(wire, &column->time_unit);
    WIRE_VALUE(wire, column->type.kind);
    WIRE_VALUE(wire, column->type.length);
    wire_bytes(wire, &column->origin.attributes);
    wire_text(wire, &column->origin.unit);
    WIRE_VALUE(wire, column->origin.dimensions);
    wire_numbers(wire, &column->origin.shape, column->origin.dimensions);
    WIRE_VALUE(wire, column->text_bytes);
    wire_source(wire, &column->values);
    wire_source(wire, &column->offsets);
    wire_source(wire, &column->mask);
    WIRE_VALUE(wire, column->has_fill);
    wire_bytes(wire, &column->fill);
    WIRE_VALUE(wire, column->ends_early);
    WIRE_VALUE(wire, column->is_damaged);
    WIRE_VALUE(wire, column->may_be_mask);
    wire_packing(wire, &column->packing);
    bool has_labels = column->labels != NULL;
    WIRE_VALUE(wire, has_labels);
    if (has_labels && !wire->out)
        column->labels = ARENA_NEW(wire->arena, PieceColumn, 1);
    if (column->labels)
        wire_column(wire, column->labels);
}

void wire_shape(Wire *wire, Shape *shape) {
    wire_text(wire, &shape->layout);
    wire_text(wire, &shape->warning);
    WIRE_VALUE(wire, shape->count);
    if (!wire->out)
        shape->columns = ARENA_NEW(wire->arena, PieceColumn, shape->count);
    for (uint32_t i = 0; i < shape->count && !failed(wire->ctx); i++)
        wire_column(wire, &shape->columns[i]);
}
