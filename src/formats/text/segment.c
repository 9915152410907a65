// Splits the records that start in a segment, the last of which may end beyond it. Nothing here fails for what the text
// holds: the first flaw ends the pass and is left in the tally, since a guessed start may lie inside a quoted field.
#include "formats/text/census.h"

#include "base/limits.h"

// A wrong guess starts inside a quoted field, and mostly comes to grief at once. The next line is then tried.
enum { MOST_GUESSES = 64, SOON = 64 << 10 };

typedef struct {
    Segment *segment;
    TextFile file;
    Record record;
    uint64_t next_mark, mark_spacing;
    KnownWord known[KNOWN_WORDS];
} Pass;

static bool count_row(Pass *pass) {
    const TextPiece *piece = pass->segment->piece;
    const Totals *totals = &piece->header.totals;
    const TextField *fields = pass->record.fields;
    Tally *tally = &pass->segment->tally;
    const uint32_t bad = column_census_add_row(piece, fields, tally->lines + 1, pass->segment->columns, pass->known);
    if (bad < piece->header.width)
        tally->flaw = fields[bad].size > LIMIT_VALUE_BYTES ? FLAW_LONG_VALUE : FLAW_NOT_TEXT;
    for (uint32_t i = 0; i < totals->count; i++)
        tally->sums[i] += summand(field_amount(&piece->header.dialect, &fields[totals->fields[i]]));
    const TextMark mark = {tally->rows++, tally->stop};
    if (mark.offset < pass->next_mark)
        return true;
    pass->next_mark = mark.offset + pass->mark_spacing;
    tally->mark_count++;
    return buffer_append(pass->file.ctx, &pass->segment->marks, &mark, sizeof mark);
}

static bool count_record(Pass *pass, RecordKind kind) {
    static const Flaw flaws[] = {
        [RECORD_PARTIAL] = FLAW_LONG_RECORD, [RECORD_UNCLOSED] = FLAW_UNCLOSED, [RECORD_STRAY_TEXT] = FLAW_STRAY_TEXT};
    const TextPiece *piece = pass->segment->piece;
    Tally *tally = &pass->segment->tally;
    char *line = pass->file.at;
    const RowKind row = kind == RECORD_FIELDS ? text_row_kind(piece, &pass->record) : ROW_EMPTY;
    if (row == ROW_DATA)
        return count_row(pass);
    tally->flaw = kind == RECORD_COMMENT && comment_is_like_row(&piece->header, line, pass->record.fields)
                      ? FLAW_COMMENT
                      : flaws[kind];
    if (kind == RECORD_FIELDS && row == ROW_EMPTY && line == line_end(line) && tally->stop < piece->header.gaps_end)
        tally->flaw = FLAW_EMPTY;
    if (row != ROW_RAGGED || (piece->header.has_tracks && is_track_line(line)))
        return true;
    const TextField whole = {line, (uint32_t)(pass->record.next - line), FIELD_QUOTED};
    tally->flaw_width = pass->record.width;
    tally->skipped++;
    if (piece->options->ragged != RAGGED_SKIP)
        tally->flaw = field_is_text(&whole, piece->options->any_bytes) ? FLAW_RAGGED : FLAW_NOT_TEXT;
    return true;
}

static bool count_from(Pass *pass, uint64_t start) {
    TextFile *file = &pass->file;
    Segment *segment = pass->segment;
    Tally *tally = &segment->tally;
    Record *record = &pass->record;
    const TextHeader *header = &segment->piece->header;
    *tally = (Tally){.start = start};
    segment->marks.size = pass->next_mark = 0;
    memset(segment->columns, 0, header->width * sizeof(ColumnCensus));
    memset(pass->known, 0, sizeof pass->known);
    if (!text_seek(file, start))
        return false;
    while ((tally->stop = text_offset(file)) < segment->limit && (file->at < file->end || !file->is_last)) {
        record->has_quotes = false;
        RecordKind kind = record_split(&header->dialect, file->at, file->end, file->is_last, record);
        const bool is_whole = kind != RECORD_PARTIAL && kind != RECORD_UNCLOSED;
        if ((is_whole ? record->next : file->end) - file->at > TEXT_LONGEST_RECORD) {
            kind = RECORD_PARTIAL;
        } else if (kind == RECORD_PARTIAL) {
            if (!progress_advance(file->ctx, (uint64_t)(file->at - file->block.data)) || !text_refill(file))
                return false;
            continue;
        }
        if (!count_record(pass, kind))
            return false;
        if (tally->flaw != FLAW_NONE)
            break;
        tally->lines += record->has_quotes ? count_line_ends(file->at, record->next) + (record->next[-1] > '\r') : 1;
        file->at = record->next;
    }
    return true;
}

// The first line that starts at `offset` or after it, and before `limit`. None is sought past the longest record.
static bool find_line(TextFile *file, uint64_t offset, uint64_t limit, uint64_t *start) {
    *start = NO_OFFSET;
    for (bool ok = text_seek(file, offset - 1); ok; ok = text_refill(file)) {
        file->at = line_end(file->at);
        const bool is_found = file->at + 1 < file->end;
        if (is_found)
            file->at = line_after(file->at, file->end);
        if (is_found && text_offset(file) < limit)
            *start = text_offset(file);
        if (is_found || file->is_last || text_offset(file) >= min_u64(limit, offset + TEXT_LONGEST_RECORD))
            return true;
    }
    return false;
}

static bool count_from_guess(Pass *pass) {
    Tally *tally = &pass->segment->tally;
    *tally = (Tally){.start = NO_OFFSET};
    for (uint64_t guesses = 0, start = pass->segment->first - 1; guesses < MOST_GUESSES; guesses++) {
        if (!find_line(&pass->file, start + 1, pass->segment->limit, &start) ||
            (start != NO_OFFSET && !count_from(pass, start)))
            return false;
        if (start == NO_OFFSET || tally->flaw == FLAW_NONE || tally->stop - start > SOON ||
            tally->flaw == FLAW_LONG_RECORD)
            break;
    }
    return true;
}

bool segment_count(const Census *census, Segment *segment, uint64_t start) {
    Context *ctx = census->arena->ctx;
    const TextPiece *piece = segment->piece;
    const uint32_t width = piece->header.width;
    Pass pass = {.segment = segment, .mark_spacing = census->mark_spacing};
    pass.record = (Record){.fields = allocate(ctx, width, sizeof(TextField)), .capacity = width};
    segment->columns = segment->columns ? segment->columns : allocate_zeroed(ctx, width, sizeof(ColumnCensus));
    const bool ok = text_open(ctx, piece->file, piece->options->encoding, &piece->header.storage, &pass.file) &&
                    pass.record.fields && segment->columns &&
                    (start == NO_OFFSET ? count_from_guess(&pass) : count_from(&pass, start));
    text_close(&pass.file);
    free(pass.record.fields);
    return ok;
}
