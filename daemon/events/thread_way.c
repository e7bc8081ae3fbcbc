/* daemon/events/thread_way.c
 *
 * Sampling without privileges. Each thread gets an event for each CPU, which its children inherit;
 * the kernel writes samples, with a copy of the stack, to rings that all subscribers share. Time in
 * the kernel, and a thread's last part of a period, give no sample, and are reported as missed.
 */
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/events/duty.h"
#include "daemon/events/hybrid.h"
#include "daemon/events/ring_set.h"
#include "daemon/events/thread_roster.h"
#include "daemon/events/way.h"
#include "daemon/machine.h"
#include "daemon/target/process.h"

/* Each sample has a stack with it, and the rings must last from one drain to the next. */
#define RATE_LIMIT_HZ 499
#define SAMPLES_IN_RING 64
#define MAX_RING_BYTES (2 << 20)
#define MIN_STACK_BYTES (8 << 10)

/* Reading a thread's events takes a call for each CPU, so it waits for this many samples a CPU. */
#define SAMPLES_BETWEEN_READINGS 2
#define SAMPLES_BEFORE_FIRST_READING 4
#define FEWEST_SAMPLES_BETWEEN_READINGS 32

typedef struct {
	Subscriber *subscriber;
	GPtrArray *banks;
	ThreadRoster *roster;
	guint64 periods[SOURCE_COUNT];
	guint stack_bytes;
	guint64 sampled_weight;
	guint64 lost;
} Follower;

/* One source's events on one thread: one for each CPU. */
typedef struct {
	guint source;
	GArray *fds; /* Its Events own them. */
	Duty duty;
	guint samples_until_reading;
} Bank;

typedef struct {
	guint64 id;
	Fd fd;
	Follower *follower;
	Bank *bank;
	int cpu;
	bool is_efficiency_core;
	guint source;
	guint origin; /* The thread that it was opened on. */
} Event;

typedef struct {
	Way way;
	RingSetOptions ring_options;
	GPtrArray *followers;
	GHashTable *events; /* By id. */
	Timeline *raw;	    /* perf's records, each behind a Record. */
	Timeline *translated;

	/* While there are followers. */
	GArray *cpus;
	RingSet *rings;
} ThreadWay;

/* The kernel lets each user lock so much for each CPU, and each process so much more. */
static gsize affordable_ring_bytes(void)
{
	g_autoptr(GArray) cpus = machine_online_cpus();
	struct rlimit locked = { 0 };
	gint64 allowance_kb = 0;

	getrlimit(RLIMIT_MEMLOCK, &locked);
	machine_read_number("/proc/sys/kernel/perf_event_mlock_kb", &allowance_kb);

	gsize bytes = MIN(locked.rlim_cur / 2 / MAX(cpus->len, 1), MAX_RING_BYTES) +
		      (gsize)MAX(allowance_kb - 4, 4) * 1024;
	return MIN((gsize)1 << (g_bit_storage(bytes) - 1), MAX_RING_BYTES);
}

static guint stack_bytes_for(const ThreadWay *self, bool with_stacks)
{
	gsize bytes = MAX(self->ring_options.size_bytes / SAMPLES_IN_RING, MIN_STACK_BYTES);

	if (machine_cpu_identity().family == 0)
		return 0;
	return with_stacks ? bytes : STACK_TOP_BYTES - RED_ZONE_BYTES;
}

static void describe_event(struct perf_event_attr *attr, guint stack_bytes)
{
	attr->exclude_kernel = true;
	attr->exclude_hv = true;
	attr->wakeup_events = 0;
	perf_record_ask_for_samples(attr, stack_bytes);
}

static Follower *find_follower(const ThreadWay *self, const Subscriber *subscriber)
{
	for (guint i = 0;; i++)
		if (((Follower *)self->followers->pdata[i])->subscriber == subscriber)
			return self->followers->pdata[i];
}

static void bank_destroy(void *bank)
{
	g_array_unref(((Bank *)bank)->fds);
	g_free(bank);
}

