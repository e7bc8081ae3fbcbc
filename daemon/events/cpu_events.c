#include "daemon/events/cpu_events.h"

#include <sys/ioctl.h>

#include "daemon/events/duty.h"
#include "daemon/events/hybrid.h"
#include "daemon/events/perf_record.h"

#define JITTER 0.08
/* Two timers share the rate, one faster than the other by at least twice this. They beat, so that
 * some samples come close enough together to time a loop of short runs. */
#define TIMERS 2
#define LEAST_DETUNING 0.01
/* A new period discards what a counter had counted towards its next sample. After this many
 * samples that is a quarter of a percent; sooner, a CPU that is mostly idle would lose it all. */
#define SAMPLES_BETWEEN_COUNTER_CHANGES 200

typedef struct {
	Fd event;	 /* -1 for a CPU that is offline. */
	Fd second_timer; /* Or -1. */
	guint64 id;
	bool is_efficiency_core;
	guint64 count_at_change;
	Duty duty;
} CpuEvent;

struct CpuEvents {
	Program *program;
	CpuEventsOptions options;
	GArray *by_cpu;
};

/* `which` is 1 for a second timer, and otherwise 0. */
static guint64 varied_period(const CpuEvents *events, guint which)
{
	double factor = g_random_double_range(1 - JITTER, 1 + JITTER);

	if (events->options.source == SOURCE_CPU_CLOCK)
		factor = TIMERS *
			 (1 + (which ? 1 : -1) * g_random_double_range(LEAST_DETUNING, JITTER));
	/* AMD's precise sampling takes only multiples of 16. */
	return (guint64)((double)events->options.period * factor) & ~0xfULL;
}

/* Leaves the event for the caller to close, even if it fails. */
static bool open_event(CpuEvents *events, guint index, int cpu, guint which, Fd *event,
		       GError **error)
{
	struct perf_event_attr attr =
		perf_event_describe(events->options.source, varied_period(events, which), cpu);

	perf_event_set_precision(&attr, events->options.precise_ip);
	perf_record_ask_for_stamps(&attr);
	*event = perf_event_open(&attr, -1, cpu, error);
	return *event >= 0 && ring_set_receive(events->options.side_band, index, *event, error) &&
	       program_attach(events->program, events->options.source, *event, error);
}

static bool add_cpu(CpuEvents *events, guint index, int cpu, GError **error)
{
	while (events->by_cpu->len <= (guint)cpu)
		g_array_append_vals(events->by_cpu, &(CpuEvent){ .event = -1, .second_timer = -1 },
				    1);

	CpuEvent *own = &g_array_index(events->by_cpu, CpuEvent, cpu);
	own->is_efficiency_core = hybrid_is_efficiency_core(cpu);
	if (!open_event(events, index, cpu, 0, &own->event, error) ||
	    (events->options.source == SOURCE_CPU_CLOCK &&
	     !open_event(events, index, cpu, 1, &own->second_timer, error))) {
		g_prefix_error(error, "cannot start sampling on CPU %d: ", cpu);
		return false;
	}
	ioctl(own->event, PERF_EVENT_IOC_ID, &own->id);
	return true;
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
		if (!add_cpu(events, i, g_array_index(cpus, int, i), error)) {
			cpu_events_destroy(events);
			return NULL;
		}
	}
	return events;
}

void cpu_events_destroy(CpuEvents *events)
{
	for (guint cpu = 0; cpu < events->by_cpu->len; cpu++) {
		fd_clear(&g_array_index(events->by_cpu, CpuEvent, cpu).event);
		fd_clear(&g_array_index(events->by_cpu, CpuEvent, cpu).second_timer);
	}
	g_array_unref(events->by_cpu);
	g_free(events);
}

static void change_period(const CpuEvents *events, CpuEvent *own)
{
	ioctl(own->event, PERF_EVENT_IOC_PERIOD, &(guint64){ varied_period(events, 0) });
	if (own->second_timer >= 0)
		ioctl(own->second_timer, PERF_EVENT_IOC_PERIOD,
		      &(guint64){ varied_period(events, 1) });
}

static void change_periods(CpuEvents *events)
{
	for (guint cpu = 0; cpu < events->by_cpu->len; cpu++)
		if (g_array_index(events->by_cpu, CpuEvent, cpu).event >= 0)
			change_period(events, &g_array_index(events->by_cpu, CpuEvent, cpu));
}

void cpu_events_set_period(CpuEvents *events, guint64 period)
{
	if (period == events->options.period)
		return;
	events->options.period = period;
	change_periods(events);
	announce_period(events);
}

static void tend_counter(const CpuEvents *events, CpuEvent *own, Timeline *timeline)
{
	PerfReading now;

	if (own->event < 0 || !perf_event_read(own->event, &now))
		return;
	duty_update(&own->duty, now, timeline);
	if (now.count - own->count_at_change <
	    SAMPLES_BETWEEN_COUNTER_CHANGES * events->options.period)
		return;
	own->count_at_change = now.count;
	change_period(events, own);
}

void cpu_events_tick(CpuEvents *events, Timeline *timeline)
{
	if (events->options.source != SOURCE_CPU_CLOCK) {
		for (guint cpu = 0; cpu < events->by_cpu->len; cpu++)
			tend_counter(events, &g_array_index(events->by_cpu, CpuEvent, cpu),
				     timeline);
		return;
	}
	/* A new period restarts the timer, so a slow one must be left time to fire. */
	if (g_random_double() < 2e6 / (double)events->options.period)
		change_periods(events);
}

void cpu_events_take_record(CpuEvents *events, const struct perf_event_header *record)
{
	if (record->type != PERF_RECORD_THROTTLE && record->type != PERF_RECORD_UNTHROTTLE)
		return;
	for (guint cpu = 0; cpu < events->by_cpu->len; cpu++) {
		CpuEvent *own = &g_array_index(events->by_cpu, CpuEvent, cpu);

		if (own->id == perf_record_stamp(record).event_id)
			duty_take_record(&own->duty, record);
	}
}

/* A timer's duty is never updated: its samples are weighted by the time between them. */
void cpu_events_finish_sample(const CpuEvents *events, SampleRecord *sample)
{
	if (sample->cpu >= events->by_cpu->len)
		return;

	const CpuEvent *own = &g_array_index(events->by_cpu, CpuEvent, sample->cpu);
	sample->on_efficiency_core = own->is_efficiency_core;
	sample_scale_weight(sample, duty_scale(&own->duty));
}
