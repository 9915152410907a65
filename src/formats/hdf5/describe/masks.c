#include "formats/hdf5/describe/masks.h"

#include "formats/hdf5/describe/parts.h"
#include "formats/hdf5/result/format.h"

#include <stdlib.h>

static Part part_at(const Description *description, uint32_t index) {
    return (Part){description->shape.columns[index], description->lengths[index]};
}

static int compare_names(const void *left, const void *right) {
    return strcmp((*(const PieceColumn *const *)left)->name, (*(const PieceColumn *const *)right)->name);
}

bool mask_mark_bytes(PieceColumn *mask) {
    mask->may_be_mask = !mask->problem && (mask->type.kind != TYPE_BOOL || mask->is_bitfield);
    if (mask->may_be_mask && mask->is_bitfield) {
        mask->values.take = TAKE_UNSIGNED;
        mask->values.kind = mask->type.kind = TYPE_UINT8;
    }
    return mask->may_be_mask;
}

// Whether column `sibling` has become the mask of column `stem`.
static bool attach(Description *description, uint32_t stem, uint32_t sibling) {
    Part masked = part_at(description, stem);
    const Part mask = part_at(description, sibling);
    // What cannot be opened may be the mask, and the column must not be read without it.
    if (!mask_fits(&masked, &mask) && mask.length != NO_LENGTH)
        return false;
    if (mask_mark_bytes(&description->shape.columns[sibling]))
        return false;
    part_mask(description, &masked, &mask);
    description->shape.columns[stem] = masked.column;
    return true;
}

bool attach_masks(Description *description) {
    Shape *shape = &description->shape;
    const PieceColumn **sorted = ARENA_NEW(description->arena, const PieceColumn *, shape->count);
    bool *is_mask = ARENA_NEW(description->arena, bool, shape->count);
    if (!sorted || !is_mask)
        return false;
    for (uint32_t i = 0; i < shape->count; i++)
        sorted[i] = &shape->columns[i];
    qsort(sorted, shape->count, sizeof(const PieceColumn *), compare_names);
    for (uint32_t i = 0; i < shape->count; i++) {
        const char *name = shape->columns[i].name;
        const char *dot = strrchr(name, '.');
        if (!dot || strcmp(dot, RESULT_MASK_SUFFIX) != 0)
            continue;
        const PieceColumn *stem = &(PieceColumn){.name = arena_copy(description->arena, name, (size_t)(dot - name))};
        if (!stem->name)
            return false;
        const PieceColumn **found = bsearch(&stem, sorted, shape->count, sizeof(const PieceColumn *), compare_names);
        is_mask[i] = found && attach(description, (uint32_t)(*found - shape->columns), i);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < shape->count; i++) {
        shape->columns[kept] = shape->columns[i];
        description->lengths[kept] = description->lengths[i];
        kept += !is_mask[i];
    }
    shape->count = kept;
    return !failed(description->arena->ctx);
}
