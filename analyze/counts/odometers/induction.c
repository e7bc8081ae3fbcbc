#include "analyze/counts/odometers/induction.h"

#include "analyze/counts/doors.h"
#include "analyze/counts/routes.h"

#define MAX_GUARDS 24

/* Only the first few are read, so those that a sample may not show come last. The stack pointer
 * only seems to be one, where callees pop their arguments, as V8's do. */
static void find_counters(const Dataflow *dataflow, guint loop, GArray *counters)
{
	guint header = function_loop(dataflow->code, loop)->header;
	guint shown_count = 0;

	for (guint cell = 0; cell < machine_cell_count(dataflow->machine); cell++) {
		Counter counter = { .cell = cell, .symbol = symbol_make(header, 0, cell) };
		Value before = value_of_symbol(counter.symbol);

		if (!(dataflow->blocks[header].back.varying & cell_bit(cell)) || cell == CELL_RSP ||
		    machine_is_global(dataflow->machine, cell) ||
		    !dataflow_find_arriving(dataflow, loop, cell, true, &counter.step) ||
		    !value_add(&counter.step, &before, -1) ||
		    !dataflow_is_invariant(dataflow, &counter.step, (gint)loop) ||
		    (value_is_constant(&counter.step) && (guint32)counter.step.sum.constant == 0))
			continue;
		counter.has_start =
			dataflow_find_arriving(dataflow, loop, cell, false, &counter.start);
		g_array_insert_val(counters,
				   machine_is_vector(dataflow->machine, cell) ? counters->len
									      : shown_count++,
				   counter);
	}
}

/* Splits a value into what it is in the loop's first iteration, and what each one adds. */
static bool split_by_iteration(const Dataflow *dataflow, guint loop, const GArray *counters,
			       const Value *value, Value *first, Value *step)
{
	*first = *value;
	*step = (Value){ .narrow = value->narrow };
	for (guint i = 0; i < counters->len; i++) {
		const Counter *counter = &g_array_index(counters, Counter, i);
		Value now = value_of_symbol(counter->symbol);
		guint64 factor = value_factor(value, counter->symbol);

		if (factor && !(counter->has_start && value_add(first, &now, -factor) &&
				value_add(first, &counter->start, factor) &&
				value_add(step, &counter->step, factor)))
			return false;
	}
	first->narrow |= step->narrow;
	return dataflow_is_invariant(dataflow, first, (gint)loop);
}

/* Whether a way leads from the block out of the loop, bar error exits. */
static bool leaves_loop(const Dataflow *dataflow, guint loop, guint index)
{
	const Block *block = function_block(dataflow->code, index);

	for (guint i = 0; i < block->successor_count; i++) {
		guint to = function_successor(dataflow->code, block, i);

		if (!function_loop_holds_block(dataflow->code, loop, to) &&
		    !dataflow_is_error_exit(dataflow, index, to))
			return true;
	}
	return block->flags & BLOCK_TAIL_CALLS;
}

static bool runs_once_each_iteration(const Dataflow *dataflow, guint loop, guint block)
{
	const Graph *predecessors = dataflow->predecessors;
	guint header = function_loop(dataflow->code, loop)->header;

	for (guint i = predecessors->first[header]; i < predecessors->first[header + 1]; i++)
		if (function_loop_holds_block(dataflow->code, loop, predecessors->targets[i]) &&
		    !dataflow_dominates(dataflow, block, predecessors->targets[i]))
			return false;
	return function_block(dataflow->code, block)->loop == (gint)loop;
}

typedef struct {
	Condition goes_on; /* 0 unless it compares the loop's counters with a bound. */
	Value first_gap;
	Value gap_step;
} ExitTest;

static ExitTest read_exit(const Dataflow *dataflow, guint loop, const GArray *counters, guint block)
{
	const BlockFlow *flow = &dataflow->blocks[block];
	Value gap = flow->end.flags.left;
	ExitTest test = { 0 };

	if (flow->reached && flow->taken != NO_INDEX &&
	    function_block(dataflow->code, block)->loop == (gint)loop &&
	    value_add(&gap, &flow->end.flags.right, -1) &&
	    split_by_iteration(dataflow, loop, counters, &gap, &test.first_gap, &test.gap_step))
		test.goes_on = condition_of_jump(
			flow->last, &flow->end.flags,
			function_loop_holds_block(dataflow->code, loop, (guint)flow->taken));
	return test;
}

static bool are_opposite(Value a, const Value *b)
{
	return value_add(&a, b, 1) && value_is_constant(&a) && (guint32)a.sum.constant == 0;
}

/* Of whole numbers, `a <= b` says that `a - 1 < b`. */
static ExitTest make_strict(ExitTest test)
{
	bool is_less = test.goes_on & CONDITION_LESS;

	if (!(test.goes_on & CONDITION_EQUAL) || test.goes_on == CONDITION_EQUAL)
		return test;
	test.goes_on &= ~CONDITION_EQUAL;
	test.first_gap.sum.constant += is_less ? -1 : 1;
	return test;
}

