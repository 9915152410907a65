// The typing of the functions that take times apart, round them, and make them.
#include "expr/typing.h"
#include "types/time_format.h"

_Static_assert(OP_MILLENNIUM - OP_NANOSECOND == SPAN_MILLENNIUM && OP_TO_YEARS - OP_TO_NANOSECONDS == SPAN_YEAR,
               "operators are found by their span");

static const Expr *refuse_call(const ResolvedCall *call, const char *problem) {
    record_failure(call->arena->ctx, STATUS_USAGE, "%s %s", operator_label(call->op), problem);
    return NULL;
}

const Expr *typing_epoch(ResolvedCall *call) {
    return call->operands[0]->type.unit == UNIT_MONTH
               ? refuse_call(call, "cannot count the seconds of months, which differ in length")
               : build_call(call, scalar_type(call->overload->result));
}

static bool find_span(const ResolvedCall *call, TimeSpan *span) {
    return expr_is_value(call->operands[0]) && span_find(call->operands[0]->value.string, span);
}

const Expr *typing_date_part(ResolvedCall *call) {
    TimeSpan span = SPAN_DAY;
    Operator part = OP_DATE_PART;
    if (find_span(call, &span))
        part = (Operator)(OP_NANOSECOND + span);
    else if (expr_is_value(call->operands[0]))
        (void)expr_function(call->operands[0]->value.string.data, &part);
    return part >= OP_NANOSECOND && part <= OP_EPOCH
               ? expr_unary(call->arena, part, call->operands[1])
               : refuse_call(call, "needs the name of a part as a constant, such as 'year', 'month', 'day', 'hour', "
                                   "'minute', 'second', 'week', 'dow', 'doy' or 'epoch'");
}

static const char WANTS_SPAN[] = "needs the name of a span as a constant first, such as 'year', 'quarter', 'month', "
                                 "'week', 'day', 'hour', 'minute', 'second' or 'millisecond'";

const Expr *typing_date_trunc(ResolvedCall *call) {
    TimeSpan span = SPAN_DAY;
    if (!find_span(call, &span))
        return refuse_call(call, WANTS_SPAN);
    const TimeUnit own = finer_unit(call->operands[1]->type.unit, UNIT_SECOND);
    const TimeUnit kept = span >= SPAN_SECOND ? UNIT_SECOND : moment_unit((Moment){0, (int32_t)span_length(span)});
    return build_call(call, timestamp_type(kept < own ? kept : own));
}

const Expr *typing_date_diff(ResolvedCall *call) {
    TimeSpan span = SPAN_DAY;
    return find_span(call, &span) ? build_call(call, scalar_type(call->overload->result))
                                  : refuse_call(call, WANTS_SPAN);
}

// The node always has an origin. All its operands have the result's unit, unless the width is in months.
static const Expr *bucket_from(const ResolvedCall *call, const Expr *time, const Expr *origin) {
    if (!time || !origin)
        return NULL;
    const Expr *operands[] = {call->operands[0], time, origin};
    const TimeUnit width = operands[0]->type.unit;
    const TimeUnit unit =
        width == UNIT_MONTH ? UNIT_SECOND : finer_unit(width, finer_unit(time->type.unit, origin->type.unit));
    for (size_t i = 0; width != UNIT_MONTH && i < COUNT_OF(operands); i++)
        operands[i] =
            build_implicit(call->arena, operands[i], i ? timestamp_type(unit) : interval_type(unit), CONVERT_EXACT);
    return build_call(&(ResolvedCall){call->arena, call->op, call->overload, operands, COUNT_OF(operands)},
                      timestamp_type(unit));
}

