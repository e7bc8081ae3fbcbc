/* cli/top/live.h
 *
 * A profile that is read again and again while it is written, at a small part of a core.
 */
#pragma once

#include "analyze/model/model.h"
#include "cli/options/view_options.h"
#include "cli/view/loop/recent.h"

typedef struct {
	const ViewOptions *options;
	char *path;
	Model *model;
	View *view;
	bool has_stacks; /* The view has call stacks and counts, which cost more to read. */
	Recent *recent;
	GError *failure; /* Why the last reading failed; the view is then an earlier one. */
} Live;

bool live_init(Live *live, const ViewOptions *options, GError **error);
void live_deinit(Live *live);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Live, live_deinit)

/* Replaces the view. */
void live_refresh(Live *live, bool with_stacks);
/* False once no more can come. */
bool live_may_change(const Live *live);
