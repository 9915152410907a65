// Expressions in prefix notation over one small table, each with its type and values, or a part of its error.
#include "unit.h"

#include "expr/evaluator.h"
#include "expr/operators.h"
#include "types/number_text.h"

#include <math.h>
#include <strings.h>

enum { ROWS = 4 };
#define TEXT(literal)                                                                                                  \
    { literal, sizeof(literal) - 1 }

static const Field FIELDS[] = {
    {1, "i", {.kind = TYPE_INT64}, true, NULL},    {2, "big", {.kind = TYPE_INT64}, false, NULL},
    {3, "u", {.kind = TYPE_UINT64}, false, NULL},  {4, "b", {.kind = TYPE_INT8}, false, NULL},
    {5, "f", {.kind = TYPE_FLOAT32}, false, NULL}, {6, "d", {.kind = TYPE_FLOAT64}, false, NULL},
    {7, "s", {.kind = TYPE_STRING}, true, NULL},   {8, "n", {.kind = TYPE_STRING}, false, NULL},
    {9, "p", {.kind = TYPE_BOOL}, true, NULL},     {10, "pos", {.kind = TYPE_INT32, .length = 2}, true, NULL},
};
static const Schema SCHEMA = {FIELDS, COUNT_OF(FIELDS)};
static const uint8_t LAST_MISSING[ROWS] = {0, 0, 0, 1};
static const Vector COLUMNS[] = {
    {(const int64_t[]){7, -7, 0, INT64_MAX}, LAST_MISSING},
    {(const int64_t[]){1, 9007199254740993, INT64_MAX, INT64_MIN}, NULL},
    {(const uint64_t[]){1, 0, (uint64_t)INT64_MAX + 1, UINT64_MAX}, NULL},
    {(const int8_t[]){0, 1, -1, 127}, NULL},
    {(const float[]){0.1F, 2.5F, -0.0F, NAN}, NULL},
    {(const double[]){0.1, 0x1p53, -INFINITY, NAN}, NULL},
    {(const Bytes[]){TEXT("Héllo"), TEXT("a,b,c"), TEXT(""), TEXT("junk")}, LAST_MISSING},
    {(const Bytes[]){TEXT(" 12 "), TEXT("-2.5"), TEXT("1e3"), TEXT("x")}, NULL},
    {(const uint8_t[]){1, 0, 1, 1}, LAST_MISSING},
    {(const int32_t[]){1, 2, 3, 4, 5, 6, 7, 8}, (const uint8_t[]){0, 0, 0, 0, 0, 1, 1, 1}},
};

typedef struct {
    const char *source;
    const char *expected;
} Case;

static const Expr *read_atom(Arena *arena, const char *word) {
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        if (strcmp(word, FIELDS[i].name) == 0)
            return expr_column(arena, &FIELDS[i]);
    if (strcmp(word, "null") == 0)
        return expr_null(arena, scalar_type(TYPE_NULL));
    if (*word == '\'')
        return expr_constant(arena, TYPE_STRING, (Value){.string = {word + 1, strlen(word) - 2}});
    if (strpbrk(word, ".e"))
        return expr_constant(arena, TYPE_FLOAT64, (Value){.real = strtod(word, NULL)});
    const int128 value = *word == '-' ? (int128)strtoll(word, NULL, 10) : (int128)strtoull(word, NULL, 10);
    return expr_constant(arena, value > INT64_MAX ? TYPE_UINT64 : TYPE_INT64, (Value){.integer = value});
}

// `head` is a function, a symbol with _ for its spaces, or a kind to cast to; ?kind converts with CONVERT_OR_NULL.
static const Expr *apply(Arena *arena, char *head, const Expr *const *operands, uint32_t count) {
    Operator op = OP_AND;
    if (expr_function(head, &op))
        return expr_call(arena, op, operands, count);
    for (TypeKind kind = TYPE_BOOL; count && kind <= TYPE_STRING; kind++)
        if (strcmp(head + (*head == '?'), kind_name(kind)) == 0)
            return expr_convert(arena, operands[0], plain_type(kind, operands[0]->type.length),
                                *head == '?' ? CONVERT_OR_NULL : CONVERT_CAST);
    for (char *gap = head; (gap = strchr(gap, '_'));)
        *gap = ' ';
    for (op = OP_AND; strcasecmp(head, operator_label(op)) != 0; op++)
        assert_true(op < OP_HASH);
    return expr_call(arena, op == OP_SUBTRACT && count == 1 ? OP_NEGATE : op, operands, count);
}

