#include "formats/records/column.h"

RecordPlaces *record_places_create(Arena *arena, uint32_t most) {
    const RecordPlaces places = {.starts = ARENA_NEW(arena, uint64_t, most),
                                 .strides = ARENA_NEW(arena, uint64_t, most)};
    return places.starts && places.strides ? arena_copy(arena, &places, sizeof places) : NULL;
}

void wire_record_column(Wire *wire, PieceColumn *column) {
    RecordColumn *own = (RecordColumn *)column;
    WIRE_VALUE(wire, own->place);
    WIRE_VALUE(wire, own->coding);
    WIRE_VALUE(wire, own->width);
    WIRE_VALUE(wire, own->kind);
    WIRE_VALUE(wire, own->flips_sign);
    WIRE_VALUE(wire, own->nan_is_null);
    WIRE_VALUE(wire, own->nul_is_null);
    wire_packing(wire, &own->packing);
    WIRE_VALUE(wire, own->decimals);
    WIRE_VALUE(wire, own->descriptor_half);
    WIRE_VALUE(wire, own->parts);
}

void wire_record_places(Wire *wire, void **detail) {
    uint32_t count = wire->out ? ((const RecordPlaces *)*detail)->count : 0;
    WIRE_VALUE(wire, count);
    RecordPlaces *places = *detail = wire->out ? *detail : record_places_create(wire->arena, count);
    if (!places)
        return;
    places->count = count;
    wire_raw(wire, places->starts, count * sizeof(uint64_t));
    wire_raw(wire, places->strides, count * sizeof(uint64_t));
    WIRE_VALUE(wire, places->heap_start);
    WIRE_VALUE(wire, places->heap_end);
}
