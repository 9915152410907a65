// The typing of literal times, and of arithmetic on times. A result has the finer unit of its operands.
//
// An interval counts either months or seconds. One that has both stays the sum of its months and the rest, in that
// order. It fails as a value, but can be added to a time, a part at a time.
#include "expr/typing.h"
#include "types/time_read.h"

static const Expr *time_constant(Arena *arena, Type type, int64_t count) {
    return expr_typed_constant(arena, type, (Value){.integer = count});
}

static const Expr *refuse_literal(Arena *arena, const Expr *literal, const char *problem) {
    const char *text = expr_text(arena, literal);
    if (text)
        record_failure(arena->ctx, STATUS_USAGE, "%s %s", text, problem);
    return NULL;
}

static const Expr *moment_constant(Arena *arena, const Expr *literal, Type type, Moment moment) {
    int64_t count = 0;
    if (moment_count(moment, type.unit, &count))
        return time_constant(arena, type, count);
    const char *problem =
        arena_printf(arena, "overflows %s, which holds %s", type_name(type).text, time_range_text(type));
    return problem ? refuse_literal(arena, literal, problem) : NULL;
}

static const Expr *interval_constant(Arena *arena, const Expr *literal, const Interval *interval) {
    const Expr *months = time_constant(arena, interval_type(UNIT_MONTH), interval->months);
    const Expr *rest = moment_constant(arena, literal, interval_type(moment_unit(interval->moment)), interval->moment);
    if (!rest || !interval->months)
        return rest;
    return rest->value.integer ? expr_binary(arena, OP_ADD, months, rest) : months;
}

const Expr *build_time_literal(Arena *arena, const Expr *operand, TypeClasses classes) {
    if (!(classes & CLASSES_TIME) || !expr_is_value(operand) || operand->type.kind != TYPE_STRING)
        return operand;
    const Bytes text = bytes_trimmed(operand->value.string);
    Instant instant;
    Interval interval;
    switch (classes & CLASSES_INSTANT ? instant_read(text, DATE_ORDER_UNKNOWN, &instant) : TIME_NONE) {
    case TIME_VALID: return moment_constant(arena, operand, instant_type(&instant), instant.moment);
    case TIME_AMBIGUOUS:
    case TIME_SHORT_YEAR: return refuse_literal(arena, operand, "could be several dates; write it as in '2020-03-04'");
    case TIME_INVALID:
        return refuse_literal(arena, operand,
                              "has a day, an hour or a time zone that is not known; a zone is Z, or such as +01:00");
    case TIME_NONE: break;
    }
    if (classes & CLASS_INTERVAL && interval_read(text, &interval))
        return interval_constant(arena, operand, &interval);
    return refuse_literal(arena, operand,
                          classes & CLASSES_INSTANT
                              ? "is not a time, such as '2020-03-04' or '2020-03-04 12:30:00'; --type COLUMN=string "
                                "reads the times of a text file as text"
                              : "is not an interval of time, such as '90 days' or '1 hour 30 minutes'");
}

static const Expr *refuse_pair(const ResolvedCall *call, const char *advice) {
    Arena *arena = call->arena;
    const char *left = expr_text(arena, call->operands[0]);
    const char *right = expr_text(arena, call->operands[1]);
    if (left && right)
        record_failure(arena->ctx, STATUS_USAGE, "%s cannot take %s (%s) and %s (%s): %s", operator_label(call->op),
                       left, type_name(call->operands[0]->type).text, right, type_name(call->operands[1]->type).text,
                       advice);
    return NULL;
}

static void swap_operands(ResolvedCall *call) {
    const Expr *first = call->operands[0];
    call->operands[0] = call->operands[1];
    call->operands[1] = first;
}

static bool has_months_and_more(const Expr *expr) {
    return expr->kind == EXPR_CALL && expr->op == OP_ADD && expr->type.meaning == MEANING_INTERVAL &&
           expr->operands[0]->type.unit == UNIT_MONTH && expr->operands[1]->type.unit != UNIT_MONTH;
}

// The months of an interval, or the rest. A number is returned as it is.
static const Expr *interval_part(Arena *arena, const Expr *operand, bool of_months) {
    if (has_months_and_more(operand))
        return operand->operands[!of_months];
    return !type_is_time(operand->type) || (operand->type.unit == UNIT_MONTH) == of_months
               ? operand
               : time_constant(arena, interval_type(of_months ? UNIT_MONTH : UNIT_SECOND), 0);
}

// A call on intervals, made once for their months and once for the rest.
static const Expr *call_by_parts(const ResolvedCall *call) {
    const Expr *parts[2];
    for (uint32_t part = 0; part < COUNT_OF(parts); part++) {
        const Expr *operands[2];
        for (uint32_t i = 0; i < call->count; i++)
            operands[i] = interval_part(call->arena, call->operands[i], part == 0);
        parts[part] = expr_call(call->arena, call->op, operands, call->count);
    }
    return expr_binary(call->arena, OP_ADD, parts[0], parts[1]);
}

static bool sum_needs_parts(Operator op, const Expr *left, const Expr *right) {
    const bool left_months = left->type.unit == UNIT_MONTH;
    return has_months_and_more(left) || has_months_and_more(right) ||
           (left_months != (right->type.unit == UNIT_MONTH) && !(left_months && op == OP_ADD));
}

