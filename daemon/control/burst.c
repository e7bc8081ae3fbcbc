#include "daemon/control/burst.h"

#include <fcntl.h>

#include "base/clock.h"
#include "daemon/target/permission.h"
#include "daemon/target/process.h"

/* With five levels of page tables. The kernel refuses what lies between its limit and this. */
#define USER_ADDRESS_LIMIT (1ULL << 56)

/* Costs in hits, since both grow with the price of leaving a virtual machine. Opening and closing
 * interrupt the thread four times, and twice more for each breakpoint. */
#define HITS_FOR_OPENING 8
#define HITS_FOR_EACH_POINT 2
#define HITS_FOR_A_SWITCH 1
/* A foresight only: the daemon's own time is charged as measured. */
#define HITS_FOR_THE_DAEMON 40

/* A long burst waits for the samples that show whether it would slow hot code. */
#define SAMPLES_BEFORE_LONG_RUN 100

/* A burst that began outside its loop pauses for a random time, so as to begin anywhere in it. */
#define MOST_PAUSES 6
#define LONGEST_PAUSE_US 1500
#define HITS_FOR_A_PAUSE 4

#define ASSUMED_STAY_SAMPLES 10
#define LONGEST_LOOKOUT_SAMPLES 100

#define LONGEST_SILENCE_NS (NS_PER_SECOND / 4)

/* A trap begins before its time is taken, and a tick that it held back comes after its end. */
#define DISTURBED_HITS_BEFORE 1.0
#define DISTURBED_HITS_AFTER (BURST_DROPPED_HITS - DISTURBED_HITS_BEFORE)

typedef struct {
	guint64 from_ns;
	guint64 until_ns;
} Pause;

struct Burst {
	BurstRequest request;
	double hit_cost_ns;
	Fd status; /* The thread's, in /proc. It cannot be read once that very thread is gone. */

	guint64 created_ns;
	guint64 first_switches;
	guint64 switches; /* As last seen, */
	guint64 sleeps;	  /* and the voluntary ones among them. */
	double switches_per_ms;

	/* Of the thread's samples while the burst waits. */
	guint samples;
	guint near_samples;
	guint line_samples;
	guint64 alive_ns;
	guint64 near_ns;
	bool is_near; /* The latest. */
	guint stays;  /* Near ones that followed another. */

	Breakpoints *breakpoints;
	guint64 begun_ns;
	guint64 over_ns; /* When the kernel, or else the daemon, ended it. */
	guint64 ended_ns;
	guint64 switches_when_begun;
	guint64 sleeps_when_begun;
	guint64 running_ns;
	bool began_blank;
	guint pause_count;
	Pause pauses[MOST_PAUSES];
	GByteArray *hits;
	guint stale_hits; /* Those before the last pause. */
	guint64 daemon_ns;
};

bool burst_request_is_sound(const BurstRequest *request)
{
	if (request->point_count == 0 || request->point_count > BURST_MAX_POINTS ||
	    request->doorstep >= request->point_count || request->hold_ms == 0 ||
	    request->hold_ms > BURST_MAX_HOLD_MS || request->run_us < BURST_MIN_RUN_US ||
	    request->run_us > BURST_MAX_HOLD_MS * 1000 ||
	    request->stack_bytes > BURST_MAX_STACK_BYTES || request->stack_bytes % 8 != 0)
		return false;
	for (guint i = 0; i < request->point_count; i++) {
		const BurstPoint *point = &request->points[i];

		/* To the kernel, a limit of 0 is no limit. */
		if (point->hit_limit == 0 || point->hit_limit > BURST_MAX_HITS ||
		    point->process_addr >= USER_ADDRESS_LIMIT)
			return false;
		for (guint j = 0; j < i; j++)
			if (request->points[j].process_addr == point->process_addr)
				return false;
	}
	return burst_request_hits(request) <= BURST_MAX_HITS;
}

static guint64 read_number(const char *status, const char *key)
{
	return g_ascii_strtoull(process_field(status, key), NULL, 10);
}

static BurstOutcome read_status(Burst *burst)
{
	char status[8192];
	ssize_t size = pread(burst->status, status, sizeof(status) - 1, 0);

	if (size <= 0)
		return BURST_THREAD_ENDED;
	status[size] = '\0';
	burst->sleeps = read_number(status, "voluntary_ctxt_switches");
	burst->switches = burst->sleeps + read_number(status, "nonvoluntary_ctxt_switches");
	return read_number(status, "TracerPid") == 0 ? BURST_DONE : BURST_GAVE_WAY;
}

