#include "daemon/worker/bursts/outing.h"

#include <math.h>

#include "base/clock.h"
#include "daemon/worker/bursts/gaps.h"
#include "daemon/worker/bursts/scout.h"
#include "daemon/worker/bursts/start.h"

/* A usual burst spends the allowance of so much of the job's time, or this part of the credit that
 * has been saved, within these numbers of hits. */
#define BURST_EVERY_NS 0.25e9
#define OF_SAVINGS 0.2
#define FEWEST_HITS 60
#define MOST_HITS 300
/* Of the credit that can be saved up, the part that a burst's hits may claim. */
#define MOST_OF_SAVINGS 0.6

#define SURVEY_HITS 6
#define SURVEY_RUN_NS 250e6
#define MOST_SURVEY_SLOWING_NS 2e6
#define LONGEST_RUN_NS 400e6
/* A window has at least so many hits if it can, for all that it holds up other bursts. */
#define FEWEST_WINDOW_HITS 8
#define FEWEST_ROUNDS 2
#define BLANKS_TO_GROW 3
/* Where all rounds have been equal, this part of the usual hits will do. */
#define OF_EQUAL_ROUNDS 0.25
#define FEWEST_LAPS 4
/* The most by which a burst grows, after others have timed no lap. */
#define MOST_DOUBLINGS 6
#define PACE_RUN_NS 3e6
/* A burst's limits allow for so many standard deviations of its hits, and times its rounds' time.
 */
#define SPARE_DEVIATIONS 2.5
#define SPARE_TIME 2
#define OF_WHOLE_RUN 0.9
/* The thread may have to share its CPU. */
#define HOLD_FOR_RUN 4
#define SPARE_HOLD_MS 50

static double usual_hits(const Means *means)
{
	double spent_ns = MAX(means->allowance * BURST_EVERY_NS, means->credit_ns * OF_SAVINGS);

	return CLAMP(spent_ns / means->hit_cost_ns, FEWEST_HITS, MOST_HITS);
}

static double most_hits(const Means *means)
{
	double saved = means->allowance * BURST_SAVINGS_NS * MOST_OF_SAVINGS / means->hit_cost_ns;

	return CLAMP(saved, FEWEST_HITS, BURST_MAX_HITS - ROUNDS_MAX - 4);
}

/* Each of these returns the time that the burst may run. */
static double ask_for_survey(const Errand *errand, const Census *census, BurstRequest *request)
{
	double slowed = burst_slowed_share(
		rung_line_share(errand->blocks, census, errand->timing_addrs[0]));

	request->point_count = errand->count;
	for (guint i = 0; i < errand->count; i++)
		request->points[errand->count - 1 - i] =
			(BurstPoint){ errand->timing_addrs[i], SURVEY_HITS };
	return MIN(SURVEY_RUN_NS, MOST_SURVEY_SLOWING_NS / MAX(slowed, 1e-9));
}

static double ask_for_window(const Errand *errand, const Census *census, const Means *means,
			     BurstRequest *request)
{
	double gap_ns = errand->gauges[0]->gap_ns;
	double hits = usual_hits(means) / 2;

	request->point_count = 1;
	request->points[0] = (BurstPoint){ rung_find_quiet_addr(&errand->blocks[0], census),
					   (guint64)(2 * hits) };
	return MAX(MIN(hits * gap_ns, LONGEST_RUN_NS), FEWEST_WINDOW_HITS * gap_ns);
}

static double ask_for_laps(Outing *outing, const Census *census, const Means *means)
{
	const Errand *errand = &outing->errand;
	const Gauge *gauge = errand->gauges[0];
	double lap_ns = MAX(gauge->gap_ns, gauge->spacing_ns) + COURSE_POINTS * means->hit_cost_ns;
	double laps = CLAMP(LONGEST_RUN_NS / SPARE_TIME / lap_ns, FEWEST_LAPS, COURSE_MOST_LAPS);

	course_find(&errand->nest, errand->outer, census, &outing->course);
	course_ask(&outing->course, (guint)laps, &outing->plan.request);
	return MIN(SPARE_TIME * (laps + 1) * lap_ns *
			   (1 << MIN(gauge->stopwatch.lapless_count, MOST_DOUBLINGS)),
		   LONGEST_RUN_NS);
}

