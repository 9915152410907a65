// Variances, covariances, correlations and regression lines, from the exact sums of the values and of their products.
//
// The product of two floats is a float and its rounding error, and each of those has an exact sum. A value that is no
// float, or whose products could leave the range of floats, goes to the sums' tails as integers instead. At the end,
// n * Sxy - Sx * Sy and its kin are worked out in full, and only then rounded. So nothing cancels, however large the
// mean, and a constant has a variance of exactly 0.
#include "reduce/group/sum_states.h"

// The arguments. A variance has only the first.
enum { Y, X };

// Where a state keeps its sums. Each function has only as many as it needs. Those of products take two places.
enum { SUM_Y = Y, SUM_X = X, SUM_XY = 2, SUM_XX = 4, SUM_YY = 6 };
enum { SUM_SQUARES = 1, VARIANCE_SUMS = 3 };

typedef struct {
    uint8_t sum;
    uint8_t a, b;
} Product;

typedef struct {
    const Product *first, *end;
} Products;

static Products products_of(const Accumulator *accumulator) {
    static const Product square[] = {{SUM_SQUARES, Y, Y}};
    static const Product of_pair[] = {{SUM_XY, X, Y}, {SUM_XX, X, X}, {SUM_YY, Y, Y}};
    return accumulator->argument_count == 1 ? (Products){square, square + 1}
                                            : (Products){of_pair, of_pair + (sums_in_state(accumulator) - SUM_XY) / 2};
}

// Whether the value is a float whose products, and their errors, are floats too.
ALWAYS_INLINE bool read_tame(TypeKind kind, const void *values, size_t row, double *value) {
    const uint64_t largest = (uint64_t)1 << 53;
    if (kind == TYPE_FLOAT64) {
        *value = ((const double *)values)[row];
        return (*value == 0) | ((fabs(*value) > 0x1p-480) & (fabs(*value) < 0x1p480));
    }
    const int64_t word = kind == TYPE_INT128 ? (int64_t)((const int128 *)values)[row] : ((const int64_t *)values)[row];
    *value = (double)word;
    if (kind == TYPE_INT128 && word != ((const int128 *)values)[row])
        return false;
    return kind == TYPE_UINT64 ? (uint64_t)word <= largest : (uint64_t)word + largest <= 2 * largest;
}

// Any value, as a sum of two terms.
typedef struct {
    Term terms[2];
} Wild;

static Wild read_wild(TypeKind kind, const void *values, size_t row) {
    if (kind == TYPE_FLOAT64)
        return (Wild){{term_of(((const double *)values)[row])}};
    if (kind != TYPE_INT128)
        return (Wild){
            {{kind == TYPE_UINT64 ? (int128)((const uint64_t *)values)[row] : ((const int64_t *)values)[row], 0}}};
    const int128 value = ((const int128 *)values)[row];
    return (Wild){{{(uint64_t)value, 0}, {value >> 64, 64}}};
}

static bool add_product(ExactSum sum, Term a, Term b, int sign) {
    const uint128 product =
        (uint128)(uint64_t)(a.value < 0 ? -a.value : a.value) * (uint64_t)(b.value < 0 ? -b.value : b.value);
    const int128 factor = (a.value < 0) == (b.value < 0) ? sign : -sign;
    return sum_add_term(sum, (Term){factor * (uint64_t)product, a.exponent + b.exponent}) &&
           sum_add_term(sum, (Term){factor * (uint64_t)(product >> 64), a.exponent + b.exponent + 64});
}

