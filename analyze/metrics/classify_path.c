/* The part of classification that needs an instruction's neighbours. */
#include "analyze/effects.h"
#include "analyze/metrics/classify.h"

/* Data is what comes from a vector register or from memory other than the stack and globals, and
 * whatever is computed from it. Returns the general registers that hold data afterwards. */
static guint follow_data(const Instruction *instruction, InstructionClass *class, guint holders)
{
	bool has_data = class->is_simd || class->is_float;
	guint written = instruction_writes(instruction);

	for (guint i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			has_data |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) &&
				    (holders & register_general_bit(operand->reg.value));
		else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			has_data |= operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN
					    ? (holders & operand_address_registers(operand)) != 0
					    : !operand_is_variable(operand);
	}
	if (class->work == WORK_CONTROL)
		return holders & ~written;
	class->is_overhead = !has_data;
	return has_data ? holders | written : holders & ~written;
}

static bool moves_memory(const InstructionClass *class)
{
	return class->work == WORK_MOVE && (class->bytes_loaded || class->bytes_stored);
}

/* Scalar code copies, clears, masks and shuffles whole registers too, and spills them and loads its
 * masks. */
static bool may_serve_scalars(const Instruction *instruction, const InstructionClass *class)
{
	if (!moves_memory(class))
		return class->work == WORK_MOVE || class->work == WORK_LOGIC ||
		       (class->work == WORK_SHUFFLE && class->data_bits <= 128);
	for (guint i = 0; i < instruction->info.operand_count_visible; i++)
		if (operand_is_variable(&instruction->operands[i]))
			return class->data_bits <= 128;
	return false;
}

/* Element sizes in bits, or-ed together. */
typedef struct {
	guint packed_float;
	guint packed_integer;
	guint scalar_float;
	bool has_vector_work;
	gint packed_lead; /* Packed arithmetic instructions, less scalar floating-point ones. */
} Elements;

static Elements find_elements(const Instruction *instructions, const InstructionClass *classes,
			      guint count)
{
	Elements elements = { 0 };

	for (guint i = 0; i < count; i++) {
		const InstructionClass *class = &classes[i];

		if (!class->is_packed) {
			elements.packed_lead -= class->flop > 0;
			elements.scalar_float |= class->is_float ? class->element_bits : 0;
			continue;
		}
		elements.has_vector_work |= !may_serve_scalars(&instructions[i], class);
		if (class->work == WORK_MOVE || class->work == WORK_LOGIC ||
		    class->work == WORK_SHUFFLE)
			continue;
		elements.packed_lead++;
		*(class->is_float ? &elements.packed_float : &elements.packed_integer) |=
			class->element_bits;
	}
	return elements;
}

static void set_elements(InstructionClass *class, guint sizes, bool is_float)
{
	class->is_float = is_float;
	if (!(sizes & class->element_bits))
		class->element_bits = 1U << g_bit_nth_lsf(sizes, -1);
	class->lanes = class->data_bits / class->element_bits;
}

static void refine_packed(const Instruction *instruction, InstructionClass *class,
			  const Elements *elements)
{
	bool is_mostly_scalar = !elements->has_vector_work || elements->packed_lead < 0;

	if (is_mostly_scalar && elements->scalar_float && may_serve_scalars(instruction, class)) {
		set_elements(class, elements->scalar_float, true);
		class->data_bits = class->element_bits;
		class->lanes = 1;
		class->is_packed = false;
	} else if (class->work == WORK_MOVE && class->data_bits >= 128) {
		/* Compilers move doubles and integers with MOVUPS, which is a byte shorter. */
		if (elements->packed_float && (class->is_float || !elements->packed_integer))
			set_elements(class, elements->packed_float, true);
		else if (elements->packed_integer)
			set_elements(class, elements->packed_integer, false);
	}
}

void instruction_classify_path(const Instruction *instructions, guint count, bool is_loop,
			       InstructionClass *classes)
{
	guint holders = 0;

	for (guint i = 0; i < count; i++) {
		classes[i] = instruction_classify(&instructions[i]);
		holders = follow_data(&instructions[i], &classes[i], holders);
	}
	/* Data that one iteration leaves in a register reaches the next. */
	for (guint i = 0; is_loop && holders && i < count; i++)
		holders = follow_data(&instructions[i], &classes[i], holders);

	Elements elements = find_elements(instructions, classes, count);

	for (guint i = 0; i < count; i++)
		if (classes[i].is_packed)
			refine_packed(&instructions[i], &classes[i], &elements);
}
