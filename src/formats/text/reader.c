// A window is records of one block. They are split first, and then each column is parsed in a loop of its own, for the
// chosen rows only. The census has seen every row, so whatever contradicts it means that the file has changed.
#include "formats/text/piece.h"

#include "types/convert.h"
#include "types/number_read.h"

#include <assert.h>
#include <math.h>

enum { MOST_FIELDS_AT_ONCE = 1 << 13 };

typedef struct {
    const TextColumn *stored;
    Type type; // to give: the stored one, or a wider kind of number that other pieces of the table need
    char decimal;
    VectorBuffer parsed;
} Column;

typedef struct {
    PieceReader base;
    Context *ctx;
    const TextPiece *piece;
    TextFile file;
    TextField *fields;  // of the window, row after row; they point into the file's block
    uint32_t most_rows; // of a window, so that its fields stay in the cache
    uint32_t count;
    Column columns[]; // for each wanted one
} TextReader;

// Splits up to `most` rows, and keeps their fields if `keeps`. Stops at the block's end, unless it has none yet.
static bool split_rows(TextReader *reader, uint64_t most, bool keeps, uint64_t *rows) {
    TextFile *file = &reader->file;
    const TextPiece *piece = reader->piece;
    const uint32_t width = piece->header.width;
    for (*rows = 0; *rows < most;) {
        Record record = {.fields = reader->fields + (keeps ? *rows * width : 0), .capacity = width};
        const RecordKind kind = record_split(&piece->header.dialect, file->at, file->end, file->is_last, &record);
        if (kind == RECORD_PARTIAL && keeps && *rows > 0)
            break;
        if (kind == RECORD_PARTIAL && file->end - file->at <= TEXT_LONGEST_RECORD) {
            if (!text_refill(file))
                return false;
            continue;
        }
        if (file->at == file->end || (kind != RECORD_FIELDS && kind != RECORD_COMMENT))
            return text_refuse_changed(file);
        *rows += kind == RECORD_FIELDS && text_row_kind(piece, &record) == ROW_DATA;
        file->at = record.next;
    }
    return true;
}

static bool refuse_field(TextReader *reader, const Column *column, const TextField *field) {
    const Excerpt value = field_excerpt(field);
    TextFile *file = &reader->file;
    const uint64_t offset = file->block_offset + (uint64_t)(field->data - file->block.data);
    uint64_t line = 1;
    for (bool ok = text_seek(file, 0); ok; ok = text_refill(file)) {
        const uint64_t left = offset - text_offset(file);
        char *stop = file->at + min_u64(left, (uint64_t)(file->end - file->at));
        const bool is_found = stop == file->at + left || file->is_last;
        stop -= !is_found && stop[-1] == '\r';
        line += count_line_ends(file->at, stop);
        file->at = stop;
        if (is_found)
            return fail(
                reader->ctx, STATUS_FAILED,
                "%s, line %llu: '%s' in the column \"%s\" is no %s; give another --type, or --null if it means missing",
                file->name, (unsigned long long)line, value.text, column->stored->common.name,
                type_name(type_of_item(column->type)).text);
    }
    return false;
}

static bool read_time(const TextColumn *column, const TimeFormat *format, Bytes text, int64_t *count) {
    const Type type = column->common.type;
    Interval interval;
    Instant instant;
    if (type.meaning == MEANING_INTERVAL)
        return interval_read(text, &interval) && interval_count(&interval, type.unit, count);
    return ((format && time_format_read(format, text, &instant)) ||
            instant_read(text, column->order, &instant) == TIME_VALID) &&
           moment_count(instant.moment, type.unit, count);
}

static bool read_number(const Column *column, Bytes text, void *value) {
    const TypeKind stored = column->stored->common.type.kind;
    const TypeKind kind = column->type.kind;
    const Word word = stored == TYPE_BOOL ? word_read(text) : WORD_OTHER;
    const Number number = number_read(text, column->decimal, stored == TYPE_FLOAT32);
    uint8_t inexact = 1;
    if (word == WORD_TRUE || word == WORD_FALSE)
        (void)convert_exactly(TYPE_UINT8, &(uint8_t){word == WORD_TRUE}, kind, value, &inexact, 1);
    else if (number.kind == NUMBER_INTEGER && !kind_is_float(stored))
        (void)convert_exactly(TYPE_INT128, &number.integer, kind, value, &inexact, 1);
    else if (number.kind != NUMBER_NONE && (kind_is_float(stored) || fabs(number.real) < 0x1p53))
        (void)convert_exactly(TYPE_FLOAT64, &number.real, kind, value, &inexact, 1);
    return !inexact;
}

