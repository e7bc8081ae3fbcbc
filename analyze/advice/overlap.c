#include "analyze/advice/overlap.h"

#include "analyze/advice/register_set.h"

/* The part of the reorder buffer that reaches into later runs; the schedulers fill before it does.
 * Fitted to sums of 16 to 256 terms on Zen 5. */
#define USED_WINDOW 0.75

double overlap_count_runs(const Uarch *uarch, const Bounds *bounds, double trips, double spread)
{
	if (trips <= 0 || bounds->uops <= 0)
		return 1;
	/* Where lengths differ, most iterations are in the long runs. */
	if (spread > 0)
		trips += spread * spread / trips;
	return 1 + USED_WINDOW * uarch_window_uops(uarch) / (trips * bounds->uops);
}

/* The registers that the chain writes, and those of them that take it past the back edge. */
static void find_chain_registers(const Uarch *uarch, const PathAnalysis *path, RegisterSet *results,
				 RegisterSet *carried)
{
	const Prediction *prediction = path->prediction;
	g_autofree bool *is_link = g_new0(bool, path->code.count);
	RegisterSet written = 0;

	for (guint i = 0; i < prediction->chain_length; i++)
		is_link[prediction->chain[i].instruction] = true;
	*results = *carried = 0;
	for (guint i = 0; i < path->code.count; i++) {
		RegisterSet reads, writes;

		register_set_find(uarch, &path->code.instructions[i], &reads, &writes);
		if (is_link[i]) {
			*carried |= reads & ~written;
			*results |= writes;
		}
		written |= writes;
	}
	*carried &= *results;
}

/* What holds something of a run's results after a block, given what does before it. */
static RegisterSet pass_block(const Uarch *uarch, const Function *function, const Block *block,
			      RegisterSet results)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));

	instruction_decode_block(function, block, instructions);
	for (guint i = 0; i < instructions->len; i++) {
		RegisterSet reads, writes;

		register_set_find(uarch, &g_array_index(instructions, Instruction, i), &reads,
				  &writes);
		results = results & reads ? results | writes : results & ~writes;
	}
	return results;
}

/* Follows a run's results through the loop around it, to the start of the next run. */
static RegisterSet find_survivors(const Uarch *uarch, const LoopFacts *facts, RegisterSet results)
{
	const Function *function = facts->function;
	guint outer = (guint)function_loop(function, facts->loop)->parent;
	g_autofree RegisterSet *before = g_new0(RegisterSet, function->blocks->len);
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint));
	RegisterSet survivors = 0;

	for (guint i = 0; i < function->blocks->len; i++)
		if (function_block(function, i)->loop == (gint)facts->loop)
			g_array_append_val(pending, i);
	while (pending->len) {
		guint index = g_array_index(pending, guint, pending->len - 1);
		const Block *block = function_block(function, index);
		bool is_inside = function_loop_contains(function, facts->loop, block->loop);
		RegisterSet after =
			is_inside ? results : pass_block(uarch, function, block, before[index]);

		g_array_set_size(pending, pending->len - 1);
		for (guint i = 0; i < block->successor_count; i++) {
			guint next = function_successor(function, block, i);
			gint loop = function_block(function, next)->loop;

			if (function_loop_contains(function, facts->loop, loop)) {
				survivors |= is_inside ? 0 : after;
			} else if (function_loop_contains(function, outer, loop) &&
				   after & ~before[next]) {
				before[next] |= after;
				g_array_append_val(pending, next);
			}
		}
	}
	return survivors;
}

bool overlap_starts_afresh(const Uarch *uarch, const LoopFacts *facts)
{
	RegisterSet results, carried;

	if (function_loop(facts->function, facts->loop)->parent == NO_INDEX)
		return false;
	find_chain_registers(uarch, facts->path, &results, &carried);
	return carried && !(find_survivors(uarch, facts, results) & carried);
}
