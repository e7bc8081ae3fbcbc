/* daemon/events/cpu_way.c
 *
 * Sampling with the BPF program, on events that all subscribers share, so that their costs do not
 * add up. The events run at the highest rate that any asks for; the others take a random part.
 */
#include <glib-unix.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/events/cpu_events.h"
#include "daemon/events/perf_event.h"
#include "daemon/events/perf_record.h"
#include "daemon/events/ring_set.h"
#include "daemon/events/way.h"
#include "daemon/machine.h"

#define SIDE_BAND_BYTES (256 << 10)
#define MACHINE_CHECK_NS NS_PER_SECOND

typedef struct {
	Way way;
	GSourceFunc on_filling;
	void *context;
	Timeline *timeline;
	GPtrArray *subscribers;
	/* During a drain: by pid, the subscribers that wanted its last sample. With a session for
	 * each rank, offering every sample to all would cost the square of the CPUs. */
	GHashTable *audiences;

	/* While there are subscribers. */
	GArray *cpus;
	RingSet *side_band;
	CpuEvents *events[SOURCE_COUNT];
	double periods[SOURCE_COUNT];
	guint wakeup_watch;
	guint64 machine_checked_ns;
} CpuWay;

static void close_cpus(CpuWay *self)
{
	for (guint source = 0; source < SOURCE_COUNT; source++)
		g_clear_pointer(&self->events[source], cpu_events_destroy);
	g_clear_pointer(&self->side_band, ring_set_destroy);
	g_clear_pointer(&self->cpus, g_array_unref);
}

static bool open_source(CpuWay *self, guint source, GError **error)
{
	CpuEventsOptions options = { .source = source,
				     .period = G_MAXUINT64,
				     .side_band = self->side_band };
	double limit_hz = perf_event_rate_limit_hz();

	for (guint i = 0; i < self->subscribers->len; i++) {
		const Subscriber *subscriber = self->subscribers->pdata[i];
		/* The kernel lowers its limit by itself, and throttles an event that is over it. */
		double slowdown = MAX(subscriber->sampling.rate_hz / limit_hz, 1);

		if (subscriber->calibrations[source].cost_ns > 0) {
			options.precise_ip = subscriber->calibrations[source].precise_ip;
			options.cost_ns = subscriber->calibrations[source].cost_ns;
			options.period = MIN(options.period,
					     (guint64)(subscriber->periods[source] * slowdown));
		}
	}
	self->periods[source] = (double)options.period;
	if (options.period == G_MAXUINT64)
		g_clear_pointer(&self->events[source], cpu_events_destroy);
	else if (self->events[source])
		cpu_events_set_period(self->events[source], options.period);
	else
		return (self->events[source] = cpu_events_create(self->way.program, self->cpus,
								 options, error)) != NULL;
	return true;
}

static bool open_cpus(CpuWay *self, GError **error)
{
	RingSetOptions options = { true, SIDE_BAND_BYTES, self->on_filling, self->context };

	if (!self->cpus)
		self->cpus = machine_online_cpus();
	if (self->cpus->len == 0)
		return error_set(error, "cannot list the online CPUs; mount /sys");
	if (!self->side_band && !(self->side_band = ring_set_create(self->cpus, options, error)))
		return false;
	for (guint source = 0; source < SOURCE_COUNT; source++)
		if (!open_source(self, source, error))
			return false;
	return true;
}

static gboolean on_wakeup(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition, void *context)
{
	const CpuWay *self = context;

	self->on_filling(self->context);
	return G_SOURCE_CONTINUE;
}

static bool subscribe(Way *way, Subscriber *subscriber, GError **error)
{
	CpuWay *self = (CpuWay *)way;

	g_ptr_array_add(self->subscribers, subscriber);
	if (!self->wakeup_watch) {
		if (!program_start_tracing(way->program, error))
			return false;
		self->wakeup_watch =
			g_unix_fd_add(program_wakeup_fd(way->program), G_IO_IN, on_wakeup, self);
	}
	return open_cpus(self, error);
}

