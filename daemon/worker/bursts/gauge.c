#include "daemon/worker/bursts/gauge.h"

#include <math.h>

#include "base/clock.h"
#include "base/ids.h"

/* What a burst costs with no hits, as so many of them. */
#define OVERHEAD_HITS 40
/* The 95% error of one burst, until there are enough to tell; and the least that is believed.
 * The first is also the most, so that a gauge with no figure yet goes before others. */
#define ASSUMED_ERROR 1.0
#define LEAST_ERROR 0.04
#define CLOCK_LIKE_HITS 0.5
#define REGROWTH 1.25
#define LEAST_RUN_KEPT 0.01
#define MOST_DOUBT 0.04
#define LEAST_LEAPS_ERROR 0.015
#define FEWEST_LINKS_TO_WALK 13
#define LINKS_TRIED_IN_A_BURST 24
#define LINKS_TO_TRUST (2 * LINKS_TRIED_IN_A_BURST)

struct Gauges {
	Ledger *ledger;
	Ids *ids;
	GPtrArray *all;
};

static void gauge_destroy(void *pointer)
{
	Gauge *gauge = pointer;

	g_clear_pointer(&gauge->ratio, ratio_destroy);
	g_clear_pointer(&gauge->meter, meter_destroy);
	g_clear_pointer(&gauge->list_meter, meter_destroy);
	g_clear_pointer(&gauge->pace, ratio_destroy);
	stopwatch_clear(&gauge->stopwatch);
	g_free(gauge);
}

Gauges *gauges_create(Ledger *ledger)
{
	Gauges gauges = { ledger, ids_create(), g_ptr_array_new_with_free_func(gauge_destroy) };

	return g_memdup2(&gauges, sizeof(gauges));
}

void gauges_destroy(Gauges *gauges)
{
	g_ptr_array_unref(gauges->all);
	ids_destroy(gauges->ids);
	g_free(gauges);
}

/* The blocks are the same only for a rate. */
static Gauge *find(Gauges *gauges, EvidenceKind kind, BlockId block, BlockId per)
{
	guint id = 0;

	if (ids_add(gauges->ids, (guint64)block.function << 32 | per.function,
		    (guint64)block.block << 32 | per.block, &id)) {
		Gauge gauge = { .key = { kind, MEASURE_BREAKPOINTS, block, per },
				.tried_ns = clock_now_ns() - NS_PER_SECOND };

		g_ptr_array_add(gauges->all, g_memdup2(&gauge, sizeof(gauge)));
	}
	return gauges->all->pdata[id];
}

static void fit_meter(Gauge *gauge, const Rung *header, const Rung *per)
{
	g_autoptr(Meter) meter = meter_create(header->code, (guint)rung_loop(header));

	if (!meter)
		return;

	const MeterPoints *points = meter_points(meter);
	guint entry = points->entry.block;
	gauge->entry_marks_rounds = entry == per->id.block ||
				    (function_block(per->code, entry)->loop == rung_loop(per) &&
				     !block_is_optional(per->code, entry));
	if (1 + !gauge->entry_marks_rounds + points->exit_count <= BURST_MAX_POINTS)
		*(points->walks_list ? &gauge->list_meter : &gauge->meter) =
			g_steal_pointer(&meter);
}

Gauge *gauges_find_ratio(Gauges *gauges, const Rung *block, const Rung *per)
{
	Gauge *gauge = find(gauges, block->code == per->code ? EVIDENCE_RATIO : EVIDENCE_ENTRIES,
			    block->id, per->id);

	if (!gauge->ratio) {
		gauge->ratio = ratio_create();
		gauge->is_loop = rung_heads_loop(block);
		if (gauge->is_loop)
			fit_meter(gauge, block, per);
	}
	return gauge;
}

Gauge *gauges_find_rate(Gauges *gauges, const Rung *block)
{
	return find(gauges, EVIDENCE_RATE, block->id, block->id);
}

static void change_meter(Gauge *gauge, Meter *meter)
{
	g_clear_pointer(&gauge->meter, meter_destroy);
	gauge->meter = meter;
	ratio_destroy(gauge->ratio);
	gauge->ratio = ratio_create();
	gauge->round_ns = 0;
}

/* The list is read a moment after the hits, so a meter would miscount one that keeps changing. */
void gauge_check_list(Gauge *gauge, ListSource source, const BurstReport *report, guint header)
{
	guint until = gauge->links_tried + LINKS_TRIED_IN_A_BURST;

	if (!gauge->list_meter || !lists_can_read(source.lists, source.pid) ||
	    ratio_typical(gauge->ratio) < FEWEST_LINKS_TO_WALK)
		return;
	for (guint i = 1; i < report->hit_count && gauge->links_tried < until; i++) {
		const BurstHit *first = burst_report_hit(report, i - 1);
		const BurstHit *second = burst_report_hit(report, i);

		if (first->point != header || second->point != header)
			continue;
		gauge->links_tried++;
		gauge->links_found += meter_finds_link(gauge->list_meter, source, first, second);
	}
	if (gauge->links_found < gauge->links_tried)
		g_clear_pointer(&gauge->list_meter, meter_destroy);
	else if (gauge->links_found >= LINKS_TO_TRUST)
		change_meter(gauge, g_steal_pointer(&gauge->list_meter));
}