/* Each event is enabled whenever the thread runs, and running only while that is on its CPU. */
static PerfReading read_bank(const Bank *bank)
{
	PerfReading sum = { 0 };

	for (guint i = 0; i < bank->fds->len; i++) {
		PerfReading own;

		if (!perf_event_read(g_array_index(bank->fds, Fd, i), &own))
			continue;
		sum.count += own.count;
		sum.enabled_ns = MAX(sum.enabled_ns, own.enabled_ns);
		sum.running_ns += own.running_ns;
	}
	/* A child that has ended adds no time to the events of CPUs that it never ran on. */
	sum.enabled_ns = MAX(sum.enabled_ns, sum.running_ns);
	/* A timer needs no counter, and would have counted all the time: while it was throttled,
	 * and on CPUs that came online later. */
	if (bank->source == SOURCE_CPU_CLOCK) {
		sum.count = sum.enabled_ns;
		sum.running_ns = sum.enabled_ns;
	}
	return sum;
}

static bool subscribe(Way *way, Subscriber *subscriber, GError **error)
{
	ThreadWay *self = (ThreadWay *)way;
	Follower *follower = g_new0(Follower, 1);

	follower->subscriber = subscriber;
	follower->banks = g_ptr_array_new_with_free_func(bank_destroy);
	follower->roster = thread_roster_create();
	follower->stack_bytes = stack_bytes_for(self, subscriber->with_stacks);
	/* An inherited event cannot be retuned, so its period is at least no round number. */
	for (guint source = 0; source < SOURCE_COUNT; source++)
		follower->periods[source] =
			(guint64)(subscriber->periods[source] * g_random_double_range(1.01, 1.03));
	g_ptr_array_add(self->followers, follower);
	if (!self->cpus)
		self->cpus = machine_online_cpus();
	if (!self->rings)
		self->rings = ring_set_create(self->cpus, self->ring_options, error);
	return self->rings != NULL;
}

static gboolean belongs_to(G_GNUC_UNUSED void *id, void *event, void *follower)
{
	return ((const Event *)event)->follower == follower;
}

static void unsubscribe(Way *way, Subscriber *subscriber)
{
	ThreadWay *self = (ThreadWay *)way;
	Follower *follower = find_follower(self, subscriber);

	g_hash_table_foreach_remove(self->events, belongs_to, follower);
	g_ptr_array_remove(self->followers, follower);
	g_ptr_array_unref(follower->banks);
	thread_roster_destroy(follower->roster);
	g_free(follower);
	if (self->followers->len == 0) {
		g_clear_pointer(&self->rings, ring_set_destroy);
		g_clear_pointer(&self->cpus, g_array_unref);
	}
}

static void event_destroy(void *event)
{
	fd_clear(&((Event *)event)->fd);
	g_free(event);
}

/* A thread that has just ended is no fault. */
static bool open_event(ThreadWay *self, Event event, guint cpu_index, GError **error)
{
	const Follower *follower = event.follower;
	int cpu = g_array_index(self->cpus, int, cpu_index);
	bool is_time = event.source != SOURCE_INSTRUCTIONS;
	struct perf_event_attr attr =
		perf_event_describe(event.source, follower->periods[event.source], cpu);
	g_autoptr(GError) failure = NULL;

	describe_event(&attr, is_time ? follower->stack_bytes : 0);
	perf_event_set_precision(&attr,
				 follower->subscriber->calibrations[event.source].precise_ip);
	attr.inherit = true;
	attr.task = is_time;
	if (is_time)
		perf_record_ask_for_mappings(&attr);
	event.fd = perf_event_open(&attr, (int)event.origin, cpu, &failure);
	if (event.fd < 0)
		return errno == ESRCH || error_set(error, "cannot sample thread %u: %s",
						   event.origin, failure->message);
	ioctl(event.fd, PERF_EVENT_IOC_ID, &event.id);
	event.cpu = cpu;
	event.is_efficiency_core = hybrid_is_efficiency_core(cpu);
	g_array_append_val(event.bank->fds, event.fd);

	Event *kept = g_memdup2(&event, sizeof(event));
	g_hash_table_insert(self->events, &kept->id, kept);
	return ring_set_receive(self->rings, cpu_index, event.fd, error) &&
	       (ioctl(event.fd, PERF_EVENT_IOC_ENABLE, 0) == 0 ||
		error_set_errno(error, "cannot enable an event"));
}

