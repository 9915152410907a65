// A piece is a unit. Its path is its name, or its number, where the primary unit is 0.
#include "formats/fits/format.h"

#include "formats/fits/table.h"
#include "formats/records/column.h"
#include "table/files/pattern.h"

#include <fnmatch.h>

static Claim recognise(FileProbe *probe, bool has_path) {
    (void)has_path;
    if (probe_finds(probe, 0, bytes_of("SIMPLE  =                    ")))
        return CLAIM_BY_CONTENTS;
    return probe_is_readable(probe) && has_extension(bytes_of(probe->name), ".fits ") ? CLAIM_BY_NAME : CLAIM_NONE;
}

static int compare_names(const void *left, const void *right) {
    return strcasecmp((*(const FitsUnit *const *)left)->name, (*(const FitsUnit *const *)right)->name);
}

static bool give_paths(FitsFile *file) {
    FitsUnit **sorted = ARENA_NEW(&file->arena, FitsUnit *, file->count);
    for (uint32_t i = 0; sorted && i < file->count; i++) {
        const char *name = keyword_text(&file->units[i], "EXTNAME", 0);
        sorted[i] = &file->units[i];
        sorted[i]->name = name ? name : i == 0 ? "PRIMARY" : "";
    }
    if (sorted)
        qsort((void *)sorted, file->count, sizeof(FitsUnit *), compare_names);
    for (uint32_t i = 0; sorted && i < file->count; i++) {
        const char *name = sorted[i]->name;
        const bool is_clear = name[strspn(name, "0123456789")] && !strpbrk(name, "/*?[") &&
                              (i == 0 || strcasecmp(sorted[i - 1]->name, name) != 0) &&
                              (i + 1 == file->count || strcasecmp(sorted[i + 1]->name, name) != 0);
        sorted[i]->path = is_clear ? arena_printf(&file->arena, "/%s", name)
                                   : arena_printf(&file->arena, "/%td", sorted[i] - file->units);
    }
    return !failed(file->arena.ctx);
}

static bool open_file(Context *ctx, FileProbe *probe, TableFile *table) {
    FitsFile *file = table->handle = allocate_zeroed(ctx, 1, sizeof *file);
    if (!file)
        return false;
    file->arena.ctx = ctx;
    table->stamp = probe->stamp;
    if (!probe_finds(probe, 0, bytes_of("SIMPLE  =")))
        return fail(ctx, STATUS_FAILED, "%s is not a FITS file, or its start is damaged%s", probe->name,
                    probe_finds(probe, 0, bytes_of("\x1F\x8B")) ? "; it is compressed, so unpack it with gunzip" : "");
    return fits_read_headers(probe, file) && give_paths(file);
}

static void close_file(TableFile *table) {
    if (table->handle)
        arena_free(&((FitsFile *)table->handle)->arena);
    free(table->handle);
}

static bool add_path(Arena *arena, StringList *paths, const FitsUnit *unit) {
    return string_list_add(arena, paths, arena_copy(arena, unit->path, strlen(unit->path)));
}

static bool find_units(Arena *arena, const TableFile *table, const char *pattern, bool only_tables, StringList *paths) {
    const FitsFile *file = table->handle;
    const char *wanted = pattern + 1;
    if (!wanted[strspn(wanted, "0123456789")]) {
        const unsigned long number = strtoul(wanted, NULL, 10);
        return number >= file->count || add_path(arena, paths, &file->units[number]);
    }
    const bool takes_all = is_pattern(wanted);
    for (const FitsUnit *unit = file->units; unit < file->units + file->count; unit++)
        if ((strcasecmp(wanted, unit->name) == 0 || (takes_all && fnmatch(wanted, unit->name, FNM_CASEFOLD) == 0 &&
                                                     (!only_tables || fits_unit_is_table(unit)))) &&
            !add_path(arena, paths, unit))
            return false;
    return takes_all || paths->count <= 1 ||
           fail(arena->ctx, STATUS_FAILED,
                "%s has %u HDUs named %s; give a number, as in %s:%s, or take them all with the pattern %s*",
                table->name, paths->count, wanted, table->name, paths->items[0] + 1, wanted);
}

static bool find_tables(Arena *arena, const TableFile *table, const char *pattern, StringList *paths,
                        StringList *skipped) {
    (void)skipped;
    return find_units(arena, table, pattern && pattern[1] ? pattern : "/*", true, paths);
}

static bool find_objects(Arena *arena, const TableFile *table, const char *pattern, StringList *paths,
                         StringList *skipped) {
    (void)skipped;
    return find_units(arena, table, pattern, false, paths);
}

// The path is one that was found.
static const FitsUnit *unit_at(const TableFile *table, const char *path) {
    const FitsUnit *unit = ((const FitsFile *)table->handle)->units;
    while (strcmp(unit->path, path) != 0)
        unit++;
    return unit;
}

static bool describe(PieceDescription *description) {
    const FitsUnit *unit = unit_at(description->file, description->path);
    if (!fits_unit_is_table(unit))
        return fail(description->arena->ctx, STATUS_FAILED,
                    "%s:%s is no table, but an image or only a header; attributes() reads its keywords, and relmr ls "
                    "lists the tables",
                    description->file->name, description->path);
    const bool ok = fits_describe_table(description, unit);
    description->schema.format = &fits_input_format;
    return ok;
}

static bool read_keywords(Arena *arena, const TableFile *table, const char *path, NamedValues *values) {
    const NamedValues *keywords = &unit_at(table, path)->keywords;
    bool ok = true;
    for (uint32_t i = 0; ok && i < keywords->count; i++)
        ok = named_values_add(arena, values, keywords->items[i]);
    return ok;
}

static const AttributeFormat KEYWORDS = {find_objects, read_keywords};

const InputFormat fits_input_format = {.recognise = recognise,
                                       .open = open_file,
                                       .close = close_file,
                                       .find_tables = find_tables,
                                       .describe = describe,
                                       .wire_column = wire_record_column,
                                       .wire_detail = wire_record_places,
                                       .open_reader = record_reader_open,
                                       .attributes = &KEYWORDS};
