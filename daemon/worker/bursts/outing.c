#include "daemon/worker/bursts/outing.h"

#include <math.h>

#include "base/clock.h"

/* A usual burst spends so much of the job's time's allowance, within these numbers of hits. */
#define BURST_EVERY_NS 0.25e9
#define FEWEST_HITS 60
#define MOST_HITS 300
/* Of the credit that can be saved up, the part that a burst's hits may claim. */
#define MOST_OF_SAVINGS 0.6

#define SURVEY_HITS 6
#define SURVEY_HOLD_MS 300
#define SHORTEST_HOLD_MS 30
#define LONGEST_HOLD_MS 400
/* A window has at least so many hits if it can, for all that it holds up other bursts. */
#define FEWEST_WINDOW_HITS 8
#define FEWEST_ROUNDS 2
/* Of the hits that a block is expected to take, so many times are allowed. */
#define HEADROOM 2.5

static double usual_hits(const Means *means)
{
	return CLAMP(means->allowance * BURST_EVERY_NS / means->hit_cost_ns, FEWEST_HITS,
		     MOST_HITS);
}

static double most_hits(const Means *means)
{
	double saved = means->allowance * BURST_SAVINGS_NS * MOST_OF_SAVINGS / means->hit_cost_ns;

	return CLAMP(saved, FEWEST_HITS, BURST_MAX_HITS - 2 * ROUNDS_MAX);
}

static guint hold_ms(double wanted_ns)
{
	return (guint)CLAMP(wanted_ns / 1e6, SHORTEST_HOLD_MS, LONGEST_HOLD_MS);
}

static void ask_for_survey(const Errand *errand, BurstRequest *request)
{
	request->hold_ms = SURVEY_HOLD_MS;
	request->point_count = errand->count;
	for (guint i = 0; i < errand->count; i++)
		request->points[errand->count - 1 - i] =
			(BurstPoint){ rung_process_addr(&errand->blocks[i]), SURVEY_HITS };
}

static void ask_for_window(const Errand *errand, const Means *means, BurstRequest *request)
{
	double gap_ns = errand->gauges[0]->gap_ns;
	double hits = usual_hits(means) / 2;
	double length_ms =
		MAX(MIN(hits * gap_ns / 1e6, LONGEST_HOLD_MS), FEWEST_WINDOW_HITS * gap_ns / 1e6);

	request->hold_ms = (guint)CLAMP(length_ms, 2, BURST_MAX_HOLD_MS);
	request->point_count = 1;
	request->points[0] =
		(BurstPoint){ rung_process_addr(&errand->blocks[0]), (guint64)(2 * hits) };
}

static double expect_hits_per_round(const Errand *errand, const Means *means)
{
	const Gauge *gauge = errand->gauges[0];

	if (gauge->meter)
		return 3;
	if (!gauge->is_loop)
		return 1 + 0.7 * errand->count;
	if (ratio_is_empty(gauge->ratio))
		return usual_hits(means) / (FEWEST_ROUNDS + 1);
	return 1 + ratio_typical(gauge->ratio);
}

static void ask_for_rounds(Outing *outing, Gauges *gauges, const Means *means)
{
	const Errand *errand = &outing->errand;
	const Rung *outer = &errand->nest.rungs[errand->outer];
	const Gauge *gauge = errand->gauges[0];
	const MeterPoints *meter = gauge->meter ? meter_points(gauge->meter) : NULL;
	double gap_ns = gauges_find_rate(gauges, outer)->gap_ns;
	double per_round = expect_hits_per_round(errand, means);
	double wanted = usual_hits(means) / per_round;

	if (ratio_is_constant(gauge->ratio))
		wanted /= 4;
	if (gap_ns > 0)
		wanted = MIN(wanted, LONGEST_HOLD_MS * 1e6 / gap_ns / 2);

	guint rounds = (guint)CLAMP(wanted, FEWEST_ROUNDS, ROUNDS_MAX);
	double limit = MIN(HEADROOM * per_round * (rounds + 1), most_hits(means));
	bool enters_in_outer = meter && meter->entry_block == outer->id.block;

	outing->plan = rounds_plan(enters_in_outer ? meter->entry.value + outer->bias
						   : rung_process_addr(outer),
				   rounds);
	if (meter)
		rounds_plan_add_meter(&outing->plan, gauge->meter, outer->bias);
	for (guint i = 0; !meter && i < errand->count; i++)
		rounds_plan_add_block(&outing->plan, rung_process_addr(&errand->blocks[i]),
				      gauge->is_loop ? (guint)limit : rounds + 2);
	rounds_plan_add_doorstep(&outing->plan, nest_find_doorstep(&errand->nest, errand->outer));
	outing->plan.request.hold_ms = hold_ms(gap_ns > 0 ? 4 * gap_ns * (rounds + 1) : INFINITY);
}

