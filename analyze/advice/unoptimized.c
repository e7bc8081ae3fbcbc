#include "analyze/advice/unoptimized.h"

#include "analyze/metrics/classify.h"
#include "analyze/origin.h"

#define LEAST_STACK_MOVES 3
#define LEAST_STACK_SHARE 0.25
/* Enough to tell by. */
#define MOST_INSTRUCTIONS 400

static bool moves_stack_slot(const Instruction *instruction)
{
	for (guint i = 0; i < instruction->info.operand_count_visible; i++)
		if (instruction_operand_is_on_stack(&instruction->operands[i]))
			return instruction_classify(instruction).work == WORK_MOVE;
	return false;
}

/* An optimizer fills these registers before it puts a value on the stack. */
static bool uses_late_register(const Instruction *instruction)
{
	for (guint i = 0; i < instruction->info.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		ZydisRegister name = operand->reg.value;

		if ((ZydisRegisterGetClass(name) >= ZYDIS_REGCLASS_GPR32 &&
		     ZydisRegisterGetId(name) >= 12))
			return true;
	}
	return false;
}

static bool looks_unoptimized(const Function *function)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	guint count = 0;
	guint moves = 0;

	for (guint i = 0; i < function->blocks->len && count < MOST_INSTRUCTIONS; i++) {
		g_array_set_size(instructions, 0);
		instruction_decode_block(function, function_block(function, i), instructions);
		for (guint j = 0; j < instructions->len; j++) {
			const Instruction *instruction =
				&g_array_index(instructions, Instruction, j);

			if (uses_late_register(instruction))
				return false;
			moves += moves_stack_slot(instruction);
		}
		count += instructions->len;
	}
	return moves >= LEAST_STACK_MOVES && moves >= LEAST_STACK_SHARE * count;
}

bool unoptimized_is(const Function *function, const Build *build)
{
	if (build->has_options)
		return g_str_equal(build->level, "-O0");
	return (build->compiler < COMPILER_ASSEMBLER || build->is_rust) &&
	       looks_unoptimized(function);
}

/* Once a function is inlined, its arguments and its result stay in registers. */
static bool would_stay(const Instruction *instruction, bool is_inlined)
{
	InstructionClass class = instruction_classify(instruction);

	if (class.work == WORK_CONTROL)
		return instruction->info.meta.category == ZYDIS_CATEGORY_COND_BR;
	if (class.work == WORK_MOVE)
		return !is_inlined && (class.bytes_loaded || class.bytes_stored) &&
		       !moves_stack_slot(instruction);
	return instruction->info.mnemonic != ZYDIS_MNEMONIC_LEA;
}

double unoptimized_block_gain(const Function *function, const Block *block)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	bool is_inlined =
		function->blocks->len == 1 || (function->file && origin_is_system(function->file));
	guint kept = 0;

	instruction_decode_block(function, block, instructions);
	for (guint i = 0; i < instructions->len; i++)
		kept += would_stay(&g_array_index(instructions, Instruction, i), is_inlined);
	return MAX(instructions->len / (double)MAX(kept, 1), 1);
}

const char *unoptimized_remedy(const Build *build)
{
	return build->is_rust ? "Build it with cargo's --release, or rustc's -O"
			      : "Build it with -O2 or -O3";
}
