#include "cli/view/samples/skid.h"

#include <math.h>

#include "analyze/flow/graph.h"
#include "analyze/flow/step.h"
#include "analyze/instruction.h"

/* Where blocks join, how likely each kind of instruction is to be the one that was waited for. */
#define ODDS_DIVIDE 300.0
#define ODDS_MEMORY 150.0
#define ODDS_ARITHMETIC 4.0
#define ODDS_BRANCH 1.0
/* A block with no sample may never have run. */
#define ODDS_UNSAMPLED 0.1

typedef struct {
	const Function *function;
	guint64 *block_samples;
	Graph *predecessors; /* Made when first needed. */
	GArray *starts;
	GArray *caused;
} Correction;

typedef struct {
	ElfVaddr address;
	double odds;
} Suspect;

static bool is_integer_divide(const Instruction *instruction)
{
	return instruction->info.mnemonic == ZYDIS_MNEMONIC_DIV ||
	       instruction->info.mnemonic == ZYDIS_MNEMONIC_IDIV;
}

static bool sets_up_dividend(const Instruction *instruction)
{
	ZydisMnemonic mnemonic = instruction->info.mnemonic;

	return mnemonic == ZYDIS_MNEMONIC_CQO || mnemonic == ZYDIS_MNEMONIC_CDQ ||
	       (mnemonic == ZYDIS_MNEMONIC_XOR &&
		instruction->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		instruction->operands[0].reg.value == ZYDIS_REGISTER_EDX);
}

static bool is_slow_itself(const Function *function, const ElfVaddr *starts, guint index)
{
	Instruction instruction;

	if (!instruction_decode_at(&instruction, function, starts[index]))
		return false;
	/* A repeated string instruction is interrupted part of the way through. */
	if (instruction.info.attributes &
	    (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
		return true;
	/* Zen fuses these two, and is interrupted between them. */
	return index > 0 && is_integer_divide(&instruction) &&
	       instruction_decode_at(&instruction, function, starts[index - 1]) &&
	       sets_up_dividend(&instruction);
}

static bool fuses_with_branch(const Instruction *instruction)
{
	switch (instruction->info.mnemonic) {
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_TEST:
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		return true;
	default:
		return false;
	}
}

static double odds_of(const Instruction *instruction)
{
	const char *name = ZydisMnemonicGetString(instruction->info.mnemonic);

	if (strstr(name, "div") || strstr(name, "sqrt"))
		return ODDS_DIVIDE;
	if (instruction->info.mnemonic == ZYDIS_MNEMONIC_NOP)
		return ODDS_BRANCH;
	for (guint i = 0; i < instruction->info.operand_count_visible; i++)
		if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    instruction->operands[i].mem.type != ZYDIS_MEMOP_TYPE_AGEN)
			return ODDS_MEMORY;
	return instruction->info.meta.branch_type || fuses_with_branch(instruction)
		       ? ODDS_BRANCH
		       : ODDS_ARITHMETIC;
}

/* The addresses of a block's instructions, up to `last`. Few of them
 * matter, so only their lengths are decoded. */
static const ElfVaddr *list_starts(Correction *correction, guint index, ElfVaddr last, guint *count)
{
	const Block *block = function_block(correction->function, index);
	ElfVaddr at = block->address;

	g_array_set_size(correction->starts, 0);
	for (Step step; !(block->flags & BLOCK_PADDING) && at.value <= last.value &&
			step_decode_in_block(&step, correction->function, block, at);
	     at.value = step_end(&step))
		g_array_append_val(correction->starts, at);
	*count = correction->starts->len;
	return (const ElfVaddr *)correction->starts->data;
}

static void charge(Correction *correction, ElfVaddr landed, ElfVaddr address, Tally tally)
{
	SkidMove move = { landed, { address, tally } };

	if (tally.samples)
		g_array_append_val(correction->caused, move);
}

static const Graph *predecessors_of(Correction *correction)
{
	const Function *function = correction->function;

	if (correction->predecessors)
		return correction->predecessors;
	g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));

	for (guint i = 0; i < function->blocks->len; i++) {
		const Block *block = function_block(function, i);

		for (guint j = 0; j < block->successor_count; j++)
			edges_add(edges, i, function_successor(function, block, j));
	}
	correction->predecessors = graph_create_reversed(function->blocks->len, edges);
	return correction->predecessors;
}