BurstOutcome burst_check_thread(Burst *burst)
{
	guint64 before_ns = clock_thread_cpu_ns();
	BurstOutcome outcome = read_status(burst);

	burst->switches_per_ms = (double)(burst->switches - burst->first_switches) * 1e6 /
				 (double)(clock_now_ns() - burst->created_ns);
	burst->daemon_ns += clock_thread_cpu_ns() - before_ns;
	return outcome;
}

Burst *burst_create(const BurstRequest *request, double hit_cost_ns, BurstOutcome *outcome)
{
	g_autofree char *path =
		g_strdup_printf("/proc/%u/task/%u/status", request->pid, request->tid);
	g_autoptr(Burst) burst = g_new0(Burst, 1);

	burst->request = *request;
	burst->hit_cost_ns = hit_cost_ns;
	burst->hits = g_byte_array_new();
	burst->created_ns = clock_now_ns();
	burst->status = open(path, O_RDONLY | O_CLOEXEC);
	*outcome = read_status(burst);
	if (*outcome != BURST_DONE)
		return NULL;
	burst->first_switches = burst->switches;
	return g_steal_pointer(&burst);
}

void burst_destroy(Burst *burst)
{
	g_clear_pointer(&burst->breakpoints, breakpoints_destroy);
	fd_clear(&burst->status);
	g_byte_array_unref(burst->hits);
	g_free(burst);
}

const BurstRequest *burst_request(const Burst *burst)
{
	return &burst->request;
}

static guint hit_count(const Burst *burst)
{
	return burst->hits->len / burst_hit_bytes(burst->request.stack_bytes);
}

static const BurstHit *hit_at(const Burst *burst, guint index)
{
	return (const void *)(burst->hits->data +
			      index * burst_hit_bytes(burst->request.stack_bytes));
}

static double job_cost_ns(const Burst *burst, double hits, double switches)
{
	return burst->hit_cost_ns * (hits + switches * HITS_FOR_A_SWITCH + HITS_FOR_OPENING +
				     HITS_FOR_EACH_POINT * (double)burst->request.point_count);
}

/* The kernel takes a breakpoint away at its last hit. A pause gives it its hits back. */
static bool was_used_up(const Burst *burst, guint point, guint64 time_ns)
{
	guint64 hits = 0;

	for (guint i = burst->stale_hits; i < hit_count(burst); i++)
		hits += hit_at(burst, i)->point == point && hit_at(burst, i)->time_ns < time_ns;
	return hits >= burst->request.points[point].hit_limit;
}

static bool shares_a_line(const Burst *burst, const SampleRecord *sample)
{
	for (guint i = 0; i < burst->request.point_count && !sample->in_kernel; i++)
		if ((burst->request.points[i].process_addr ^ sample->process_addr) <
			    BURST_LINE_BYTES &&
		    !was_used_up(burst, i, sample->header.time_ns))
			return true;
	return false;
}

void burst_note_sample(Burst *burst, const SampleRecord *sample)
{
	const BurstRequest *request = &burst->request;

	if (sample->tid != request->tid)
		return;
	burst->samples++;
	burst->alive_ns = sample->header.time_ns;
	burst->line_samples += shares_a_line(burst, sample);

	bool was_near = burst->is_near;
	burst->is_near =
		request->near_size_bytes == 0 ||
		sample->process_addr - request->near_process_addr < request->near_size_bytes;
	if (burst->is_near) {
		burst->near_samples++;
		burst->stays += was_near;
		burst->near_ns = sample->header.time_ns;
	}
}

/* A look costs the daemon's time, and samples show for nothing that the thread lives. */
bool burst_lost_its_thread(Burst *burst, guint64 now_ns)
{
	if (MAX(burst->alive_ns, burst->created_ns) + LONGEST_SILENCE_NS > now_ns)
		return false;
	burst->alive_ns = now_ns;
	return burst_check_thread(burst) == BURST_THREAD_ENDED;
}

