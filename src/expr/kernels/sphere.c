// The angle between two positions on a sphere, each a longitude and a latitude in degrees.
//
// With u half the difference of the latitudes, v half that of the longitudes, and w the mean distance from a pole,
//
//     sin^2(angle / 2) = (sin u cos v)^2 + (sin w sin v)^2    and    cos^2(angle / 2) = (cos u cos v)^2 + (cos w sin
//     v)^2.
//
// Nothing cancels in these, and u, v and w are each rounded at their own size. The smaller of the two goes into the arc
// sine, which is well behaved up to 45 degrees. So the relative error is a few roundings for any angle. Every step is
// even or odd in the differences, so the order of the positions changes no bit.
//
// The work is cut into short loops over a block of rows, since the processor cannot overlap the rows of one long chain.
#include "expr/kernels/coordinates.h"
#include "expr/kernels/kernel.h"

enum { BLOCK_ROWS = 128 };

typedef struct {
    double rise[BLOCK_ROWS];     // 2u, from 0 to 180
    double turn[BLOCK_ROWS];     // 2v, from 0 to 180
    double polar[BLOCK_ROWS];    // 2w, from 0 to 180
    double plain[BLOCK_ROWS];    // the angle where it is one of those three, and else -1
    double near[BLOCK_ROWS];     // sin^2(angle / 2)
    double opposite[BLOCK_ROWS]; // cos^2(angle / 2)
} Block;

ALWAYS_INLINE double either(bool condition, double if_true, double if_false) {
    return blend_reals(condition ? UINT64_MAX : 0, if_true, if_false);
}

ALWAYS_INLINE double lesser(double a, double b) {
    return a < b ? a : b;
}

// What the subtraction rounds off is added back once whole turns are gone, so 359.9999 and 0.0001 lose nothing.
ALWAYS_INLINE double turn_between(double a, double b) {
    const double rounded = a - b;
    const double share_of_b = a - rounded;
    const double lost = (a - (rounded + share_of_b)) + (share_of_b - b);
    const double turns = (rounded * (1.0 / 360) + ROUNDING_SHIFT) - ROUNDING_SHIFT;
    const double turn = fabs((rounded - turns * 360) + lost);
    return lesser(360 - turn, turn);
}

// False if some latitude is out of range or some longitude too large.
ALWAYS_INLINE bool take_differences(const double *const *columns, size_t rows, Block *restrict block) {
    int64_t unusual = 0;
    for (size_t row = 0; row < rows; row++) {
        const double first = columns[1][row];
        const double second = columns[3][row];
        const double side = copysign(1, first + second);
        const double rise = fabs(first - second);
        const double turn = turn_between(columns[0][row], columns[2][row]);
        const double polar = (90 - side * first) + (90 - side * second);
        const bool on_meridian = (turn == 0) | (fabs(first) == 90) | (fabs(second) == 90);
        const bool on_equator = (first == 0) & (second == 0);
        const double plain = either(on_meridian, rise, either(on_equator, turn, either(turn == 180, polar, -1)));
        block->rise[row] = rise;
        block->turn[row] = turn;
        block->polar[row] = polar;
        block->plain[row] = plain + 0 * (turn + rise); // keeps a NaN
        unusual |= (fabs(first) > 90) | (fabs(second) > 90) | (fabs(columns[0][row]) > SINCOS_MOST_DEGREES) |
                   (fabs(columns[2][row]) > SINCOS_MOST_DEGREES);
    }
    return !unusual;
}

ALWAYS_INLINE double cubic(const double *c, double x) {
    return (c[0] + x * c[1]) + (x * x) * (c[2] + x * c[3]);
}

// The squares of the sine and the cosine of half an angle from 0 to 180. The smaller one comes from a Chebyshev fit.
ALWAYS_INLINE void square_halves(double degrees, double *sine, double *cosine) {
    static const double FIT[] = {7.615435494667716e-05,   -1.9331619257814964e-09, 1.962915992870965e-14,
                                 -1.0677471516823839e-19, 3.613937496511165e-25,   -8.339881545031313e-31,
                                 1.3953226455220242e-36,  -1.722375509135564e-42};
    const double folded = lesser(180 - degrees, degrees);
    const double z = folded * folded;
    const double small = z * (cubic(FIT, z) + (z * z) * (z * z) * cubic(FIT + 4, z));
    *sine = either(degrees > 90, 1 - small, small);
    *cosine = either(degrees > 90, small, 1 - small);
}

