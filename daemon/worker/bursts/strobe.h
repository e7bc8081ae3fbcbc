/* daemon/worker/bursts/strobe.h
 *
 * Times a loop whose runs end between one sample and the next. A strobe is a burst with no
 * breakpoints: a few dozen ticks, so close together that most pairs of them fall in one run, and
 * the loop's counter shows the iterations between them. Each burst is one observation.
 */
#pragma once

#include "analyze/counts/odometers/odometers.h"
#include "daemon/burst_protocol.h"
#include "daemon/worker/bursts/nest.h"

typedef struct Strobe Strobe;

/* Borrows the odometers. */
Strobe *strobe_create(Odometers *odometers);
void strobe_destroy(Strobe *strobe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Strobe, strobe_destroy)

/* Says where the loop's header is in a process. Bursts on other processes are passed over. */
void strobe_aim(Strobe *strobe, const Rung *header, guint pid);
/* False if no tick fell in the loop. */
bool strobe_take_report(Strobe *strobe, const BurstRequest *request, const BurstReport *report);

/* Whether enough ticks have shown that the loop's runs are too short even for them, or that its
 * iterations are too long or too unlike. */
bool strobe_is_futile(const Strobe *strobe);
/* Iterations for the loop's time, of which a nanosecond weighs `weight_per_ns`. Their scatter is
 * widened by what ticks cannot see. Empty unless they can be believed. */
EvidenceSums strobe_rate(const Strobe *strobe, double weight_per_ns);
