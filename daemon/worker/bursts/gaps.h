/* daemon/worker/bursts/gaps.h
 *
 * A rough figure for how long a thread runs from one hit of a point to the next. It serves to plan
 * bursts, and never as a count.
 */
#pragma once

#include "daemon/burst_protocol.h"

/* The median, without the time of the traps; 0 if there are not two hits. */
double gaps_find_ns(const BurstRequest *request, const BurstReport *report, guint point);
