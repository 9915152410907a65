#include "table/wire.h"

#include "types/scale.h"

#include <assert.h>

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

void wire_format(Wire *wire, const InputFormat **format) {
    uint32_t index = 0;
    while (wire->out && wire->options->formats[index].format != *format)
        index++;
    WIRE_VALUE(wire, index);
    assert(index < wire->options->format_count);
    *format = wire->options->formats[index].format;
}

void wire_type(Wire *wire, Type *type) {
    WIRE_VALUE(wire, type->kind);
    WIRE_VALUE(wire, type->length);
    WIRE_VALUE(wire, type->meaning);
    WIRE_VALUE(wire, type->unit);
    WIRE_VALUE(wire, type->item);
    const char *scale = type->scale ? type->scale->text : NULL;
    wire_text(wire, &scale);
    if (scale && !wire->out && !failed(wire->ctx))
        type->scale = scale_from_text(wire->ctx, scale);
}

static void wire_coding(Wire *wire, TimeCoding *coding) {
    WIRE_VALUE(wire, coding->step);
    if (coding->step == 0)
        return;
    WIRE_VALUE(wire, coding->origin);
    WIRE_VALUE(wire, coding->meaning);
    WIRE_VALUE(wire, coding->has_nulls);
    WIRE_VALUE(wire, coding->is_far);
}

void wire_piece_column(Wire *wire, PieceColumn *column) {
    wire_text(wire, &column->name);
    WIRE_VALUE(wire, column->role);
    wire_text(wire, &column->problem);
    wire_text(wire, &column->note);
    wire_text(wire, &column->dimension);
    wire_type(wire, &column->type);
    wire_coding(wire, &column->coding);
    wire_bytes(wire, &column->origin.attributes);
    wire_text(wire, &column->origin.unit);
    WIRE_VALUE(wire, column->origin.is_category);
    WIRE_VALUE(wire, column->origin.dimensions);
    wire_numbers(wire, &column->origin.shape, column->origin.dimensions);
    WIRE_VALUE(wire, column->text_bytes);
    WIRE_VALUE(wire, column->nullable);
    WIRE_VALUE(wire, column->resists_sampling);
    WIRE_VALUE(wire, column->is_costly);
    WIRE_VALUE(wire, column->is_setting);
    WIRE_VALUE(wire, column->is_damaged);
}
