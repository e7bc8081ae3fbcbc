/* daemon/worker/bursts/start.h
 *
 * Where a burst begins. As a rule that is in the hot loop that it serves. A rate or a share of
 * calls must hold for all of a rung's time, though, of which that loop may be a part with its own
 * habits.
 */
#pragma once

#include "daemon/worker/bursts/agenda.h"

/* Sets the request's nearness. Returns the error that this leaves, from the stretches of the rung's
 * time in which no burst begins. */
double start_choose(const Errand *errand, const Census *census, BurstRequest *request);
