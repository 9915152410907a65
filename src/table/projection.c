// Which columns of a table can be read side by side: those whose lengths and dimensions agree in every piece.
#include "table/pieces.h"

enum { COLUMNS_NAMED = 12 };

typedef struct {
    uint64_t rows;
    uint64_t print;
    uint32_t column;
} Length;

static bool same_length(const Length *a, const Length *b) {
    return a->rows == b->rows && a->print == b->print;
}

static int compare_lengths(const void *left, const void *right) {
    const Length *a = left;
    const Length *b = right;
    if (a->rows != b->rows)
        return a->rows > b->rows ? 1 : -1;
    if (a->print != b->print)
        return a->print > b->print ? 1 : -1;
    return (a->column > b->column) - (a->column < b->column);
}

static Length length_of(const Table *table, uint32_t column) {
    const ColumnFacts *facts = &table->pieces->facts[column];
    return (Length){facts->rows, facts->length_print, column};
}

// Fails where the columns `a` and `b` differ in length in some piece.
static bool require_same_length(Context *ctx, const Table *table, uint32_t a, uint32_t b, const char *remedy) {
    const TablePieces *pieces = table->pieces;
    for (uint32_t p = 0; p < pieces->survey.piece_count; p++)
        if (piece_length(pieces, p, a) != piece_length(pieces, p, b))
            return fail(ctx, STATUS_FAILED,
                        "columns of %s:%s differ in length: \"%s\" has %llu rows and \"%s\" has %llu; %s",
                        pieces->survey.pieces[p].file, pieces->survey.pieces[p].path, table->columns[a].field.name,
                        (unsigned long long)piece_length(pieces, p, a), table->columns[b].field.name,
                        (unsigned long long)piece_length(pieces, p, b), remedy);
    return true;
}

static bool require_one_dimension(Context *ctx, const Table *table, const uint32_t *columns, uint32_t count) {
    const TablePieces *pieces = table->pieces;
    for (uint32_t p = 0; p < pieces->survey.piece_count; p++) {
        const PieceColumn *first = NULL;
        for (uint32_t i = 0; i < count; i++) {
            const PieceColumn *column = piece_column(pieces, p, columns[i]);
            if (!column || !column->dimension)
                continue;
            first = first ? first : column;
            if (strcmp(first->dimension, column->dimension) != 0)
                return fail(ctx, STATUS_FAILED,
                            "columns of %s:%s lie along different dimensions, which only happen to be equally long: "
                            "\"%s\" along %s and \"%s\" along %s; if their rows do belong together, read the table "
                            "once for each and join on rowid",
                            pieces->survey.pieces[p].file, pieces->survey.pieces[p].path, first->name, first->dimension,
                            column->name, column->dimension);
        }
    }
    return true;
}

static bool refuse_no_columns(Context *ctx, const Table *table) {
    for (uint32_t i = 0; i < table->column_count; i++)
        if (table->columns[i].role == COLUMN_PLAIN && table->columns[i].problem)
            return fail(ctx, STATUS_FAILED, "%s", table->columns[i].problem);
    if (table->columns[0].role == COLUMN_NESTED)
        return fail(ctx, STATUS_FAILED,
                    "%s has no columns of its own; name a table inside it (see relmr ls), or a column such as \"%s\"",
                    table->reference, table->columns[0].field.name);
    return fail(ctx, STATUS_FAILED, "%s has no columns: it holds no datasets", table->reference);
}

// `lengths` is room for one for each column.
static bool choose_commonest(Context *ctx, const Table *table, Length *lengths, Length *commonest) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < table->column_count; i++)
        if (table->columns[i].role == COLUMN_PLAIN && !table->pieces->facts[i].is_setting &&
            length_of(table, i).rows != NO_LENGTH)
            lengths[count++] = length_of(table, i);
    qsort(lengths, count, sizeof(Length), compare_lengths);
    uint32_t rival = 0;
    for (uint32_t start = 0, end = 0, longest = 0; start < count; start = end) {
        while (end < count && same_length(&lengths[start], &lengths[end]))
            end++;
        if (end - start > longest)
            *commonest = lengths[start];
        if (end - start >= longest) {
            longest = end - start;
            rival = lengths[start].column;
        }
    }
    return count == 0 ? refuse_no_columns(ctx, table)
                      : require_same_length(ctx, table, commonest->column, rival,
                                            "there is a tie for the commonest length, so name the columns to read");
}

static bool find_commonest(Context *ctx, const Table *table, Length *commonest) {
    Length *lengths = allocate(ctx, table->column_count, sizeof(Length));
    const bool found = lengths && choose_commonest(ctx, table, lengths, commonest);
    free(lengths);
    return found;
}

static bool is_left_out(const Table *table, uint32_t index, const Length *commonest, LeftOut reason) {
    const TableColumn *column = &table->columns[index];
    const Length length = length_of(table, index);
    if (reason == LEFT_OUT_FOR_LENGTH)
        return column->role == COLUMN_PLAIN && !same_length(&length, commonest);
    // The others that * leaves out are second names and row labels.
    return column->role == COLUMN_NESTED && !column->from_text && strchr(column->field.name, '/');
}

