#include "front/verbs/match_verb.h"

#include "plan/conjuncts.h"
#include "plan/nearest_node.h"
#include "types/number_read.h"

#include <ctype.h>
#include <float.h>

enum { MOST_COORDINATES = 3 };

static bool parse_positions(Arena *arena, Match *match) {
    const relmr_match *given = match->given;
    if (!given->sky == !given->position)
        return fail(arena->ctx, STATUS_USAGE, "match needs %s --sky RA,DEC or --position COLUMNS",
                    given->sky ? "only one of" : "the columns of a position:");
    const char *text = given->sky ? given->sky : given->position;
    if (!two_lists_parse(arena, &(Source){given->sky ? "--sky" : "--position", bytes_of(text)}, match->positions))
        return false;
    for (Side side = LEFT; side <= RIGHT; side++) {
        const uint32_t count = match->positions[side].count;
        if (given->sky && count != 2)
            return fail(arena->ctx, STATUS_USAGE,
                        "--sky takes two columns of each table, as in ra,dec or ra,dec=RAJ2000,DEJ2000, not '%.200s'",
                        text);
        if (count > MOST_COORDINATES)
            return fail(arena->ctx, STATUS_USAGE,
                        "--position takes one array column, up to three numbers or one time, not '%.200s'", text);
    }
    return true;
}

// One length for all axes, or one for each.
static bool parse_box(Arena *arena, Match *match) {
    const char *text = match->given->box;
    if (match->given->sky)
        return fail(arena->ctx, STATUS_USAGE, "--box goes with --position, and not with --sky");
    const Expr **lengths = ARENA_NEW(arena, const Expr *, strlen(text) + 1);
    uint32_t count = 0;
    for (const char *next = text; lengths && next; count++) {
        const size_t size = strcspn(next, ",");
        double length = 0;
        if (numeral_real((Bytes){next, size}, false, &length) != NUMERAL_VALID || !(length > 0 && length <= DBL_MAX))
            return fail(arena->ctx, STATUS_USAGE,
                        "--box takes a positive number in the positions' own unit, or one for each axis, not '%.200s'",
                        text);
        lengths[count] = expr_constant(arena, TYPE_FLOAT64, (Value){.real = length});
        next = next[size] ? next + size + 1 : NULL;
    }
    match->box = count == 1 ? lengths[0] : lengths ? expr_call(arena, OP_ARRAY, lengths, count) : NULL;
    return match->box != NULL;
}

static bool parse_nearest(Context *ctx, Match *match) {
    const char *text = match->given->nearest;
    int128 count = 0;
    if (numeral_integer(bytes_of(text), FRACTION_REFUSED, &count) != NUMERAL_VALID || count < 1 ||
        count > LIMIT_NEAREST)
        return fail(ctx, STATUS_USAGE, "--nearest takes a number of rows from 1 to %d, not '%.200s'", LIMIT_NEAREST,
                    text);
    match->nearest = (uint64_t)count;
    return true;
}

static bool parse_within(Arena *arena, Match *match) {
    const char *text = match->given->within;
    if (isalpha((unsigned char)*text))
        return fail(arena->ctx, STATUS_USAGE,
                    "--within takes a finite number, not '%.200s'; for a radius from a column, write the join in SQL",
                    text);
    if (!amount_read(arena, "--within", text, &match->within))
        return false;
    const Unit *unit = match->within.unit;
    return !match->given->sky || (unit && unit->quantity != QUANTITY_TIME) ||
           fail(
               arena->ctx, STATUS_USAGE,
               "--within %.200s needs a unit that --sky knows: mas, arcsec, arcmin, deg or rad, as in 1arcsec; or m or "
               "km on the Earth",
               text);
}

bool match_parse(Arena *arena, const relmr_match *given, Match *match) {
    static const relmr_match none = {0};
    given = given ? given : &none;
    *match = (Match){.given = given, .nearest = !given->within};
    return parse_positions(arena, match) && (!given->box || parse_box(arena, match)) &&
           (!given->nearest || parse_nearest(arena->ctx, match)) && (!given->within || parse_within(arena, match));
}

// The columns of one table's position.
typedef struct {
    const char *owner;
    uint32_t count;
    const Expr *values[MOST_COORDINATES];
    const char *names[MOST_COORDINATES];
    const char *units[MOST_COORDINATES]; // as they are stored; NULL for none
} Position;

// How far apart two rows are.
typedef struct {
    const Expr *distance;
    const Expr *bound; // in the same unit; NULL without --within
    const Expr *shown; // the distance in the unit of --within
} Measure;

static bool resolve_position(Arena *arena, const Relation *table, const ColumnList *list, Position *position) {
    *position = (Position){.owner = table->scope.owner, .count = list->count};
    for (uint32_t i = 0; i < list->count; i++) {
        ScopeColumn column;
        uint32_t place = 0;
        Schema stored;
        if (!listed_name_resolve(arena, &table->scope, &list->names[i], &column, &place) ||
            !columns_read(arena, &column.expr, 1, &table->node->schema, &stored))
            return false;
        const ColumnOrigin *origin = stored.fields->origin;
        position->values[i] = column.expr;
        position->names[i] = column.name;
        position->units[i] = origin && origin->unit && *origin->unit ? origin->unit : NULL;
    }
    return position->values[0] != NULL;
}

