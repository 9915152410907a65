// An edge follows its rows with a cursor, so each row is passed once. Only months can take it back: 31 January at one
// o'clock follows 30 January at two, but a month later it comes an hour before. That is always less than a day.
//
// A NULL is as far from every value as can be, and neither it, a NaN nor an infinity is moved by a distance. So the
// edges of those rows are those of their peers.
#include "reduce/window/range.h"

#include "types/time_convert.h"

#include <math.h>

// Values and targets lie within this. NULLs lie beyond, with room for the 1 that an end adds.
static const int128 FARTHEST = (int128)(~(uint128)0 >> 1) - 4;

bool range_edge_init(RangeEdge *edge) {
    Context *ctx = edge->track->ctx;
    edge->targets = allocate(ctx, edge->track->step, sizeof(int128));
    edge->positions = allocate(ctx, edge->track->step, sizeof(int128));
    return edge->targets && edge->positions &&
           pile_init(ctx, &edge->keys, &edge->track->own.schema, &edge->key.column, 1);
}

void range_edge_free(RangeEdge *edge) {
    pile_free(&edge->keys);
    free(edge->targets);
    free(edge->positions);
    *edge = (RangeEdge){0};
}

static int128 float_position(double value) {
    const double normal = isnan(value) ? (double)NAN : fabs(value);
    int64_t bits = 0;
    memcpy(&bits, &normal, sizeof bits);
    return value < 0 ? -bits : bits;
}

// Past the range of the type a distance leads to the greatest finite value, so an infinity is near no other value.
#define FLOAT_POSITIONS(kind, Item)                                                                                    \
    case kind:                                                                                                         \
        for (size_t i = 0; i < count; i++) {                                                                           \
            const Item value = ((const Item *)values)[i];                                                              \
            const Item moved = value + (Item)offset;                                                                   \
            positions[i] = isfinite(moved)   ? float_position((double)moved)                                           \
                           : isfinite(value) ? float_position((double)moved) - (moved > 0 ? 1 : -1)                    \
                                             : float_position((double)value);                                          \
        }                                                                                                              \
        break;

#define INTEGER_POSITIONS(kind, Item)                                                                                  \
    case kind:                                                                                                         \
        for (size_t i = 0; i < count; i++)                                                                             \
            positions[i] = ((const Item *)values)[i];                                                                  \
        break;

static void find_ascending(TypeKind kind, const void *values, size_t count, double offset, int128 *positions) {
    switch (kind) {
        FLOAT_KINDS(FLOAT_POSITIONS)
        INTEGER_KINDS(INTEGER_POSITIONS) // NOLINT(bugprone-signed-char-misuse,cert-str34-c): an int8 is a number
    default: break;
    }
}

static int128 moved_by(int128 position, int128 offset) {
    int128 sum = 0;
    if (__builtin_add_overflow(position, offset, &sum))
        return offset < 0 ? -FARTHEST : FARTHEST;
    return sum < -FARTHEST ? -FARTHEST : sum > FARTHEST ? FARTHEST : sum;
}

// The day stays, or becomes the last of its month.
static int128 moved_by_months(int64_t instant, int64_t day, int128 offset) {
    const int64_t days = floor_divide(instant, day);
    const CivilDate from = civil_of_days(days);
    const int128 months = months_of_civil(from) + offset;
    if (months < -YEAR_LIMIT * YEAR_MONTHS || months > YEAR_LIMIT * YEAR_MONTHS)
        return months < 0 ? -FARTHEST : FARTHEST;
    return instant + (int128)(days_of_civil(civil_in_month(from, (int64_t)months)) - days) * day;
}

static int64_t day_of(const RangeEdge *edge) {
    return unit_ratio(UNIT_DAY, edge->keys.fields->type.unit);
}

// The positions of the rows, or their targets.
static bool find_positions(RangeEdge *edge, Span rows, bool as_targets, int128 *positions) {
    if (!track_read(edge->track, &edge->key.column, rows, &edge->keys))
        return false;
    const Vector keys = *pile_columns(&edge->keys);
    const size_t count = edge->keys.rows;
    const FrameEdge by = as_targets ? edge->edge : (FrameEdge){0};
    const int sign = edge->key.descending ? -1 : 1;
    const int128 offset = by.kind == EDGE_MONTHS ? 0 : sign * by.offset;
    const int128 null = edge->key.nulls_first ? -FARTHEST - 2 : FARTHEST + 2;
    const bool is_past = as_targets && edge->is_end;
    find_ascending(edge->keys.fields->type.kind, keys.values, count, sign * by.real_offset, positions);
    for (size_t i = 0; by.kind == EDGE_MONTHS && i < count; i++)
        if (!keys.nulls || !keys.nulls[i])
            positions[i] = moved_by_months((int64_t)positions[i], day_of(edge), sign * by.offset);
    for (size_t i = 0; i < count; i++) {
        const int128 moved = moved_by(positions[i], offset);
        positions[i] = (keys.nulls && keys.nulls[i] ? null : sign < 0 ? -moved : moved) + is_past;
    }
    return true;
}

bool range_edge_target(RangeEdge *edge, uint64_t row, bool greatest, int128 *target) {
    if (!find_positions(edge, (Span){row, row + 1}, true, target))
        return false;
    if (edge->edge.kind == EDGE_MONTHS && *target > -FARTHEST && *target < FARTHEST)
        *target += greatest ? day_of(edge) : -day_of(edge);
    return true;
}

bool range_edge_search(RangeEdge *edge, Span rows, int128 target, uint64_t *found) {
    // The two ends come first, since most ranks that are asked lie wholly on one side.
    for (uint32_t turn = 0; !span_is_empty(rows); turn++) {
        const uint64_t row = turn == 0   ? rows.first
                             : turn == 1 ? rows.end - 1
                                         : rows.first + (rows.end - rows.first) / 2;
        int128 position = 0;
        if (!find_positions(edge, (Span){row, row + 1}, false, &position))
            return false;
        rows = position < target ? (Span){row + 1, rows.end} : (Span){rows.first, row};
    }
    *found = rows.first;
    return true;
}

bool range_edge_find(RangeEdge *edge, Span rows, const uint64_t *begins, const uint64_t *ends, Span zone,
                     uint64_t *edges) {
    if (!find_positions(edge, rows, true, edge->targets))
        return false;
    uint64_t row = edge->row;
    for (size_t i = 0; i < rows.end - rows.first; i++) {
        const Span within = span_overlap(zone, (Span){begins[i], ends[i]});
        const int128 target = edge->targets[i];
        row = clamp_u64(row, within.first, within.end);
        if (target < edge->target && !range_edge_search(edge, (Span){within.first, row}, target, &row))
            return false;
        for (; row < within.end; row++) {
            if (row < edge->held.first || row >= edge->held.end) {
                edge->held = track_step(edge->track, (Span){row, zone.end});
                if (!find_positions(edge, edge->held, false, edge->positions))
                    return false;
            }
            if (edge->positions[row - edge->held.first] >= target)
                break;
        }
        edge->target = target;
        edges[i] = row;
    }
    edge->row = row;
    return true;
}
