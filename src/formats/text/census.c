// The ranks count segments side by side, and each segment notes what its columns hold and where some of its rows
// start. The notes are then merged by column name over all files and ranks, and give the types. Merging names first
// places by position, so no type or message depends on how the text was cut.
#include "formats/text/census.h"

#include "base/names.h"
#include "formats/text/format.h"
#include "shuffle/comm.h"
#include "table/unique_names.h"

#include <search.h>
#include <strings.h>

static int compare_names(const void *left, const void *right) {
    return strcmp(((const FieldRules *)left)->name, ((const FieldRules *)right)->name);
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool have_same_columns(const TextHeader *a, const TextHeader *b) {
    for (const HeaderColumn *x = a->columns, *y = b->columns; a->width == b->width && x < a->columns + a->width;
         x++, y++)
        if (!same_text(x->name, y->name) || !same_text(x->unit, y->unit) || !same_text(x->null, y->null) ||
            x->kind != y->kind)
            return false;
    return a->width == b->width && a->has_names == b->has_names;
}

// Lists the names of the fields, and then their aliases.
static bool name_fields(Arena *arena, const TextHeader *header, const char **names) {
    const uint32_t width = header->width;
    const char **aliases = names + width;
    for (uint32_t i = 0; i < width; i++) {
        aliases[i] = arena_printf(arena, "c%u", i);
        names[i] = header->columns[i].name[0] ? header->columns[i].name : aliases[i];
    }
    if (failed(arena->ctx) || !make_names_unique(arena, names, width))
        return false;
    for (uint32_t i = 0; i < width; i++) {
        const unsigned long number = strtoul(names[i] + (names[i][0] != '\0'), NULL, 10);
        if (number < width && aliases[number] && strcasecmp(names[i], aliases[number]) == 0)
            aliases[number] = NULL;
    }
    return true;
}

// A rule for either name of a field is for the field. `slots` is a tsearch() tree of the first field with each name.
static bool make_rules(Census *census, const ReadOptions *options, void **slots, TextPiece *piece) {
    Arena *arena = census->arena;
    const uint32_t width = piece->header.width;
    FieldRules *fields = ARENA_NEW(arena, FieldRules, width);
    const char **names = ARENA_NEW(arena, const char *, 2 * (size_t)width);
    TableColumn *columns = ARENA_NEW(arena, TableColumn, 2 * (size_t)width);
    NullValues *nulls = ARENA_NEW(arena, NullValues, 2 * (size_t)width);
    TypeRule **types = ARENA_NEW(arena, TypeRule *, 2 * (size_t)width);
    if (failed(arena->ctx) || !name_fields(arena, &piece->header, names))
        return false;
    for (uint32_t i = 0; i < 2 * width; i++)
        columns[i] = (TableColumn){.field = {.name = names[i], .type = scalar_type(TYPE_STRING)},
                                   .role = names[i] ? COLUMN_PLAIN : COLUMN_HIDDEN};
    size_t dated = SIZE_MAX;
    if (piece->options->date_column)
        (void)name_find(piece->options->date_column, names, 2 * (size_t)width, &dated);
    bool ok = null_rules_apply(arena, options, columns, 2 * width, nulls) &&
              type_rules_choose(arena->ctx, options->type_rules, names, 2 * (size_t)width, types);
    for (uint32_t i = 0; ok && i < width; i++) {
        const HeaderColumn *declared = &piece->header.columns[i];
        const TypeRule *rule = types[width + i] && types[width + i]->column ? types[width + i] : types[i];
        FieldRules *field = &fields[i];
        *field = (FieldRules){
            names[i],
            names[width + i],
            census->column_count,
            nulls[i],
            rule ? rule->type : scalar_type(declared->kind),
            !piece->options->date_column || dated == i || dated == width + i ? piece->options->date_format : NULL};
        for (uint32_t j = 0; ok && j <= nulls[width + i].count; j++) {
            const char *word = j < nulls[width + i].count ? nulls[width + i].texts[j] : declared->null;
            ok = !word || text_is_null_value(field->null_values, bytes_of(word)) ||
                 null_values_add(arena, &field->null_values, word);
        }
        FieldRules *const *first = tsearch(field, slots, compare_names);
        ok = ok && (first || fail(arena->ctx, STATUS_FAILED, "out of memory, listing columns"));
        field->slot = ok ? (*first)->slot : 0;
        census->column_count += ok && *first == field;
        piece->has_rules |= field->null_values.count || field->date_format || field->type.meaning == MEANING_INTERVAL;
    }
    piece->fields = fields;
    return ok;
}

static bool gather_pieces(Census *census, const ReadOptions *read_options, Survey *survey) {
    const TextOptions *options = format_options(read_options, &text_input_format);
    const TextPiece *previous = NULL;
    void *slots = NULL;
    bool ok = (census->pieces = ARENA_NEW(census->arena, TextPiece *, survey->piece_count));
    for (Piece *common = survey->pieces; ok && common < survey->pieces + survey->piece_count; common++) {
        TextPiece *piece = common->detail;
        if (common->format != &text_input_format)
            continue;
        const Dialect *dialect = &piece->header.dialect;
        piece->file = common->file;
        piece->options = options;
        // Another encoding is converted from the start of the file, and gzip is inflated from far back.
        const TextStorage *storage = &piece->header.storage;
        common->resists_sampling =
            storage->is_spooled || ((options->encoding || storage->index.count > 0) && storage->size > MIB);
        piece->decimal = (char)(dialect->is_declared             ? '.'
                                : options->decimal != TEXT_GUESS ? options->decimal
                                : dialect->delimiter == ','      ? '.'
                                                                 : 0);
        if (previous && have_same_columns(&previous->header, &piece->header)) {
            piece->fields = previous->fields;
            piece->has_rules = previous->has_rules;
        } else {
            ok = make_rules(census, read_options, &slots, piece);
        }
        previous = census->pieces[census->piece_count++] = piece;
    }
    tdestroy(slots, leave_to_arena);
    return ok &&
           (census->column_count > 0 || census->piece_count < survey->piece_count || !previous ||
            fail(census->arena->ctx, STATUS_FAILED,
                 "%s is empty: it holds neither a header nor a row; if its rows begin with #, give --comment none",
                 census->pieces[0]->file));
}

// Gives each piece its marks and its number of rows, and each slot the notes of all segments.
static bool merge_segments(Census *census) {
    Context *ctx = census->arena->ctx;
    const Segment *end = census->segments + census->segment_count;
    Buffer mine = {0};
    Buffer all = {0};
    census->columns = ARENA_NEW(census->arena, ColumnCensus, census->column_count);
    for (const Segment *segment = census->segments; census->columns && segment < end; segment++) {
        const TextPiece *piece = segment->piece;
        if (!segment->columns || segment->tally.rows == 0)
            continue;
        (void)buffer_append(ctx, &mine, segment->marks.data, segment->marks.size);
        for (uint32_t i = 0; i < piece->header.width; i++) {
            ColumnCensus *seen = &segment->columns[i];
            for (Sign sign = 0; sign < SEEN_COUNT; sign++)
                seen->first[sign] += segment->place;
            if (piece->decimal)
                column_census_settle_decimal(seen, piece->decimal);
            column_census_merge(&census->columns[piece->fields[i].slot], seen);
        }
    }
    TextMark *marks = comm_gather_all(ctx, buffer_bytes(&mine), &all)
                          ? arena_copy(census->arena, buffer_bytes(&all).data, all.size)
                          : NULL;
    for (const Segment *segment = census->segments; marks && segment < end; segment++) {
        TextPiece *piece = segment->piece;
        piece->marks = piece->marks ? piece->marks : marks;
        for (uint64_t i = 0; i < segment->tally.mark_count; i++)
            marks++->row += piece->rows;
        piece->mark_count += segment->tally.mark_count;
        piece->rows += segment->tally.rows;
        census->rows += segment->tally.rows;
    }
    buffer_free(&mine);
    buffer_free(&all);
    return marks && comm_merge(ctx, census->columns, census->column_count, sizeof(ColumnCensus), column_census_merge);
}

// A label and a sum prove a row of totals, which stays left out. One of the two alone leaves a doubt. `last` is the
// piece's last segment.
static bool check_totals(const Census *census, const Segment *last) {
    TextPiece *piece = last->piece;
    const Totals *totals = &piece->header.totals;
    if (totals->count == 0 || (totals->is_labelled && totals->footer == 1 && last->tally.stop > piece->header.end))
        return true;
    bool has_sum = false;
    for (uint32_t i = 0; i < totals->count; i++) {
        uint64_t sum = 0;
        for (const Segment *segment = last + 1; segment > census->segments && segment[-1].piece == piece; segment--)
            sum += segment[-1].tally.sums[i];
        has_sum |= totals->is_labelled ? sum_is_near(sum, piece->rows, totals->amounts[i], 1e-3)
                                       : last_is_sum(sum, piece->rows, totals->amounts[i]);
    }
    if (totals->is_labelled ? !has_sum || totals->has_more_rows || last->tally.stop > piece->header.end : has_sum)
        return fail(
            census->arena->ctx, STATUS_FAILED,
            "%s: is this a row of totals? Give --footer %llu to end the table above it, or --footer 0 if it is data",
            place_text(census, last->place + last->tally.lines + 1 - totals->lines_read),
            (unsigned long long)totals->footer);
    if (totals->is_labelled)
        piece->header.summary = arena_printf(census->arena, "%s, without its row of totals", piece->header.summary);
    return piece->header.summary != NULL;
}

static bool give_schemas(Census *census, Survey *survey) {
    uint64_t skipped = 0;
    for (const Segment *segment = census->segments, *end = segment + census->segment_count; segment < end; segment++) {
        skipped += segment->tally.skipped;
        if ((segment + 1 == end || segment[1].piece != segment->piece) && !check_totals(census, segment))
            return false;
    }
    const FieldRules *fields = NULL;
    for (Piece *piece = survey->pieces; piece < survey->pieces + survey->piece_count; piece++) {
        const TextPiece *text = piece->detail;
        if (piece->format != &text_input_format)
            continue;
        if (text->fields != fields) {
            fields = text->fields;
            survey->schemas = arena_grow(census->arena, survey->schemas, survey->schema_count, sizeof(PieceSchema));
            if (!survey->schemas || !census_schema(census, text, &survey->schemas[survey->schema_count++]))
                return false;
        }
        piece->schema = survey->schema_count - 1;
        PieceSchema *schema = &survey->schemas[piece->schema];
        uint64_t *lengths = ARENA_NEW(census->arena, uint64_t, schema->count);
        for (uint32_t i = 0; lengths && i < schema->count; i++)
            lengths[i] = text->rows;
        piece->lengths = lengths;
        if (skipped > 0 && !schema->warning)
            schema->warning = arena_printf(census->arena, "skipped %llu row%s with too few or too many fields",
                                           (unsigned long long)skipped, skipped == 1 ? "" : "s");
    }
    return !failed(census->arena->ctx);
}

bool census_take(Arena *arena, const ReadOptions *options, Survey *survey) {
    Census census = {.arena = arena};
    const Phase phase = meter_enter(arena->ctx, PHASE_READ);
    const bool ok = gather_pieces(&census, options, survey) && segments_count(&census) && merge_segments(&census) &&
                    give_schemas(&census, survey);
    meter_enter(arena->ctx, phase);
    for (uint32_t i = 0; i < census.segment_count; i++) {
        buffer_free(&census.segments[i].marks);
        free(census.segments[i].columns);
    }
    const bool agreed = comm_agree(arena->ctx);
    progress_begin(arena->ctx, NULL, 0);
    return ok && agreed;
}