static bool refuse_column(Context *ctx, const Position *position, uint32_t index, const char *wanted) {
    return fail(ctx, STATUS_USAGE, "%s, but '%s' of %s is %s", wanted, position->names[index], position->owner,
                type_name(position->values[index]->type).text);
}

// A unit that is unknown may say nothing, as `none` does, unless it looks like a multiple of an angle.
static const Expr *in_degrees(Arena *arena, const Position *position, uint32_t index) {
    const Expr *value = position->values[index];
    const char *stored = position->units[index];
    if (!type_is(value->type, CLASS_INTEGER | CLASS_FLOAT)) {
        (void)refuse_column(arena->ctx, position, index, "--sky takes numbers of degrees");
        return NULL;
    }
    if (!stored)
        return value;
    const Unit *unit = unit_find(stored);
    unit = !unit ? angle_unit_in(stored) : unit == unit_find("h") ? unit_find("hourangle") : unit;
    if (unit && unit->quantity == QUANTITY_ANGLE)
        return unit == unit_find("deg") ? value : from_unit(arena, value, unit);
    if (!unit && !strcasestr(stored, "deg") && !strcasestr(stored, "rad") && !strcasestr(stored, "arc")) {
        warning(arena->ctx, "--sky takes '%s' of %s as degrees, although its unit is '%s'", position->names[index],
                position->owner, stored);
        return value;
    }
    record_failure(arena->ctx, STATUS_USAGE, "--sky takes angles, but the unit of '%s' of %s is '%s'; %s",
                   position->names[index], position->owner, stored,
                   unit ? "use --position" : "convert it to degrees in SQL, for sky_distance()");
    return NULL;
}

static bool measure_on_sky(Arena *arena, const Match *match, const Position *positions, Measure *measure) {
    const Unit *unit = match->within.unit;
    const Expr *angles[4] = {NULL};
    for (Side side = LEFT; side <= RIGHT; side++)
        for (uint32_t i = 0; i < positions[side].count; i++)
            angles[2 * side + i] = in_degrees(arena, &positions[side], i);
    const Operator op = unit && unit->quantity == QUANTITY_LENGTH ? OP_EARTH_DISTANCE : OP_SKY_DISTANCE;
    measure->shown = measure->distance = expr_call(arena, op, angles, COUNT_OF(angles));
    if (unit) {
        measure->bound = from_unit(arena, amount_literal(arena, &match->within), unit);
        measure->shown = to_unit(arena, measure->distance, unit);
    }
    return !failed(arena->ctx);
}

static const Expr *difference(Arena *arena, const Position *positions) {
    return expr_unary(arena, OP_ABS,
                      expr_binary(arena, OP_SUBTRACT, positions[LEFT].values[0], positions[RIGHT].values[0]));
}

// The bound is a whole number of the difference's own steps, so no time passes through a float.
static bool measure_in_time(Arena *arena, const Match *match, const Position *positions, Measure *measure) {
    Context *ctx = arena->ctx;
    const Type first = positions[LEFT].values[0]->type;
    for (Side side = LEFT; side <= RIGHT; side++) {
        const Type type = positions[side].values[0]->type;
        if (positions[side].count > 1 || type.unit == UNIT_MONTH ||
            !type_is(type, first.meaning == MEANING_INTERVAL ? CLASS_INTERVAL : CLASSES_INSTANT))
            return refuse_column(ctx, &positions[side], 0, "--position takes a time alone, and in both tables");
    }
    if (match->box)
        return fail(ctx, STATUS_USAGE, "--box goes with positions that are numbers, and not with a time");
    measure->shown = measure->distance = difference(arena, positions);
    const Unit *unit = match->within.unit;
    if (!measure->distance || !match->given->within)
        return measure->distance != NULL;
    if (!unit || unit->quantity != QUANTITY_TIME)
        return fail(ctx, STATUS_USAGE, "--within %.200s needs a unit of time: ns, us, ms, s, min, h or d, as in 10s",
                    match->given->within);
    const Type type = measure->distance->type;
    const TimeUnit step = type_is_time(type) ? type.unit : UNIT_DAY;
    static const Operator counts[] = {[UNIT_SECOND] = OP_EPOCH,
                                      [UNIT_MILLISECOND] = OP_EPOCH_MS,
                                      [UNIT_MICROSECOND] = OP_EPOCH_US,
                                      [UNIT_NANOSECOND] = OP_EPOCH_NS};
    measure->bound = expr_typed_constant(arena, type, (Value){.integer = amount_steps(&match->within, step)});
    measure->shown = steps_to_unit(
        arena, step == UNIT_DAY ? measure->distance : expr_unary(arena, counts[step], measure->distance), step, unit);
    return !failed(ctx);
}