static double ask_for_paces(Outing *outing, const Means *means)
{
	const Errand *errand = &outing->errand;
	const Ratio *pace = errand->gauges[0]->pace;
	double rounds = usual_hits(means) * (pace && ratio_is_constant(pace) ? OF_EQUAL_ROUNDS : 1);

	outing->plan = rounds_plan(rung_process_addr(&errand->blocks[0]),
				   MIN((guint)rounds, ROUNDS_MAX - 1));
	rounds_plan_add_doorstep(&outing->plan, nest_find_doorstep(&errand->nest, errand->outer));
	outing->plan.request.stack_bytes = errand->reads_stack ? BURST_MAX_STACK_BYTES : 0;
	return PACE_RUN_NS;
}

static double expect_hits_per_round(const Errand *errand, const Means *means)
{
	const Gauge *gauge = errand->gauges[0];

	if (gauge->meter)
		return 1 + !gauge->entry_marks_rounds +
		       (meter_points(gauge->meter)->exit_count > 0);
	if (!gauge->is_loop)
		return 1 + 0.7 * errand->count;
	if (ratio_is_empty(gauge->ratio))
		return usual_hits(means) / (FEWEST_ROUNDS + 1);
	return 1 + ratio_typical(gauge->ratio);
}

/* The daemon may be slow to end the burst, so what is allowed may well be spent. */
static guint limit_loop_hits(const Errand *errand, const Means *means, guint rounds)
{
	double spare =
		SPARE_DEVIATIONS * ratio_variation(errand->gauges[0]->ratio) / sqrt(rounds + 1);

	return (guint)MIN(expect_hits_per_round(errand, means) * (rounds + 1) * (1 + spare),
			  most_hits(means));
}

static RoundsPlan plan_rounds(const Errand *errand, const Means *means, guint rounds)
{
	const Rung *outer = &errand->nest.rungs[errand->outer];
	const Gauge *gauge = errand->gauges[0];
	const MeterPoints *meter = gauge->meter ? meter_points(gauge->meter) : NULL;
	RoundsPlan plan = rounds_plan(meter && gauge->entry_marks_rounds
					      ? meter->entry.address.value + outer->bias
					      : rung_process_addr(outer),
				      rounds);

	if (outer->code != errand->blocks[0].code) {
		rounds_plan_add_callee(&plan, rung_find_bare_addr(&errand->blocks[0]),
				       function_block(outer->code, outer->id.block)->size_bytes);
		return plan;
	}
	if (meter)
		rounds_plan_add_meter(&plan, gauge->meter, outer->bias);
	for (guint i = 0; !meter && i < errand->count; i++)
		rounds_plan_add_block(&plan, rung_process_addr(&errand->blocks[i]),
				      gauge->is_loop ? limit_loop_hits(errand, means, rounds)
						     : rounds + 2);
	if (gauge->list_meter)
		plan.request.stack_bytes = meter_points(gauge->list_meter)->stack_bytes;
	rounds_plan_add_doorstep(&plan, nest_find_doorstep(&errand->nest, errand->outer));
	return plan;
}

static double find_slowed_share(const BurstRequest *request, const Rung *outer,
				const Census *census)
{
	double line_share = 0;

	for (guint i = 0; i < request->point_count; i++)
		line_share += rung_line_share(outer, census, request->points[i].process_addr);
	return burst_slowed_share(line_share);
}

static double ask_for_rounds(Outing *outing, const Census *census, const Means *means)
{
	const Errand *errand = &outing->errand;
	Gauge *gauge = errand->gauges[0];
	RoundsPlan trial = plan_rounds(errand, means, FEWEST_ROUNDS);
	double slowed =
		find_slowed_share(&trial.request, &errand->nest.rungs[errand->outer], census);
	double slowed_hits = slowed * gauge->round_ns / means->hit_cost_ns;
	/* Where many gauges share the credit, each should soon have a figure. */
	double usual = usual_hits(means) / (ratio_is_new(gauge->ratio) ? 2 : 1);
	double wanted = usual / (expect_hits_per_round(errand, means) + slowed_hits);

	if (ratio_is_constant(gauge->ratio))
		wanted *= OF_EQUAL_ROUNDS;
	wanted = MIN(wanted, LONGEST_RUN_NS / SPARE_TIME / MAX(gauge->round_ns, 1));

	guint rounds = (guint)CLAMP(wanted, FEWEST_ROUNDS, ROUNDS_MAX - 4);
	outing->plan = plan_rounds(errand, means, rounds);

	double hits = (double)burst_request_hits(&outing->plan.request);
	double wanted_ns = gauge->round_ns > 0
				   ? SPARE_TIME * gauge->round_ns * (rounds + 1)
				   : usual_hits(means) * means->hit_cost_ns / MAX(slowed, 1e-9);
	double affordable_ns = most_hits(means) * means->hit_cost_ns / MAX(slowed, 1e-9);

	gauge->is_too_dear =
		gauge->round_ns * (FEWEST_ROUNDS + 1) > MIN(affordable_ns, 2 * LONGEST_RUN_NS);
	return MIN(MIN(wanted_ns, 2 * LONGEST_RUN_NS) + 1.5 * hits * means->hit_cost_ns,
		   affordable_ns);
}