static const Expr *read_expr(Arena *arena, const char **cursor) {
    const char *start = *cursor + strspn(*cursor, " ");
    const size_t size = *start == '\'' ? strcspn(start + 1, "'") + 2 : strcspn(start, " )");
    char *word = arena_copy(arena, start, size);
    *cursor = start + size;
    if (*word != '(')
        return read_atom(arena, word);
    const Expr *operands[16];
    uint32_t count = 0;
    while (**cursor != ')')
        operands[count++] = read_expr(arena, cursor);
    ++*cursor;
    return apply(arena, word + 1, operands, count);
}

static const char *render(Arena *arena, const Expr *expr, Vector vector) {
    const char *text = arena_printf(arena, "%s:", type_name(expr->type).text);
    for (size_t i = 0; i < ROWS * type_items(expr->type); i++) {
        char digits[NUMBER_TEXT_BYTES] = "-";
        Bytes item = bytes_of(digits);
        if (vector.nulls && vector.nulls[i])
            assert_true(expr_nullable(expr, &SCHEMA));
        else if (expr->type.kind == TYPE_STRING)
            item = ((const Bytes *)vector.values)[i];
        else if (expr->type.kind == TYPE_BOOL)
            item = bytes_of(((const uint8_t *)vector.values)[i] ? "T" : "F");
        else
            item.size = number_text(expr->type.kind, vector.values, i, digits);
        text = arena_printf(arena, "%s%s%.*s", text, i && expr->type.kind == TYPE_STRING ? "|" : " ", (int)item.size,
                            item.data);
    }
    return text;
}

static bool check_case(Case test, Status status) {
    Context ctx;
    context_init(&ctx);
    Arena arena = {.ctx = &ctx};
    const char *cursor = test.source;
    const Expr *expr = read_expr(&arena, &cursor);
    Evaluator *evaluator = expr ? evaluator_create(&ctx, &SCHEMA, &expr, 1) : NULL;
    Vector result;
    const bool ran = evaluator && evaluator_run(evaluator, &(Batch){COLUMNS, ROWS}, &result);
    const char *actual = ran ? render(&arena, expr, result) : ctx.message;
    const bool right =
        ctx.status == status && (ran ? strcmp(actual, test.expected) == 0 : strstr(actual, test.expected) != NULL);
    if (!right)
        print_error("%s\n  gave     %s\n  expected %s\n", test.source, actual, test.expected);
    assert_true(ran || !expr || expr_can_fail(expr));
    evaluator_free(evaluator);
    arena_free(&arena);
    context_free(&ctx);
    return right;
}

static void check_all(const Case *cases, size_t count, Status status) {
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += !check_case(cases[i], status);
    assert_int_equal(wrong, 0);
}

#define CASES(name, status, ...)                                                                                       \
    static void name(void **state) {                                                                                   \
        (void)state;                                                                                                   \
        static const Case cases[] = {__VA_ARGS__};                                                                     \
        check_all(cases, COUNT_OF(cases), status);                                                                     \
    }

// clang-format off
CASES(comparisons_are_exact, STATUS_OK,
    {"(= big u)", "bool: T F F F"},
    {"(< big u)", "bool: F F T T"},
    {"(> big d)", "bool: T T T F"},
    {"(= f 0.1)", "bool: T F F F"},
    {"(>= 0.1 f)", "bool: T F T F"},
    {"(= f (float64 0.1))", "bool: F F F F"},
    {"(= f d)", "bool: F F F T"},
    {"(= f 0)", "bool: F F T F"},
    {"(= f 1e-60)", "bool: F F F F"},
    {"(> f 1e300)", "bool: F F F F"},
    {"(<= f f)", "bool: T T T F"},
    {"(< b 1000)", "bool: T T T T"},
    {"(<= i 6.5)", "bool: F T T -"},
    {"(> u -1)", "bool: T T T T"},
    {"(= p 1)", "bool: T F T -"},
    {"(< s 'a')", "bool: T F T -"},
    {"(between f 0.1 2.5)", "bool: T T F F"},
    {"(= pos (float32 pos))", "bool: T T - -"},
    {"(is_not_distinct_from pos pos)", "bool: T T T T"},
    {"(is_not_distinct_from i b)", "bool: F F F F"},
    {"(is_not_distinct_from i null)", "bool: F F F T"},
    {"(in f 0.1 0)", "bool: T F T F"},
    {"(in i 7 null)", "bool: T - - -"},
    {"(in i 0.5)", "bool: F F F -"},
    {"(in b 1 u 300)", "bool: F T F F"},
    {"(in f 0.1 0 1 2 3 4 5 6 7 (float64 'nan'))", "bool: T F T T"},
    {"(in s '' '1' '2' '3' '4' '5' '6' '7' 'a,b,c')", "bool: F T T -"},
    {"(in i -7 0 1 2 3 4 5 6 8)", "bool: F T T -"})