static void unsubscribe(Way *way, Subscriber *subscriber)
{
	CpuWay *self = (CpuWay *)way;

	g_ptr_array_remove(self->subscribers, subscriber);
	if (self->subscribers->len > 0) {
		open_cpus(self, NULL);
		return;
	}
	close_cpus(self);
	program_stop_tracing(way->program);
	g_clear_handle_id(&self->wakeup_watch, g_source_remove);
}

static bool follow(Way *way, Subscriber *subscriber, guint pid, GError **error)
{
	return program_follow(way->program, pid, subscriber->with_stacks, error);
}

static Shortfall settle(Way *way, G_GNUC_UNUSED Subscriber *subscriber, guint pid)
{
	Shortfall shortfall = { .lost = program_lost_samples(way->program, pid) };

	program_unfollow(way->program, pid, true);
	return shortfall;
}

/* A sample that is not kept is still shown, with no weight, to learn whether it is wanted. */
static Interest offer_sample(const CpuWay *self, const Subscriber *subscriber, SampleRecord *sample)
{
	SampleRecord before = *sample;
	double part = subscriber->calibrations[sample->source].cost_ns > 0
			      ? self->periods[sample->source] /
					(double)(guint64)subscriber->periods[sample->source]
			      : 0;

	if (part < 1) {
		sample->lost = (guint32)(sample->lost * part + g_random_double());
		if (g_random_double() < part)
			sample_scale_weight(sample, 1 / part);
		else
			sample->weight = 0;
	}

	Interest interest = subscriber->on_record(&sample->header, subscriber->context);
	*sample = before;
	return interest;
}

static Interest hand_on_sample(CpuWay *self, SampleRecord *sample)
{
	void *pid = GUINT_TO_POINTER(sample->header.pid);
	GPtrArray *audience = g_hash_table_lookup(self->audiences, pid);
	Interest most = WANTS_NOTHING;

	if (!audience) {
		audience = g_ptr_array_copy(self->subscribers, NULL, NULL);
		g_hash_table_insert(self->audiences, pid, audience);
	}
	for (guint i = audience->len; i-- > 0;) {
		Interest own = offer_sample(self, audience->pdata[i], sample);

		if (own == WANTS_NOTHING)
			g_ptr_array_remove_index_fast(audience, i);
		most = MAX(most, own);
	}
	return most;
}

static Interest hand_on_other(CpuWay *self, Record *record)
{
	Interest most = WANTS_NOTHING;

	g_hash_table_remove(self->audiences, GUINT_TO_POINTER(record->pid));
	for (guint i = 0; i < self->subscribers->len; i++) {
		const Subscriber *subscriber = self->subscribers->pdata[i];
		Interest own = subscriber->on_record(record, subscriber->context);

		most = MAX(most, own);
	}
	return most;
}

static void hand_on(Record *record, void *context)
{
	CpuWay *self = context;
	SampleRecord *sample = record->kind == RECORD_SAMPLE ? (SampleRecord *)record : NULL;

	if (sample && !self->events[sample->source])
		return;
	if (sample)
		cpu_events_finish_sample(self->events[sample->source], sample);

	Interest most = sample ? hand_on_sample(self, sample) : hand_on_other(self, record);

	/* A process whose sessions have ended is let go when it is next heard of. */
	if (most == WANTS_NOTHING && record->kind < RECORD_FIRST_OF_DAEMON)
		program_unfollow(self->way.program, record->pid, false);
	else if (most == WANTS_SAMPLES && sample && sample->stack_end != STACK_NOT_TAKEN)
		program_stop_stacks(self->way.program, record->pid);
}

static void add_side_band(const struct perf_event_header *record, void *context)
{
	CpuWay *self = context;

	perf_record_add_side_band(record, self->timeline);
	for (guint source = 0; source < SOURCE_COUNT; source++)
		if (self->events[source])
			cpu_events_take_record(self->events[source], record);
}

