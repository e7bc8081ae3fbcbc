#include "analyze/advice/unoptimized.h"

#include "analyze/advice/body.h"
#include "analyze/effects.h"
#include "analyze/metrics/classify.h"
#include "analyze/origin.h"
#include "analyze/register.h"

#define LEAST_STACK_MOVES 3
#define LEAST_STACK_SHARE 0.25
/* Of those moves. Optimized code that fills a local array has only stores. */
#define LEAST_LOAD_PART 0.15
/* Enough to tell by. */
#define MOST_INSTRUCTIONS 400
/* Of an unoptimized function that an optimizer would inline. */
#define MOST_INLINED_INSTRUCTIONS 100
/* In plain instructions: a call or a return stops the fetch, and no core renames a vector that
 * goes through the stack. */
#define CALL_COST 6
#define VECTOR_RELOAD_COST 3

static bool moves_stack_slot(const Instruction *instruction)
{
	for (guint i = 0; i < instruction->info.operand_count_visible; i++)
		if (operand_is_on_stack(&instruction->operands[i]))
			return instruction_classify(instruction).work == WORK_MOVE;
	return false;
}

/* An optimizer fills the registers that calls preserve before it puts a value on the stack. Without
 * one, only gcc uses any, namely RBX, and it always keeps a frame pointer. */
static bool uses_saved_register(const Instruction *instruction, bool has_frame)
{
	for (guint i = 0; i < instruction->info.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		ZydisRegister name = register_whole(operand->reg.value);

		if ((name >= ZYDIS_REGISTER_R12 && name <= ZYDIS_REGISTER_R15) ||
		    (!has_frame && (name == ZYDIS_REGISTER_RBX || name == ZYDIS_REGISTER_RBP)))
			return true;
	}
	return false;
}

/* Only an optimizer aligns loops and the targets of jumps. ENDBR64 can decode as a NOP too. */
static bool aligns_code(const Instruction *instruction)
{
	return instruction->info.mnemonic == ZYDIS_MNEMONIC_NOP && instruction->info.opcode == 0x1f;
}

static bool looks_unoptimized(const Function *function)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	bool has_frame = function_keeps_frame_pointer(function);
	guint count = 0;
	guint moves = 0;
	guint loads = 0;

	for (guint i = 0; i < function->blocks->len && count < MOST_INSTRUCTIONS; i++) {
		g_array_set_size(instructions, 0);
		instruction_decode_block(function, function_block(function, i), instructions);
		for (guint j = 0; j < instructions->len; j++) {
			const Instruction *instruction =
				&g_array_index(instructions, Instruction, j);

			if (uses_saved_register(instruction, has_frame) ||
			    (i + 1 < function->blocks->len && aligns_code(instruction)))
				return false;
			if (!moves_stack_slot(instruction))
				continue;
			moves++;
			loads += instruction->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER;
		}
		count += instructions->len;
	}
	return moves >= LEAST_STACK_MOVES && moves >= LEAST_STACK_SHARE * count &&
	       loads >= LEAST_LOAD_PART * moves;
}

bool unoptimized_is(const Function *function, const Build *build)
{
	if (build->has_options)
		return g_str_equal(build->level, "-O0");
	return (build->compiler < COMPILER_ASSEMBLER || build->is_rust) &&
	       looks_unoptimized(function);
}

static bool is_small(const Function *function)
{
	return function->loops->len == 0 &&
	       function_count_instructions(function) <= MOST_INLINED_INSTRUCTIONS;
}

bool unoptimized_may_be(const Function *function, const Build *build)
{
	return !build->has_options && function->producer && is_small(function);
}

static bool would_be_inlined(const Function *function)
{
	return (function->file && origin_is_system(function->file)) || is_small(function);
}

static guint cost_of(const Instruction *instruction)
{
	ZydisInstructionCategory category = instruction->info.meta.category;
	InstructionClass class = instruction_classify(instruction);

	if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET)
		return CALL_COST;
	return class.is_simd && class.bytes_loaded && moves_stack_slot(instruction)
		       ? VECTOR_RELOAD_COST
		       : 1;
}

/* Once a function is inlined, its arguments and its result stay in registers. A branch counts
 * for its comparison too. */
static bool would_stay(const Instruction *instruction, bool is_inlined, bool drops_branch)
{
	ZydisInstructionCategory category = instruction->info.meta.category;
	ZydisMnemonic mnemonic = instruction->info.mnemonic;
	const ZydisDecodedOperand *target = instruction->operands;
	InstructionClass class = instruction_classify(instruction);

	if (class.work == WORK_CONTROL)
		return category == ZYDIS_CATEGORY_COND_BR
			       ? !drops_branch
			       : category == ZYDIS_CATEGORY_RET && !is_inlined;
	if (class.work == WORK_MOVE)
		return !is_inlined && (class.bytes_loaded || class.bytes_stored) &&
		       !moves_stack_slot(instruction);
	return mnemonic != ZYDIS_MNEMONIC_LEA && mnemonic != ZYDIS_MNEMONIC_CMP &&
	       mnemonic != ZYDIS_MNEMONIC_TEST && category != ZYDIS_CATEGORY_SETCC &&
	       !(target->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		 target->reg.value == ZYDIS_REGISTER_RSP);
}

double unoptimized_remaining_part(const Function *function, const Build *build, const Block *block)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	bool is_inlined = would_be_inlined(function);
	/* Rust checks for overflow, and much else, only in such builds. */
	bool drops_branch = build->is_rust && function_block_is_check(function, block);
	guint all = 0;
	guint kept = 0;

	instruction_decode_block(function, block, instructions);
	for (guint i = 0; i < instructions->len; i++) {
		const Instruction *instruction = &g_array_index(instructions, Instruction, i);

		all += cost_of(instruction);
		kept += would_stay(instruction, is_inlined, drops_branch) ? cost_of(instruction)
									  : 0;
	}
	return all ? (double)kept / all : 1;
}

const char *unoptimized_remedy(const Build *build)
{
	return build->is_rust ? "Build it with cargo's --release, or rustc's -O"
			      : "Build it with -O2 or -O3";
}
