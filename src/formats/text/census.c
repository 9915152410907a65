// The ranks count byte ranges side by side (segments.h), and each range notes what its columns hold and where some of
// its rows start. The notes are then merged by column name over all files and ranks, and give the types (typing.h).
// Merging is commutative and names first places by position, so no type or message depends on how the text was cut.
#include "formats/text/census.h"

#include "formats/text/format.h"
#include "formats/text/typing.h"
#include "shuffle/comm.h"

#include <assert.h>

typedef struct {
    Arena *arena;
    const ReadOptions *options;
    TextPiece **pieces; // the survey's text pieces, in order
    uint32_t count;
    Slots slots; // the names of their columns
    Segments segments;
    Typing typing;
} Census;

static TextPiece *text_of(const Piece *piece) {
    return piece->format == &text_input_format ? piece->detail : NULL;
}

static bool gather_pieces(Census *census, Survey *survey) {
    const TextOptions *options = format_options(census->options, &text_input_format);
    const int decimal = options->decimal;
    const TextPiece *previous = NULL;
    for (uint32_t p = 0; p < survey->piece_count; p++) {
        TextPiece *piece = text_of(&survey->pieces[p]);
        if (!piece)
            continue;
        piece->file = survey->pieces[p].file;
        piece->options = options;
        // Another encoding is converted from the start of the file.
        survey->pieces[p].resists_sampling = options->encoding && piece->header.stamp.size > MIB;
        piece->decimal = (char)(decimal != TEXT_GUESS ? decimal : piece->header.dialect.delimiter == ',' ? '.' : 0);
        piece->is_all_quoted = piece->header.dialect.starts_all_quoted;
        piece->form = previous && same_header_names(&previous->header, &piece->header)
                          ? previous->form
                          : form_make(&census->slots, &piece->header, census->options);
        census->pieces = arena_grow(census->arena, census->pieces, census->count, sizeof(TextPiece *));
        if (!piece->form || !census->pieces)
            return false;
        previous = census->pieces[census->count++] = piece;
    }
    return true;
}

// Gives each piece its marks and its number of rows.
static bool share_marks(Census *census) {
    Context *ctx = census->arena->ctx;
    const Segments *segments = &census->segments;
    Buffer mine = {0};
    Buffer all = {0};
    for (const Segment *segment = segments->items; segment < segments->items + segments->count; segment++)
        if (segment->census)
            (void)buffer_append(ctx, &mine, buffer_bytes(&segment->census->marks).data,
                                segment->tally.mark_count * sizeof(TextMark));
    TextMark *marks = comm_gather_all(ctx, buffer_bytes(&mine), &all)
                          ? arena_copy(census->arena, buffer_bytes(&all).data, all.size)
                          : NULL;
    for (const Segment *segment = segments->items; marks && segment < segments->items + segments->count; segment++) {
        TextPiece *piece = segment->piece;
        piece->marks = piece->marks ? piece->marks : marks;
        for (uint64_t i = 0; i < segment->tally.mark_count; i++)
            marks++->row += piece->rows;
        piece->mark_count += segment->tally.mark_count;
        piece->rows += segment->tally.rows;
        piece->is_all_quoted &= !segment->tally.has_bare_field;
        census->typing.rows += segment->tally.rows;
    }
    buffer_free(&mine);
    buffer_free(&all);
    return marks != NULL;
}

static void merge_segment(const Segment *segment, ColumnCensus *slots) {
    const TextPiece *piece = segment->piece;
    const uint32_t width = piece->header.width;
    for (uint32_t i = 0; i < width; i++) {
        ColumnCensus *seen = &segment->census->columns[i];
        column_census_settle_quotes(seen, piece->is_all_quoted);
        if (piece->decimal)
            column_census_settle_decimal(seen, piece->decimal);
        // What is declared to be text says nothing about the decimal mark.
        if (piece->form->given_kinds[i] == TYPE_STRING)
            column_census_settle_decimal(seen, '.');
        for (uint32_t name = i; name < 2 * width; name += width)
            if (piece->form->names[name])
                column_census_merge(&slots[piece->form->slots[name]], seen, piece->position);
    }
}