static void drain_side_band(CpuWay *self, guint64 now_ns)
{
	if (self->side_band && ring_set_drain(self->side_band, add_side_band, self))
		timeline_add(self->timeline, (Record){ RECORD_GAP, .time_ns = now_ns });
}

static void drain(Way *way)
{
	CpuWay *self = (CpuWay *)way;
	guint64 now_ns = clock_now_ns();

	program_drain(way->program, self->timeline);
	drain_side_band(self, now_ns);
	timeline_deliver(self->timeline, now_ns, hand_on, self);
	g_hash_table_remove_all(self->audiences);
}

/* The kernel's limit on the rate may have changed, and the events of a CPU that went offline do
 * not come back with it. */
static void follow_machine(CpuWay *self)
{
	g_autoptr(GArray) online = machine_online_cpus();

	if (self->cpus && online->len == self->cpus->len &&
	    memcmp(online->data, self->cpus->data, online->len * sizeof(int)) == 0 &&
	    !ring_set_has_lost_a_cpu(self->side_band) && open_cpus(self, NULL))
		return;
	close_cpus(self);
	if (!open_cpus(self, NULL))
		close_cpus(self);
	timeline_add(self->timeline, (Record){ RECORD_GAP, .time_ns = clock_now_ns() });
}

static void tick(Way *way)
{
	CpuWay *self = (CpuWay *)way;

	drain_side_band(self, clock_now_ns());
	for (guint source = 0; source < SOURCE_COUNT; source++)
		if (self->events[source])
			cpu_events_tick(self->events[source], self->timeline);
	if (clock_now_ns() - self->machine_checked_ns >= MACHINE_CHECK_NS) {
		self->machine_checked_ns = clock_now_ns();
		follow_machine(self);
	}
}

typedef struct {
	CpuWay *way;
	guint source;
	guint samples;
} Trial;

static bool begin_trial(Fd event, void *context, GError **error)
{
	const Trial *trial = context;

	return program_attach(trial->way->way.program, trial->source, event, error);
}

/* The ring may hold records of running sessions too. */
static void count_own_sample(Record *record, void *context)
{
	Trial *trial = context;

	if (record->pid == (guint)getpid())
		trial->samples += record->kind == RECORD_SAMPLE &&
				  ((SampleRecord *)record)->source == trial->source;
	else
		timeline_add_copy(trial->way->timeline, record);
}

static guint end_trial(void *context)
{
	Trial *trial = context;
	g_autoptr(Timeline) records = timeline_create();

	trial->samples = 0;
	program_drain(trial->way->way.program, records);
	timeline_deliver(records, G_MAXUINT64, count_own_sample, trial);
	return trial->samples;
}

static bool calibrate(Way *way, guint source, double clock_hz, Calibration *calibration,
		      GError **error)
{
	Trial trial = { (CpuWay *)way, source, 0 };
	CalibrationTrial steps = { source, clock_hz, NULL, begin_trial, end_trial, &trial };
	bool works = program_follow(way->program, getpid(), false, error) &&
		     calibration_measure(&steps, calibration, error);

	program_unfollow(way->program, getpid(), false);
	return works;
}

static void destroy(Way *way)
{
	CpuWay *self = (CpuWay *)way;

	g_hash_table_unref(self->audiences);
	g_ptr_array_unref(self->subscribers);
	timeline_destroy(self->timeline);
	unwind_tables_destroy(way->unwind_tables);
	program_destroy(way->program);
	g_free(self);
}

Way *cpu_way_create(GSourceFunc on_filling, void *context, GError **error)
{
	Program *program = program_create(error);

	if (!program)
		return NULL;

	CpuWay *self = g_new0(CpuWay, 1);
	self->way = (Way){ destroy,   calibrate,
			   subscribe, unsubscribe,
			   follow,    settle,
			   drain,     tick,
			   999,	      ECHOES_PER_SAMPLE,
			   program,   unwind_tables_create(program) };
	self->on_filling = on_filling;
	self->context = context;
	self->timeline = timeline_create();
	self->subscribers = g_ptr_array_new();
	self->audiences =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	return &self->way;
}
