#include "daemon/worker/bursts/gauge.h"

#include <math.h>

#include "base/clock.h"
#include "base/ids.h"

/* What a burst costs with no hits, as so many of them. */
#define OVERHEAD_HITS 40
/* The 95% error of one burst, until there are enough to tell; and the least that is believed. */
#define ASSUMED_ERROR 0.6
#define LEAST_ERROR 0.04
/* How far a hit's cost to the job may be from what is allowed for it, as a part of the trial's. */
#define HIT_COST_ERROR 0.5
#define MOST_DOUBT 0.04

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
	g_clear_pointer(&gauge->strobe, strobe_destroy);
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

/* Both blocks are of one function, and the same only for a rate. */
static Gauge *find(Gauges *gauges, EvidenceKind kind, BlockId block, BlockId per)
{
	guint id = 0;

	if (ids_add(gauges->ids, block.function, (guint64)block.block << 32 | per.block, &id)) {
		Gauge gauge = { .key = { kind, MEASURE_BREAKPOINTS, block, per },
				.tried_ns = clock_now_ns() - NS_PER_SECOND };

		g_ptr_array_add(gauges->all, g_memdup2(&gauge, sizeof(gauge)));
	}
	return gauges->all->pdata[id];
}

Gauge *gauges_find_ratio(Gauges *gauges, const Rung *block, const Rung *per)
{
	Gauge *gauge = find(gauges, EVIDENCE_RATIO, block->id, per->id);

	if (!gauge->ratio) {
		gauge->ratio = ratio_create();
		gauge->is_loop = rung_heads_loop(block);
		if (gauge->is_loop)
			gauge->meter = meter_create(block->code, (guint)rung_loop(block));
	}
	return gauge;
}

Gauge *gauges_find_rate(Gauges *gauges, const Rung *block)
{
	return find(gauges, EVIDENCE_RATE, block->id, block->id);
}

void gauges_add_rounds(Gauges *gauges, Gauge *gauge, const Rounds *rounds, double time_share)
{
	BlockId block = gauge->key.block;

	if (rounds->count == 0)
		return;
	ratio_add(gauge->ratio, rounds, time_share);

	EvidenceSums per_round = ratio_per_round(gauge->ratio);
	EvidenceSums per_entry = ratio_per_entry(gauge->ratio);
	double doubt = gauge->meter ? meter_points(gauge->meter)->doubt_trips /
					      MAX(ratio_typical(gauge->ratio), 1)
				    : 0;
	if (doubt > MOST_DOUBT) {
		/* So short a loop is better counted hit by hit. */
		g_clear_pointer(&gauge->meter, meter_destroy);
		ratio_destroy(gauge->ratio);
		gauge->ratio = ratio_create();
		per_round = per_entry = (EvidenceSums){ 0 };
	}
	sums_widen(&per_round, doubt);
	sums_widen(&per_entry, doubt);
	ledger_set(gauges->ledger, gauge->key, &per_round);
	if (gauge->is_loop)
		ledger_set(gauges->ledger,
			   (EvidenceKey){ EVIDENCE_TRIPS, MEASURE_BREAKPOINTS, block, block },
			   &per_entry);
}

static double rate_error(const Gauge *gauge, EvidenceSums sums)
{
	Measure measure = evidence_ratio(&(Evidence){ gauge->key, sums });

	return measure_is_known(measure) ? measure.error : INFINITY;
}

/* A method's latest sums replace its earlier ones, even where that withdraws the rate. */
static void offer_rate(Gauges *gauges, Gauge *gauge, EvidenceSums sums, bool is_strobed)
{
	if (is_strobed != gauge->is_strobed &&
	    rate_error(gauge, sums) >= rate_error(gauge, gauge->rate))
		return;
	gauge->rate = sums;
	gauge->is_strobed = is_strobed;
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
	sums_widen(&sums, HIT_COST_ERROR * hit_weight * sums.y / sums.x);
	offer_rate(gauges, gauge, sums, false);
}

void gauges_add_ticks(Gauges *gauges, const BurstRequest *request, const BurstReport *report,
		      double weight_per_ns)
{
	for (guint i = 0; i < gauges->all->len; i++) {
		Gauge *gauge = gauges->all->pdata[i];

		if (gauge->strobe && strobe_take_report(gauge->strobe, request, report))
			offer_rate(gauges, gauge, strobe_rate(gauge->strobe, weight_per_ns), true);
	}
}

/* Bursts go to each gauge in proportion to its importance and scatter, over the root of their
 * cost, which makes the sum of the squared errors least. They also go at an even pace, so that
 * each part of the run has its due weight. */
double gauge_urgency(const Gauge *gauge, guint64 now_ns)
{
	Evidence row = { gauge->key, gauge->ratio ? ratio_per_round(gauge->ratio) : gauge->rate };
	Measure measure = evidence_ratio(&row);
	double error =
		measure_is_known(measure) ? measure.error * sqrt(row.sums.count) : ASSUMED_ERROR;
	double hits = (gauge->spent_hits + 2 * OVERHEAD_HITS) / (row.sums.count + 1);

	return gauge->importance * CLAMP(error, LEAST_ERROR, 2 * ASSUMED_ERROR) / sqrt(hits) *
	       (double)(now_ns - gauge->tried_ns);
}
