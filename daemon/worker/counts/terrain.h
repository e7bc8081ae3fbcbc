/* daemon/worker/counts/terrain.h
 *
 * How the inner work of a loop's iterations changes along its runs, as the two ends of pairs show.
 * The data flow sees no triangle whose rows are in a callee or in a table.
 */
#pragma once

#include "analyze/counts/evidence.h"

/* All zeros is an empty one. */
typedef struct {
	/* Pairs at whose end an iteration held less work than at their start, and more. */
	double lighter_count;
	double heavier_count;
	/* Of close pairs: the work at their start, as x, and at their end. */
	EvidenceSums neighbours;
} Terrain;

/* For a pair that has moved. A lightness is the inverse of that work, or 0 if it is unknown. */
void terrain_add(Terrain *terrain, double first_lightness, double last_lightness, bool is_close);

/* What to expect of the time between a pair's ends. */
double terrain_find_lightness(const Terrain *terrain, double first, double last);
/* How far the rate at the ends of a run may be from that between them, for each unit by which
 * the lightness varies. */
double terrain_find_oddness_of_ends(const Terrain *terrain, double end_iterations);
