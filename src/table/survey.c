// Ranks describe their shares of the files as streams of records, which all ranks then read in rank order.
// Nearly all pieces of a table have the same schema, so the first file's is broadcast and the rest only refer to it.
//
// The shares are consecutive, so the pieces come out in the order of the files whatever the number of ranks. Rank 0's
// records come first, so the first schema that it recorded is schema 0 of the survey.
#include "table/survey.h"

#include "shuffle/comm.h"
#include "table/format.h"

#include <assert.h>

typedef enum {
    ENTRY_SCHEMA,       // the schema of the pieces that follow
    ENTRY_FIRST_SCHEMA, // back to the table's first schema
    ENTRY_PIECE,
    ENTRY_FILE,
    ENTRY_SKIPPED_FILE,
    ENTRY_SKIPPED_GROUP,
} EntryKind;

enum { TABLES_NAMED = 20 };

typedef struct {
    Context *ctx;
    const ReadOptions *options;
    uint64_t file_count;
    bool has_pieces;     // this rank has recorded some
    Arena scratch;       // for one file
    Buffer records;      // of this rank's share
    Buffer first_schema; // these three are as on the wire. The table's first, or empty
    Buffer last_schema;  // the one that this rank's records refer to by now
    Buffer schema;       // that of the piece at hand
} Surveyor;

static void wire_schema(Wire *wire, PieceSchema *schema) {
    wire_format(wire, &schema->format);
    wire_text(wire, &schema->layout);
    wire_text(wire, &schema->warning);
    WIRE_VALUE(wire, schema->column_size);
    WIRE_VALUE(wire, schema->count);
    if (!wire->out)
        schema->columns = arena_allocate(wire->arena, schema->count, schema->column_size);
    for (uint32_t i = 0; i < schema->count && !failed(wire->ctx); i++) {
        wire_piece_column(wire, schema_column(schema, i));
        schema->format->wire_column(wire, schema_column(schema, i));
    }
}

// All but its schema and lengths.
static void wire_piece(Wire *wire, Piece *piece) {
    wire_format(wire, &piece->format);
    wire_text(wire, &piece->file);
    wire_text(wire, &piece->path);
    WIRE_VALUE(wire, piece->stamp);
    WIRE_VALUE(wire, piece->resists_sampling);
    if (piece->format->wire_detail)
        piece->format->wire_detail(wire, &piece->detail);
}

static Wire begin_record(Surveyor *surveyor, EntryKind kind) {
    Wire wire = wire_writer(surveyor->ctx, &surveyor->records);
    wire.options = surveyor->options;
    WIRE_VALUE(&wire, kind);
    return wire;
}

static void record_text(Surveyor *surveyor, EntryKind kind, const char *text) {
    Wire wire = begin_record(surveyor, kind);
    wire_text(&wire, &text);
}

static bool same_contents(const Buffer *a, const Buffer *b) {
    return bytes_compare(buffer_bytes(a), buffer_bytes(b)) == 0;
}

static bool record_schema(Surveyor *surveyor, PieceSchema *schema) {
    Context *ctx = surveyor->ctx;
    surveyor->schema.size = 0;
    Wire wire = wire_writer(ctx, &surveyor->schema);
    wire.options = surveyor->options;
    wire_schema(&wire, schema);
    if (failed(ctx) || same_contents(&surveyor->schema, &surveyor->last_schema))
        return !failed(ctx);
    const Buffer newest = surveyor->schema;
    surveyor->schema = surveyor->last_schema;
    surveyor->last_schema = newest;
    const bool is_first = same_contents(&newest, &surveyor->first_schema);
    wire = begin_record(surveyor, is_first ? ENTRY_FIRST_SCHEMA : ENTRY_SCHEMA);
    if (!is_first)
        wire_raw(&wire, newest.data, newest.size);
    if (ctx->rank == 0 && surveyor->first_schema.size == 0)
        return buffer_append(ctx, &surveyor->first_schema, newest.data, newest.size);
    return true;
}

