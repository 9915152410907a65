#include "formats/text/record/record.h"

#include "base/utf8.h"
#include "formats/text/record/formula.h"
#include "types/number_read.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// The first line end or one of two more characters.
ALWAYS_INLINE char *find_stop(char *at, char one, char other) {
#ifdef __SSE2__
    for (;; at += sizeof(__m128i)) {
        const __m128i bytes = _mm_loadu_si128((const void *)at);
        const __m128i ends = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\r'));
        const int found = _mm_movemask_epi8(ends | _mm_cmpeq_epi8(bytes, _mm_set1_epi8(one)) |
                                            _mm_cmpeq_epi8(bytes, _mm_set1_epi8(other)));
        if (found)
            return at + __builtin_ctz((unsigned)found);
    }
#else
    while (*at != '\n' && *at != '\r' && *at != one && *at != other)
        at++;
    return at;
#endif
}

char *line_end(char *at) {
    return find_stop(at, '\n', '\n');
}

uint64_t count_line_ends(char *at, const char *end) {
    uint64_t count = 0;
    for (; at < end && (at = line_end(at)) < end; at = line_after(at, end))
        count++;
    return count;
}

static inline bool ends_line(char c) {
    return c == '\n' || c == '\r';
}

static inline bool is_padding(char c, int delimiter) {
    return c == ' ' || (c == '\t' && delimiter != '\t');
}

static inline char *skip_padding(char *at, int delimiter) {
    while (is_padding(*at, delimiter))
        at++;
    return at;
}

// Returns what follows the closing quote, or NULL where the block has none.
static char *take_quoted(char *at, const char *end, char quote, TextField *field) {
    *field = (TextField){.data = ++at, .quoting = FIELD_QUOTED};
    for (; (at = memchr(at, quote, (size_t)(end - at))); at += 2) {
        if (at[1] != quote) {
            field->size = (uint32_t)(at - field->data);
            return at + 1;
        }
        field->quoting = FIELD_ESCAPED;
    }
    return NULL;
}

static inline RecordKind finish(RecordKind kind, char *stop, const char *end, bool is_last, Record *record) {
    record->next = line_after(stop, end);
    return !is_last && stop + (*stop == '\r') >= end ? RECORD_PARTIAL : kind;
}

// A spreadsheet's #N/A, #DIV/0! and #NAME? are values.
static bool is_formula_error(const char *at) {
    const size_t size = 1 + strspn(at + 1, "ACDEFILMNRUV/0");
    return *at == '#' && size > 3 && (at[size] == '!' || at[size] == '?' || memcmp(at, "#N/A", 4) == 0);
}

ALWAYS_INLINE RecordKind split(const Dialect *dialect, bool by_blanks, char *at, const char *end, bool is_last,
                               Record *record) {
    const int delimiter = dialect->delimiter;
    const int quote = dialect->quote;
    const char stop = (char)(delimiter == TEXT_NONE ? '\n' : delimiter);
    TextField *fields = record->fields;
    const uint32_t capacity = record->capacity;
    uint32_t width = 0;
    uint32_t used = 0;
    for (;;) {
        TextField field = {.data = at, .quoting = FIELD_BARE};
        if ((unsigned char)*at == quote) {
            at = take_quoted(at, end, (char)quote, &field);
            if (!at)
                return is_last ? RECORD_UNCLOSED : RECORD_PARTIAL;
            record->has_quotes = true;
            if (!by_blanks)
                at = skip_padding(at, delimiter);
            if (*at != stop && !ends_line(*at) && !(by_blanks && *at == '\t'))
                return finish(RECORD_STRAY_TEXT, line_end(at), end, is_last, record);
            used = field.size > 0 || dialect->quotes == QUOTES_AS_NEEDED ? width + 1 : used;
        } else {
            const char *last = at = find_stop(at, stop, (char)(by_blanks ? '\t' : stop));
            while (!by_blanks && last > field.data && is_padding(last[-1], delimiter))
                last--;
            field.size = (uint32_t)(last - field.data);
            used = field.size > 0 ? width + 1 : used;
        }
        if (width < capacity)
            fields[width] = field;
        width++;
        if (ends_line(*at))
            break;
        at = skip_padding(at + 1, delimiter);
        if (by_blanks && (ends_line(*at) || ((unsigned char)*at == dialect->comment && at[1] == ' '))) {
            at = line_end(at);
            break;
        }
    }
    record->width = width;
    record->used = used;
    return finish(RECORD_FIELDS, at, end, is_last, record);
}

enum { MARKED_BYTES = 64 };
_Static_assert((int)MARKED_BYTES <= TEXT_SLACK, "a block's last line is read past its end");

// A bit for each of MARKED_BYTES bytes.
typedef struct {
    uint64_t delimiters;
    uint64_t others; // quotes, blanks and control characters, among which are the line ends
} LineMarks;

ALWAYS_INLINE LineMarks mark_bytes(const char *at, char delimiter, char quote) {
    LineMarks marks = {0};
#ifdef __SSE2__
    for (unsigned i = 0; i < MARKED_BYTES; i += sizeof(__m128i)) {
        const __m128i bytes = _mm_loadu_si128((const void *)(at + i));
        const __m128i low = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(' ')), bytes);
        marks.delimiters |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(delimiter))) << i;
        marks.others |= (uint64_t)_mm_movemask_epi8(low | _mm_cmpeq_epi8(bytes, _mm_set1_epi8(quote))) << i;
    }
