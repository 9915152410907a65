// The ranks count segments side by side. A rank cannot know whether its first line end is inside a quoted field, so it
// guesses. A guess is proved when the segment before, itself proved, stops just where this one started.
//
// Each round shares all tallies, and every rank then walks them alike. The first segment of a file starts at a known
// record, so the proved segments of a file are always a prefix. The first one after it is counted again from where that
// prefix stops, and so each round proves at least one more. A flaw is reported only once all before it is proved, which
// makes it the first of the table and never the product of a wrong guess.
#include "formats/text/census.h"

#include "shuffle/comm.h"

enum {
    SMALLEST_SHARE = 256 << 10,
    FILE_COST = 4 << 10, // in bytes
    SMALLEST_MARK_SPACING = 32 << 10,
    FEWEST_MARKS = 1 << 14,
    MARKS_PER_RANK = 16,
};

static uint64_t data_bytes(const TextPiece *piece) {
    const TextHeader *header = &piece->header;
    return piece->options->encoding ? header->storage.size
                                    : clamp_u64(header->end, header->start, header->storage.size) - header->start;
}

// The length of converted text is not known beforehand, so such a file stays whole. So does standard input, which is
// then rank 0's.
static bool cut(Census *census, uint64_t total) {
    const Context *ctx = census->arena->ctx;
    const uint64_t given = ctx->settings.text_bytes;
    const uint64_t share = given ? given : max_u64(SMALLEST_SHARE, total / ctx->ranks + 1);
    const uint64_t shares = max_u64(total / share + 1, given ? 1 : ctx->ranks);
    for (uint64_t p = 0, passed = 0; p < census->piece_count; p++, passed += given ? 0 : FILE_COST) {
        TextPiece *piece = census->pieces[p];
        uint64_t first = piece->header.start;
        uint64_t left = data_bytes(piece);
        do {
            const uint64_t size = piece->options->encoding || piece->header.storage.is_spooled
                                      ? left
                                      : min_u64(left, share - passed % share);
            if (!(census->segments =
                      arena_grow(census->arena, census->segments, census->segment_count, sizeof(Segment))))
                return (census->segment_count = 0);
            left -= size;
            census->segments[census->segment_count++] =
                (Segment){piece, first, left ? first + size : piece->header.end,
                          (uint32_t)share_start(ctx->ranks, passed / share, shares),
                          .place = (p << PLACE_LINE_BITS) + piece->header.lines};
            first += size;
            passed += size;
        } while (left > 0);
    }
    return true;
}

static bool share_tallies(Census *census) {
    Context *ctx = census->arena->ctx;
    Buffer mine = {0};
    Buffer all = {0};
    for (uint32_t i = 0; i < census->segment_count; i++)
        if (census->segments[i].owner == ctx->rank)
            (void)buffer_append(ctx, &mine, &census->segments[i].tally, sizeof(Tally));
    const bool ok = comm_gather_all(ctx, buffer_bytes(&mine), &all);
    for (uint32_t i = 0; ok && i < census->segment_count; i++)
        memcpy(&census->segments[i].tally, all.data + i * sizeof(Tally), sizeof(Tally));
    buffer_free(&mine);
    buffer_free(&all);
    return ok;
}

const char *place_text(const Census *census, uint64_t place) {
    const char *text = arena_printf(census->arena, "%s, line %llu", census->pieces[place >> PLACE_LINE_BITS]->file,
                                    (unsigned long long)(place & (((uint64_t)1 << PLACE_LINE_BITS) - 1)));
    return text ? text : "";
}

