#include "daemon/worker/bursts/rounds.h"

#include "daemon/worker/bursts/hit.h"

#define OUTER 0
#define DOORSTEP_HITS 2
/* Some are by other callers. */
#define CALLEE_HITS_FOR_A_ROUND 2

RoundsPlan rounds_plan(guint64 outer_process_addr, guint rounds)
{
	return (RoundsPlan){ .request = { .point_count = 1,
					  .points = { { outer_process_addr, rounds + 1 } } } };
}

/* One instruction may play two parts. */
static guint add_point(BurstRequest *request, guint64 process_addr, guint64 hit_limit)
{
	for (guint i = 0; i < request->point_count; i++)
		if (request->points[i].process_addr == process_addr)
			return i;
	request->points[request->point_count] = (BurstPoint){ process_addr, hit_limit };
	return request->point_count++;
}

void rounds_plan_add_block(RoundsPlan *plan, guint64 process_addr, guint hit_limit)
{
	plan->counted[plan->counted_count++].point =
		add_point(&plan->request, process_addr, hit_limit);
}

void rounds_plan_add_callee(RoundsPlan *plan, guint64 process_addr, guint64 outer_size_bytes)
{
	const BurstPoint *outer = &plan->request.points[OUTER];

	rounds_plan_add_block(plan, process_addr, CALLEE_HITS_FOR_A_ROUND * outer->hit_limit);
	plan->counted->caller_process_addr = outer->process_addr;
	plan->counted->caller_size_bytes = outer_size_bytes;
	plan->request.stack_bytes = sizeof(guint64);
}

void rounds_plan_add_meter(RoundsPlan *plan, const Meter *meter, guint64 bias)
{
	const MeterPoints *points = meter_points(meter);
	Counted *counted = &plan->counted[plan->counted_count++];
	guint64 hit_limit = plan->request.points[OUTER].hit_limit + 1;

	counted->meter = meter;
	counted->point = add_point(&plan->request, points->entry.address.value + bias, hit_limit);
	for (guint i = 0; i < points->exit_count; i++)
		counted->exits[i] =
			add_point(&plan->request, points->exits[i].value + bias, hit_limit);
	plan->request.stack_bytes = points->stack_bytes;
}

void rounds_plan_add_doorstep(RoundsPlan *plan, guint64 process_addr)
{
	guint next = plan->request.point_count;

	if (process_addr && next < BURST_MAX_POINTS &&
	    add_point(&plan->request, process_addr, DOORSTEP_HITS) == next)
		plan->doorstep = next;
}

typedef struct {
	const RoundsPlan *plan;
	const Counted *counted;
	ListSource source;
	Rounds rounds;
	guint hits[BURST_MAX_POINTS];
	double executions; /* In the round under way. */
	const BurstHit *entered;
	const BurstHit *last_entered;
	double last_trips; /* Of that run; 0 if unknown. */
	bool is_spoilt;
	bool began_outside;
} Reading;

static void end_round(Reading *reading)
{
	Rounds *rounds = &reading->rounds;

	if (reading->hits[OUTER] > 0 && !reading->entered && !reading->is_spoilt &&
	    rounds->count < ROUNDS_MAX)
		rounds->executions[rounds->count++] = (float)reading->executions;
	reading->executions = 0;
	reading->entered = NULL;
	reading->is_spoilt = false;
}

static void add_run(Reading *reading, guint exit, const BurstHit *left)
{
	double trips = meter_read(reading->counted->meter, reading->source,
				  g_steal_pointer(&reading->entered), exit, left);

	reading->executions += trips;
	reading->last_trips = trips;
	reading->is_spoilt |= trips == 0;
}

static void note_advance(Reading *reading, const BurstHit *entered)
{
	double advance = reading->last_trips > 0
				 ? meter_read_advance(reading->counted->meter,
						      reading->last_entered, entered)
				 : -1;

	if (advance >= 0) {
		reading->rounds.carried_trips += reading->last_trips;
		reading->rounds.carried_advance += advance;
	}
	reading->last_entered = entered;
	reading->last_trips = 0;
}

static void take_entry(Reading *reading, const BurstHit *hit)
{
	const MeterPoints *points = meter_points(reading->counted->meter);

	reading->entered = entry_is_taken(&points->entry, hit) ? hit : NULL;
	if (reading->entered)
		note_advance(reading, hit);
	if (reading->entered && points->exit_count == 0)
		add_run(reading, 0, NULL);
}