CASES(logic_has_three_values, STATUS_OK,
    {"(and p null)", "bool: - F - -"},
    {"(or p null)", "bool: T - T -"},
    {"(and p (< b 1))", "bool: T F T F"},
    {"(or (not p) b)", "bool: F T T T"},
    {"(is_null pos)", "bool: F F F T"},
    {"(case p i (= b 1) 5)", "int64: 7 5 0 -"},
    {"(if (> b 0) s 'no')", "string: no|a,b,c|no|-"},
    {"(if p pos null)", "int32[2]: 1 2 - - 5 - - -"},
    {"(coalesce null i b)", "int64: 7 -7 0 127"},
    {"(coalesce f 0.1)", "float32: 0.1 2.5 -0.0 nan"},
    {"(nullif b 1)", "int8: 0 - -1 127"},
    {"(least i b)", "int64: 0 -7 -1 127"},
    {"(greatest f 1)", "float32: 1.0 2.5 1.0 nan"},
    {"(greatest s null)", "string: Héllo|a,b,c||-"},
    {"([] pos 1)", "int32: 2 4 - -"},
    {"([] pos p)", "int32: 2 3 - -"},
    {"(length pos)", "int64: 2 2 2 -"},
    {"(converts_to u (?int64 u))", "bool: T T F F"})

CASES(numbers_follow_their_rules, STATUS_OK,
    {"(+ i 1)", "int64: 8 -6 1 -"},
    {"(* b b)", "int64: 0 1 1 16129"},
    {"(- u 1)", "int128: 0 -1 9223372036854775807 18446744073709551614"},
    {"(% u 10)", "uint64: 1 0 8 5"},
    {"(>> u 63)", "uint64: 0 0 1 1"},
    {"(- 9223372036854775808)", "int64: -9223372036854775808 -9223372036854775808 -9223372036854775808 -9223372036854775808"},
    {"(/ i 2)", "float64: 3.5 -3.5 0.0 -"},
    {"(/ 7 i)", "float64: 1.0 -1.0 - -"},
    {"(// i 2)", "int64: 3 -3 0 -"},
    {"(% i 2)", "int64: 1 -1 0 -"},
    {"(% big b)", "int64: - 0 0 -1"},
    {"(/ i 0.0)", "float64: inf -inf nan -"},
    {"(* f 2)", "float32: 0.2 5.0 -0.0 nan"},
    {"(// f 2)", "float32: 0.0 1.0 -0.0 nan"},
    {"(> (* u 0.5) 1)", "bool: F F T T"},
    {"(abs i)", "int64: 7 7 0 -"},
    {"(sign d)", "int8: 1 1 -1 0"},
    {"(round f)", "float32: 0.0 3.0 -0.0 nan"},
    {"(round (/ i 3) 2)", "float64: 2.33 -2.33 0.0 -"},
    {"(round i -1)", "int64: 10 -10 0 -"},
    {"(trunc b -1)", "int64: 0 0 0 120"},
    {"(ceiling f)", "float32: 1.0 3.0 -0.0 nan"},
    {"(isfinite d)", "bool: T T F F"},
    {"(isinf d)", "bool: F F T F"},
    {"(isnan f)", "bool: F F F T"},
    {"(POW 2 i)", "float64: 128.0 0.0078125 1.0 -"},
    {"(degrees (atan2 i 0))", "float64: 90.0 -90.0 0.0 -"},
    {"(lcm i 2)", "int64: 14 14 0 -"},
    {"(bit_count b)", "int64: 0 1 8 7"},
    {"(~ (uint8 p))", "uint8: 254 255 254 -"},
    {"(xor (<< p 2) (& b 1))", "int64: 4 1 5 -"})

