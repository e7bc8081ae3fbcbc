#include "analyze/statements/statement_source.h"

#include "analyze/statements/clues.h"
#include "base/compare.h"

/* A loop with this share of its code on one line may be that line's own: a macro, or an array
 * assignment. */
#define ONE_LINE_SHARE 0.75

/* A source loop, in one frame. */
typedef struct {
	gint anchor; /* A Location in that frame and file. */
	const Outline *outline;
	const SourceLoop *loop; /* NULL if there is none. */
} Match;

typedef struct {
	Function *function;
	const StatementEvidence *evidence;
	guint index; /* Of the loop being fitted. */
	const GArray *clues;
	const guint32 *loop_ends;
} Fitter;

static const Location *location_at(const Fitter *fitter, gint index)
{
	return function_location(fitter->function, index);
}

/* The line of a Location as seen from the anchor's frame; 0 if it is in another frame or file. */
static guint line_beside(const Fitter *fitter, gint anchor, gint location)
{
	const Location *own = location_at(fitter, anchor);
	const Location *seen =
		location_at(fitter, frame_project(fitter->function, location, own->caller));

	return seen && seen->file == own->file ? seen->line : 0;
}

/* The share of the loop's code that lies on these lines. */
static double find_share(const Fitter *fitter, gint anchor, guint first_line, guint last_line)
{
	double inside_bytes = 0;
	double all_bytes = 0;

	for (guint i = 0; i < fitter->clues->len; i++) {
		const Clue *clue = &g_array_index(fitter->clues, Clue, i);
		guint line = line_beside(fitter, anchor, clue->location);

		all_bytes += line ? clue->size_bytes : 0;
		inside_bytes += first_line <= line && line <= last_line ? clue->size_bytes : 0;
	}
	return all_bytes > 0 ? inside_bytes / all_bytes : 0;
}

static int compare_first(const void *left, const void *right)
{
	guint a = *(const guint *)left;
	guint b = *(const guint *)right;

	return COMPARE(a, b);
}

/* Any range of lines with most of the loop's code holds this one. */
static guint find_median_line(const Fitter *fitter, gint anchor)
{
	typedef struct {
		guint line;
		guint size_bytes;
	} Weight;
	g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(Weight));
	gint64 left_bytes = 0;

	for (guint i = 0; i < fitter->clues->len; i++) {
		const Clue *clue = &g_array_index(fitter->clues, Clue, i);
		Weight weight = { line_beside(fitter, anchor, clue->location), clue->size_bytes };

		if (weight.line) {
			g_array_append_val(weights, weight);
			left_bytes += weight.size_bytes;
		}
	}
	g_array_sort(weights, compare_first);
	for (guint i = 0; i < weights->len; i++) {
		left_bytes -= 2 * (gint64)g_array_index(weights, Weight, i).size_bytes;
		if (left_bytes < 0)
			return g_array_index(weights, Weight, i).line;
	}
	return 0;
}

/* A lambda or an OpenMP region stands inside loops that are not its own. */
static bool is_foreign(const Fitter *fitter, const Match *match)
{
	const Function *function = fitter->function;
	const Location *own = location_at(fitter, match->anchor);

	for (const Location *call = location_at(fitter, own->caller); call;
	     call = location_at(fitter, call->caller))
		if (call->file == own->file && call->function != own->function &&
		    call->line > match->loop->line && source_loop_holds(match->loop, call->line))
			return true;
	return match->loop->line < function->line && function->line <= match->loop->last_line &&
	       !source_loop_steers(match->loop, function->line) &&
	       g_strcmp0(function->file, function_string(function, own->file)) == 0;
}

static Match with_loop(const Fitter *fitter, Match match, const SourceLoop *loop)
{
	match.loop = loop;
	if (loop && is_foreign(fitter, &match))
		match.loop = NULL;
	return match;
}

static Match find_parent(const Fitter *fitter, Match match)
{
	return with_loop(fitter, match, outline_get(match.outline, match.loop->parent));
}

/* Whether the loop around the one being fitted is this source loop, or lies inside it. */
static bool is_taken(const Fitter *fitter, const Match *match)
{
	const Function *function = fitter->function;
	gint outer = function_loop(function, fitter->index)->parent;

	for (guint depth = 0; outer != NO_INDEX && depth < MAX_NEST_DEPTH; depth++) {
		const Loop *loop = function_loop(function, outer);

		if (source_loop_holds(match->loop,
				      line_beside(fitter, match->anchor, loop->statement)))
			return true;
		outer = loop->parent;
	}
	return false;
}

