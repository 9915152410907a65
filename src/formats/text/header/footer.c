// The last lines of a file: those that --footer leaves out, a row that may hold totals, or empty ones. A line found
// from the end may lie inside a quoted field, so the census believes it only if a record starts there.
#include "formats/text/header/steps.h"

#include "formats/text/record/spelling.h"

#include <strings.h>

enum { TOTALS_TAIL = 64 << 10, FOOTER_TAIL = 16 << 20 };

static bool starts_with(const char *text, const char *word) {
    return (*text | ' ') == (*word | ' ') && strncasecmp(text, word, strlen(word)) == 0;
}

Label label_read(Bytes text) {
    static const Bytes labels[] = {{"sum", 3},    {"suma", 4},   {"total", 5},       {"summe", 5},  {"somme", 5},
                                   {"totals", 6}, {"gesamt", 6}, {"totale", 6},      {"totaal", 6}, {"合计", 6},
                                   {"合計", 6},   {"Итого", 10}, {"grand total", 11}};
    static const bool starts[UINT8_MAX + 1] = {
        ['s'] = true, ['t'] = true, ['g'] = true, ['a'] = true, [0xD0 | ' '] = true, [0xE5] = true};
    if (text.size > 0 && !starts[(uint8_t)text.data[0] | ' '] && (text.data[text.size - 1] | ' ') != 'l' &&
        text.data[text.size - 1] != ':')
        return LABEL_OTHER;
    text.size -= text.size > 0 && text.data[text.size - 1] == ':';
    for (size_t i = 0; text.size <= 11 && i < COUNT_OF(labels); i++)
        if (text.size == labels[i].size && starts_with(text.data, labels[i].data))
            return LABEL_TOTALS;
    const bool hints = text.size >= 5
                           ? starts_with(text.data, "total") || starts_with(text.data + text.size - 5, "total")
                           : text.size == 0 || (text.size == 3 && starts_with(text.data, "all"));
    return hints ? LABEL_HINTS_TOTALS : LABEL_OTHER;
}

// Leaves the end of the file in the block, with at least `size` bytes unless that reaches above `start`.
static bool load_tail(TextFile *file, uint64_t start, uint64_t size) {
    if (file->is_last && file->block_offset <= start)
        file->at = file->block.data + (start - file->block_offset);
    else if (!text_seek(file, file->encoding || file->storage.size < start + size ? start : file->storage.size - size))
        return false;
    for (;;) {
        file->at = file->end - min_u64(size, (uint64_t)(file->end - file->at));
        if (file->is_last)
            return true;
        if (!text_refill(file))
            return false;
    }
}

// The start of the last line before `at` that holds more than blanks and delimiters, or the block's `at`.
static char *line_before(const TextFile *file, char *at) {
    while (at > file->at && is_one_of(at[-1], "\r\n \t,;|"))
        at--;
    while (at > file->at && at[-1] != '\n' && at[-1] != '\r')
        at--;
    return at;
}

bool footer_cut(HeaderReader *reader) {
    TextFile *file = &reader->file;
    if (reader->options->footer <= 0 || !load_tail(file, 0, FOOTER_TAIL))
        return !failed(file->ctx);
    char *at = file->end;
    for (int64_t lines = 0; lines < reader->options->footer && at > file->at; lines++)
        at = line_before(file, at);
    reader->header->end = text_offset(file) + (uint64_t)(at - file->at);
    return at > file->at ||
           fail(file->ctx, STATUS_FAILED, "%s: --footer must leave a line, and cover less than 16 MiB", file->name);
}

bool footer_find_gaps(HeaderReader *reader) {
    TextFile *file = &reader->file;
    TextHeader *header = reader->header;
    if (header->width > 1 || !header->has_names || reader->options->ragged == RAGGED_SKIP)
        return true;
    if (!load_tail(file, header->start, TOTALS_TAIL))
        return false;
    char *last = line_before(file, file->end);
    const bool doubles_ends = memmem(file->at, (size_t)(file->end - file->at), "\r\r\n", 3) != NULL;
    header->gaps_end = doubles_ends ? 0 : text_offset(file) + (uint64_t)(last - file->at);
    return true;
}

