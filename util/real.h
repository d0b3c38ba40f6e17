// The few floating-point functions that would otherwise need libm. Loading that would add 7% to an
// idle monitor's memory.
#pragma once

#include "util/base.h"

#include <math.h>

// To the nearest whole number, with halves away from zero. NaN stays NaN.
static inline double nearest_whole(double value)
{
    if (!(value > -0x1p52 && value < 0x1p52))
        return value;
    const double whole = (double)(int64_t)value, rest = value - whole;
    return whole + (rest >= 0.5) - (rest <= -0.5);
}

// NaN only if both are.
static inline double larger_known(double a, double b)
{
    return a > b || isnan(b) ? a : b;
}
