/* base/spread.h
 *
 * Numbers from 0 to 1 that never repeat, and of which any few in a row lie evenly apart.
 */
#pragma once

#include <math.h>

#define GOLDEN_RATIO 1.6180339887498949

static inline double spread_next(double last)
{
	return fmod(last + GOLDEN_RATIO, 1);
}
