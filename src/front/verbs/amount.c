#include "front/verbs/amount.h"

#include "types/number_read.h"
#include "types/time_convert.h"

#include <math.h>
#include <stdio.h>

static const char BLANKS[] = " \t";
static const char DIGITS[] = "0123456789";

static const Unit UNITS[] = {
    {" uas µas μas microarcsec ", QUANTITY_ANGLE, 1, 3600000000},
    {" mas milliarcsec milliarcsecond milliarcseconds ", QUANTITY_ANGLE, 1, 3600000},
    {" arcsec arcsecs arcsecond arcseconds asec as \" '' ″ ", QUANTITY_ANGLE, 1, 3600},
    {" arcmin arcmins arcminute arcminutes amin ' ′ ", QUANTITY_ANGLE, 1, 60},
    {" deg degs degree degrees ° degreeN degreesN degreeE degreesE ", QUANTITY_ANGLE, 1, 1},
    {" hourangle ", QUANTITY_ANGLE, 15, 1},
    {" rad radian radians ", QUANTITY_ANGLE, 0, 1},
    {" m metre metres meter meters ", QUANTITY_LENGTH, 1, 1},
    {" km kilometre kilometres kilometer kilometers ", QUANTITY_LENGTH, 1000, 1},
    {" ns nanosecond nanoseconds ", QUANTITY_TIME, 1, 1},
    {" us µs μs microsecond microseconds ", QUANTITY_TIME, 1000, 1},
    {" ms millisecond milliseconds ", QUANTITY_TIME, 1000000, 1},
    {" s sec secs second seconds ", QUANTITY_TIME, 1000000000, 1},
    {" min mins minute minutes ", QUANTITY_TIME, 60000000000, 1},
    {" h hr hrs hour hours ", QUANTITY_TIME, 3600000000000, 1},
    {" d day days ", QUANTITY_TIME, 86400000000000, 1},
};

const Unit *unit_find(const char *word) {
    char blanked[32];
    const bool is_megaseconds = strcmp(word, "Ms") == 0;
    if (is_megaseconds || strchr(word, ' ') || snprintf(blanked, sizeof blanked, " %s ", word) >= (int)sizeof blanked)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (strcasestr(UNITS[i].spellings, blanked))
            return &UNITS[i];
    return NULL;
}

// A shorter word, such as "as", may be no unit at all. A digit may belong to a factor.
const Unit *angle_unit_in(const char *phrase) {
    static const char separators[] = " _[](),";
    const Unit *found = NULL;
    if (strpbrk(phrase, DIGITS))
        return NULL;
    for (size_t size = 0; *phrase; phrase += size + strspn(phrase + size, separators)) {
        char word[32];
        size = strcspn(phrase, separators);
        (void)snprintf(word, sizeof word, "%.*s", (int)size, phrase);
        const Unit *unit = size >= 3 ? unit_find(word) : NULL;
        if (unit && (unit->quantity != QUANTITY_ANGLE || (found && found != unit)))
            return NULL;
        found = unit ? unit : found;
    }
    return found;
}

// An e that no digits follow begins the unit.
static size_t number_size(const char *text) {
    size_t size = *text == '-' || *text == '+';
    size += strspn(text + size, ".0123456789");
    if (text[size] != 'e' && text[size] != 'E')
        return size;
    const size_t power = size + 1 + (text[size + 1] == '-' || text[size + 1] == '+');
    return strspn(text + power, DIGITS) ? power + strspn(text + power, DIGITS) : size;
}

bool amount_read(Arena *arena, const char *option, const char *text, Amount *amount) {
    const char *start = text + strspn(text, BLANKS);
    const Bytes number = {start, number_size(start)};
    const Bytes word = bytes_trimmed(bytes_of(start + number.size));
    *amount = (Amount){.word = arena_copy(arena, word.data, word.size)};
    if (!amount->word)
        return false;
    if (numeral_real(number, false, &amount->real) != NUMERAL_VALID || !isfinite(amount->real))
        return fail(arena->ctx, STATUS_USAGE, "%s takes a finite number, not '%.200s'", option, text);
    if (amount->real < 0)
        return fail(arena->ctx, STATUS_USAGE, "%s cannot be negative, but is %.200s", option, text);
    Fraction exact;
    amount->exact = fraction_read(number, &exact) ? arena_copy(arena, &exact, sizeof exact) : NULL;
    amount->unit = unit_find(amount->word);
    return !failed(arena->ctx);
}

static const Expr *whole(Arena *arena, int128 number) {
    return expr_constant(arena, number > INT64_MAX ? TYPE_UINT64 : TYPE_INT64, (Value){.integer = number});
}

const Expr *amount_literal(Arena *arena, const Amount *amount) {
    const Fraction *exact = amount->exact;
    if (!exact)
        return expr_constant(arena, TYPE_FLOAT64, (Value){.real = amount->real});
    return exact->denominator == 1 && exact->numerator <= UINT64_MAX ? whole(arena, exact->numerator)
                                                                     : expr_decimal(arena, amount->real, exact);
}

int64_t amount_steps(const Amount *amount, TimeUnit step) {
    Fraction ratio;
    Fraction steps;
    (void)fraction_of(amount->unit->numerator, unit_nanoseconds(step), &ratio);
    const int128 count = amount->exact && fraction_multiply(*amount->exact, ratio, &steps)
                             ? steps.numerator / steps.denominator
                             : (int128)fmin(amount->real * fraction_real(ratio), 0x1p63);
    return count < INT64_MAX ? (int64_t)count : INT64_MAX;
}

// A float32 is widened first. One of `over` and `under` is 1, so the result is rounded once.
static const Expr *scaled(Arena *arena, const Expr *number, int64_t over, int64_t under) {
    if (number && number->kind != EXPR_CONSTANT)
        number = expr_convert(arena, number, scalar_type(TYPE_FLOAT64), CONVERT_CAST);
    if (over > 1)
        return expr_binary(
            arena, OP_MULTIPLY, number,
            expr_decimal(arena, (double)over, arena_copy(arena, &(Fraction){over, 1}, sizeof(Fraction))));
    return under > 1 ? expr_binary(arena, OP_DIVIDE, number, whole(arena, under)) : number;
}

const Expr *from_unit(Arena *arena, const Expr *number, const Unit *unit) {
    return unit->numerator ? scaled(arena, number, unit->numerator, unit->denominator)
                           : expr_unary(arena, OP_DEGREES, scaled(arena, number, 1, 1));
}

const Expr *to_unit(Arena *arena, const Expr *number, const Unit *unit) {
    return unit->numerator ? scaled(arena, number, unit->denominator, unit->numerator)
                           : expr_unary(arena, OP_RADIANS, number);
}

const Expr *steps_to_unit(Arena *arena, const Expr *steps, TimeUnit step, const Unit *unit) {
    return scaled(arena, steps, unit_nanoseconds(step) / unit->numerator, unit->numerator / unit_nanoseconds(step));
}
