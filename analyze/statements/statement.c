#include "analyze/statements/statement.h"

#include "analyze/statements/clues.h"
#include "analyze/statements/statement_repair.h"
#include "analyze/statements/statement_source.h"
#include "base/compare.h"

/* Between the lines of one loop that have code. */
#define MAX_GAP_LINES 200

static gint find_common_frame(const Function *function, gint a, gint b)
{
	/* A caller comes before what it calls. */
	while (a != b) {
		if (a > b)
			a = frame_of(function, a);
		else
			b = frame_of(function, b);
	}
	return a;
}

static bool holds_most_code(const Function *function, const GArray *clues, gint frame)
{
	guint64 inside_bytes = 0;
	guint64 all_bytes = 0;

	for (guint i = 0; i < clues->len; i++) {
		const Clue *clue = &g_array_index(clues, Clue, i);

		all_bytes += clue->size_bytes;
		if (frame_project(function, clue->location, frame) != NO_INDEX)
			inside_bytes += clue->size_bytes;
	}
	return inside_bytes * 2 > all_bytes;
}

/* The deepest frame with all of a loop's branches and most of its code. Not all of its code:
 * compilers give spills and the like the lines of the callers. */
static gint find_frame(const Function *function, const GArray *clues)
{
	gint frame = NO_INDEX;
	bool has_frame = false;

	for (gint least = ROLE_BRANCH; least >= ROLE_INNER && !has_frame; least--) {
		for (guint i = 0; i < clues->len; i++) {
			const Clue *clue = &g_array_index(clues, Clue, i);
			gint own = frame_of(function, clue->location);

			if ((gint)clue->role < least)
				continue;
			frame = has_frame ? find_common_frame(function, frame, own) : own;
			has_frame = true;
		}
	}
	while (frame != NO_INDEX && !holds_most_code(function, clues, frame))
		frame = frame_of(function, frame);
	return frame;
}

static bool precedes(const Location *a, const Location *b)
{
	return a->line != b->line ? a->line < b->line : a->column < b->column;
}

/* Lines of different files have no order. Where `#line` or `#include` mixes them in one function,
 * as in a generated parser, a loop whose header is in the function's own file stands there. Gives
 * that file, or NO_INDEX. */
static gint find_home_file(const Function *function, const Loop *loop)
{
	const Block *header = function_block(function, loop->header);
	ElfVaddr end = { header->address.value + header->size_bytes - 1 };
	const Location *location = function_location(
		function, frame_project(function, function_find_location(function, end), NO_INDEX));

	return location && g_strcmp0(function_string(function, location->file), function->file) == 0
		       ? location->file
		       : NO_INDEX;
}

/* A loop's test stands before any `break` in its body, so the first of the lines that leave it is
 * its own. A loop inside another starts after that one does. */
static gint choose_statement(const Function *function, const GArray *clues, gint frame,
			     const Location *outer, gint home_file)
{
	gint best = NO_INDEX;
	guint best_rank = 0;

	for (guint i = 0; i < clues->len; i++) {
		const Clue *clue = &g_array_index(clues, Clue, i);
		gint index = frame_project(function, clue->location, frame);
		const Location *location = function_location(function, index);

		if (!location || !location->line)
			continue;
		bool is_outers = outer && outer->caller == frame && outer->file == location->file &&
				 location->line <= outer->line;
		guint rank = clue->role >= ROLE_EXIT ? 3 : clue->role > ROLE_INNER ? 2 : 1;

		if (clue->role == ROLE_LATCH || !is_outers)
			rank += 3;
		if (frame == NO_INDEX && location->file == home_file)
			rank += 6;
		if (rank > best_rank ||
		    (rank == best_rank && precedes(location, function_location(function, best)))) {
			best = index;
			best_rank = rank;
		}
	}
	return best;
}

static gint compare_lines(gconstpointer a, gconstpointer b)
{
	return COMPARE(*(const guint *)a, *(const guint *)b);
}

/* Link-time optimization can inline a function and leave no record of the call. Its lines then seem
 * to be the caller's, but lie far off. */
static guint find_last_line(GArray *lines, guint last)
{
	g_array_sort(lines, compare_lines);
	for (guint i = 0; i < lines->len && g_array_index(lines, guint, i) - last <= MAX_GAP_LINES;
	     i++)
		last = g_array_index(lines, guint, i);
	return last;
}

/* Lines above the statement are those of hoisted or sunk code, unless the test ends the loop. */
static void find_span(const Function *function, const GArray *clues, Loop *loop,
		      const Location *outer)
{
	const Location *statement = function_location(function, loop->statement);
	guint floor = outer && outer->caller == statement->caller ? outer->line : 0;
	g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(guint));
	guint first = statement->line;

	for (guint i = 0; i < clues->len; i++) {
		gint index = frame_project(function, g_array_index(clues, Clue, i).location,
					   statement->caller);
		const Location *location = function_location(function, index);

		if (!location || location->file != statement->file || !location->line)
			continue;
		if (location->line > statement->line)
			g_array_append_val(lines, location->line);
		if (location->line > MAX(floor, statement->caller == NO_INDEX ? function->line : 0))
			first = MIN(first, location->line);
	}
	loop->last_line = find_last_line(lines, statement->line);
	loop->first_line = loop->last_line == statement->line ? first : statement->line;
}

static void find_statement(Function *function, guint index, const GArray *clues)
{
	Loop *loop = &g_array_index(function->loops, Loop, index);
	const Location *outer = find_outer_statement(function, loop);
	gint frame = find_frame(function, clues);
	gint home_file = find_home_file(function, loop);

	while ((loop->statement = choose_statement(function, clues, frame, outer, home_file)) ==
	       NO_INDEX) {
		if (frame == NO_INDEX)
			return;
		frame = frame_of(function, frame);
	}
	find_span(function, clues, loop, outer);
}

void statements_find(Function *function, const StatementEvidence *evidence)
{
	if (function->loops->len == 0 || function->lines->len == 0)
		return;
	g_autoptr(GPtrArray) clues = clues_gather(function);

	for (guint i = 0; i < function->loops->len; i++)
		find_statement(function, i, g_ptr_array_index(clues, i));
	if (!statements_fit_source(function, clues, evidence))
		statements_repair(function, evidence);
}
