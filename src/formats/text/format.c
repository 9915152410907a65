// A file is one piece, and describing it reads only its header. Its rows and types come from the census of all the
// table's text files together.
#include "formats/text/format.h"

#include "formats/text/piece.h"
#include "formats/text/storage.h"
#include "shuffle/comm.h"

static Claim recognise(FileProbe *probe, bool has_path) {
    if (!probe_is_readable(probe) || has_path)
        return CLAIM_NONE;
    return probe_finds(probe, 0, bytes_of(GZIP_MARK)) ? CLAIM_BY_CONTENTS : CLAIM_FOR_WANT_OF_OTHERS;
}

static bool describe(PieceDescription *description) {
    TextPiece *piece = description->detail = ARENA_NEW(description->arena, TextPiece, 1);
    return piece && text_file_describe(description->arena, description->file->name, description->file_count,
                                       format_options(description->options, &text_input_format), &piece->header);
}

static void wire_detail(Wire *wire, void **detail) {
    TextPiece *piece = *detail = wire->out ? *detail : ARENA_NEW(wire->arena, TextPiece, 1);
    if (piece)
        wire_header(wire, &piece->header);
}

const InputFormat text_input_format = {.recognise = recognise,
                                       .describe = describe,
                                       .wire_detail = wire_detail,
                                       .settle = census_take,
                                       .open_reader = text_reader_open,
                                       .is_textual = true};

static bool is_standard_input(const Context *ctx, const char *name) {
    (void)ctx;
    return strcmp(name, "-") == 0;
}

// Launchers give it to rank 0 alone, so all its rows are that rank's.
static bool survey_standard_input(Arena *arena, const char *name, const ReadOptions *options, Survey *survey) {
    (void)name;
    Context *ctx = arena->ctx;
    TextPiece *text = ARENA_NEW(arena, TextPiece, 1);
    uint64_t *starts = ARENA_NEW(arena, uint64_t, (size_t)ctx->ranks + 1);
    Piece piece = {.format = &text_input_format,
                   .file = STANDARD_INPUT_NAME,
                   .path = "",
                   .schema = NO_SCHEMA,
                   .detail = text,
                   .rank_starts = starts};
    Buffer header = {0};
    Wire wire = wire_writer(ctx, &header);
    if (text && ctx->rank == 0 &&
        standard_input_describe(arena, format_options(options, &text_input_format), &text->header))
        wire_header(&wire, &text->header);
    if (text && !failed(ctx) && comm_broadcast(ctx, &header, 0) && ctx->rank != 0) {
        wire = wire_reader(arena, buffer_bytes(&header));
        wire_header(&wire, &text->header);
    }
    buffer_free(&header);
    *survey = (Survey){.pieces = arena_copy(arena, &piece, sizeof piece), .piece_count = 1};
    if (!text || !starts || failed(ctx) || !census_take(arena, options, survey))
        return false;
    for (uint32_t rank = 1; rank <= ctx->ranks; rank++)
        starts[rank] = text->rows;
    return true;
}

const InputFormat standard_input_format = {.holds = is_standard_input, .survey_held = survey_standard_input};
