#include "cli/text/sections/loop_model.h"
#include "cli/view/job/ranks.h"
#include "cli/view/samples/cores.h"

/* With fewer samples than this, a share can be 10 points off. */
#define FEW_SAMPLES 100
#define IDLE_FRACTION 0.05
/* Less is within the error of the samples. */
#define LEAST_MISSED_PART 0.01

static void print_title(const Page *page)
{
	const View *view = page->view;
	const SessionRow *session = view->session;
	g_autoptr(GString) title = g_string_new(session->command);
	g_autoptr(GArray) processes = groups_by_process(view);
	guint process_count = processes->len;

	if (view->filter.rank_number)
		g_string_append_printf(title, " (rank %u)", view->filter.rank_number - 1);
	else if (view->filter.pid || session->pid)
		g_string_append_printf(title, " (pid %u)", view->filter.pid ?: session->pid);
	if (view->filter.tid)
		g_string_append_printf(title, ", thread %u", view->filter.tid);
	else if (process_count > 1 && process_count == view->threads->len)
		g_string_append_printf(title, ", %s processes", format_count(process_count).text);
	else if (process_count > 1)
		g_string_append_printf(title, ", %s threads in %s processes",
				       format_count(view->threads->len).text,
				       format_count(process_count).text);
	else if (view->threads->len)
		g_string_append_printf(title, ", %s thread%s",
				       format_count(view->threads->len).text,
				       format_plural(view->threads->len));
	terminal_paragraph(page->terminal, STYLE_HEADING, "%s, %s, %s sample%s of %s, %s lost",
			   title->str, format_seconds(session->elapsed_seconds).text,
			   format_count(view->total.samples).text,
			   format_plural(view->total.samples), profile_event_name(session->event),
			   session->lost ? format_count(session->lost).text : "none");
}

static void print_sampling(const Page *page)
{
	const SessionRow *session = page->view->session;
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%s of CPU time",
			format_seconds(view_seconds(page->view, page->view->total)).text);
	if (cores_clock_hz(page->view) > 0)
		g_string_append_printf(text, " at %.2f GHz", cores_clock_hz(page->view) / 1e9);
	g_string_append_printf(text, ", sampled at %.0f Hz", session->rate_hz);
	if (page->view->uarch) {
		g_autofree char *core = format_uarch(page->view);

		g_string_append_printf(text, ", %s %s", page->options->uarch ? "modelled as" : "on",
				       core);
	}
	if (session->cost > 0)
		g_string_append_printf(text, ", estimated cost %s",
				       format_share(session->cost).text);
	terminal_paragraph(page->terminal, STYLE_PLAIN, "%s", text->str);
}

static void print_state(const Page *page)
{
	const SessionRow *session = page->view->session;

	if (page->view->running)
		terminal_paragraph(page->terminal, STYLE_WARM,
				   "The session is still running; this is its profile so far.");
	else if (!session->complete)
		terminal_paragraph(page->terminal, STYLE_WARM,
				   "The profile is incomplete (%s); this is what was saved.",
				   session->ending ? session->ending
						   : "its session never finished");
	if (session->missed_seconds >=
	    MAX(0.001, LEAST_MISSED_PART * view_seconds(page->view, page->view->total)))
		terminal_paragraph(page->terminal, STYLE_WARM,
				   "A further %s of CPU time could not be sampled.",
				   format_seconds(session->missed_seconds).text);
}

static void print_pauses(const Page *page)
{
	const SessionRow *session = page->view->session;

	if (session->throttles > 0)
		terminal_paragraph(
			page->terminal, STYLE_WARM,
			"The kernel throttled the sampling %s time%s, so fewer samples stand "
			"for the same time; its limit is kernel.perf_event_max_sample_rate.",
			format_count(session->throttles).text, format_plural(session->throttles));
	if (session->starved_seconds > 0)
		terminal_paragraph(
			page->terminal, STYLE_WARM,
			"Another program held the PMU's counters for %s, summed over events and "
			"CPUs. Time and instructions may be missing; --event cpu-clock needs no "
			"counter.",
			format_seconds(session->starved_seconds).text);
}

static void print_cores(const Page *page)
{
	const View *view = page->view;
	const char *own = core_choice_name(view->cores.kind);
	const char *other = core_choice_name(
		view->cores.kind == CORES_EFFICIENCY ? CORES_PERFORMANCE : CORES_EFFICIENCY);

	if (cores_are_mixed(view))
		terminal_paragraph(
			page->terminal, STYLE_PLAIN,
			"%s of the time is on %s cores. The clock, the model and the cycles are "
			"those of the %s cores; --cores %s or --cores %s shows one kind alone.",
			format_share(view->cores.other_share).text, other, own, own, other);
	else if (view->cores.kind != CORES_ALL)
		terminal_paragraph(page->terminal, STYLE_PLAIN, "This is time on %s cores.", own);
}

static void print_scarcity(const Page *page)
{
	const View *view = page->view;
	const SessionRow *session = view->session;
	const char *subject = view->filter.tid ? "thread" : "job";
	double unsampled_seconds =
		session->missed_seconds +
		(session->rate_hz > 0 ? (double)session->lost / session->rate_hz : 0);
	double busy_seconds = view_seconds(view, view->total) + unsampled_seconds;
	bool idle = busy_seconds < IDLE_FRACTION * session->elapsed_seconds;

	if (view->total.samples == 0 && view->running)
		terminal_paragraph(page->terminal, STYLE_PLAIN,
				   "No samples yet: the %s is idle, or the session has just begun.",
				   subject);
	else if (view->total.samples == 0 && unsampled_seconds <= 0 && session->complete)
		terminal_paragraph(
			page->terminal, STYLE_PLAIN,
			"No samples: the %s was idle, or ended too soon. perfd sees only "
			"time on a CPU, not time spent sleeping or waiting.",
			subject);
	else if (view->total.samples > 0 && idle)
		terminal_paragraph(
			page->terminal, STYLE_WARM,
			"The %s was mostly idle: it was on a CPU for %s of the session, and "
			"the shares are of that part.",
			subject, format_share(busy_seconds / session->elapsed_seconds).text);
	if (view->total.samples > 0 && view->total.samples < FEW_SAMPLES)
		terminal_paragraph(page->terminal, STYLE_WARM,
				   "With so few samples the shares are rough; sample for longer.");
}

static void print_exact_title(const Page *page)
{
	const View *view = page->view;

	terminal_paragraph(page->terminal, STYLE_HEADING,
			   "%s, %u thread%s, %s instructions, counted by callgrind",
			   view->session->command, view->threads->len,
			   format_plural(view->threads->len),
			   format_count(view->total.samples).text);
	terminal_paragraph(page->terminal, STYLE_PLAIN,
			   "Nothing was timed: every share is of the instructions executed.");
}

void section_header(const Page *page)
{
	if (!view_is_timed(page->view)) {
		print_exact_title(page);
		return;
	}
	print_title(page);
	print_sampling(page);
	print_cores(page);
	print_state(page);
	print_pauses(page);
	print_scarcity(page);
}
