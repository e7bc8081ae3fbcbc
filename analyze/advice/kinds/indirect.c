/* A loop that waits for addresses which the hardware cannot foresee. */
#include "analyze/advice/access.h"
#include "analyze/advice/case.h"
#include "analyze/advice/cycles.h"
#include "analyze/effects.h"
#include "analyze/model/registers.h"

/* How far back an address is followed. */
#define MAX_DEPTH 6

/* A state is no item, so there is no order of visits to keep it in; nor can what it chooses be
 * fetched ahead. */
static bool follows_state(const Body *body, const Value *value, guint depth)
{
	if (access_is_state(body, value))
		return true;
	for (guint i = 0; depth < MAX_DEPTH && i < value->input_count; i++)
		if ((depth || value->inputs[i].is_address) &&
		    follows_state(body, &body->values[value->inputs[i].producer], depth + 1))
			return true;
	return false;
}

/* Sets the what-if in which no load waits for the one before. Gives the load of the longest
 * recurrence, if that is such a chain. */
static const Value *break_chains(Case *loop)
{
	const Value *critical = NULL;

	BODY_FOR_EACH (link, &loop->body) {
		if (link->cycle == CYCLE_NONE || access_pattern(&loop->body, link) != PATTERN_CHASE)
			continue;
		BODY_FOR_EACH (value, &loop->body)
			if (value->component == link->component)
				case_scale(loop, value)->latency = 0;
		if (link->is_critical && !critical)
			critical = link;
	}
	return critical;
}

static bool block_stores(const Function *function, const Block *block)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));

	instruction_decode_block(function, block, instructions);
	for (guint i = 0; i < instructions->len; i++) {
		const Instruction *instruction = &g_array_index(instructions, Instruction, i);
		const ZydisDecodedOperand *target = instruction->operands;

		if (instruction->info.operand_count_visible &&
		    operand_touches_memory(instruction, target) &&
		    target->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    !function_has_slot_at(function, target))
			return true;
	}
	return false;
}

/* A walk can end only where its chain does. A search has another way out, for what it finds, and
 * stores nothing on the way. */
static bool is_search(const Case *loop)
{
	const Function *function = loop->facts->function;
	guint links = 0;
	guint exits = 0;

	BODY_FOR_EACH (value, &loop->body)
		links += value->cycle != CYCLE_NONE &&
			 access_pattern(&loop->body, value) == PATTERN_CHASE;
	for (guint i = 0; i < function->blocks->len; i++) {
		const Block *block = function_block(function, i);

		if (!function_loop_holds_block(function, loop->facts->loop, i))
			continue;
		if (block_stores(function, block))
			return false;
		exits += case_block_can_leave(loop, block) &&
			 !function_block_is_check(function, block);
	}
	return exits > MAX(links, 1);
}

static bool counts(const Body *body, const Value *compare)
{
	bool has_counter = compare->cycle == CYCLE_COUNTER;

	for (guint i = 0; i < compare->input_count; i++)
		has_counter |= !compare->inputs[i].is_address &&
			       body->values[compare->inputs[i].producer].cycle == CYCLE_COUNTER;
	return has_counter;
}

/* A loop that ends on a count knows its next items; one that ends on what it reads may have none.
 */
static bool knows_next_items(const Case *loop)
{
	bool ends_on_count = false;

	BODY_FOR_EACH (value, &loop->body) {
		if (!value_is_conditional_branch(value) || !case_can_leave(loop, value) ||
		    function_block_is_check(loop->facts->function, case_block_of(loop, value)))
			continue;
		for (guint i = 0; i < value->input_count; i++)
			ends_on_count |=
				counts(&loop->body, &loop->body.values[value->inputs[i].producer]);
	}
	return ends_on_count;
}

/* Whether a load reads a byte that tells how far its own pointer moves on. */
static bool reads_length(const Body *body, const Value *load)
{
	const Input *input = NULL;

	BODY_FOR_EACH (value, body)
		if (load->access->size_bytes == 1 && value->component == load->component &&
		    (value->op == OP_ADD ||
		     value->instruction->info.mnemonic == ZYDIS_MNEMONIC_LEA) &&
		    cycles_count_inputs(body, value, &input) > 1)
			return true;
	return false;
}

/* Whether a value comes, within so many steps, from halving something that the loop carries. */
static bool follows_halving(const Body *body, const Value *value, guint steps)
{
	const Instruction *instruction = value->instruction;
	ZydisMnemonic mnemonic = instruction->info.mnemonic;

	if ((mnemonic == ZYDIS_MNEMONIC_SHR || mnemonic == ZYDIS_MNEMONIC_SAR) &&
	    instruction->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	    instruction->operands[1].imm.value.u == 1 && value->cycle == CYCLE_RECURRENCE)
		return true;
	for (guint i = 0; steps && i < value->input_count; i++)
		if (follows_halving(body, &body->values[value->inputs[i].producer], steps - 1))
			return true;
	return false;
}

/* A heap's sift halves its index too, but it also stores. */
static bool is_binary_search(const Body *body, const Value *load)
{
	const guint most_steps = 4;

	BODY_FOR_EACH (value, body)
		if (value_moves(value) && value->access->stores)
			return false;
	return follows_halving(body, load, most_steps);
}

/* Samples gather on a chain's load wherever its items lie, and the core overlaps short chains by
 * itself. So it takes a count, of cycles or of long runs, to tell what an array would gain. */
static bool is_measured(const Case *loop)
{
	return loop->least_gap > 0 || loop->facts->trips >= FEW_TRIPS;
}

