// Each round shares all tallies, and every rank then walks them alike. The first segment of a file starts at a known
// record, so the proved segments of a file are always a prefix. The first one after it is counted again from where that
// prefix stops, and so each round proves at least one more. A flaw is reported only once all before it is proved, which
// makes it the first of the table and never the product of a wrong guess.
#include "formats/text/segments.h"

#include "shuffle/comm.h"

#include <assert.h>

enum {
    SMALLEST_SHARE = 256 << 10,
    FILE_COST = 4 << 10, // in bytes
    SMALLEST_MARK_SPACING = 32 << 10,
    FEWEST_MARKS = 1 << 14,
    MARKS_PER_RANK = 16,
};

static uint64_t data_bytes(const TextPiece *piece) {
    const TextHeader *header = &piece->header;
    return header->stamp.size - (piece->options->encoding ? 0 : header->start);
}

// The length of converted text is not known beforehand, so such a file stays whole.
static bool cut(Segments *segments, TextPiece *const *pieces, uint32_t piece_count, uint64_t total) {
    const Context *ctx = segments->arena->ctx;
    const uint64_t given = ctx->settings.text_bytes;
    const uint64_t share = given ? given : max_u64(SMALLEST_SHARE, total / ctx->ranks + 1);
    const uint64_t shares = max_u64(total / share + 1, given ? 1 : ctx->ranks);
    for (uint64_t p = 0, passed = 0; p < piece_count; p++) {
        TextPiece *piece = pieces[p];
        for (uint64_t first = piece->header.start, left = data_bytes(piece);;) {
            const uint64_t size = piece->options->encoding ? left : min_u64(left, share - passed % share);
            segments->items = arena_grow(segments->arena, segments->items, segments->count, sizeof(Segment));
            if (!segments->items)
                return false;
            left -= size;
            segments->items[segments->count++] = (Segment){piece,
                                                           first,
                                                           left ? first + size : NO_OFFSET,
                                                           (uint32_t)share_start(ctx->ranks, passed / share, shares),
                                                           {0},
                                                           NULL};
            first += size;
            passed += size;
            if (left == 0)
                break;
        }
        passed += given ? 0 : FILE_COST;
    }
    return true;
}

static bool starts_file(const Segments *segments, const Segment *segment) {
    return segment == segments->items || segment[-1].piece != segment->piece;
}

static bool share_tallies(Segments *segments) {
    Context *ctx = segments->arena->ctx;
    Buffer mine = {0};
    Buffer all = {0};
    for (uint32_t i = 0; i < segments->count; i++)
        if (segments->items[i].census)
            (void)buffer_append(ctx, &mine, &segments->items[i].census->tally, sizeof(Tally));
    const bool ok = comm_gather_all(ctx, buffer_bytes(&mine), &all);
    for (uint32_t i = 0; ok && i < segments->count; i++)
        memcpy(&segments->items[i].tally, all.data + i * sizeof(Tally), sizeof(Tally));
    buffer_free(&mine);
    buffer_free(&all);
    return ok;
}

static const char *place_in(const Segments *segments, const TextPiece *piece, uint64_t offset) {
    Context *ctx = segments->arena->ctx;
    uint64_t lines = 0;
    for (const Segment *segment = segments->items; segment < segments->items + segments->count; segment++) {
        const uint64_t first = starts_file(segments, segment) ? 0 : segment->first;
        if (!segment->census || segment->piece != piece || first >= offset)
            continue;
        TextFile file;
        (void)(text_open(ctx, piece->file, piece->options->encoding, &piece->header.stamp, &file) &&
               text_count_lines(&file, first, min_u64(segment->limit, offset), &lines));
        text_close(&file);
    }
    return comm_sum(ctx, &lines, 1)
               ? arena_printf(segments->arena, "%s, line %llu", piece->file, (unsigned long long)lines + 1)
               : NULL;
}

const char *segments_place(const Segments *segments, uint64_t position) {
    const Segment *segment = &segments->items[segments->count - 1];
    while (segment->piece->position > position)
        segment--;
    return place_in(segments, segment->piece, position - segment->piece->position);
}

