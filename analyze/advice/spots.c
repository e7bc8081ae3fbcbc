#include "analyze/advice/spots.h"

#include "analyze/advice/access.h"
#include "analyze/effects.h"

bool spots_is_slow_anyway(const Case *loop, const Value *value)
{
	return value->op == OP_DIVIDE || value->op == OP_ROOT ||
	       (value->is_critical && loop->bounds->greatest == BOUND_RECURRENCE &&
		access_pattern(&loop->body, value) < PATTERN_STRIDED);
}

static void add_to_spot(Spot *spot, ElfVaddr address, double share)
{
	spot->share += share;
	if (share > spot->hottest_share) {
		spot->hottest = address;
		spot->hottest_share = share;
	}
}

/* NULL for an instruction of another path. */
static const Value *find_value(const Case *loop, ElfVaddr address)
{
	BODY_FOR_EACH (value, &loop->body)
		if (value->instruction->address.value == address.value)
			return value;
	return NULL;
}

/* After a wrong guess, the first instruction of the right way waits for the front end. One that
 * could be slow by itself is no evidence. */
static bool shows_restart(const Case *loop, const Block *block)
{
	const Value *value = find_value(loop, block->address);
	Instruction first;

	if (value)
		return !(spots_is_slow_anyway(loop, value) && value->cost->latency > 1) &&
		       access_pattern(&loop->body, value) < PATTERN_STRIDED;
	return instruction_decode_at(&first, loop->facts->function, block->address) &&
	       model_cost(loop->model, &first).divider_cycles <= 0;
}

/* The time at the starts of the blocks that follow one, where they lie in the loop. `restarts`
 * holds the addresses whose time is taken. */
static double take_restarts(Case *loop, const Block *block, GHashTable *restarts)
{
	const Function *function = loop->facts->function;
	double share = 0;

	for (guint i = 0; i < block->successor_count; i++) {
		const Block *next =
			function_block(function, function_successor(function, block, i));

		if (next->loop == (gint)loop->facts->loop && shows_restart(loop, next) &&
		    g_hash_table_add(restarts, GSIZE_TO_POINTER(next->address.value)))
			share += facts_share_at(loop->facts, next->address);
	}
	return share;
}

static void find_restarts(Case *loop, GHashTable *restarts)
{
	const LoopFacts *facts = loop->facts;
	const Function *function = facts->function;
	Spot *spot = &loop->spots[SPOT_BRANCH];

	BODY_FOR_EACH (value, &loop->body)
		if (value_is_conditional_branch(value) && value->is_data &&
		    !case_can_leave(loop, value))
			add_to_spot(spot, value->instruction->address,
				    take_restarts(loop, case_block_of(loop, value), restarts));
	/* Inner loops that are too short to have much time, as in a sort, end when they please. */
	for (guint i = 0; spot->share > 0 && facts->enters_inner_loops && facts->own_share >= 0.5 &&
			  i < function->blocks->len;
	     i++) {
		const Block *inner = function_block(function, i);

		if (inner->successor_count == 2 && inner->loop != NO_INDEX &&
		    function_loop(function, (guint)inner->loop)->parent == (gint)facts->loop)
			spot->share += take_restarts(loop, inner, restarts);
	}
	spot->count = g_hash_table_size(restarts);
}

/* Off the hottest path, or from one run to the next, all that is known of an address is its form.
 */
static bool may_move(const Function *function, const Instruction *instruction)
{
	for (guint i = 0; i < instruction->info.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand_touches_memory(instruction, operand))
			return operand->mem.base != ZYDIS_REGISTER_RIP &&
			       !function_has_slot_at(function, operand);
	}
	return false;
}

/* SPOT_COUNT for work of no note. */
static SpotKind find_kind(const Case *loop, ElfVaddr address)
{
	const Value *value = find_value(loop, address);
	Instruction instruction;

	if (!instruction_decode_at(&instruction, loop->facts->function, address))
		return SPOT_COUNT;
	InstructionClass class = instruction_classify(&instruction);

	if (class.work == WORK_DIV_SQRT)
		return SPOT_DIVIDE;
	if (value && loop->body.repeats ? value_moves(value)
					: may_move(loop->facts->function, &instruction))
		return SPOT_MEMORY;
	return class.flop ? SPOT_FLOAT : SPOT_COUNT;
}

void spots_find(Case *loop)
{
	const LoopFacts *facts = loop->facts;
	g_autoptr(GHashTable) restarts = g_hash_table_new(NULL, NULL);

	find_restarts(loop, restarts);
	for (guint i = 0; i < facts->share_count; i++) {
		const InstructionShare *sampled = &facts->shares[i];
		SpotKind kind = find_kind(loop, sampled->address);

		if (kind != SPOT_COUNT &&
		    !g_hash_table_contains(restarts, GSIZE_TO_POINTER(sampled->address.value)))
			add_to_spot(&loop->spots[kind], sampled->address, sampled->share);
	}
}

bool spots_describe(const Case *loop, GString *text)
{
	static const char *const names[SPOT_COUNT] = {
		[SPOT_MEMORY] = "on loads and stores",
		[SPOT_BRANCH] = "just after branches that depend on data",
		[SPOT_DIVIDE] = "on divides and square roots",
		[SPOT_FLOAT] = "on floating-point arithmetic",
	};
	SpotKind order[SPOT_COUNT];
	guint count = 0;

	for (SpotKind kind = 0; kind < SPOT_COUNT; kind++) {
		guint place = count;

		if (loop->spots[kind].share < LEAST_SPOT_SHARE)
			continue;
		for (count++;
		     place && loop->spots[order[place - 1]].share < loop->spots[kind].share;
		     place--)
			order[place] = order[place - 1];
		order[place] = kind;
	}
	for (guint i = 0; i < count; i++) {
		const Spot *spot = &loop->spots[order[i]];

		g_string_append_printf(text, "%s%.0f%%%s %s (hottest at %s)",
				       !i	       ? ""
				       : i + 1 < count ? ", "
						       : " and ",
				       100 * MIN(spot->share, 1), i ? "" : " is", names[order[i]],
				       case_place(loop, spot->hottest).text);
	}
	return count > 0;
}
