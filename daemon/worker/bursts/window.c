#include "daemon/worker/bursts/window.h"

#include "base/clock.h"
#include "daemon/worker/bursts/hit.h"

/* A burst may wait long for its turn, and only the samples of its own time matter. */
#define MAX_TICKS 8192
/* By then the daemon has sent the samples, even if the thread has since gone to sleep. */
#define LATEST_SAMPLES_NS (NS_PER_SECOND / 2)
/* A hit that comes alone finds the kernel's caches cold. */
#define LONE_HIT_COST 1.5
/* How far a hit's cost to the job may be from that, as a part of the trial's. */
#define HIT_COST_ERROR 0.5
#define MOST_UNSAMPLED 0.01

typedef struct {
	guint64 time_ns;
	double weight;
	double missed_ns;
	bool is_inside;
} Tick;

struct Window {
	Rung rung;
	guint tid;
	GArray *ticks;
	guint64 latest_ns;
	BurstReport report; /* Zeros until it comes. */
};

Window *window_create(const Rung *rung, guint tid)
{
	Window window = { *rung, tid, .ticks = g_array_new(FALSE, FALSE, sizeof(Tick)) };

	return g_memdup2(&window, sizeof(window));
}

void window_destroy(Window *window)
{
	g_array_unref(window->ticks);
	g_free(window);
}

void window_take_sample(Window *window, const SampleRecord *sample, const Stack *stack)
{
	if (sample->tid != window->tid)
		return;

	Tick tick = { sample->header.time_ns, (double)sample->weight, sample->missed_us * 1e3,
		      rung_region_contains(&window->rung, (ProcessAddr){ sample->process_addr }) };
	for (guint i = 0; i < stack->count && !tick.is_inside; i++)
		tick.is_inside = rung_region_contains(&window->rung, stack->callers[i]);
	if (window->ticks->len == MAX_TICKS)
		g_array_remove_range(window->ticks, 0, MAX_TICKS / 2);
	g_array_append_val(window->ticks, tick);
	window->latest_ns = MAX(window->latest_ns, tick.time_ns);
}

void window_take_report(Window *window, const BurstReport *report)
{
	window->report = *report;
}

bool window_read(const Window *window, double weight_per_ns, WindowResult *result)
{
	const BurstReport *report = &window->report;
	double hit_ns = report->hit_count * report->hit_cost_ns;
	double inside = 0;
	double outside = 0;
	double missed_ns = 0;

	if (report->ended_ns == 0 || (window->latest_ns < report->ended_ns &&
				      clock_now_ns() < report->ended_ns + LATEST_SAMPLES_NS))
		return false;
	for (guint i = 0; i < window->ticks->len; i++) {
		const Tick *tick = &g_array_index(window->ticks, Tick, i);

		if (tick->time_ns < report->begun_ns || tick->time_ns > report->ended_ns)
			continue;
		*(tick->is_inside ? &inside : &outside) += tick->weight;
		missed_ns += tick->missed_ns;
	}

	/* Samples tell the smaller part best, and the thread's own clock has the whole. Those
	 * around each hit were dropped, with more time than the hit took. */
	result->hits = report->hit_count;
	if (inside > outside && weight_per_ns == 1 &&
	    report_unsampled_ns(report) < MOST_UNSAMPLED * (double)report->running_ns)
		result->weight =
			(double)report->running_ns - missed_ns - outside - hit_ns * LONE_HIT_COST;
	else
		result->weight =
			inside + weight_per_ns * hit_ns * (BURST_DROPPED_HITS - LONE_HIT_COST);
	result->weight = MAX(result->weight, 0);
	return true;
}

double window_find_error(double spacing, double hit_cost)
{
	return HIT_COST_ERROR * hit_cost / spacing;
}