#else
    for (unsigned i = 0; i < MARKED_BYTES; i++) {
        marks.delimiters |= (uint64_t)(at[i] == delimiter) << i;
        marks.others |= (uint64_t)((unsigned char)at[i] <= ' ' || at[i] == quote) << i;
    }
#endif
    marks.others &= ~marks.delimiters;
    return marks;
}

// split() for a line with neither quotes nor blanks, whose fields are then found without waiting for one another.
// Returns its end, or NULL for any other line.
ALWAYS_INLINE char *split_plain(const Dialect *dialect, char *line, Record *record) {
    TextField *fields = record->fields;
    const uint32_t capacity = record->capacity;
    uint32_t width = 0;
    uint32_t used = 0;
    char *start = line;
    for (char *at = line;; at += MARKED_BYTES) {
        const LineMarks marks =
            mark_bytes(at, (char)dialect->delimiter, (char)(dialect->quote == TEXT_NONE ? '\n' : dialect->quote));
        const uint64_t last = marks.others & -marks.others;
        if (last && !ends_line(at[__builtin_ctzll(last)]))
            return NULL;
        for (uint64_t stops = (marks.delimiters & (last - 1)) | last; stops; stops &= stops - 1, width++) {
            char *stop = at + __builtin_ctzll(stops);
            if (width < capacity)
                fields[width] = (TextField){start, (uint32_t)(stop - start), FIELD_BARE};
            used = stop > start ? width + 1 : used;
            start = stop + 1;
        }
        if (last) {
            record->width = width;
            record->used = used;
            return start - 1;
        }
    }
}

// A value may begin or end under a bar, but not cross it. The last one runs to the end of the line.
static RecordKind split_at_bars(const Dialect *dialect, char *line, const char *end, bool is_last, Record *record) {
    char *stop = line_end(line);
    const uint64_t size = (uint64_t)(stop - line);
    record->width = dialect->bar_count - 1;
    record->used = 0;
    for (uint64_t i = 0, from = 0; i < record->width; i++) {
        uint64_t to = i + 1 < record->width ? min_u64(dialect->bars[i + 1], size) : size;
        const bool ends_under_bar = to < size && line[to] != ' ' && line[to - 1] != ' ' && line[0] != '|';
        if (ends_under_bar && ++to < size && line[to] != ' ')
            return finish(RECORD_STRAY_TEXT, stop, end, is_last, record);
        Bytes text = bytes_trimmed((Bytes){line + from, to - from});
        if (line[0] == '|' && text.size > 0)
            text = bytes_trimmed(
                (Bytes){text.data + 1, text.size - 1 - (text.size > 1 && text.data[text.size - 1] == '|')});
        if (i < record->capacity)
            record->fields[i] = (TextField){line + (text.data - line), (uint32_t)text.size, FIELD_BARE};
        record->used = text.size > 0 ? (uint32_t)i + 1 : record->used;
        from = to;
    }
    return finish(RECORD_FIELDS, stop, end, is_last, record);
}

RecordKind record_split(const Dialect *dialect, char *line, const char *end, bool is_last, Record *record) {
    char *at = skip_padding(line, dialect->delimiter);
    if ((unsigned char)*at == dialect->comment && !is_formula_error(at) && (at == line || !dialect->bars))
        return finish(RECORD_COMMENT, line_end(at), end, is_last, record);
    char *stop = dialect->delimiter > ' ' || dialect->delimiter == '\t' ? split_plain(dialect, at, record) : NULL;
    if (stop)
        return finish(RECORD_FIELDS, stop, end, is_last, record);
    return dialect->delimiter == TEXT_BLANKS ? split(dialect, true, at, end, is_last, record)
           : dialect->delimiter == TEXT_BARS ? split_at_bars(dialect, line, end, is_last, record)
                                             : split(dialect, false, at, end, is_last, record);
}

double field_amount(const Dialect *dialect, const TextField *field) {
    PlainNumber plain;
    if (plain_number(field_bytes(field), &plain) && plain.mark != dialect->delimiter)
        return plain_number_real(&plain, false);
    const Number number = number_read(field_bytes(field), '.', false);
    return (number.kind != NUMBER_NONE ? number : number_read(field_bytes(field), ',', false)).real;
}

Excerpt field_excerpt(const TextField *field) {
    Excerpt excerpt = {0};
    const size_t size = utf8_boundary(field_bytes(field), sizeof excerpt.text - 1);
    for (size_t i = 0; i < size && (unsigned char)field->data[i] >= ' '; i++)
        excerpt.text[i] = field->data[i];
    return excerpt;
}

void field_unescape(const Dialect *dialect, TextField *field) {
    if (field->quoting == FIELD_BARE || field->quoting == FIELD_UNESCAPED)
        return;
    if (formula_is_escaped(field_bytes(field))) {
        field->data++;
        field->size--;
    }
    if (field->quoting == FIELD_ESCAPED) {
        uint32_t size = 0;
        for (uint32_t i = 0; i < field->size; i += 1U + ((unsigned char)field->data[size++] == dialect->quote))
            field->data[size] = field->data[i];
        field->size = size;
    }
    field->quoting = FIELD_UNESCAPED;
}

bool field_is_text(const TextField *field, bool any_bytes) {
    return (any_bytes || utf8_is_valid(field_bytes(field))) &&
           (field->quoting != FIELD_BARE || !memchr(field->data, '\0', field->size));
}