static void take_exit(Reading *reading, const BurstHit *hit)
{
	const Counted *counted = reading->counted;

	for (guint i = 0; reading->entered && i < meter_points(counted->meter)->exit_count; i++)
		if (hit->point == counted->exits[i])
			add_run(reading, i, hit);
}

static void take_doorstep(Reading *reading)
{
	reading->last_trips = 0;
	if (reading->hits[reading->plan->doorstep] > 0)
		return;
	reading->began_outside = reading->hits[OUTER] == 0;
	reading->rounds.unbroken = reading->began_outside ? 0 : reading->rounds.count + 1;
}

/* The block's breakpoint has used up its hits in the middle of a round. Leaving that round out
 * would favour short ones, so it is taken to have had a mean round's worth still to go. */
static void cut_short(Reading *reading)
{
	Rounds *rounds = &reading->rounds;
	double sum = 0;

	for (guint i = 0; i < rounds->count; i++)
		sum += rounds->executions[i];
	rounds->is_cut = rounds->count == 0;
	if (rounds->is_cut)
		reading->executions = reading->hits[reading->counted->point];
	if (rounds->count < ROUNDS_MAX) {
		rounds->executions[rounds->count] =
			(float)(reading->executions + sum / MAX(rounds->count, 1));
		rounds->count++;
	}
}

/* False once the burst has no more to tell. */
static bool take_hit(Reading *reading, const BurstHit *hit)
{
	const Counted *counted = reading->counted;

	take_exit(reading, hit);
	if (hit->point == OUTER)
		end_round(reading);
	else if (hit->point == reading->plan->doorstep)
		take_doorstep(reading);
	reading->hits[hit->point]++;
	if (reading->hits[OUTER] == reading->plan->request.points[OUTER].hit_limit)
		return false;
	if (hit->point != counted->point)
		return true;
	if (counted->meter) {
		take_entry(reading, hit);
		return true;
	}
	reading->executions += counted->caller_size_bytes == 0 ||
			       hit_return_addr(hit) - 1 - counted->caller_process_addr <
				       counted->caller_size_bytes;
	if (reading->hits[hit->point] < reading->plan->request.points[hit->point].hit_limit)
		return true;
	if (counted->caller_size_bytes == 0)
		cut_short(reading);
	return false;
}

Rounds rounds_read(const RoundsPlan *plan, guint counted, const BurstReport *report, Lists *lists)
{
	Reading reading = { plan, &plan->counted[counted], .source = { lists, plan->request.pid } };

	for (guint i = 0; i < report->hit_count; i++)
		if (!take_hit(&reading, burst_report_hit(report, i)))
			break;
	if (reading.began_outside && !reading.rounds.is_cut &&
	    reading.hits[plan->doorstep] < DOORSTEP_HITS)
		return (Rounds){ 0 };
	if (reading.rounds.unbroken == 0 || reading.rounds.unbroken > reading.rounds.count)
		reading.rounds.unbroken = reading.rounds.count;
	return reading.rounds;
}

static Number read_position(Uneven uneven, const BurstReport *report, const BurstHit *hit)
{
	FrameState frame = hit_frame(hit, report->stack_bytes);

	return ingredient_read(uneven.at_header, &frame);
}

Rounds rounds_read_pace(Uneven uneven, const BurstReport *report)
{
	Rounds rounds = { 0 };

	/* The doorstep's hit ends the run, and the next may begin anywhere. */
	for (guint i = 1; i < MIN(report->hit_count, ROUNDS_MAX); i++) {
		const BurstHit *before = burst_report_hit(report, i - 1);
		const BurstHit *now = burst_report_hit(report, i);
		Number from = read_position(uneven, report, before);
		Number to = read_position(uneven, report, now);
		guint64 moved = to.bits - from.bits;
		gint64 pace = number_signed(
			(Number){ true, uneven.narrow, moved * (guint64)uneven.direction });

		if (before->point != OUTER || now->point != OUTER || !from.known || !to.known ||
		    pace < 0)
			break;
		rounds.executions[rounds.count++] = (float)pace;
	}
	rounds.unbroken = rounds.count;
	return rounds;
}
