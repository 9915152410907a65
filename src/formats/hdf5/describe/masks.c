#include "formats/hdf5/describe/masks.h"

#include "formats/hdf5/describe/parts.h"
#include "formats/hdf5/result/format.h"

#include <stdlib.h>

static Part part_at(const Description *description, uint32_t index) {
    return (Part){description->columns[index], description->lengths[index]};
}

static int compare_names(const void *left, const void *right) {
    return strcmp((*(const Hdf5Column *const *)left)->common.name, (*(const Hdf5Column *const *)right)->common.name);
}

bool mask_mark_bytes(Hdf5Column *mask) {
    mask->may_be_mask = !mask->common.problem && (mask->common.type.kind != TYPE_BOOL || mask->is_bitfield);
    if (mask->may_be_mask && mask->is_bitfield) {
        mask->values.take = TAKE_UNSIGNED;
        mask->values.kind = mask->common.type.kind = TYPE_UINT8;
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
    if (mask_mark_bytes(&description->columns[sibling]))
        return false;
    part_mask(description, &masked, &mask);
    description->columns[stem] = masked.column;
    return true;
}

bool attach_masks(Description *description) {
    const Hdf5Column **sorted = ARENA_NEW(description->arena, const Hdf5Column *, description->count);
    bool *is_mask = ARENA_NEW(description->arena, bool, description->count);
    if (!sorted || !is_mask)
        return false;
    for (uint32_t i = 0; i < description->count; i++)
        sorted[i] = &description->columns[i];
    qsort(sorted, description->count, sizeof(const Hdf5Column *), compare_names);
    for (uint32_t i = 0; i < description->count; i++) {
        const char *name = description->columns[i].common.name;
        const char *dot = strrchr(name, '.');
        if (!dot || strcmp(dot, RESULT_MASK_SUFFIX) != 0)
            continue;
        const Hdf5Column *stem =
            &(Hdf5Column){.common.name = arena_copy(description->arena, name, (size_t)(dot - name))};
        if (!stem->common.name)
            return false;
        const Hdf5Column **found =
            bsearch(&stem, sorted, description->count, sizeof(const Hdf5Column *), compare_names);
        is_mask[i] = found && attach(description, (uint32_t)(*found - description->columns), i);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < description->count; i++) {
        description->columns[kept] = description->columns[i];
        description->lengths[kept] = description->lengths[i];
        kept += !is_mask[i];
    }
    description->count = kept;
    return !failed(description->arena->ctx);
}
