#include "python/batch_writer.h"

#include "data/store/nameless.h"
#include "formats/arrow/forms.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { VALIDITY, VALUES, TEXT };

enum { VIEW_BYTES = 16 };

typedef struct {
    Context ctx; // for a failure to allocate
    Buffer header;
    Buffer pieces; // an iovec each
    uint64_t data_bytes;
} Record;

// Of a buffer's bytes, or of an array's items.
typedef struct {
    uint64_t first;
    uint64_t end;
} Span;

static bool add_piece(Record *record, const void *data, size_t size) {
    return size == 0 ||
           buffer_append(&record->ctx, &record->pieces, &(struct iovec){(void *)data, size}, sizeof(struct iovec));
}

static bool add_buffer(Record *record, const void *buffer, Span bytes) {
    static const char padding[RECORD_ALIGNMENT];
    const uint64_t first = bytes.first < bytes.end ? bytes.first / RECORD_ALIGNMENT * RECORD_ALIGNMENT : bytes.end;
    const int64_t place = buffer ? (int64_t)(record->data_bytes - first) : NO_BUFFER;
    const uint64_t size = buffer ? bytes.end - first : 0;
    record->data_bytes += round_up(size, RECORD_ALIGNMENT);
    return buffer_append(&record->ctx, &record->header, &place, sizeof place) &&
           (size == 0 || (add_piece(record, (const char *)buffer + first, size) &&
                          add_piece(record, padding, round_up(size, RECORD_ALIGNMENT) - size)));
}

static bool add_text(Record *record, const char *text) {
    return add_buffer(record, text, (Span){0, text ? strlen(text) + 1 : 0});
}

static uint64_t metadata_bytes(const char *metadata) {
    uint32_t count = 0;
    uint64_t size = sizeof count;
    if (metadata)
        memcpy(&count, metadata, sizeof count);
    for (uint64_t texts = 2 * (uint64_t)count; texts > 0; texts--) {
        memcpy(&count, metadata + size, sizeof count);
        size += sizeof count + count;
    }
    return size;
}

static bool add_schema(Record *record, const struct ArrowSchema *schema) {
    const NodeHeader node = {.flags = schema->flags,
                             .buffers = SCHEMA_BUFFERS,
                             .children = schema->n_children,
                             .has_dictionary = schema->dictionary != NULL};
    bool ok = buffer_append(&record->ctx, &record->header, &node, sizeof node) && add_text(record, schema->format) &&
              add_text(record, schema->name) &&
              add_buffer(record, schema->metadata, (Span){0, metadata_bytes(schema->metadata)});
    for (int64_t i = 0; ok && i < schema->n_children; i++)
        ok = add_schema(record, schema->children[i]);
    return ok && (!schema->dictionary || add_schema(record, schema->dictionary));
}

static Span scaled(Span span, uint64_t factor) {
    return (Span){span.first * factor, span.end * factor};
}

static Span bits_of(Span items) {
    return (Span){items.first / CHAR_BIT, round_up(items.end, CHAR_BIT) / CHAR_BIT};
}

// `reach` gets what the offsets point to. A producer may leave out those of an empty array.
static bool add_offsets(Record *record, const struct ArrowArray *array, Holding holding, Span items, Span *reach) {
    const uint64_t width = holding == HELD_BY_OFFSETS64 ? sizeof(uint64_t) : sizeof(uint32_t);
    static const uint64_t zero;
    const void *offsets = array->buffers[VALUES];
    if (array->length == 0 && array->offset == 0)
        offsets = &zero;
    *reach =
        offsets ? (Span){offset_at(offsets, holding, items.first), offset_at(offsets, holding, items.end)} : (Span){0};
    return add_buffer(record, offsets, scaled((Span){items.first, items.end + 1}, width));
}

// The last buffer has the sizes of those that hold text.
static bool add_views(Record *record, const struct ArrowArray *array, Span items) {
    const int64_t last = array->n_buffers - 1;
    const uint64_t *sizes = array->buffers[last];
    bool ok = add_buffer(record, array->buffers[VALUES], scaled(items, VIEW_BYTES));
    for (int64_t i = TEXT; ok && i < last; i++)
        ok = add_buffer(record, array->buffers[i], (Span){0, sizes[i - TEXT]});
    return ok && add_buffer(record, sizes, (Span){0, (uint64_t)(last - TEXT) * sizeof *sizes});
}

static uint64_t item_width(const ArrowForm *form, const HeldColumn *held) {
    switch (held->holding) {
    case HELD_AS_HALVES: return sizeof(uint16_t);
    case HELD_AS_INT32: return sizeof(int32_t);
    case HELD_AS_MONTH_DAY_TIME: return sizeof(MonthDayTime);
    case HELD_AS_DECIMALS:
    case HELD_BY_WIDTH: return held->width;
    default: return kind_size(form->type.kind);
    }
}

// The buffers after the validity. 0 for a format that is not written.
static int64_t value_buffers(const struct ArrowSchema *schema, const struct ArrowArray *array, HeldColumn *held) {
    if (!arrow_form_of_format(schema->format) || !arrow_holding_of(schema->format, held) ||
        held->holding == HELD_AS_NOTHING)
        return 0;
    const int64_t least = held->holding >= HELD_BY_OFFSETS32 && held->holding <= HELD_BY_VIEWS ? 2 : 1;
    return array->n_buffers <= least ? 0 : held->holding == HELD_BY_VIEWS ? array->n_buffers - 1 : least;
}

