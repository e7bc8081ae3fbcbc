#include "daemon/events/calibration.h"

#include <sched.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/events/perf_event.h"

#define PERIOD_NS 200000
#define WANTED_SAMPLES 48
/* Longer than reading the clock twice, and shorter than any interrupt. */
#define SHORTEST_GAP_NS 500

static guint64 thread_cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return timespec_ns(used);
}

static int longest_first(const void *left, const void *right)
{
	guint64 a = *(const guint64 *)left;
	guint64 b = *(const guint64 *)right;

	return (a < b) - (a > b);
}

/* Spins, and notes each time that the CPU was taken away. */
static GArray *watch_gaps(guint64 spin_ns)
{
	GArray *gaps = g_array_sized_new(FALSE, FALSE, sizeof(guint64), 1024);

	for (guint64 end_ns = thread_cpu_ns() + spin_ns; thread_cpu_ns() < end_ns;) {
		guint64 last_ns = clock_now_ns();

		for (guint64 pause_ns = last_ns + spin_ns / 8; last_ns < pause_ns;) {
			guint64 gap_ns = clock_now_ns() - last_ns;

			last_ns += gap_ns;
			if (gap_ns > SHORTEST_GAP_NS)
				g_array_append_val(gaps, gap_ns);
		}
	}
	g_array_sort(gaps, longest_first);
	return gaps;
}

typedef struct {
	Timeline *others;
	guint pid;
	guint source;
	guint samples;
} Sorting;

static void count_own_sample(Record *record, void *context)
{
	Sorting *sorting = context;

	if (record->pid == sorting->pid)
		sorting->samples += record->kind == RECORD_SAMPLE &&
				    ((SampleRecord *)record)->source == sorting->source;
	else
		memcpy(timeline_add(sorting->others, *record), record, record->size_bytes);
}

static bool try_event(Program *program, guint source, struct perf_event_attr *attr,
		      Timeline *timeline, double *cost_ns, GError **error)
{
	g_auto(Fd) event = perf_event_open(attr, 0, -1, error);
	g_autoptr(Timeline) records = timeline_create();
	Sorting sorting = { .others = timeline, .pid = getpid(), .source = source };

	if (event < 0 || !program_attach(program, source, event, error))
		return false;

	g_autoptr(GArray) gaps = watch_gaps((guint64)WANTED_SAMPLES * PERIOD_NS);
	fd_clear(&event);
	program_drain(program, records);
	timeline_deliver(records, G_MAXUINT64, count_own_sample, &sorting);
	if (sorting.samples == 0)
		return error_set(error, "the event opens but never fires");

	/* The samples made the longest gaps, bar a few. Their median ignores those. */
	guint middle = sorting.samples / 2;
	*cost_ns =
		middle < gaps->len ? (double)g_array_index(gaps, guint64, middle) : SHORTEST_GAP_NS;
	return true;
}

bool calibration_measure(Program *program, guint source, double clock_hz, Timeline *timeline,
			 Calibration *calibration, GError **error)
{
	bool timer = source == SOURCE_CPU_CLOCK;
	guint64 period = timer ? PERIOD_NS : (guint64)(clock_hz * PERIOD_NS / NS_PER_SECOND);
	struct perf_event_attr attr = perf_event_describe(source, period & ~0xfULL, -1);
	bool works = false;

	if (!program_follow(program, getpid(), false, error))
		return false;
	for (int precise_ip = timer ? 0 : 2; precise_ip >= 0 && !works; precise_ip--) {
		attr.precise_ip = calibration->precise_ip = precise_ip;
		works = try_event(program, source, &attr, timeline, &calibration->cost_ns,
				  precise_ip == 0 ? error : NULL);
	}
	program_unfollow(program, getpid(), false);
	return works;
}
