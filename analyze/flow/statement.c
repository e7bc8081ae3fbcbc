#include "analyze/flow/statement.h"

#include "analyze/flow/statement_repair.h"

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

/* A frame is one inlined call, named by its Location; NO_INDEX is the function itself. */
typedef struct {
	Function *function;
	guint32 *loop_ends;
	GPtrArray *clues; /* For each loop, a GArray of Clue. */
} Finder;

static gint frame_of(const Finder *finder, gint location)
{
	return function_location(finder->function, location)->caller;
}

/* The Location in a frame that leads to this one, or NO_INDEX. */
static gint project(const Finder *finder, gint location, gint frame)
{
	while (location != NO_INDEX && frame_of(finder, location) != frame)
		location = frame_of(finder, location);
	return location;
}

static gint find_common_frame(const Finder *finder, gint a, gint b)
{
	/* A caller comes before what it calls. */
	while (a != b) {
		if (a > b)
			a = frame_of(finder, a);
		else
			b = frame_of(finder, b);
	}
	return a;
}

static bool is_inside(const Finder *finder, guint block, gint loop)
{
	gint inner = function_block(finder->function, block)->loop;

	return inner >= loop && inner < (gint)finder->loop_ends[loop];
}

static Role find_branch_role(const Finder *finder, const Block *block, gint loop)
{
	const Function *function = finder->function;
	bool leaves = block->flags & BLOCK_TAIL_CALLS;
	bool repeats = false;

	for (guint i = 0; i < block->successor_count; i++) {
		guint next = function_successor(function, block, i);

		leaves |= !is_inside(finder, next, loop);
		repeats |= next == function_loop(function, loop)->header;
	}
	if (leaves)
		return repeats ? ROLE_LATCH : ROLE_EXIT;
	return block->successor_count > 1 ? ROLE_BRANCH : ROLE_BODY;
}

static void add_clue(Finder *finder, gint loop, Clue clue)
{
	if (clue.location == NO_INDEX)
		return;
	const Location *location = function_location(finder->function, clue.location);

	if (location->line || location->caller != NO_INDEX)
		g_array_append_val((GArray *)g_ptr_array_index(finder->clues, loop), clue);
}

/* `mark` is the last at or before the block's start, or the first of all. */
static void add_block_clues(Finder *finder, const Block *block, guint mark)
{
	const Function *function = finder->function;
	const Mark *marks = (const Mark *)function->lines->data;
	guint64 end = block->address.value + block->size_bytes;

	for (; mark < function->lines->len && marks[mark].address.value < end; mark++) {
		guint64 next =
			mark + 1 < function->lines->len ? marks[mark + 1].address.value : end;
		Clue clue = { (gint)marks[mark].index, ROLE_BODY,
			      MIN(next, end) -
				      MAX(marks[mark].address.value, block->address.value) };
		gint loop = block->loop;

		if (next >= end)
			clue.role = find_branch_role(finder, block, loop);
		for (guint depth = 0; loop != NO_INDEX && depth < MAX_NEST_DEPTH; depth++) {
			add_clue(finder, loop, clue);
			clue.role = ROLE_INNER;
			loop = function_loop(function, loop)->parent;
		}
	}
}

static void gather_clues(Finder *finder)
{
	const Function *function = finder->function;
	const Mark *marks = (const Mark *)function->lines->data;
	guint mark = 0;

	for (guint i = 0; i < function->blocks->len; i++) {
		const Block *block = function_block(function, i);

		while (mark + 1 < function->lines->len &&
		       marks[mark + 1].address.value <= block->address.value)
			mark++;
		if (block->loop != NO_INDEX)
			add_block_clues(finder, block, mark);
	}
}

static bool holds_most_code(const Finder *finder, const GArray *clues, gint frame)
{
	guint64 inside_bytes = 0;
	guint64 all_bytes = 0;

	for (guint i = 0; i < clues->len; i++) {
		const Clue *clue = &g_array_index(clues, Clue, i);

		all_bytes += clue->size_bytes;
		if (project(finder, clue->location, frame) != NO_INDEX)
			inside_bytes += clue->size_bytes;
	}
	return inside_bytes * 2 > all_bytes;
}