static bool merge_columns(Census *census) {
    const Segments *segments = &census->segments;
    ColumnCensus *slots = census->typing.columns = ARENA_NEW(census->arena, ColumnCensus, census->slots.count);
    for (const Segment *segment = segments->items; slots && segment < segments->items + segments->count; segment++)
        if (segment->census && segment->tally.rows > 0)
            merge_segment(segment, slots);
    if (!slots || !column_census_share(census->arena->ctx, slots, census->slots.count))
        return false;
    char decimal = 0;
    for (uint32_t p = 0; p < census->count; p++) {
        TextPiece *piece = census->pieces[p];
        if (!piece->decimal && !decimal && !typing_choose_decimal(&census->typing, piece, &decimal))
            return false;
        piece->decimal = (char)(piece->decimal ? piece->decimal : decimal);
    }
    for (uint32_t i = 0; decimal && i < census->slots.count; i++)
        column_census_settle_decimal(&slots[i], decimal);
    return true;
}

static bool give_schemas(Census *census, Survey *survey) {
    const TextForm *form = NULL;
    for (Piece *piece = survey->pieces; piece < survey->pieces + survey->piece_count; piece++) {
        const TextPiece *text = text_of(piece);
        if (!text)
            continue;
        if (text->form != form) {
            form = text->form;
            survey->schemas = arena_grow(census->arena, survey->schemas, survey->schema_count, sizeof(PieceSchema));
            if (!survey->schemas || !typing_schema(&census->typing, text, &survey->schemas[survey->schema_count++]))
                return false;
        }
        piece->schema = survey->schema_count - 1;
        const uint32_t count = survey->schemas[piece->schema].count;
        uint64_t *lengths = ARENA_NEW(census->arena, uint64_t, count);
        if (!lengths)
            return false;
        for (uint32_t i = 0; i < count; i++)
            lengths[i] = text->rows;
        piece->lengths = lengths;
    }
    return true;
}

static void warn_of_guesses(const Census *census) {
    static const char *const skipped[] = {
        [SKIPPED_EMPTY] = "with no value; --keep-empty-rows reads such rows as NULLs",
        [SKIPPED_RAGGED] = "with too few or too many fields",
        [SKIPPED_COMMENT] = "beginning with the comment mark; --comment none reads such rows as data",
    };
    Context *ctx = census->arena->ctx;
    const Segments *segments = &census->segments;
    for (uint32_t p = 0; p < census->count; p++) {
        if (census->pieces[p]->header.doubt) {
            warning(ctx, "%s", census->pieces[p]->header.doubt);
            break;
        }
    }
    for (Skipped kind = 0; kind < SKIPPED_KINDS; kind++) {
        const TextPiece *first = NULL;
        bool in_others = false;
        uint64_t count = 0;
        for (const Segment *segment = segments->items; segment < segments->items + segments->count; segment++) {
            if (segment->tally.skipped[kind] == 0)
                continue;
            first = first ? first : segment->piece;
            in_others |= segment->piece != first;
            count += segment->tally.skipped[kind];
        }
        if (first)
            warning(ctx, "%s%s: skipped %llu row%s %s", first->file, in_others ? " and other files" : "",
                    (unsigned long long)count, count == 1 ? "" : "s", skipped[kind]);
    }
}

static bool count_and_type(Census *census, Survey *survey) {
    Context *ctx = census->arena->ctx;
    if (!gather_pieces(census, survey))
        return false;
    assert(census->count > 0);
    if (census->slots.count == 0 && census->count == survey->piece_count)
        return fail(ctx, STATUS_FAILED, "%s is empty: it holds neither a header nor a row", census->pieces[0]->file);
    const Phase phase = meter_enter(ctx, PHASE_READ);
    const bool ok = segments_count(&census->segments, census->pieces, census->count) && share_marks(census) &&
                    merge_columns(census) && give_schemas(census, survey);
    meter_enter(ctx, phase);
    const bool agreed = comm_agree(ctx);
    progress_begin(ctx, NULL, 0);
    if (ok && agreed)
        warn_of_guesses(census);
    return ok && agreed;
}

bool census_take(Arena *arena, const ReadOptions *options, Survey *survey) {
    Census census = {.arena = arena, .options = options, .slots.arena = arena, .segments.arena = arena};
    census.typing = (Typing){.arena = arena, .segments = &census.segments, .slots = &census.slots};
    const bool ok = count_and_type(&census, survey);
    segments_free(&census.segments);
    slots_free(&census.slots);
    return ok;
}
