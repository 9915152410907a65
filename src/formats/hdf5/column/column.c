#include "formats/hdf5/column/column.h"

bool hdf5_column_is_nullable(const Hdf5Column *column) {
    return column->has_fill || column->mask.suffix || column->missing_code.suffix || column->ends_early ||
           take_is_pickled(column->values.take) || column->values.take == TAKE_CELLS ||
           packing_has_nulls(&column->packing) || (column->labels && hdf5_column_is_nullable(column->labels));
}

static void wire_dataset(Wire *wire, DatasetRef *dataset) {
    wire_text(wire, &dataset->suffix);
    if (!dataset->suffix)
        return;
    wire_bytes(wire, &dataset->member);
    WIRE_VALUE(wire, dataset->cache_bytes);
    WIRE_VALUE(wire, dataset->least_chunk_bytes);
    WIRE_VALUE(wire, dataset->library_rows);
    WIRE_VALUE(wire, dataset->beside_file);
    WIRE_VALUE(wire, dataset->is_virtual);
    WIRE_VALUE(wire, dataset->is_transposed);
    WIRE_VALUE(wire, dataset->by_cell);
    WIRE_VALUE(wire, dataset->kind);
    WIRE_VALUE(wire, dataset->take);
    WIRE_VALUE(wire, dataset->items);
    WIRE_VALUE(wire, dataset->item);
}

static void wire_inner(Wire *wire, Hdf5Column **inner) {
    bool exists = *inner != NULL;
    WIRE_VALUE(wire, exists);
    if (exists && !wire->out)
        *inner = ARENA_NEW(wire->arena, Hdf5Column, 1);
    if (*inner) {
        wire_piece_column(wire, &(*inner)->common);
        wire_hdf5_column(wire, &(*inner)->common);
    }
}

void wire_hdf5_column(Wire *wire, PieceColumn *common) {
    Hdf5Column *column = (Hdf5Column *)common;
    wire_dataset(wire, &column->values);
    wire_dataset(wire, &column->offsets);
    wire_dataset(wire, &column->mask);
    wire_dataset(wire, &column->missing_code);
    WIRE_VALUE(wire, column->spans_locales);
    WIRE_VALUE(wire, column->has_fill);
    wire_bytes(wire, &column->fill);
    WIRE_VALUE(wire, column->ends_early);
    WIRE_VALUE(wire, column->may_be_mask);
    wire_packing(wire, &column->packing);
    WIRE_VALUE(wire, column->is_constant);
    wire_bytes(wire, &column->constant);
    wire_inner(wire, &column->labels);
    wire_inner(wire, &column->items);
}
