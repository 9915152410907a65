// A table is listed as a query would see it: its pieces are described, settled and assembled by the same code.
#include "table/listing/listing.h"

#include "shuffle/comm.h"
#include "table/format.h"
#include "table/listing/grid_calls.h"
#include "table/listing/printing.h"
#include "table/pieces.h"
#include "table/survey.h"
#include "types/scale.h"

enum { WIDEST_ALIGNED_NAME = 48 };

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static bool print_type(Context *ctx, Buffer *text, const Field *field) {
    if (!buffer_printf(ctx, text, "  %s%s", type_name(field->type).text, field->nullable ? ", nullable" : ""))
        return false;
    if (scale_is(field->type.scale, SCALE_COUNT) &&
        !(buffer_printf(ctx, text, ", counts ") && print_text(ctx, text, field->type.scale->count, 0)))
        return false;
    for (uint32_t i = 0; i < field->origin->dimensions; i++)
        if (!buffer_printf(ctx, text, "%s%llu", i ? " x " : ", shaped ", (unsigned long long)field->origin->shape[i]))
            return false;
    return true;
}

static bool print_column(Context *ctx, Buffer *text, const Table *table, uint32_t index, int width, uint64_t rows) {
    const TableColumn *column = &table->columns[index];
    const ColumnFacts *facts = &table->pieces->facts[index];
    if (!buffer_printf(ctx, text, "  ") || !print_text(ctx, text, column->field.name, width))
        return false;
    // With one piece the heading has said where; with several, the whole message says which.
    const char *problem = table->pieces->survey.piece_count == 1 ? facts->cause : column->problem;
    if (problem)
        return buffer_printf(ctx, text, "  cannot be read: ") && print_text(ctx, text, problem, 0) &&
               buffer_printf(ctx, text, "\n");
    return print_type(ctx, text, &column->field) &&
           (!facts->note || (buffer_printf(ctx, text, ", ") && print_text(ctx, text, facts->note, 0))) &&
           (facts->rows == rows ||
            buffer_printf(ctx, text, ", %llu row%s", (unsigned long long)facts->rows, plural(facts->rows))) &&
           buffer_printf(ctx, text, "%s\n", column->role == COLUMN_NESTED ? ", not in *" : "");
}

static bool print_table(Context *ctx, Buffer *text, const Table *table, bool with_nested) {
    const Survey *survey = &table->pieces->survey;
    uint64_t rows = 0;
    for (uint32_t p = 0; p < survey->piece_count; p++)
        rows += table->pieces->usual_rows[p];
    const ColumnRole last_role = with_nested ? COLUMN_NESTED : COLUMN_PLAIN;
    uint32_t count = 0;
    uint64_t width = 0;
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].role <= last_role) {
            count++;
            width = clamp_u64(strlen(table->columns[i].field.name), width, WIDEST_ALIGNED_NAME);
        }
    }
    bool ok = print_text(ctx, text, table->reference, 0) &&
              buffer_printf(ctx, text, "  %llu row%s, %u column%s (%s", (unsigned long long)rows, plural(rows), count,
                            plural(count), survey->schemas[0].layout) &&
              (survey->piece_count == 1 || buffer_printf(ctx, text, ", %u pieces", survey->piece_count)) &&
              buffer_printf(ctx, text, ")\n");
    for (ColumnRole role = COLUMN_PLAIN; role <= last_role; role++)
        for (uint32_t i = 0; ok && i < table->column_count; i++)
            ok = table->columns[i].role != role || print_column(ctx, text, table, i, (int)width, rows);
    return ok;
}

static bool may_hold_grid(const Table *table) {
    bool may = false;
    for (uint32_t i = 0; i < table->column_count; i++)
        may |= table->columns[i].field.type.length > 0 || table->columns[i].problem;
    return may;
}