static void publish_ratio(Gauges *gauges, Gauge *gauge)
{
	BlockId block = gauge->key.block;
	EvidenceSums per_round = ratio_per_round(gauge->ratio);
	EvidenceSums per_entry = ratio_per_entry(gauge->ratio);
	double doubt = gauge->meter ? meter_points(gauge->meter)->doubt_trips /
					      MAX(ratio_typical(gauge->ratio), 1)
				    : 0;
	if (doubt > MOST_DOUBT) {
		/* So short a loop is better counted hit by hit. */
		change_meter(gauge, NULL);
		per_round = per_entry = (EvidenceSums){ 0 };
	}
	evidence_widen(&per_round, hypot(doubt, gauge->unmet_error));
	evidence_widen(&per_entry, doubt);
	ledger_set(gauges->ledger, gauge->key, &per_round);
	if (!gauge->is_loop)
		return;

	EvidenceSums entries = ratio_entries(gauge->ratio);
	ledger_set(gauges->ledger,
		   (EvidenceKey){ EVIDENCE_TRIPS, MEASURE_BREAKPOINTS, block, block }, &per_entry);
	ledger_set(gauges->ledger,
		   (EvidenceKey){ EVIDENCE_ENTRIES, MEASURE_BREAKPOINTS, block, gauge->key.per },
		   &entries);
}

void gauges_add_rounds(Gauges *gauges, Gauge *gauge, const Rounds *rounds, double time_share)
{
	if (rounds->count == 0)
		return;
	ratio_add(gauge->ratio, rounds, time_share);
	publish_ratio(gauges, gauge);
}

/* Until rounds have been seen, bursts are still finding out how long they need to be. */
void gauges_add_blank(Gauges *gauges, Gauge *gauge, double outside_share)
{
	if (ratio_is_empty(gauge->ratio))
		return;
	ratio_add_blank(gauge->ratio, outside_share);
	publish_ratio(gauges, gauge);
}

void gauges_add_loss(Gauges *gauges, Gauge *gauge)
{
	ratio_add_loss(gauge->ratio);
	if (!ratio_is_empty(gauge->ratio))
		publish_ratio(gauges, gauge);
}

/* A method's latest sums replace its earlier ones, even where that withdraws the rate. */
static void offer_rate(Gauges *gauges, Gauge *gauge, EvidenceSums sums, RateMethod method)
{
	evidence_widen(&sums, method == BY_WINDOWS ? 0 : gauge->unmet_error);
	if (method != gauge->method && evidence_error(&sums) >= evidence_error(&gauge->rate))
		return;
	gauge->rate = sums;
	gauge->method = method;
	ledger_set(gauges->ledger, gauge->key, &sums);
}

void gauges_add_window(Gauges *gauges, Gauge *gauge, WindowResult window, double hit_weight)
{
	EvidenceSums one = evidence_observe(window.weight, window.hits);

	if (window.weight == 0 && window.hits == 0)
		return;
	evidence_add(&gauge->timed, &one);

	EvidenceSums sums = gauge->timed;
	if (sums.x <= 0 || sums.y <= 0)
		return;
	/* Windows are a fair sample of the time, so their scatter is already in their error. */
	sums.yy_per_x = sums.y * sums.y / sums.x;
	evidence_widen(&sums, window_find_error(sums.x / sums.y, hit_weight));
	offer_rate(gauges, gauge, sums, BY_WINDOWS);
}

static void publish_laps(Gauges *gauges, Gauge *gauge, double weight_per_ns)
{
	EvidenceSums rate = stopwatch_find_rate(&gauge->stopwatch);

	if (rate.count > 0)
		gauge->spacing_ns = rate.x / rate.y;
	evidence_scale(&rate, weight_per_ns, 1);
	if (rate.count > 0 || gauge->method == BY_LAPS)
		offer_rate(gauges, gauge, rate, BY_LAPS);
}

/* Empty if either is unknown. */
static EvidenceSums divide_speed(PairRate speed, const EvidenceSums *pace)
{
	EvidenceSums rate = speed.sums;

	if (!isfinite(evidence_error(pace)) || !isfinite(speed.error) || pace->y <= 0)
		return (EvidenceSums){ 0 };
	evidence_scale(&rate, 1, pace->x / pace->y);
	evidence_widen_to(&rate, speed.error);
	evidence_widen(&rate, evidence_error(pace));
	return rate;
}

/* A loop that reads the time seems to have an odometer too. Hits do not slow that one down, so by
 * its pace an iteration takes as long as a hit. */
