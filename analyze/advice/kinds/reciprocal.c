/* A divide by a number that does not change in the loop. */
#include "analyze/advice/case.h"
#include "analyze/advice/op.h"
#include "analyze/model/registers.h"

/* Of the multiply and shifts that stand in for an integer divide. */
#define INTEGER_LATENCY 6.0F
#define INTEGER_CYCLES 2.0F

static bool overwrites(const Instruction *instruction, const ZydisDecodedOperand *target)
{
	for (guint i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    registers_renamed(operand->reg.value) ==
			    registers_renamed(target->type == ZYDIS_OPERAND_TYPE_REGISTER
						      ? target->reg.value
						      : target->mem.base))
			return registers_renamed(operand->reg.value) >= 0;
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && target->type == operand->type &&
		    operand->mem.base == target->mem.base &&
		    operand->mem.disp.value == target->mem.disp.value)
			return true;
	}
	return false;
}

/* The path shows only its own writes. */
static bool loop_overwrites(const LoopFacts *facts, const ZydisDecodedOperand *target)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));

	for (guint i = 0; i < facts->function->blocks->len; i++)
		if (function_block(facts->function, i)->loop == (gint)facts->loop)
			instruction_decode_block(facts->function,
						 function_block(facts->function, i), instructions);
	for (guint i = 0; i < instructions->len; i++)
		if (overwrites(&g_array_index(instructions, Instruction, i), target))
			return true;
	return false;
}

static bool has_fixed_divisor(const Case *loop, const Value *divide)
{
	const Instruction *instruction = divide->instruction;
	const ZydisDecodedOperand *divisor =
		&instruction->operands[instruction->info.operand_count_visible - 1];
	const Value *source = body_operand_source(&loop->body, divide, 0);

	if (divide->access ? value_moves(divide) || divide->access->source >= 0
			   : source && !source->is_invariant)
		return false;
	if (source && source->op == OP_MOVE && source->access)
		divisor = &source->instruction->operands[source->access->operand];
	return !loop->facts->has_other_paths || !loop_overwrites(loop->facts, divisor);
}

static InstructionScale scale_to_multiply(const Case *loop, const Value *divide)
{
	float latency = INTEGER_LATENCY;
	float cycles = INTEGER_CYCLES;

	if (divide->float_bytes) {
		InstructionCost multiply =
			op_cost(loop->model, OP_MULTIPLY, divide->float_bytes, 0);

		latency = (float)multiply.latency;
		cycles = multiply.reciprocal_throughput;
	}
	return (InstructionScale){ MIN(1, cycles / MAX(divide->cost->divider_cycles, 1)),
				   MIN(1, latency / (float)MAX(divide->cost->latency, 1)) };
}

void advise_reciprocal(Case *loop)
{
	const Value *divide = NULL;

	BODY_FOR_EACH (value, &loop->body) {
		if (value->op != OP_DIVIDE || !has_fixed_divisor(loop, value))
			continue;
		*case_scale(loop, value) = scale_to_multiply(loop, value);
		if (!divide || value->is_critical)
			divide = value;
	}
	if (!divide)
		return;
	case_advise(
		loop, case_gain(loop), divide->instruction->address,
		"The divisor at %s is the same in every iteration. %s",
		value_place(loop, divide).text,
		divide->float_bytes
			? "Take its reciprocal before the loop and multiply by that; the last bit "
			  "may differ."
			: "Make it a constant that the compiler sees, or a power of two with a "
			  "shift or mask, or multiply by a precomputed inverse.");
}