CASES(strings_count_characters, STATUS_OK,
    {"(length s)", "int64: 5 5 0 -"},
    {"(strlen s)", "int64: 6 5 0 -"},
    {"(upper s)", "string: HÉLLO|A,B,C||-"},
    {"(substr s 2 2)", "string: él|,b||-"},
    {"(substr s 0 2)", "string: H|a||-"},
    {"(substr s -2 -2)", "string: él|,b||-"},
    {"(left s -3)", "string: Hé|a,||-"},
    {"(right s 4)", "string: éllo|,b,c||-"},
    {"(trim s 'Hoca,')", "string: éll|b||-"},
    {"(rtrim n)", "string:  12|-2.5|1e3|x"},
    {"(replace s ',' '--')", "string: Héllo|a--b--c||-"},
    {"(|| s b)", "string: Héllo0|a,b,c1|-1|-"},
    {"(concat s null p)", "string: Héllotrue|a,b,cfalse|true|"},
    {"(strpos s 'l')", "int64: 3 0 0 -"},
    {"(repeat 'ab' (% b 4))", "string: |ab||ababab"},
    {"(lpad s 3 'é.')", "string: Hél|a,b|é.é|-"},
    {"(rpad n 4)", "string:  12 |-2.5|1e3 |x   "},
    {"(reverse s)", "string: olléH|c,b,a||-"},
    {"(split_part s ',' 2)", "string: |b||-"},
    {"(split_part s ',' -1)", "string: Héllo|c||-"},
    {"(like s 'H_llo')", "bool: T F F -"},
    {"(like s '%,%')", "bool: F T F -"},
    {"(like s '%l%o')", "bool: T F F -"},
    {"(like s '%')", "bool: T T T -"},
    {"(ilike s 'hÉ%')", "bool: T F F -"},
    {"(like (|| s '%') '_%!%' '!')", "bool: T T F -"},
    {"(like (repeat 'a' (* 5000 p)) '%a%a%a%a%a%a%a%a%a%a%a%a%b')", "bool: F F F -"},
    {"(int8 (if p f 3.5))", "int8: 0 4 0 4"},
    {"(int32 (nullif n 'x'))", "int32: 12 -3 1000 -"},
    {"(= big (int64 '9007199254740992.5'))", "bool: F T F F"},
    {"(= u (uint64 '0xFFFFFFFFFFFFFFFF'))", "bool: F F F T"},
    {"(regexp_replace (|| s '\xe9\x80') '\\W' '<\\0>' 'g')", "string: H<é>llo<\xe9><\x80>|a<,>b<,>c<\xe9><\x80>|<\xe9><\x80>|-"},
    {"(regexp_full_match (|| '\x80' s '\xf0') '.*')", "bool: T T T -"},
    {"(string f)", "string: 0.1|2.5|-0.0|nan"})

CASES(guarded_rows_do_not_fail, STATUS_OK,
    {"(case (> i 0) (sqrt (+ i 2)))", "float64: 3.0 - - -"},
    {"(case (= n 'x') 0 (int64 n))", "int64: 12 -3 1000 0"},
    {"(coalesce b (* big big))", "int64: 0 1 -1 127"},
    {"(and (<> n 'x') (> (int64 n) 0))", "bool: T F T F"},
    {"(or (<> b 0) (= (* big big) 1))", "bool: T T T T"},
    {"(if (> b 127) (int8 'never') b)", "int8: 0 1 -1 127"},
    {"(int8 i)", "int8: 7 -7 0 -"})

