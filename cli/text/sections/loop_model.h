/* cli/text/sections/loop_model.h
 *
 * The cells of a table of loops that several pages show.
 */
#pragma once

#include "cli/text/page.h"
#include "cli/view/analysis.h"

/* NULL for a loop that has others inside it: its own code says little about its time. */
const BodyView *loop_innermost_body(const View *view, const LoopView *loop);

/* The id, indented by the loop's depth. */
void loop_add_id(Table *table, const View *view, const LoopView *loop);
void loop_add_vector(Table *table, const View *view, const LoopView *loop);
/* The cycles below which an iteration of the hottest path cannot go, and what sets them. */
void loop_add_bound(Table *table, const View *view, const LoopView *loop);

/* "front end", "ports", "divider" or "recurrence". */
const char *bound_kind_name(BoundKind kind);
/* "Zen 3", or "Zen 5 (the nearest model)". The View must have a uarch. The caller frees it. */
char *format_uarch(const View *view);
