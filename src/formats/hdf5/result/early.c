// A contiguous dataset needs its place before the first write, and that depends on the length of those before it. So
// the places come from the ranks' forecasts. Each column gets room for the most rows of all, and each rank a quota of
// its least, which it fills as its rows come. Rows past the quota wait, and follow all quotas at the commit. The
// metadata is written last, around the values, and any room that is left over stays unused.
//
// Strings and masks always wait, since their form is not known until the end. If a rank falls short of its quota, or
// the rows outgrow their room, all that was written is copied to a new file.
#include "formats/hdf5/result/early.h"

#include "base/budget.h"
#include "shuffle/comm.h"

#include <errno.h>
#include <unistd.h>

// A column's values are written while they are still in the cache.
enum { WRITTEN_AT_ONCE = 256 << 10, LEAST_COLUMN_BYTES = 4 * WRITTEN_AT_ONCE };

// While another rank writes, this one goes on with its work until so many bytes wait.
enum { MOST_DUE = 4 << 20 };

// Of one row, as it is stored.
static uint64_t stored_bytes(Type type) {
    return type_items(type) * (type.kind == TYPE_INT128 ? sizeof(int64_t) : kind_size(type.kind));
}

static bool choose_columns(EarlyFile *early, const WriteJob *job) {
    Context *ctx = job->ctx;
    const Schema *schema = job->schema;
    early->columns = allocate(ctx, schema->count, sizeof *early->columns);
    early->offsets = allocate(ctx, schema->count, sizeof *early->offsets);
    early->stretches = allocate(ctx, schema->count, sizeof *early->stretches);
    for (uint32_t i = 0; !failed(ctx) && i < schema->count; i++) {
        const Type type = schema->fields[i].type;
        const bool pays = early->all_quotas / ctx->ranks * stored_bytes(type) >= LEAST_COLUMN_BYTES;
        if (type.kind != TYPE_STRING && (pays || (early->all_quotas && ctx->settings.early == USE_ALWAYS)))
            early->columns[early->count++] = i;
    }
    return !failed(ctx);
}

// Returns the end of the last.
static uint64_t place_columns(EarlyFile *early, const Schema *schema) {
    uint64_t offset = image_first_early_offset(schema->count);
    for (uint32_t i = 0; i < early->count; i++) {
        const uint64_t size = stored_bytes(schema->fields[early->columns[i]].type);
        early->offsets[i] = offset = round_up(offset, FILE_BLOCK_BYTES);
        early->stretches[i] = stretch_open(&early->file, offset + early->first_row * size, early->quota * size);
        offset += early->room * size;
    }
    return offset;
}

bool early_open(EarlyFile *early, const WriteJob *job, const ResultColumns *columns, Forecast forecast) {
    Context *ctx = job->ctx;
    uint64_t totals[] = {forecast.least, forecast.most};
    early->quota = early->first_row = forecast.least;
    if (!comm_sum(ctx, totals, COUNT_OF(totals)) || !comm_sum_before(ctx, &early->first_row, 1))
        return false;
    early->all_quotas = totals[0];
    early->room = totals[1];
    const bool is_possible = (uint128)early->room * schema_row_bytes(job->schema) < INT64_MAX / 2;
    if (columns->waiting || !is_possible || !choose_columns(early, job) || early->count == 0)
        return !failed(ctx);
    early->is_open = true;
    if (!shared_file_open(ctx, &early->file, &job->target, job->options) || !draft_hide(&early->file.draft))
        return false;
    const uint64_t end = place_columns(early, job->schema);
    // A draft with a name outlives a run that is killed, which only sparing the rows a spill is worth.
    if (!early->file.draft.is_nameless && end / ctx->ranks < budget_page_bytes(ctx) &&
        ctx->settings.early != USE_ALWAYS) {
        early_close(early);
        return true;
    }
    return (ctx->rank != 0 || ftruncate(early->file.draft.descriptor, (off_t)end) == 0 ||
            draft_fail(&early->file.draft, errno)) &&
           comm_agree(ctx);
}

void early_close(EarlyFile *early) {
    if (early->is_open)
        shared_file_close(&early->file);
    free(early->columns);
    free(early->offsets);
    free(early->stretches);
    *early = (EarlyFile){0};
}

// The bytes of early column `i` that are enough for a write, and lie within its quota; or else 0.
static uint64_t bytes_due(const EarlyFile *early, const ResultColumns *columns, uint32_t i) {
    const uint64_t least = columns->ctx->settings.early == USE_ALWAYS ? 1 : WRITTEN_AT_ONCE;
    const uint64_t size = store_bucket_bytes(columns->store, values_bucket(early->columns[i]));
    return size >= least && size <= early->stretches[i].end - early->stretches[i].offset ? size : 0;
}

bool early_write(EarlyFile *early, ResultColumns *columns) {
    uint64_t due = 0;
    for (uint32_t i = 0; i < early->count; i++)
        due += bytes_due(early, columns, i);
    const uint64_t most_due = min_u64(MOST_DUE, budget_page_bytes(columns->ctx) / 16);
    if (due == 0 || (!draft_take_turn(&early->file.draft) && due < most_due))
        return true;
    bool ok = true;
    for (uint32_t i = 0; ok && i < early->count; i++) {
        StretchPair pair = stretch_pair(early->stretches[i], (Stretch){0});
        ok = !bytes_due(early, columns, i) ||
             outlet_write_bucket(&pair.outlet, columns->store, values_bucket(early->columns[i]), 0);
        early->stretches[i] = pair.first;
    }
    draft_end_turn(&early->file.draft);
    // The file's cache can have the memory that a reducer has emptied.
    page_pool_trim(&columns->ctx->pages, STORE_LANES);
    return ok;
}

bool early_keep(const EarlyFile *early, const ResultColumns *columns, uint64_t all_rows, ColumnLayout *layouts) {
    uint64_t must_move = columns->rows < early->quota || all_rows > early->room;
    // The offsets of ragged columns run through a rank's rows, which must therefore lie together.
    for (uint32_t i = 0; i < columns->schema->count; i++)
        must_move |= layout_is_ragged(&layouts[i]) && columns->rows != early->quota;
    if (!comm_max(columns->ctx, &must_move, 1))
        return false;
    for (uint32_t i = 0; !must_move && i < early->count; i++)
        layouts[early->columns[i]].early_at = early->offsets[i];
    return true;
}

const Stretch *early_stretch(const EarlyFile *early, uint32_t column) {
    for (uint32_t i = 0; i < early->count; i++)
        if (early->columns[i] == column)
            return &early->stretches[i];
    return NULL;
}

bool early_move(const EarlyFile *early, const Schema *schema, const ColumnLayout *layouts, uint64_t first_row,
                SharedFile *file) {
    uint64_t *offsets = allocate(file->draft.ctx, early->count, sizeof *offsets);
    for (uint32_t i = 0; offsets && i < early->count; i++)
        offsets[i] = layouts[early->columns[i]].parts[PART_VALUES].at +
                     first_row * stored_bytes(schema->fields[early->columns[i]].type);
    const bool moved = offsets && stretches_move(early->stretches, offsets, early->count, file);
    free(offsets);
    return moved;
}