static const char *describe_flaw(Arena *arena, const Segment *segment) {
    const TextHeader *header = &segment->piece->header;
    const uint32_t width = segment->tally.flaw_width;
    const char *delimiter = delimiter_name(arena, header->dialect.delimiter);
    switch (segment->tally.flaw) {
    case FLAW_RAGGED:
        return arena_printf(arena,
                            "it has %u field%s, but the table has %u, with the delimiter %s; mend the line, or give "
                            "--delimiter, --footer for last lines, --ragged skip or %s--ragged pad",
                            width, width == 1 ? "" : "s", header->width, delimiter ? delimiter : "",
                            width < header->width ? "" : "--no-header ");
    case FLAW_COMMENT: return COMMENT_DOUBT;
    case FLAW_EMPTY: return "is this empty line a NULL? Give --keep-empty-rows for a row, or else --ragged skip";
    case FLAW_UNCLOSED: return "a quote opens and is never closed; if quotes are plain text here, give --quote none";
    case FLAW_STRAY_TEXT:
        return header->dialect.bars
                   ? "a value crosses a bar of the header; to split at blanks, give --skip"
                   : "text follows a closing quote; double each quote inside a quoted field, or give --quote none";
    case FLAW_LONG_RECORD: return LONG_RECORD_CAUSE;
    case FLAW_LONG_VALUE: return "a value is larger than the limit of 16 MiB";
    default: return "this is not UTF-8 text, or holds a NUL; " NOT_TEXT_REMEDY;
    }
}

static bool refuse_flaw(const Census *census, const Segment *segment) {
    const char *cause = describe_flaw(census->arena, segment);
    return cause && fail(census->arena->ctx, STATUS_FAILED, "%s: %s",
                         place_text(census, segment->place + segment->tally.lines + 1), cause);
}

// Follows the segments from start to stop, and counts again those that should have started elsewhere.
static bool check_guesses(Census *census, bool *all_proved) {
    Context *ctx = census->arena->ctx;
    uint64_t expected = NO_OFFSET;
    *all_proved = true;
    for (Segment *segment = census->segments; segment < census->segments + census->segment_count; segment++) {
        if (segment->first == segment->piece->header.start)
            expected = segment->first;
        else
            segment->place = segment[-1].place + segment[-1].tally.lines;
        const Tally *tally = &segment->tally;
        if (expected != NO_OFFSET && expected >= segment->limit) {
            segment->tally = (Tally){.stop = expected};
        } else if (expected != NO_OFFSET && expected != tally->start) {
            if (segment->owner == ctx->rank && !segment_count(census, segment, expected))
                return false;
            *all_proved = false;
            expected = NO_OFFSET;
        } else if (*all_proved && tally->flaw != FLAW_NONE) {
            return refuse_flaw(census, segment);
        } else {
            expected = tally->flaw != FLAW_NONE || tally->start == NO_OFFSET ? NO_OFFSET : tally->stop;
        }
    }
    return true;
}

bool segments_count(Census *census) {
    Context *ctx = census->arena->ctx;
    const uint64_t given = ctx->settings.text_bytes;
    uint64_t total = 0;
    for (uint32_t p = 0; p < census->piece_count; p++)
        total += data_bytes(census->pieces[p]) + (given ? 0 : FILE_COST);
    const uint64_t marks = max_u64(FEWEST_MARKS, (uint64_t)MARKS_PER_RANK * ctx->ranks);
    census->mark_spacing = given ? given : max_u64(SMALLEST_MARK_SPACING, total / marks);
    progress_begin(ctx, "scanning text for its types", max_u64(total / ctx->ranks, min_u64(total, SMALLEST_SHARE)));
    ctx->meter.counts_bytes = true;
    bool ok = cut(census, total);
    for (Segment *segment = census->segments; ok && segment < census->segments + census->segment_count; segment++)
        ok = segment->owner != ctx->rank ||
             (segment_count(census, segment,
                            segment->first == segment->piece->header.start ? segment->first : NO_OFFSET) &&
              (segment > census->segments || segment->tally.flaw == FLAW_NONE ||
               refuse_flaw(census, segment))); // it needs no proof
    for (bool all_proved = false; ok && !all_proved;)
        ok = share_tallies(census) && check_guesses(census, &all_proved);
    return ok;
}
