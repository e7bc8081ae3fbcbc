#include "daemon/worker/counts/pairs.h"

#include <math.h>

#define STRETCH_ITERATIONS 16
/* So many pairs in a row that go forward leave no doubt. */
#define CONVINCING_PAIRS 40
#define FEWEST_PAIRS 6
#define ITERATIONS_TO_IGNORE_ENDS 100

static void close_stretch(Pairs *pairs, Stretch *stretch)
{
	EvidenceSums sums = evidence_observe(stretch->time, stretch->iterations);

	if (stretch->time > 0)
		evidence_add(&pairs->stretches, &sums);
	stretch->time = stretch->iterations = 0;
}

void pairs_end_run(Pairs *pairs, Stretch *stretch)
{
	close_stretch(pairs, stretch);
	stretch->begun = false;
}

void pairs_add(Pairs *pairs, Stretch *stretch, double time, gint64 iterations)
{
	if (iterations < 0) {
		pairs->backward_count++;
		pairs_end_run(pairs, stretch);
		return;
	}

	EvidenceSums sums = evidence_observe(time, (double)iterations);
	evidence_add(&pairs->single, &sums);
	pairs->forward_count += iterations > 0;
	pairs->run_count += !stretch->begun;
	stretch->begun = true;
	stretch->time += time;
	stretch->iterations += (double)iterations;
	if (stretch->iterations >= STRETCH_ITERATIONS)
		close_stretch(pairs, stretch);
}

/* Say that a share F of pairs go backwards. If each of the others missed whole runs, it shows at
 * most F / (1 + F) of the true distance but all of its variation, so that its rate varies at least
 * 1 / F times as much as the time between samples does. A rate that varies far less is the true. */
static bool rules_out_missed_runs(const Pairs *pairs)
{
	const EvidenceSums *sums = &pairs->single;
	double backward =
		(pairs->backward_count + 2) / (pairs->backward_count + pairs->forward_count + 2);
	double time_variation = sqrt(MAX(sums->xx * sums->count / (sums->x * sums->x) - 1, 0));
	double rate_variation = evidence_spread(sums) * sums->x / sums->y;

	if (pairs->backward_count == 0 && pairs->forward_count >= CONVINCING_PAIRS)
		return true;
	/* Preemption spreads the times, but then scrambles the missed runs instead of scaling them.
	 */
	return backward < 0.5 &&
	       rate_variation < MIN(0.5 * MIN(time_variation, 0.05) / backward, 0.4);
}

bool pairs_are_sound(const Pairs *pairs)
{
	/* Where iterations outlast the period, a run of N shows only N - 1 steps. */
	bool ends_matter = pairs->single.y < 2 * pairs->single.count &&
			   pairs->single.y < ITERATIONS_TO_IGNORE_ENDS * pairs->run_count;

	return pairs->forward_count >= FEWEST_PAIRS && !ends_matter && rules_out_missed_runs(pairs);
}