// A table's columns are asked for several times while a query is planned, and each warning is heard once.
static bool warn_left_out(Context *ctx, const Table *table, const Length *commonest, LeftOut reason) {
    bool *warned = &table->pieces->star_warned[reason];
    if (*warned || !ctx->notice) // a warning that nobody hears is still due
        return true;
    *warned = true;
    Buffer list = {0};
    uint32_t count = 0;
    bool ok = true;
    for (uint32_t i = 0; ok && i < table->column_count; i++) {
        const Length length = length_of(table, i);
        if (!is_left_out(table, i, commonest, reason) || ++count > COLUMNS_NAMED)
            continue;
        ok = buffer_printf(ctx, &list, "%s\"%s\"", count > 1 ? ", " : "", table->columns[i].field.name) &&
             (reason != LEFT_OUT_FOR_LENGTH ||
              (length.rows == NO_LENGTH ? buffer_printf(ctx, &list, " (unreadable; see relmr ls)")
                                        : buffer_printf(ctx, &list, " (%llu)", (unsigned long long)length.rows)));
    }
    if (ok && count > COLUMNS_NAMED)
        ok = buffer_printf(ctx, &list, " and %u more", count - COLUMNS_NAMED);
    if (ok && count > 0 && reason == LEFT_OUT_FOR_LENGTH)
        warning(ctx, "%s: taking the columns of %llu rows, and leaving out %s", table->reference,
                (unsigned long long)commonest->rows, list.data);
    else if (ok && count > 0)
        warning(ctx, "%s: leaving out %s, which lie in subgroups; name those that you want beside *", table->reference,
                list.data);
    buffer_free(&list);
    return ok;
}

static bool star_length(Context *ctx, const Table *table, Length *commonest) {
    return find_commonest(ctx, table, commonest) && warn_left_out(ctx, table, commonest, LEFT_OUT_FOR_LENGTH);
}

static uint32_t columns_of_length(const Table *table, const Length *wanted, uint32_t *columns) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const Length length = length_of(table, i);
        if (table->columns[i].role == COLUMN_PLAIN && same_length(&length, wanted))
            columns[count++] = i;
    }
    return count;
}

bool table_star(Context *ctx, const Table *table, uint32_t *columns, uint32_t *count) {
    Length commonest = {0};
    if (!star_length(ctx, table, &commonest) || !warn_left_out(ctx, table, &commonest, LEFT_OUT_FOR_SUBGROUP))
        return false;
    *count = columns_of_length(table, &commonest, columns);
    return true;
}

bool table_peek_star(Context *ctx, const Table *table, uint32_t *columns, uint32_t *count) {
    Length *lengths = allocate(ctx, table->column_count, sizeof(Length));
    if (!lengths)
        return false;
    Context unheard;
    context_init(&unheard);
    Length commonest = {0};
    *count = choose_commonest(&unheard, table, lengths, &commonest) ? columns_of_length(table, &commonest, columns) : 0;
    free(lengths);
    return true;
}

bool table_columns_align(const Table *table, uint32_t a, uint32_t b) {
    Context unheard;
    context_init(&unheard);
    return table->columns[a].role == COLUMN_HIDDEN || table->columns[b].role == COLUMN_HIDDEN ||
           (require_same_length(&unheard, table, a, b, "") &&
            require_one_dimension(&unheard, table, (const uint32_t[]){a, b}, 2));
}

// Finds the column whose length the projection takes.
static bool find_measure(Context *ctx, const Table *table, const uint32_t *columns, uint32_t count, uint32_t *measure) {
    *measure = NO_POSITION;
    for (uint32_t i = 0; i < count; i++) {
        const TableColumn *column = &table->columns[columns[i]];
        if (column->problem)
            return fail(ctx, STATUS_FAILED, "%s", column->problem);
        if (column->role == COLUMN_HIDDEN)
            continue;
        if (*measure == NO_POSITION)
            *measure = columns[i];
        if (!require_same_length(ctx, table, *measure, columns[i], "use only columns of one length together"))
            return false;
    }
    Length commonest = {.column = *measure};
    const bool ok = *measure != NO_POSITION || star_length(ctx, table, &commonest);
    *measure = commonest.column;
    return ok;
}

const Projection *table_project(Arena *arena, const Table *table, const uint32_t *columns, uint32_t count) {
    const uint32_t piece_count = table->pieces->survey.piece_count;
    Projection *projection = ARENA_NEW(arena, Projection, 1);
    ProjectionPieces *pieces = ARENA_NEW(arena, ProjectionPieces, 1);
    uint64_t *starts = ARENA_NEW(arena, uint64_t, (size_t)piece_count + 1);
    const uint32_t *copy = arena_copy(arena, columns, count * sizeof *columns);
    uint32_t measure = 0;
    if (!projection || !pieces || !starts || !copy || !find_measure(arena->ctx, table, columns, count, &measure) ||
        !require_one_dimension(arena->ctx, table, columns, count))
        return NULL;
    for (uint32_t p = 0; p < piece_count; p++)
        starts[p + 1] = starts[p] + piece_length(table->pieces, p, measure);
    pieces->starts = starts;
    *projection = (Projection){table, copy, count, starts[piece_count], 0, pieces};
    for (uint32_t i = 0; i < count; i++)
        projection->row_bytes +=
            type_size(table->columns[columns[i]].field.type) + table->pieces->facts[columns[i]].text_bytes;
    return projection;
}
