#include "formats/hdf5/column/column.h"

bool hdf5_column_is_nullable(const Hdf5Column *column) {
    const Packing *packing = &column->packing;
    return column->has_fill || column->mask.suffix || column->missing_code.suffix || column->ends_early ||
           take_is_pickled(column->values.take) || column->values.take == TAKE_CELLS ||
           packing->missing.size + packing->lowest.size + packing->highest.size > 0 ||
           (column->labels && hdf5_column_is_nullable(column->labels));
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
    WIRE_VALUE(wire, dataset->kind);
    WIRE_VALUE(wire, dataset->take);
    WIRE_VALUE(wire, dataset->items);
    WIRE_VALUE(wire, dataset->item);
}

static void wire_packing(Wire *wire, Packing *packing) {
    wire_bytes(wire, &packing->missing);
    wire_bytes(wire, &packing->lowest);
    wire_bytes(wire, &packing->highest);
    WIRE_VALUE(wire, packing->product_kind);
    WIRE_VALUE(wire, packing->scale);
    WIRE_VALUE(wire, packing->offset);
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
    bool has_labels = column->labels != NULL;
    WIRE_VALUE(wire, has_labels);
    if (has_labels && !wire->out)
        column->labels = ARENA_NEW(wire->arena, Hdf5Column, 1);
    if (column->labels) {
        wire_piece_column(wire, &column->labels->common);
        wire_hdf5_column(wire, &column->labels->common);
    }
}
