#include "analyze/model/decoder.h"

#include <fnmatch.h>
#include <string.h>

#include "analyze/model/machine.h"
#include "analyze/model/shortcut.h"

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
	bool is_float_add;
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

static bool is_float_add(Form form)
{
	return fnmatch("?(v)@(add|sub|addsub)[sp][sd]", ZydisMnemonicGetString(form.mnemonic),
		       FNM_EXTMATCH) == 0;
}

static const KnownForm *find_form(Decoder *decoder, Form form)
{
	guint64 key = form_key(form);
	KnownForm *known = decoder->forms[form.mnemonic];

	while (known && known->key != key)
		known = known->next;
	if (!known) {
		known = g_new(KnownForm, 1);
		*known = (KnownForm){ key,
				      timing_find(decoder->uarch, form),
				      domain_of(form),
				      is_float_add(form),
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
	if (memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
		operation->store = stage_of(&decoder->store[kind], repeats);
		if (kind == ACCESS_VECTOR512 && decoder->uarch->splits_512_stores)
			operation->uops = MAX(operation->uops, 2);
	}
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

static void add_alu_move(const Decoder *decoder, const Instruction *instruction,
			 Operation *operation)
{
	ZydisMnemonic mnemonic = instruction->info.mnemonic;
	bool extends_sign = mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD;

	if (!decoder->uarch->moves_through_alu || operation->is_vector ||
	    operation->execute.count || !(extends_sign || operation->store.repeats))
		return;
	operation->execute = stage_of(&decoder->simple, 1);
	operation->latency = extends_sign;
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

/* Intel's renamer cannot map a register onto itself. */
static bool eliminates_move(const Uarch *uarch, const Instruction *move, const Operation *operation)
{
	bool is_onto_itself = move->operands[0].reg.value == move->operands[1].reg.value;

	return operation->is_vector || (uarch->eliminates_integer_moves &&
					!(uarch->vendor == VENDOR_INTEL && is_onto_itself));
}

static void take_shortcut(const Decoder *decoder, const Instruction *instruction, Shortcut shortcut,
			  Operation *operation)
{
	operation->ignores_inputs = shortcut == SHORTCUT_ZERO || shortcut == SHORTCUT_INDEPENDENT;
	if (shortcut == SHORTCUT_NONE || shortcut == SHORTCUT_INDEPENDENT)
		return;
	operation->uops = 1;
	if (shortcut == SHORTCUT_MOVE && !eliminates_move(decoder->uarch, instruction, operation)) {
		operation->execute = stage_of(&decoder->simple, 1);
		operation->latency = 1;
	} else {
		operation->execute.count = 0;
		operation->latency = 0;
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
		.first_input_delay = timing->first_input_delay,
		.flags_delay = timing->flags_delay,
		.divider_cycles = timing->divider_cycles,
		.domain = known->domain,
		.is_float_add = known->is_float_add,
		.is_vector = known->has_vector_operand ||
			     instruction->info.meta.isa_ext == ZYDIS_ISA_EXT_X87,
	};

	operation.divider = operation.is_vector ? DIVIDER_FLOAT : DIVIDER_INTEGER;
	if (operation.origin != COST_UNKNOWN && !is_supported(decoder->uarch, instruction))
		operation.origin = COST_UNSUPPORTED;
	take_shortcut(decoder, instruction, shortcut_find(instruction, form), &operation);
	add_accesses(decoder, instruction, &operation);
	add_alu_move(decoder, instruction, &operation);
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
