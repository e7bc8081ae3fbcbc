#include "daemon/events/sampler.h"

#include <glib-unix.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/events/calibration.h"
#include "daemon/events/cpu_events.h"
#include "daemon/events/perf_event.h"
#include "daemon/events/side_band.h"
#include "daemon/machine.h"

#define TICK_MS 100
#define TICKS_BETWEEN_CPU_CHECKS 10
#define MAX_RATE_FOR_BUDGET_HZ 999
/* The rest of the budget is for perfd's own processes, and for breakpoints. */
#define SAMPLES_SHARE_OF_BUDGET (2.0 / 3)
/* Instructions are sampled as often as cycles in code that runs this many a cycle. */
#define REFERENCE_IPC 3

typedef struct {
	bool tried;
	GError *failure;
	Calibration calibration;
	double rate_hz;
	CpuEvents *events;
} Source;

struct Sampler {
	SamplerListener listener;
	Program *program;
	UnwindTables *unwind_tables;
	Timeline *timeline;
	double clock_hz;
	Source sources[SOURCE_COUNT];

	/* While any source is open. */
	GArray *cpus;
	SideBand *side_band;
	guint tick_timer;
	guint wakeup_watch;
	guint ticks;
};

Sampler *sampler_create(SamplerListener listener, GError **error)
{
	Program *program = program_create(error);

	if (!program)
		return NULL;

	Sampler *sampler = g_new0(Sampler, 1);
	sampler->listener = listener;
	sampler->program = program;
	sampler->unwind_tables = unwind_tables_create(program);
	sampler->timeline = timeline_create();
	sampler->clock_hz = machine_measure_clock_hz();
	return sampler;
}

static void close_cpus(Sampler *sampler)
{
	for (guint source = 0; source < SOURCE_COUNT; source++)
		g_clear_pointer(&sampler->sources[source].events, cpu_events_destroy);
	g_clear_pointer(&sampler->side_band, side_band_destroy);
	g_clear_pointer(&sampler->cpus, g_array_unref);
}

static void stop(Sampler *sampler)
{
	close_cpus(sampler);
	program_stop_tracing(sampler->program);
	g_clear_handle_id(&sampler->tick_timer, g_source_remove);
	g_clear_handle_id(&sampler->wakeup_watch, g_source_remove);
}

void sampler_destroy(Sampler *sampler)
{
	stop(sampler);
	for (guint source = 0; source < SOURCE_COUNT; source++)
		g_clear_error(&sampler->sources[source].failure);
	timeline_destroy(sampler->timeline);
	unwind_tables_destroy(sampler->unwind_tables);
	program_destroy(sampler->program);
	g_free(sampler);
}

static bool source_works(Sampler *sampler, guint index)
{
	Source *source = &sampler->sources[index];

	if (!source->tried)
		calibration_measure(sampler->program, index, sampler->clock_hz, sampler->timeline,
				    &source->calibration, &source->failure);
	source->tried = true;
	return !source->failure;
}

static bool choose_source(Sampler *sampler, TimeChoice choice, guint32 *source, GError **error)
{
	bool cycles = choice != TIME_BY_CPU_CLOCK && source_works(sampler, SOURCE_CYCLES);

	*source = cycles ? SOURCE_CYCLES : SOURCE_CPU_CLOCK;
	if (!cycles && choice == TIME_BY_CYCLES)
		return error_set(error,
				 "cannot sample cycles, since this machine offers no PMU (%s); "
				 "use --event cpu-clock",
				 sampler->sources[SOURCE_CYCLES].failure->message);
	return source_works(sampler, *source) ||
	       error_set(error, "cannot sample cpu-clock: %s",
			 sampler->sources[*source].failure->message);
}

bool sampler_plan(Sampler *sampler, const SamplingWish *wish, Sampling *sampling, GError **error)
{
	*sampling = (Sampling){ .clock_hz = sampler->clock_hz };
	if (!choose_source(sampler, wish->time_choice, &sampling->source, error))
		return false;

	const Calibration *time = &sampler->sources[sampling->source].calibration;
	double period_cost_ns = time->cost_ns;
	if (sampling->source == SOURCE_CYCLES && source_works(sampler, SOURCE_INSTRUCTIONS))
		period_cost_ns += sampler->sources[SOURCE_INSTRUCTIONS].calibration.cost_ns;

	guint64 affordable_hz =
		(guint64)(wish->budget * SAMPLES_SHARE_OF_BUDGET * NS_PER_SECOND / period_cost_ns);
	double wanted_hz = wish->frequency_hz > 0
				   ? wish->frequency_hz
				   : (double)CLAMP(affordable_hz, 1, MAX_RATE_FOR_BUDGET_HZ);
	double limit_hz = perf_event_rate_limit_hz();

	sampling->rate_hz = MIN(wanted_hz, limit_hz);
	sampling->precise = time->precise_ip >= 2;
	sampling->sample_cost_ns = time->cost_ns;
	sampling->cost = sampling->rate_hz * period_cost_ns / NS_PER_SECOND;
	return true;
}