void outing_init(Outing *outing, const Errand *errand, const Census *census, const Means *means)
{
	BurstRequest *request = &outing->plan.request;
	double run_ns = 0;

	*outing = (Outing){ .errand = *errand };
	if (errand->kind == ERRAND_SURVEY)
		run_ns = ask_for_survey(errand, census, request);
	else if (errand->kind == ERRAND_WINDOW)
		run_ns = ask_for_window(errand, census, means, request);
	else if (errand->kind == ERRAND_LAPS)
		run_ns = ask_for_laps(outing, census, means);
	else if (errand->kind == ERRAND_PACE)
		run_ns = ask_for_paces(outing, means);
	else
		run_ns = ask_for_rounds(outing, census, means);
	request->pid = errand->nest.pid;
	request->tid = errand->nest.tid;
	request->run_us = (guint)CLAMP(run_ns * (1 - errand->gauges[0]->thrift) / 1e3,
				       BURST_MIN_RUN_US, BURST_MAX_HOLD_MS * 1e3);
	request->hold_ms =
		MIN(HOLD_FOR_RUN * request->run_us / 1000 + SPARE_HOLD_MS, BURST_MAX_HOLD_MS);
	request->doorstep = errand->gauges[0]->is_elusive ? outing->plan.doorstep : 0;
	errand->gauges[0]->unmet_error = start_choose(errand, census, request);
}

/* Where the first rung has no gap in all of a short run, that run is the least that it can be. */
static void take_survey(const Outing *outing, guint index, const BurstReport *report)
{
	const BurstRequest *request = &outing->plan.request;
	Gauge *gauge = outing->errand.gauges[index];
	double ran_ns = (double)report->running_ns;

	gauge->gap_ns = gaps_find_ns(request, report, outing->errand.count - 1 - index);
	if (gauge->gap_ns == 0 && ran_ns > SURVEY_RUN_NS / 4)
		gauge->gap_ns = INFINITY;
	else if (gauge->gap_ns == 0 && index == 0 && ran_ns >= OF_WHOLE_RUN * request->run_us * 1e3)
		gauge->gap_ns = ran_ns;
	gauge->surveyed_ns = clock_now_ns();
}

/* A burst that saw no round end may only have begun outside the nest. That is the likelier cause
 * once rounds have been seen, and if it had no hit at all around the hot loop itself. */
static void note_round_time(Gauge *gauge, const Outing *outing, const BurstReport *report)
{
	bool is_far_out = outing->errand.outer > 1 &&
			  (gauge->round_ns == 0 || ++gauge->blank_count % BLANKS_TO_GROW == 0);
	double seen_ns = gaps_find_ns(&outing->plan.request, report, 0);
	double idle_ns = (double)report->running_ns - report->hit_count * report->hit_cost_ns;

	if (seen_ns > 0)
		gauge->round_ns = gauge->round_ns > 0 ? (gauge->round_ns + seen_ns) / 2 : seen_ns;
	else if (ratio_is_empty(gauge->ratio) && (report->hit_count > 0 || is_far_out))
		gauge->round_ns = MAX(gauge->round_ns, idle_ns / 2);
}

/* With the copies that unrolling the outer loop has made, whose trips rise and fall with its own.
 */
static double weigh_loop(const FunctionCensus *function, guint index)
{
	const Loop *loop = function_loop(function->code, index);
	double weight = 0;

	for (guint i = 0; i < function->code->loops->len; i++) {
		const Loop *other = function_loop(function->code, i);

		if (i == index || (other->parent == loop->parent && loop->first_line > 0 &&
				   other->first_line == loop->first_line))
			weight += function->loops[i].total.weight;
	}
	return weight;
}

