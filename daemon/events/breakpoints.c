#include "daemon/events/breakpoints.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/median.h"
#include "daemon/events/perf_event.h"
#include "daemon/events/perf_record.h"
#include "daemon/events/perf_ring.h"
#include "daemon/machine.h"

#define TRIAL_HITS 33
#define MOST_TIMED_HITS 64
/* The flags come after the instruction pointer, in the midst of a sample's registers. */
#define FLAGS_PLACE 9

struct Breakpoints {
	BurstRequest request;
	Fd events[BURST_MAX_POINTS];
	Fd clock;	/* It leads the group, so its one tick ends them all. */
	PerfRing *ring; /* It owns the clock. */
	guint64 earlier_running_ns;

	/* Since they were last armed. */
	guint hits[BURST_MAX_POINTS];
	bool has_hits;
	bool began_outside;
	bool is_time_up;
	guint64 over_ns;
};

/* What the kernel writes for a hit. With a stack, its size, bytes and valid size follow. */
typedef struct {
	struct perf_event_header header;
	guint64 process_addr;
	guint64 time_ns;
	guint64 count;
	guint64 running_ns;
	guint64 abi;
	guint64 registers[PERF_REGISTER_COUNT + 1];
	guint64 stack[];
} HitRecord;

static struct perf_event_attr describe_any(void)
{
	return (struct perf_event_attr){ .size = sizeof(struct perf_event_attr),
					 .exclude_kernel = true,
					 .exclude_hv = true,
					 .remove_on_exec = true,
					 .use_clockid = true,
					 .clockid = CLOCK_MONOTONIC };
}

static struct perf_event_attr describe_clock(const BurstRequest *request)
{
	struct perf_event_attr attr = describe_any();

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_TASK_CLOCK;
	attr.sample_period = request->run_us * 1000ULL;
	attr.sample_type = PERF_SAMPLE_TIME;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = true;
	attr.wakeup_events = 1;
	return attr;
}

/* It is enabled, and so waits only for its leader: that saves the thread an interrupt. */
static struct perf_event_attr describe_point(const BurstRequest *request, guint index)
{
	struct perf_event_attr attr = describe_any();

	attr.type = PERF_TYPE_BREAKPOINT;
	attr.bp_type = HW_BREAKPOINT_X;
	attr.bp_addr = request->points[index].process_addr;
	attr.bp_len = sizeof(long);
	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_READ |
			   PERF_SAMPLE_REGS_USER |
			   (request->stack_bytes ? PERF_SAMPLE_STACK_USER : 0);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.sample_regs_user = PERF_REGISTERS | 1 << FLAGS_PLACE;
	attr.sample_stack_user = request->stack_bytes;
	attr.wakeup_events = index == 0 ? request->points[0].hit_limit : index == request->doorstep;
	return attr;
}

/* It holds every hit that the limits allow, so none is ever lost. At half full it wakes the daemon,
 * which holds the thread up for several hits. A burst that times its hits never gets that far. */
static gsize find_ring_bytes(const BurstRequest *request)
{
	guint64 hits = burst_request_hits(request);
	gsize hit_bytes = sizeof(HitRecord) + request->stack_bytes + 2 * sizeof(guint64);

	return (gsize)(hits <= MOST_TIMED_HITS ? 2 : 1) << g_bit_storage((hits + 1) * hit_bytes);
}

static bool open_clock(Breakpoints *breakpoints)
{
	const BurstRequest *request = &breakpoints->request;
	struct perf_event_attr attr = describe_clock(request);
	gsize size_bytes = find_ring_bytes(request);

	/* Without the right to see the kernel, a tick there is skipped, and a later one ends the
	 * burst. */
	for (guint excludes = 0; excludes <= 1 && breakpoints->clock < 0; excludes++) {
		attr.exclude_kernel = excludes;
		breakpoints->clock = perf_event_open(&attr, (int)request->tid, -1, NULL);
	}
	if (breakpoints->clock < 0)
		return false;
	breakpoints->ring = perf_ring_create(breakpoints->clock, size_bytes, NULL);
	errno = ENOMEM;
	return breakpoints->ring && perf_ring_size_bytes(breakpoints->ring) >= size_bytes;
}