static void hand_on(Record *record, void *context)
{
	Sampler *sampler = context;

	if (record->kind == RECORD_SAMPLE) {
		SampleRecord *sample = (SampleRecord *)record;
		const CpuEvents *events = sampler->sources[sample->source].events;

		if (!events)
			return;
		sample->weight =
			(guint64)((double)sample->weight * cpu_events_scale(events, sample->cpu));
	}
	sampler->listener.on_record(record, sampler->listener.context);
}

void sampler_drain(Sampler *sampler)
{
	guint64 now_ns = clock_now_ns();

	program_drain(sampler->program, sampler->timeline);
	if (sampler->side_band)
		side_band_drain(sampler->side_band, sampler->timeline);
	timeline_deliver(sampler->timeline, now_ns, hand_on, sampler);
	sampler->listener.on_drained(sampler->listener.context);
}

static gboolean on_filling(void *sampler)
{
	sampler_drain(sampler);
	return G_SOURCE_CONTINUE;
}

static gboolean on_wakeup(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition, void *sampler)
{
	return on_filling(sampler);
}

static guint64 period_of(const Sampler *sampler, guint source)
{
	double per_second[SOURCE_COUNT] = {
		[SOURCE_CPU_CLOCK] = NS_PER_SECOND,
		[SOURCE_CYCLES] = sampler->clock_hz,
		[SOURCE_INSTRUCTIONS] = sampler->clock_hz * REFERENCE_IPC,
	};

	return (guint64)(per_second[source] / sampler->sources[source].rate_hz);
}

static bool apply_rate(Sampler *sampler, guint index, GError **error)
{
	Source *source = &sampler->sources[index];

	if (source->rate_hz == 0) {
		g_clear_pointer(&source->events, cpu_events_destroy);
	} else if (source->events) {
		cpu_events_set_period(source->events, period_of(sampler, index));
	} else {
		CpuEventsOptions options = { index, source->calibration.precise_ip,
					     period_of(sampler, index) };

		source->events = cpu_events_create(sampler->program, sampler->cpus, options, error);
		return source->events != NULL;
	}
	return true;
}

static bool open_cpus(Sampler *sampler, GError **error)
{
	if (!sampler->cpus)
		sampler->cpus = machine_online_cpus();
	if (sampler->cpus->len == 0)
		return error_set(error, "cannot list the online CPUs; mount /sys");
	if (!sampler->side_band)
		sampler->side_band = side_band_create(sampler->cpus, on_filling, sampler, error);
	if (!sampler->side_band)
		return false;
	for (guint source = 0; source < SOURCE_COUNT; source++)
		if (!apply_rate(sampler, source, error))
			return false;
	return true;
}

/* The events of a CPU that went offline do not come back with it. */
static void follow_hotplug(Sampler *sampler)
{
	g_autoptr(GArray) online = machine_online_cpus();

	if (sampler->cpus && online->len == sampler->cpus->len &&
	    memcmp(online->data, sampler->cpus->data, online->len * sizeof(int)) == 0)
		return;
	close_cpus(sampler);
	if (!open_cpus(sampler, NULL))
		close_cpus(sampler);
	timeline_add(sampler->timeline, (Record){ RECORD_GAP, .time_ns = clock_now_ns() });
}

static gboolean on_tick(void *context)
{
	Sampler *sampler = context;

	sampler_drain(sampler);
	for (guint source = 0; source < SOURCE_COUNT; source++)
		if (sampler->sources[source].events)
			cpu_events_jitter(sampler->sources[source].events);
	if (++sampler->ticks % TICKS_BETWEEN_CPU_CHECKS == 0)
		follow_hotplug(sampler);
	return G_SOURCE_CONTINUE;
}

bool sampler_set_rates(Sampler *sampler, const double rates_hz[SOURCE_COUNT], GError **error)
{
	Source *instructions = &sampler->sources[SOURCE_INSTRUCTIONS];

	sampler->sources[SOURCE_CPU_CLOCK].rate_hz = rates_hz[SOURCE_CPU_CLOCK];
	sampler->sources[SOURCE_CYCLES].rate_hz = rates_hz[SOURCE_CYCLES];
	instructions->rate_hz = instructions->failure ? 0 : rates_hz[SOURCE_CYCLES];
	if (rates_hz[SOURCE_CPU_CLOCK] == 0 && rates_hz[SOURCE_CYCLES] == 0) {
		stop(sampler);
		return true;
	}
	if (!sampler->tick_timer) {
		if (!program_start_tracing(sampler->program, error))
			return false;
		sampler->tick_timer = g_timeout_add(TICK_MS, on_tick, sampler);
		sampler->wakeup_watch = g_unix_fd_add(program_wakeup_fd(sampler->program), G_IO_IN,
						      on_wakeup, sampler);
	}
	return open_cpus(sampler, error);
}

double sampler_rate_hz(const Sampler *sampler, guint source)
{
	return sampler->sources[source].rate_hz;
}

Program *sampler_program(Sampler *sampler)
{
	return sampler->program;
}

UnwindTables *sampler_unwind_tables(Sampler *sampler)
{
	return sampler->unwind_tables;
}
