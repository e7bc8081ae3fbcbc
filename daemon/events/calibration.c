#include "daemon/events/calibration.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/compare.h"
#include "base/error.h"
#include "bpf/records.h"
#include "daemon/events/hybrid.h"
#include "daemon/events/perf_event.h"

#define PERIOD_NS 200000
#define SPIN_NS (48ULL * PERIOD_NS)
/* For a second look: a host may have taken all of the first, or other events the counters. */
#define PATIENT_SPIN_NS (6 * SPIN_NS)
/* Longer than reading the clock twice, and shorter than any interrupt. */
#define SHORTEST_GAP_NS 500

static int longest_first(const void *left, const void *right)
{
	guint64 a = *(const guint64 *)left;
	guint64 b = *(const guint64 *)right;

	return COMPARE(b, a);
}

/* Whether another task has had the CPU since the last call. */
static bool was_preempted(long *switches)
{
	struct rusage usage = { 0 };
	long before = *switches;

	getrusage(RUSAGE_THREAD, &usage);
	*switches = usage.ru_nivcsw;
	return *switches != before;
}

/* Spins, and notes each time that an interrupt took the CPU away. Other tasks' turns are left out:
 * where a small ring holds only a few samples, one could pass for the median. */
static GArray *watch_gaps(guint64 spin_ns)
{
	GArray *gaps = g_array_sized_new(FALSE, FALSE, sizeof(guint64), 1024);
	long switches = 0;

	was_preempted(&switches);
	for (guint64 end_ns = clock_thread_cpu_ns() + spin_ns; clock_thread_cpu_ns() < end_ns;) {
		guint64 last_ns = clock_now_ns();

		for (guint64 pause_ns = last_ns + spin_ns / 8; last_ns < pause_ns;) {
			guint64 gap_ns = clock_now_ns() - last_ns;

			last_ns += gap_ns;
			if (gap_ns <= SHORTEST_GAP_NS)
				continue;
			if (gap_ns < PERIOD_NS || !was_preempted(&switches))
				g_array_append_val(gaps, gap_ns);
			last_ns = clock_now_ns();
		}
	}
	g_array_sort(gaps, longest_first);
	return gaps;
}

static bool try_event(const CalibrationTrial *trial, struct perf_event_attr *attr, guint64 spin_ns,
		      double *cost_ns, GError **error)
{
	g_auto(Fd) event = perf_event_open(attr, 0, -1, error);

	if (event < 0 || !trial->begin(event, trial->context, error))
		return false;

	g_autoptr(GArray) gaps = watch_gaps(spin_ns);
	ioctl(event, PERF_EVENT_IOC_DISABLE, 0);

	guint samples = trial->end(trial->context);
	if (samples == 0)
		return error_set(error, "the event opens but never fires");
	/* The samples made the longest gaps, bar a few. Their median ignores those. */
	guint middle = samples / 2;
	*cost_ns =
		middle < gaps->len ? (double)g_array_index(gaps, guint64, middle) : SHORTEST_GAP_NS;
	return true;
}

static bool measure_here(const CalibrationTrial *trial, Calibration *calibration, GError **error)
{
	bool timer = trial->source == SOURCE_CPU_CLOCK;
	guint64 period = timer ? PERIOD_NS : (guint64)(trial->clock_hz * PERIOD_NS / NS_PER_SECOND);
	struct perf_event_attr attr =
		perf_event_describe(trial->source, period & ~0xfULL, sched_getcpu());
	bool works = false;

	if (trial->describe)
		trial->describe(&attr, trial->context);
	for (int precise_ip = timer ? 0 : MAX_PRECISE_IP; precise_ip >= 0 && !works; precise_ip--) {
		calibration->precise_ip = precise_ip;
		perf_event_set_precision(&attr, precise_ip);
		works = try_event(trial, &attr, SPIN_NS, &calibration->cost_ns, NULL) ||
			try_event(trial, &attr, PATIENT_SPIN_NS, &calibration->cost_ns,
				  precise_ip == 0 ? error : NULL);
	}
	return works;
}

typedef struct {
	const CalibrationTrial *trial;
	Calibration worst;
	GError *failure;
} Survey;

static void survey_cores(void *context)
{
	Survey *survey = context;
	Calibration here = { 0 };

	if (survey->failure || !measure_here(survey->trial, &here, &survey->failure))
		return;
	survey->worst.cost_ns = MAX(survey->worst.cost_ns, here.cost_ns);
	survey->worst.precise_ip = MIN(survey->worst.precise_ip, here.precise_ip);
}

/* An event of one kind of core is silent on the other, and either PMU may be the one that fails. */
bool calibration_measure(const CalibrationTrial *trial, Calibration *calibration, GError **error)
{
	Survey survey = { trial, { .precise_ip = MAX_PRECISE_IP }, NULL };
	bool visited = hybrid_visit(false, survey_cores, &survey);

	if (!hybrid_visit(true, survey_cores, &survey) && !visited)
		survey_cores(&survey);
	*calibration = survey.worst;
	if (survey.failure)
		g_propagate_error(error, survey.failure);
	return !survey.failure;
}
