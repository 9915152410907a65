// The first rows as an aligned table. Each rank keeps its own first rows as cells that are ready to print.
#include "output/writer.h"
#include "shuffle/comm.h"
#include "types/list.h"
#include "types/time_text.h"

#include <inttypes.h>
#include <utf8proc.h>

enum { PREVIEW_ROWS = 40, CELL_COLUMNS = 60, CELL_BYTES = 250, ARRAY_ITEMS_SHOWN = 4, COLUMN_GAP = 2 };

typedef struct {
    uint8_t size;
    uint8_t width; // on a terminal
    char text[CELL_BYTES];
} Cell;

typedef struct {
    Writer writer;
    const WriteJob *job;
    uint64_t rows; // pushed on this rank, shown or not
    Buffer cells;  // by row; on rank 0 the names come first
} Preview;

static void cell_add(Cell *cell, Bytes text, size_t width) {
    memcpy(cell->text + cell->size, text.data, text.size);
    cell->size = (uint8_t)(cell->size + text.size);
    cell->width = (uint8_t)(cell->width + width);
}

static void cell_add_ascii(Cell *cell, const char *text) {
    cell_add(cell, bytes_of(text), strlen(text));
}

static bool changes_direction(utf8proc_int32_t c) {
    return c == 0x200E || c == 0x200F || (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

// Text comes from files, and must not be able to steer a terminal.
static bool is_printable(utf8proc_int32_t character) {
    const utf8proc_category_t category = utf8proc_category(character);
    return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CN && category != UTF8PROC_CATEGORY_ZL &&
           category != UTF8PROC_CATEGORY_ZP && !changes_direction(character);
}

// Adds the first character of `text`, or an escape for its first byte, and returns the bytes used.
static size_t cell_add_character(Cell *cell, Bytes text) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, &character);
    if (size > 0 && is_printable(character)) {
        cell_add(cell, (Bytes){text.data, (size_t)size}, (size_t)utf8proc_charwidth(character));
        return (size_t)size;
    }
    const unsigned char byte = (unsigned char)text.data[0];
    char escape[8];
    (void)snprintf(escape, sizeof escape, "\\x%02x", byte);
    cell_add_ascii(cell, byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : byte == '\t' ? "\\t" : escape);
    return 1;
}

static void cell_add_string(Cell *cell, Bytes text) {
    const bool quoted = text.size == 0 || text.data[0] == ' ' || text.data[text.size - 1] == ' ' ||
                        bytes_compare(text, bytes_of("NULL")) == 0;
    enum { ROOM_FOR_THE_END = 16 }; // a character, the dots and a quote
    cell_add_ascii(cell, quoted ? "\"" : "");
    size_t done = 0;
    while (done < text.size && cell->width < CELL_COLUMNS && cell->size < CELL_BYTES - ROOM_FOR_THE_END)
        done += cell_add_character(cell, (Bytes){text.data + done, text.size - done});
    cell_add_ascii(cell, done < text.size ? "..." : "");
    cell_add_ascii(cell, quoted ? "\"" : "");
}

static void cell_add_item(Cell *cell, Type type, Vector vector, size_t index) {
    char text[VALUE_TEXT_BYTES];
    if (vector.nulls && vector.nulls[index])
        cell_add_ascii(cell, "NULL");
    else if (type.kind == TYPE_STRING)
        cell_add_string(cell, ((const Bytes *)vector.values)[index]);
    else if (value_text(type, vector.values, index, text))
        cell_add_ascii(cell, text);
}

static void cell_add_list(Cell *cell, List list, TypeKind item) {
    char text[CELL_BYTES];
    const List first = {list.items, min_u64(list.count, ARRAY_ITEMS_SHOWN), list.nulls};
    text[list_text(first, item, item, text) - 1] = '\0';
    cell_add_ascii(cell, text);
    cell_add_ascii(cell, list.count > ARRAY_ITEMS_SHOWN ? ", ...]" : "]");
}

static void cell_add_value(Cell *cell, Type type, Vector vector, size_t row) {
    _Static_assert(ARRAY_ITEMS_SHOWN * VALUE_TEXT_BYTES + sizeof "[, ...]" <= CELL_BYTES, "an array fits a cell");
    if (type_is_list(type) && !(vector.nulls && vector.nulls[row])) {
        cell_add_list(cell, list_view(((const Bytes *)vector.values)[row], type.item), type.item);
        return;
    }
    if (!type.length) {
        cell_add_item(cell, type, vector, row);
        return;
    }
    for (size_t i = 0; i < min_u64(type.length, ARRAY_ITEMS_SHOWN); i++) {
        cell_add_ascii(cell, i ? ", " : "[");
        cell_add_item(cell, type, vector, row * type.length + i);
    }
    cell_add_ascii(cell, type.length > ARRAY_ITEMS_SHOWN ? ", ...]" : "]");
}

