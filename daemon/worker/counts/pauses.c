#include "daemon/worker/counts/pauses.h"

#include <math.h>

/* Bins begin at this part of the usual gap, and grow by a factor. */
#define FIRST_GAP 0.001
#define BIN_GROWTH 1.22
#define FEWEST_STILL 5
/* A thread that spins in one place is often found still, after any gap. */
#define MOST_ALWAYS_STILL 0.5
/* The thread also takes a moment to get back to speed, the longer the more it needs its caches. */
#define WITH_WARMING_UP 1.1
#define VARIATION 0.2

static double find_end(guint bin)
{
	return FIRST_GAP * pow(BIN_GROWTH, bin);
}

void pauses_add(Pauses *pauses, Gap gap, bool is_still)
{
	double place = ceil(log(gap.time / gap.usual_time / FIRST_GAP) / log(BIN_GROWTH));
	guint bin = (guint)CLAMP(place, 0, PAUSE_BINS - 1);

	pauses->tried[bin] += gap.time > 0;
	pauses->still[bin] += gap.time > 0 && is_still;
}

/* The mean of a time is the sum, over all lengths, of the chance that it is longer. */
SampleCost pauses_cost(const Pauses *pauses)
{
	double always =
		(double)pauses->still[PAUSE_BINS - 1] / MAX(pauses->tried[PAUSE_BINS - 1], 1);
	double chance = 1;
	double cost = 0;
	guint count = 0;

	for (guint bin = 0; bin < PAUSE_BINS - 1 && chance > 0; bin++) {
		if (pauses->tried[bin] > 0)
			chance = MAX((double)pauses->still[bin] / pauses->tried[bin] - always, 0) /
				 (1 - always);
		cost += chance * (find_end(bin) - (bin > 0 ? find_end(bin - 1) : 0));
		count += pauses->still[bin];
	}
	if (count < FEWEST_STILL || always > MOST_ALWAYS_STILL)
		return (SampleCost){ 0, INFINITY };
	cost *= WITH_WARMING_UP;
	return (SampleCost){ cost, cost * hypot(VARIATION, 1.0 / count) };
}