static bool are_one_test(ExitTest a, ExitTest b)
{
	a = make_strict(a);
	b = make_strict(b);
	if (a.goes_on == b.goes_on && value_equals(&a.first_gap, &b.first_gap) &&
	    value_equals(&a.gap_step, &b.gap_step))
		return true;
	return a.goes_on == condition_mirror(b.goes_on) &&
	       are_opposite(a.first_gap, &b.first_gap) && are_opposite(a.gap_step, &b.gap_step);
}

/* A compiler may copy the test to the end of each way through an iteration. */
static void find_bound(const Dataflow *dataflow, guint loop, Induction *induction)
{
	const Function *code = dataflow->code;
	g_autofree bool *is_exit = g_new0(bool, code->blocks->len);
	ExitTest first = { 0 };

	for (guint i = 0; i < code->blocks->len; i++) {
		is_exit[i] = function_loop_holds_block(dataflow->code, loop, i) &&
			     leaves_loop(dataflow, loop, i);
		if (!is_exit[i])
			continue;

		ExitTest test = read_exit(dataflow, loop, induction->counters, i);
		if (!test.goes_on || (first.goes_on && !are_one_test(first, test)))
			return;
		first = test;
	}
	if (routes_can_avoid(code, (gint)loop, is_exit))
		return;
	induction->goes_on = first.goes_on;
	induction->first_gap = first.first_gap;
	induction->gap_step = first.gap_step;
}

bool induction_find_motion(guint32 symbol, Value *first, guint64 *step, const void *induction)
{
	const GArray *counters = ((const Induction *)induction)->counters;

	for (guint i = 0; i < counters->len; i++) {
		const Counter *counter = &g_array_index(counters, Counter, i);

		if (counter->symbol != symbol || !counter->has_start ||
		    !value_is_constant(&counter->step))
			continue;
		*first = counter->start;
		first->narrow |= counter->step.narrow;
		*step = counter->step.sum.constant;
		return true;
	}
	return false;
}

/* Whether all that changes it from one iteration of the loop to the next is the loop's counters. */
static bool follows_counters(const Dataflow *dataflow, guint loop, const Induction *induction,
			     const Value *value)
{
	for (guint i = 0; i < AFFINE_MAX_TERMS && value->sum.symbols[i]; i++) {
		guint32 symbol = value->sum.symbols[i];
		const Derivation *derivation = machine_derivation(dataflow->machine, symbol);
		Value alone = value_of_symbol(symbol);

		if (derivation ? !follows_counters(dataflow, loop, induction, &derivation->input)
			       : !dataflow_is_invariant(dataflow, &alone, (gint)loop) &&
					 !induction_find_motion(symbol, &alone, &(guint64){ 0 },
								induction))
			return false;
	}
	return true;
}

/* A run that began where the last one ended has another bound, if it has one at all. */
static bool may_resume(guint outer_header, const Induction *outer, const Induction *inner)
{
	for (guint i = 0; !inner->goes_on && outer->counters->len == 0 && i < inner->counters->len;
	     i++) {
		const Counter *counter = &g_array_index(inner->counters, Counter, i);

		if (counter->has_start &&
		    value_factor(&counter->start, symbol_make(outer_header, 0, counter->cell)))
			return true;
	}
	return false;
}

/* Puts that counter first. */
static bool find_carried(const Dataflow *dataflow, guint outer_loop, const Induction *outer,
			 GArray *counters)
{
	for (guint i = 0; outer->counters->len > 0 && i < counters->len; i++) {
		Counter counter = g_array_index(counters, Counter, i);

		if (!counter.has_start || !value_is_constant(&counter.step) ||
		    follows_counters(dataflow, outer_loop, outer, &counter.start))
			continue;
		g_array_index(counters, Counter, i) = g_array_index(counters, Counter, 0);
		g_array_index(counters, Counter, 0) = counter;
		return true;
	}
	return false;
}

static bool can_foresee(const Dataflow *dataflow, gint loop, const Induction *induction,
			const Comparison *flags, Guard *guard)
{
	guard->left = flags->left;
	guard->right = flags->right;
	if (dataflow_is_invariant(dataflow, &flags->left, loop) &&
	    dataflow_is_invariant(dataflow, &flags->right, loop))
		return true;
	guard->moves = true;
	return induction->goes_on &&
	       split_by_iteration(dataflow, (guint)loop, induction->counters, &flags->left,
				  &guard->left, &guard->left_step) &&
	       split_by_iteration(dataflow, (guint)loop, induction->counters, &flags->right,
				  &guard->right, &guard->right_step);
}

/* But for the edges that close a loop there. */
static bool is_only_way_in(const Dataflow *dataflow, guint from, guint to)
{
	const Graph *predecessors = dataflow->predecessors;

	for (guint i = predecessors->first[to]; i < predecessors->first[to + 1]; i++) {
		guint other = predecessors->targets[i];

		if (other != from && dataflow->blocks[other].reached &&
		    !dataflow_dominates(dataflow, to, other))
			return false;
	}
	return !dataflow_dominates(dataflow, to, from);
}

