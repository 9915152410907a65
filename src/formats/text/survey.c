#include "formats/text/survey.h"

#include "formats/text/typing.h"
#include "shuffle/comm.h"

typedef struct {
    Arena *arena;
    const ReadOptions *options;
    TextPiece **pieces;
    uint32_t count;
    Slots slots;
    Segments segments;
    Typing typing;
} TextSurvey;

static bool gather_pieces(TextSurvey *text, const Survey *survey) {
    const int decimal = text->options->text->decimal;
    const TextPiece *previous = NULL;
    for (uint32_t p = 0; p < survey->piece_count; p++) {
        TextPiece *piece = survey->pieces[p].text;
        if (!piece)
            continue;
        piece->file = survey->pieces[p].file;
        piece->options = text->options->text;
        piece->decimal = (char)(decimal != TEXT_GUESS ? decimal : piece->heading.dialect.delimiter == ',' ? '.' : 0);
        piece->is_all_quoted = piece->heading.dialect.starts_all_quoted;
        piece->form = previous && same_heading_names(&previous->heading, &piece->heading)
                          ? previous->form
                          : form_make(&text->slots, &piece->heading, text->options);
        text->pieces = arena_grow(text->arena, text->pieces, text->count, sizeof(TextPiece *));
        if (!piece->form || !text->pieces)
            return false;
        previous = text->pieces[text->count++] = piece;
    }
    return true;
}

// Gives each piece its marks and its number of rows.
static bool share_marks(TextSurvey *text) {
    Context *ctx = text->arena->ctx;
    const Segments *segments = &text->segments;
    Buffer mine = {0};
    Buffer all = {0};
    for (const Segment *segment = segments->items; segment < segments->items + segments->count; segment++)
        if (segment->census)
            (void)buffer_append(ctx, &mine, buffer_bytes(&segment->census->marks).data,
                                segment->tally.mark_count * sizeof(TextMark));
    TextMark *marks = comm_gather_all(ctx, buffer_bytes(&mine), &all)
                          ? arena_copy(text->arena, buffer_bytes(&all).data, all.size)
                          : NULL;
    for (const Segment *segment = segments->items; marks && segment < segments->items + segments->count; segment++) {
        TextPiece *piece = segment->piece;
        piece->marks = piece->marks ? piece->marks : marks;
        for (uint64_t i = 0; i < segment->tally.mark_count; i++)
            marks++->row += piece->rows;
        piece->mark_count += segment->tally.mark_count;
        piece->rows += segment->tally.rows;
        piece->is_all_quoted &= !segment->tally.has_bare_field;
        text->typing.rows += segment->tally.rows;
    }
    buffer_free(&mine);
    buffer_free(&all);
    return marks != NULL;
}

static void merge_segment(const Segment *segment, Evidence *slots) {
    const TextPiece *piece = segment->piece;
    const uint32_t width = piece->heading.width;
    for (uint32_t i = 0; i < width; i++) {
        Evidence *evidence = &segment->census->evidence[i];
        evidence_settle_quotes(evidence, piece->is_all_quoted);
        if (piece->decimal)
            evidence_settle_decimal(evidence, piece->decimal);
        // What is declared to be text says nothing about the decimal mark.
        if (piece->form->given_kinds[i] == TYPE_STRING)
            evidence_settle_decimal(evidence, '.');
        for (uint32_t name = i; name < 2 * width; name += width)
            if (piece->form->names[name])
                evidence_merge(&slots[piece->form->slots[name]], evidence, piece->position);
    }
}

static bool weigh_evidence(TextSurvey *text) {
    const Segments *segments = &text->segments;
    Evidence *slots = text->typing.evidence = ARENA_NEW(text->arena, Evidence, text->slots.count);
    for (const Segment *segment = segments->items; slots && segment < segments->items + segments->count; segment++)
        if (segment->census && segment->tally.rows > 0)
            merge_segment(segment, slots);
    if (!slots || !evidence_share(text->arena->ctx, slots, text->slots.count))
        return false;
    char decimal = 0;
    for (uint32_t p = 0; p < text->count; p++) {
        TextPiece *piece = text->pieces[p];
        if (!piece->decimal && !decimal && !typing_choose_decimal(&text->typing, piece, &decimal))
            return false;
        piece->decimal = (char)(piece->decimal ? piece->decimal : decimal);
    }
    for (uint32_t i = 0; decimal && i < text->slots.count; i++)
        evidence_settle_decimal(&slots[i], decimal);
    return true;
}

static bool give_shapes(TextSurvey *text, Survey *survey) {
    const TextForm *form = NULL;
    for (Piece *piece = survey->pieces; piece < survey->pieces + survey->piece_count; piece++) {
        if (!piece->text)
            continue;
        if (piece->text->form != form) {
            form = piece->text->form;
            survey->shapes = arena_grow(text->arena, survey->shapes, survey->shape_count, sizeof(Shape));
            if (!survey->shapes || !typing_shape(&text->typing, piece->text, &survey->shapes[survey->shape_count++]))
                return false;
        }
        piece->shape = survey->shape_count - 1;
        const uint32_t count = survey->shapes[piece->shape].count;
        uint64_t *lengths = ARENA_NEW(text->arena, uint64_t, count);
        if (!lengths)
            return false;
        for (uint32_t i = 0; i < count; i++)
            lengths[i] = piece->text->rows;
        piece->lengths = lengths;
    }
    return true;
}

static void warn_of_guesses(const TextSurvey *text) {
    static const char *const skipped[] = {
        [SKIPPED_EMPTY] = "with no value; --keep-empty-rows reads such rows as NULLs",
        [SKIPPED_RAGGED] = "with too few or too many fields",
        [SKIPPED_COMMENT] = "beginning with the comment mark; --comment none reads such rows as data",
    };
    Context *ctx = text->arena->ctx;
    const Segments *segments = &text->segments;
    for (uint32_t p = 0; p < text->count; p++) {
        if (text->pieces[p]->heading.doubt) {
            warning(ctx, "%s", text->pieces[p]->heading.doubt);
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

static bool survey_pieces(TextSurvey *text, Survey *survey) {
    Context *ctx = text->arena->ctx;
    if (!gather_pieces(text, survey) || text->count == 0)
        return !failed(ctx);
    if (text->slots.count == 0 && text->count == survey->piece_count)
        return fail(ctx, STATUS_FAILED, "%s is empty: it holds neither a header nor a row", text->pieces[0]->file);
    const Phase phase = meter_enter(ctx, PHASE_READ);
    const bool ok = segments_count(&text->segments, text->pieces, text->count) && share_marks(text) &&
                    weigh_evidence(text) && give_shapes(text, survey);
    meter_enter(ctx, phase);
    const bool agreed = comm_agree(ctx);
    progress_begin(ctx, NULL, 0);
    if (ok && agreed)
        warn_of_guesses(text);
    return ok && agreed;
}

bool text_survey(Arena *arena, const ReadOptions *options, Survey *survey) {
    TextSurvey text = {.arena = arena, .options = options, .slots.arena = arena, .segments.arena = arena};
    text.typing = (Typing){.arena = arena, .segments = &text.segments, .slots = &text.slots};
    const bool ok = survey_pieces(&text, survey);
    segments_free(&text.segments);
    slots_free(&text.slots);
    return ok;
}