static bool record_piece(Surveyor *surveyor, const TableFile *file, const char *path) {
    Arena arena = {.ctx = surveyor->ctx};
    PieceDescription found = {.arena = &arena,
                              .options = surveyor->options,
                              .file = file,
                              .path = path,
                              .file_count = surveyor->file_count,
                              .with_nested = true};
    if (file->format->describe(&found) && (!found.schema.format || record_schema(surveyor, &found.schema))) {
        Wire wire = begin_record(surveyor, ENTRY_PIECE);
        Piece piece = {.format = file->format,
                       .file = file->name,
                       .path = path,
                       .stamp = file->stamp,
                       .detail = found.detail,
                       .resists_sampling = found.resists_sampling};
        bool has_schema = found.schema.format != NULL;
        wire_piece(&wire, &piece);
        WIRE_VALUE(&wire, has_schema);
        wire_numbers(&wire, &found.lengths, found.schema.count);
        for (uint32_t i = 0; i < found.other_files.count; i++)
            record_text(surveyor, ENTRY_FILE, found.other_files.items[i]);
        surveyor->has_pieces = true;
    }
    arena_free(&arena);
    return !failed(surveyor->ctx);
}

// Fails with `complaint`, followed by the file's tables.
static bool refuse_with_tables(Context *ctx, const char *complaint, const StringList *tables) {
    Buffer list = {0};
    bool ok = buffer_printf(ctx, &list, "%s", tables->count ? "its tables are " : "it holds no table");
    for (uint32_t i = 0; ok && i < min_u64(tables->count, TABLES_NAMED); i++)
        ok = buffer_printf(ctx, &list, "%s%s", i ? ", " : "", tables->items[i]);
    if (ok && tables->count > TABLES_NAMED)
        ok = buffer_printf(ctx, &list, " and %u more (see relmr ls)", tables->count - TABLES_NAMED);
    if (ok && complaint)
        record_failure(ctx, STATUS_FAILED, "%s; %s", complaint, list.data);
    buffer_free(&list);
    return false;
}

static bool find_paths(Arena *arena, const TableFile *file, const char *pattern, StringList *paths,
                       StringList *skipped) {
    if (!file->format->find_tables)
        return string_list_add(arena, paths, "");
    if (!file->format->find_tables(arena, file, pattern, paths, skipped))
        return false;
    if (pattern || paths->count <= 1)
        return true;
    const char *complaint = arena_printf(arena, "%s holds several tables, so name one, as in %s:%s", file->name,
                                         file->name, paths->items[0]);
    return refuse_with_tables(arena->ctx, complaint, paths);
}

static bool record_pieces(Surveyor *surveyor, const TableFile *file, const char *pattern, uint32_t location) {
    Arena *arena = &surveyor->scratch;
    StringList paths = {0};
    StringList skipped = {0};
    record_text(surveyor, ENTRY_FILE, file->name);
    bool ok = find_paths(arena, file, pattern, &paths, &skipped);
    for (uint32_t i = 0; ok && i < paths.count; i++)
        ok = record_piece(surveyor, file, paths.items[i]);
    for (uint32_t i = 0; ok && paths.count > 0 && i < skipped.count; i++)
        record_text(surveyor, ENTRY_SKIPPED_GROUP, arena_printf(arena, "%s:%s", file->name, skipped.items[i]));
    if (ok && paths.count == 0) {
        record_text(surveyor, ENTRY_SKIPPED_FILE,
                    pattern ? arena_printf(arena, "%s:%s", file->name, pattern) : file->name);
        Wire wire = wire_writer(surveyor->ctx, &surveyor->records);
        WIRE_VALUE(&wire, location);
    }
    return !failed(surveyor->ctx);
}