// It leaves the count alone. What is not finite is noted only in its own sum.
static bool add_wild_row(Accumulator *accumulator, size_t id, const Vector *arguments, size_t row, int sign) {
    Wild values[MOST_ARGUMENTS] = {0};
    bool going = true;
    for (uint32_t i = 0; going && i < accumulator->argument_count; i++) {
        const TypeKind kind = widened_kind(accumulator->arguments[i].kind);
        const ExactSum sum = sum_in_state(accumulator, id, i);
        if (kind == TYPE_FLOAT64 && !isfinite(((const double *)arguments[i].values)[row])) {
            going = sum_spill(sum, ((const double *)arguments[i].values)[row], sign);
            continue;
        }
        values[i] = read_wild(kind, arguments[i].values, row);
        for (const Term *term = values[i].terms; going && term < values[i].terms + 2; term++)
            going = sum_add_term(sum, (Term){sign * term->value, term->exponent});
    }
    const Products products = products_of(accumulator);
    for (const Product *product = products.first; product < products.end; product++)
        for (size_t pair = 0; going && pair < 4; pair++) {
            const Term a = values[product->a].terms[pair / 2];
            const Term b = values[product->b].terms[pair % 2];
            going = !a.value || !b.value || add_product(sum_in_state(accumulator, id, product->sum), a, b, sign);
        }
    return going;
}

ALWAYS_INLINE bool read_all(TypeKind kind, const void *restrict values, size_t rows, double *restrict floats) {
    uint64_t wild = 0;
    for (size_t i = 0; i < rows; i++)
        wild |= !read_tame(kind, values, i, &floats[i]);
    return !wild;
}

// False if any is not tame.
VECTORISED static bool read_column(TypeKind kind, const void *values, size_t rows, double *floats) {
    return kind == TYPE_FLOAT64 ? read_all(TYPE_FLOAT64, values, rows, floats)
           : kind == TYPE_INT64 ? read_all(TYPE_INT64, values, rows, floats)
                                : read_all(kind, values, rows, floats);
}

ALWAYS_INLINE bool read_row(const Accumulator *accumulator, const Vector *arguments, size_t row, double *values) {
    return read_tame(widened_kind(accumulator->arguments[Y].kind), arguments[Y].values, row, &values[Y]) &&
           (accumulator->argument_count == 1 ||
            read_tame(widened_kind(accumulator->arguments[X].kind), arguments[X].values, row, &values[X]));
}

// False if no product was rounded.
VECTORISED static bool multiply(const double *a, const double *b, size_t rows, double *restrict products,
                                double *restrict errors) {
    uint64_t rounded = 0;
    for (size_t i = 0; i < rows; i++) {
        products[i] = a[i] * b[i];
        errors[i] = fma(a[i], b[i], -products[i]);
        rounded |= errors[i] != 0;
    }
    return rounded;
}

// It may overwrite the values.
static bool add_column(Accumulator *accumulator, size_t which, const uint32_t *ids, uint32_t group, double *values,
                       size_t rows) {
    if (ids)
        return sum_states_add(accumulator, which, ids, values, rows, which == SUM_Y);
    *count_in_state(accumulator, group) += which == SUM_Y ? (int64_t)rows : 0;
    return sum_add_all(sum_in_state(accumulator, group, which), values, rows, values);
}

// Without `ids` all rows belong to `group`.
static bool add_rows(Accumulator *accumulator, const uint32_t *ids, uint32_t group, const Vector *arguments,
                     size_t rows) {
    double floats[MOST_ARGUMENTS][BATCH_ROWS];
    double products[BATCH_ROWS];
    double errors[BATCH_ROWS];
    bool all_tame = read_column(widened_kind(accumulator->arguments[Y].kind), arguments[Y].values, rows, floats[Y]);
    if (accumulator->argument_count > 1)
        all_tame &= read_column(widened_kind(accumulator->arguments[X].kind), arguments[X].values, rows, floats[X]);
    bool going = true;
    for (size_t row = 0; going && !all_tame && row < rows; row++) {
        double values[MOST_ARGUMENTS];
        if (read_row(accumulator, arguments, row, values))
            continue;
        const size_t id = ids ? ids[row] : group;
        floats[Y][row] = floats[X][row] = 0;
        going = !id || add_wild_row(accumulator, id, arguments, row, 1);
    }
    const Products wanted = products_of(accumulator);
    for (const Product *product = wanted.first; going && product < wanted.end; product++) {
        const bool rounded = multiply(floats[product->a], floats[product->b], rows, products, errors);
        going = add_column(accumulator, product->sum, ids, group, products, rows) &&
                (!rounded || add_column(accumulator, product->sum + 1U, ids, group, errors, rows));
    }
    for (uint32_t i = 0; going && i < accumulator->argument_count; i++)
        going = add_column(accumulator, i, ids, group, floats[i], rows);
    return going;
}

