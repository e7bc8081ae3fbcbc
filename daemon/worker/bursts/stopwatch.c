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
#define MOST_TRIES_FOR_A_CALLER 2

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

static void note_caller(Stopwatch *stopwatch, ElfVaddr address, bool is_timed)
{
	for (guint i = 0; address.value && i < STOPWATCH_CALLERS; i++) {
		CallerTries *tries = &stopwatch->callers[i];

		if (tries->address.value && tries->address.value != address.value)
			continue;
		*tries = (CallerTries){ address, tries->lapless_count + !is_timed,
					tries->is_timed || is_timed };
		return;
	}
}

/* A caller whose turn is over before its burst begins may well make the quickest calls. */
static bool has_missed_caller(const Stopwatch *stopwatch, guint times)
{
	for (guint i = 0; i < STOPWATCH_CALLERS; i++)
		if (!stopwatch->callers[i].is_timed && stopwatch->callers[i].lapless_count >= times)
			return true;
	return false;
}

void stopwatch_add(Stopwatch *stopwatch, const Course *course, const Laps *laps)
{
	note_caller(stopwatch, course->major_caller, laps->rounds.count > 0);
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
	for (guint i = 0; i < laps->rounds.count; i++)
		stopwatch->timed_ns += laps->rounds.executions[i];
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

	if (laps.count == 0 || has_missed_caller(stopwatch, 1))
		return (EvidenceSums){ 0 };

	double unmet = pow(stopwatch->work_variation, 2) - pow(evidence_variation(&laps), 2);
	/* The last lap of a run may be a part of one. */
	double left_share = stopwatch->left_count / (stopwatch->left_count + stopwatch->lap_count);
	/* Laps that are alike may keep together, so no number of them makes up for those not met.
	 */
	double far_unmet = stopwatch->work_variation - SAME_VARIATION * evidence_variation(&laps);
	restore_stragglers(stopwatch, &laps);
	evidence_widen(&laps, FAR_UNMET_ERROR * pow(MAX(far_unmet, 0), 2));
	evidence_widen(&laps, stopwatch_find_lost_share(stopwatch));
	evidence_widen(&laps, Z_95 * sqrt(MAX(unmet, 0) / stopwatch->lap_count));
	evidence_widen(&laps, UNMET_SPEED_ERROR / sqrt(laps.count));
	evidence_widen(&laps, course_find_error(laps.y / laps.x, stopwatch->hit_ns));
	evidence_widen(&laps, hypot(stopwatch->excess, left_share / 2));
	return evidence_invert(&laps);
}

bool stopwatch_is_failing(const Stopwatch *stopwatch)
{
	return stopwatch->lapless_count >= stopwatch->burst_count + MOST_EXCESS_LAPLESS ||
	       has_missed_caller(stopwatch, MOST_TRIES_FOR_A_CALLER);
}

double stopwatch_find_lost_share(const Stopwatch *stopwatch)
{
	return stopwatch->timed_ns > 0 ? stopwatch->lost_ns / stopwatch->timed_ns : 0;
}
