#include "daemon/worker/bursts/strobe.h"

#include <math.h>

#include "analyze/counts/errors.h"
#include "daemon/worker/bursts/hit.h"
#include "daemon/worker/bursts/ratio.h"

#define TICKS_TO_JUDGE 30
#define FEWEST_BURSTS 4
/* A longer gap, in periods, holds a tick in the kernel or a wait for the CPU. */
#define LONGEST_GAP 1.5
/* Of the ticks in the loop, the share that must begin a pair. */
#define LEAST_PAIRED 0.25
/* Where whole runs fit between two ticks, about half of the pairs go backwards, and the others
 * show any rate at all: each burst has a period of its own. */
#define MOST_BACKWARD (1.0 / 3)
#define MOST_VARIATION 0.4
/* A counter that has gone on across ticks elsewhere may do so within a pair, whose time is then not
 * all the loop's. */
#define MOST_RESUMED 0.1
/* With fewer in a pair, the ends of a run would matter. */
#define FEWEST_ITERATIONS 4
/* How far a tick's cost to the job may be from the trial's, as a part of that. */
#define TICK_COST_ERROR 0.7

struct Strobe {
	Odometers *odometers;
	Rung header;
	guint pid;

	double tick_count; /* In the loop. */
	double backward_count;
	double resumed_count;
	double ticks_ns; /* What was taken off the pairs' time. */
	EvidenceSums pairs;
	EvidenceSums bursts;
};

Strobe *strobe_create(Odometers *odometers)
{
	return g_memdup2(&(Strobe){ .odometers = odometers }, sizeof(Strobe));
}

void strobe_destroy(Strobe *strobe)
{
	g_free(strobe);
}

void strobe_aim(Strobe *strobe, const Rung *header, guint pid)
{
	strobe->header = *header;
	strobe->pid = pid;
}

/* False if the tick is not in the loop. */
static bool read_tick(const Strobe *strobe, const BurstHit *tick, guint stack_bytes,
		      LoopReading *loop)
{
	const Rung *header = &strobe->header;
	ElfVaddr address = { tick->process_addr - header->bias };
	FrameState frame = hit_frame(tick, stack_bytes);
	FrameReading reading;

	if (!rung_region_contains(header, (ProcessAddr){ tick->process_addr }))
		return false;
	odometers_read(strobe->odometers, place_find(header->code, header->id.function, address),
		       false, &frame, &reading);
	*loop = (LoopReading){ 0 };
	for (guint i = 0; i < reading.loop_count; i++)
		if (reading.loops[i].header == header->id.block)
			*loop = reading.loops[i];
	return true;
}

/* `time_ns` is 0 if the thread was seen elsewhere between the two. */
static void add_pair(Strobe *strobe, const LoopReading *before, const LoopReading *after,
		     double time_ns)
{
	gint64 iterations = 0;

	if (before->fixed_registers != after->fixed_registers ||
	    before->fixed_slots != after->fixed_slots ||
	    !odometers_distance(before, after, &iterations))
		return;
	if (time_ns == 0) {
		strobe->resumed_count += iterations > 0;
	} else if (iterations < 0) {
		strobe->backward_count++;
	} else {
		EvidenceSums pair = evidence_observe(time_ns, (double)iterations);

		evidence_add(&strobe->pairs, &pair);
	}
}

bool strobe_take_report(Strobe *strobe, const BurstRequest *request, const BurstReport *report)
{
	double longest_ns = LONGEST_GAP * (double)burst_request_period_ns(request);
	Strobe earlier = *strobe;
	LoopReading before = { 0 };
	guint64 before_ns = 0;
	bool was_elsewhere = false;

	for (guint i = 0; request->pid == strobe->pid && i < report->hit_count; i++) {
		const BurstHit *tick = burst_report_hit(report, i);
		double gap_ns = (double)(tick->time_ns - before_ns);
		LoopReading now;

		if (!read_tick(strobe, tick, report->stack_bytes, &now)) {
			was_elsewhere = true;
			continue;
		}
		if (was_elsewhere)
			add_pair(strobe, &before, &now, 0);
		else if (gap_ns > report->tick_cost_ns && gap_ns < longest_ns)
			add_pair(strobe, &before, &now, gap_ns - report->tick_cost_ns);
		strobe->tick_count++;
		before = now;
		before_ns = tick->time_ns;
		was_elsewhere = false;
	}

	EvidenceSums burst = evidence_observe(strobe->pairs.x - earlier.pairs.x,
					      strobe->pairs.y - earlier.pairs.y);
	if (burst.x > 0)
		evidence_add(&strobe->bursts, &burst);
	strobe->ticks_ns += (strobe->pairs.count - earlier.pairs.count) * report->tick_cost_ns;
	return strobe->tick_count > earlier.tick_count;
}

static double find_variation(const Strobe *strobe)
{
	return evidence_spread(&strobe->pairs) * strobe->pairs.x / strobe->pairs.y;
}

bool strobe_is_futile(const Strobe *strobe)
{
	const EvidenceSums *pairs = &strobe->pairs;

	return strobe->tick_count >= TICKS_TO_JUDGE &&
	       (pairs->count < LEAST_PAIRED * strobe->tick_count ||
		strobe->backward_count > MOST_BACKWARD * (strobe->backward_count + pairs->count) ||
		strobe->resumed_count > MOST_RESUMED * pairs->count ||
		pairs->y < FEWEST_ITERATIONS * pairs->count ||
		find_variation(strobe) > MOST_VARIATION);
}

EvidenceSums strobe_rate(const Strobe *strobe, double weight_per_ns)
{
	EvidenceSums sums = strobe->bursts;

	if (strobe->tick_count < TICKS_TO_JUDGE || sums.count < FEWEST_BURSTS ||
	    strobe_is_futile(strobe))
		return (EvidenceSums){ 0 };
	sums_widen(&sums, hypot(TICK_COST_ERROR * strobe->ticks_ns / sums.x +
					2 * strobe->resumed_count / strobe->pairs.count,
				errors_of_unpaired(1 - strobe->pairs.count / strobe->tick_count,
						   find_variation(strobe))));
	sums.x *= weight_per_ns;
	sums.xy *= weight_per_ns;
	sums.xx *= weight_per_ns * weight_per_ns;
	/* Bursts are a fair sample of the time, so their scatter is already in their error. */
	sums.yy_per_x = sums.y * sums.y / sums.x;
	return sums;
}