// Adds the cells of a row, or the names when `batch` is NULL.
static bool add_row(Preview *preview, const Batch *batch, uint32_t row) {
    const Schema *schema = preview->job->schema;
    Cell *cells = buffer_extend(preview->job->ctx, &preview->cells, schema->count * sizeof *cells);
    if (!cells)
        return false;
    for (uint32_t i = 0; i < schema->count; i++) {
        cells[i] = (Cell){0};
        if (batch)
            cell_add_value(&cells[i], schema->fields[i].type, batch->columns[i], row);
        else
            cell_add_string(&cells[i], bytes_of(schema->fields[i].name));
    }
    return true;
}

static bool push(Writer *base, const Batch *batch) {
    Preview *preview = (Preview *)base;
    for (uint32_t row = 0; row < batch->rows && preview->rows + row < PREVIEW_ROWS; row++)
        if (!add_row(preview, batch, row))
            return false;
    preview->rows += batch->rows;
    return true;
}

// Numbers stand at the right of their column. No line ends in blanks.
static bool print_row(const WriteJob *job, const Cell *cells, const uint8_t *widths, Buffer *out) {
    int blanks = 0;
    for (uint32_t i = 0; i < job->schema->count; i++) {
        const Type type = job->schema->fields[i].type;
        const int spare = widths[i] - cells[i].width;
        const int before = type_is(type, CLASS_INTEGER | CLASS_FLOAT) ? spare : 0;
        if (!buffer_printf(job->ctx, out, "%*s%.*s", blanks + before, "", (int)cells[i].size, cells[i].text))
            return false;
        blanks = spare - before + COLUMN_GAP;
    }
    return buffer_append(job->ctx, out, "\n", 1);
}

static bool print_rule(const WriteJob *job, const uint8_t *widths, Buffer *out) {
    char dashes[UINT8_MAX];
    memset(dashes, '-', sizeof dashes);
    for (uint32_t i = 0; i < job->schema->count; i++)
        if (!buffer_printf(job->ctx, out, "%*s%.*s", i ? COLUMN_GAP : 0, "", (int)widths[i], dashes))
            return false;
    return buffer_append(job->ctx, out, "\n", 1);
}

static bool print_table(const WriteJob *job, const Cell *cells, uint64_t total) {
    const size_t columns = job->schema->count;
    const size_t shown = min_u64(total, PREVIEW_ROWS);
    uint8_t *widths = allocate_zeroed(job->ctx, columns, sizeof *widths);
    if (!widths)
        return false;
    for (size_t row = 0; row <= shown; row++)
        for (size_t i = 0; i < columns; i++)
            widths[i] = (uint8_t)max_u64(widths[i], cells[row * columns + i].width);
    Buffer out = {0};
    bool ok = print_row(job, cells, widths, &out) && print_rule(job, widths, &out);
    for (size_t row = 1; ok && row <= shown; row++)
        ok = print_row(job, cells + row * columns, widths, &out);
    ok = ok && buffer_printf(job->ctx, &out, "(%" PRIu64 " row%s", total, total == 1 ? "" : "s") &&
         (shown == total || buffer_printf(job->ctx, &out, ", the first %zu shown", shown)) &&
         buffer_printf(job->ctx, &out, ")\n") && output_print(job->ctx, job->options->stream, buffer_bytes(&out));
    buffer_free(&out);
    free(widths);
    return ok;
}

static bool commit(Writer *base) {
    Preview *preview = (Preview *)base;
    Context *ctx = preview->job->ctx;
    uint64_t before = preview->rows;
    uint64_t total = preview->rows;
    if (!comm_sum_before(ctx, &before, 1) || !comm_sum(ctx, &total, 1))
        return false;
    const uint64_t rows = min_u64(preview->rows, PREVIEW_ROWS - min_u64(before, PREVIEW_ROWS)) + (ctx->rank == 0);
    const Bytes mine = {buffer_bytes(&preview->cells).data, rows * preview->job->schema->count * sizeof(Cell)};
    Buffer all = {0};
    const bool ok = comm_gather_to_first(ctx, mine, &all) &&
                    (ctx->rank != 0 || print_table(preview->job, (const Cell *)all.data, total));
    buffer_free(&all);
    return ok;
}

static void destroy(Writer *base) {
    Preview *preview = (Preview *)base;
    buffer_free(&preview->cells);
    free(preview);
}

Writer *preview_writer_create(const WriteJob *job) {
    Preview *preview = allocate(job->ctx, 1, sizeof *preview);
    if (!preview)
        return NULL;
    *preview = (Preview){.writer = {push, commit, destroy}, .job = job};
    if (job->ctx->rank != 0 || add_row(preview, NULL, 0))
        return &preview->writer;
    destroy(&preview->writer);
    return NULL;
}
