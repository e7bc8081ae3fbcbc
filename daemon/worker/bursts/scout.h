/* daemon/worker/bursts/scout.h
 *
 * Finds an uneven odometer where the data flow shows none, by watching some iterations: a register
 * or stack slot that keeps moving one way, by small steps. Whether it holds that throughout the
 * loop is left for the samples to show, since their pairs are believed only if they agree.
 */
#pragma once

#include "analyze/counts/odometers/uneven.h"
#include "daemon/burst_protocol.h"

/* From the first hits of point 0 that follow one another, at a loop's header. No direction if there
 * is none. */
Uneven scout_find(const BurstReport *report);