static bool is_mark(Bytes text) {
    return word_read(text) == WORD_MISSING || bytes_are_word(text, "nan");
}

// The one item of a field, in any spelling.
static bool read_generally(TextReader *reader, const Column *column, uint32_t index, const TextField *field,
                           void *value, uint8_t *null) {
    const FieldRules *rules = &reader->piece->fields[index];
    const Type type = column->type;
    const Bytes text = field_bytes(field);
    const bool has_value = text.size > 0 && !text_is_null_value(rules->null_values, text);
    if (has_value && (type_is_time(type) ? read_time(column->stored, rules->date_format, text, value)
                                         : read_number(column, text, value)))
        return true;
    memset(value, 0, kind_size(type.kind));
    *null = !has_value || is_mark(text);
    return *null || refuse_field(reader, column, field);
}

// False where the field needs the general way. `stored` says how to round, and is TYPE_NULL for a time.
ALWAYS_INLINE bool read_plainly(TypeKind stored, TypeKind kind, char decimal, const TextField *field, void *value) {
    PlainNumber number;
    if (stored == TYPE_NULL || !plain_number(field_bytes(field), &number))
        return false;
    if (kind_is_float(stored)) {
        const double real = plain_number_real(&number, stored == TYPE_FLOAT32);
        if (kind == TYPE_FLOAT64)
            *(double *)value = real;
        else
            *(float *)value = (float)real;
        return (!number.mark || number.mark == decimal) && (stored == TYPE_FLOAT64 || !isinf(real));
    }
    if (number.mark || number.has_exponent)
        return false;
    const uint64_t digits = plain_number_digits(&number);
    if (kind == TYPE_INT64) {
        *(uint64_t *)value = (digits ^ -(uint64_t)number.is_negative) + number.is_negative;
        return digits <= INT64_MAX;
    }
    uint8_t inexact = 0;
    const int128 integer = number.is_negative ? -(int128)digits : digits;
    return convert_exactly(TYPE_INT128, &integer, kind, value, &inexact, 1);
}

ALWAYS_INLINE bool read_numbers_as(TextReader *reader, Column *column, TypeKind stored, TypeKind kind, RowChoice rows) {
    const size_t width = reader->piece->header.width;
    const char decimal = column->decimal;
    const size_t items = type_items(column->type);
    const size_t size = kind_size(kind);
    for (uint32_t item = 0, index = column->stored->field; item < items; item++, index++) {
        char *values = column->parsed.values.data + item * size;
        uint8_t *nulls = (uint8_t *)column->parsed.nulls.data + item;
        const TextField *fields = reader->fields + index;
        for (size_t i = 0, at = 0; i < rows.count; i++, at += items) {
            const TextField *field = fields + chosen_offset(&rows, i) * width;
            if (!read_plainly(stored, kind, decimal, field, values + at * size) &&
                !read_generally(reader, column, index, field, values + at * size, nulls + at))
                return false;
        }
    }
    return true;
}

// The loops for the commonest types are compiled apart.
VECTORISED static bool read_numbers(TextReader *reader, Column *column, RowChoice rows) {
    const TypeKind stored = type_is_time(column->type) ? TYPE_NULL : column->stored->common.type.kind;
    if (stored == TYPE_INT64 && column->type.kind == TYPE_INT64)
        return read_numbers_as(reader, column, TYPE_INT64, TYPE_INT64, rows);
    if (stored == TYPE_FLOAT64)
        return read_numbers_as(reader, column, TYPE_FLOAT64, TYPE_FLOAT64, rows);
    return read_numbers_as(reader, column, stored, column->type.kind, rows);
}

static void read_strings(TextReader *reader, Column *column, RowChoice rows) {
    const TextPiece *piece = reader->piece;
    Bytes *values = (void *)column->parsed.values.data;
    TextField *fields = reader->fields + column->stored->field;
    const size_t width = piece->header.width;
    const bool quotes_all = piece->header.dialect.quotes == QUOTES_AROUND_ALL;
    const bool reads_marks = column->stored->reads_marks;
    for (uint32_t i = 0; i < rows.count; i++) {
        TextField *field = fields + chosen_offset(&rows, i) * width;
        if (field->quoting != FIELD_BARE)
            field_unescape(&piece->header.dialect, field);
        values[i] = field_bytes(field);
        column->parsed.nulls.data[i] =
            (char)(field->size == 0 ? field->quoting == FIELD_BARE || quotes_all || reads_marks
                                    : reads_marks && is_mark(values[i]));
    }
}