static bool is_free(const Fitter *fitter, const Match *match)
{
	return match->loop && !is_taken(fitter, match);
}

/* The innermost source loop around a line that holds most of the loop's code. */
static Match find_around(const Fitter *fitter, Match match, guint line)
{
	match = with_loop(fitter, match, outline_find(match.outline, line));
	while (match.loop && find_share(fitter, match.anchor, match.loop->first_line,
					match.loop->last_line) <= 0.5)
		match = find_parent(fitter, match);
	return match;
}

static Match match_in_frame(const Fitter *fitter, gint anchor)
{
	const Location *own = location_at(fitter, anchor);
	const char *path = function_string(fitter->function, own->file);
	const StatementEvidence *evidence = fitter->evidence;
	Match match = { anchor, path ? evidence->find_outline(evidence->context, path) : NULL,
			NULL };

	if (!match.outline)
		return match;
	match = find_around(fitter, match, own->line);
	if (is_free(fitter, &match))
		return match;
	/* An instruction with no line of its own has that of the code before it. */
	Match by_code = find_around(fitter, match, find_median_line(fitter, anchor));

	return is_free(fitter, &by_code) || !match.loop ? by_code : match;
}

/* Whether code of the loop's own, in this role or a better one, is on lines that pass a test. */
static bool has_own_code(const Fitter *fitter, const Match *match, Role least,
			 bool (*test)(const SourceLoop *, guint))
{
	for (guint i = 0; i < fitter->clues->len; i++) {
		const Clue *clue = &g_array_index(fitter->clues, Clue, i);

		if (clue->role >= least &&
		    test(match->loop, line_beside(fitter, match->anchor, clue->location)))
			return true;
	}
	return false;
}

static bool has_inner_loop(const Fitter *fitter, const Match *match,
			   bool (*test)(const SourceLoop *, guint))
{
	guint end = MIN(fitter->loop_ends[fitter->index], fitter->index + MAX_NEST_DEPTH);

	for (guint i = fitter->index + 1; i < end; i++) {
		gint statement = function_loop(fitter->function, i)->statement;

		if (test(match->loop, line_beside(fitter, match->anchor, statement)))
			return true;
	}
	return false;
}

static bool is_in_body(const SourceLoop *loop, guint line)
{
	return source_loop_holds(loop, line) && !source_loop_steers(loop, line);
}

/* Whether the loops inside this one each lie on a single line of the source loop's body, while this
 * one has branches on other lines of it. They are a macro's, then. */
static bool holds_only_macros(const Fitter *fitter, const Match *match)
{
	guint end = MIN(fitter->loop_ends[fitter->index], fitter->index + MAX_NEST_DEPTH);
	guint line = 0;

	for (guint i = fitter->index + 1; i < end; i++) {
		const Loop *inner = function_loop(fitter->function, i);

		line = line_beside(fitter, match->anchor, inner->statement);
		if (inner->first_line != inner->last_line || !is_in_body(match->loop, line))
			return false;
	}
	for (guint i = 0; i < fitter->clues->len; i++) {
		const Clue *clue = &g_array_index(fitter->clues, Clue, i);
		guint own = line_beside(fitter, match->anchor, clue->location);

		if (clue->role >= ROLE_EXIT && own != line && is_in_body(match->loop, own))
			return true;
	}
	return false;
}

/* Whether the source loop is better given to a loop inside this one. */
static bool belongs_further_in(const Fitter *fitter, const Match *match)
{
	if (has_inner_loop(fitter, match, source_loop_steers))
		return true;
	return has_inner_loop(fitter, match, source_loop_holds) &&
	       !has_own_code(fitter, match, ROLE_LATCH, source_loop_steers) &&
	       !holds_only_macros(fitter, match);
}

/* A loop with no code on its own lines looks like the one inside it. */
static Match widen(const Fitter *fitter, Match match)
{
	if (source_loop_is_directed(match.loop))
		return match;
	Match outer = find_parent(fitter, match);

	if (outer.loop && (is_free(fitter, &outer) || source_loop_is_directed(outer.loop)) &&
	    belongs_further_in(fitter, &match))
		return outer;
	/* Unroll-and-jam leaves two ways back in the outer loop, and one may be the inner's guard.
	 */
	if (outer.loop && has_inner_loop(fitter, &match, source_loop_holds) &&
	    has_own_code(fitter, &outer, ROLE_EXIT, source_loop_steers))
		return outer;
	/* OpenMP may have collapsed any number of them. */
	while (is_free(fitter, &outer) && !source_loop_is_directed(outer.loop))
		outer = find_parent(fitter, outer);
	return is_free(fitter, &outer) ? outer : match;
}

