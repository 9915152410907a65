// Angles in degrees, and positions in a periodic box.
//
// An angle is brought to within 45 degrees of an axis without any error, which radians would not allow. Polynomials of
// our own do the rest, so the bits are the same on every node, and a loop over them has no call and no branch.
#pragma once

#include "base/real_bits.h"

#include <math.h>

static const double EARTH_RADIUS_METRES = 6371008.8;

// Up to here whole multiples of 90 are exact. fmod(x, 360) brings a larger angle in.
static const double SINCOS_MOST_DEGREES = 1e15;

// For at most 45 degrees either way. The coefficients are Chebyshev fits to what the first terms of the series leave.
ALWAYS_INLINE void sincos_near_axis(double degrees, double *sine, double *cosine) {
    const double z = degrees * degrees;
    const double z2 = z * z;
    const double z4 = z2 * z2;
    const double odd = (-8.860961557012979e-07 + z * 1.349601623162864e-11) +
                       z2 * (-9.788384859370138e-17 + z * 4.1412669446976068e-22) +
                       z4 * (-1.1467752536572977e-27 + z * 2.2196697024928634e-33);
    const double even = (3.866323851562994e-09 + z * -3.925831985742668e-14) +
                        z2 * (2.1354943033496314e-19 + z * -7.2278746478272365e-25) +
                        z4 * (1.667933300454827e-30 + z * -2.7702412273974146e-36);
    *sine = degrees * (M_PI / 180) + degrees * (2.9486522708701687e-19 + z * odd);
    *cosine = 1 + (z * -1.523087098933543e-04 + z2 * even);
}

// For |degrees| <= SINCOS_MOST_DEGREES. Each is within two units of its own last place, and exact at multiples of 90.
// NaN and infinity give NaN.
ALWAYS_INLINE void sincos_degrees(double degrees, double *sine, double *cosine) {
    const double shifted = degrees * (1.0 / 90) + ROUNDING_SHIFT;
    const uint64_t quadrant = bits_of_real(shifted);
    double across = 0;
    double along = 0;
    sincos_near_axis(degrees - (shifted - ROUNDING_SHIFT) * 90, &across, &along);
    const uint64_t swapped = -(quadrant & 1);
    *sine = real_of_bits(bits_of_real(blend_reals(swapped, along, across)) ^ (quadrant & 2) << 62);
    *cosine = real_of_bits(bits_of_real(blend_reals(swapped, across, along)) ^ ((quadrant + 1) & 2) << 62);
}

// Into [0, box], and unchanged if it lies there. An infinite box is an open axis. In any other, infinity gives NaN.
static inline double wrap_into_box(double x, double box) {
    if ((x >= 0 && x <= box) || box == INFINITY)
        return x;
    const double rest = fabs(x) < box ? x : fmod(x, box);
    return rest < 0 ? rest + box : rest;
}
