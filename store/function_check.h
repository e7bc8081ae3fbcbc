/* store/function_check.h
 *
 * Checks that a Function keeps the promises of analyze/function.h, so that code which reads one
 * may follow its indexes without looking.
 */
#pragma once

#include "analyze/function.h"

#define FUNCTION_MAX_RANGES 4096
#define FUNCTION_MAX_INLINE_DEPTH 1024

bool function_check(const Function *function, GError **error);
