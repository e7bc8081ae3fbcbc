/* analyze/model/uarch.h
 *
 * The CPU cores that the pipeline model knows. A Uarch is constant data and is never freed.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* No core has more; a set of ports is a guint32 with bit N for port N. */
#define UARCH_MAX_PORTS 24
/* On every core. */
#define CACHE_LINE_BYTES 64

typedef struct Uarch Uarch;

/* By one of LLVM's CPU names, in any letter case. NULL if there is no such model. */
const Uarch *uarch_find(const char *name);

/* By the vendor string, family and model of CPUID, as /proc/cpuinfo prints them. Never NULL:
 * a CPU with no model of its own gets the nearest one, and *is_nearest says so. */
const Uarch *uarch_for_cpuid(const char *vendor, guint family, guint model, bool *is_nearest);

/* Every model in turn; NULL past the last. */
const Uarch *uarch_at(guint index);

const char *uarch_name(const Uarch *uarch);	    /* "znver3" */
const char *uarch_display_name(const Uarch *uarch); /* "Zen 3" */
guint uarch_issue_width(const Uarch *uarch);	    /* fused uops a cycle */
guint uarch_window_uops(const Uarch *uarch);	    /* of the reorder buffer */
guint uarch_vector_bits(const Uarch *uarch);	    /* of the widest vector */
guint uarch_port_count(const Uarch *uarch);
const char *uarch_port_name(const Uarch *uarch, guint port); /* "P5", "FP1" */

/* Whether a vector of 512 bits takes no longer than one of 256, on every port. */
bool uarch_has_full_512(const Uarch *uarch);

/* Whether moves to and from the stack cost a loop about as much as splitting it would. */
bool uarch_hides_spills(const Uarch *uarch);

/* Loaded and stored, by a loop that goes in order through data from beyond the near caches. */
guint uarch_streamed_bytes_per_cycle(const Uarch *uarch);

/* Whether its table was corrected by timing a real core. */
bool uarch_is_measured(const Uarch *uarch);
