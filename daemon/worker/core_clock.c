#include "daemon/worker/core_clock.h"

#define BIN_GHZ 0.005
#define BIN_COUNT 1600
/* A thread that seems slower than this was asleep between its samples. */
#define FIRST_BIN (guint)(0.4 / BIN_GHZ)
#define RECENT_THREADS 1024
#define LEAST_PAIRS 100

struct CoreClock {
	struct {
		guint tid;
		guint cpu;
		guint64 time_ns;
	} recent[RECENT_THREADS];
	guint64 bins[BIN_COUNT];
	guint64 pairs;
};

CoreClock *core_clock_create(void)
{
	return g_new0(CoreClock, 1);
}

void core_clock_destroy(CoreClock *clock)
{
	g_free(clock);
}

void core_clock_take(CoreClock *clock, const SampleRecord *sample)
{
	typeof(clock->recent[0]) *last = &clock->recent[sample->tid % RECENT_THREADS];

	if (sample->source != SOURCE_CYCLES)
		return;

	double bin = sample_own_weight(sample) / (double)(sample->header.time_ns - last->time_ns) /
		     BIN_GHZ;
	if (last->tid == sample->tid && last->cpu == sample->cpu && bin >= FIRST_BIN &&
	    bin < BIN_COUNT) {
		clock->bins[(guint)bin]++;
		clock->pairs++;
	}
	last->tid = sample->tid;
	last->cpu = sample->cpu;
	last->time_ns = sample->header.time_ns;
}

/* Any pause between two samples makes the clock seem slower, and none makes it seem faster. So the
 * answer is the commonest value, if enough pairs agree on it. */
double core_clock_hz(const CoreClock *clock)
{
	const guint width = 16;
	guint64 most = 0;
	double mean_bin = 0;

	for (guint first = FIRST_BIN; first + width <= BIN_COUNT && clock->pairs >= LEAST_PAIRS;
	     first++) {
		guint64 count = 0;
		double sum = 0;

		for (guint bin = first; bin < first + width; bin++) {
			count += clock->bins[bin];
			sum += (double)clock->bins[bin] * (bin + 0.5);
		}
		if (count > most) {
			most = count;
			mean_bin = sum / (double)count;
		}
	}
	return most > clock->pairs / 4 ? mean_bin * BIN_GHZ * 1e9 : 0;
}
