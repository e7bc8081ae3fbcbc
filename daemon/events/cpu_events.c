#include "daemon/events/cpu_events.h"

#include <sys/ioctl.h>

#include "daemon/events/perf_event.h"

#define JITTER 0.08
/* A new period discards what a counter had counted towards its next sample. After this many
 * samples that is a quarter of a percent; sooner, a CPU that is mostly idle would lose it all. */
#define SAMPLES_BETWEEN_COUNTER_CHANGES 200

typedef struct {
	guint64 count;
	guint64 enabled_ns;
	guint64 running_ns;
} Reading;

typedef struct {
	Fd event; /* -1 for a CPU that is offline. */
	Reading at_change;
	double scale;
} CpuEvent;

struct CpuEvents {
	Program *program;
	CpuEventsOptions options;
	GArray *by_cpu;
};

static guint64 varied_period(const CpuEvents *events)
{
	double period =
		(double)events->options.period * g_random_double_range(1 - JITTER, 1 + JITTER);

	/* AMD's precise sampling takes only multiples of 16. */
	return (guint64)period & ~0xfULL;
}

static bool add_cpu(CpuEvents *events, int cpu, GError **error)
{
	struct perf_event_attr attr =
		perf_event_describe(events->options.source, varied_period(events), cpu);

	while (events->by_cpu->len <= (guint)cpu)
		g_array_append_vals(events->by_cpu, &(CpuEvent){ .event = -1, .scale = 1 }, 1);

	CpuEvent *own = &g_array_index(events->by_cpu, CpuEvent, cpu);
	perf_event_set_precision(&attr, events->options.precise_ip);
	own->event = perf_event_open(&attr, -1, cpu, error);
	if (own->event >= 0 &&
	    program_attach(events->program, events->options.source, own->event, error))
		return true;
	g_prefix_error(error, "cannot start sampling on CPU %d: ", cpu);
	return false;
}

static void announce_period(const CpuEvents *events)
{
	if (events->options.source == SOURCE_CPU_CLOCK)
		program_set_timer_period(events->program, events->options.period);
}

CpuEvents *cpu_events_create(Program *program, const GArray *cpus, CpuEventsOptions options,
			     GError **error)
{
	CpuEvents *events = g_new0(CpuEvents, 1);

	events->program = program;
	events->options = options;
	events->by_cpu = g_array_new(FALSE, FALSE, sizeof(CpuEvent));
	announce_period(events);
	for (guint i = 0; i < cpus->len; i++) {
		if (!add_cpu(events, g_array_index(cpus, int, i), error)) {
			cpu_events_destroy(events);
			return NULL;
		}
	}
	return events;
}

void cpu_events_destroy(CpuEvents *events)
{
	for (guint cpu = 0; cpu < events->by_cpu->len; cpu++)
		fd_clear(&g_array_index(events->by_cpu, CpuEvent, cpu).event);
	g_array_unref(events->by_cpu);
	g_free(events);
}

/* Whether a counter has counted enough to be given a new period. If so, updates its scale. */
static bool counter_is_due(const CpuEvents *events, CpuEvent *own)
{
	Reading now;

	if (read(own->event, &now, sizeof(now)) != sizeof(now) ||
	    now.count - own->at_change.count <
		    SAMPLES_BETWEEN_COUNTER_CHANGES * events->options.period)
		return false;
	own->scale = (double)(now.enabled_ns - own->at_change.enabled_ns) /
		     (double)MAX(now.running_ns - own->at_change.running_ns, 1);
	own->at_change = now;
	return true;
}

static void change_periods(CpuEvents *events, bool only_due)
{
	for (guint cpu = 0; cpu < events->by_cpu->len; cpu++) {
		CpuEvent *own = &g_array_index(events->by_cpu, CpuEvent, cpu);
		guint64 period = varied_period(events);

		if (own->event >= 0 && (!only_due || counter_is_due(events, own)))
			ioctl(own->event, PERF_EVENT_IOC_PERIOD, &period);
	}
}

void cpu_events_set_period(CpuEvents *events, guint64 period)
{
	if (period == events->options.period)
		return;
	events->options.period = period;
	change_periods(events, false);
	announce_period(events);
}

void cpu_events_jitter(CpuEvents *events)
{
	bool timer = events->options.source == SOURCE_CPU_CLOCK;
	/* A new period restarts the timer, so a slow one must be left time to fire. */
	double chance = timer ? 2e6 / (double)events->options.period : 1;

	if (g_random_double() < chance)
		change_periods(events, !timer);
}

double cpu_events_scale(const CpuEvents *events, guint cpu)
{
	return cpu < events->by_cpu->len ? g_array_index(events->by_cpu, CpuEvent, cpu).scale : 1;
}
