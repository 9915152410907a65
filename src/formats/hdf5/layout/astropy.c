// An astropy Table: a compound whose members NAME.mask are masks, and YAML about its columns in a dataset beside it.
#include "formats/hdf5/column/whole_column.h"
#include "formats/hdf5/describe/masks.h"
#include "formats/hdf5/describe/units.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/group.h"

enum { MOST_METADATA_BYTES = 64 << 20 };

static bool recognise(Arena *arena, hid_t dataset) {
    if (!dataset_is_compound(dataset))
        return false;
    const char *path = object_path(arena, dataset);
    const char *metadata = path ? arena_printf(arena, "%s." ASTROPY_METADATA, path) : NULL;
    return (metadata && link_exists(dataset, metadata)) || has_attribute_named(dataset, ASTROPY_METADATA);
}

// astropy writes an entry as "- {name: m, unit: kg, datatype: float64}", or with a line for each key.
static const char *unit_in_line(Arena *arena, const char *line) {
    static const char key[] = " unit: ";
    const char *start = strstr(line, key);
    const char *later_key = strstr(line, " datatype: ");
    const bool in_braces = strncmp(line, "- {", 3) == 0;
    if (!start || (in_braces ? later_key && later_key < start : start != line + 1))
        return NULL;
    start += strlen(key);
    const size_t size = later_key ? (size_t)(later_key - start) : strlen(start);
    return arena_copy(arena, start, size - (in_braces && size > 0 && start[size - 1] == ','));
}

// The list under "datatype:" has an entry for each member, in order.
static bool give_units(Description *description, const Bytes *lines, uint64_t count) {
    Arena *arena = description->arena;
    const char **units = ARENA_NEW(arena, const char *, count);
    uint32_t entries = 0;
    uint64_t at = 0;
    while (at < count && strcmp(lines[at].data, "datatype:") != 0)
        at++;
    for (at++; units && at < count && (lines[at].data[0] == '-' || lines[at].data[0] == ' '); at++) {
        entries += lines[at].data[0] == '-';
        if (entries > 0 && !units[entries - 1])
            units[entries - 1] = unit_in_line(arena, lines[at].data);
    }
    if (units)
        give_members_units(description, units, entries);
    return !failed(arena->ctx);
}

static bool take_units(Description *description) {
    const char *path = arena_printf(description->arena, "%s." ASTROPY_METADATA, description->path);
    Description metadata = {.arena = description->arena, .file = description->file, .path = description->path};
    if (!path || !add_linked_dataset(&metadata, description->file->id, path,
                                     (WantedDataset){.name = ASTROPY_METADATA, .suffix = "." ASTROPY_METADATA}))
        return false;
    const Hdf5Column *text = metadata.columns;
    if (metadata.count != 1 || text->common.problem || text->common.type.kind != TYPE_STRING)
        return true;
    WholeColumn lines;
    const bool ok = whole_column_load(description->arena->ctx, description->file, description->path, text,
                                      MOST_METADATA_BYTES, &lines) &&
                    give_units(description, (const Bytes *)(void *)lines.values.data, lines.count);
    whole_column_free(&lines);
    return ok;
}

static bool describe(Description *description, hid_t dataset) {
    return add_dataset(description, dataset, (WantedDataset){.suffix = ""}) && take_units(description) &&
           attach_masks(description);
}

const TableLayout astropy_layout = {"astropy table", H5I_DATASET, recognise, describe, NULL};
