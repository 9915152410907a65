// Splits the records that start in the range, the last of which may end beyond it. Nothing here fails for what the text
// holds: the first flaw ends the pass and is left in the tally, since a guessed start may lie inside a quoted field.
#include "formats/text/census_range.h"

#include "base/limits.h"

// A wrong guess starts inside a quoted field, and mostly comes to grief at once. The next line is then tried.
enum { MOST_GUESSES = 64, SOON = 64 << 10 };

typedef struct {
    const TextPiece *piece;
    TextFile file;
    Record record;
    RangeCensus *census;
    uint64_t next_mark;
    uint64_t mark_spacing;
} Pass;

// A row that starts with the comment mark, such as one of colours, must not vanish without a word.
static bool comment_is_like_row(Pass *pass) {
    const TextHeader *header = &pass->piece->header;
    Dialect dialect = header->dialect;
    dialect.comment = TEXT_NONE;
    Record record = {0};
    char *line = pass->file.at;
    return line[1] != ' ' && record_split(&dialect, line, line_end(line), true, &record) == RECORD_FIELDS &&
           record.width == header->width && line + 1 < line_end(line);
}

static bool count_row(Pass *pass, uint64_t offset) {
    const TextPiece *piece = pass->piece;
    const TextField *fields = pass->record.fields;
    Tally *tally = &pass->census->tally;
    const uint32_t bad = column_census_add_row(piece, fields, offset, pass->census->columns);
    if (bad < piece->header.width) {
        tally->flaw = fields[bad].size > LIMIT_VALUE_BYTES ? FLAW_LONG_VALUE : FLAW_NOT_TEXT;
        return true;
    }
    for (uint32_t i = 0; piece->header.dialect.starts_all_quoted && i < piece->header.width; i++)
        tally->has_bare_field |= fields[i].quoting == FIELD_BARE && fields[i].size > 0;
    const TextMark mark = {tally->rows++, offset};
    if (offset < pass->next_mark)
        return true;
    pass->next_mark = offset + pass->mark_spacing;
    tally->mark_count++;
    return buffer_append(pass->file.ctx, &pass->census->marks, &mark, sizeof mark);
}

static void count_ragged(Pass *pass) {
    Tally *tally = &pass->census->tally;
    const TextField line = {pass->file.at, (uint32_t)(pass->record.next - pass->file.at), FIELD_QUOTED};
    tally->flaw_width = pass->record.width;
    if (pass->piece->options->ragged == RAGGED_SKIP)
        tally->skipped[SKIPPED_RAGGED]++;
    else
        tally->flaw = field_is_text(&line, pass->piece->options->any_bytes) ? FLAW_RAGGED : FLAW_NOT_TEXT;
}

static bool count_record(Pass *pass, RecordKind kind, uint64_t offset) {
    Tally *tally = &pass->census->tally;
    if (kind != RECORD_FIELDS) {
        if (kind == RECORD_COMMENT)
            tally->skipped[SKIPPED_COMMENT] += comment_is_like_row(pass);
        else
            tally->flaw = kind == RECORD_UNCLOSED  ? FLAW_UNCLOSED
                          : kind == RECORD_PARTIAL ? FLAW_LONG_RECORD
                                                   : FLAW_STRAY_TEXT;
        return true;
    }
    switch (text_row_kind(pass->piece, &pass->record)) {
    case ROW_DATA: return count_row(pass, offset);
    case ROW_EMPTY: tally->skipped[SKIPPED_EMPTY]++; break;
    case ROW_RAGGED: count_ragged(pass); break;
    case ROW_NOTHING: break;
    }
    return true;
}

static bool count_from(Pass *pass, uint64_t start, uint64_t limit) {
    TextFile *file = &pass->file;
    RangeCensus *census = pass->census;
    census->tally = (Tally){.start = start};
    census->marks.size = pass->next_mark = 0;
    memset(census->columns, 0, pass->piece->header.width * sizeof(ColumnCensus));
    if (!text_seek(file, start))
        return false;
    while ((census->tally.stop = text_offset(file)) < limit && (file->at < file->end || !file->is_last)) {
        RecordKind kind = record_split(&pass->piece->header.dialect, file->at, file->end, file->is_last, &pass->record);
        const bool is_whole = kind != RECORD_PARTIAL && kind != RECORD_UNCLOSED;
        if ((is_whole ? pass->record.next : file->end) - file->at > TEXT_LONGEST_RECORD) {
            kind = RECORD_PARTIAL;
        } else if (kind == RECORD_PARTIAL) {
            if (!progress_advance(file->ctx, (uint64_t)(file->at - file->block.data)) || !text_refill(file))
                return false;
            continue;
        }
        if (!count_record(pass, kind, census->tally.stop))
            return false;
        if (census->tally.flaw != FLAW_NONE)
            break;
        file->at = pass->record.next;
    }
    return true;
}

// The first line that starts at `offset` or after it, and before `limit`.
static bool find_line(TextFile *file, uint64_t offset, uint64_t limit, uint64_t *start) {
    *start = NO_OFFSET;
    for (bool ok = text_seek(file, offset - 1); ok; ok = text_refill(file)) {
        file->at = line_end(file->at);
        const bool is_found = file->at + 1 < file->end;
        if (is_found)
            file->at = line_after(file->at, file->end);
        if (is_found && text_offset(file) < limit)
            *start = text_offset(file);
        if (is_found || file->is_last || text_offset(file) >= limit)
            return true;
    }
    return false;
}

static bool count_from_guess(Pass *pass, ByteRange range) {
    const Tally *tally = &pass->census->tally;
    pass->census->tally = (Tally){.start = NO_OFFSET};
    for (uint64_t guesses = 0, start = range.first - 1; guesses < MOST_GUESSES; guesses++) {
        if (!find_line(&pass->file, start + 1, range.limit, &start))
            return false;
        if (start == NO_OFFSET)
            break;
        if (!count_from(pass, start, range.limit))
            return false;
        if (tally->flaw == FLAW_NONE || text_offset(&pass->file) - start > SOON || tally->flaw == FLAW_LONG_RECORD)
            break;
    }
    return true;
}

bool range_census_take(Context *ctx, const TextPiece *piece, ByteRange range, RangeCensus *census) {
    const uint32_t width = piece->header.width;
    Pass pass = {.piece = piece, .census = census, .mark_spacing = range.mark_spacing};
    pass.record = (Record){.fields = allocate(ctx, width, sizeof(TextField)), .capacity = width};
    census->columns = census->columns ? census->columns : allocate_zeroed(ctx, width, sizeof(ColumnCensus));
    const bool ok = text_open(ctx, piece->file, piece->options->encoding, &piece->header.stamp, &pass.file) &&
                    pass.record.fields && census->columns &&
                    (range.is_exact ? count_from(&pass, range.first, range.limit) : count_from_guess(&pass, range));
    text_close(&pass.file);
    free(pass.record.fields);
    return ok;
}

void range_census_free(RangeCensus *census) {
    buffer_free(&census->marks);
    free(census->columns);
}
