#include "daemon/worker/bursts/agenda.h"

#include <math.h>

#include "base/clock.h"
#include "base/compare.h"

#define LEAST_LOOP_SHARE 0.03
#define LEAST_BRANCH_SHARE 0.02
#define GOOD_ERROR 0.03
#define ROUGH_ERROR 0.2
/* Over the root of the samples, the error that more of them will take away by themselves. */
#define PASSING_ERROR 1.5
/* A count with this error is worth more than a window. */
#define FAIR_ERROR 0.1
/* So is an odometer with this one, since it gets better by itself. */
#define FAIR_SPEED_ERROR 0.5
/* Until a loop has so many, its registers may yet give a count for nothing. Credit keeps. */
#define SAMPLES_BEFORE_BURSTS 70
#define GOOD_BRANCH_ERROR 0.1
/* Beside a count of the loop: a branch's ratio, and trips that lead to no count. */
#define BRANCH_IMPORTANCE 0.05
#define TRIPS_IMPORTANCE 0.2
/* A chain with a loop that has so far outlasted its bursts: those are dear, and seldom pay. */
#define OUTLASTED_IMPORTANCE 0.02
/* Beside the most urgent gauge, the least that may compete with it for the credit. */
#define LEAST_URGENCY 0.25
#define LEAST_SPARE_URGENCY 0.06

/* The time between two hits that is worth timing, and the least that will do, in hits' costs. */
#define GOOD_GAP_HITS 30
#define LEAST_GAP_HITS 5
#define MOST_EXCESS_CUTS 2
#define SURVEY_AGAIN_NS (10 * NS_PER_SECOND)

#define FIRST_REVIEW_NS (NS_PER_SECOND / 4)
#define USUAL_REVIEW_NS (NS_PER_SECOND / 2)
/* In the long run, reviews take one part in so many of a CPU. */
#define REVIEW_THRIFT 2000

struct Agenda {
	Counting *counting;
	Gauges *gauges;
	guint64 created_ns;
	guint64 review_ns;
	Estimate *unaided; /* The counts without breakpoints. */
	GArray *loops;
};

/* A gauge that wants a burst. */
typedef struct {
	ErrandKind kind;
	const Nest *nest;
	guint outer;
	Rung block;
	Gauge *gauge;
} Want;

typedef struct {
	Agenda *agenda;
	const Nest *nest;
	double hit_cost_ns;
	GArray *wants;
} Climb;

Agenda *agenda_create(Counting *counting, Gauges *gauges)
{
	Agenda agenda = { counting, gauges, clock_now_ns(), clock_now_ns() + FIRST_REVIEW_NS,
			  .loops = g_array_new(FALSE, FALSE, sizeof(HotLoop)) };

	return g_memdup2(&agenda, sizeof(agenda));
}

void agenda_destroy(Agenda *agenda)
{
	g_clear_pointer(&agenda->unaided, estimate_destroy);
	g_array_unref(agenda->loops);
	g_free(agenda);
}

static bool has_count(const Agenda *agenda, BlockId block, double most_error)
{
	const FunctionCensus *function =
		census_function(counting_census(agenda->counting), block.function);
	Measure executions = estimate_executions(agenda->unaided, block);
	double passing_error = PASSING_ERROR / sqrt(MAX(function->whole.total.samples, 1));

	return measure_is_known(executions) && executions.error <= hypot(most_error, passing_error);
}

/* The block's share of all time if it is a hot branch of the loop with no count, or else 0. */
static double branch_share(const Agenda *agenda, const HotLoop *loop, guint block)
{
	const Census *census = counting_census(agenda->counting);
	double share = census_function(census, loop->function)->time[block].weight /
		       census_total_time(census).weight;

	return share >= LEAST_BRANCH_SHARE &&
			       function_block(loop->code, block)->loop == (gint)loop->loop &&
			       !has_count(agenda, (BlockId){ loop->function, block },
					  GOOD_BRANCH_ERROR) &&
			       block_is_optional(loop->code, block)
		       ? share
		       : 0;
}