static bool is_same_unit(const char *a, const char *b) {
    return strcmp(a, b) == 0 || (unit_find(a) && unit_find(a) == unit_find(b));
}

// Nothing converts the units of plain numbers, so all that are stated must be one.
static bool check_numbers(Context *ctx, const Match *match, const Position *positions) {
    const char *shared = NULL;
    for (const Position *position = positions; position <= &positions[RIGHT]; position++)
        for (uint32_t i = 0; i < position->count; i++) {
            const Type type = position->values[i]->type;
            const char *unit = position->units[i];
            if (!type_is(position->count == 1 ? type_of_item(type) : type, CLASS_INTEGER | CLASS_FLOAT))
                return refuse_column(ctx, position, i,
                                     "--position takes one array of numbers, up to three numbers or one time");
            if (shared && unit && !is_same_unit(shared, unit))
                return fail(
                    ctx, STATUS_USAGE,
                    "the unit of '%s' of %s is '%s', but that of the position before it is '%s'; convert one in "
                    "SQL, or if those are two spellings of one unit, add --same-unit '%s=%s'",
                    position->names[i], position->owner, unit, shared, unit, shared);
            shared = shared ? shared : unit;
        }
    const char *word = match->given->within ? match->within.word : "";
    return !*word || (shared && is_same_unit(shared, word)) ||
           fail(ctx, STATUS_USAGE, "--within %.200s must be a number in the positions' own unit, which %s '%s'",
                match->given->within, shared ? "is" : "is not stated; write it in that unit, without",
                shared ? shared : word);
}

static const Expr *as_array(Arena *arena, const Position *position) {
    return position->values[0]->type.length ? position->values[0]
                                            : expr_call(arena, OP_ARRAY, position->values, position->count);
}

static bool measure_in_space(Arena *arena, const Match *match, const Position *positions, Measure *measure) {
    if (!check_numbers(arena->ctx, match, positions))
        return false;
    const Expr *const operands[] = {as_array(arena, &positions[LEFT]), as_array(arena, &positions[RIGHT]), match->box};
    if (!operands[LEFT] || !operands[RIGHT])
        return false;
    const uint32_t axes = operands[LEFT]->type.length;
    if (axes != operands[RIGHT]->type.length)
        return fail(arena->ctx, STATUS_USAGE, "a position has %u coordinates in %s, but %u in %s", axes,
                    positions[LEFT].owner, operands[RIGHT]->type.length, positions[RIGHT].owner);
    if (match->box && match->box->type.length && match->box->type.length != axes)
        return fail(arena->ctx, STATUS_USAGE, "--box %.200s has %u lengths, but a position has %u coordinates",
                    match->given->box, match->box->type.length, axes);
    const bool is_number =
        !positions[LEFT].values[0]->type.length && !positions[RIGHT].values[0]->type.length && axes == 1;
    measure->distance = is_number && !match->box ? difference(arena, positions)
                                                 : expr_call(arena, OP_DISTANCE, operands, match->box ? 3 : 2);
    measure->shown = nearest_distance(arena, measure->distance, false);
    measure->bound = match->given->within ? amount_literal(arena, &match->within) : NULL;
    return !failed(arena->ctx);
}

static bool measure_rows(Arena *arena, const Match *match, const Relation *sides, Measure *measure) {
    Position positions[2];
    for (Side side = LEFT; side <= RIGHT; side++)
        if (!resolve_position(arena, &sides[side], &match->positions[side], &positions[side]))
            return false;
    if (match->given->sky)
        return measure_on_sky(arena, match, positions, measure);
    return type_is_time(positions[LEFT].values[0]->type) || type_is_time(positions[RIGHT].values[0]->type)
               ? measure_in_time(arena, match, positions, measure)
               : measure_in_space(arena, match, positions, measure);
}

const Node *plan_match(Planner *planner, const Match *match, JoinKind kind, const Relation *sides, const Expr *keys,
                       const Expr **distance) {
    Arena *arena = planner->arena;
    Measure measure = {0};
    Conjuncts terms = {0};
    if (!measure_rows(arena, match, sides, &measure) || !conjuncts_add(arena, &terms, keys) ||
        !conjuncts_add(arena, &terms, expr_binary(arena, OP_LESS_EQUAL, measure.distance, measure.bound)))
        return NULL;
    *distance = measure.shown;
    const Expr *condition = conjuncts_join(arena, &terms);
    // Whether a row has a partner within a bound does not depend on which is the nearest.
    if (!match->nearest || (measure.bound && !join_makes_pairs(kind)))
        return plan_join(planner, kind, sides[LEFT].node, sides[RIGHT].node, condition);
    Nearest nearest = {.count = match->nearest, .distance = nearest_distance(arena, measure.distance, false)};
    return relation_shown_fields(arena, &sides[RIGHT], &nearest.ties)
               ? plan_nearest_join(planner, kind, sides[LEFT].node, sides[RIGHT].node, condition, &nearest)
               : NULL;
}