static const char *describe_flaw(Arena *arena, const Segment *segment) {
    const TextHeader *header = &segment->piece->header;
    const uint32_t width = segment->tally.flaw_width;
    const char *delimiter = delimiter_name(arena, header->dialect.delimiter);
    switch (segment->tally.flaw) {
    case FLAW_RAGGED:
        return arena_printf(arena,
                            "it has %u field%s, but the table has %u, with the delimiter %s; mend the line, or give "
                            "--delimiter, --ragged skip%s",
                            width, width == 1 ? "" : "s", header->width, delimiter ? delimiter : "",
                            width < header->width ? " or --ragged pad" : " or --no-header --ragged pad");
    case FLAW_UNCLOSED: return "a quote opens and is never closed; if quotes are plain text here, give --quote none";
    case FLAW_STRAY_TEXT:
        return "text follows a closing quote; double each quote inside a quoted field, or give --quote none";
    case FLAW_LONG_RECORD:
        return "the row is longer than the limit of 64 MiB; if a quote is left open there, give --quote none";
    case FLAW_LONG_VALUE: return "a value is larger than the limit of 16 MiB";
    default: return "this is not UTF-8 text; " NOT_TEXT_REMEDY;
    }
}

static bool refuse_flaw(const Segments *segments, const Segment *segment) {
    const char *place = place_in(segments, segment->piece, segment->tally.stop);
    const char *cause = describe_flaw(segments->arena, segment);
    return place && cause && fail(segments->arena->ctx, STATUS_FAILED, "%s: %s", place, cause);
}

// Follows the segments from start to stop, and counts again those that should have started elsewhere.
static bool check_guesses(Segments *segments, uint64_t mark_spacing, bool *all_proved) {
    uint64_t expected = NO_OFFSET;
    *all_proved = true;
    for (Segment *segment = segments->items; segment < segments->items + segments->count; segment++) {
        expected = starts_file(segments, segment) ? segment->first : expected;
        if (expected != NO_OFFSET && expected >= segment->limit) {
            segment->tally = (Tally){.stop = expected};
        } else if (expected != NO_OFFSET && expected != segment->tally.start) {
            const ByteRange range = {expected, segment->limit, true, mark_spacing};
            if (segment->census && !range_census_take(segments->arena->ctx, segment->piece, range, segment->census))
                return false;
            *all_proved = false;
            expected = NO_OFFSET;
        } else if (*all_proved && segment->tally.flaw != FLAW_NONE) {
            return refuse_flaw(segments, segment);
        } else {
            expected =
                segment->tally.flaw != FLAW_NONE || segment->tally.start == NO_OFFSET ? NO_OFFSET : segment->tally.stop;
        }
    }
    return true;
}

static bool count_all(Segments *segments, uint64_t mark_spacing) {
    Context *ctx = segments->arena->ctx;
    for (Segment *segment = segments->items; segment < segments->items + segments->count; segment++) {
        if (segment->owner != ctx->rank)
            continue;
        const ByteRange range = {segment->first, segment->limit, starts_file(segments, segment), mark_spacing};
        segment->census = ARENA_NEW(segments->arena, RangeCensus, 1);
        if (!segment->census || !range_census_take(ctx, segment->piece, range, segment->census))
            return false;
    }
    for (bool all_proved = false; !all_proved;)
        if (!share_tallies(segments) || !check_guesses(segments, mark_spacing, &all_proved))
            return false;
    return true;
}

bool segments_count(Segments *segments, TextPiece *const *pieces, uint32_t piece_count) {
    Context *ctx = segments->arena->ctx;
    const uint64_t given = ctx->settings.text_bytes;
    uint64_t total = 0;
    for (uint32_t p = 0; p < piece_count; p++)
        total += data_bytes(pieces[p]) + (given ? 0 : FILE_COST);
    const uint64_t marks = max_u64(FEWEST_MARKS, (uint64_t)MARKS_PER_RANK * ctx->ranks);
    progress_begin(ctx, "scanning text for its types", max_u64(total / ctx->ranks, min_u64(total, SMALLEST_SHARE)));
    ctx->meter.counts_bytes = true;
    if (!cut(segments, pieces, piece_count, total) ||
        !count_all(segments, given ? given : max_u64(SMALLEST_MARK_SPACING, total / marks)))
        return false;
    uint64_t position = 0;
    for (const Segment *segment = segments->items; segment < segments->items + segments->count; segment++) {
        assert(segment->tally.flaw == FLAW_NONE);
        segment->piece->position = position;
        position += segment->limit == NO_OFFSET ? segment->tally.stop + 1 : 0;
    }
    return true;
}

void segments_free(Segments *segments) {
    for (uint32_t i = 0; segments->items && i < segments->count; i++)
        if (segments->items[i].census)
            range_census_free(segments->items[i].census);
}
