/* tools/host.h
 *
 * The core that this program runs on.
 */
#pragma once

#include "analyze/model/uarch.h"

/* As uarch_for_cpuid. */
const Uarch *host_uarch(bool *is_nearest);
