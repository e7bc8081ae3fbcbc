/* cli/text/counts.h
 *
 * How measured figures are written, and the cells of tables that show them.
 */
#pragma once

#include "cli/text/format.h"

/* "3.14", "998", "1.25e+09": no more digits than it deserves. "?" if it is unknown. */
Figure format_measure(Measure measure);
/* "±2.1%, from registers"; "exact". */
Figure format_measure_origin(Measure measure);

void loop_add_trips(Table *table, const View *view, const LoopView *loop);
void loop_add_cycles(Table *table, const View *view, const LoopView *loop);
/* Empty without a PMU, so that the column is left out. */
void loop_add_ipc(Table *table, const View *view, const LoopView *loop);
void counts_add_ipc(Table *table, const View *view, Tally instructions, Tally time);

/* Appends ", 998 trips, 31.4 cycles/iter", as far as those are known. */
void loop_append_counts(GString *text, const LoopView *loop);
