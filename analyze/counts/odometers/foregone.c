#include "analyze/counts/odometers/foregone.h"

#include "analyze/counts/odometers/execute.h"

static Number read_constant(const Value *value)
{
	return (Number){ value_is_constant(value), value->narrow, value->sum.constant };
}

bool premise_is_false(Premise premise)
{
	Number left = read_constant(&premise.flags.left);
	Number right = read_constant(&premise.flags.right);

	return premise.condition && left.known && right.known &&
	       !condition_holds(premise.condition, left, right);
}

static bool adds_carry(const Instruction *instruction)
{
	return (instruction->info.mnemonic == ZYDIS_MNEMONIC_ADC ||
		instruction->info.mnemonic == ZYDIS_MNEMONIC_SBB) &&
	       instruction->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

bool foregone_is_possible(const Instruction *instruction)
{
	return instruction->info.meta.category == ZYDIS_CATEGORY_CMOV ||
	       instruction->info.meta.category == ZYDIS_CATEGORY_SETCC || adds_carry(instruction);
}

/* The jump that tests the same. An opcode's low four bits name its condition. */
static ZydisMnemonic find_like_jump(const Instruction *instruction)
{
	static const ZydisMnemonic jumps[] = {
		ZYDIS_MNEMONIC_JO, ZYDIS_MNEMONIC_JNO, ZYDIS_MNEMONIC_JB,  ZYDIS_MNEMONIC_JNB,
		ZYDIS_MNEMONIC_JZ, ZYDIS_MNEMONIC_JNZ, ZYDIS_MNEMONIC_JBE, ZYDIS_MNEMONIC_JNBE,
		ZYDIS_MNEMONIC_JS, ZYDIS_MNEMONIC_JNS, ZYDIS_MNEMONIC_JP,  ZYDIS_MNEMONIC_JNP,
		ZYDIS_MNEMONIC_JL, ZYDIS_MNEMONIC_JNL, ZYDIS_MNEMONIC_JLE, ZYDIS_MNEMONIC_JNLE,
	};

	return adds_carry(instruction) ? ZYDIS_MNEMONIC_JB
				       : jumps[instruction->info.opcode % G_N_ELEMENTS(jumps)];
}

static bool is_implied(const Premise *premise, const Comparison *flags, Condition condition)
{
	return condition && value_equals(&flags->left, &premise->flags.left) &&
	       value_equals(&flags->right, &premise->flags.right) &&
	       condition_implies(premise->condition, condition);
}

/* The plain instruction that does the same, once the outcome is known. */
static Instruction decide(const Instruction *instruction, bool holds)
{
	Instruction plain = *instruction;
	ZydisDecodedOperand *source = &plain.operands[1];

	plain.info.mnemonic = ZYDIS_MNEMONIC_MOV;
	if (adds_carry(instruction)) {
		plain.info.mnemonic = instruction->info.mnemonic == ZYDIS_MNEMONIC_ADC
					      ? ZYDIS_MNEMONIC_ADD
					      : ZYDIS_MNEMONIC_SUB;
		source->imm.value.u += holds;
	} else if (instruction->info.meta.category == ZYDIS_CATEGORY_SETCC) {
		*source = (ZydisDecodedOperand){ .type = ZYDIS_OPERAND_TYPE_IMMEDIATE,
						 .imm.value.u = holds };
	} else if (!holds) {
		*source = plain.operands[0];
		source->actions = ZYDIS_OPERAND_ACTION_READ;
	}
	return plain;
}

bool foregone_execute(Machine *machine, Run *run, const Instruction *instruction,
		      const Premise *premise)
{
	ZydisMnemonic jump = find_like_jump(instruction);
	bool holds = is_implied(premise, &run->flags, condition_of_jump(jump, &run->flags, true));

	if (!holds &&
	    !is_implied(premise, &run->flags, condition_of_jump(jump, &run->flags, false)))
		return false;

	Instruction plain = decide(instruction, holds);
	execute_instruction(machine, run, &plain);
	return true;
}