/* Whether the loop around this one asks OpenMP for its next chunk of iterations. */
static bool is_in_dispatcher(const Fitter *fitter)
{
	const Function *function = fitter->function;
	gint parent = function_loop(function, fitter->index)->parent;

	for (guint i = 0; i < function->callees->len; i++) {
		const Mark *call = &g_array_index(function->callees, Mark, i);
		const char *name = function_string(function, (gint)call->index);
		bool is_openmp = g_str_has_prefix(name, "GOMP_loop") ||
				 g_str_has_prefix(name, "__kmpc_dispatch");

		if (is_openmp && strstr(name, "_next") &&
		    function_block_at(function, call->address)->loop == parent)
			return true;
	}
	return false;
}

/* One source loop can become two, one inside the other: OpenMP's chunks, or two ways back. */
static bool is_second_copy(const Fitter *fitter, const Match *match)
{
	guint line = location_at(fitter, match->anchor)->line;

	if (has_own_code(fitter, match, ROLE_BRANCH, source_loop_steers))
		return true;
	if (source_loop_is_directed(match->loop) &&
	    (!outline_has_array_syntax(match->outline) || is_in_dispatcher(fitter)))
		return true;
	return find_share(fitter, match->anchor, line, line) < ONE_LINE_SHARE;
}

/* An inlined iterator may have all of a loop's branches, and most of its code. */
static Match find_iterating_caller(const Fitter *fitter, gint anchor)
{
	while ((anchor = frame_of(fitter->function, anchor)) != NO_INDEX) {
		Match match = match_in_frame(fitter, anchor);

		if (is_free(fitter, &match) &&
		    has_own_code(fitter, &match, ROLE_BODY, is_in_body) &&
		    has_own_code(fitter, &match, ROLE_BODY, source_loop_steers))
			return match;
	}
	return (Match){ 0 };
}

static Match find_match(const Fitter *fitter, gint statement)
{
	Match first = match_in_frame(fitter, statement);
	Match match = find_iterating_caller(fitter, statement);

	if (!match.loop)
		match = first;
	/* A loop's whole body may be one inlined call. */
	while (match.outline && !match.loop && frame_of(fitter->function, match.anchor) != NO_INDEX)
		match = match_in_frame(fitter, frame_of(fitter->function, match.anchor));
	if (is_free(fitter, &match))
		return widen(fitter, match);
	if (match.loop && is_second_copy(fitter, &match))
		return match;
	first.loop = NULL;
	return first;
}

/* A loop that the source does not spell out comes of a tail call or of computed gotos, and has no
 * test that marks its start. Its first branch is the nearest thing to one. */
static void start_at_first_branch(const Fitter *fitter, const Loop *loop)
{
	const Function *function = fitter->function;
	const Location *own = location_at(fitter, loop->statement);
	guint first = own->line;

	if (own->caller != NO_INDEX || loop->parent != NO_INDEX || loop->last_line == own->line)
		return;
	for (guint i = 0; i < fitter->clues->len; i++) {
		const Clue *clue = &g_array_index(fitter->clues, Clue, i);
		guint line = line_beside(fitter, loop->statement, clue->location);

		if (clue->role >= ROLE_BRANCH && line > function->line)
			first = MIN(first, line);
	}
	loop_move_to_line(fitter->function, fitter->index, loop->statement, first);
}

bool statements_fit_source(Function *function, const GPtrArray *clues,
			   const StatementEvidence *evidence)
{
	g_autofree guint32 *loop_ends = function_find_loop_ends(function);
	bool has_source = false;

	for (guint i = 0; i < function->loops->len; i++) {
		Fitter fitter = { function, evidence, i, g_ptr_array_index(clues, i), loop_ends };
		Loop *loop = &g_array_index(function->loops, Loop, i);

		if (loop->statement == NO_INDEX)
			continue;
		Match match = find_match(&fitter, loop->statement);

		has_source |= match.outline != NULL;
		if (match.loop) {
			loop_move_to_line(function, i, match.anchor, match.loop->line);
			loop->last_line = match.loop->last_line;
		} else if (match.outline) {
			start_at_first_branch(&fitter, loop);
		}
	}
	return has_source;
}
