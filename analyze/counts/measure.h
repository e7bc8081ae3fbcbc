/* analyze/counts/measure.h
 *
 * A figure that was measured, with where it comes from and how far off it may be.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Profiles store these numbers. */
typedef enum {
	MEASURE_UNKNOWN,
	MEASURE_PMU,
	MEASURE_REGISTERS,
	MEASURE_BREAKPOINTS,
	MEASURE_FLOW,
	MEASURE_EXACT,
	MEASURE_SOURCE_COUNT,
} MeasureSource;

/* All zeros is an unknown one. */
typedef struct {
	double value;
	double error; /* Relative: the truth is within it 95 times in 100. */
	MeasureSource source;
} Measure;

static inline bool measure_is_known(Measure measure)
{
	return measure.source != MEASURE_UNKNOWN;
}

/* "pmu", "registers", "breakpoints", "flow", "exact" or "unknown". */
const char *measure_source_name(MeasureSource source);

/* Times a number that has no error. */
Measure measure_scale(Measure measure, double factor);
/* For independent figures. The source is that of the less certain; unknown if either is. */
Measure measure_multiply(Measure a, Measure b);
Measure measure_divide(Measure a, Measure b);
/* The one with the smaller error; `a` in a tie. */
Measure measure_better(Measure a, Measure b);
