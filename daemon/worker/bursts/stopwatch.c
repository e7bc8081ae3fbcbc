#include "daemon/worker/bursts/stopwatch.h"

#include <math.h>

/* Over the root of the bursts, the error from the moments at which the machine ran at another
 * speed. */
#define UNMET_SPEED_ERROR 0.15
/* Up to so many times the laps' own variation, that of their work may differ by chance. */
#define SAME_VARIATION 1.5
#define FAR_UNMET_ERROR 1.5
#define EVEN_WORK_VARIATION 0.25
#define MOST_EXCESS_LAPLESS 4

void stopwatch_clear(Stopwatch *stopwatch)
{
	g_clear_pointer(&stopwatch->laps, ratio_destroy);
}

static void add_stragglers(Stragglers *sum, Stragglers more)
{
	sum->count += more.count;
	sum->excess_ns += more.excess_ns;
	sum->exposure_ns += more.exposure_ns;
}

void stopwatch_add(Stopwatch *stopwatch, const Course *course, const Laps *laps)
{
	stopwatch->left_count += laps->left_count;
	stopwatch->lost_ns += laps->lost_ns;
	if (laps->rounds.count == 0) {
		stopwatch->lapless_count++;
		return;
	}
	stopwatch->laps = stopwatch->laps ?: ratio_create();
	ratio_add(stopwatch->laps, &laps->rounds, 1);
	if (laps->began_in_long_lap)
		ratio_add_blank(stopwatch->laps, 0);
	stopwatch->burst_count++;
	stopwatch->lap_count += laps->rounds.count;
	add_stragglers(&stopwatch->stragglers, laps->stragglers);
	add_stragglers(&stopwatch->interrupts, laps->interrupts);
	stopwatch->hit_ns = laps->hit_ns;
	stopwatch->excess = MAX(stopwatch->excess, course->excess);
}

/* Stragglers beyond those that interrupts explain are the job's own work, if they are clearly more
 * or the work is known to be uneven. They then go back into the mean lap. */
static void restore_stragglers(const Stopwatch *stopwatch, EvidenceSums *laps)
{
	const Stragglers *found = &stopwatch->stragglers;
	double scale = found->exposure_ns / MAX(stopwatch->interrupts.exposure_ns, 1);
	double expected = scale * stopwatch->interrupts.count;
	double by_chance = Z_95 * sqrt((expected + 1) * (1 + scale));

	if (found->count <=
	    expected + (stopwatch->work_variation > EVEN_WORK_VARIATION ? 0 : by_chance))
		return;

	double each = found->excess_ns / found->count / (stopwatch->lap_count * laps->y / laps->x);
	double growth = 1 + (found->count - expected) * each;
	evidence_scale(laps, 1, growth);
	evidence_widen(laps, hypot(by_chance, Z_95 * sqrt(found->count)) * each / growth);
}

EvidenceSums stopwatch_find_rate(const Stopwatch *stopwatch)
{
	EvidenceSums laps =
		stopwatch->laps ? ratio_per_round(stopwatch->laps) : (EvidenceSums){ 0 };

	if (laps.count == 0)
		return laps;

	double unmet = pow(stopwatch->work_variation, 2) - pow(evidence_variation(&laps), 2);
	/* The last lap of a run may be a part of one. */
	double left_share = stopwatch->left_count / (stopwatch->left_count + stopwatch->lap_count);
	/* Laps that are alike may keep together, so no number of them makes up for those not met.
	 */
	double far_unmet = stopwatch->work_variation - SAME_VARIATION * evidence_variation(&laps);
	restore_stragglers(stopwatch, &laps);
	evidence_widen(&laps, FAR_UNMET_ERROR * pow(MAX(far_unmet, 0), 2));
	evidence_widen(&laps, stopwatch->lost_ns / (stopwatch->lap_count * laps.y / laps.x));
	evidence_widen(&laps, Z_95 * sqrt(MAX(unmet, 0) / stopwatch->lap_count));
	evidence_widen(&laps, UNMET_SPEED_ERROR / sqrt(laps.count));
	evidence_widen(&laps, course_find_error(laps.y / laps.x, stopwatch->hit_ns));
	evidence_widen(&laps, hypot(stopwatch->excess, left_share / 2));
	return evidence_invert(&laps);
}

bool stopwatch_is_failing(const Stopwatch *stopwatch)
{
	return stopwatch->lapless_count >= stopwatch->burst_count + MOST_EXCESS_LAPLESS;
}
