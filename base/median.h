/* base/median.h
 *
 * The middle one of some timings, which a few interrupted ones do not move.
 */
#pragma once

#include <glib.h>

/* Sorts them. Of two in the middle, the lower; 0 if there are none. */
double median_find(double *values, guint count);