static bool needs_bursts(const Agenda *agenda, const HotLoop *loop)
{
	BlockId header = { loop->function, function_loop(loop->code, loop->loop)->header };

	if (loop->share * census_total_time(counting_census(agenda->counting)).samples <
	    SAMPLES_BEFORE_BURSTS)
		return false;
	for (guint i = 0; i < loop->code->blocks->len; i++)
		if (branch_share(agenda, loop, i) > 0)
			return true;
	return !has_count(agenda, header, GOOD_ERROR);
}

static void review(Agenda *agenda)
{
	const GArray *rows = ledger_rows(counting_ledger(agenda->counting));
	g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(Evidence));

	for (guint i = 0; i < rows->len; i++)
		if (g_array_index(rows, Evidence, i).key.source != MEASURE_BREAKPOINTS)
			g_array_append_val(others, g_array_index(rows, Evidence, i));
	g_clear_pointer(&agenda->unaided, estimate_destroy);
	agenda->unaided = estimate_create(counting_census(agenda->counting), others);
	g_array_unref(agenda->loops);
	agenda->loops =
		counting_find_uncounted(agenda->counting, agenda->unaided, LEAST_LOOP_SHARE, -1);
	for (guint i = agenda->loops->len; i-- > 0;)
		if (!needs_bursts(agenda, &g_array_index(agenda->loops, HotLoop, i)))
			g_array_remove_index(agenda->loops, i);
}

const GArray *agenda_list_loops(Agenda *agenda)
{
	guint64 now_ns = clock_now_ns();

	if (now_ns >= agenda->review_ns) {
		guint64 before_ns = clock_thread_cpu_ns();

		review(agenda);

		guint64 thrifty_ns = (clock_thread_cpu_ns() - before_ns) * REVIEW_THRIFT;
		agenda->review_ns = now_ns + MIN((now_ns - agenda->created_ns) / 2,
						 MAX(thrifty_ns, USUAL_REVIEW_NS));
	}
	return agenda->loops;
}

static void want(Climb *climb, Want wanted, double importance)
{
	bool is_new = true;

	if (wanted.gauge->is_too_dear)
		return;
	for (guint i = 0; i < climb->wants->len; i++)
		is_new &= g_array_index(climb->wants, Want, i).gauge != wanted.gauge;
	wanted.gauge->importance = importance + (is_new ? 0 : wanted.gauge->importance);
	wanted.nest = climb->nest;
	g_array_append_val(climb->wants, wanted);
}

static Gauge *rate_of(const Climb *climb, guint rung)
{
	return gauges_find_rate(climb->agenda->gauges, &climb->nest->rungs[rung]);
}

static bool has_trips(const Agenda *agenda, const Rung *inner, const Rung *outer)
{
	if (!rung_heads_loop(inner))
		return false;

	guint loop = (guint)rung_loop(inner);
	Measure trips = estimate_loop(agenda->unaided, inner->id.function, loop).trips;
	return measure_is_known(trips) && trips.error <= GOOD_ERROR &&
	       estimate_enters_loop(agenda->unaided, outer->id, loop);
}

/* Of the rung below to this one; NULL where flow needs no help, as across a call. */
static Gauge *link_to(const Climb *climb, guint rung)
{
	const Rung *outer = &climb->nest->rungs[rung];

	return outer->calls || has_trips(climb->agenda, outer - 1, outer)
		       ? NULL
		       : gauges_find_ratio(climb->agenda->gauges, outer - 1, outer);
}

/* A breakpoint that slows the loop would spoil the timing. */
static bool can_time(const Climb *climb, guint rung)
{
	return rung_find_quiet_addr(&climb->nest->rungs[rung],
				    counting_census(climb->agenda->counting)) != 0;
}

static bool needs_survey(const Gauge *rate)
{
	return rate->gap_ns == 0 ||
	       (isinf(rate->gap_ns) && clock_now_ns() - rate->surveyed_ns > SURVEY_AGAIN_NS);
}

/* The time that the rung's loop or function takes for each execution. */
static double spacing_ns(const Gauge *rate)
{
	return rate->spacing_ns > 0 ? rate->spacing_ns : rate->gap_ns;
}

