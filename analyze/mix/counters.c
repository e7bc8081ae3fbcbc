#include "analyze/mix/counters.h"

#include "analyze/metrics/classify.h"
#include "analyze/mix/mix.h"

/* One instruction, while it is counted. */
typedef struct {
	const Instruction *instruction;
	CounterKeys *keys;
} Counting;

static void count_member(const Counting *counting, Counter counter, guint member)
{
	CounterKeys *keys = counting->keys;

	keys->keys[keys->count++] = (CounterKey)counter << COUNTER_MEMBER_BITS | member;
}

static bool count_if(const Counting *counting, Counter counter, bool applies)
{
	if (applies)
		count_member(counting, counter, 0);
	return applies;
}

/* SDE runs ENDBR64 as the no-op that it is to older CPUs. */
static bool is_landing_mark(const Instruction *instruction)
{
	return instruction->info.mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
	       instruction->info.mnemonic == ZYDIS_MNEMONIC_ENDBR32;
}

static ZydisInstructionCategory category_of(const Instruction *instruction)
{
	return is_landing_mark(instruction) ? ZYDIS_CATEGORY_WIDENOP
					    : instruction->info.meta.category;
}

static ZydisISAExt extension_of(const Instruction *instruction)
{
	return is_landing_mark(instruction) ? ZYDIS_ISA_EXT_BASE : instruction->info.meta.isa_ext;
}

const char *mix_extension_name(const Instruction *instruction)
{
	return counter_extension_name(extension_of(instruction));
}

static void count_addressing(const Counting *counting, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstructionRaw *raw = &counting->instruction->info.raw;
	bool has_base = operand->mem.base != ZYDIS_REGISTER_NONE;
	bool has_index = operand->mem.index != ZYDIS_REGISTER_NONE;
	bool has_disp = operand->mem.disp.has_displacement;

	count_member(counting, COUNTER_SCALE, has_index ? MAX(operand->mem.scale, 1) : 1);
	count_if(counting, COUNTER_DISP8, raw->disp.size == 8);
	count_if(counting, COUNTER_DISP32, raw->disp.size == 32);
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
		return;
	if (!has_base)
		count_member(counting, has_index ? COUNTER_INDEX_DISP : COUNTER_DISP_ONLY, 0);
	else
		count_member(counting, COUNTER_BASE_ONLY + 2 * has_index + has_disp, 0);
}

/* Returns whether it touches memory. */
static bool count_access(const Counting *counting, const ZydisDecodedOperand *operand)
{
	bool on_stack =
		operand->mem.base == ZYDIS_REGISTER_RSP || operand->mem.base == ZYDIS_REGISTER_RBP;
	bool reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
	bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

	for (guint writing = 0; writing <= 1; writing++) {
		if (!count_if(counting, COUNTER_READ + writing, writing ? writes : reads))
			continue;
		count_member(counting, COUNTER_READ_BYTES + writing, operand->size / 8);
		count_if(counting, COUNTER_STACK_READ + writing, on_stack);
		count_if(counting, COUNTER_IPREL_READ + writing,
			 operand->mem.base == ZYDIS_REGISTER_RIP);
	}
	return reads || writes;
}

static void count_operands(const Counting *counting)
{
	const ZydisDecodedInstruction *info = &counting->instruction->info;
	ZydisInstructionCategory category = info->meta.category;
	bool addressed = false;
	bool touches = false;
	bool loads = false;
	bool wide = false;
	guint memops = 0;

	for (guint i = 0; i < info->operand_count; i++) {
		const ZydisDecodedOperand *operand = &counting->instruction->operands[i];
		bool visible = i < info->operand_count_visible;

		wide |= visible && operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_GPR64;
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		if (!addressed)
			count_addressing(counting, operand);
		addressed = true;
		memops += operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN;
		if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
		    category == ZYDIS_CATEGORY_WIDENOP)
			continue;
		touches |= count_access(counting, operand);
		loads |= visible && operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
	}
	count_if(counting, COUNTER_MEMORY, touches);
	count_if(counting, COUNTER_ATOMIC,
		 info->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
			 (info->mnemonic == ZYDIS_MNEMONIC_XCHG && touches));
	count_if(counting, memops == 1 ? COUNTER_ONE_MEMOP : COUNTER_TWO_MEMOPS, memops > 0);
	count_if(counting, COUNTER_LOAD_OP, loads && category != ZYDIS_CATEGORY_DATAXFER);
	count_if(counting, COUNTER_GPR64, wide);
	count_if(counting, COUNTER_SIB, info->attributes & ZYDIS_ATTRIB_HAS_SIB);
}

static bool has_prefix(const ZydisDecodedInstruction *info, const char *any_of)
{
	for (guint i = 0; i < info->raw.prefix_count; i++)
		if (strchr(any_of, info->raw.prefixes[i].value))
			return true;
	return false;
}