static bool update(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, size_t rows) {
    return add_rows(accumulator, ids, 0, arguments, rows);
}

static bool update_one(Accumulator *accumulator, uint32_t id, const Vector *arguments, size_t rows) {
    return add_rows(accumulator, NULL, id, arguments, rows);
}

typedef struct {
    Accumulator *accumulator;
    size_t id;
    double count;
} State;

static void load_sum(const State *state, size_t which, size_t places, Digits *sum) {
    digits_clear(sum);
    for (size_t i = 0; i < places; i++)
        sum_to_digits(sum_in_state(state->accumulator, state->id, which + i), sum);
    digits_carry(sum);
}

static bool is_finite(const State *state, size_t argument) {
    const ExactSum sum = sum_in_state(state->accumulator, state->id, argument);
    return tail_is_finite(tail_of(sum.tails, sum.number));
}

// n * Sab - Sa * Sb, which is n^2 times the covariance.
static void find_spread(const State *state, Product product, Digits *spread) {
    Digits first;
    Digits second;
    digits_clear(spread);
    digits_clear(&first);
    digits_add(&first, state->count);
    digits_carry(&first);
    load_sum(state, product.sum, 2, &second);
    digits_add_product(spread, 1, &first, &second);
    load_sum(state, product.a, 1, &first);
    if (product.b != product.a)
        load_sum(state, product.b, 1, &second);
    digits_add_product(spread, -1, &first, product.b != product.a ? &second : &first);
    digits_carry(spread);
}

// A sum as two floats, of which the second is the far smaller, and how much it may be off by.
typedef struct {
    Head head;
    double doubt;
} Estimate;

ALWAYS_INLINE Estimate estimate_sum(const State *state, size_t which) {
    const ExactSum sum = sum_in_state(state->accumulator, state->id, which);
    const Tail *tail = tail_of(sum.tails, sum.number);
    return (Estimate){two_sum(sum.head->high, sum.head->low), tail ? 2 * tail->bound : 0};
}

// The same in about 100 bits, with a bound on the error. False unless that settles how it rounds, to a moderate size.
VECTORISED static bool estimate_spread(const State *state, Product product, double *rounded) {
    const double n = state->count;
    const Estimate a = estimate_sum(state, product.a);
    const Estimate b = estimate_sum(state, product.b);
    const Estimate ab = estimate_sum(state, product.sum);
    const Estimate errors = estimate_sum(state, product.sum + 1U);
    const double first = fma(n, ab.head.high, 0);
    const double second = fma(a.head.high, b.head.high, 0);
    const Head leading = two_sum(first, -second);
    const double small[] = {leading.low,
                            fma(n, ab.head.high, -first),
                            fma(-a.head.high, b.head.high, second),
                            n * ab.head.low,
                            n * errors.head.high,
                            n * errors.head.low,
                            -a.head.high * b.head.low,
                            -a.head.low * b.head.high};
    double low = 0;
    double size = 0;
    for (size_t i = 0; i < COUNT_OF(small); i++) {
        low += small[i];
        size += fabs(small[i]);
    }
    const double doubt = size * 0x1p-49 + n * (ab.doubt + errors.doubt) + (fabs(a.head.high) + a.doubt) * b.doubt +
                         fabs(b.head.high) * a.doubt;
    *rounded = leading.high + (low + doubt);
    return *rounded == leading.high + (low - doubt) &&
           (*rounded == 0 || (fabs(*rounded) > 0x1p-250 && fabs(*rounded) < 0x1p250));
}

static Scaled rounded_spread(const State *state, Product product) {
    if (!is_finite(state, product.a) || !is_finite(state, product.b))
        return (Scaled){NAN, 0};
    double rounded = 0;
    if (state->count == 1 || estimate_spread(state, product, &rounded))
        return (Scaled){rounded + 0, 0};
    Digits spread;
    find_spread(state, product, &spread);
    return digits_round(&spread);
}

