#include "daemon/events/breakpoints.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "daemon/events/perf_event.h"
#include "daemon/events/perf_record.h"
#include "daemon/events/perf_ring.h"

#define TRIAL_HITS 33

struct Breakpoints {
	BurstRequest request;
	Fd events[BURST_MAX_POINTS];
	PerfRing *ring; /* It owns the first event, which leads the group. */
};

/* What the kernel writes for a hit. With a stack, its size, bytes and valid size follow. */
typedef struct {
	struct perf_event_header header;
	guint64 process_addr;
	guint64 time_ns;
	guint64 abi;
	guint64 registers[PERF_REGISTER_COUNT];
	guint64 stack[];
} HitRecord;

static struct perf_event_attr describe(const BurstRequest *request, guint index)
{
	bool leads = index == 0;

	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = request->points[index].process_addr,
		.bp_len = sizeof(long),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER |
			       (request->stack_bytes ? PERF_SAMPLE_STACK_USER : 0),
		.sample_regs_user = PERF_REGISTERS,
		.sample_stack_user = request->stack_bytes,
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
		/* The others wait for their leader, so enabling them costs no interrupt. */
		.disabled = leads,
		.wakeup_events = leads ? request->points[0].hit_limit : 0,
		.exclude_kernel = true,
		.exclude_hv = true,
		.remove_on_exec = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
}

/* The ring holds every hit that the limits allow, so none is ever lost. */
static bool map_ring(Breakpoints *breakpoints)
{
	const BurstRequest *request = &breakpoints->request;
	gsize hit_bytes = sizeof(HitRecord) + request->stack_bytes + 2 * sizeof(guint64);
	gsize size_bytes = (gsize)1 << g_bit_storage(burst_request_hits(request) * hit_bytes);

	breakpoints->ring = perf_ring_create(breakpoints->events[0], size_bytes, NULL);
	errno = ENOMEM;
	return breakpoints->ring && perf_ring_size_bytes(breakpoints->ring) >= size_bytes;
}

static bool open_point(Breakpoints *breakpoints, guint index)
{
	const BurstRequest *request = &breakpoints->request;
	struct perf_event_attr attr = describe(request, index);
	Fd leader = breakpoints->events[0];
	Fd event = perf_event_open_in_group(&attr, (int)request->tid, leader, NULL);

	breakpoints->events[index] = event;
	if (event < 0)
		return false;
	if (index == 0)
		return map_ring(breakpoints);
	return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, leader) == 0 &&
	       ioctl(event, PERF_EVENT_IOC_REFRESH, (int)request->points[index].hit_limit) == 0;
}

Breakpoints *breakpoints_create(const BurstRequest *request)
{
	Breakpoints *breakpoints = g_new0(Breakpoints, 1);

	breakpoints->request = *request;
	for (guint i = 0; i < BURST_MAX_POINTS; i++)
		breakpoints->events[i] = -1;
	for (guint i = 0; i < request->point_count; i++) {
		if (!open_point(breakpoints, i)) {
			int cause = errno;

			breakpoints_destroy(breakpoints);
			errno = cause;
			return NULL;
		}
	}
	return breakpoints;
}

void breakpoints_destroy(Breakpoints *breakpoints)
{
	/* The leader goes last: without it, the others would run on their own. */
	for (guint i = 1; i < BURST_MAX_POINTS; i++)
		fd_clear(&breakpoints->events[i]);
	g_clear_pointer(&breakpoints->ring, perf_ring_destroy);
	g_free(breakpoints);
}

bool breakpoints_arm(Breakpoints *breakpoints)
{
	return ioctl(breakpoints->events[0], PERF_EVENT_IOC_REFRESH,
		     (int)breakpoints->request.points[0].hit_limit) == 0;
}

guint64 breakpoints_disarm(Breakpoints *breakpoints)
{
	struct {
		guint64 hits;
		guint64 running_ns;
	} total = { 0 };

	ioctl(breakpoints->events[0], PERF_EVENT_IOC_DISABLE, 0);
	return read(breakpoints->events[0], &total, sizeof(total)) > 0 ? total.running_ns : 0;
}

Fd breakpoints_wakeup_fd(const Breakpoints *breakpoints)
{
	return breakpoints->events[0];
}

typedef struct {
	const BurstRequest *request;
	GByteArray *hits;
} Draining;

static void take_record(const struct perf_event_header *header, void *context)
{
	const Draining *draining = context;
	const BurstRequest *request = draining->request;
	const HitRecord *record = (const HitRecord *)header;
	guint8 stack[BURST_MAX_STACK_BYTES] = { 0 };

	if (header->type != PERF_RECORD_SAMPLE || header->size < sizeof(*record))
		return;

	BurstHit hit = { .time_ns = record->time_ns };
	while (hit.point + 1 < request->point_count &&
	       request->points[hit.point].process_addr != record->process_addr)
		hit.point++;
	perf_record_read_registers(record->registers, hit.registers);
	if (request->stack_bytes > 0 && record->stack[0] > 0)
		memcpy(stack, &record->stack[1],
		       MIN(record->stack[1 + record->stack[0] / 8], request->stack_bytes));
	g_byte_array_append(draining->hits, (const guint8 *)&hit, sizeof(hit));
	g_byte_array_append(draining->hits, stack, request->stack_bytes);
}

void breakpoints_drain(Breakpoints *breakpoints, GByteArray *hits)
{
	perf_ring_drain(breakpoints->ring, take_record, &(Draining){ &breakpoints->request, hits });
}

#ifdef __x86_64__
static void trial_target(void)
{
}

static int compare_gaps(const void *left, const void *right)
{
	guint64 a = *(const guint64 *)left;
	guint64 b = *(const guint64 *)right;

	return (a > b) - (a < b);
}

double breakpoints_measure_hit_ns(void)
{
	void (*volatile target)(void) = trial_target;
	BurstRequest request = { .point_count = 1,
				 .points = { { (guintptr)trial_target, TRIAL_HITS } } };
	g_autoptr(Breakpoints) breakpoints = breakpoints_create(&request);
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	guint64 gaps_ns[TRIAL_HITS - 1];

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
		gaps_ns[i] = hits[i + 1].time_ns - hits[i].time_ns;
	qsort(gaps_ns, G_N_ELEMENTS(gaps_ns), sizeof(gaps_ns[0]), compare_gaps);

	guint64 median_ns = gaps_ns[G_N_ELEMENTS(gaps_ns) / 2];
	return (double)median_ns;
}
#else
double breakpoints_measure_hit_ns(void)
{
	return 0;
}
#endif