/* How often an edge is taken, against the others that lead to the same block. */
static double edge_odds(const Correction *correction, guint from, guint to)
{
	const Function *function = correction->function;
	gint loop = function_block(function, to)->loop;
	double samples = (double)correction->block_samples[from];

	if (loop == NO_INDEX || function_loop_holds_block(function, (guint)loop, from))
		return samples > 0 ? 1 : ODDS_UNSAMPLED;
	/* A loop is entered once for all its iterations, so the way in needs samples of its own. */
	return MIN(1, samples / (double)correction->block_samples[to]) / ODDS_MEMORY + DBL_EPSILON;
}

static GArray *find_suspects(Correction *correction, guint block)
{
	const Graph *graph = predecessors_of(correction);
	GArray *suspects = g_array_new(FALSE, FALSE, sizeof(Suspect));

	for (guint i = graph->first[block]; i < graph->first[block + 1]; i++) {
		guint count;
		const ElfVaddr *starts = list_starts(correction, graph->targets[i],
						     (ElfVaddr){ G_MAXUINT64 }, &count);
		Instruction ends[2];
		const Instruction *last = &ends[1];

		if (count == 0 ||
		    !instruction_decode_at(&ends[1], correction->function, starts[count - 1]))
			continue;
		/* A compare and its branch retire as one, and it is the compare that waits. */
		if (count > 1 && last->info.meta.category == ZYDIS_CATEGORY_COND_BR &&
		    instruction_decode_at(&ends[0], correction->function, starts[count - 2]) &&
		    fuses_with_branch(&ends[0]))
			last--;
		Suspect suspect = { last->address,
				    odds_of(last) *
					    edge_odds(correction, graph->targets[i], block) };

		g_array_append_val(suspects, suspect);
	}
	return suspects;
}

/* Whole samples are shared out, so that the parts add up exactly. */
static void charge_predecessors(Correction *correction, guint block, Charge landed)
{
	g_autoptr(GArray) suspects = find_suspects(correction, block);
	Tally left = landed.self;
	double odds_left = 0;

	for (guint i = 0; i < suspects->len; i++)
		odds_left += g_array_index(suspects, Suspect, i).odds;
	for (guint i = 0; i < suspects->len && left.samples; i++) {
		Suspect suspect = g_array_index(suspects, Suspect, i);
		double samples = round((double)left.samples * suspect.odds / odds_left);
		Tally part = left;

		if (i + 1 < suspects->len && samples >= 0 && samples < (double)left.samples) {
			part.samples = (guint64)samples;
			part.weight = left.weight / left.samples * part.samples;
		}
		charge(correction, landed.address, suspect.address, part);
		left.samples -= part.samples;
		left.weight -= part.weight;
		odds_left -= suspect.odds;
	}
	charge(correction, landed.address, landed.address, left);
}

/* A sample just after a call waited for the callee's return, which the call stands for here. */
static void correct_block(Correction *correction, guint block, const Charge *landed, guint count)
{
	guint instruction_count;
	const ElfVaddr *starts =
		list_starts(correction, block, landed[count - 1].address, &instruction_count);
	const Charge *at_start = NULL;
	guint at = 0;

	for (const Charge *next = landed; next < landed + count; next++) {
		while (at < instruction_count && starts[at].value < next->address.value)
			at++;
		if (at == instruction_count || starts[at].value != next->address.value ||
		    is_slow_itself(correction->function, starts, at))
			charge(correction, next->address, next->address, next->self);
		else if (at > 0)
			charge(correction, next->address, starts[at - 1], next->self);
		else
			at_start = next;
	}
	if (at_start)
		charge_predecessors(correction, block, *at_start);
}

GArray *skid_correct(const Function *function, const GArray *landed)
{
	const Charge *charges = (const Charge *)landed->data;
	g_autofree gint *blocks = g_new(gint, landed->len);
	g_autofree guint64 *block_samples = g_new0(guint64, function->blocks->len);
	g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(ElfVaddr));
	Correction correction = { .function = function,
				  .block_samples = block_samples,
				  .starts = starts,
				  .caused = g_array_new(FALSE, FALSE, sizeof(SkidMove)) };

	for (guint i = 0; i < landed->len; i++) {
		blocks[i] = function_find_block(function, charges[i].address);
		if (blocks[i] != NO_INDEX)
			block_samples[blocks[i]] += charges[i].self.samples;
	}
	for (guint first = 0, end = 1; first < landed->len; first = end++) {
		if (blocks[first] == NO_INDEX) {
			charge(&correction, charges[first].address, charges[first].address,
			       charges[first].self);
			continue;
		}
		while (end < landed->len && blocks[end] == blocks[first])
			end++;
		correct_block(&correction, (guint)blocks[first], &charges[first], end - first);
	}
	if (correction.predecessors)
		graph_destroy(correction.predecessors);
	return correction.caused;
}
