#include "daemon/worker/bursts/ratio.h"

#include <math.h>

/* Older bursts keep the weight that they last had. */
#define MAX_RECENT 64
#define SHORTEST_ROUND_SHARE 0.05
#define REFINEMENTS 4
/* The error that rounds unlike any seen may cause, times the number seen. */
#define UNSEEN_ERROR 0.5
/* Short rounds that keep together take little time, so a few bursts miss them altogether. This is
 * that error, over the bursts' squared variation and times the root of the bursts. */
#define UNMET_ERROR 2.0
#define UNSEEN_DRIFT 3.0
#define UNMET_ENTRIES 0.02
/* Up to so many bursts may agree by luck. More that do show that the rounds follow a pattern. */
#define LUCKY_BURSTS 30

typedef struct {
	EvidenceSums per_round;
	EvidenceSums per_entry;
	EvidenceSums entries;
	EvidenceSums means; /* As per_round, but with the spread between bursts alone. */
} Totals;

/* What matters of one burst's rounds: their means, and that of those in the first run. */
typedef struct {
	double executions;
	double squares;
	double entries;
	double first_executions;
	bool is_cut;
} Summary;

struct Ratio {
	GArray *recent;		 /* Summaries. */
	EvidenceSums neighbours; /* Each round, as y, against the mean of those that follow it. */
	Totals settled;
	Totals all;
	double rounds;
	double inverse_rounds; /* Summed over the bursts. */
	double typical_sum;
	double leaning; /* How far bursts favour long rounds, from 0 to 1. */
	guint whole_count;
	guint cut_count;
	guint lost_count;
	guint blank_count;
	double outside_share;
};

/* What the weights rest on. */
typedef struct {
	double mean;
	double likeness; /* The slope of a round against the mean of those that follow it. */
	double time_share;
} Model;

Ratio *ratio_create(void)
{
	return g_memdup2(&(Ratio){ .recent = g_array_new(FALSE, FALSE, sizeof(Summary)) },
			 sizeof(Ratio));
}

void ratio_destroy(Ratio *ratio)
{
	g_array_unref(ratio->recent);
	g_free(ratio);
}

static double mean_of(const Rounds *rounds, guint first, guint end)
{
	double sum = 0;

	for (guint i = first; i < end; i++)
		sum += rounds->executions[i];
	return sum / (end - first);
}

static Summary summarize(const Rounds *rounds)
{
	Summary summary = { mean_of(rounds, 0, rounds->count), 0, 0,
			    mean_of(rounds, 0, rounds->unbroken), rounds->is_cut };

	for (guint i = 0; i < rounds->count; i++) {
		summary.entries += (double)(rounds->executions[i] > 0) / rounds->count;
		summary.squares += pow(rounds->executions[i], 2) / rounds->count;
	}
	return summary;
}

static void note_neighbours(EvidenceSums *neighbours, const Rounds *rounds)
{
	for (guint i = 1; i <= rounds->unbroken / 2; i++) {
		EvidenceSums one = evidence_observe(mean_of(rounds, i, rounds->unbroken),
						    rounds->executions[i - 1]);

		evidence_add(neighbours, &one);
	}
}

static double find_likeness(const EvidenceSums *sums, double mean)
{
	double products = sums->xy - mean * (sums->x + sums->y) + sums->count * mean * mean;
	double squares = sums->xx - 2 * mean * sums->x + sums->count * mean * mean;

	return squares > 1e-9 * sums->xx ? CLAMP(products / squares, 0, 1) : 1;
}

static double weigh(const Summary *burst, const Model *model)
{
	double excess = model->mean > 0 ? burst->first_executions / model->mean - 1 : 0;
	double likeness = burst->is_cut ? 1 : model->likeness;

	return 1 / MAX(1 + model->time_share * likeness * excess, SHORTEST_ROUND_SHARE);
}

static void add_burst(Totals *totals, const Summary *burst, const Model *model)
{
	double weight = weigh(burst, model);
	EvidenceSums per_round = evidence_observe(weight, weight * burst->executions);
	EvidenceSums per_entry =
		evidence_observe(weight * burst->entries, weight * burst->executions);

	EvidenceSums entries = evidence_observe(weight, weight * burst->entries);

	evidence_add(&totals->entries, &entries);
	evidence_add(&totals->means, &per_round);
	per_round.yy_per_x = per_entry.yy_per_x = weight * burst->squares;
	evidence_add(&totals->per_round, &per_round);
	if (burst->entries > 0)
		evidence_add(&totals->per_entry, &per_entry);
}

