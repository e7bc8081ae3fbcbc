#include "cli/text/counts.h"

#include <math.h>

#include "cli/view/counts.h"

#define LONGEST_PLAIN_NUMBER 1e7

static int decimals_for(double value)
{
	return value >= 100 ? 0 : value >= 10 ? 1 : 2;
}

Figure format_measure(Measure measure)
{
	double value = measure.value;
	bool is_whole = measure.error < 1e-6 && fabs(value - round(value)) < 1e-6 * MAX(value, 1);
	Figure figure = { "?" };

	if (!measure_is_known(measure))
		return figure;
	if (value >= (measure.source == MEASURE_EXACT ? 1e18 : LONGEST_PLAIN_NUMBER))
		g_snprintf(figure.text, sizeof(figure.text), "%.2e", value);
	else if (is_whole || value >= 100)
		figure = format_count((guint64)round(value));
	else
		g_snprintf(figure.text, sizeof(figure.text), "%.*f", decimals_for(value), value);
	return figure;
}

/* "31.4 ±0.6" */
static Figure format_measure_with_error(Measure measure)
{
	Figure figure = format_measure(measure);
	gsize length = strlen(figure.text);

	if (measure.error >= 1e-6 && measure.value < LONGEST_PLAIN_NUMBER)
		g_snprintf(figure.text + length, sizeof(figure.text) - length, " ±%.*f",
			   decimals_for(measure.value), measure.value * measure.error);
	return figure;
}

Figure format_measure_origin(Measure measure)
{
	const char *source = measure_source_name(measure.source);
	Figure figure;

	if (measure.source == MEASURE_EXACT || measure.source == MEASURE_UNKNOWN)
		g_strlcpy(figure.text, source, sizeof(figure.text));
	else
		g_snprintf(figure.text, sizeof(figure.text), "±%.1f%%, from %s",
			   100 * measure.error, source);
	return figure;
}

void loop_add_trips(Table *table, const View *view G_GNUC_UNUSED, const LoopView *loop)
{
	table_add(table, "%s",
		  format_is_telling(loop->counts.trips) ? format_measure(loop->counts.trips).text
							: "");
}

void loop_add_cycles(Table *table, const View *view G_GNUC_UNUSED, const LoopView *loop)
{
	Measure cycles = loop->cycles_per_iteration;
	bool shown = loop_view_works_alone(loop) && format_is_telling(cycles);

	table_add(table, "%s", shown ? format_measure_with_error(cycles).text : "");
}

void counts_add_ipc(Table *table, const View *view, Tally instructions, Tally time)
{
	Measure ipc = counts_ipc(view, instructions, time);

	table_add(table, "%s", measure_is_known(ipc) ? format_measure(ipc).text : "");
}

void loop_add_ipc(Table *table, const View *view, const LoopView *loop)
{
	counts_add_ipc(table, view, loop->instructions, loop->self);
}

void loop_append_counts(GString *text, const LoopView *loop)
{
	if (format_is_telling(loop->counts.trips))
		g_string_append_printf(text, ", %s trips", format_measure(loop->counts.trips).text);
	if (loop_view_works_alone(loop) && format_is_telling(loop->cycles_per_iteration))
		g_string_append_printf(text, ", %s cycles/iter",
				       format_measure(loop->cycles_per_iteration).text);
}
