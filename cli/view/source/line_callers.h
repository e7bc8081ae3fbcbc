/* cli/view/source/line_callers.h
 *
 * A hot line of a small inlined function says little until one knows where it was inlined.
 */
#pragma once

#include "cli/view/view.h"

/* The call, outside the system's headers, through which a line gets the most of its time, with
 * that time. Its file is NULL if most of the line's time is in code that was not inlined. */
LineView line_find_chief_caller(const View *view, const LineView *line);
