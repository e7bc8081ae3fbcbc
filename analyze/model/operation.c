#include "analyze/model/operation.h"

#include <fnmatch.h>
#include <string.h>

#include "analyze/model/machine.h"

typedef enum {
	ACCESS_INTEGER,
	ACCESS_VECTOR,
	ACCESS_VECTOR512,
	ACCESS_KIND_COUNT,
} AccessKind;

typedef struct KnownForm {
	guint64 key;
	Timing timing;
	Domain domain;
	bool has_vector_operand;
	struct KnownForm *next;
} KnownForm;

struct Decoder {
	const Uarch *uarch;
	PortUses load[ACCESS_KIND_COUNT], store[ACCESS_KIND_COUNT];
	PortUses simple, taken_branch;
	/* A mnemonic has only a handful of forms. */
	KnownForm *forms[ZYDIS_MNEMONIC_MAX_VALUE + 1];
};

static void parse_access(const Uarch *uarch, const AccessPorts *ports, PortUses *uses)
{
	ports_parse(uarch, ports->integer, &uses[ACCESS_INTEGER]);
	ports_parse(uarch, ports->vector, &uses[ACCESS_VECTOR]);
	ports_parse(uarch, ports->vector512, &uses[ACCESS_VECTOR512]);
}

Decoder *decoder_create(const Uarch *uarch)
{
	Decoder *decoder = g_new0(Decoder, 1);

	decoder->uarch = uarch;
	parse_access(uarch, &uarch->load, decoder->load);
	parse_access(uarch, &uarch->store, decoder->store);
	ports_parse(uarch, uarch->simple_ports, &decoder->simple);
	ports_parse(uarch, uarch->taken_branch_ports, &decoder->taken_branch);
	return decoder;
}

void decoder_destroy(Decoder *decoder)
{
	for (guint i = 0; i < G_N_ELEMENTS(decoder->forms); i++) {
		while (decoder->forms[i]) {
			KnownForm *known = decoder->forms[i];

			decoder->forms[i] = known->next;
			g_free(known);
		}
	}
	g_free(decoder);
}

static Domain domain_of(Form form)
{
	if (form.shape[0] < 'x')
		return DOMAIN_NONE;
	return fnmatch("?(v)@(?(h)add|?(h)sub|mul|div|?(r)sqrt|rcp|f?(n)m|min|max|round|cvt|cmp)*",
		       ZydisMnemonicGetString(form.mnemonic), FNM_EXTMATCH) == 0
		       ? DOMAIN_FLOAT
		       : DOMAIN_INTEGER;
}

static const KnownForm *find_form(Decoder *decoder, Form form)
{
	guint64 key = form_key(form);
	KnownForm *known = decoder->forms[form.mnemonic];

	while (known && known->key != key)
		known = known->next;
	if (!known) {
		known = g_new(KnownForm, 1);
		*known = (KnownForm){ key, timing_find(decoder->uarch, form), domain_of(form),
				      strpbrk(form.shape, "xyzkfp") != NULL,
				      decoder->forms[form.mnemonic] };
		decoder->forms[form.mnemonic] = known;
	}
	return known;
}

static Stage stage_of(const PortUses *uses, guint repeats)
{
	return (Stage){ uses->uses, uses->count, repeats };
}

static bool is_supported(const Uarch *uarch, const Instruction *instruction)
{
	switch (instruction->info.meta.isa_ext) {
	case ZYDIS_ISA_EXT_AVX512EVEX:
	case ZYDIS_ISA_EXT_AVX512VEX:
		return uarch->vector_bits >= 512;
	case ZYDIS_ISA_EXT_SSE4A:
		return uarch->vendor == VENDOR_AMD;
	case ZYDIS_ISA_EXT_AMD3DNOW:
	case ZYDIS_ISA_EXT_FMA4:
	case ZYDIS_ISA_EXT_TBM:
	case ZYDIS_ISA_EXT_XOP:
		return false;
	default:
		return true;
	}
}

static bool is_nop(const Instruction *instruction)
{
	const ZydisDecodedInstruction *info = &instruction->info;

	return info->meta.category == ZYDIS_CATEGORY_NOP ||
	       info->meta.category == ZYDIS_CATEGORY_WIDENOP ||
	       info->mnemonic == ZYDIS_MNEMONIC_ENDBR64;
}

static bool is_unmasked(const Instruction *instruction)
{
	return instruction->info.avx.mask.mode <= ZYDIS_MASK_MODE_DISABLED;
}

