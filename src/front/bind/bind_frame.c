// The frame of a window, with its distances in the steps of the order key.
#include "front/bind/bind_state.h"
#include "types/time_convert.h"

#include <math.h>

// No partition has so many rows, and a row's position with it still fits 64 bits.
static const int128 MOST_ROWS = (int128)1 << 62;

typedef struct {
    const Place *place;
    const Syntax *syntax;
    const Expr *value; // a constant that is not negative
    int sign;
    bool rounds_up; // the edge lies between two steps, and the frame has the farther one
} Distance;

static bool bind_distance(Distance *distance) {
    const size_t offset = distance->syntax->offset;
    if (!syntax_is_constant(distance->syntax))
        return fail_in(distance->place, offset,
                       "the distance of a frame must be a constant; for one that varies, write a correlated subquery");
    const Expr *value = distance->value = bind_constant(distance->place, distance->syntax, "the distance of a frame");
    if (!value)
        return false;
    if (!expr_is_value(value) || !type_is(value->type, CLASS_INTEGER | CLASS_FLOAT | CLASS_INTERVAL))
        return fail_in(distance->place, offset,
                       "the distance of a frame is a constant number or interval, and not NULL");
    const bool is_real = kind_is_float(value->type.kind);
    if (is_real ? value->value.real < 0 : value->value.integer < 0)
        return fail_in(distance->place, offset, "the distance of a frame cannot be negative, and this is %s",
                       expr_text(distance->place->binding->arena, value));
    return !is_real || isfinite(value->value.real) ||
           fail_in(distance->place, offset, "the distance of a frame must be finite; write UNBOUNDED");
}

static int128 whole_steps(const Distance *distance) {
    const Value value = distance->value->value;
    if (!kind_is_float(distance->value->type.kind))
        return value.integer;
    return (int128)fmin(distance->rounds_up ? ceil(value.real) : floor(value.real), 0x1.fffffffffffffp126);
}

static bool count_steps(const Distance *distance, const char *unit, FrameEdge *edge) {
    const Expr *value = distance->value;
    if (type_is_time(value->type) || (kind_is_float(value->type.kind) && value->value.real != floor(value->value.real)))
        return fail_in(distance->place, distance->syntax->offset, "the distance of a frame in %s is a whole number",
                       unit);
    const int128 steps = whole_steps(distance);
    edge->offset = distance->sign * (steps < MOST_ROWS ? steps : MOST_ROWS);
    return true;
}

static bool measure_time(const Distance *distance, Type key, FrameEdge *edge) {
    const Type type = distance->value->type;
    const int128 count = distance->value->value.integer;
    if (type.unit == UNIT_MONTH && key.meaning != MEANING_INTERVAL)
        edge->kind = EDGE_MONTHS;
    else if ((type.unit == UNIT_MONTH) != (key.unit == UNIT_MONTH))
        return false;
    const int64_t step = type.unit == UNIT_MONTH ? 1 : unit_nanoseconds(key.unit);
    edge->offset =
        distance->sign * ((count * unit_nanoseconds(type.unit) + (distance->rounds_up ? step - 1 : 0)) / step);
    return true;
}

static bool measure(const Distance *distance, const Expr *key, FrameEdge *edge) {
    const Expr *value = distance->value;
    if (!key)
        return fail_in(distance->place, distance->syntax->offset,
                       "a RANGE frame with a distance needs exactly one key in ORDER BY");
    const bool is_interval = type_is_time(value->type);
    if (!is_interval && type_is(key->type, CLASS_FLOAT))
        edge->real_offset =
            distance->sign * (kind_is_float(value->type.kind) ? value->value.real : (double)value->value.integer);
    else if (!is_interval && type_is(key->type, CLASS_INTEGER | CLASS_DATE))
        edge->offset = distance->sign * whole_steps(distance);
    else if (!is_interval || !type_is(key->type, CLASSES_TIME) || !measure_time(distance, key->type, edge))
        return fail_in(distance->place, distance->syntax->offset,
                       "a RANGE frame cannot measure a key of type %s with a distance of type %s",
                       type_name(key->type).text, type_name(value->type).text);
    return true;
}

static bool bind_edge(const Place *place, const WindowSyntax *window, bool is_start, const Expr *key, FrameEdge *edge) {
    const FrameBound *bound = is_start ? &window->start : &window->end;
    const bool counts_rows = window->unit == FRAME_ROWS;
    if (!bound->distance) {
        *edge = (FrameEdge){.kind = bound->kind != BOUND_CURRENT_ROW ? EDGE_UNBOUNDED
                                    : counts_rows                    ? EDGE_ROWS
                                                                     : EDGE_PEERS};
        return true;
    }
    const bool follows = bound->kind == BOUND_FOLLOWING;
    Distance distance = {place, bound->distance, NULL, follows ? 1 : -1, follows == is_start};
    *edge = (FrameEdge){.kind = counts_rows ? EDGE_ROWS : EDGE_VALUE};
    if (!bind_distance(&distance))
        return false;
    return window->unit == FRAME_RANGE ? measure(&distance, key, edge)
                                       : count_steps(&distance, counts_rows ? "ROWS" : "GROUPS", edge);
}

bool bind_frame(const Place *place, const WindowSyntax *window, const Expr *key, WindowFrame *frame) {
    return bind_edge(place, window, true, key, &frame->start) && bind_edge(place, window, false, key, &frame->end);
}
