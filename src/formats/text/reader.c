// A window is records of one block. They are split first, and then each column is parsed in a loop of its own, for the
// chosen rows only. The census has seen every row, so whatever contradicts it means that the file has changed.
#include "formats/text/piece.h"

#include "types/convert.h"
#include "types/number_read.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

enum { MOST_FIELDS_AT_ONCE = 1 << 13, VALUE_SHOWN = 60 };

typedef struct {
    const TextColumn *stored;
    Type type;           // to give
    char decimal;
    VectorBuffer parsed; // in the stored type
    Buffer widened;      // in `type`, where that is another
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

static bool refuse_field(TextReader *reader, const Column *column, const TextField *field, const char *cause) {
    char value[VALUE_SHOWN];
    size_t size = 0;
    for (; size + 1 < sizeof value && size < field->size && (unsigned char)field->data[size] >= ' '; size++)
        value[size] = field->data[size];
    value[size] = '\0';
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
            return fail(reader->ctx, STATUS_FAILED, "%s, line %llu: '%s' in the column \"%s\" %s", reader->piece->file,
                        (unsigned long long)line, value, column->stored->common.name, cause);
    }
    return false;
}

static bool read_time(const TextColumn *column, const TimeFormat *format, Bytes text, int64_t *count) {
    const Type type = column->common.type;
    Interval interval;
    Instant instant;
    if (type.meaning == MEANING_INTERVAL)
        return interval_read(text, &interval) && interval_count(&interval, type.unit, count);
    return ((format && time_format_read(format, text, &instant)) || instant_read(text, column->order, &instant) == TIME_VALID) &&
           moment_count(instant.moment, type.unit, count);
}

static bool read_number(TypeKind kind, char decimal, Bytes text, void *value) {
    const Word word = kind == TYPE_BOOL ? word_read(text) : WORD_OTHER;
    const Number number = number_read(text, decimal, kind == TYPE_FLOAT32);
    uint8_t inexact = 1;
    if (word == WORD_TRUE || word == WORD_FALSE)
        (void)convert_exactly(TYPE_UINT8, &(uint8_t){word == WORD_TRUE}, kind, value, &inexact, 1);
    else if (number.kind == NUMBER_INTEGER && !kind_is_float(kind))
        (void)convert_exactly(TYPE_INT128, &number.integer, kind, value, &inexact, 1);
    else if (number.kind != NUMBER_NONE && (kind_is_float(kind) || fabs(number.real) < 0x1p53))
        (void)convert_exactly(TYPE_FLOAT64, &number.real, kind, value, &inexact, 1);
    return !inexact;
}

static bool is_mark(Bytes text) {
    return word_read(text) == WORD_MISSING || (text.size == strlen("nan") && strncasecmp(text.data, "nan", text.size) == 0);
}

// The one item of a field, in any spelling.
static bool read_generally(TextReader *reader, const Column *column, uint32_t index, const TextField *field,
                           void *value, uint8_t *null) {
    const FieldRules *rules = &reader->piece->fields[index];
    const Type type = type_of_item(column->stored->common.type);
    const Bytes text = field_bytes(field);
    const bool has_value = text.size > 0 && !text_is_null_value(rules->null_values, text);
    if (has_value && (type_is_time(type) ? read_time(column->stored, rules->date_format, text, value)
                                         : read_number(type.kind, column->decimal, text, value)))
        return true;
    memset(value, 0, kind_size(type.kind));
    if ((*null = !has_value || is_mark(text)))
        return true;
    char cause[160];
    (void)snprintf(cause, sizeof cause, "is no %s; give another --type%s, or --null if it means missing",
                   type_name(type).text, type_is(type, CLASSES_INSTANT) ? " or a --date-format" : "");
    return refuse_field(reader, column, field, cause);
}