static bool add_values(Record *record, const struct ArrowSchema *schema, const struct ArrowArray *array,
                       const HeldColumn *held, Span items) {
    const uint64_t width = item_width(arrow_form_of_format(schema->format), held);
    Span text;
    switch (held->holding) {
    case HELD_AS_BITS: return add_buffer(record, array->buffers[VALUES], bits_of(items));
    case HELD_BY_VIEWS: return add_views(record, array, items);
    case HELD_BY_OFFSETS32:
    case HELD_BY_OFFSETS64:
        return add_offsets(record, array, held->holding, items, &text) &&
               add_buffer(record, array->buffers[TEXT], text);
    default: return add_buffer(record, array->buffers[VALUES], scaled(items, width));
    }
}

// `wanted` are the items that its parent reaches.
static bool add_array(Record *record, const struct ArrowSchema *schema, const struct ArrowArray *array, Span wanted) {
    const uint64_t length = (uint64_t)array->length;
    const Span items = {(uint64_t)array->offset + min_u64(wanted.first, length),
                        (uint64_t)array->offset + min_u64(wanted.end, length)};
    const bool is_list = arrow_is_list(schema) && array->n_buffers > VALUES;
    const uint64_t extent = strcmp(schema->format, ARROW_STRUCT) == 0 ? 1 : arrow_extent_of(schema);
    const bool nests = (is_list || extent > 0) && array->n_children == schema->n_children && array->n_buffers > 0;
    HeldColumn held = {0};
    const int64_t values = is_list ? 1 : value_buffers(schema, array, &held);
    const NodeHeader node = {array->length,
                             array->null_count,
                             array->offset,
                             0,
                             nests || values ? 1 + values : 0,
                             nests ? array->n_children : 0,
                             schema->dictionary && array->dictionary};
    Span reach = scaled(items, extent);
    bool ok =
        buffer_append(&record->ctx, &record->header, &node, sizeof node) &&
        (node.buffers == 0 || add_buffer(record, array->null_count ? array->buffers[VALIDITY] : NULL, bits_of(items)));
    if (is_list)
        ok = ok &&
             add_offsets(record, array, strcmp(schema->format, ARROW_LIST) == 0 ? HELD_BY_OFFSETS32 : HELD_BY_OFFSETS64,
                         items, &reach);
    else if (values)
        ok = ok && add_values(record, schema, array, &held, items);
    for (int64_t i = 0; ok && i < node.children; i++)
        ok = add_array(record, schema->children[i], array->children[i], reach);
    return ok && (!schema->dictionary || !array->dictionary ||
                  add_array(record, schema->dictionary, array->dictionary, (Span){0, UINT64_MAX}));
}

static bool write_pieces(int file, struct iovec *pieces, size_t count) {
    while (count > 0) {
        const ssize_t written = writev(file, pieces, (int)min_u64(count, IOV_MAX));
        if (written < 0 && errno != EINTR)
            return false;
        size_t done = written < 0 ? 0 : (size_t)written;
        for (; count > 0 && done >= pieces->iov_len; count--)
            done -= pieces++->iov_len;
        if (count > 0)
            *pieces = (struct iovec){(char *)pieces->iov_base + done, pieces->iov_len - done};
    }
    return true;
}

static bool write_record(BatchWriter *writer, Record *record, bool is_schema, relmr_error *error) {
    const RecordHeader header = {record->header.size + record->data_bytes, record->header.size, is_schema};
    memcpy(record->header.data, &header, sizeof header);
    struct iovec *pieces = (struct iovec *)record->pieces.data;
    pieces[0] = (struct iovec){record->header.data, record->header.size};
    const bool fits = writer->files[IN_SCRATCH] < 0 && header.bytes <= writer->room;
    int *file = &writer->files[fits ? IN_MEMORY : IN_SCRATCH];
    writer->room -= fits ? header.bytes : 0;
    if (*file < 0)
        *file = fits ? memfd_create("relmr", MFD_CLOEXEC) : open_nameless(scratch_folder(writer->scratch));
    if (*file >= 0 && write_pieces(*file, pieces, record->pieces.size / sizeof *pieces))
        return true;
    if (fits)
        (void)snprintf(error->message, sizeof error->message, "cannot keep a table in memory: %s", strerror(errno));
    else
        (void)snprintf(error->message, sizeof error->message,
                       "cannot keep a table in the scratch folder '%s': %s; give scratch= a folder with room",
                       scratch_folder(writer->scratch), strerror(errno));
    return false;
}

bool batch_writer_add(BatchWriter *writer, const struct ArrowSchema *schema, const struct ArrowArray *batch,
                      relmr_error *error) {
    Record record = {0};
    Context *ctx = &record.ctx;
    bool ok = buffer_extend(ctx, &record.header, sizeof(RecordHeader)) &&
              buffer_extend(ctx, &record.pieces, sizeof(struct iovec)) &&
              (batch ? add_array(&record, schema, batch, (Span){0, UINT64_MAX}) : add_schema(&record, schema));
    const size_t padding = round_up(record.header.size, RECORD_ALIGNMENT) - record.header.size;
    ok = ok && buffer_append(ctx, &record.header, (char[RECORD_ALIGNMENT]){0}, padding);
    if (!ok)
        (void)snprintf(error->message, sizeof error->message, "%s", ctx->message);
    ok = ok && write_record(writer, &record, !batch, error);
    buffer_free(&record.header);
    buffer_free(&record.pieces);
    return ok;
}

void batch_writer_close(BatchWriter *writer) {
    for (size_t i = 0; i < BATCH_FILE_COUNT; i++) {
        if (writer->files[i] >= 0)
            (void)close(writer->files[i]);
        writer->files[i] = -1;
    }
}