static bool can_reach(const Climb *climb, guint rung)
{
	const Gauge *link = link_to(climb, rung);
	const Rung *outer = &climb->nest->rungs[rung];

	if (rung_region(outer, counting_census(climb->agenda->counting))->reentered)
		return false;
	if (!link)
		return true;
	if (link->is_too_dear || isinf(rate_of(climb, rung)->gap_ns))
		return false;
	return link->meter || !link->is_loop || ratio_excess_cuts(link->ratio) < MOST_EXCESS_CUTS;
}

static void want_links(Climb *climb, guint top, double importance)
{
	for (guint rung = 1; rung <= top; rung++) {
		Want link = { ERRAND_ROUNDS, .outer = rung, .block = climb->nest->rungs[rung - 1],
			      .gauge = link_to(climb, rung) };

		if (link.gauge)
			want(climb, link, importance);
	}
}

static void want_rate(Climb *climb, ErrandKind kind, guint rung, double importance)
{
	want(climb,
	     (Want){ kind, .outer = rung, .block = climb->nest->rungs[rung],
		     .gauge = rate_of(climb, rung) },
	     importance);
}

static bool has_speed(const Climb *climb, guint rung, OdometerKind kind)
{
	const Rung *header = &climb->nest->rungs[rung];
	const Counting *counting = climb->agenda->counting;
	const Odometers *odometers = counting_odometers(counting, header->code);

	return odometers && rung_heads_loop(header) &&
	       odometers_kind(odometers, (guint)rung_loop(header)) == kind &&
	       mileage_find_rate(counting_mileage(counting), header->id, false).error <=
		       FAIR_SPEED_ERROR;
}

static bool is_outlasted(const Climb *climb, guint rung)
{
	const Gauge *link = rung > 0 ? link_to(climb, rung) : NULL;

	return link && ratio_excess_cuts(link->ratio) > 0;
}

/* From 1 for a block with no count without bursts, to 0 for one with an exact count. */
static double find_doubt(const Agenda *agenda, BlockId block)
{
	Measure executions = estimate_executions(agenda->unaided, block);

	return measure_is_known(executions) ? MIN(pow(executions.error / ROUGH_ERROR, 2), 1) : 1;
}

static void want_count(Climb *climb, double share)
{
	gint timed = NO_INDEX;
	guint roughly_counted = 0;
	guint rung = 0;
	bool is_fair = false;

	for (; rung < climb->nest->count && (rung == 0 || can_reach(climb, rung)); rung++) {
		const Gauge *rate = rate_of(climb, rung);

		if (is_outlasted(climb, rung))
			share *= OUTLASTED_IMPORTANCE;
		if (has_count(climb->agenda, climb->nest->rungs[rung].id, GOOD_ERROR) ||
		    has_speed(climb, rung, ODOMETER_CHAIN)) {
			want_links(climb, rung, share);
			return;
		}
		if (!is_fair && has_count(climb->agenda, climb->nest->rungs[rung].id, FAIR_ERROR)) {
			want_links(climb, rung, share);
			share *= rung > 0 ? find_doubt(climb->agenda, climb->nest->rungs[rung].id)
					  : 1;
			is_fair = true;
		}
		if (is_fair)
			continue;
		if (has_speed(climb, rung, ODOMETER_UNEVEN)) {
			want_links(climb, rung, share);
			want_rate(climb, ERRAND_PACE, rung, share);
			return;
		}
		if (roughly_counted == 0 &&
		    has_count(climb->agenda, climb->nest->rungs[rung].id, ROUGH_ERROR))
			roughly_counted = rung;
		if (!can_time(climb, rung))
			continue;
		if (needs_survey(rate)) {
			want_rate(climb, ERRAND_SURVEY, rung, share);
			return;
		}
		if (isinf(rate->gap_ns))
			break;
		if (spacing_ns(rate) >= LEAST_GAP_HITS * climb->hit_cost_ns)
			timed = (gint)rung;
		if (spacing_ns(rate) >= GOOD_GAP_HITS * climb->hit_cost_ns)
			break;
	}
	if (timed != NO_INDEX && !is_fair) {
		want_links(climb, (guint)timed, share);
		want_rate(climb, ERRAND_WINDOW, (guint)timed, share);
	} else if (roughly_counted > 0) {
		want_links(climb, roughly_counted, share);
	} else {
		want_links(climb, rung > 1, share * TRIPS_IMPORTANCE);
	}
}