bool burst_is_due(const Burst *burst, guint64 since_ns)
{
	const BurstRequest *request = &burst->request;
	/* One that is there for long stretches does not soon come back. */
	bool comes_and_goes = burst->near_ns >= since_ns && 2 * burst->stays <= burst->near_samples;

	/* A thread that has been waiting for a CPU is still where it was last seen. */
	return (request->near_size_bytes == 0 || burst->is_near || comes_and_goes) &&
	       (request->run_us <= BURST_SHORT_RUN_US || burst->samples >= SAMPLES_BEFORE_LONG_RUN);
}

/* The wait is about as long as the thread's stays in the loop, so that it may end anywhere in one.
 */
Lookout burst_draw_lookout(const Burst *burst)
{
	const BurstRequest *request = &burst->request;
	guint stay = (burst->near_samples + ASSUMED_STAY_SAMPLES) /
		     (burst->near_samples - burst->stays + 1);
	gint most = (gint)MIN(stay + stay / 2, LONGEST_LOOKOUT_SAMPLES);

	return (Lookout){ request->near_process_addr, request->near_size_bytes, request->tid,
			  1 + g_random_int_range(0, most) };
}

double burst_worst_cost_ns(const Burst *burst)
{
	double run_ms = burst->request.run_us / 1e3;
	/* A single sample does not make a line hot. */
	double line_share = (double)(MAX(burst->line_samples, 1) - 1) / MAX(burst->near_samples, 1);

	double hits_ns = (double)burst_request_hits(&burst->request) * burst->hit_cost_ns;

	/* Hits and slowed code take their time from the same run. */
	return job_cost_ns(burst, HITS_FOR_THE_DAEMON, burst->switches_per_ms * run_ms) + hits_ns +
	       burst_slowed_share(line_share) * MAX(run_ms * 1e6 - hits_ns, 0);
}

/* A hit costs more on a busy host than it did in the trial. Where hits come back to back, the
 * time between them shows by how much. */
static double weigh_hits(const Burst *burst)
{
	double hits = hit_count(burst) > 0;

	for (guint i = 1; i < hit_count(burst); i++) {
		double gap = (double)(hit_at(burst, i)->time_ns - hit_at(burst, i - 1)->time_ns) /
			     burst->hit_cost_ns;

		hits += gap < BURST_DROPPED_HITS ? gap : 1;
	}
	return hits;
}

double burst_cost_ns(const Burst *burst)
{
	double switches = (double)(burst->switches - burst->switches_when_begun);

	return (double)burst->daemon_ns +
	       (burst->begun_ns
			? job_cost_ns(burst,
				      weigh_hits(burst) + HITS_FOR_A_PAUSE * burst->pause_count,
				      switches)
			: 0);
}

/* The thread is checked once the events are open and before they are armed. If it still lives, its
 * id was its own all along; and an exec from now on removes the events. */
static BurstOutcome open_and_arm(Burst *burst, const struct ucred *owner)
{
	g_autoptr(Breakpoints) breakpoints = breakpoints_create(&burst->request);

	if (!breakpoints)
		return errno == ENOSPC ? BURST_GAVE_WAY
				       : (errno == ESRCH ? BURST_THREAD_ENDED : BURST_REFUSED);
	if (owner->uid != 0 && !permission_check(owner, burst->request.tid, NULL))
		return BURST_REFUSED;

	BurstOutcome outcome = read_status(burst);
	if (outcome != BURST_DONE)
		return outcome;
	burst->switches_when_begun = burst->switches;
	burst->sleeps_when_begun = burst->sleeps;
	burst->begun_ns = clock_now_ns();
	if (!breakpoints_arm(breakpoints))
		return BURST_MISSED;
	burst->breakpoints = g_steal_pointer(&breakpoints);
	return BURST_DONE;
}

BurstOutcome burst_begin(Burst *burst, const struct ucred *owner)
{
	guint64 before_ns = clock_thread_cpu_ns();
	BurstOutcome outcome = open_and_arm(burst, owner);

	burst->daemon_ns += clock_thread_cpu_ns() - before_ns;
	return outcome;
}

Fd burst_wakeup_fd(const Burst *burst)
{
	return breakpoints_wakeup_fd(burst->breakpoints);
}

bool burst_is_over(Burst *burst)
{
	breakpoints_drain(burst->breakpoints, burst->hits);
	return breakpoints_over_ns(burst->breakpoints) != 0;
}

