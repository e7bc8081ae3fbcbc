#include "cli/view/advice/short_runs.h"

#include "analyze/advice/advice.h"
#include "cli/view/analysis.h"

/* Of the inner loop's time for an instruction, over the outer one's. */
#define MOST_RATIO (2 * FEW_TRIPS)

static bool is_nop(const Instruction *instruction)
{
	return instruction->info.mnemonic == ZYDIS_MNEMONIC_NOP;
}

/* A miss or a slow result could take as long as a long run does. */
static bool is_quick(const Instruction *instruction)
{
	InstructionClass class = instruction_classify(instruction);

	return !class.is_simd && class.work != WORK_DIV_SQRT &&
	       class.bytes_loaded + class.bytes_stored == 0;
}

static bool follows_a_choice(const Function *code, guint target)
{
	for (guint i = 0; i < code->blocks->len; i++) {
		const Block *block = function_block(code, i);

		for (guint j = 0; block->successor_count > 1 && j < block->successor_count; j++)
			if (function_successor(code, block, j) == target)
				return true;
	}
	return false;
}

/* The mean weight of a loop's own instructions, or only of the quick ones. The first after a choice
 * is not among those: it takes the cost of a mispredicted branch. */
static double mean_weight(const LoopView *loop, bool only_quick)
{
	const Function *code = loop->function->code;
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	guint64 weight = 0;
	guint count = 0;

	for (guint i = 0; i < code->blocks->len; i++) {
		if (function_view_loop_of(loop->function, function_block(code, i)) != loop)
			continue;
		g_array_set_size(instructions, 0);
		instruction_decode_block(code, function_block(code, i), instructions);
		for (guint j = only_quick && follows_a_choice(code, i); j < instructions->len;
		     j++) {
			const Instruction *instruction =
				&g_array_index(instructions, Instruction, j);

			if (only_quick && !is_quick(instruction))
				continue;
			weight += function_view_time_of(loop->function, instruction).weight;
			count += !is_nop(instruction);
		}
	}
	return (double)weight / MAX(count, 1);
}

bool short_runs_seen_in(const LoopView *loop)
{
	const LoopView *outer = loop->parent;

	/* The outer loop's time tells of this one only if it holds and calls little else. */
	return outer && outer->self.samples >= LEAST_SAMPLES &&
	       outer->self.weight + loop->self.weight > outer->total.weight / 10 * 9 &&
	       mean_weight(loop, false) < MOST_RATIO * mean_weight(outer, true);
}