// Returns how the row is labelled: by its first word, or else by an empty first field. A label that is on an earlier
// row too names a group, and so only hints at totals, while an empty one then says nothing.
static Label read_totals(const TextFile *file, const Dialect *dialect, const Record *record, Totals *totals) {
    const TextField *label = NULL;
    *totals = (Totals){.footer = totals->footer + 1, .has_more_rows = totals->has_more_rows};
    for (uint32_t i = 0; i < min_u64(record->used, record->capacity); i++) {
        const Bytes text = field_bytes(&record->fields[i]);
        const Signs signs = text.size ? text_signs(text) : 0;
        label = !label && signs & SIGN(WORD) ? &record->fields[i] : label;
        if (signs & SIGN(NUMBER) && !quotes_declare_text(dialect, &record->fields[i], false) &&
            totals->count < MOST_TOTALS) {
            totals->fields[totals->count] = i;
            totals->amounts[totals->count++] = field_amount(dialect, &record->fields[i]);
        }
    }
    label = label ? label : record->fields[0].size == 0 ? &record->fields[0] : NULL;
    const Label kind = label && totals->count ? label_read(field_bytes(label)) : LABEL_OTHER;
    const char *above = file->at - (file->at > file->block.data);
    if (kind == LABEL_OTHER || !memmem(above, (size_t)(label->data - 1 - above), label->data - 1, label->size + 2))
        return kind;
    return label->size ? LABEL_HINTS_TOTALS : LABEL_OTHER;
}

// Notes may follow a row of totals, and so may rows such as "Average". A rule that closes the table is left out too.
bool footer_find_totals(HeaderReader *reader) {
    TextFile *file = &reader->file;
    TextHeader *header = reader->header;
    if (reader->options->footer != TEXT_GUESS || header->dialect.is_verbatim || header->width < 2)
        return true;
    Record record = {.fields = ARENA_NEW(reader->scratch, TextField, header->width), .capacity = header->width};
    if (!record.fields || !load_tail(file, header->start, TOTALS_TAIL))
        return false;
    Totals totals = {0};
    for (char *at = line_before(file, file->end); at > file->at && totals.footer < MOST_FOOTER_LINES;
         at = line_before(file, at)) {
        if (is_rule(at) && !totals.has_more_rows) {
            header->end = text_offset(file) + (uint64_t)(at - file->at);
            totals.footer++;
            continue;
        }
        const RecordKind kind = record_split(&header->dialect, at, line_end(at), true, &record);
        record.used = kind == RECORD_FIELDS ? record.used : 0;
        const Label label = read_totals(file, &header->dialect, &record, &totals);
        if (label == LABEL_TOTALS ||
            (label == LABEL_HINTS_TOTALS && !totals.has_more_rows && header->end == NO_OFFSET)) {
            totals.is_labelled = label == LABEL_TOTALS;
            const bool is_under_rule = totals.is_labelled && is_rule(line_before(file, at));
            at = is_under_rule ? line_before(file, at) : at;
            totals.footer += is_under_rule;
            totals.lines_read =
                totals.is_labelled ? 0 : count_line_ends(at, file->end) + !is_one_of(file->end[-1], "\r\n");
            header->end = totals.is_labelled ? text_offset(file) + (uint64_t)(at - file->at) : NO_OFFSET;
            header->totals = totals;
            break;
        }
        const char *word = at + (*at == header->dialect.quote);
        if (kind > RECORD_COMMENT || (totals.count > 0 && !starts_with(word, "average") && !starts_with(word, "mean")))
            break;
        totals.has_more_rows |= kind != RECORD_COMMENT;
    }
    return true;
}
