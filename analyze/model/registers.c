#include "analyze/model/registers.h"

#include "analyze/model/machine.h"
#include "analyze/register.h"

#define STATUS_FLAGS                                                                               \
	(ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF |               \
	 ZYDIS_CPUFLAG_OF)

int registers_renamed(ZydisRegister reg)
{
	switch (reg) {
	case ZYDIS_REGISTER_AL ... ZYDIS_REGISTER_R15:
		return REGISTER_GENERAL + register_general_index(reg);
	case ZYDIS_REGISTER_XMM0 ... ZYDIS_REGISTER_ZMM31:
		return REGISTER_VECTOR + register_vector_index(reg);
	case ZYDIS_REGISTER_K0 ... ZYDIS_REGISTER_K7:
		return REGISTER_MASK + (int)(reg - ZYDIS_REGISTER_K0);
	case ZYDIS_REGISTER_ST0 ... ZYDIS_REGISTER_ST7:
		return REGISTER_X87 + (int)(reg - ZYDIS_REGISTER_ST0);
	case ZYDIS_REGISTER_MM0 ... ZYDIS_REGISTER_MM7:
		return REGISTER_X87 + (int)(reg - ZYDIS_REGISTER_MM0);
	default:
		return -1;
	}
}

static void add(RegisterList *list, int reg)
{
	if (reg >= 0 && list->count < G_N_ELEMENTS(list->registers))
		list->registers[list->count++] = reg;
}

/* With one source. The other lanes are the destination's or, under VEX, another operand's. */
static bool sets_one_lane(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_CVTSD2SS:
	case ZYDIS_MNEMONIC_CVTSI2SD:
	case ZYDIS_MNEMONIC_CVTSI2SS:
	case ZYDIS_MNEMONIC_CVTSS2SD:
	case ZYDIS_MNEMONIC_RCPSS:
	case ZYDIS_MNEMONIC_ROUNDSD:
	case ZYDIS_MNEMONIC_ROUNDSS:
	case ZYDIS_MNEMONIC_RSQRTSS:
	case ZYDIS_MNEMONIC_SQRTSD:
	case ZYDIS_MNEMONIC_SQRTSS:
	case ZYDIS_MNEMONIC_VCVTSD2SS:
	case ZYDIS_MNEMONIC_VCVTSI2SD:
	case ZYDIS_MNEMONIC_VCVTSI2SS:
	case ZYDIS_MNEMONIC_VCVTSS2SD:
	case ZYDIS_MNEMONIC_VCVTUSI2SD:
	case ZYDIS_MNEMONIC_VCVTUSI2SS:
	case ZYDIS_MNEMONIC_VRCPSS:
	case ZYDIS_MNEMONIC_VRNDSCALESD:
	case ZYDIS_MNEMONIC_VRNDSCALESS:
	case ZYDIS_MNEMONIC_VROUNDSD:
	case ZYDIS_MNEMONIC_VROUNDSS:
	case ZYDIS_MNEMONIC_VRSQRTSS:
	case ZYDIS_MNEMONIC_VSQRTSD:
	case ZYDIS_MNEMONIC_VSQRTSS:
		return true;
	default:
		return false;
	}
}

static bool gives_other_lanes(const Instruction *instruction, const ZydisDecodedOperand *operand)
{
	return sets_one_lane(instruction->info.mnemonic) &&
	       (instruction->info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY
			? operand == &instruction->operands[0]
			: operand->encoding == ZYDIS_OPERAND_ENCODING_NDSNDD);
}

/* Whether a write keeps a part of the old value, and so waits for it. */
static bool merges(const Uarch *uarch, const Instruction *instruction,
		   const ZydisDecodedOperand *operand)
{
	if ((operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE) ||
	    (operand->reg.value >= ZYDIS_REGISTER_AL && operand->reg.value <= ZYDIS_REGISTER_R15W))
		return true;
	switch (instruction->info.mnemonic) {
	case ZYDIS_MNEMONIC_MOVSD:
	case ZYDIS_MNEMONIC_MOVSS:
		return instruction->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
	case ZYDIS_MNEMONIC_LZCNT:
	case ZYDIS_MNEMONIC_POPCNT:
	case ZYDIS_MNEMONIC_TZCNT:
		return uarch->bit_counts_read_destination;
	case ZYDIS_MNEMONIC_CVTPI2PS:
	case ZYDIS_MNEMONIC_MOVHLPS:
	case ZYDIS_MNEMONIC_MOVHPD:
	case ZYDIS_MNEMONIC_MOVHPS:
	case ZYDIS_MNEMONIC_MOVLHPS:
	case ZYDIS_MNEMONIC_MOVLPD:
	case ZYDIS_MNEMONIC_MOVLPS:
		return true;
	default:
		return false;
	}
}

static void add_register(const Uarch *uarch, const Instruction *instruction,
			 const ZydisDecodedOperand *operand, RegisterUse *use)
{
	int reg = registers_renamed(operand->reg.value);
	bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

	/* The stack engine follows pushes, pops, calls and returns; K0 as a mask means none. */
	if (operand->reg.value == ZYDIS_REGISTER_RSP &&
	    operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
		return;
	if (operand->reg.value == ZYDIS_REGISTER_K0 &&
	    operand->encoding == ZYDIS_OPERAND_ENCODING_MASK)
		return;

	bool waits = (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) ||
		     (writes && merges(uarch, instruction, operand));

	if (gives_other_lanes(instruction, operand) ? !uarch->knows_zero_lanes : waits)
		add(&use->inputs, reg);
	if (writes)
		add(&use->outputs, reg);
}

static void add_flags(const ZydisAccessedFlags *flags, RegisterUse *use)
{
	guint32 written = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;

	if (flags->tested & ZYDIS_CPUFLAG_CF)
		add(&use->inputs, REGISTER_CARRY);
	if (flags->tested & STATUS_FLAGS)
		add(&use->inputs, REGISTER_FLAGS);
	if (written & ZYDIS_CPUFLAG_CF)
		add(&use->outputs, REGISTER_CARRY);
	if (written & STATUS_FLAGS)
		add(&use->outputs, REGISTER_FLAGS);
}

static void add_x87_stack(ZydisMnemonic mnemonic, RegisterUse *use)
{
	const char *name = ZydisMnemonicGetString(mnemonic);

	use->pushes_x87 = (g_str_has_prefix(name, "fld") && mnemonic != ZYDIS_MNEMONIC_FLDCW &&
			   mnemonic != ZYDIS_MNEMONIC_FLDENV) ||
			  mnemonic == ZYDIS_MNEMONIC_FILD;
	if (mnemonic != ZYDIS_MNEMONIC_FNOP)
		use->x87_pops = g_str_has_suffix(name, "p") + g_str_has_suffix(name, "pp");
}

void registers_find(const Uarch *uarch, const Instruction *instruction, RegisterUse *use)
{
	*use = (RegisterUse){ 0 };
	for (guint i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
			add_register(uarch, instruction, operand, use);
		} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			RegisterList *list = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN
						     ? &use->inputs
						     : &use->address;

			add(list, registers_renamed(operand->mem.base));
			add(list, registers_renamed(operand->mem.index));
		}
	}
	if (instruction->info.cpu_flags)
		add_flags(instruction->info.cpu_flags, use);
	if (instruction->info.meta.category == ZYDIS_CATEGORY_X87_ALU)
		add_x87_stack(instruction->info.mnemonic, use);
}
