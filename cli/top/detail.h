/* cli/top/detail.h
 *
 * What Enter opens: a loop's source and its page, as `perfd loop` prints them.
 */
#pragma once

#include "cli/top/live.h"
#include "cli/view/source/source.h"

/* Lines for screen_draw. */
GStrv detail_render(const Live *live, const LoopView *loop, Sources *sources, guint width);