static bool open_point(Breakpoints *breakpoints, guint index)
{
	const BurstRequest *request = &breakpoints->request;
	struct perf_event_attr attr = describe_point(request, index);
	Fd event = perf_event_open_in_group(&attr, (int)request->tid, breakpoints->clock, NULL);

	breakpoints->events[index] = event;
	return event >= 0 && ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, breakpoints->clock) == 0 &&
	       ioctl(event, PERF_EVENT_IOC_REFRESH, (int)request->points[index].hit_limit) == 0;
}

Breakpoints *breakpoints_create(const BurstRequest *request)
{
	Breakpoints *breakpoints = g_new0(Breakpoints, 1);

	breakpoints->request = *request;
	breakpoints->clock = -1;
	for (guint i = 0; i < BURST_MAX_POINTS; i++)
		breakpoints->events[i] = -1;

	bool is_open = open_clock(breakpoints);
	for (guint i = 0; is_open && i < request->point_count; i++)
		is_open = open_point(breakpoints, i);
	if (!is_open) {
		int cause = errno;

		g_clear_pointer(&breakpoints, breakpoints_destroy);
		errno = cause;
	}
	return breakpoints;
}

void breakpoints_destroy(Breakpoints *breakpoints)
{
	/* The leader goes last: without it, the others would run on their own. */
	for (guint i = 0; i < BURST_MAX_POINTS; i++)
		fd_clear(&breakpoints->events[i]);
	g_clear_pointer(&breakpoints->ring, perf_ring_destroy);
	g_free(breakpoints);
}

bool breakpoints_arm(Breakpoints *breakpoints)
{
	return ioctl(breakpoints->clock, PERF_EVENT_IOC_REFRESH, 1) == 0;
}

guint64 breakpoints_disarm(Breakpoints *breakpoints)
{
	struct {
		guint64 count;
		guint64 running_ns;
	} total = { 0 };

	ioctl(breakpoints->clock, PERF_EVENT_IOC_DISABLE, 0);
	if (read(breakpoints->clock, &total, sizeof(total)) <= 0)
		return 0;

	guint64 running_ns = total.running_ns - breakpoints->earlier_running_ns;
	breakpoints->earlier_running_ns = total.running_ns;
	return running_ns;
}

bool breakpoints_are_used_up(const Breakpoints *breakpoints)
{
	for (guint i = 0; i < breakpoints->request.point_count; i++)
		if (breakpoints->hits[i] >= breakpoints->request.points[i].hit_limit)
			return true;
	return false;
}

/* The kernel adds to what is left of a limit. From Linux 6.16 on, a breakpoint that has reached its
 * limit would trap again but never count, and so have none. */
bool breakpoints_arm_again(Breakpoints *breakpoints)
{
	guint64 run_ns = breakpoints->request.run_us * 1000ULL;
	unsigned long start =
		breakpoints->is_time_up ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE;
	int added = breakpoints->is_time_up;

	if (breakpoints_are_used_up(breakpoints))
		return false;
	for (guint i = 0; i < breakpoints->request.point_count; i++) {
		if (breakpoints->hits[i] > 0)
			ioctl(breakpoints->events[i], PERF_EVENT_IOC_REFRESH,
			      (int)breakpoints->hits[i]);
		breakpoints->hits[i] = 0;
	}
	breakpoints->has_hits = breakpoints->began_outside = breakpoints->is_time_up = false;
	breakpoints->over_ns = 0;
	return ioctl(breakpoints->clock, PERF_EVENT_IOC_PERIOD, &run_ns) == 0 &&
	       ioctl(breakpoints->clock, start, added) == 0;
}

Fd breakpoints_wakeup_fd(const Breakpoints *breakpoints)
{
	return breakpoints->clock;
}

