/* cli/text/format.h
 *
 * How figures and places are written, the same on every page.
 */
#pragma once

#include "cli/text/table.h"
#include "cli/view/view.h"

/* A short text, returned by value: printf("%s", format_count(n).text). */
typedef struct {
	char text[32];
} Figure;

/* "489,113" */
Figure format_count(guint64 count);
/* "91.4%"; "<0.1%" for a trace, and "0.0%" for nothing. */
Figure format_share(double share);
/* "61.2 s", "40 ms" */
Figure format_seconds(double seconds);
/* "91.4% (61.2 s)"; for exact counts, the share alone. */
Figure format_coverage(const View *view, Tally tally);
/* "1.04x", "2.3x" */
Figure format_gain(double gain);
/* What shares are of: "time", or "instructions" for exact counts; and a column's title for them. */
const char *format_weight_noun(const View *view);
const char *format_weight_title(const View *view);
/* "" for 1, else "s". */
const char *format_plural(guint64 count);

/* A figure that may be off by more than half is not worth printing. */
static inline bool format_is_telling(Measure measure)
{
	return measure_is_known(measure) && measure.error <= 0.5;
}

Style format_heat(double share);
void format_add_share(Table *table, double share);
/* A time with callees; the cell is empty if no stacks were taken. */
void format_add_total(Table *table, const View *view, Tally total);

/* "heat.c:41", or the file's name alone for line 0. The caller frees each of these. */
char *format_line(const char *file, guint line);
/* "heat.c:41-45"; without lines, the module and address. */
char *format_loop_place(const LoopView *loop);
/* For a loop of the standard library, the user's line at which it is inlined; otherwise "". */
char *format_loop_caller(const LoopView *loop);
/* Fits a loop's place to a width. Its last line or its module goes first. */
ShortenFunc format_shorten_loop_place;
/* The line of its first instruction, or "". */
char *format_block_place(const FunctionView *function, const Block *block);
