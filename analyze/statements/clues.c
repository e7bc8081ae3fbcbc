#include "analyze/statements/clues.h"

typedef struct {
	const Function *function;
	guint32 *loop_ends;
	GPtrArray *clues;
} Finder;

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

GPtrArray *clues_gather(const Function *function)
{
	g_autofree guint32 *loop_ends = function_find_loop_ends(function);
	Finder finder = { function, loop_ends,
			  g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref) };

	for (guint i = 0; i < function->loops->len; i++)
		g_ptr_array_add(finder.clues, g_array_new(FALSE, FALSE, sizeof(Clue)));
	gather_clues(&finder);
	return finder.clues;
}

gint frame_project(const Function *function, gint location, gint frame)
{
	while (location != NO_INDEX && frame_of(function, location) != frame)
		location = frame_of(function, location);
	return location;
}

void loop_move_to_line(Function *function, guint loop, gint beside, guint line)
{
	Loop *moved = &g_array_index(function->loops, Loop, loop);
	Location location = *function_location(function, beside);

	moved->statement = beside;
	moved->first_line = line;
	moved->last_line = MAX(moved->last_line, line);
	if (location.line == line)
		return;
	location.line = line;
	location.column = 0;
	moved->statement = (gint)function->locations->len;
	g_array_append_val(function->locations, location);
}
