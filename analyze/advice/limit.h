/* analyze/advice/limit.h
 *
 * Weighs the model, the measured cycles and the samples to say what limits a loop.
 */
#pragma once

#include "analyze/advice/case.h"

/* Sets the limit, and the members of a Case that go with it. */
void limit_find(Case *loop);

/* The verdict in words. The caller frees it. */
char *limit_describe(const Case *loop);
