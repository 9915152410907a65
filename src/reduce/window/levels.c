#include "reduce/window/levels.h"

#include "data/width.h"

#include <math.h>

bool levels_init(Levels *levels, const Schema *schema, const uint32_t *keys) {
    Context *ctx = levels->track->ctx;
    const Schema *stored = &levels->track->own.schema;
    const uint32_t has_marks = levels->key_count > 0;
    return pile_init(ctx, &levels->first_keys, schema, keys, levels->key_count) &&
           pile_init(ctx, &levels->last_keys, schema, keys, levels->key_count) &&
           pile_init(ctx, &levels->marks, stored, &levels->mark_column, has_marks) &&
           pile_init(ctx, &levels->marks_ahead, stored, &levels->mark_column, has_marks);
}

void levels_free(Levels *levels) {
    pile_free(&levels->first_keys);
    pile_free(&levels->last_keys);
    pile_free(&levels->marks);
    pile_free(&levels->marks_ahead);
}

ALWAYS_INLINE void compare_bits(const char *a, const char *b, size_t count, uint8_t *restrict differs, size_t width) {
    for (size_t i = 0; i < count; i++)
        differs[i] = memcmp(a + i * width, b + i * width, width) != 0;
}

// Zeros are equal, and so are NaNs.
#define COMPARE_FLOATS(kind, Item)                                                                                     \
    case kind:                                                                                                         \
        for (size_t i = 0; i < count; i++) {                                                                           \
            const Item left = ((const Item *)a)[i];                                                                    \
            const Item right = ((const Item *)b)[i];                                                                   \
            differs[i] = (left != right) & !((isnan(left) != 0) & (isnan(right) != 0));                                \
        }                                                                                                              \
        break;

VECTORISED static void compare_values(TypeKind kind, const void *a, const void *b, size_t count,
                                      uint8_t *restrict differs) {
    switch (kind) {
        FLOAT_KINDS(COMPARE_FLOATS)
    case TYPE_STRING:
        for (size_t i = 0; i < count; i++)
            differs[i] = bytes_compare(((const Bytes *)a)[i], ((const Bytes *)b)[i]) != 0;
        break;
    default: WITH_ITEM_WIDTH(kind_size(kind), compare_bits, a, b, count, differs)
    }
}

// Takes at most BATCH_ROWS items.
static void compare_items(TypeKind kind, Vector a, Vector b, size_t count, uint8_t *restrict differs) {
    static const uint8_t NONE[BATCH_ROWS];
    compare_values(kind, a.values, b.values, count, differs);
    if (!a.nulls && !b.nulls)
        return;
    const uint8_t *left = a.nulls ? a.nulls : NONE;
    const uint8_t *right = b.nulls ? b.nulls : NONE;
    for (size_t i = 0; i < count; i++)
        differs[i] = (uint8_t)((left[i] ^ right[i]) | (differs[i] & ~left[i]));
}

// Lowers to `mark` the marks of the rows in which the two differ.
static void mark_key(Type type, Vector a, Vector b, size_t rows, LevelMark mark, LevelMark *restrict marks) {
    uint8_t differs[BATCH_ROWS];
    const Type item = type_of_item(type);
    for (size_t first = 0; first < rows * type_items(type); first += BATCH_ROWS) {
        const size_t count = min_u64(BATCH_ROWS, rows * type_items(type) - first);
        compare_items(type.kind, vector_slice(a, item, first), vector_slice(b, item, first), count, differs);
        for (size_t i = 0; !type.length && i < count; i++)
            marks[i] = differs[i] ? mark : marks[i];
        for (size_t i = 0; type.length && i < count; i++)
            if (differs[i])
                marks[(first + i) / type.length] = mark;
    }
}

// Marks the rows of `keys` from `first` on, each after the row of `before` from 0 on.
static void mark_rows(const Levels *levels, const Vector *before, const Vector *keys, size_t first, size_t rows,
                      LevelMark *marks) {
    memset(marks, MOST_LEVELS, rows);
    for (uint32_t key = levels->key_count, level = levels->count; key-- > 0;) {
        while (level > 0 && levels->levels[level - 1].key_count > key)
            level--;
        const Type type = levels->last_keys.fields[key].type;
        mark_key(type, before[key], vector_slice(keys[key], type, first), rows, (LevelMark)level, marks);
    }
}

LevelMark levels_first_mark(const Levels *levels, const Vector *before) {
    LevelMark mark = 0;
    mark_rows(levels, before, pile_columns(&levels->first_keys), 0, 1, &mark);
    return mark;
}

static bool starts_any(const Level *level, const LevelMark *marks, size_t rows) {
    LevelMark least = MOST_LEVELS;
    for (size_t i = 0; i < rows; i++)
        least = marks[i] < least ? marks[i] : least;
    return least <= level->number;
}