static bool survey_file(Surveyor *surveyor, const Locations *locations, uint64_t index) {
    Context *ctx = surveyor->ctx;
    const Location location = locations->items[index];
    arena_reset(&surveyor->scratch);
    if (!progress_advance(ctx, 0))
        return false;
    TableFile file;
    const bool ok = table_file_open(ctx, surveyor->options, location.file, location.path != NULL, &file) &&
                    record_pieces(surveyor, &file, location.path, (uint32_t)index);
    table_file_close(&file);
    return ok;
}

static void wire_locations(Wire *wire, Locations *locations) {
    WIRE_VALUE(wire, locations->count);
    if (!wire->out)
        locations->items = ARENA_NEW(wire->arena, Location, locations->count);
    for (uint32_t i = 0; i < locations->count && !failed(wire->ctx); i++) {
        wire_text(wire, &locations->items[i].file);
        wire_text(wire, &locations->items[i].path);
        WIRE_VALUE(wire, locations->items[i].line);
    }
}

bool share_locations(Arena *arena, const char *reference, Locations *locations) {
    Context *ctx = arena->ctx;
    Buffer bytes = {0};
    Wire wire = wire_writer(ctx, &bytes);
    if (ctx->rank == 0 && reference_expand(arena, reference, locations))
        wire_locations(&wire, locations);
    if (!failed(ctx) && comm_broadcast(ctx, &bytes, 0) && ctx->rank != 0) {
        wire = wire_reader(arena, buffer_bytes(&bytes));
        wire_locations(&wire, locations);
    }
    buffer_free(&bytes);
    return !failed(ctx) && locations->items;
}

static bool survey_share(Surveyor *surveyor, const Locations *locations) {
    Context *ctx = surveyor->ctx;
    uint64_t surveyed = 0;
    surveyor->file_count = locations->count;
    for (; ctx->rank == 0 && !surveyor->has_pieces && surveyed < locations->count; surveyed++)
        if (!survey_file(surveyor, locations, surveyed))
            return false;
    if (!comm_max(ctx, &surveyed, 1) || !comm_broadcast(ctx, &surveyor->first_schema, 0))
        return false;
    const uint64_t left = locations->count - surveyed;
    const uint64_t end = surveyed + share_start(left, ctx->rank + 1, ctx->ranks);
    for (uint64_t i = surveyed + share_start(left, ctx->rank, ctx->ranks); i < end; i++)
        if (!survey_file(surveyor, locations, i))
            return false;
    return true;
}

static void read_piece(Wire *wire, Survey *survey, uint32_t schema) {
    survey->pieces = arena_grow(wire->arena, survey->pieces, survey->piece_count, sizeof(Piece));
    if (!survey->pieces)
        return;
    Piece *piece = &survey->pieces[survey->piece_count++];
    *piece = (Piece){.schema = NO_SCHEMA};
    bool has_schema = false;
    wire_piece(wire, piece);
    WIRE_VALUE(wire, has_schema);
    if (!has_schema || !survey->schemas)
        return;
    assert(schema < survey->schema_count);
    piece->schema = schema;
    wire_numbers(wire, &piece->lengths, survey->schemas[schema].count);
}

static void read_skipped(Wire *wire, SkippedPlaces *skipped) {
    const char *place = NULL;
    wire_text(wire, &place);
    if (skipped->count++ == 0)
        skipped->first = place;
}