typedef struct {
	Breakpoints *breakpoints;
	GByteArray *hits;
} Draining;

static void take_record(const struct perf_event_header *header, void *context)
{
	const Draining *draining = context;
	Breakpoints *breakpoints = draining->breakpoints;
	const BurstRequest *request = &breakpoints->request;
	const HitRecord *record = (const HitRecord *)header;
	guint8 stack[BURST_MAX_STACK_BYTES] = { 0 };

	if (header->type != PERF_RECORD_SAMPLE)
		return;
	if (header->size < sizeof(*record)) {
		breakpoints->over_ns = breakpoints->over_ns ?: *(const guint64 *)(header + 1);
		breakpoints->is_time_up = true;
		return;
	}

	BurstHit hit = { .time_ns = record->time_ns,
			 .running_ns = record->running_ns,
			 .flags = record->registers[FLAGS_PLACE] };
	while (hit.point + 1 < request->point_count &&
	       request->points[hit.point].process_addr != record->process_addr)
		hit.point++;
	if (++breakpoints->hits[hit.point] == request->points[0].hit_limit && hit.point == 0)
		breakpoints->over_ns = hit.time_ns;
	breakpoints->began_outside |= !breakpoints->has_hits && hit.point == request->doorstep;
	breakpoints->has_hits = true;
	perf_record_read_registers(record->registers, 1, hit.registers);
	if (request->stack_bytes > 0 && record->stack[0] > 0)
		memcpy(stack, &record->stack[1],
		       MIN(record->stack[1 + record->stack[0] / 8], request->stack_bytes));
	g_byte_array_append(draining->hits, (const guint8 *)&hit, sizeof(hit));
	g_byte_array_append(draining->hits, stack, request->stack_bytes);
}

void breakpoints_drain(Breakpoints *breakpoints, GByteArray *hits)
{
	perf_ring_drain(breakpoints->ring, take_record, &(Draining){ breakpoints, hits });
}

guint64 breakpoints_over_ns(const Breakpoints *breakpoints)
{
	return breakpoints->over_ns;
}

bool breakpoints_began_outside(const Breakpoints *breakpoints)
{
	guint doorstep = breakpoints->request.doorstep;

	if (doorstep == 0)
		return false;
	/* Two hits there enclose a whole run, which is as good as any part of one. */
	return breakpoints->has_hits ? breakpoints->began_outside && breakpoints->hits[doorstep] < 2
				     : breakpoints->is_time_up;
}

Fd breakpoints_keep_ready(void)
{
	struct perf_event_attr attr = describe_any();

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.disabled = true;
	return perf_event_open(&attr, 0, -1, NULL);
}

#ifdef __x86_64__
static void trial_target(void)
{
}

double breakpoints_measure_hit_ns(void)
{
	void (*volatile target)(void) = trial_target;
	BurstRequest request = { .run_us = G_USEC_PER_SEC,
				 .point_count = 1,
				 .points = { { (guintptr)trial_target, TRIAL_HITS } } };
	g_autoptr(Breakpoints) breakpoints =
		machine_faults().freezes_on_bursts ? NULL : breakpoints_create(&request);
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	double gaps_ns[TRIAL_HITS - 1];

	if (!breakpoints || !breakpoints_arm(breakpoints))
		return 0;
	/* Twice the limit, to see that this kernel keeps to it. */
	for (guint i = 0; i < 2 * TRIAL_HITS; i++)
		target();
	breakpoints_drain(breakpoints, bytes);
	if (bytes->len != TRIAL_HITS * sizeof(BurstHit))
		return 0;

	const BurstHit *hits = (const BurstHit *)bytes->data;
	for (guint i = 0; i < G_N_ELEMENTS(gaps_ns); i++)
		gaps_ns[i] = (double)(hits[i + 1].time_ns - hits[i].time_ns);
	return median_find(gaps_ns, G_N_ELEMENTS(gaps_ns));
}
#else
double breakpoints_measure_hit_ns(void)
{
	return 0;
}
#endif