// The first row that starts a group, where one does.
static size_t first_start(const Level *level, const LevelMark *marks) {
    size_t row = 0;
    while (marks[row] > level->number)
        row++;
    return row;
}

bool levels_mark(Levels *levels, const Batch *keys, LevelMark *marks) {
    const uint64_t before = levels->track->own.rows;
    if (!before && !pile_add(&levels->first_keys, keys->columns, 0, 1))
        return false;
    mark_rows(levels, pile_columns(before ? &levels->last_keys : &levels->first_keys), keys->columns, 0, 1, marks);
    mark_rows(levels, keys->columns, keys->columns, 1, keys->rows - 1, marks + 1);
    for (Level *level = levels->levels; level < levels->levels + levels->count; level++) {
        if (!starts_any(level, marks, keys->rows))
            continue;
        size_t last = keys->rows - 1;
        while (marks[last] > level->number)
            last--;
        level->last_start = before + last;
        level->first_start = level->first_start ? level->first_start : before + first_start(level, marks);
    }
    pile_clear(&levels->last_keys);
    return pile_add(&levels->last_keys, keys->columns, keys->rows - 1, 1);
}

static const LevelMark *read_marks(Levels *levels, Span rows, Pile *pile) {
    return track_read(levels->track, &levels->mark_column, rows, pile) ? pile_columns(pile)->values : NULL;
}

bool levels_count_starts(Levels *levels, const Level *level, Span rows, uint64_t *count) {
    *count = !span_is_empty(rows) && rows.first == levels->track->owned.first && level->first_group.first == rows.first;
    while (level->key_count && !span_is_empty(rows)) {
        const Span part = track_step(levels->track, rows);
        const LevelMark *marks = read_marks(levels, part, &levels->marks_ahead);
        if (!marks)
            return false;
        for (size_t i = 0; i < part.end - part.first; i++)
            *count += marks[i] <= level->number;
        rows.first = part.end;
    }
    return true;
}

// Finds the end of the group that holds the row before `row`. Each mark is looked at once.
static bool find_end(Levels *levels, Level *level, uint64_t row) {
    if (level->end >= row)
        return true;
    level->end = level->last_group.end;
    for (Span rest = {row, level->last_group.first + 1}; !span_is_empty(rest);) {
        const Span part = track_step(levels->track, rest);
        const LevelMark *marks = read_marks(levels, part, &levels->marks_ahead);
        if (!marks)
            return false;
        rest.first = part.end;
        if (starts_any(level, marks, part.end - part.first)) {
            level->end = part.first + first_start(level, marks);
            break;
        }
    }
    return true;
}

VECTORISED static void fill(uint64_t *bounds, size_t count, uint64_t first, uint64_t step) {
    for (size_t i = 0; i < count; i++, first += step)
        bounds[i] = first;
}

static bool starts_all(const Level *level, const LevelMark *marks, size_t rows) {
    LevelMark most = 0;
    for (size_t i = 0; i < rows; i++)
        most = marks[i] > most ? marks[i] : most;
    return most <= level->number;
}

static void find_bounds(Level *level, const LevelMark *marks, uint64_t first, size_t count) {
    const bool none = !marks || !starts_any(level, marks, count);
    const bool all = !none && starts_all(level, marks, count);
    const LevelMark number = level->number;
    uint64_t *begins = level->begins;
    uint64_t *ends = level->ends;
    if (begins && (none || all))
        fill(begins, count, all ? first : level->begin, all);
    for (size_t i = 0, begin = level->begin; begins && !none && !all && i < count; i++)
        begins[i] = begin = marks[i] <= number ? first + i : begin;
    level->begin = begins ? begins[count - 1] : 0;
    if (ends && (none || all)) {
        fill(ends, count, all ? first + 1 : level->end, all);
        ends[count - 1] = level->end;
    }
    for (size_t i = count, end = level->end; ends && !none && !all && i-- > 0;) {
        ends[i] = end;
        end = marks[i] <= number ? first + i : end;
    }
}

bool levels_advance(Levels *levels, Span rows) {
    const LevelMark *marks = levels->key_count ? read_marks(levels, rows, &levels->marks) : NULL;
    if (levels->key_count && !marks)
        return false;
    for (Level *level = levels->levels; level < levels->levels + levels->count; level++) {
        if (rows.first == levels->track->owned.first) {
            level->begin = level->first_group.first;
            level->end = level->first_group.end;
        }
        if (level->ends && !find_end(levels, level, rows.end))
            return false;
        find_bounds(level, marks, rows.first, rows.end - rows.first);
    }
    return true;
}