// There is one NaN, whatever made it.
static double ratio(Scaled above, Scaled below, bool takes_root) {
    const double fraction = above.fraction / below.fraction;
    const int32_t exponent = above.exponent - below.exponent;
    const double result = takes_root ? sqrt(fraction) : fraction;
    return isnan(result) ? (double)NAN : exponent ? ldexp(result, takes_root ? exponent / 2 : exponent) : result;
}

static Scaled times(Scaled a, Scaled b) {
    return (Scaled){a.fraction * b.fraction, a.exponent + b.exponent};
}

static Scaled rounded_product(const Digits *a, const Digits *b) {
    Digits product;
    digits_clear(&product);
    digits_add_product(&product, 1, a, b);
    return digits_round(&product);
}

// Both sides of the ratio are exact before they are rounded, so it is at most 1, and just that for points on a line.
static double close_correlation(const State *state, bool squared) {
    Digits xy;
    Digits xx;
    Digits yy;
    find_spread(state, (Product){SUM_XY, X, Y}, &xy);
    find_spread(state, (Product){SUM_XX, X, X}, &xx);
    find_spread(state, (Product){SUM_YY, Y, Y}, &yy);
    return ratio(rounded_product(&xy, &xy), rounded_product(&xx, &yy), !squared);
}

static bool correlate(const State *state, bool squared, double *result) {
    const Scaled xy = rounded_spread(state, (Product){SUM_XY, X, Y});
    const Scaled xx = rounded_spread(state, (Product){SUM_XX, X, X});
    const Scaled yy = rounded_spread(state, (Product){SUM_YY, Y, Y});
    double size = ratio(times(xy, xy), times(xx, yy), !squared);
    if (size > 1 - 0x1p-48)
        size = close_correlation(state, squared);
    *result = !squared ? (xy.fraction < 0 ? -size : size) : yy.fraction == 0 && xx.fraction > 0 ? 1 : size;
    return !squared || xx.fraction != 0;
}

// (Sy * Sxx - Sx * Sxy) / (n * Sxx - Sx * Sx)
static bool find_intercept(const State *state, double *result) {
    const Scaled spread = rounded_spread(state, (Product){SUM_XX, X, X});
    Digits above;
    Digits sum;
    Digits products;
    digits_clear(&above);
    load_sum(state, SUM_Y, 1, &sum);
    load_sum(state, SUM_XX, 2, &products);
    digits_add_product(&above, 1, &sum, &products);
    load_sum(state, SUM_X, 1, &sum);
    load_sum(state, SUM_XY, 2, &products);
    digits_add_product(&above, -1, &sum, &products);
    *result = is_finite(state, Y) ? ratio(digits_round(&above), spread, false) : (double)NAN;
    return spread.fraction != 0;
}

static bool divide_spread(const State *state, Product product, double divisor, bool takes_root, double *result) {
    *result = ratio(rounded_spread(state, product), (Scaled){divisor, 0}, takes_root);
    return divisor > 0;
}

// False for a NULL. The state has rows.
static bool find_result(const State *state, double *result) {
    const Product square = {SUM_SQUARES, Y, Y};
    const Product xy = {SUM_XY, X, Y};
    const Product xx = {SUM_XX, X, X};
    const double n = state->count;
    switch (state->accumulator->function) {
    case AGGREGATE_VAR_SAMP: return divide_spread(state, square, n * (n - 1), false, result);
    case AGGREGATE_VAR_POP: return divide_spread(state, square, n * n, false, result);
    case AGGREGATE_STDDEV_SAMP: return divide_spread(state, square, n * (n - 1), true, result);
    case AGGREGATE_STDDEV_POP: return divide_spread(state, square, n * n, true, result);
    case AGGREGATE_COVAR_SAMP: return divide_spread(state, xy, n * (n - 1), false, result);
    case AGGREGATE_COVAR_POP: return divide_spread(state, xy, n * n, false, result);
    case AGGREGATE_REGR_SXY: return divide_spread(state, xy, n, false, result);
    case AGGREGATE_REGR_SXX: return divide_spread(state, xx, n, false, result);
    case AGGREGATE_REGR_SYY: return divide_spread(state, (Product){SUM_YY, Y, Y}, n, false, result);
    case AGGREGATE_CORR: return correlate(state, false, result);
    case AGGREGATE_REGR_R2: return correlate(state, true, result);
    case AGGREGATE_REGR_INTERCEPT: return find_intercept(state, result);
    default: *result = ratio(rounded_spread(state, xy), rounded_spread(state, xx), false); return true;
    }
}

