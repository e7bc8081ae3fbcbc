#include "daemon/events/sampler.h"

#include "base/clock.h"
#include "base/error.h"
#include "daemon/events/hybrid.h"
#include "daemon/events/perf_event.h"
#include "daemon/machine.h"

#define TICK_US 500000
#define HURRIED_TICK_US 100000
/* The rest of the budget is for perfd's own processes, and for breakpoints. */
#define SAMPLES_SHARE_OF_BUDGET (2.0 / 3)
/* Instructions are sampled as often as cycles in code that runs this many a cycle. */
#define REFERENCE_IPC 3

typedef struct {
	bool tried;
	GError *failure;
	Calibration calibration;
} Source;

struct Sampler {
	void (*on_drained)(void *context);
	void *context;
	Way *way;
	GError *bpf_failure;
	double clock_hz;
	double efficiency_clock_hz;
	Source sources[SOURCE_COUNT];
	guint subscriber_count;
	GSource *ticker; /* While there are subscribers. */
	gint64 ticked_us;
};

void sampler_drain(Sampler *sampler)
{
	sampler->way->drain(sampler->way);
	sampler->on_drained(sampler->context);
}

static gboolean on_filling(void *sampler)
{
	sampler_drain(sampler);
	return G_SOURCE_CONTINUE;
}

static void measure_clock(void *clock_hz)
{
	*(double *)clock_hz = machine_measure_clock_hz();
}

Sampler *sampler_create(void (*on_drained)(void *context), void *context)
{
	Sampler *sampler = g_new0(Sampler, 1);

	sampler->on_drained = on_drained;
	sampler->context = context;
	sampler->way = cpu_way_create(on_filling, sampler, &sampler->bpf_failure)
			       ?: thread_way_create(on_filling, sampler);
	if (!hybrid_visit(false, measure_clock, &sampler->clock_hz))
		measure_clock(&sampler->clock_hz);
	hybrid_visit(true, measure_clock, &sampler->efficiency_clock_hz);
	return sampler;
}

void sampler_destroy(Sampler *sampler)
{
	for (guint source = 0; source < SOURCE_COUNT; source++)
		g_clear_error(&sampler->sources[source].failure);
	g_clear_error(&sampler->bpf_failure);
	sampler->way->destroy(sampler->way);
	g_free(sampler);
}

static bool source_works(Sampler *sampler, guint index)
{
	Source *source = &sampler->sources[index];

	if (!source->tried)
		sampler->way->calibrate(sampler->way, index, sampler->clock_hz,
					&source->calibration, &source->failure);
	source->tried = true;
	return !source->failure;
}

static bool choose_source(Sampler *sampler, TimeChoice choice, guint32 *source, GError **error)
{
	bool cycles = choice != TIME_BY_CPU_CLOCK && source_works(sampler, SOURCE_CYCLES);

	*source = cycles ? SOURCE_CYCLES : SOURCE_CPU_CLOCK;
	if (!source_works(sampler, *source)) {
		/* An administrator may put it right while we run. */
		g_propagate_prefixed_error(error,
					   g_steal_pointer(&sampler->sources[*source].failure),
					   "cannot sample: ");
		sampler->sources[*source].tried = false;
		return false;
	}
	return cycles || choice != TIME_BY_CYCLES ||
	       error_set(error,
			 "cannot sample cycles, since this machine offers no PMU (%s); "
			 "use --event cpu-clock",
			 sampler->sources[SOURCE_CYCLES].failure->message);
}

static double choose_rate_hz(const Sampler *sampler, const SamplingWish *wish,
			     double period_cost_ns)
{
	double affordable_hz = (double)(guint64)(wish->budget * SAMPLES_SHARE_OF_BUDGET *
						 NS_PER_SECOND / period_cost_ns);
	double wanted_hz = wish->frequency_hz > 0
				   ? wish->frequency_hz
				   : CLAMP(affordable_hz, 1, sampler->way->rate_limit_hz);
	double limit_hz = perf_event_rate_limit_hz();

	return MIN(wanted_hz, limit_hz);
}

bool sampler_plan(Sampler *sampler, const SamplingWish *wish, Subscriber *subscriber,
		  GError **error)
{
	Sampling *sampling = &subscriber->sampling;

	*subscriber = (Subscriber){ .with_stacks = !wish->without_stacks };
	if (!choose_source(sampler, wish->time_choice, &sampling->source, error))
		return false;

	Calibration *time = &subscriber->calibrations[sampling->source];
	Calibration *instructions = &subscriber->calibrations[SOURCE_INSTRUCTIONS];
	*time = sampler->sources[sampling->source].calibration;
	if (sampling->source == SOURCE_CYCLES && source_works(sampler, SOURCE_INSTRUCTIONS))
		*instructions = sampler->sources[SOURCE_INSTRUCTIONS].calibration;

	double echoes = sampling->source == SOURCE_CPU_CLOCK ? sampler->way->echoes_per_sample : 0;
	double period_cost_ns = time->cost_ns * (1 + echoes) + instructions->cost_ns;
	sampling->rate_hz = choose_rate_hz(sampler, wish, period_cost_ns);

	sampling->sample_cost_ns = time->cost_ns;
	sampling->cost = sampling->rate_hz * period_cost_ns / NS_PER_SECOND;
	sampling->clock_hz = sampler->clock_hz;
	sampling->efficiency_clock_hz = sampler->efficiency_clock_hz;
	if (sampler->bpf_failure)
		g_strlcpy(sampling->why_no_bpf, sampler->bpf_failure->message,
			  sizeof(sampling->why_no_bpf));
	subscriber->periods[SOURCE_CPU_CLOCK] = NS_PER_SECOND / sampling->rate_hz;
	subscriber->periods[SOURCE_CYCLES] = sampler->clock_hz / sampling->rate_hz;
	subscriber->periods[SOURCE_INSTRUCTIONS] =
		REFERENCE_IPC * subscriber->periods[SOURCE_CYCLES];
	return true;
}

static gboolean on_tick(GSource *ticker, G_GNUC_UNUSED GSourceFunc callback, void *context)
{
	Sampler *sampler = context;

	sampler->ticked_us = g_source_get_time(ticker);
	g_source_set_ready_time(ticker, sampler->ticked_us + TICK_US);
	if (sampler->way->tick)
		sampler->way->tick(sampler->way);
	sampler_drain(sampler);
	return G_SOURCE_CONTINUE;
}

void sampler_hurry(Sampler *sampler)
{
	if (sampler->ticker)
		g_source_set_ready_time(sampler->ticker, sampler->ticked_us + HURRIED_TICK_US);
}

static void start_ticking(Sampler *sampler)
{
	static GSourceFuncs functions = { .dispatch = on_tick };

	sampler->ticker = g_source_new(&functions, sizeof(GSource));
	sampler->ticked_us = g_get_monotonic_time();
	g_source_set_callback(sampler->ticker, NULL, sampler, NULL);
	g_source_attach(sampler->ticker, NULL);
	g_source_unref(sampler->ticker);
}

bool sampler_join(Sampler *sampler, Subscriber *subscriber, GError **error)
{
	if (sampler->subscriber_count++ == 0)
		start_ticking(sampler);
	sampler_hurry(sampler);
	return sampler->way->subscribe(sampler->way, subscriber, error);
}

void sampler_leave(Sampler *sampler, Subscriber *subscriber)
{
	sampler->way->unsubscribe(sampler->way, subscriber);
	if (--sampler->subscriber_count == 0)
		g_clear_pointer(&sampler->ticker, g_source_destroy);
}

Way *sampler_way(const Sampler *sampler)
{
	return sampler->way;
}