/* The deepest frame with all of a loop's branches and most of its code. Not all of its code:
 * compilers give spills and the like the lines of the callers. */
static gint find_frame(const Finder *finder, const GArray *clues)
{
	gint frame = NO_INDEX;
	bool has_frame = false;

	for (gint least = ROLE_BRANCH; least >= ROLE_INNER && !has_frame; least--) {
		for (guint i = 0; i < clues->len; i++) {
			const Clue *clue = &g_array_index(clues, Clue, i);
			gint own = frame_of(finder, clue->location);

			if ((gint)clue->role < least)
				continue;
			frame = has_frame ? find_common_frame(finder, frame, own) : own;
			has_frame = true;
		}
	}
	while (frame != NO_INDEX && !holds_most_code(finder, clues, frame))
		frame = frame_of(finder, frame);
	return frame;
}

static bool precedes(const Location *a, const Location *b)
{
	return a->line != b->line ? a->line < b->line : a->column < b->column;
}

/* A loop's test stands before any `break` in its body, so the first of the lines that leave it is
 * its own. A loop inside another starts after that one does. */
static gint choose_statement(const Finder *finder, const GArray *clues, gint frame,
			     const Location *outer)
{
	gint best = NO_INDEX;
	guint best_rank = 0;

	for (guint i = 0; i < clues->len; i++) {
		const Clue *clue = &g_array_index(clues, Clue, i);
		gint index = project(finder, clue->location, frame);
		const Location *location = function_location(finder->function, index);

		if (!location || !location->line)
			continue;
		bool is_outers = outer && outer->caller == frame && outer->file == location->file &&
				 location->line <= outer->line;
		guint rank = clue->role >= ROLE_EXIT ? 3 : clue->role > ROLE_INNER ? 2 : 1;

		if (clue->role == ROLE_LATCH || !is_outers)
			rank += 3;
		if (rank > best_rank ||
		    (rank == best_rank &&
		     precedes(location, function_location(finder->function, best)))) {
			best = index;
			best_rank = rank;
		}
	}
	return best;
}

/* Lines above the statement are those of hoisted or sunk code, unless the test ends the loop. */
static void find_span(const Finder *finder, const GArray *clues, Loop *loop, const Location *outer)
{
	const Location *statement = function_location(finder->function, loop->statement);
	guint floor = outer && outer->caller == statement->caller ? outer->line : 0;
	guint first = statement->line;

	loop->last_line = statement->line;
	for (guint i = 0; i < clues->len; i++) {
		gint index =
			project(finder, g_array_index(clues, Clue, i).location, statement->caller);
		const Location *location = function_location(finder->function, index);

		if (!location || location->file != statement->file || !location->line)
			continue;
		loop->last_line = MAX(loop->last_line, location->line);
		if (location->line >
		    MAX(floor, statement->caller == NO_INDEX ? finder->function->line : 0))
			first = MIN(first, location->line);
	}
	loop->first_line = loop->last_line == statement->line ? first : statement->line;
}

static void find_statement(const Finder *finder, guint index)
{
	Function *function = finder->function;
	Loop *loop = &g_array_index(function->loops, Loop, index);
	const GArray *clues = g_ptr_array_index(finder->clues, index);
	const Location *outer = NULL;
	gint frame = find_frame(finder, clues);

	if (loop->parent != NO_INDEX)
		outer = function_location(function,
					  function_loop(function, loop->parent)->statement);
	while ((loop->statement = choose_statement(finder, clues, frame, outer)) == NO_INDEX) {
		if (frame == NO_INDEX)
			return;
		frame = frame_of(finder, frame);
	}
	find_span(finder, clues, loop, outer);
}

void statements_find(Function *function)
{
	if (function->loops->len == 0 || function->lines->len == 0)
		return;
	g_autofree guint32 *loop_ends = function_find_loop_ends(function);
	g_autoptr(GPtrArray) clues = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	Finder finder = { .function = function, .loop_ends = loop_ends, .clues = clues };

	for (guint i = 0; i < function->loops->len; i++)
		g_ptr_array_add(clues, g_array_new(FALSE, FALSE, sizeof(Clue)));
	gather_clues(&finder);
	for (guint i = 0; i < function->loops->len; i++)
		find_statement(&finder, i);
	statements_repair(function);
}