// By value, so that -999 finds -999.0. The items of an array have rules of their own.
static void mark_null_values(const TextReader *reader, Column *column, uint32_t rows) {
    const Type type = type_of_item(column->type);
    const size_t items = type_items(column->type);
    const size_t run = items == 1 ? rows : 1;
    for (size_t item = 0; type.kind != TYPE_INT128 && item < items; item++) {
        const NullValues rules = reader->piece->fields[column->stored->field + item].null_values;
        for (const char **text = rules.texts; rules.count && text < rules.texts + rules.count; text++) {
            Item wanted = {0};
            if (type_is_time(type) ? item_parse_time(*text, type, &wanted) : item_parse(*text, type.kind, &wanted))
                for (size_t at = item; at < rows * items; at += run * items)
                    item_mark(&wanted, type.kind, column->parsed.values.data + at * kind_size(type.kind), run,
                              (uint8_t *)column->parsed.nulls.data + at);
        }
    }
}

static bool read_column(PieceReader *base, uint32_t index, const RowChoice *rows, Vector *vector) {
    TextReader *reader = (TextReader *)base;
    Column *column = &reader->columns[index];
    assert(rows->span <= reader->most_rows);
    const size_t count = rows->count * type_items(column->type);
    const uint8_t *nulls = memset(column->parsed.nulls.data, 0, count);
    if (column->stored->common.type.kind == TYPE_STRING)
        read_strings(reader, column, *rows);
    else if (!read_numbers(reader, column, *rows))
        return false;
    mark_null_values(reader, column, rows->count);
    *vector = (Vector){column->parsed.values.data, memchr(nulls, 1, count) ? nulls : NULL};
    return !vector->nulls || column->stored->common.nullable || text_refuse_changed(&reader->file);
}

static bool next(PieceReader *base, uint32_t *rows) {
    TextReader *reader = (TextReader *)base;
    uint64_t split = 0;
    if (!split_rows(reader, min_u64(*rows, reader->most_rows), true, &split))
        return false;
    *rows = (uint32_t)split;
    return true;
}

static bool start_at(TextReader *reader, uint64_t row) {
    const TextPiece *piece = reader->piece;
    const TextMark *mark = piece->marks;
    for (uint64_t left = piece->mark_count; left > 1; left -= left / 2)
        mark += mark[left / 2].row <= row ? left / 2 : 0;
    uint64_t passed = 0;
    return text_seek(&reader->file, mark->offset) && split_rows(reader, row - mark->row, false, &passed);
}

static void close_reader(PieceReader *base) {
    TextReader *reader = (TextReader *)base;
    for (uint32_t i = 0; i < reader->count; i++)
        vector_buffer_free(&reader->columns[i].parsed);
    text_close(&reader->file);
    free(reader->fields);
    free(reader);
}

PieceReader *text_reader_open(Context *ctx, const ReadRequest *request) {
    const TextPiece *piece = request->piece->detail;
    TextReader *reader = allocate_zeroed(ctx, 1, sizeof *reader + request->count * sizeof(Column));
    if (!reader)
        return NULL;
    const uint32_t width = piece->header.width;
    *reader =
        (TextReader){.base = {.next = next, .read = read_column, .close = close_reader},
                     .ctx = ctx,
                     .piece = piece,
                     .count = request->count,
                     .most_rows = (uint32_t)clamp_u64(max_u64(MOST_FIELDS_AT_ONCE / width, 8), 1, request->batch_rows)};
    bool ok = text_open(ctx, piece->file, piece->options->encoding, &piece->header.storage, &reader->file) &&
              (reader->fields = allocate(ctx, (size_t)reader->most_rows * width, sizeof(TextField)));
    for (uint32_t i = 0; ok && i < request->count; i++) {
        const TextColumn *stored = (const TextColumn *)request->columns[i].stored;
        reader->columns[i] = (Column){.stored = stored, .type = request->columns[i].type};
        reader->columns[i].decimal = (char)(piece->decimal || !stored ? piece->decimal : stored->decimal);
        ok = !stored ||
             vector_buffer_reserve(ctx, &reader->columns[i].parsed, request->columns[i].type, reader->most_rows);
    }
    if (ok && start_at(reader, request->first_row))
        return &reader->base;
    close_reader(&reader->base);
    return NULL;
}