static bool is_full_move(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_MOVAPD:
	case ZYDIS_MNEMONIC_MOVAPS:
	case ZYDIS_MNEMONIC_MOVDQA:
	case ZYDIS_MNEMONIC_MOVDQU:
	case ZYDIS_MNEMONIC_MOVUPD:
	case ZYDIS_MNEMONIC_MOVUPS:
	case ZYDIS_MNEMONIC_VMOVAPD:
	case ZYDIS_MNEMONIC_VMOVAPS:
	case ZYDIS_MNEMONIC_VMOVDQA:
	case ZYDIS_MNEMONIC_VMOVDQA32:
	case ZYDIS_MNEMONIC_VMOVDQA64:
	case ZYDIS_MNEMONIC_VMOVDQU:
	case ZYDIS_MNEMONIC_VMOVDQU8:
	case ZYDIS_MNEMONIC_VMOVDQU16:
	case ZYDIS_MNEMONIC_VMOVDQU32:
	case ZYDIS_MNEMONIC_VMOVDQU64:
	case ZYDIS_MNEMONIC_VMOVUPD:
	case ZYDIS_MNEMONIC_VMOVUPS:
		return true;
	default:
		return false;
	}
}

static bool is_register_move(const Instruction *instruction, Form form)
{
	if (form.shape[0] != form.shape[1] || !is_unmasked(instruction))
		return false;
	if (form.mnemonic == ZYDIS_MNEMONIC_MOV)
		return form.shape[0] == 'd' || form.shape[0] == 'q';
	return is_full_move(form.mnemonic);
}

typedef enum {
	IDIOM_NONE,
	IDIOM_ZERO,	   /* the renamer does it */
	IDIOM_INDEPENDENT, /* it is executed, but waits for nothing */
} Idiom;

static Idiom idiom_of_mnemonic(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_XOR:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_PXOR:
	case ZYDIS_MNEMONIC_XORPD:
	case ZYDIS_MNEMONIC_XORPS:
	case ZYDIS_MNEMONIC_VPXOR:
	case ZYDIS_MNEMONIC_VPXORD:
	case ZYDIS_MNEMONIC_VPXORQ:
	case ZYDIS_MNEMONIC_VXORPD:
	case ZYDIS_MNEMONIC_VXORPS:
		return IDIOM_ZERO;
	case ZYDIS_MNEMONIC_PCMPEQB ... ZYDIS_MNEMONIC_PCMPEQW:
	case ZYDIS_MNEMONIC_PCMPGTB ... ZYDIS_MNEMONIC_PCMPGTW:
	case ZYDIS_MNEMONIC_PSUBB ... ZYDIS_MNEMONIC_PSUBW:
	case ZYDIS_MNEMONIC_VPCMPEQB ... ZYDIS_MNEMONIC_VPCMPEQW:
	case ZYDIS_MNEMONIC_VPCMPGTB ... ZYDIS_MNEMONIC_VPCMPGTW:
	case ZYDIS_MNEMONIC_VPSUBB ... ZYDIS_MNEMONIC_VPSUBW:
		return IDIOM_INDEPENDENT;
	default:
		return IDIOM_NONE;
	}
}

static Idiom idiom_of(const Instruction *instruction, Form form)
{
	Idiom idiom = idiom_of_mnemonic(form.mnemonic);

	if (idiom == IDIOM_NONE || !is_unmasked(instruction) || form.shape[0] == 'b' ||
	    form.shape[0] == 'w')
		return IDIOM_NONE;

	const ZydisDecodedOperand *last =
		&instruction->operands[instruction->info.operand_count_visible - 1];
	bool is_same = last->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       last->reg.value == last[-1].reg.value;

	return is_same ? idiom : IDIOM_NONE;
}

/* The elements that a gather or scatter moves. */
static guint element_count(const Instruction *instruction, const ZydisDecodedOperand *memory)
{
	const char *name = ZydisMnemonicGetString(instruction->info.mnemonic);
	guint index_bits = strstr(name, "erq") ? 64 : 32;

	return instruction->info.avx.vector_length / MAX(index_bits, memory->size);
}