const Expr *typing_time_bucket(ResolvedCall *call) {
    Arena *arena = call->arena;
    const Expr *time = call->operands[1];
    const Expr *third = call->count > 2 ? call->operands[2] : NULL;
    for (uint32_t i = 0; i < call->count; i++)
        if (call->operands[i]->type.kind == TYPE_NULL)
            return expr_null(arena, time->type);
    // Weeks begin on Monday, as the third of January 2000 was.
    const int64_t day = days_of_civil((CivilDate){2000, 1, call->operands[0]->type.unit == UNIT_MONTH ? 1 : 3});
    const Expr *origin = expr_typed_constant(arena, date_type(), (Value){.integer = day});
    const Expr *start =
        third && type_is(third->type, CLASS_INTERVAL)
            ? expr_binary(arena, OP_ADD, bucket_from(call, expr_binary(arena, OP_SUBTRACT, time, third), origin), third)
            : bucket_from(call, time, third ? third : origin);
    const bool gives_date = time->type.meaning == MEANING_DATE && !(third && type_is(third->type, CLASS_TIMESTAMP));
    return gives_date ? build_implicit(arena, start, date_type(), CONVERT_CAST) : start;
}

const Expr *typing_last_day(ResolvedCall *call) {
    return build_call(call, date_type());
}

const Expr *typing_make_time(ResolvedCall *call) {
    const bool is_date = call->op == OP_MAKE_DATE;
    if (call->count != 1 && call->count != operator_info(call->op)->most)
        return refuse_call(call, is_date ? "takes a year, a month and a day"
                                         : "takes a year, a month, a day, an hour, a minute and seconds");
    const bool has_seconds = !is_date && call->count > 1;
    const Expr **last = &call->operands[call->count - 1];
    const bool has_fraction = has_seconds && (kind_is_float((*last)->type.kind) || is_numerals((*last)->type));
    for (uint32_t i = 0; i < call->count - has_fraction; i++)
        if (!(call->operands[i] = build_operand(call, call->operands[i], &INDEX)))
            return NULL;
    if (call->count == 1)
        return typing_since_1970(call);
    if (has_seconds)
        *last = build_implicit(call->arena, *last, scalar_type(TYPE_FLOAT64), CONVERT_CAST);
    return build_call(call, is_date ? date_type() : timestamp_type(has_fraction ? UNIT_MICROSECOND : UNIT_SECOND));
}

static bool check_format(const ResolvedCall *call, FormatUse use, TimeFormat *format) {
    const Expr *text = call->operands[1];
    const char *problem = expr_is_value(text) && text->type.kind == TYPE_STRING
                              ? time_format_parse(text->value.string, use, format)
                              : "must be a constant string, such as '%Y-%m-%d'";
    return !problem || fail(call->arena->ctx, STATUS_USAGE, "the format of %s %s", operator_label(call->op), problem);
}

// As in DuckDB, the format may come first.
const Expr *typing_strftime(ResolvedCall *call) {
    const Expr *first = call->operands[0];
    const bool is_swapped = type_is_time(call->operands[1]->type);
    const Expr *time = build_operand(call, call->operands[is_swapped], &INSTANT);
    call->operands[1] = is_swapped ? first : call->operands[1];
    call->operands[0] = time;
    TimeFormat format;
    return time && check_format(call, FORMAT_TO_WRITE, &format) ? build_call(call, scalar_type(call->overload->result))
                                                                : NULL;
}

const Expr *typing_time_name(ResolvedCall *call) {
    const Value format = {.string = bytes_of(call->op == OP_DAY_NAME ? "%A" : "%B")};
    return expr_binary(call->arena, OP_STRFTIME, call->operands[0], expr_constant(call->arena, TYPE_STRING, format));
}

const Expr *typing_strptime(ResolvedCall *call) {
    TimeFormat format = {0};
    return check_format(call, FORMAT_TO_READ, &format)
               ? build_call(call, timestamp_type(format.unit == UNIT_MILLISECOND ? UNIT_MICROSECOND : format.unit))
               : NULL;
}

const Expr *typing_days_in_month(ResolvedCall *call) {
    return expr_unary(call->arena, OP_DAY, expr_unary(call->arena, OP_LAST_DAY, call->operands[0]));
}