static void want_branches(Climb *climb, const HotLoop *loop)
{
	const Rung *header = &climb->nest->rungs[0];
	Rung block = *header;

	for (block.id.block = 0; block.id.block < loop->code->blocks->len; block.id.block++) {
		double share = branch_share(climb->agenda, loop, block.id.block);

		if (share > 0)
			want(climb,
			     (Want){ ERRAND_ROUNDS, .block = block,
				     .gauge = gauges_find_ratio(climb->agenda->gauges, &block,
								header) },
			     share * BRANCH_IMPORTANCE);
	}
}

static gint most_urgent_first(gconstpointer a, gconstpointer b, gpointer now_ns)
{
	double left = gauge_urgency(((const Want *)a)->gauge, *(const guint64 *)now_ns);
	double right = gauge_urgency(((const Want *)b)->gauge, *(const guint64 *)now_ns);

	return COMPARE(right, left);
}

static void add_block(Errand *errand, const Rung *block, Gauge *gauge)
{
	errand->blocks[errand->count] = *block;
	errand->gauges[errand->count++] = gauge;
}

/* A burst costs much the same with four breakpoints as with one. */
static void fill_up(Errand *errand, const Climb *climb, const Want *first)
{
	for (guint rung = first->outer + 1;
	     first->kind == ERRAND_SURVEY && rung < first->nest->count &&
	     errand->count < BURST_MAX_POINTS;
	     rung++)
		if (can_time(climb, rung) && !rate_of(climb, rung)->is_out)
			add_block(errand, &first->nest->rungs[rung], rate_of(climb, rung));
	for (guint i = 1;
	     first->kind == ERRAND_ROUNDS && first->outer == 0 && i < climb->wants->len; i++) {
		const Want *other = &g_array_index(climb->wants, Want, i);

		if (other->kind == ERRAND_ROUNDS && other->nest == first->nest && other != first &&
		    !other->gauge->is_out && other->outer == 0 &&
		    errand->count < ROUNDS_MAX_COUNTED)
			add_block(errand, &other->block, other->gauge);
	}
}

/* From Wants in order of urgency; NULL for none. */
static const Want *find_next(const GArray *wants, Leeway leeway, guint64 now_ns)
{
	for (guint i = 0; i < wants->len; i++) {
		const Want *next = &g_array_index(wants, Want, i);

		if (gauge_urgency(next->gauge, now_ns) <
		    (leeway.has_spare_credit ? LEAST_SPARE_URGENCY : LEAST_URGENCY) *
			    gauge_urgency(g_array_index(wants, Want, 0).gauge, now_ns))
			break;
		if (!next->gauge->is_out && (leeway.may_open_window || next->kind != ERRAND_WINDOW))
			return next;
	}
	return NULL;
}

bool agenda_choose(Agenda *agenda, const Nest *nests, Leeway leeway, Errand *errand)
{
	g_autoptr(GArray) wants = g_array_new(FALSE, FALSE, sizeof(Want));
	Climb climb = { agenda, .hit_cost_ns = leeway.hit_cost_ns, .wants = wants };
	guint64 now_ns = clock_now_ns();

	for (guint i = 0; i < agenda->loops->len; i++) {
		const HotLoop *loop = &g_array_index(agenda->loops, HotLoop, i);

		climb.nest = &nests[i];
		if (climb.nest->count > 0) {
			want_count(&climb,
				   loop->share * find_doubt(agenda, climb.nest->rungs[0].id));
			want_branches(&climb, loop);
		}
	}
	g_array_sort_with_data(wants, most_urgent_first, &now_ns);

	const Want *first = find_next(wants, leeway, now_ns);
	if (!first)
		return false;
	climb.nest = first->nest;
	*errand = (Errand){ first->kind, *first->nest, .outer = first->outer };
	add_block(errand, &first->block, first->gauge);
	fill_up(errand, &climb, first);
	if (first->kind == ERRAND_PACE)
		errand->reads_stack =
			odometers_uneven(counting_odometers(agenda->counting, first->block.code),
					 (guint)rung_loop(&first->block))
				.at_header.kind == FROM_SLOT;
	return true;
}