bool burst_deserves_another_try(const Burst *burst)
{
	return burst->pause_count < MOST_PAUSES && breakpoints_began_outside(burst->breakpoints) &&
	       !breakpoints_are_used_up(burst->breakpoints);
}

bool burst_try_again(Burst *burst)
{
	guint64 before_ns = clock_thread_cpu_ns();
	Pause *pause = &burst->pauses[burst->pause_count++];

	burst->running_ns = breakpoints_disarm(burst->breakpoints);
	pause->from_ns = breakpoints_over_ns(burst->breakpoints) ?: clock_now_ns();
	g_usleep(g_random_int_range(1, LONGEST_PAUSE_US));
	breakpoints_drain(burst->breakpoints, burst->hits);
	pause->until_ns = clock_now_ns();

	bool is_armed = breakpoints_arm_again(burst->breakpoints);
	if (is_armed) {
		burst->began_blank |= hit_count(burst) == 0;
		burst->stale_hits = hit_count(burst);
		burst->running_ns = 0;
	}
	burst->daemon_ns += clock_thread_cpu_ns() - before_ns;
	return is_armed;
}

void burst_end(Burst *burst)
{
	guint64 before_ns = clock_thread_cpu_ns();

	if (!burst->breakpoints)
		return;
	burst->running_ns += breakpoints_disarm(burst->breakpoints);
	breakpoints_drain(burst->breakpoints, burst->hits);
	burst->over_ns = breakpoints_over_ns(burst->breakpoints) ?: clock_now_ns();
	g_clear_pointer(&burst->breakpoints, breakpoints_destroy);
	read_status(burst);
	burst->ended_ns = clock_now_ns();
	burst->daemon_ns += clock_thread_cpu_ns() - before_ns;
}

guint64 burst_ended_ns(const Burst *burst)
{
	return burst->ended_ns;
}

static bool is_in_trap(Burst *burst, guint64 time_ns)
{
	guint64 from_ns = time_ns - (guint64)(DISTURBED_HITS_AFTER * burst->hit_cost_ns);
	guint64 until_ns = time_ns + (guint64)(DISTURBED_HITS_BEFORE * burst->hit_cost_ns);

	if (burst->breakpoints)
		breakpoints_drain(burst->breakpoints, burst->hits);
	for (guint i = hit_count(burst); i-- > 0 && hit_at(burst, i)->time_ns >= from_ns;)
		if (hit_at(burst, i)->time_ns <= until_ns)
			return true;
	return false;
}

/* The daemon may close a burst long after the kernel has ended it. */
static bool is_armed_at(const Burst *burst, guint64 time_ns)
{
	guint64 over_ns =
		burst->breakpoints ? breakpoints_over_ns(burst->breakpoints) : burst->over_ns;

	for (guint i = 0; i < burst->pause_count; i++)
		if (time_ns >= burst->pauses[i].from_ns && time_ns < burst->pauses[i].until_ns)
			return false;
	return over_ns == 0 || time_ns < over_ns;
}

Disturbance burst_judge_sample(Burst *burst, const SampleRecord *sample)
{
	guint64 time_ns = sample->header.time_ns;

	if (sample->tid != burst->request.tid || time_ns < burst->begun_ns)
		return UNDISTURBED;
	if (is_in_trap(burst, time_ns))
		return IN_TRAP;
	return shares_a_line(burst, sample) && is_armed_at(burst, time_ns) ? IN_SLOWED_CODE
									   : UNDISTURBED;
}

GByteArray *burst_pack_report(const Burst *burst, BurstReport report)
{
	GByteArray *message = g_byte_array_new();

	report.hit_count = report.outcome == BURST_DONE ? hit_count(burst) - burst->stale_hits : 0;
	report.stack_bytes = burst->request.stack_bytes;
	report.serial = burst->request.serial;
	report.began_blank = burst->began_blank;
	report.begun_ns = burst->begun_ns;
	report.ended_ns = burst->over_ns;
	report.running_ns = burst->running_ns;
	report.sleeps = burst->sleeps - burst->sleeps_when_begun;
	g_byte_array_append(message, (const guint8 *)&report, sizeof(report));
	if (report.hit_count > 0)
		g_byte_array_append(message, (const guint8 *)hit_at(burst, burst->stale_hits),
				    report.hit_count * burst_hit_bytes(report.stack_bytes));
	return message;
}