static bool follow_thread(ThreadWay *self, Follower *follower, guint tid, GError **error)
{
	for (guint source = 0; source < SOURCE_COUNT; source++) {
		Event event = { .follower = follower, .source = source, .origin = tid };

		if (follower->subscriber->calibrations[source].cost_ns == 0)
			continue;
		event.bank = g_new0(Bank, 1);
		*event.bank = (Bank){ source, .fds = g_array_new(FALSE, FALSE, sizeof(Fd)) };
		g_ptr_array_add(follower->banks, event.bank);
		for (guint i = 0; i < self->cpus->len; i++)
			if (!open_event(self, event, i, error))
				return false;
	}
	return true;
}

/* A thread may make another before it has its events, so we look until none is new. A job that
 * makes them without pause would never let that happen, and by then they inherit. */
static bool follow(Way *way, Subscriber *subscriber, guint pid, GError **error)
{
	ThreadWay *self = (ThreadWay *)way;
	Follower *follower = find_follower(self, subscriber);
	bool found = true;

	for (guint look = 0; found && look < 4; look++) {
		g_autoptr(GArray) tids = process_list_threads(pid);

		found = false;
		for (guint i = 0; i < tids->len; i++) {
			guint tid = g_array_index(tids, guint, i);

			if (thread_roster_has(follower->roster, tid))
				continue;
			found = true;
			thread_roster_add(follower->roster, pid, tid);
			if (!follow_thread(self, follower, tid, error))
				return false;
		}
	}
	return true;
}

static void hand_on(Record *record, void *context)
{
	const Subscriber *subscriber = context;

	subscriber->on_record(record, subscriber->context);
}

/* An event's total has its children's too. */
static Shortfall settle(Way *way, Subscriber *subscriber, guint pid)
{
	ThreadWay *self = (ThreadWay *)way;
	Follower *follower = find_follower(self, subscriber);
	double missed = -(double)follower->sampled_weight;

	if (pid != 0)
		return (Shortfall){ 0 };
	for (guint i = 0; i < follower->banks->len; i++) {
		Bank *bank = follower->banks->pdata[i];
		PerfReading reading = read_bank(bank);

		if (bank->source == subscriber->sampling.source)
			missed += (double)reading.count * (double)reading.enabled_ns /
				  (double)MAX(reading.running_ns, 1);
		duty_update(&bank->duty, reading, self->translated);
	}
	timeline_deliver(self->translated, G_MAXUINT64, hand_on, subscriber);
	return (Shortfall){ follower->lost, MAX(missed, 0) };
}

static void add_raw(const struct perf_event_header *record, void *timeline)
{
	Record header = { .size_bytes = sizeof(header) + record->size,
			  .time_ns = perf_record_stamp(record).time_ns };

	memcpy((Record *)timeline_add(timeline, header) + 1, record, record->size);
}

static void follow_duty(ThreadWay *self, Bank *bank)
{
	if (bank->samples_until_reading-- > 0)
		return;
	duty_update(&bank->duty, read_bank(bank), self->translated);
	bank->samples_until_reading = bank->duty.last.enabled_ns == 0
					      ? SAMPLES_BEFORE_FIRST_READING
					      : MAX(SAMPLES_BETWEEN_READINGS * bank->fds->len,
						    FEWEST_SAMPLES_BETWEEN_READINGS);
}

