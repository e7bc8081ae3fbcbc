/* What was counted of a loop or a function, beside what the model allows. */
#include "cli/text/counts.h"

#include "cli/text/code/code_page.h"
#include "cli/view/counts.h"
#include "cli/view/loop/speed.h"

static void print_measure(const Page *page, const char *label, Measure measure, const char *more)
{
	if (measure_is_known(measure))
		code_print_field(page, label, "%s (%s)%s", format_measure(measure).text,
				 format_measure_origin(measure).text, more);
	else
		code_print_field(page, label, "unknown");
}

static void append_in_source(GString *text, Measure in_binary, Measure in_source)
{
	if (measure_is_known(in_source) &&
	    !g_str_equal(format_measure(in_source).text, format_measure(in_binary).text))
		g_string_append_printf(text, "; %s in source iterations",
				       format_measure(in_source).text);
}

static void print_counts(const Page *page, const LoopCounts *counts, const Speed *speed)
{
	g_autoptr(GString) iterations = g_string_new("");
	g_autoptr(GString) trips = g_string_new("");

	append_in_source(iterations, counts->iterations,
			 measure_multiply(counts->iterations, speed->source_iterations));
	print_measure(page, "Iterations", counts->iterations, iterations->str);
	if (counts->trips_spread > 0)
		g_string_printf(trips, " on average, with a standard deviation of %.3g",
				counts->trips_spread);
	else if (counts->trips_spread == 0)
		g_string_assign(trips, " in every run seen");
	append_in_source(trips, counts->trips,
			 measure_multiply(counts->trips, speed->source_iterations));
	print_measure(page, "Trips", counts->trips, trips->str);
	if (measure_is_known(counts->entries))
		print_measure(page, "Entries", counts->entries, "");
}

static void print_speed(const Page *page, const LoopView *loop, const Speed *speed)
{
	Measure cycles = loop->cycles_per_iteration;
	g_autoptr(GString) more =
		g_string_new(loop_view_is_innermost(loop) ? "" : " with inner loops");

	if (!format_is_telling(cycles))
		return;
	if (speed->makes_calls)
		g_string_append(more, " without callees");
	else if (speed->most_bound_cycles > 1.05 * speed->bound_cycles)
		g_string_printf(more, " against bounds of %.2f to %.2f, by path",
				speed->bound_cycles, speed->most_bound_cycles);
	else if (speed->bound_cycles > 0)
		g_string_printf(more, " against a bound of %.2f", speed->bound_cycles);
	append_in_source(more, cycles, measure_divide(cycles, speed->source_iterations));
	print_measure(page, "Cycles/iter", cycles, more->str);
	if (speed->gflop_per_second.value > 0 && format_is_telling(speed->gflop_per_second))
		print_measure(page, "GFLOP/s", speed->gflop_per_second, " on each core");
	if (speed->gb_per_second.value > 0 && format_is_telling(speed->gb_per_second))
		print_measure(page, "GB/s", speed->gb_per_second,
			      " loaded and stored, on each core");
	if (speed->beats_bound)
		terminal_paragraph(
			page->terminal, STYLE_HOT,
			" The loop ran faster than its bound, so the model is wrong here: "
			"trust the measurement.");
}

static void print_ways_to_count(const Page *page)
{
	terminal_paragraph(
		page->terminal, STYLE_FAINT,
		" A longer session or a larger --budget may count it. `perfd record --exact` "
		"counts every loop, at many times the job's time.");
}

void code_section_counts(const Page *page, const Subject *subject)
{
	const LoopView *loop = subject->loop;
	const FunctionView *function = subject->function;
	Measure ipc = loop ? counts_ipc(page->view, loop->instructions, loop->self)
			   : counts_ipc(page->view, function->instructions, function->self);

	if (page->view->total.weight == 0)
		return;
	code_print_heading(page, "Measured");
	if (loop) {
		Speed speed = speed_of_loop(page->view, loop);

		print_counts(page, &loop->counts, &speed);
		print_speed(page, loop, &speed);
		if (!measure_is_known(loop->counts.iterations))
			print_ways_to_count(page);
	} else {
		print_measure(page, "Calls", function->calls, "");
	}
	if (measure_is_known(ipc))
		print_measure(page, "IPC", ipc, "");
}
