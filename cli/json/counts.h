/* cli/json/counts.h
 *
 * The members of a loop's JSON that come from its counts.
 */
#pragma once

#include "cli/json/parts.h"

void json_put_loop_counts(json_t *object, const View *view, const LoopView *loop);