ALWAYS_INLINE void take_squares(size_t rows, Block *block) {
    for (size_t row = 0; row < rows; row++) {
        double sines[3];
        double cosines[3];
        square_halves(block->rise[row], &sines[0], &cosines[0]);
        square_halves(block->turn[row], &sines[1], &cosines[1]);
        square_halves(block->polar[row], &sines[2], &cosines[2]);
        block->near[row] = sines[0] * cosines[1] + sines[2] * sines[1];
        block->opposite[row] = cosines[0] * cosines[1] + cosines[2] * sines[1];
    }
}

// 2 asin(sqrt(h)) in degrees, for h up to a half. The coefficients are a Chebyshev fit to what the first term leaves.
ALWAYS_INLINE double angle_of_square(double h) {
    static const double FIT[] = {19.09859317102744,   8.59436692696267,   5.115694599297185,  3.4815143890800013,
                                 2.5636600933555824,  1.988497066171555,  1.599878016267459,  1.3296400879931043,
                                 1.050989087541803,   1.5403846347303605, -2.931403823751114, 19.596470064865205,
                                 -72.15989088529574,  217.30212180938074, -492.4671751520193, 843.2357295437712,
                                 -1049.4979523594875, 903.3189678445,     -481.5034329580355, 122.11631505468658};
    const double h4 = (h * h) * (h * h);
    const double h8 = h4 * h4;
    const double rest = (cubic(FIT, h) + h4 * cubic(FIT + 4, h)) +
                        h8 * ((cubic(FIT + 8, h) + h4 * cubic(FIT + 12, h)) + h8 * cubic(FIT + 16, h));
    return sqrt(h) * (360 / M_PI + h * rest);
}

ALWAYS_INLINE void take_angles(const Block *block, size_t rows, double unit, double *restrict result) {
    for (size_t row = 0; row < rows; row++) {
        const double near = block->near[row];
        const double opposite = block->opposite[row];
        const double smaller = angle_of_square(lesser(near, opposite));
        const double angle = either(near < opposite, smaller, 180 - smaller);
        const double distance = unit * either(block->plain[row] < 0, angle, block->plain[row]);
        result[row] = either(distance >= 0, distance, NAN);
    }
}

// The results are right only if it returns true, or if nothing is unusual but latitudes.
VECTORISED static bool measure_block(const double *const *columns, size_t rows, double unit, double *result) {
    Block block;
    const bool usual = take_differences(columns, rows, &block);
    take_squares(rows, &block);
    take_angles(&block, rows, unit, result);
    return usual;
}

// Marks the rows whose latitude is out of range, and measures those with a huge longitude again.
static void mend_rows(Call *call, size_t first, size_t end, double unit) {
    for (size_t row = first; row < end; row++) {
        double values[4];
        for (size_t i = 0; i < 4; i++)
            values[i] = operand_value(&call->operands[i], row).real;
        if (call_skips(call, row))
            continue;
        if (fabs(values[1]) > 90 || fabs(values[3]) > 90) {
            call_fault(call, row, "a latitude outside -90 to 90");
        } else if (fabs(values[0]) > SINCOS_MOST_DEGREES || fabs(values[2]) > SINCOS_MOST_DEGREES) {
            values[0] = fmod(values[0], 360);
            values[2] = fmod(values[2], 360);
            measure_block((const double *[]){values, values + 1, values + 2, values + 3}, 1, unit,
                          (double *)call->values + row);
        }
    }
}

bool kernel_sphere(Call *call) {
    const double unit = call->expr->op == OP_EARTH_DISTANCE ? EARTH_RADIUS_METRES * (M_PI / 180) : 1;
    double repeated[4][BLOCK_ROWS];
    for (size_t i = 0; i < 4; i++)
        for (size_t row = 0; !call->operands[i].mask && row < BLOCK_ROWS; row++)
            repeated[i][row] = *(const double *)call->operands[i].values;
    for (size_t first = 0; first < call->rows; first += BLOCK_ROWS) {
        const size_t rows = min_u64(call->rows - first, BLOCK_ROWS);
        const double *columns[4];
        for (size_t i = 0; i < 4; i++)
            columns[i] = call->operands[i].mask ? (const double *)call->operands[i].values + first : repeated[i];
        if (!measure_block(columns, rows, unit, (double *)call->values + first))
            mend_rows(call, first, first + rows, unit);
    }
    return true;
}
