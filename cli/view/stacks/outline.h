/* cli/view/stacks/outline.h
 *
 * Which loops a short account of a profile should name, beyond those with the most time of their
 * own. Each function returns a new array of LoopViews.
 */
#pragma once

#include "cli/view/view.h"

/* The view's loops without those of OpenMP and MPI, which spin while they wait. */
GPtrArray *outline_list_work_loops(const View *view);

/* The few of the user's loops, such as a time-step loop, whose callees take most of the time. */
GPtrArray *outline_find_driving_loops(const View *view);
