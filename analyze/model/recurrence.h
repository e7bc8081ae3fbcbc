/* analyze/model/recurrence.h
 *
 * The cycle of dependences with the greatest latency for each iteration that it spans.
 */
#pragma once

#include "analyze/model/graph.h"

/* Returns that latency, or 0. `scales` may be NULL. Unless `prediction` is NULL, it gets the
 * chain. */
double recurrence_find(const Graph *graph, const InstructionScale *scales, Prediction *prediction);
