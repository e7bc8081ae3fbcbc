/* cli/top/list.h
 *
 * The first screen of `top`: the loops, hottest first, with one of them chosen.
 */
#pragma once

#include "cli/top/live.h"
#include "cli/top/screen.h"

typedef struct {
	bool by_whole_run;
	bool follows_loop; /* The user chose one; until then, the hottest is chosen. */
	guint64 chosen;	   /* From recent_loop_key; 0 if there is no loop. */
	guint first_shown;
} LoopList;

/* Moves the choice by some rows, then draws all but the screen's last line. */
void loop_list_draw(LoopList *list, const Live *live, Screen *screen, gint move);
