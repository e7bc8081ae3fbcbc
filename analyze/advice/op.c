#include "analyze/advice/op.h"

static bool is_named(const Instruction *instruction, const char *part)
{
	return strstr(ZydisMnemonicGetString(instruction->info.mnemonic), part);
}

static Op control_op(const Instruction *instruction)
{
	if (instruction->info.meta.category == ZYDIS_CATEGORY_CALL)
		return OP_CALL;
	if (instruction->info.mnemonic == ZYDIS_MNEMONIC_CDQE)
		return OP_MOVE;
	return instruction->info.meta.branch_type ? OP_BRANCH : OP_OTHER;
}

static Op other_op(const Instruction *instruction)
{
	if (instruction->info.mnemonic == ZYDIS_MNEMONIC_LEA)
		return OP_ADD;
	if (instruction->info.meta.category == ZYDIS_CATEGORY_SHIFT)
		return OP_LOGIC;
	if (is_named(instruction, "min") || is_named(instruction, "max"))
		return OP_MIN_MAX;
	return instruction->info.mnemonic == ZYDIS_MNEMONIC_CMP || is_named(instruction, "comis")
		       ? OP_COMPARE
		       : OP_OTHER;
}

static Op find_op(const Instruction *instruction, const InstructionClass *class)
{
	switch (class->work) {
	case WORK_CONTROL:
		return control_op(instruction);
	case WORK_MOVE:
		return OP_MOVE;
	case WORK_ADD_SUB:
		/* A carry, a horizontal sum or a change of sign cannot be regrouped. */
		return is_named(instruction, "adc") || is_named(instruction, "sbb") ||
				       is_named(instruction, "hadd") || is_named(instruction, "neg")
			       ? OP_OTHER
			       : OP_ADD;
	case WORK_MUL:
		return OP_MULTIPLY;
	case WORK_FMA:
		return is_named(instruction, "vf") ? OP_FMA : OP_OTHER;
	case WORK_DIV_SQRT:
		if (is_named(instruction, "div"))
			return OP_DIVIDE;
		return is_named(instruction, "rsqrt") || is_named(instruction, "rcp") ? OP_OTHER
										      : OP_ROOT;
	case WORK_LOGIC:
		return instruction->info.mnemonic == ZYDIS_MNEMONIC_TEST ? OP_COMPARE : OP_LOGIC;
	case WORK_CONVERT:
		return OP_CONVERT;
	default:
		return other_op(instruction);
	}
}

void op_classify(Value *value, const InstructionClass *class)
{
	bool is_x87 = class->is_float && !class->is_simd;

	value->op = is_x87 ? OP_OTHER : find_op(value->instruction, class);
	value->is_vector = class->is_simd;
	value->float_bytes = class->is_float && !is_x87 ? class->element_bits / 8 : 0;
	value->packed_bits = class->is_packed && class->data_bits >= 128 ? class->data_bits : 0;
}

InstructionCost op_cost(Model *model, Op op, guint float_bytes, guint packed_bits)
{
	static const guint8 opcodes[] = {
		[OP_ADD] = 0x58,  [OP_MULTIPLY] = 0x59, [OP_DIVIDE] = 0x5e,
		[OP_ROOT] = 0x51, [OP_MIN_MAX] = 0x5f,
	};
	guint is_double = float_bytes == 8;
	guint length = packed_bits > 128 ? 4 : 0;
	/* VEX encodings, from register 1 to register 0. */
	const guint8 plain[] = { 0xc5, 0xf8 | length | (packed_bits ? 0 : 2) | is_double,
				 opcodes[op], 0xc1, 0 };
	const guint8 fused[] = { 0xc4, 0xe2, is_double << 7 | 0x79 | length,
				 packed_bits ? 0xb8 : 0xb9, 0xc1 };
	Instruction instruction;

	instruction_decode(&instruction, (ElfVaddr){ 0 }, op == OP_FMA ? fused : plain,
			   sizeof(fused));
	return model_cost(model, &instruction);
}
