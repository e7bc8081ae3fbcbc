#include "daemon/events/cpu_events.h"

#include <math.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/spread.h"
#include "daemon/events/duty.h"
#include "daemon/events/hybrid.h"
#include "daemon/events/perf_record.h"

#define JITTER 0.08
#define LEAST_DETUNING 0.01
/* How far the echo has fallen behind its timer by the time that both are restarted: from so many
 * times a sample's cost, within which a pair shows nothing, to a multiple of that. */
#define LEAST_ECHO_LAG_COSTS 3.5
#define LEAST_ECHO_LAG_NS 25e3
#define ECHO_LAG_RANGE 8
/* A new period restarts a timer, so a slow one must be left time to fire. */
#define LEAST_NS_BETWEEN_TIMER_CHANGES (NS_PER_SECOND * 45 / 100)
#define SAMPLES_BETWEEN_TIMER_CHANGES 200
/* A new period discards what a counter had counted towards its next sample. After this many
 * samples that is a quarter of a percent; sooner, a CPU that is mostly idle would lose it all. */
#define SAMPLES_BETWEEN_COUNTER_CHANGES 200

/* A counter is a single event. Two timers share the rate and beat against each other, so that the
 * time between samples takes every value. The echo follows every other tick of the second by some
 * microseconds. Such close pairs time a loop of short runs. */
enum {
	FIRST,
	SECOND_TIMER,
	ECHO,
	MOST_EVENTS
};

typedef struct {
	guint count; /* 0 for a CPU that is offline. */
	Fd fds[MOST_EVENTS];
	guint64 id;
	bool is_efficiency_core;
	guint64 count_at_change;
	Duty duty;
} CpuEvent;

struct CpuEvents {
	Program *program;
	CpuEventsOptions options;
	GArray *by_cpu;
	guint64 timers_changed_ns;
	double lag_place; /* In that range, from 0 to 1. */
};

static guint64 time_between_timer_changes_ns(const CpuEvents *events)
{
	return MAX(LEAST_NS_BETWEEN_TIMER_CHANGES,
		   SAMPLES_BETWEEN_TIMER_CHANGES * events->options.period);
}

/* Returns the number of events. */
static guint vary_periods(const CpuEvents *events, guint64 *periods)
{
	double usual = (double)events->options.period;

	if (events->options.source != SOURCE_CPU_CLOCK) {
		/* AMD's precise sampling takes only multiples of 16. */
		periods[FIRST] =
			(guint64)(usual * g_random_double_range(1 - JITTER, 1 + JITTER)) & ~0xfULL;
		return 1;
	}
	periods[FIRST] = (guint64)(2 * usual * (1 - g_random_double_range(LEAST_DETUNING, JITTER)));
	periods[SECOND_TIMER] =
		(guint64)(2 * usual * (1 + g_random_double_range(LEAST_DETUNING, JITTER)));
	periods[ECHO] = 2 * periods[SECOND_TIMER];

	double lag_ns = MAX(LEAST_ECHO_LAG_COSTS * events->options.cost_ns, LEAST_ECHO_LAG_NS) *
			pow(ECHO_LAG_RANGE, events->lag_place);
	periods[ECHO] += (guint64)(lag_ns * (double)periods[ECHO] /
				   (double)time_between_timer_changes_ns(events));
	return ECHOES_PER_SAMPLE > 0 ? MOST_EVENTS : ECHO;
}

static bool open_event(CpuEvents *events, guint index, int cpu, guint64 period, GError **error)
{
	CpuEvent *own = &g_array_index(events->by_cpu, CpuEvent, cpu);
	struct perf_event_attr attr = perf_event_describe(events->options.source, period, cpu);

	perf_event_set_precision(&attr, events->options.precise_ip);
	perf_record_ask_for_stamps(&attr);

	Fd event = perf_event_open(&attr, -1, cpu, error);
	if (event < 0)
		return false;
	own->fds[own->count] = event;
	if (own->count++ == ECHO)
		return program_attach_echo(events->program, event, error);
	return ring_set_receive(events->options.side_band, index, event, error) &&
	       program_attach(events->program, events->options.source, event, error);
}

static bool add_cpu(CpuEvents *events, guint index, int cpu, GError **error)
{
	guint64 periods[MOST_EVENTS];
	guint count = vary_periods(events, periods);

	g_array_set_size(events->by_cpu, MAX(events->by_cpu->len, (guint)cpu + 1));

	CpuEvent *own = &g_array_index(events->by_cpu, CpuEvent, cpu);
	own->is_efficiency_core = hybrid_is_efficiency_core(cpu);
	for (guint i = 0; i < count; i++) {
		if (!open_event(events, index, cpu, periods[i], error)) {
			g_prefix_error(error, "cannot start sampling on CPU %d: ", cpu);
			return false;
		}
	}
	ioctl(own->fds[FIRST], PERF_EVENT_IOC_ID, &own->id);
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
	events->lag_place = g_random_double();
	events->by_cpu = g_array_new(FALSE, TRUE, sizeof(CpuEvent));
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
		CpuEvent *own = &g_array_index(events->by_cpu, CpuEvent, cpu);

		while (own->count > 0)
			fd_clear(&own->fds[--own->count]);
	}
	g_array_unref(events->by_cpu);
	g_free(events);
}

static void change_period(const CpuEvents *events, const CpuEvent *own)
{
	guint64 periods[MOST_EVENTS];

	vary_periods(events, periods);
	for (guint i = 0; i < own->count; i++)
		ioctl(own->fds[i], PERF_EVENT_IOC_PERIOD, &periods[i]);
}

static void change_periods(CpuEvents *events)
{
	events->lag_place = spread_next(events->lag_place);
	for (guint cpu = 0; cpu < events->by_cpu->len; cpu++)
		change_period(events, &g_array_index(events->by_cpu, CpuEvent, cpu));
	events->timers_changed_ns = clock_now_ns();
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

	if (own->count == 0 || !perf_event_read(own->fds[FIRST], &now))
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
	if (clock_now_ns() - events->timers_changed_ns >= time_between_timer_changes_ns(events))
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