static OpcodeVariant variant_of(const ZydisDecodedInstruction *info)
{
	if (info->attributes & ZYDIS_ATTRIB_HAS_LOCK)
		return VARIANT_LOCK;
	if (info->attributes & ZYDIS_ATTRIB_HAS_REP)
		return VARIANT_REP;
	if (info->attributes & (ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
		return info->attributes & ZYDIS_ATTRIB_HAS_REPE ? VARIANT_REPE : VARIANT_REPNE;
	if (info->mnemonic == ZYDIS_MNEMONIC_CALL || info->mnemonic == ZYDIS_MNEMONIC_RET)
		return VARIANT_NEAR;
	if (info->mnemonic == ZYDIS_MNEMONIC_MOVSD || info->mnemonic == ZYDIS_MNEMONIC_CMPSD)
		return info->meta.category == ZYDIS_CATEGORY_STRINGOP ? VARIANT_PLAIN : VARIANT_XMM;
	return VARIANT_PLAIN;
}

static void count_prefixes(const Counting *counting)
{
	const ZydisDecodedInstruction *info = &counting->instruction->info;
	OpcodeVariant variant = variant_of(info);
	guint prefixes =
		count_if(counting, COUNTER_SEGMENT, has_prefix(info, "\x26\x2e\x36\x3e\x64\x65")) +
		count_if(counting, COUNTER_LOCK, variant == VARIANT_LOCK) +
		count_if(counting, COUNTER_REP,
			 variant >= VARIANT_REP && variant <= VARIANT_REPNE) +
		count_if(counting, COUNTER_OPERAND_SIZE, has_prefix(info, "\x66")) +
		count_if(counting, COUNTER_ADDRESS_SIZE, has_prefix(info, "\x67"));
	guint escapes =
		info->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ? MIN(info->opcode_map, 2) : 0;

	if (count_if(counting, COUNTER_REX, info->attributes & ZYDIS_ATTRIB_HAS_REX)) {
		prefixes++;
		count_if(counting, COUNTER_REX_W, info->raw.rex.W);
		count_if(counting, COUNTER_REX_R, info->raw.rex.R);
		count_if(counting, COUNTER_REX_X, info->raw.rex.X);
		count_if(counting, COUNTER_REX_B, info->raw.rex.B);
	}
	count_member(counting, COUNTER_PREFIXES, prefixes);
	count_member(counting, COUNTER_ESCAPES, prefixes + escapes);
	if (info->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE && has_prefix(info, "\xf2\xf3"))
		count_member(counting, COUNTER_PREFIXED_BRANCH, info->meta.category);
}

/* By its name: addsd and cvtss2si are scalar, but not pminsd or vbroadcastsd. */
static bool is_scalar_simd(const ZydisDecodedInstruction *info)
{
	const char *name = ZydisMnemonicGetString(info->mnemonic);

	name += *name == 'v';
	return *name != 'p' && info->meta.category != ZYDIS_CATEGORY_BROADCAST &&
	       (g_str_has_suffix(name, "ss") || g_str_has_suffix(name, "sd") ||
		strstr(name, "ss2") || strstr(name, "sd2"));
}

static void count_width(const Counting *counting)
{
	const ZydisDecodedInstruction *info = &counting->instruction->info;
	const char *extension = mix_extension_name(counting->instruction);
	bool sse = strstr(extension, "SSE") || g_str_equal(extension, "AES");
	bool avx = g_str_equal(extension, "AVX") || g_str_equal(extension, "AVX2") ||
		   g_str_equal(extension, "FMA") || g_str_equal(extension, "AVX512EVEX");

	if (!sse && !avx)
		return;
	if (count_if(counting, COUNTER_SCALAR_SIMD, is_scalar_simd(info)))
		count_member(counting, sse ? COUNTER_SSE_SCALAR : COUNTER_AVX_SCALAR, 0);
	else
		count_member(counting,
			     sse ? COUNTER_SSE_PACKED
				 : COUNTER_AVX128 + info->avx.vector_length / 256,
			     0);
}

static void count_elements(const Counting *counting)
{
	InstructionClass class = instruction_classify(counting->instruction);
	ZydisInstructionCategory category = counting->instruction->info.meta.category;
	Counter counter = category == ZYDIS_CATEGORY_DATAXFER	 ? COUNTER_TRANSFER
			  : category == ZYDIS_CATEGORY_CONVERT	 ? COUNTER_CONVERT
			  : category == ZYDIS_CATEGORY_BROADCAST ? COUNTER_BROADCAST
								 : COUNTER_ELEMENTS;

	if (!class.is_simd || class.lanes == 0 || class.element_bits == 0)
		return;
	if (category == ZYDIS_CATEGORY_LOGICAL) {
		class.lanes *= class.element_bits;
		class.element_bits = 1;
	}
	count_member(counting, counter,
		     (class.is_float << ELEMENTS_FIELD_BITS | class.element_bits)
				     << ELEMENTS_FIELD_BITS |
			     class.lanes);
}

void counters_find(const Instruction *instruction, CounterKeys *keys)
{
	const ZydisDecodedInstruction *info = &instruction->info;
	ZydisInstructionCategory category = category_of(instruction);
	bool is_mark = is_landing_mark(instruction);
	Counting counting = { instruction, keys };

	keys->count = 0;
	count_member(&counting, COUNTER_OPCODE,
		     (is_mark ? ZYDIS_MNEMONIC_NOP : info->mnemonic) << OPCODE_VARIANT_BITS |
			     variant_of(info));
	count_member(&counting, COUNTER_EXTENSION, extension_of(instruction));
	count_member(&counting, COUNTER_SET, is_mark ? ZYDIS_ISA_SET_PPRO : info->meta.isa_set);
	count_member(&counting, COUNTER_CATEGORY, category);
	count_member(&counting, COUNTER_LENGTH, info->length);
	if (category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP)
		count_member(&counting, COUNTER_NOP_LENGTH, info->length);
	if (category == ZYDIS_CATEGORY_COND_BR)
		count_member(&counting,
			     info->raw.imm[0].value.s < 0 ? COUNTER_BACKWARD : COUNTER_FORWARD, 0);
	count_operands(&counting);
	count_prefixes(&counting);
	count_width(&counting);
	count_elements(&counting);
}