static void add_access(const Decoder *decoder, const Instruction *instruction,
		       const ZydisDecodedOperand *memory, Operation *operation)
{
	const Parameters *parameters = uarch_parameters(decoder->uarch);
	AccessKind kind = operation->is_vector ? ACCESS_VECTOR : ACCESS_INTEGER;
	guint repeats =
		memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB ? element_count(instruction, memory) : 1;

	if (memory->size == 512 && operation->is_vector)
		kind = ACCESS_VECTOR512;
	if (memory->actions & ZYDIS_OPERAND_ACTION_MASK_READ) {
		operation->load = stage_of(&decoder->load[kind], repeats);
		operation->load_latency =
			operation->is_vector
				? parameters->vector_load_latency
				: parameters->load_latency +
					  (memory->mem.scale > 1 ? parameters->scaled_index_delay
								 : 0);
	}
	if (memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		operation->store = stage_of(&decoder->store[kind], repeats);
}

/* Intel fuses a load with the uop that uses it, and a store's address with its data. */
static guint count_intel_uops(const Uarch *uarch, const Instruction *instruction,
			      const ZydisDecodedOperand *memory, const Operation *operation)
{
	guint uops = operation->execute.count ? operation->uops : 0;
	bool is_split = uarch->splits_indexed_loads && memory->mem.index &&
			instruction->info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
			!(instruction->operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_READ);

	if (operation->load.repeats && (!uops || is_split))
		uops++;
	return uops + operation->store.repeats;
}

static void add_accesses(const Decoder *decoder, const Instruction *instruction,
			 Operation *operation)
{
	const ZydisDecodedOperand *memory = NULL;

	for (guint i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN) {
			memory = operand;
			add_access(decoder, instruction, operand, operation);
		}
	}
	if (memory && decoder->uarch->vendor == VENDOR_INTEL)
		operation->uops = count_intel_uops(decoder->uarch, instruction, memory, operation);
}

