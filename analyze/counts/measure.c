#include "analyze/counts/measure.h"

#include <math.h>

const char *measure_source_name(MeasureSource source)
{
	static const char *const names[MEASURE_SOURCE_COUNT] = {
		[MEASURE_UNKNOWN] = "unknown",	   [MEASURE_PMU] = "pmu",
		[MEASURE_REGISTERS] = "registers", [MEASURE_BREAKPOINTS] = "breakpoints",
		[MEASURE_FLOW] = "flow",	   [MEASURE_EXACT] = "exact",
	};

	return names[source];
}

Measure measure_scale(Measure measure, double factor)
{
	measure.value *= factor;
	return isfinite(measure.value) ? measure : (Measure){ 0 };
}

Measure measure_multiply(Measure a, Measure b)
{
	if (!measure_is_known(a) || !measure_is_known(b))
		return (Measure){ 0 };
	return measure_scale((Measure){ a.value, hypot(a.error, b.error),
					b.error > a.error ? b.source : a.source },
			     b.value);
}

Measure measure_divide(Measure a, Measure b)
{
	if (b.value <= 0)
		return (Measure){ 0 };
	b.value = 1 / b.value;
	return measure_multiply(a, b);
}

Measure measure_better(Measure a, Measure b)
{
	return measure_is_known(b) && (!measure_is_known(a) || b.error < a.error) ? b : a;
}