// Tables inside it are left to their own entries. One that cannot be described is listed with the reason.
static bool print_found_table(Context *ctx, Buffer *text, const TableFile *file, const char *path,
                              const ReadOptions *options) {
    Context trial = {.ranks = 1, .settings = ctx->settings, .budget = ctx->budget, .scales = ctx->scales};
    Arena arena = {.ctx = &trial};
    PieceDescription found = {.arena = &arena, .options = options, .file = file, .path = path};
    const char *reference = arena_printf(&arena, "%s:%s", file->name, path);
    reading_begin(ctx, file->name, file->stamp.size);
    bool described = reference && file->format->describe(&found);
    Piece piece = {.format = file->format,
                   .file = file->name,
                   .path = path,
                   .stamp = file->stamp,
                   .schema = found.schema.format ? 0 : NO_SCHEMA,
                   .lengths = found.lengths,
                   .detail = found.detail};
    Survey survey = {.schemas = arena_grow(&arena, NULL, 0, sizeof(PieceSchema)), .pieces = &piece, .piece_count = 1};
    if (survey.schemas && found.schema.format)
        survey.schemas[survey.schema_count++] = found.schema;
    described = described && survey.schemas && formats_settle(&arena, options, &survey);
    arena.ctx = ctx;
    ctx->scales = trial.scales;
    bool ok = text->size == 0 || buffer_printf(ctx, text, "\n");
    if (described) {
        const Table *table = ok ? table_assemble(&arena, reference, &survey, options) : NULL;
        ok = table && print_table(ctx, text, table, false) &&
             (!may_hold_grid(table) || print_grid_calls(ctx, text, file, path));
    } else {
        ok = ok && print_text(ctx, text, trial.message, 0) && buffer_printf(ctx, text, "\n");
    }
    arena_free(&arena);
    return ok;
}

static bool print_tables(Context *ctx, Buffer *text, const TableFile *file, const ReadOptions *options) {
    Arena arena = {.ctx = ctx};
    StringList paths = {0};
    bool ok = file->format->find_tables(&arena, file, NULL, &paths, NULL);
    for (uint32_t i = 0; ok && i < paths.count; i++)
        ok = print_found_table(ctx, text, file, paths.items[i], options);
    if (ok && paths.count == 0)
        ok = print_text(ctx, text, file->name, 0) && buffer_printf(ctx, text, " holds no table\n");
    arena_free(&arena);
    return ok;
}

// For a table of one piece.
static bool print_grids_of(Context *ctx, Buffer *text, const Table *table, const ReadOptions *options) {
    const Survey *survey = &table->pieces->survey;
    if (survey->piece_count > 1 || !survey->pieces->format->arrays || !may_hold_grid(table))
        return true;
    TableFile file;
    const bool ok = table_file_open(ctx, options, survey->pieces->file, true, &file) &&
                    print_grid_calls(ctx, text, &file, survey->pieces->path);
    table_file_close(&file);
    return ok;
}

// Collective.
static bool print_opened(Context *ctx, Buffer *text, const char *reference, const ReadOptions *options) {
    Arena arena = {.ctx = ctx};
    const Table *table = table_open(&arena, reference, options);
    const bool ok = table && (ctx->rank != 0 ||
                              ((text->size == 0 || buffer_printf(ctx, text, "\n")) &&
                               print_table(ctx, text, table, !table->pieces->survey.pieces[0].format->is_textual) &&
                               print_grids_of(ctx, text, table, options)));
    arena_free(&arena);
    return ok;
}

// Collective. Rank 0 lists a file of several tables by itself. A file that is one table is opened by all.
static bool print_file(Context *ctx, Buffer *text, const char *name, const ReadOptions *options) {
    uint64_t is_one_table = false;
    if (ctx->rank == 0) {
        TableFile file;
        const bool is_open = table_file_open(ctx, options, name, false, &file);
        is_one_table = is_open && !file.format->find_tables;
        if (is_open && !is_one_table)
            (void)print_tables(ctx, text, &file, options);
        table_file_close(&file);
    }
    return comm_max(ctx, &is_one_table, 1) && (!is_one_table || print_opened(ctx, text, name, options));
}

bool list_tables(Context *ctx, const char *reference, const ReadOptions *options, Buffer *text) {
    Arena arena = {.ctx = ctx};
    Locations locations = {0};
    bool ok = reference[0] == '@' || format_holding(ctx, options, reference) ||
              share_locations(&arena, reference, &locations);
    const bool whole_files = ok && locations.count > 0 && !locations.items[0].path;
    for (uint32_t i = 0; ok && whole_files && i < locations.count; i++)
        ok = print_file(ctx, text, locations.items[i].file, options);
    ok = ok && (whole_files || print_opened(ctx, text, reference, options));
    arena_free(&arena);
    return comm_agree(ctx) && ok;
}
