// Ranks describe their shares of the files as streams of records, which all ranks then read in rank order.
// Nearly all pieces of a table have the same shape, so the first file's is broadcast and the rest only refer to it.
#include "table/survey.h"

#include "formats/hdf5/file/file.h"
#include "formats/hdf5/layout/layout.h"
#include "formats/text/piece.h"
#include "shuffle/comm.h"
#include "table/signature.h"
#include "table/wire.h"

typedef enum {
    ENTRY_SHAPE,       // the shape of the pieces that follow
    ENTRY_FIRST_SHAPE, // back to the table's first shape
    ENTRY_PIECE,
    ENTRY_TEXT,
    ENTRY_FILE,
    ENTRY_SKIPPED_FILE,
    ENTRY_SKIPPED_GROUP,
} EntryKind;

enum { TABLES_NAMED = 20 };

typedef struct {
    Context *ctx;
    const ReadOptions *options;
    bool has_text;
    Arena scratch; // for one file
    Buffer records;
    Buffer first_shape;
    Buffer last_shape;
    Buffer shape;
} Surveyor;

static Wire begin_record(Surveyor *surveyor, EntryKind kind) {
    Wire wire = wire_writer(surveyor->ctx, &surveyor->records);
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

static bool record_shape(Surveyor *surveyor, Shape *shape) {
    Context *ctx = surveyor->ctx;
    surveyor->shape.size = 0;
    Wire wire = wire_writer(ctx, &surveyor->shape);
    wire_shape(&wire, shape);
    if (failed(ctx) || same_contents(&surveyor->shape, &surveyor->last_shape))
        return !failed(ctx);
    const Buffer newest = surveyor->shape;
    surveyor->shape = surveyor->last_shape;
    surveyor->last_shape = newest;
    const bool is_first = same_contents(&newest, &surveyor->first_shape);
    wire = begin_record(surveyor, is_first ? ENTRY_FIRST_SHAPE : ENTRY_SHAPE);
    if (!is_first)
        wire_raw(&wire, newest.data, newest.size);
    if (ctx->rank == 0 && surveyor->first_shape.size == 0)
        return buffer_append(ctx, &surveyor->first_shape, newest.data, newest.size);
    return true;
}

static bool record_piece(Surveyor *surveyor, const InputFile *file, const char *path) {
    Arena arena = {.ctx = surveyor->ctx};
    Description description = {.arena = &arena,
                               .file = file,
                               .path = path,
                               .with_subgroups = true,
                               .allow_external = surveyor->options->allow_external};
    if (layout_describe(&description) && record_shape(surveyor, &description.shape)) {
        Wire wire = begin_record(surveyor, ENTRY_PIECE);
        const char *name = file->name;
        wire_text(&wire, &name);
        wire_text(&wire, &path);
        FileStamp stamp = file->stamp;
        WIRE_VALUE(&wire, stamp);
        wire_raw(&wire, description.lengths, description.shape.count * sizeof(uint64_t));
        for (uint32_t i = 0; i < description.other_files.count; i++)
            record_text(surveyor, ENTRY_FILE, description.other_files.items[i]);
    }
    arena_free(&arena);
    return !failed(surveyor->ctx);
}

// Fails with `complaint`, followed by the file's tables.
static bool refuse_with_tables(Context *ctx, const char *complaint, const NameList *tables) {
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

static bool find_paths(Arena *arena, const InputFile *file, const char *pattern, NameList *paths, NameList *skipped) {
    if (pattern)
        return file_match_paths(arena, file, pattern, paths, skipped);
    if (!layout_find_tables(arena, file, paths))
        return false;
    if (paths->count <= 1)
        return true;
    const char *complaint = arena_printf(arena, "%s holds several tables, so name one, as in %s:%s", file->name,
                                         file->name, paths->items[0]);
    return refuse_with_tables(arena->ctx, complaint, paths);
}

static bool survey_text(Surveyor *surveyor, const char *name) {
    TextHeader header;
    surveyor->has_text = true;
    if (!header_read(&surveyor->scratch, name, surveyor->options->text, &header))
        return false;
    record_text(surveyor, ENTRY_FILE, name);
    Wire wire = begin_record(surveyor, ENTRY_TEXT);
    wire_text(&wire, &name);
    wire_header(&wire, &header);
    return !failed(surveyor->ctx);
}

static bool survey_hdf5(Surveyor *surveyor, const InputFile *file, const char *pattern, uint32_t location) {
    Arena *arena = &surveyor->scratch;
    NameList paths = {0};
    NameList skipped = {0};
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
    if (!progress_advance(ctx, 0) || !signature_check(ctx, location.file))
        return false;
    if (!location.path && is_text_file(location.file))
        return survey_text(surveyor, location.file);
    InputFile file;
    const bool ok =
        input_file_open(ctx, location.file, &file) && survey_hdf5(surveyor, &file, location.path, (uint32_t)index);
    input_file_close(&file);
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
    for (; ctx->rank == 0 && surveyor->first_shape.size == 0 && !surveyor->has_text && surveyed < locations->count;
         surveyed++)
        if (!survey_file(surveyor, locations, surveyed))
            return false;
    if (!comm_max(ctx, &surveyed, 1) || !comm_broadcast(ctx, &surveyor->first_shape, 0))
        return false;
    const uint64_t left = locations->count - surveyed;
    const uint64_t end = surveyed + share_start(left, ctx->rank + 1, ctx->ranks);
    for (uint64_t i = surveyed + share_start(left, ctx->rank, ctx->ranks); i < end; i++)
        if (!survey_file(surveyor, locations, i))
            return false;
    return true;
}

static Piece *read_place(Wire *wire, Survey *survey) {
    survey->pieces = arena_grow(wire->arena, survey->pieces, survey->piece_count, sizeof(Piece));
    if (!survey->pieces)
        return NULL;
    Piece *piece = &survey->pieces[survey->piece_count++];
    *piece = (Piece){.path = ""};
    wire_text(wire, &piece->file);
    return piece;
}

static void read_piece(Wire *wire, Survey *survey, uint32_t shape) {
    Piece *piece = read_place(wire, survey);
    if (!piece || !survey->shapes)
        return;
    piece->shape = shape;
    wire_text(wire, &piece->path);
    WIRE_VALUE(wire, piece->stamp);
    wire_numbers(wire, &piece->lengths, survey->shapes[shape].count);
}

static void read_text_piece(Wire *wire, Survey *survey) {
    Piece *piece = read_place(wire, survey);
    if (piece && (piece->text = ARENA_NEW(wire->arena, TextPiece, 1)))
        wire_header(wire, &piece->text->header);
}

static void read_skipped(Wire *wire, SkippedPlaces *skipped) {
    const char *place = NULL;
    wire_text(wire, &place);
    if (skipped->count++ == 0)
        skipped->first = place;
}

// Sets `is_empty` for each location that has no piece.
static bool read_records(Arena *arena, Bytes records, Survey *survey, bool *is_empty) {
    Wire wire = wire_reader(arena, records);
    uint32_t shape = 0;
    while (wire.in.size > 0 && !failed(arena->ctx)) {
        EntryKind kind = ENTRY_SHAPE;
        uint32_t location = 0;
        WIRE_VALUE(&wire, kind);
        switch (kind) {
        case ENTRY_SHAPE:
            shape = survey->shape_count;
            survey->shapes = arena_grow(arena, survey->shapes, survey->shape_count++, sizeof(Shape));
            if (survey->shapes)
                wire_shape(&wire, &survey->shapes[shape]);
            break;
        case ENTRY_FIRST_SHAPE: shape = 0; break;
        case ENTRY_PIECE: read_piece(&wire, survey, shape); break;
        case ENTRY_TEXT: read_text_piece(&wire, survey); break;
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

static bool refuse_no_match(Arena *arena, Location first, uint32_t file_count) {
    InputFile file;
    NameList tables = {0};
    const bool is_open = input_file_open(arena->ctx, first.file, &file);
    const char *others = file_count > 1 ? " or the other files" : "";
    const char *complaint =
        first.path ? arena_printf(arena, "%s %s in %s%s", is_pattern(first.path) ? "nothing matches" : "there is no",
                                  first.path, first.file, others)
                   : arena_printf(arena, "nothing to read in %s%s", first.file, others);
    if (is_open && layout_find_tables(arena, &file, &tables))
        (void)refuse_with_tables(arena->ctx, complaint, &tables);
    input_file_close(&file);
    return false;
}

// The reference, or each line of a list, must have a piece. So only a pattern can skip a file.
static bool check_each_found(Arena *arena, const char *reference, const Locations *locations, const bool *is_empty) {
    Context *ctx = arena->ctx;
    for (uint32_t first = 0, end = 0; first < locations->count; first = end) {
        const Location location = locations->items[first];
        bool found = false;
        for (; end < locations->count && locations->items[end].line == location.line; end++)
            found |= !is_empty[end];
        if (!found && ctx->rank != 0)
            return comm_agree(ctx);
        if (!found)
            return refuse_no_match(arena, location, end - first) ||
                   (location.line && blame_list_line(ctx, reference + 1, location.line));
    }
    return true;
}

static bool count_list_as_input(Arena *arena, const char *list, Survey *survey) {
    NameList files = {survey->files, survey->file_count};
    const bool ok = name_list_add(arena, &files, arena_copy(arena, list, strlen(list)));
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
    ok = is_empty && read_records(arena, buffer_bytes(&all), survey, is_empty) &&
         check_each_found(&scratch, reference, &locations, is_empty) &&
         (reference[0] != '@' || count_list_as_input(arena, reference + 1, survey));
    buffer_free(&all);
    buffer_free(&surveyor.records);
    buffer_free(&surveyor.first_shape);
    buffer_free(&surveyor.last_shape);
    buffer_free(&surveyor.shape);
    arena_free(&surveyor.scratch);
    arena_free(&scratch);
    return ok;
}
