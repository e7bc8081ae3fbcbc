#include "daemon/worker/counts/terrain.h"

#include <math.h>

#define SLOPE_DEVIATIONS 3
#define SMOOTH 0.6
#define ODDNESS 1.6
#define EVEN_ODDNESS 0.5

void terrain_add(Terrain *terrain, double first_lightness, double last_lightness, bool is_close)
{
	if (first_lightness == 0 || last_lightness == 0)
		return;

	EvidenceSums ends = evidence_observe(1 / first_lightness, 1 / last_lightness);
	terrain->lighter_count += last_lightness > first_lightness;
	terrain->heavier_count += last_lightness < first_lightness;
	if (is_close)
		evidence_add(&terrain->neighbours, &ends);
}

static bool has_slope(const Terrain *terrain)
{
	return fabs(terrain->lighter_count - terrain->heavier_count) >
	       SLOPE_DEVIATIONS * sqrt(terrain->lighter_count + terrain->heavier_count);
}

/* From 0 where each iteration's work is drawn anew, to 1 where it follows the place in the run: the
 * correlation of the two ends, less a standard error. */
static double find_smoothness(const Terrain *terrain)
{
	const EvidenceSums *ends = &terrain->neighbours;
	double correlation = (ends->count * ends->xy - ends->x * ends->y) /
			     sqrt((ends->count * ends->xx - ends->x * ends->x) *
				  (ends->count * ends->yy - ends->y * ends->y));

	return isfinite(correlation) ? CLAMP(correlation - 1 / sqrt(ends->count), 0, 1) : 0;
}

static bool is_even(const Terrain *terrain)
{
	return has_slope(terrain) || find_smoothness(terrain) > SMOOTH;
}

/* Where the work changes evenly, the two ends tell of all between them. Elsewhere each is only a
 * fair draw. */
double terrain_find_lightness(const Terrain *terrain, double first, double last)
{
	return first > 0 && last > 0 && is_even(terrain) ? 2 / (1 / first + 1 / last) : last;
}

/* The ends differ because the work follows the place in the run, or because they hold only a few
 * iterations. Where it changes evenly, the pairs' lightness makes up for most of that. */
double terrain_find_oddness_of_ends(const Terrain *terrain, double end_iterations)
{
	return (is_even(terrain) ? EVEN_ODDNESS : ODDNESS) *
	       CLAMP(1 / sqrt(end_iterations), find_smoothness(terrain), 1);
}