void ratio_add(Ratio *ratio, const Rounds *rounds, double time_share)
{
	GArray *recent = ratio->recent;
	Summary burst = summarize(rounds);
	Model model = { .time_share = CLAMP(time_share, 0, 1) };

	g_array_append_val(recent, burst);
	note_neighbours(&ratio->neighbours, rounds);
	ratio->cut_count += rounds->is_cut;
	ratio->whole_count += !rounds->is_cut;
	ratio->rounds += rounds->count;
	ratio->inverse_rounds += 1.0 / rounds->count;
	ratio->typical_sum += burst.executions;

	/* The weights depend on the mean, and it on them. */
	model.mean = ratio_typical(ratio);
	for (guint pass = 0; pass < REFINEMENTS; pass++) {
		model.likeness = find_likeness(&ratio->neighbours, model.mean);
		ratio->all = ratio->settled;
		for (guint i = 0; i < recent->len; i++)
			add_burst(&ratio->all, &g_array_index(recent, Summary, i), &model);
		model.mean = ratio->all.per_round.y / ratio->all.per_round.x;
	}
	ratio->leaning = model.likeness * model.time_share;
	if (recent->len == MAX_RECENT) {
		add_burst(&ratio->settled, &g_array_index(recent, Summary, 0), &model);
		g_array_remove_index(recent, 0);
	}
}

void ratio_add_blank(Ratio *ratio, double outside_share)
{
	ratio->blank_count++;
	ratio->outside_share = outside_share;
}

void ratio_add_loss(Ratio *ratio)
{
	ratio->lost_count++;
}

/* The share of the time that bursts can see: not in rounds too long for them, and not in threads
 * too short-lived. One failure of each kind may be a mishap. */
static double find_seen_share(const Ratio *ratio)
{
	double begun = ratio->blank_count + ratio->cut_count + ratio->whole_count;
	double outlasting = (ratio->blank_count - 1.0) / begun - ratio->outside_share;

	return (1 - MAX(outlasting, 0)) * begun / (begun + MAX(ratio->lost_count - 1.0, 0));
}

/* For one burst. Once the bursts' means differ by more than chance, they may differ far more where
 * none has been. */
static double find_unmet_error(const Ratio *ratio)
{
	double drift = ratio->whole_count > 1 ? pow(evidence_variation(&ratio->all.means), 2) : 1;
	double by_chance = pow(ratio_variation(ratio), 2) * ratio->whole_count / ratio->rounds;

	return ratio->leaning *
	       MAX(UNMET_ERROR * drift, MIN(UNSEEN_DRIFT * sqrt(MAX(drift - by_chance, 0)), 1));
}

/* What the rounds' own spread would cause, if each were drawn anew. It is known from far more
 * observations than the scatter of the bursts is. */
static double find_chance_error(const Ratio *ratio, const EvidenceSums *sums)
{
	double bursts = ratio->cut_count + ratio->whole_count;

	return Z_95 * evidence_variation(sums) * sqrt(ratio->inverse_rounds) / bursts *
	       MIN(sqrt(LUCKY_BURSTS / bursts), 1);
}

static EvidenceSums judge(const Ratio *ratio, EvidenceSums sums)
{
	double cut_share = (double)ratio->cut_count / (ratio->cut_count + ratio->whole_count);

	if (ratio_excess_cuts(ratio) >= 0 || sums.y <= 0)
		return (EvidenceSums){ 0 };
	evidence_widen_to(&sums, find_chance_error(ratio, &sums));
	evidence_widen(&sums, find_unmet_error(ratio) / sqrt(sums.count));
	evidence_widen(&sums, hypot(UNSEEN_ERROR / ratio->rounds, cut_share / 2));
	evidence_widen(&sums, 1 / find_seen_share(ratio) - 1);
	return sums;
}

EvidenceSums ratio_per_round(const Ratio *ratio)
{
	return judge(ratio, ratio->all.per_round);
}

EvidenceSums ratio_per_entry(const Ratio *ratio)
{
	return judge(ratio, ratio->all.per_entry);
}

EvidenceSums ratio_entries(const Ratio *ratio)
{
	EvidenceSums sums = ratio->all.entries;

	/* A triangle's skipped rounds are the shortest, and so the least likely to be met. */
	evidence_widen(&sums, hypot(UNSEEN_ERROR / ratio->rounds, UNMET_ENTRIES * ratio->leaning));
	return sums.y > 0 && ratio->cut_count == 0 ? sums : (EvidenceSums){ 0 };
}

bool ratio_is_empty(const Ratio *ratio)
{
	return ratio->recent->len == 0;
}

bool ratio_is_constant(const Ratio *ratio)
{
	return ratio->whole_count > 1 && evidence_spread(&ratio->all.per_round) == 0;
}

double ratio_variation(const Ratio *ratio)
{
	const EvidenceSums *sums = &ratio->all.per_round;

	return ratio->whole_count > 1 && sums->y > 0 ? evidence_variation(sums) : 1;
}

bool ratio_is_new(const Ratio *ratio)
{
	return ratio->whole_count < EVIDENCE_FEWEST_OBSERVATIONS;
}

double ratio_typical(const Ratio *ratio)
{
	return ratio->typical_sum / MAX(ratio->cut_count + ratio->whole_count, 1);
}

gint ratio_excess_cuts(const Ratio *ratio)
{
	return (gint)ratio->cut_count - (gint)ratio->whole_count;
}