// Sets `is_empty` for each location that has no piece.
static bool read_records(Arena *arena, const ReadOptions *options, Bytes records, Survey *survey, bool *is_empty) {
    Wire wire = wire_reader(arena, records);
    wire.options = options;
    uint32_t schema = 0;
    while (wire.in.size > 0 && !failed(arena->ctx)) {
        EntryKind kind = ENTRY_SCHEMA;
        uint32_t location = 0;
        WIRE_VALUE(&wire, kind);
        switch (kind) {
        case ENTRY_SCHEMA:
            schema = survey->schema_count;
            survey->schemas = arena_grow(arena, survey->schemas, survey->schema_count++, sizeof(PieceSchema));
            if (survey->schemas)
                wire_schema(&wire, &survey->schemas[schema]);
            break;
        case ENTRY_FIRST_SCHEMA: schema = 0; break;
        case ENTRY_PIECE: read_piece(&wire, survey, schema); break;
        case ENTRY_FILE:
            survey->files = arena_grow(arena, survey->files, survey->file_count, sizeof(char *));
            if (survey->files)
                wire_text(&wire, &survey->files[survey->file_count++]);
            break;
        case ENTRY_SKIPPED_FILE:
            read_skipped(&wire, &survey->skipped_files);
            WIRE_VALUE(&wire, location);
            is_empty[location] = true;
            break;
        case ENTRY_SKIPPED_GROUP: read_skipped(&wire, &survey->skipped_groups); break;
        }
    }
    return !failed(arena->ctx);
}

static bool refuse_no_match(Arena *arena, const ReadOptions *options, Location first, uint32_t file_count) {
    TableFile file;
    StringList tables = {0};
    const bool is_open = table_file_open(arena->ctx, options, first.file, first.path != NULL, &file);
    const char *others = file_count > 1 ? " or the other files" : "";
    const char *complaint =
        first.path ? arena_printf(arena, "%s %s in %s%s", is_pattern(first.path) ? "nothing matches" : "there is no",
                                  first.path, first.file, others)
                   : arena_printf(arena, "nothing to read in %s%s", first.file, others);
    if (is_open && (!file.format->find_tables || file.format->find_tables(arena, &file, NULL, &tables, NULL)))
        (void)refuse_with_tables(arena->ctx, complaint, &tables);
    table_file_close(&file);
    return false;
}

// The reference, or each line of a list, must have a piece. So only a pattern can skip a file.
static bool check_each_found(Arena *arena, const char *reference, const ReadOptions *options,
                             const Locations *locations, const bool *is_empty) {
    Context *ctx = arena->ctx;
    for (uint32_t first = 0, end = 0; first < locations->count; first = end) {
        const Location location = locations->items[first];
        bool found = false;
        for (; end < locations->count && locations->items[end].line == location.line; end++)
            found |= !is_empty[end];
        if (!found && ctx->rank != 0)
            return comm_agree(ctx);
        if (!found)
            return refuse_no_match(arena, options, location, end - first) ||
                   (location.line && blame_list_line(ctx, reference + 1, location.line));
    }
    return true;
}

static bool count_list_as_input(Arena *arena, const char *list, Survey *survey) {
    StringList files = {survey->files, survey->file_count};
    const bool ok = string_list_add(arena, &files, arena_copy(arena, list, strlen(list)));
    survey->files = files.items;
    survey->file_count = files.count;
    return ok;
}

bool survey_reference(Arena *arena, const char *reference, const ReadOptions *options, Survey *survey) {
    Context *ctx = arena->ctx;
    Arena scratch = {.ctx = ctx};
    Surveyor surveyor = {.ctx = ctx, .options = options, .scratch = {.ctx = ctx}};
    Locations locations = {0};
    Buffer all = {0};
    *survey = (Survey){0};
    bool ok = share_locations(&scratch, reference, &locations) && survey_share(&surveyor, &locations) &&
              comm_gather_all(ctx, buffer_bytes(&surveyor.records), &all);
    bool *is_empty = ok ? ARENA_NEW(&scratch, bool, locations.count) : NULL;
    ok = is_empty && read_records(arena, options, buffer_bytes(&all), survey, is_empty) &&
         check_each_found(&scratch, reference, options, &locations, is_empty) &&
         (reference[0] != '@' || count_list_as_input(arena, reference + 1, survey));
    buffer_free(&all);
    buffer_free(&surveyor.records);
    buffer_free(&surveyor.first_schema);
    buffer_free(&surveyor.last_schema);
    buffer_free(&surveyor.schema);
    arena_free(&surveyor.scratch);
    arena_free(&scratch);
    return ok;
}