static void find_guard(const Dataflow *dataflow, guint index, Induction *inductions)
{
	const Function *code = dataflow->code;
	const Block *block = function_block(code, index);
	const BlockFlow *flow = &dataflow->blocks[index];
	Induction *induction =
		&inductions[block->loop == NO_INDEX ? code->loops->len : (guint)block->loop];

	if (flow->taken == NO_INDEX || block->successor_count != 2 ||
	    induction->guards->len == MAX_GUARDS)
		return;

	Guard guard = { .block = index,
			.taken = (guint)flow->taken,
			.not_taken = function_successor(code, block,
							function_successor(code, block, 0) ==
								(guint)flow->taken),
			.condition = condition_of_jump(flow->last, &flow->end.flags, true) };
	bool stays =
		block->loop == NO_INDEX ||
		(function_loop_holds_block(dataflow->code, (guint)block->loop, guard.taken) &&
		 function_loop_holds_block(dataflow->code, (guint)block->loop, guard.not_taken));
	if (!guard.condition || !stays ||
	    !can_foresee(dataflow, block->loop, induction, &flow->end.flags, &guard))
		return;
	if (guard.moves && runs_once_each_iteration(dataflow, (guint)block->loop, index)) {
		guard.rules_taken = is_only_way_in(dataflow, index, guard.taken);
		guard.rules_not_taken = is_only_way_in(dataflow, index, guard.not_taken);
	}
	g_array_append_val(induction->guards, guard);
}

static void note_block(const Dataflow *dataflow, guint block, Induction *inductions)
{
	const Function *code = dataflow->code;
	const Run *end = &dataflow->blocks[block].end;
	CellSet written = end->written | (end->has_called ? 0xffff & ~CELLS_CALLEE_SAVED : 0);
	gint loop = function_block(code, block)->loop;

	for (;; loop = function_loop(code, (guint)loop)->parent) {
		Induction *induction =
			&inductions[loop == NO_INDEX ? code->loops->len : (guint)loop];

		induction->untouched &= ~written;
		induction->has_calls |= end->has_called;
		if (loop == NO_INDEX)
			return;
	}
}

/* `outer` may be NULL. Where nothing tells one run from the next, a register that goes on from one
 * to the next would count the time between them. */
static void find_stand_in(Dataflow *dataflow, guint loop, const Induction *outer,
			  Induction *induction)
{
	bool hides_runs = outer && outer->counters->len == 0 && outer->uneven.direction;

	if (induction->counters->len > 0)
		return;
	induction->chain = chain_find(dataflow, loop);
	if (induction->chain.size_bytes == 0)
		induction->uneven =
			uneven_find(dataflow, loop, hides_runs ? cell_bit(outer->uneven.cell) : 0);
}

Induction *induction_find_all(Dataflow *dataflow)
{
	const Function *code = dataflow->code;
	Induction *inductions = g_new0(Induction, code->loops->len + 1);

	for (guint i = 0; i <= code->loops->len; i++) {
		inductions[i].counters = g_array_new(FALSE, FALSE, sizeof(Counter));
		inductions[i].guards = g_array_new(FALSE, FALSE, sizeof(Guard));
		inductions[i].untouched = ~(CellSet)0;
	}
	for (guint i = 0; i < code->blocks->len; i++)
		if (dataflow->blocks[i].reached)
			note_block(dataflow, i, inductions);
	for (guint i = 0; i < code->loops->len; i++) {
		const Loop *loop = function_loop(code, i);

		if ((loop->irreducible && doors_find_side(code, i) == NO_INDEX) ||
		    !dataflow->blocks[loop->header].reached)
			continue;
		find_counters(dataflow, i, inductions[i].counters);
		find_bound(dataflow, i, &inductions[i]);

		/* A loop comes after the one around it, if it has one. */
		const Induction *outer = (guint)loop->parent < i ? &inductions[loop->parent] : NULL;
		find_stand_in(dataflow, i, outer, &inductions[i]);
		if (!outer)
			continue;
		inductions[i].is_triangular =
			inductions[i].goes_on &&
			!dataflow_is_invariant(dataflow, &inductions[i].first_gap, loop->parent) &&
			follows_counters(dataflow, (guint)loop->parent, outer,
					 &inductions[i].first_gap);
		inductions[i].resumes = may_resume(function_loop(code, (guint)loop->parent)->header,
						   outer, &inductions[i]);
		inductions[i].may_carry =
			find_carried(dataflow, (guint)loop->parent, outer, inductions[i].counters);
	}
	for (guint i = 0; i < code->blocks->len; i++)
		if (dataflow->blocks[i].reached)
			find_guard(dataflow, i, inductions);
	return inductions;
}

void induction_free_all(Induction *inductions, const Function *code)
{
	for (guint i = 0; i <= code->loops->len; i++) {
		g_array_unref(inductions[i].counters);
		g_array_unref(inductions[i].guards);
	}
	g_free(inductions);
}