// The type of a sum or a difference whose first operand is a time; TYPE_NULL where there is none.
static Type type_of_sum(Operator op, Type a, Type b) {
    const TimeUnit unit = finer_unit(a.unit, b.unit);
    if (type_is(a, CLASS_DATE) && type_is(b, CLASS_INTEGER))
        return a;
    if (type_is(a, CLASS_DATE) && type_is(b, CLASS_DATE) && op == OP_SUBTRACT)
        return scalar_type(TYPE_INT64);
    if (type_is(a, CLASSES_INSTANT) && type_is(b, CLASSES_INSTANT) && op == OP_SUBTRACT)
        return interval_type(unit);
    if (type_is(a, CLASSES_INSTANT) && type_is(b, CLASS_INTERVAL))
        return timestamp_type(finer_unit(unit, UNIT_SECOND));
    return type_is(a, CLASS_INTERVAL) && type_is(b, CLASS_INTERVAL) ? interval_type(unit) : scalar_type(TYPE_NULL);
}

const Expr *typing_time_sum(ResolvedCall *call) {
    Arena *arena = call->arena;
    const Expr **operands = call->operands;
    for (uint32_t i = 0; i < 2; i++) {
        if (operands[i]->type.kind == TYPE_NULL)
            return expr_null(arena, operands[1 - i]->type);
        if (!(operands[i] = build_time_literal(arena, operands[i], CLASSES_TIME)))
            return NULL;
    }
    if (call->op == OP_ADD && type_is(operands[1]->type, CLASSES_INSTANT))
        swap_operands(call);
    const Type type = type_of_sum(call->op, operands[0]->type, operands[1]->type);
    if (type.kind == TYPE_NULL)
        return refuse_pair(call,
                           "a time takes an interval, such as INTERVAL 5 DAY or to_seconds(x), and a date a number of "
                           "days; --type COLUMN=int64 reads a time as it is stored");
    if (type.meaning == MEANING_TIMESTAMP && has_months_and_more(operands[1]))
        return expr_binary(arena, call->op, expr_binary(arena, call->op, operands[0], operands[1]->operands[0]),
                           operands[1]->operands[1]);
    if (type_is(operands[0]->type, CLASS_INTERVAL) && sum_needs_parts(call->op, operands[0], operands[1]))
        return call_by_parts(call);
    for (uint32_t i = 0; i < 2; i++)
        operands[i] = !type_is_time(operands[i]->type) ? build_operand(call, operands[i], &INDEX)
                      : operands[i]->type.meaning != MEANING_DATE
                          ? build_adapted(arena, operands[i], time_type(operands[i]->type.meaning, type.unit))
                          : operands[i];
    return build_call(call, type);
}

const Expr *typing_same_type(ResolvedCall *call) {
    return call->op == OP_NEGATE && has_months_and_more(call->operands[0]) ? call_by_parts(call)
                                                                           : build_call(call, call->operands[0]->type);
}

const Expr *typing_interval_scaling(ResolvedCall *call) {
    const Expr **operands = call->operands;
    if (call->op == OP_MULTIPLY && !type_is_time(operands[0]->type))
        swap_operands(call);
    const Type interval = operands[0]->type;
    if (!type_is(interval, CLASS_INTERVAL) || !type_is(operands[1]->type, CLASS_NULL | CLASSES_NUMERIC))
        return refuse_pair(call,
                           "of the times, only an interval is scaled by a number; epoch() gives the seconds of any, "
                           "and --type COLUMN=int64 reads one as it is stored");
    if (has_months_and_more(operands[0]))
        return call_by_parts(call);
    const bool is_real = kind_is_float(operands[1]->type.kind);
    operands[1] =
        build_implicit(call->arena, operands[1], scalar_type(is_real ? TYPE_FLOAT64 : TYPE_INT64), CONVERT_EXACT);
    const bool keeps_unit = interval.unit == UNIT_MONTH || (call->op == OP_MULTIPLY && !is_real);
    return build_call(call, keeps_unit ? interval : divided_time_type(interval));
}

const Expr *typing_interval_ratio(ResolvedCall *call) {
    const Type a = call->operands[0]->type;
    const Type b = call->operands[1]->type;
    return types_compare(a, b) ? build_call(call, scalar_type(call->overload->result))
                               : refuse_pair(call, types_remedy(call->arena, a, b));
}

static const Expr *spans_of(Arena *arena, const Expr *number, TimeSpan span) {
    const int64_t length = span_length(span);
    const TimeUnit unit = span >= SPAN_MONTH ? UNIT_MONTH : moment_unit(moment_of(length, UNIT_NANOSECOND));
    return expr_binary(arena, OP_MULTIPLY, time_constant(arena, interval_type(unit), length / unit_nanoseconds(unit)),
                       number);
}

const Expr *typing_spans(ResolvedCall *call) {
    return spans_of(call->arena, call->operands[0], (TimeSpan)(call->op - OP_TO_NANOSECONDS));
}

const Expr *typing_since_1970(ResolvedCall *call) {
    Arena *arena = call->arena;
    if (call->op == OP_MAKE_DATE)
        return expr_binary(arena, OP_ADD, time_constant(arena, date_type(), 0), call->operands[0]);
    const TimeSpan span = call->op == OP_TO_TIMESTAMP     ? SPAN_SECOND
                          : call->op == OP_EPOCH_MS       ? SPAN_MILLISECOND
                          : call->op == OP_MAKE_TIMESTAMP ? SPAN_MICROSECOND
                                                          : SPAN_NANOSECOND;
    return expr_binary(arena, OP_ADD, time_constant(arena, timestamp_type(UNIT_SECOND), 0),
                       spans_of(arena, call->operands[0], span));
}

const Expr *typing_date_add(ResolvedCall *call) {
    return expr_call(call->arena, OP_ADD, call->operands, call->count);
}
