/* symbolize/spill.h
 *
 * A nameless file for bytes that are too many to keep in memory. They are mapped from it, so only
 * the pages in use are resident, and the kernel may drop even those.
 */
#pragma once

#include "symbolize/cursor.h"

#define SPILL_MAX_BYTES (UINT64_C(16) << 30)

typedef struct Spill Spill;

/* In $TMPDIR, or else in /var/tmp, since /tmp is often memory itself. Where no file can be made,
 * nothing can be added. Nothing is opened later, so a sandbox may follow. */
Spill *spill_create(void);
void spill_destroy(Spill *spill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spill, spill_destroy)

/* False if there is no room. */
bool spill_append(Spill *spill, Bytes bytes);

/* All that was appended since the last call, writable; NULL if that is nothing or cannot be mapped.
 * It may outlive the Spill, and gives its room back when it is freed. */
GBytes *spill_take(Spill *spill);
