/* cli/top/top.h
 *
 * The main loop of `perfd top`: reads the profile, draws, and follows the keys.
 */
#pragma once

#include "cli/top/live.h"
#include "cli/top/screen.h"
#include "cli/view/source/source.h"

/* Until the user quits, or a signal comes. */
void top_run(Screen *screen, Live *live, Sources *sources);
