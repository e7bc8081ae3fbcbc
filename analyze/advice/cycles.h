/* analyze/advice/cycles.h
 *
 * Tells a loop's counters and reductions, which a compiler can take apart, from its true
 * recurrences, which it cannot.
 */
#pragma once

#include "analyze/advice/body.h"

/* Sets `component`, `cycle` and `is_fed` of each value. */
void cycles_classify(Body *body);

/* The inputs that a value takes from its own cycle. *last is the last of them. */
guint cycles_count_inputs(const Body *body, const Value *value, const Input **last);

/* Whether a value only adds something to the one input that it takes from its cycle. */
bool cycles_only_adds(const Body *body, const Value *value);