static void advise_on_chain(Case *loop, const Value *load, double gain)
{
	gain = is_measured(loop) ? gain : 0;
	if (reads_length(&loop->body, load))
		case_advise(loop, gain, load->instruction->address,
			    "The byte that is read at %s tells where the next item begins, so each "
			    "item waits for the last. Decode several streams in one loop, or keep "
			    "the lengths apart from the data.",
			    value_place(loop, load).text);
	else if (case_is_in_header(loop, "stl_tree.h") || case_is_in_header(loop, "__tree"))
		case_advise(loop, gain, load->instruction->address,
			    "The search at %s goes down the tree of a std::map or std::set, one "
			    "node at a time. Use a hash table if the order does not matter, or "
			    "else a sorted vector or a B-tree.",
			    value_place(loop, load).text);
	else if (case_is_in_header(loop, "search.rs"))
		case_advise(
			loop, gain, load->instruction->address,
			"The search at %s goes down the tree of a BTreeMap or BTreeSet, one node "
			"at a time. Use a HashMap if the order does not matter, or else sort the "
			"keys first and visit them in order.",
			value_place(loop, load).text);
	else if (is_search(loop))
		/* Most searches in a hash table end at their first item, and have no chain to
		 * break. */
		case_advise(
			loop, loop->facts->trips > 0 ? gain : 0, load->instruction->address,
			"The search at %s follows a chain, and waits for each item that it looks "
			"at. If it takes many steps, make them fewer, as with a larger hash table "
			"or a wider tree; "
			"if few, keep the keys or their hashes in the table itself.",
			value_place(loop, load).text);
	else
		case_advise(loop, gain, load->instruction->address,
			    "The load at %s follows a chain of pointers or indexes, so each step "
			    "waits for the last. Keep the items in an array, in the order of their "
			    "visits, or walk several chains at once.",
			    value_place(loop, load).text);
}

/* Whether its address is a pointer from a list, plus an index that the loop leaves alone. */
static bool goes_down_column(const Case *loop, const Value *access)
{
	const ZydisDecodedOperandMem *memory =
		&access->instruction->operands[access->access->operand].mem;
	const Input *row = NULL;

	for (guint i = 0; i < access->input_count; i++) {
		if (!access->inputs[i].is_address)
			continue;
		if (row)
			return false;
		row = &access->inputs[i];
	}
	if (!row || memory->base == ZYDIS_REGISTER_NONE || memory->index == ZYDIS_REGISTER_NONE)
		return false;
	const Value *load = &loop->body.values[row->producer];
	/* Unscaled, an array of bytes and an index into it would look the same. */
	bool is_pointer = memory->scale > 1 ? row->reg == registers_renamed(memory->base)
					    : access->access->size_bytes > 1;

	return is_pointer && case_is_nested(loop) && load->op == OP_MOVE && load->access &&
	       load->access->size_bytes == sizeof(guint64) && value_moves(load) &&
	       load->stream->kind == STEP_CONSTANT;
}

static void advise_on_jumps(Case *loop, const Value *access)
{
	bool is_foreseen = knows_next_items(loop) && !follows_state(&loop->body, access, 0);
	const char *change =
		is_foreseen ? "what is used together side by side, make the data smaller, or "
			      "prefetch some iterations ahead"
			    : "what is used together side by side, or make the data smaller";

	/* Samples gather on such an access in L1 too. Only its author knows the data's size. */
	if (loop->gap <= 0 && loop->limit != LIMIT_MEMORY) {
		double share = access_share(&loop->body, PATTERN_INDIRECT);

		if (is_foreseen && loop->is_in_doubt && share >= LEAST_SHARE_IN_DOUBT)
			case_advise(loop, 0, access->instruction->address,
				    "Accesses that jump about in memory, as at %s, have %.0f%% of "
				    "the loop's time. If they range over more than the cache "
				    "holds, put %s.",
				    value_place(loop, access).text, 100 * share, change);
	} else if (loop->limit == LIMIT_MEMORY || loop->limit == LIMIT_UNEXPLAINED) {
		double gain = case_waiting_gain(loop);

		if (goes_down_column(loop, access))
			case_advise(
				loop, gain, access->instruction->address,
				"The access at %s seems to take one element from each row of a "
				"table. Interchange the loops so that the inner one runs along a "
				"row, or transpose the table.",
				value_place(loop, access).text);
		else
			case_advise(loop, gain, access->instruction->address,
				    "The access at %s jumps about in memory. Put %s.",
				    value_place(loop, access).text, change);
	}
}

void advise_indirect(Case *loop)
{
	const Value *link = loop->facts->samples >= LEAST_SAMPLES ? break_chains(loop) : NULL;
	Pattern pattern =
		loop->culprit ? access_pattern(&loop->body, loop->culprit) : PATTERN_FIXED;

	if (loop->limit == LIMIT_MEMORY && pattern >= PATTERN_INDIRECT &&
	    is_binary_search(&loop->body, loop->culprit)) {
		case_advise(
			loop, case_waiting_gain(loop), loop->culprit->instruction->address,
			"The binary search at %s waits for memory step by step. Narrow the range "
			"first with a small table by the key's leading digits, or lay the keys "
			"out as a B-tree or in breadth-first order.",
			value_place(loop, loop->culprit).text);
	} else if (link && loop->limit == LIMIT_RECURRENCE) {
		/* The chain sets the pace even in L1, but not every chain can be broken. */
		loop->basis = GAIN_GUESSED;
		advise_on_chain(loop, link, case_gain(loop));
	} else if (pattern == PATTERN_CHASE &&
		   (loop->limit == LIMIT_MEMORY ||
		    (loop->is_in_doubt && loop->limit != LIMIT_RECURRENCE))) {
		advise_on_chain(loop, loop->culprit, case_waiting_gain(loop));
	} else if (pattern == PATTERN_INDIRECT) {
		advise_on_jumps(loop, loop->culprit);
	}
}