EvidenceSums gauge_find_paced_rate(Gauge *gauge, PairRate speed, double weight_per_ns)
{
	EvidenceSums pace = ratio_per_round(gauge->pace);
	EvidenceSums rate = divide_speed(speed, &pace);
	double hit_weight = gauge->scouted_hit_ns * weight_per_ns;

	gauge->reads_clock |=
		hit_weight > 0 && rate.count > 0 && rate.x / rate.y > CLOCK_LIKE_HITS * hit_weight;
	return gauge->reads_clock ? (EvidenceSums){ 0 } : rate;
}

static void publish_pace(Gauges *gauges, Gauge *gauge, PairRate speed, double weight_per_ns)
{
	EvidenceSums rate = gauge_find_paced_rate(gauge, speed, weight_per_ns);

	if (rate.count > 0 || (gauge->reads_clock && gauge->method == BY_PACES))
		offer_rate(gauges, gauge, rate, BY_PACES);
}

void gauge_add_paces(Gauge *gauge, const Rounds *paces)
{
	if (paces->count == 0)
		return;
	gauge->pace = gauge->pace ?: ratio_create();
	ratio_add(gauge->pace, paces, 0);
}

/* A counter may make leaps that no burst meets, as from one block of rows to another. It then shows
 * more iterations than the rounds do, and is believed only as far as they allow. */
EvidenceSums gauge_find_carried_rate(const Gauge *gauge, PairRate speed, PairRate outer_speed)
{
	EvidenceSums rate = divide_speed(speed, &gauge->carry);
	EvidenceSums per_round = ratio_per_round(gauge->ratio);
	double trips = rate.y / rate.x / (outer_speed.sums.y / outer_speed.sums.x);
	double excess = trips / (per_round.y / per_round.x) - 1;

	if (!isfinite(excess) || excess > hypot(evidence_error(&per_round), outer_speed.error))
		return (EvidenceSums){ 0 };
	evidence_widen(&rate, MAX(excess, LEAST_LEAPS_ERROR));
	return rate;
}

static void publish_carry(Gauges *gauges, Gauge *gauge, PairRate speed, PairRate outer_speed)
{
	EvidenceSums rate = gauge_find_carried_rate(gauge, speed, outer_speed);

	if (rate.count > 0 || gauge->carried_error > 0)
		ledger_set(gauges->ledger,
			   (EvidenceKey){ EVIDENCE_RATE, MEASURE_BREAKPOINTS, gauge->key.block,
					  gauge->key.per },
			   &rate);
	gauge->carried_error = rate.count > 0 ? evidence_error(&rate) : 0;
}

/* Bursts begin in proportion to time, and so to iterations: each has the same weight. */
void gauge_add_carry(Gauge *gauge, const Rounds *rounds)
{
	if (rounds->carried_trips == 0)
		return;

	EvidenceSums one = evidence_observe(1, rounds->carried_advance / rounds->carried_trips);
	evidence_add(&gauge->carry, &one);
}

void gauges_publish_rates(Gauges *gauges, const Mileage *mileage, double weight_per_ns)
{
	for (guint i = 0; i < gauges->all->len; i++) {
		Gauge *gauge = gauges->all->pdata[i];

		publish_laps(gauges, gauge, weight_per_ns);
		if (gauge->pace)
			publish_pace(gauges, gauge,
				     mileage_find_rate(mileage, gauge->key.block, false),
				     weight_per_ns);
		if (gauge->carry.count > 0)
			publish_carry(gauges, gauge,
				      mileage_find_rate(mileage, gauge->key.block, true),
				      mileage_find_rate(mileage, gauge->key.per, false));
	}
}

void gauge_note_price(Gauge *gauge, bool was_too_dear)
{
	double kept = (1 - gauge->thrift) * (was_too_dear ? 0.5 : REGROWTH);

	gauge->thrift = 1 - CLAMP(kept, LEAST_RUN_KEPT, 1);
}

/* Bursts go to each gauge in proportion to its importance and scatter, over the root of their
 * cost, which makes the sum of the squared errors least. They also go at an even pace, so that
 * each part of the run has its due weight. */
double gauge_urgency(const Gauge *gauge, guint64 now_ns)
{
	const Ratio *ratio = gauge->ratio ?: gauge->pace ?: gauge->stopwatch.laps;
	Evidence row = { gauge->key, ratio ? ratio_per_round(ratio) : gauge->rate };
	Measure measure = evidence_ratio(&row);
	double error =
		measure_is_known(measure) ? measure.error * sqrt(row.sums.count) : ASSUMED_ERROR;
	if (gauge->carried_error > 0)
		error = MIN(error, evidence_error(&gauge->carry) * sqrt(gauge->carry.count));

	double hits = (gauge->spent_hits + 2 * OVERHEAD_HITS) / (row.sums.count + 1);

	return gauge->importance * CLAMP(error, LEAST_ERROR, ASSUMED_ERROR) / sqrt(hits) *
	       (double)(now_ns - gauge->tried_ns);
}
