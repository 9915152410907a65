// A file is one piece, and describing it reads only its header. Its rows and types come from the census of all the
// table's text files together.
#include "formats/text/format.h"

#include "formats/text/piece.h"

static Claim recognise(FileProbe *probe, bool has_path) {
    return probe_is_readable(probe) && !has_path ? CLAIM_FOR_WANT_OF_OTHERS : CLAIM_NONE;
}

static bool describe(PieceDescription *description) {
    TextPiece *piece = description->detail = ARENA_NEW(description->arena, TextPiece, 1);
    return piece && header_read(description->arena, description->file->name,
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