static bool finish_one(Accumulator *accumulator, size_t id, size_t row, void *values, uint8_t *nulls) {
    const AggregateFunction function = accumulator->function;
    const int64_t count = *count_in_state(accumulator, id);
    if (function == AGGREGATE_REGR_COUNT) {
        ((int64_t *)values)[row] = count;
        return true;
    }
    double *result = (double *)values + row;
    if (count && (function == AGGREGATE_REGR_AVGX || function == AGGREGATE_REGR_AVGY))
        return sum_divide(sum_in_state(accumulator, id, function == AGGREGATE_REGR_AVGX ? SUM_X : SUM_Y), (double)count,
                          result);
    nulls[row] = !count || !find_result(&(State){accumulator, id, (double)count}, result);
    *result = nulls[row] ? 0 : *result;
    return true;
}

static bool finish(Accumulator *accumulator, size_t first, size_t rows, void *values, uint8_t *nulls) {
    for (size_t i = 0; i < rows; i++)
        if (!finish_one(accumulator, first + i, i, values, nulls))
            return false;
    return true;
}

static void clear(Accumulator *accumulator, size_t id) {
    for (size_t which = 0; which < sums_in_state(accumulator); which++)
        sum_clear(sum_in_state(accumulator, id, which));
    *count_in_state(accumulator, id) = 0;
}

VECTORISED static bool move(Accumulator *accumulator, size_t id, const Vector *arguments, size_t row, int sign) {
    if (row_is_null(arguments[0], row))
        return true;
    *count_in_state(accumulator, id) += sign;
    double values[MOST_ARGUMENTS] = {0};
    if (!read_row(accumulator, arguments, row, values))
        return add_wild_row(accumulator, id, arguments, row, sign);
    bool going = true;
    for (uint32_t i = 0; going && i < accumulator->argument_count; i++)
        going = sum_add(sum_in_state(accumulator, id, i), values[i], sign);
    const Products wanted = products_of(accumulator);
    for (const Product *product = wanted.first; going && product < wanted.end; product++) {
        // With fma() for both, no compiler can fuse the product into the sum.
        const double rounded = fma(values[product->a], values[product->b], 0);
        const double error = fma(values[product->a], values[product->b], -rounded);
        going = sum_add(sum_in_state(accumulator, id, product->sum), rounded, sign) &&
                sum_add(sum_in_state(accumulator, id, product->sum + 1U), error, sign);
    }
    return going;
}

static bool slide_moments(Accumulator *accumulator, size_t id, Slide slide, void *values, uint8_t *nulls) {
    bool going = true;
    SLIDE_STEPS(&slide, step, row, clear(accumulator, id), going &= move(accumulator, id, slide.leaving, row, -1),
                going &= move(accumulator, id, slide.entering, row, 1),
                going &= !values || finish_one(accumulator, id, step, values, nulls))
    return going;
}

#define METHODS_WITH(sums)                                                                                             \
    {                                                                                                                  \
        .state_bytes = (sums) * sizeof(Head) + sizeof(int64_t), .update = update, .update_one = update_one,            \
        .settle = sum_states_settle, .pack = sum_states_pack, .merge_packed = sum_states_merge, .finish = finish,      \
        .slide = slide_moments                                                                                         \
    }

const AccumulatorMethods VARIANCE_METHODS = METHODS_WITH(VARIANCE_SUMS);
const AccumulatorMethods COVARIANCE_METHODS = METHODS_WITH(SUM_XX);
const AccumulatorMethods REGRESSION_METHODS = METHODS_WITH(SUM_YY);
const AccumulatorMethods CORRELATION_METHODS = METHODS_WITH(MOST_SUMS);