/* An atomic operation holds up every other store. */
static void add_lock(const Uarch *uarch, const Instruction *instruction, Operation *operation)
{
	Stage *store = &operation->store;

	if (store->repeats && ((instruction->info.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
			       instruction->info.mnemonic == ZYDIS_MNEMONIC_XCHG))
		store->repeats = uarch->locked_cycles * __builtin_popcount(store->uses[1].ports);
}

/* No table can say how long these take. */
static bool is_open_ended(const Instruction *instruction)
{
	return instruction->info.meta.category == ZYDIS_CATEGORY_SYSCALL ||
	       (instruction->info.attributes &
		(ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE));
}

static void eliminate(Operation *operation)
{
	operation->execute.count = 0;
	operation->latency = 0;
	operation->uops = 1;
}

/* Whether the load or store is all that there is to it; the stack engine moves RSP. */
static bool only_moves_data(Form form)
{
	switch (form.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_POP:
		return true;
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
		return g_ascii_isupper(form.shape[0]) ||
		       (g_ascii_isupper(form.shape[1]) && strchr("dq", form.shape[0]));
	case ZYDIS_MNEMONIC_MOVSD:
	case ZYDIS_MNEMONIC_MOVSS:
	case ZYDIS_MNEMONIC_VMOVSD:
	case ZYDIS_MNEMONIC_VMOVSS:
		return strpbrk(form.shape, "DQ");
	default:
		return is_full_move(form.mnemonic) && strpbrk(form.shape, "XYZ");
	}
}

static void apply_renamer(const Decoder *decoder, const Instruction *instruction, Form form,
			  Operation *operation)
{
	Idiom idiom = idiom_of(instruction, form);

	operation->ignores_inputs = idiom != IDIOM_NONE;
	if (idiom == IDIOM_ZERO || only_moves_data(form)) {
		eliminate(operation);
	} else if (is_register_move(instruction, form)) {
		eliminate(operation);
		/* Intel's renamer cannot map a register onto itself. */
		bool is_onto_itself =
			decoder->uarch->vendor == VENDOR_INTEL &&
			instruction->operands[0].reg.value == instruction->operands[1].reg.value;

		if (!operation->is_vector &&
		    (!decoder->uarch->eliminates_integer_moves || is_onto_itself)) {
			operation->execute = stage_of(&decoder->simple, 1);
			operation->latency = 1;
		}
	}
}

Operation decoder_decode(Decoder *decoder, const Instruction *instruction)
{
	if (is_nop(instruction))
		return (Operation){ .origin = COST_TABLE, .uops = 1, .ignores_inputs = true };

	Form form = form_of(instruction);
	const KnownForm *known = find_form(decoder, form);
	const Timing *timing = &known->timing;
	Operation operation = {
		.origin = timing->origin,
		.uops = timing->uops,
		.execute = stage_of(&timing->ports, 1),
		.latency = timing->latency,
		.divider_cycles = timing->divider_cycles,
		.domain = known->domain,
		.is_vector = known->has_vector_operand ||
			     instruction->info.meta.isa_ext == ZYDIS_ISA_EXT_X87,
	};

	operation.divider = operation.is_vector ? DIVIDER_FLOAT : DIVIDER_INTEGER;
	if (operation.origin != COST_UNKNOWN && !is_supported(decoder->uarch, instruction))
		operation.origin = COST_UNSUPPORTED;
	apply_renamer(decoder, instruction, form, &operation);
	add_accesses(decoder, instruction, &operation);
	add_lock(decoder->uarch, instruction, &operation);
	if (is_open_ended(instruction))
		operation.origin = COST_UNKNOWN;
	operation.uops = MAX(operation.uops, 1);
	return operation;
}

void decoder_take_branch(const Decoder *decoder, Operation *branch)
{
	if (branch->execute.count == 1 && branch->execute.uses[0].uops == 1)
		branch->execute = stage_of(&decoder->taken_branch, 1);
}

static bool has_operand_type(const Instruction *instruction, ZydisOperandType type)
{
	for (guint i = 0; i < instruction->info.operand_count_visible; i++)
		if (instruction->operands[i].type == type)
			return true;
	return false;
}

bool decoder_fuses(const Decoder *decoder, const Instruction *first, const Instruction *branch)
{
	const ZydisAccessedFlags *flags = branch->info.cpu_flags;

	if (branch->info.meta.category != ZYDIS_CATEGORY_COND_BR || !flags || !flags->tested ||
	    first->address.value + first->info.length != branch->address.value)
		return false;

	bool is_intel = decoder->uarch->vendor == VENDOR_INTEL;
	bool has_immediate = has_operand_type(first, ZYDIS_OPERAND_TYPE_IMMEDIATE);
	bool is_arithmetic = decoder->uarch->fuses_arithmetic &&
			     first->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER;
	/* Intel fuses a test of sign, parity or overflow alone only with TEST and AND. */
	bool is_comparison = !is_intel || (flags->tested != ZYDIS_CPUFLAG_SF &&
					   flags->tested != ZYDIS_CPUFLAG_PF &&
					   flags->tested != ZYDIS_CPUFLAG_OF);

	if (has_immediate && (is_intel ? has_operand_type(first, ZYDIS_OPERAND_TYPE_MEMORY)
				       : first->info.raw.disp.size > 0))
		return false;
	switch (first->info.mnemonic) {
	case ZYDIS_MNEMONIC_TEST:
		return true;
	case ZYDIS_MNEMONIC_CMP:
		return is_comparison;
	case ZYDIS_MNEMONIC_AND:
		return is_arithmetic;
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_XOR:
		return is_arithmetic && !is_intel;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		return is_arithmetic && is_comparison;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		return is_arithmetic && is_comparison && !(flags->tested & ZYDIS_CPUFLAG_CF);
	default:
		return false;
	}
}

void operation_demand(const Operation *operation, double scale, PortDemand *demand)
{
	const Stage *stages[] = { &operation->load, &operation->execute, &operation->store };

	for (guint i = 0; i < G_N_ELEMENTS(stages); i++)
		if (stages[i]->count)
			ports_demand(demand, stages[i]->uses, stages[i]->count,
				     scale * stages[i]->repeats);
}

/* The greatest load that the uops confined to one of their own sets put on it. One instruction's
 * sets nest or lie apart, so this is the optimal spread at a fraction of its cost. */
static double port_throughput(const PortDemand *demand)
{
	double cycles = 0;

	for (guint i = 0; i < demand->count; i++) {
		double uops = 0;

		for (guint j = 0; j < demand->count; j++)
			if (!(demand->ports[j] & ~demand->ports[i]))
				uops += demand->uops[j];
		cycles = MAX(cycles, uops / __builtin_popcount(demand->ports[i]));
	}
	return cycles;
}

InstructionCost operation_cost(const Uarch *uarch, const Operation *operation)
{
	PortDemand demand;
	InstructionCost cost = {
		.origin = operation->origin,
		.uops = operation->uops,
		.latency =
			operation->load_latency + operation->latency + !!operation->store.repeats,
		.divider_cycles = operation->divider_cycles,
		.loads = operation->load.repeats,
		.stores = operation->store.repeats,
	};

	demand.count = 0;
	operation_demand(operation, 1, &demand);
	for (guint i = 0; i < demand.count; i++) {
		float share = (float)(demand.uops[i] / __builtin_popcount(demand.ports[i]));

		for (guint32 left = demand.ports[i]; left; left &= left - 1)
			cost.port_uops[__builtin_ctz(left)] += share;
	}

	double front_end = (double)MAX(operation->uops, 1) / uarch_issue_width(uarch);

	cost.is_eliminated = !demand.count;
	cost.reciprocal_throughput =
		MAX((float)MAX(port_throughput(&demand), front_end), operation->divider_cycles);
	return cost;
}