CASES(faults_name_their_values, STATUS_FAILED,
    {"(+ big 1)", "integer overflow in big + 1, where big is 9223372036854775807"},
    {"(+ u 1)", "where u is 18446744073709551615"},
    {"(abs (- (- (* big 0) 9223372036854775807) p))", "integer overflow in abs("},
    {"(// big -1)", "integer overflow"},
    {"(<< 1 (* p 63))", "integer overflow"},
    {"(+ (case (= b 1) (* big big) 0) (- b 1))", "big * big, where big is 9007199254740993"},
    {"(is_null (int64 n))", "not a number in CAST(n AS int64), where n is 'x'"},
    {"(coalesce (int64 n) 0)", "not a number"},
    {"(and (> b 0) (int64 n))", "not a number"},
    {"(uint8 b)", "out of range"},
    {"(int64 d)", "out of range"},
    {"(float32 1e300)", "out of range"},
    {"(coalesce big d)", "where big is 9007199254740993"},
    {"(ln b)", "logarithm of zero"},
    {"([] pos b)", "outside the array"},
    {"(repeat s (* p 9000000))", "16 MiB"},
    {"(* (list_value u 1) 2)", "integer overflow in [u, 1] * 2, where [u, 1] is [9223372036854775808, 1]"},
    {"(list_sum (list_value big 1))", "integer overflow"},
    {"(sqrt (- pos 2))", "square root of a negative number"},
    {"(cast big 18 2)", "too many digits in CAST(big AS DECIMAL(18, 2))"},
    {"(cast f 18 2)", "infinite or NaN"},
    {"(cast n 18 2)", "not a number"},
    {"(width_bucket d 0 1 10)", "a NaN, which lies in no bucket"},
    {"(width_bucket i 1 1 10)", "equal bounds"},
    {"(width_bucket i 0 d 10)", "a bound that is infinite"},
    {"(width_bucket i 0 1 b)", "number of buckets"},
    {"(regexp_matches s (|| n '['))", "not valid (missing terminating ]"},
    {"(regexp_replace s 'a' (|| '\\' n))", "backslash before neither"},
    {"(chr (* b 55296))", "no Unicode character"},
    {"(like s 'a!' '!')", "ends with its escape"})

CASES(mistakes_are_refused, STATUS_USAGE,
    {"(= s 1)", "cannot compare s (string) with 1 (int64): a string and a number need a cast"},
    {"(in i 1 '2')", "cast"},
    {"(< pos pos)", "arrays compare only"},
    {"(+ s 1)", "+ needs a number, but s is string"},
    {"(& f 1)", "needs an integer"},
    {"(lower i)", "needs a string"},
    {"(and s p)", "needs a condition"},
    {"(coalesce s 1)", "cannot mix"},
    {"([] pos 2)", "pos[2] is out of range"},
    {"([] i 0)", "not an array"},
    {"(list_value s)", "not strings"},
    {"(list_value pos pos)", "not other arrays"},
    {"(list_sum i)", "list_sum needs an array, but i is int64; [x, y, z] makes one"},
    {"(* pos s)", "* needs a number, but s is string"},
    {"(= pos (list_value 1))", "unequal lengths"},
    {"(coalesce pos (list_value 1))", "unequal lengths"},
    {"(array_inner_product pos (list_value 1))", "unequal lengths"},
    {"(array_cross_product pos pos)", "arrays of three numbers"},
    {"(regexp_matches s '[a')", "'[a' is a regular expression that is not valid"},
    {"(regexp_replace s '(a)' '\\2')", "a group which the pattern lacks"},
    {"(regexp_matches s 'a' 'g')", "option g"},
    {"(regexp_matches s 'a' n)", "constant string"},
    {"(regexp_extract s 'a' 10)", "from 0 to 9"},
    {"(sqrt 1 2)", "sqrt takes 1 argument, not 2"},
    {"(+ pos (list_value i))", "unequal lengths"})

// These values were worked out from the definition in docs/expressions.md, and must never change.
CASES(hash_is_fixed, STATUS_OK,
    {"(hash i)", "uint64: 7191089600892374487 15824578273388328691 16294208416658607535 16481712997681181849"},
    {"(hash d)", "uint64: 16856450349722074843 14898857794701533647 11608049106457397377 3731976310285970820"},
    {"(hash s i)", "uint64: 17289566471950336920 4240988335681488986 14064318189616037565 5007614871795244681"},
    {"(= (hash b) (hash (float32 b)))", "bool: T T T T"},
    {"(= (hash u) (hash (int128 u)))", "bool: T T T T"},
    {"(= (hash f) (hash (float64 f)))", "bool: T T T T"},
    {"(= (hash f) (hash 0))", "bool: F F T F"},
    {"(= (hash pos) (hash ([] pos 0) ([] pos 1)))", "bool: T T T T"})
// clang-format on

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comparisons_are_exact),      cmocka_unit_test(logic_has_three_values),
        cmocka_unit_test(numbers_follow_their_rules), cmocka_unit_test(strings_count_characters),
        cmocka_unit_test(guarded_rows_do_not_fail),   cmocka_unit_test(faults_name_their_values),
        cmocka_unit_test(mistakes_are_refused),       cmocka_unit_test(hash_is_fixed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
