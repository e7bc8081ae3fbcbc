/* analyze/advice/potential.h
 *
 * What three standard rewrites would gain on a loop, whether or not they are easy to make.
 */
#pragma once

#include "analyze/advice/case.h"

/* Sets a speed-up for each Rewrite. A loop that the core does not limit gains nothing. */
void potential_find(Case *loop, double *gains);
