#include "analyze/statements/statement_repair.h"

#include "analyze/statements/clues.h"
#include "analyze/statements/statement_openmp.h"

#define MAX_SIBLING_DISTANCE 16 /* Loops between two copies of one source loop. */
#define MAX_TAIL_BYTES 512	/* Of the straight code that finishes a vector loop. */
#define MAX_HEAD_LINES 16	/* From a loop's statement to its first line of code. */

static bool is_innermost(const Function *function, guint loop)
{
	return function_loop_level(function, loop) <= LOOP_INNERMOST;
}

/* A vector loop that seems to start inside the body of a loop beside it is a copy of that one. */
static void follow_sibling(Function *function, guint index)
{
	const Loop *loop = function_loop(function, index);
	const Location *own = function_location(function, loop->statement);
	guint end = MIN(function->loops->len, index + MAX_SIBLING_DISTANCE);

	for (guint i = index - MIN(index, MAX_SIBLING_DISTANCE); i < end; i++) {
		const Loop *sibling = function_loop(function, i);
		const Location *other = function_location(function, sibling->statement);

		if (sibling->parent == loop->parent && is_innermost(function, i) &&
		    share_frame(own, other) && other->line < own->line &&
		    own->line == loop->last_line && sibling->last_line == loop->last_line) {
			loop_move_to_line(function, index, sibling->statement, other->line);
			return;
		}
	}
}

/* gfortran gives a whole vector loop its body's line. The `do` shows in the odd last iteration,
 * which follows it. */
static void follow_tail(Function *function, guint index)
{
	const Loop *loop = function_loop(function, index);
	const Location *own = function_location(function, loop->statement);
	const Block *header = function_block(function, loop->header);
	guint floor = function->line;

	if (loop->parent != NO_INDEX)
		floor = function_loop(function, loop->parent)->first_line;
	for (guint at = 0; at < MAX_TAIL_BYTES; at++) {
		ElfVaddr address = { header->address.value + header->size_bytes + at };
		gint found = function_find_location(function, address);
		const Location *next = function_location(function, found);

		if (!share_frame(own, next))
			return;
		if (next->line == own->line)
			continue;
		if (next->line > floor && next->line + 1 == own->line)
			loop_move_to_line(function, index, found, next->line);
		return;
	}
}

/* All of the body's lines, and none of the `do`, which most often stands right above them. */
static void follow_body(Function *function, guint index)
{
	const Loop *loop = function_loop(function, index);
	guint floor = loop->parent == NO_INDEX ? function->line
					       : function_loop(function, loop->parent)->first_line;

	if (function_location(function, loop->statement)->line == loop->last_line &&
	    loop->first_line < loop->last_line && loop->first_line > floor + 1)
		loop_move_to_line(function, index, loop->statement, loop->first_line - 1);
}

/* `for (;;)` and `do` have no code, but gcc marks where they start. */
static void follow_opening(Function *function, guint index, const StatementEvidence *evidence)
{
	const Loop *loop = function_loop(function, index);
	const Location *own = function_location(function, loop->statement);
	ElfVaddr header = function_block(function, loop->header)->address;
	const Location *top = function_location(
		function,
		frame_project(function, function_find_location(function, header), own->caller));
	const Location *outer = find_outer_statement(function, loop);

	if (!share_frame(own, top) || top->line > own->line)
		return;
	guint line = evidence->find_opening(evidence->context, header,
					    function_string(function, own->file), top->line);

	if (line && top->line - line <= MAX_HEAD_LINES && line != function->line &&
	    !(share_frame(own, outer) && line <= outer->line))
		loop_move_to_line(function, index, loop->statement, line);
}

void statements_repair(Function *function, const StatementEvidence *evidence)
{
	bool is_gfortran =
		function->producer && g_str_has_prefix(function->producer, "GNU Fortran");

	for (guint i = 0; i < function->loops->len; i++) {
		const Loop *loop = function_loop(function, i);

		if (loop->statement == NO_INDEX)
			continue;
		follow_opening(function, i, evidence);
		if (!is_innermost(function, i))
			continue;
		follow_sibling(function, i);
		if (is_gfortran && loop->first_line == loop->last_line)
			follow_tail(function, i);
		else if (is_gfortran)
			follow_body(function, i);
	}
	statements_follow_directives(function, is_gfortran);
}
