/* cli/view/loop/recent.h
 *
 * Loops' shares of the last few seconds, from the difference between Views of a running session.
 */
#pragma once

#include "cli/view/view.h"

#define RECENT_SECONDS 5

typedef struct Recent Recent;

Recent *recent_create(void);
void recent_destroy(Recent *recent);

/* Takes note of the newest View, and keeps no pointer into it. */
void recent_add(Recent *recent, const View *view);

/* The length of the time that the shares are of; 0 while there is nothing to compare with. */
double recent_seconds(const Recent *recent);
/* Of a loop's own blocks. The loop is the newest View's. */
double recent_share(const Recent *recent, const View *view, const LoopView *loop);

/* Ids change while a session runs. This does not, and is never 0. */
guint64 recent_loop_key(const View *view, const LoopView *loop);
/* NULL if the View has no such loop. */
const LoopView *recent_find_loop(const View *view, guint64 key);