// False where the field needs the general way.
ALWAYS_INLINE bool read_plainly(TypeKind kind, char decimal, const TextField *field, void *value) {
    PlainNumber number;
    if (!plain_number(field_bytes(field), &number))
        return false;
    if (kind_is_float(kind)) {
        if (kind == TYPE_FLOAT64)
            *(double *)value = plain_number_real(&number, false);
        else
            *(float *)value = (float)plain_number_real(&number, true);
        return (!number.mark || number.mark == decimal) && (kind == TYPE_FLOAT64 || !isinf(*(float *)value));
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

// `kind` is TYPE_NULL for times.
ALWAYS_INLINE bool read_numbers_as(TextReader *reader, Column *column, TypeKind kind, size_t size, RowChoice rows) {
    const size_t width = reader->piece->header.width;
    const char decimal = column->decimal;
    const size_t items = type_items(column->type);
    for (uint32_t item = 0, index = column->stored->field; item < items; item++, index++) {
        char *values = column->parsed.values.data + item * size;
        uint8_t *nulls = (uint8_t *)column->parsed.nulls.data + item;
        const TextField *fields = reader->fields + index;
        for (size_t i = 0, at = 0; i < rows.count; i++, at += items) {
            const TextField *field = fields + chosen_offset(&rows, i) * width;
            if ((kind == TYPE_NULL || !read_plainly(kind, decimal, field, values + at * size)) &&
                !read_generally(reader, column, index, field, values + at * size, nulls + at))
                return false;
        }
    }
    return true;
}

ALWAYS_INLINE bool read_numbers_of(TextReader *reader, Column *column, RowChoice rows) {
    const TypeKind kind = type_is_time(column->stored->common.type) ? TYPE_NULL : column->stored->common.type.kind;
    if (kind == TYPE_INT64)
        return read_numbers_as(reader, column, TYPE_INT64, sizeof(int64_t), rows);
    if (kind == TYPE_FLOAT64)
        return read_numbers_as(reader, column, TYPE_FLOAT64, sizeof(double), rows);
    return read_numbers_as(reader, column, kind, kind_size(column->stored->common.type.kind), rows);
}

// The loops for all rows are compiled apart, without the look-up of each.
VECTORISED static bool read_numbers(TextReader *reader, Column *column, const RowChoice *rows) {
    return rows->offsets ? read_numbers_of(reader, column, *rows)
                         : read_numbers_of(reader, column, all_rows(rows->start, rows->count));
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
            (char)(field->size == 0 ? field->quoting == FIELD_BARE || quotes_all || reads_marks : reads_marks && is_mark(values[i]));
    }
}

static void mark_null_values(const TextReader *reader, Column *column, uint32_t rows) {
    const TypeKind kind = column->stored->common.type.kind;
    const size_t items = type_items(column->type);
    const size_t run = items == 1 ? rows : 1; // the items of an array have rules of their own
    for (size_t item = 0; item < items; item++) {
        const NullValues rules = reader->piece->fields[column->stored->field + item].null_values;
        for (uint32_t i = 0; i < rules.count; i++) {
            Item wanted = {0};
            const Type type = type_of_item(column->stored->common.type);
            if (kind == TYPE_INT128 || !(type_is_time(type) ? item_parse_time(rules.texts[i], type, &wanted) : item_parse(rules.texts[i], kind, &wanted)))
                continue;
            for (size_t at = item; at < rows * items; at += run * items)
                item_mark(&wanted, kind, column->parsed.values.data + at * kind_size(kind), run,
                          (uint8_t *)column->parsed.nulls.data + at);
        }
    }
}

// To the type that the table's other pieces need.
static bool widen(TextReader *reader, Column *column, const RowChoice *rows, Vector *vector) {
    const size_t items = type_items(column->type);
    const size_t count = rows->count * items;
    const size_t width = reader->piece->header.width;
    if (!buffer_reserve(reader->ctx, &column->widened, count * (kind_size(column->type.kind) + 1)))
        return false;
    uint8_t *inexact = (uint8_t *)column->widened.data + count * kind_size(column->type.kind);
    const bool exact = convert_exactly(column->stored->common.type.kind, vector->values, column->type.kind,
                                       column->widened.data, inexact, count);
    for (size_t i = 0; !exact && i < count; i++)
        if (inexact[i] && !column->parsed.nulls.data[i])
            return refuse_field(
                reader, column,
                &reader->fields[chosen_offset(rows, i / items) * width + column->stored->field + i % items],
                "has no exact equal in the type that other pieces of the table need");
    vector->values = column->widened.data;
    return true;
}

static bool read_column(PieceReader *base, uint32_t index, const RowChoice *rows, Vector *vector) {
    TextReader *reader = (TextReader *)base;
    Column *column = &reader->columns[index];
    assert(rows->span <= reader->most_rows);
    const size_t count = rows->count * type_items(column->type);
    const uint8_t *nulls = memset(column->parsed.nulls.data, 0, count);
    if (column->stored->common.type.kind == TYPE_STRING)
        read_strings(reader, column, *rows);
    else if (!read_numbers(reader, column, rows))
        return false;
    mark_null_values(reader, column, rows->count);
    *vector = (Vector){column->parsed.values.data, memchr(nulls, 1, count) ? nulls : NULL};
    if (vector->nulls && !column->stored->common.nullable)
        return text_refuse_changed(&reader->file);
    return column->stored->common.type.kind == column->type.kind || widen(reader, column, rows, vector);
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
    for (uint32_t i = 0; i < reader->count; i++) {
        vector_buffer_free(&reader->columns[i].parsed);
        buffer_free(&reader->columns[i].widened);
    }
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
    bool ok = text_open(ctx, piece->file, piece->options->encoding, &piece->header.stamp, &reader->file) &&
              (reader->fields = allocate(ctx, (size_t)reader->most_rows * width, sizeof(TextField)));
    for (uint32_t i = 0; ok && i < request->count; i++) {
        const TextColumn *stored = (const TextColumn *)request->columns[i].stored;
        reader->columns[i] = (Column){.stored = stored, .type = request->columns[i].type};
        reader->columns[i].decimal = (char)(piece->decimal || !stored ? piece->decimal : stored->decimal);
        ok = !stored || vector_buffer_reserve(ctx, &reader->columns[i].parsed, stored->common.type, reader->most_rows);
    }
    if (ok && start_at(reader, request->first_row))
        return &reader->base;
    close_reader(&reader->base);
    return NULL;
}