static double find_time_share(const Rung *block, const Rung *outer, const Census *census)
{
	const FunctionCensus *function = census_function(census, block->id.function);
	double weight = rung_heads_loop(block) ? weigh_loop(function, (guint)rung_loop(block))
					       : function->time[block->id.block].weight;

	if (block->code != outer->code)
		weight = function->whole.total.weight;
	return weight / MAX(rung_region(outer, census)->total.weight, 1);
}

/* It ran for all of its time, and no round both began and ended. */
static bool is_blank(const Outing *outing, const BurstReport *report)
{
	return (double)report->running_ns >= OF_WHOLE_RUN * outing->plan.request.run_us * 1e3 &&
	       gaps_find_ns(&outing->plan.request, report, 0) == 0;
}

static double find_share_outside(const Rung *rung, const Census *census)
{
	return 1 -
	       rung_region(rung, census)->total.weight / MAX(census_total_time(census).weight, 1);
}

static bool began_outside(const Outing *outing, const BurstReport *report)
{
	return outing->plan.doorstep != 0 &&
	       (report->hit_count == 0
			? outing->plan.request.run_us <= BURST_SHORT_RUN_US
			: burst_report_hit(report, 0)->point == outing->plan.doorstep);
}

static void take_rounds(const Outing *outing, guint index, const BurstReport *report,
			Gauges *gauges, Counting *counting)
{
	const Errand *errand = &outing->errand;
	ListSource source = { counting_lists(counting), errand->nest.pid };
	Rounds rounds = rounds_read(&outing->plan, index, report, source.lists);
	Gauge *gauge = errand->gauges[index];
	const Rung *outer = &errand->nest.rungs[errand->outer];
	const Census *census = counting_census(counting);

	if (began_outside(outing, report))
		gauge->is_elusive = rounds.count == 0;
	note_round_time(gauge, outing, report);
	gauges_add_rounds(gauges, gauge, &rounds,
			  find_time_share(&errand->blocks[index], outer, census));
	if (rung_heads_loop(outer))
		gauge_add_carry(gauge, &rounds);
	if (gauge->is_loop &&
	    (report->began_blank || (rounds.count == 0 && is_blank(outing, report))))
		gauges_add_blank(gauges, gauge, find_share_outside(outer, census));
	gauge_check_list(gauge, source, report, outing->plan.counted[index].point);
}

static void take_paces(const Errand *errand, const BurstReport *report, const Counting *counting)
{
	const Rung *header = &errand->blocks[0];
	Odometers *odometers = counting_odometers(counting, header->code);
	guint loop = (guint)rung_loop(header);
	Gauge *gauge = errand->gauges[0];

	if (odometers_kind(odometers, loop) == ODOMETER_NONE) {
		odometers_adopt(odometers, loop, scout_find(report));
		gauge->scouting_count++;
		gauge->scouted_ns = clock_now_ns();
		gauge->scouted_hit_ns = report->hit_cost_ns;
	}

	Rounds paces = rounds_read_pace(odometers_uneven(odometers, loop), report);
	gauge_add_paces(gauge, &paces);
}

void outing_take_report(const Outing *outing, const BurstReport *report, Gauges *gauges,
			Counting *counting)
{
	const Errand *errand = &outing->errand;

	for (guint i = 0; i < errand->count; i++) {
		Gauge *gauge = errand->gauges[i];

		gauge->spent_hits += (double)report->hit_count / errand->count;
		gauge->is_elusive |= errand->kind == ERRAND_PACE && began_outside(outing, report);
		if (errand->kind == ERRAND_SURVEY) {
			take_survey(outing, i, report);
		} else if (errand->kind == ERRAND_WINDOW) {
			double gap_ns = (double)report->running_ns / MAX(report->hit_count, 1);

			gauge->gap_ns += (gap_ns - gauge->gap_ns) / 4;
		} else if (errand->kind == ERRAND_LAPS) {
			Laps laps = course_read(&outing->course, report);

			stopwatch_add(&gauge->stopwatch, &outing->course, &laps);
		} else if (errand->kind == ERRAND_ROUNDS) {
			take_rounds(outing, i, report, gauges, counting);
		} else {
			take_paces(errand, report, counting);
		}
	}
}