void outing_init(Outing *outing, const Errand *errand, Gauges *gauges, const Means *means)
{
	BurstRequest *request = &outing->plan.request;
	const Rung *sampled = &errand->nest.rungs[0];

	*outing = (Outing){ .errand = *errand };
	if (errand->kind == ERRAND_SURVEY)
		ask_for_survey(errand, request);
	else if (errand->kind == ERRAND_WINDOW)
		ask_for_window(errand, means, request);
	else
		ask_for_rounds(outing, gauges, means);
	request->pid = errand->nest.pid;
	request->tid = errand->nest.tid;
	request->hold_ms = (guint)ceil(request->hold_ms * means->hold_scale);

	/* A window must be as likely to begin just before a hit as just after one. */
	if (errand->kind != ERRAND_WINDOW) {
		ElfRange span = rung_loop_span(sampled);

		request->near_process_addr = span.start.value + sampled->bias;
		request->near_size_bytes = span.size_bytes;
	}
}

static int compare_gaps(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

/* The median time from one hit of a point to the next, without that of the traps; 0 if the thread
 * ran too little to tell. */
static double survey_gap_ns(const BurstReport *report, guint point)
{
	double gaps_ns[SURVEY_HITS];
	guint count = 0;
	gint last = NO_INDEX;

	for (guint i = 0; i < report->hit_count && count < SURVEY_HITS; i++) {
		if (burst_report_hit(report, i)->point != point)
			continue;
		if (last != NO_INDEX)
			gaps_ns[count++] =
				(double)(burst_report_hit(report, i)->time_ns -
					 burst_report_hit(report, (guint)last)->time_ns) -
				(i - (guint)last) * report->hit_cost_ns;
		last = (gint)i;
	}
	if (count == 0)
		return (double)report->running_ns > SURVEY_HOLD_MS * 1e6 / 4 ? INFINITY : 0;
	qsort(gaps_ns, count, sizeof(gaps_ns[0]), compare_gaps);
	return MAX(gaps_ns[(count - 1) / 2], 1);
}

static double find_time_share(const Rung *block, const Rung *outer, const Census *census)
{
	Amount part = rung_heads_loop(block)
			      ? rung_region(block, census)->total
			      : census_function(census, block->id.function)->time[block->id.block];

	return part.weight / MAX(rung_region(outer, census)->total.weight, 1);
}

void outing_take_report(const Outing *outing, const BurstReport *report, Gauges *gauges,
			const Census *census)
{
	const Errand *errand = &outing->errand;

	for (guint i = 0; i < errand->count; i++) {
		Gauge *gauge = errand->gauges[i];

		gauge->spent_hits += (double)report->hit_count / errand->count;
		if (errand->kind == ERRAND_SURVEY) {
			gauge->gap_ns = survey_gap_ns(report, errand->count - 1 - i);
			gauge->surveyed_ns = clock_now_ns();
		} else if (errand->kind == ERRAND_WINDOW) {
			double gap_ns = (double)report->running_ns / MAX(report->hit_count, 1);

			gauge->gap_ns += (gap_ns - gauge->gap_ns) / 4;
		} else {
			Rounds rounds = rounds_read(&outing->plan, i, report);

			gauges_add_rounds(gauges, gauge, &rounds,
					  find_time_share(&errand->blocks[i],
							  &errand->nest.rungs[errand->outer],
							  census));
		}
	}
}
