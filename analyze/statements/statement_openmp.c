#include "analyze/statements/statement_openmp.h"

#include <string.h>

#include "analyze/statements/clues.h"

#define MAX_DIRECTIVES 64  /* In one function. */
#define MAX_HEAD_LINES 8   /* From a directive to its loop's first line of code. */
#define DIRECTIVE_COLUMN 9 /* gcc points at the `omp` of `#pragma omp`. */

/* A call that shares out the iterations of a loop. */
typedef struct {
	gint call; /* Its Location. */
	guint call_line;
	guint loop_line;
} Share;

/* The lowest line of code after this one in its frame, or 0. */
static guint find_next_line(const Function *function, const Location *from)
{
	guint next = G_MAXUINT;

	for (guint i = 0; i < function->locations->len; i++) {
		const Location *other = function_location(function, (gint)i);

		if (share_frame(from, other) && other->line > from->line && other->column)
			next = MIN(next, other->line);
	}
	return next - from->line <= MAX_HEAD_LINES ? next : 0;
}

/* gcc puts the call on the directive, or on the counter's declaration if the `for` has one. 0 if it
 * seems to have no line of its own. */
static guint find_gcc_line(const Function *function, const Location *call, bool is_gfortran)
{
	const Location *entry =
		function_location(function, function_find_location(function, function->entry));
	bool is_region = function->linkage_name && strstr(function->linkage_name, "._omp_fn.");
	bool is_directive = is_gfortran || call->column == DIRECTIVE_COLUMN ||
			    (is_region && entry && call->column == entry->column);

	if (!is_region && entry && call->line <= entry->line + 1)
		return 0;
	return call->line + is_directive;
}

/* Moves the outermost loops that start between a directive and `last_line`. */
static void move_loops(Function *function, gint call, guint line, guint last_line)
{
	Location directive = *function_location(function, call);

	for (guint i = 0; i < function->loops->len; i++) {
		const Loop *loop = function_loop(function, i);
		gint seen = frame_project(function, loop->statement, directive.caller);
		const Location *own = function_location(function, seen);
		const Location *outer = find_outer_statement(function, loop);

		if (!share_frame(own, &directive) || own->line < MIN(directive.line, line - 1) ||
		    own->line > last_line)
			continue;
		bool is_inner = share_frame(own, outer) && outer->line >= directive.line;

		if (!is_inner || own->line < line)
			loop_move_to_line(function, i, seen, line);
	}
}

static bool calls(const Function *function, guint call, const char *prefix)
{
	return call < function->callees->len &&
	       g_str_has_prefix(
		       function_string(function,
				       (gint)g_array_index(function->callees, Mark, call).index),
		       prefix);
}

/* A program that asks these two itself does so in two places. */
static bool shares_statically(const Function *function, guint call)
{
	const Mark *marks = &g_array_index(function->callees, Mark, call);

	return calls(function, call, "omp_get_num_threads") &&
	       calls(function, call + 1, "omp_get_thread_num") &&
	       function_find_location(function, marks[0].address) ==
		       function_find_location(function, marks[1].address);
}

void statements_follow_directives(Function *function, bool is_gfortran)
{
	Share shares[MAX_DIRECTIVES];
	guint count = 0;

	for (guint i = 0; i < function->callees->len && count < MAX_DIRECTIVES; i++) {
		const Mark *mark = &g_array_index(function->callees, Mark, i);
		bool is_clang = calls(function, i, "__kmpc_for_static_init") ||
				calls(function, i, "__kmpc_dispatch_init");
		bool is_gcc = shares_statically(function, i) ||
			      (calls(function, i, "GOMP_loop") &&
			       strstr(function_string(function, (gint)mark->index), "_start"));
		gint index = is_clang || is_gcc ? function_find_location(function, mark->address)
						: NO_INDEX;
		const Location *call = function_location(function, index);

		if (!call || !call->line)
			continue;
		guint line = is_clang ? find_next_line(function, call)
				      : find_gcc_line(function, call, is_gfortran);

		if (line)
			shares[count++] = (Share){ index, call->line, line };
	}
	for (guint i = 0; i < count; i++) {
		guint last_line = shares[i].loop_line + MAX_HEAD_LINES;

		for (guint j = 0; j < count; j++)
			if (shares[j].call_line > shares[i].loop_line)
				last_line = MIN(last_line, shares[j].call_line - 1);
		move_loops(function, shares[i].call, shares[i].loop_line, last_line);
	}
}
