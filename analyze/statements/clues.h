/* analyze/statements/clues.h
 *
 * The source lines of each loop's code, with the part that each plays in the loop. A frame is one
 * inlined call, named by its Location; NO_INDEX is the function itself.
 */
#pragma once

#include "analyze/function.h"

/* Deeper than this, code no longer counts toward the loops around it, which bounds the work. */
#define MAX_NEST_DEPTH 32

/* What a piece of a loop does, by how well its line tells the loop's own; the best is last. */
typedef enum {
	ROLE_INNER, /* In a loop inside it. */
	ROLE_BODY,
	ROLE_BRANCH,
	ROLE_EXIT,
	ROLE_LATCH, /* A conditional branch that repeats the loop or leaves it. */
} Role;

typedef struct {
	gint location;
	Role role;
	guint size_bytes;
} Clue;

/* For each loop of a function that has lines, a GArray of Clue. */
GPtrArray *clues_gather(const Function *function);

static inline gint frame_of(const Function *function, gint location)
{
	return function_location(function, location)->caller;
}

static inline bool share_frame(const Location *a, const Location *b)
{
	return a && b && a->caller == b->caller && a->file == b->file;
}

/* That of the loop around this one, or NULL. */
static inline const Location *find_outer_statement(const Function *function, const Loop *loop)
{
	if (loop->parent == NO_INDEX)
		return NULL;
	return function_location(function, function_loop(function, loop->parent)->statement);
}

/* The Location in a frame that leads to this one, or NO_INDEX. */
gint frame_project(const Function *function, gint location, gint frame);

/* Moves a loop to another line of a Location's frame and file. */
void loop_move_to_line(Function *function, guint loop, gint beside, guint line);