static void add_sample(ThreadWay *self, const Event *event, const struct perf_event_header *record)
{
	Duty *duty = &event->bank->duty;

	if (event->source != SOURCE_CPU_CLOCK)
		follow_duty(self, event->bank);

	Follower *follower = event->follower;
	bool is_time = event->source != SOURCE_INSTRUCTIONS;
	SampleRecord *sample = perf_record_add_sample(record, is_time ? follower->stack_bytes : 0,
						      self->translated);
	guint64 period = follower->periods[event->source];

	sample->source = event->source;
	sample_scale_weight(sample, event->source == SOURCE_CPU_CLOCK
					    ? duty_scale_tick(duty, sample->header.time_ns, period)
					    : duty_scale(duty));
	sample->cpu = event->cpu;
	sample->on_efficiency_core = event->is_efficiency_core;
	sample->lost = follower->lost;
	thread_roster_name_sample(follower->roster, sample);
	if (is_time)
		follower->sampled_weight += sample->weight + follower->lost * period;
	follower->lost = 0;
}

static void translate(Record *raw, void *context)
{
	ThreadWay *self = context;
	const struct perf_event_header *record = (const void *)(raw + 1);
	PerfStamp stamp = perf_record_stamp(record);
	const Event *event = g_hash_table_lookup(self->events, &stamp.event_id);

	if (!event)
		return;
	if (record->type == PERF_RECORD_LOST)
		event->follower->lost += ((const guint64 *)(record + 1))[1];
	else if (!thread_roster_accepts(event->follower->roster, stamp, event->origin))
		return;
	if (record->type == PERF_RECORD_SAMPLE)
		add_sample(self, event, record);
	duty_take_record(&event->bank->duty, record);
	perf_record_add_side_band(record, self->translated);
	thread_roster_take(event->follower->roster, record, self->translated);
	timeline_deliver(self->translated, G_MAXUINT64, hand_on, event->follower->subscriber);
}

static void drain(Way *way)
{
	ThreadWay *self = (ThreadWay *)way;
	guint64 now_ns = clock_now_ns();
	bool was_full = self->rings && ring_set_drain(self->rings, add_raw, self->raw);

	timeline_deliver(self->raw, now_ns, translate, self);
	for (guint i = 0; was_full && i < self->followers->len; i++)
		hand_on(&(Record){ RECORD_GAP, sizeof(Record), 0, now_ns },
			((Follower *)self->followers->pdata[i])->subscriber);
}

typedef struct {
	const ThreadWay *way;
	PerfRing *ring;
	guint samples;
} Trial;

static void describe_trial(struct perf_event_attr *attr, void *context)
{
	describe_event(attr, stack_bytes_for(((Trial *)context)->way, true));
}

static bool begin_trial(Fd event, void *context, GError **error)
{
	Trial *trial = context;

	trial->ring = perf_ring_create(dup(event), trial->way->ring_options.size_bytes, error);
	return trial->ring && ioctl(event, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

static void count_sample(const struct perf_event_header *record, void *context)
{
	((Trial *)context)->samples += record->type == PERF_RECORD_SAMPLE;
}

static guint end_trial(void *context)
{
	Trial *trial = context;

	trial->samples = 0;
	perf_ring_drain(trial->ring, count_sample, trial);
	perf_ring_destroy(trial->ring);
	return trial->samples;
}

static bool calibrate(Way *way, guint source, double clock_hz, Calibration *calibration,
		      GError **error)
{
	Trial trial = { .way = (ThreadWay *)way };
	CalibrationTrial steps = {
		source, clock_hz, describe_trial, begin_trial, end_trial, &trial
	};

	return calibration_measure(&steps, calibration, error);
}

static void destroy(Way *way)
{
	ThreadWay *self = (ThreadWay *)way;

	timeline_destroy(self->translated);
	timeline_destroy(self->raw);
	g_hash_table_unref(self->events);
	g_ptr_array_unref(self->followers);
	g_free(self);
}

Way *thread_way_create(GSourceFunc on_filling, void *context)
{
	ThreadWay *self = g_new0(ThreadWay, 1);

	self->way = (Way){ destroy, calibrate, subscribe, unsubscribe,
			   follow,  settle,    drain,	  .rate_limit_hz = RATE_LIMIT_HZ };
	self->ring_options =
		(RingSetOptions){ false, affordable_ring_bytes(), on_filling, context };
	self->followers = g_ptr_array_new();
	self->events = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, event_destroy);
	self->raw = timeline_create();
	self->translated = timeline_create();
	return &self->way;
}
