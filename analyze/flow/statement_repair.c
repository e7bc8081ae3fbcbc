#include "analyze/flow/statement_repair.h"

#include <string.h>

#define MAX_SIBLING_DISTANCE 16 /* Loops between two copies of one source loop. */
#define MAX_TAIL_BYTES 512	/* Of the straight code that finishes a vector loop. */
#define MAX_HEAD_LINES 3	/* From an OpenMP directive to its loop's first line of code. */

static Loop *loop_at(Function *function, guint index)
{
	return &g_array_index(function->loops, Loop, index);
}

static bool is_innermost(const Function *function, guint loop)
{
	return function_loop_level(function, loop) <= LOOP_INNERMOST;
}

static bool share_frame(const Location *a, const Location *b)
{
	return a && b && a->caller == b->caller && a->file == b->file;
}

static void move_statement(Function *function, Loop *loop, gint statement)
{
	guint line = function_location(function, statement)->line;

	loop->statement = statement;
	loop->first_line = line;
	loop->last_line = MAX(loop->last_line, line);
}

/* A vector loop that seems to start inside the body of a loop beside it is a copy of that one. */
static void follow_sibling(Function *function, guint index)
{
	Loop *loop = loop_at(function, index);
	const Location *own = function_location(function, loop->statement);
	guint end = MIN(function->loops->len, index + MAX_SIBLING_DISTANCE);

	for (guint i = index - MIN(index, MAX_SIBLING_DISTANCE); i < end; i++) {
		const Loop *sibling = function_loop(function, i);
		const Location *other = function_location(function, sibling->statement);

		if (sibling->parent == loop->parent && is_innermost(function, i) &&
		    share_frame(own, other) && other->line < own->line &&
		    own->line == loop->last_line && sibling->last_line == loop->last_line) {
			move_statement(function, loop, sibling->statement);
			return;
		}
	}
}

/* gfortran gives a whole vector loop its body's line. The `do` shows in the odd last iteration,
 * which follows it. */
static void follow_tail(Function *function, Loop *loop)
{
	const Location *own = function_location(function, loop->statement);
	const Block *header = function_block(function, loop->header);
	guint floor = function->line;

	if (loop->parent != NO_INDEX)
		floor = function_loop(function, loop->parent)->first_line;
	for (guint at = 0; at < MAX_TAIL_BYTES; at++) {
		ElfVaddr address = { header->address.value + header->size_bytes + at };
		gint index = function_find_location(function, address);
		const Location *next = function_location(function, index);

		if (!share_frame(own, next))
			return;
		if (next->line == own->line)
			continue;
		if (next->line > floor && next->line + 1 == own->line)
			move_statement(function, loop, index);
		return;
	}
}

/* The directive of gcc's outlined `parallel for`, whose code starts by sharing out iterations. */
static const Location *find_directive(const Function *function)
{
	if (!function->linkage_name || !strstr(function->linkage_name, "._omp_fn.") ||
	    function->callees->len == 0)
		return NULL;
	ElfVaddr call = g_array_index(function->callees, Mark, 0).address;
	const Location *entry =
		function_location(function, function_find_location(function, function->entry));
	const Location *share = function_location(function, function_find_location(function, call));

	if (!g_str_has_prefix(function_find_callee(function, call), "omp_get_num_threads") ||
	    !share_frame(entry, share) || entry->caller != NO_INDEX ||
	    share->line - entry->line > 1)
		return NULL;
	return entry;
}

/* OpenMP requires the loop to follow its directive. */
static void follow_directive(Function *function)
{
	const Location *directive = find_directive(function);

	if (!directive)
		return;
	Location next = *directive;
	gint index = (gint)function->locations->len;

	next.line++;
	next.column = 0;
	g_array_append_val(function->locations, next);
	for (guint i = 0; i < function->loops->len; i++) {
		Loop *loop = loop_at(function, i);
		const Location *own = function_location(function, loop->statement);

		if (loop->parent == NO_INDEX && share_frame(own, &next) &&
		    own->line + 1 - next.line <= MAX_HEAD_LINES)
			move_statement(function, loop, index);
	}
}

void statements_repair(Function *function)
{
	bool is_gfortran =
		function->producer && g_str_has_prefix(function->producer, "GNU Fortran");

	for (guint i = 0; i < function->loops->len; i++) {
		Loop *loop = loop_at(function, i);

		if (loop->statement == NO_INDEX || !is_innermost(function, i))
			continue;
		follow_sibling(function, i);
		if (is_gfortran && loop->first_line == loop->last_line)
			follow_tail(function, loop);
	}
	follow_directive(function);
}
