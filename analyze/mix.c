#include "analyze/mix.h"

#include "analyze/metrics/classify.h"

/* The counters, in the order in which SDE prints them. One whose name ends in `-` or `_` is a
 * family, with a number or a name after it. */
/* clang-format off */
#define COUNTERS(X)                                                                                \
	X(ATOMIC, "mem-atomic") X(STACK_READ, "stack-read") X(STACK_WRITE, "stack-write")          \
	X(IPREL_READ, "iprel-read") X(IPREL_WRITE, "iprel-write") X(READ_BYTES, "mem-read-")       \
	X(WRITE_BYTES, "mem-write-") X(READ, "mem-read") X(WRITE, "mem-write") X(MEMORY, "mem")    \
	X(EXTENSION, "isa-ext-") X(SET, "isa-set-") X(CATEGORY, "category-") X(LENGTH, "ilen-")    \
	X(NOP_LENGTH, "nop-ilen-") X(SCALAR_SIMD, "scalar-simd") X(SSE_SCALAR, "sse-scalar")       \
	X(SSE_PACKED, "sse-packed") X(AVX_SCALAR, "avx-scalar") X(AVX128, "avx128")                \
	X(AVX256, "avx256") X(AVX512, "avx512") X(GPR64, "gpr64") X(PREFIXES, "legacy-prefixes-")  \
	X(ESCAPES, "legacy-prefixes-and-escapes-") X(SEGMENT, "segment_prefix")                    \
	X(LOCK, "lock_prefix") X(REP, "rep_prefix") X(OPERAND_SIZE, "66_prefix")                   \
	X(ADDRESS_SIZE, "asz_prefix") X(REX, "rex_prefix") X(REX_W, "rexw_prefix")                 \
	X(REX_R, "rexr_prefix") X(REX_X, "rexx_prefix") X(REX_B, "rexb_prefix")                    \
	X(PREFIXED_BRANCH, "PL-prefixed-") X(SIB, "sib") X(LOAD_OP, "loadop")                      \
	X(ONE_MEMOP, "one-memops") X(TWO_MEMOPS, "two-memops") X(FORWARD, "cond-branch-forward")   \
	X(BACKWARD, "cond-branch-backward") X(DISP_ONLY, "disp_only") X(INDEX_DISP, "index_disp")  \
	X(BASE_ONLY, "base_only") X(BASE_DISP, "base_disp") X(BASE_INDEX, "base_index")            \
	X(BASE_INDEX_DISP, "base_index_disp") X(SCALE, "scale_") X(DISP8, "memdisp8")              \
	X(DISP32, "memdisp32") X(ELEMENTS, "elements_") X(BROADCAST, "broadcast_")                 \
	X(CONVERT, "convert_") X(TRANSFER, "dataxfer_") X(OPCODE, "")
/* clang-format on */

#define AS_ENUM(id, name) COUNTER_##id,
#define AS_NAME(id, name) name,
typedef enum {
	COUNTERS(AS_ENUM)
} Counter;
static const char *const counter_names[] = { COUNTERS(AS_NAME) };

typedef enum {
	FORM_PLAIN,
	FORM_LOCK,
	FORM_REP,
	FORM_REPE,
	FORM_REPNE,
	FORM_NEAR,
	FORM_XMM
} Form;

#define MEMBER_BITS 24

typedef struct {
	guint32 key; /* The Counter, above its member. */
	guint64 count;
} Sum;

struct Mix {
	GHashTable *places; /* By key: one more than the index of its Sum. */
	GArray *sums;
	guint64 total;
};

/* One instruction, while it is counted. */
typedef struct {
	Mix *mix;
	const Instruction *instruction;
	guint64 times;
} Counting;

Mix *mix_create(void)
{
	Mix *mix = g_new0(Mix, 1);

	mix->places = g_hash_table_new(NULL, NULL);
	mix->sums = g_array_new(FALSE, FALSE, sizeof(Sum));
	return mix;
}

void mix_destroy(Mix *mix)
{
	g_hash_table_unref(mix->places);
	g_array_unref(mix->sums);
	g_free(mix);
}

static void add_sum(Mix *mix, Sum sum)
{
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(mix->places, GUINT_TO_POINTER(sum.key)));

	if (place > 0) {
		g_array_index(mix->sums, Sum, place - 1).count += sum.count;
	} else {
		g_array_append_val(mix->sums, sum);
		g_hash_table_insert(mix->places, GUINT_TO_POINTER(sum.key),
				    GUINT_TO_POINTER(mix->sums->len));
	}
}

static void count_member(const Counting *counting, Counter counter, guint member)
{
	add_sum(counting->mix, (Sum){ (guint32)counter << MEMBER_BITS | member, counting->times });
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

static const char *name_extension(ZydisISAExt extension)
{
	return extension == ZYDIS_ISA_EXT_AMD3DNOW_PREFETCH ? "3DNOW"
							    : ZydisISAExtGetString(extension);
}

const char *mix_extension_name(const Instruction *instruction)
{
	return name_extension(extension_of(instruction));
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

static Form form_of(const ZydisDecodedInstruction *info)
{
	if (info->attributes & ZYDIS_ATTRIB_HAS_LOCK)
		return FORM_LOCK;
	if (info->attributes & ZYDIS_ATTRIB_HAS_REP)
		return FORM_REP;
	if (info->attributes & (ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
		return info->attributes & ZYDIS_ATTRIB_HAS_REPE ? FORM_REPE : FORM_REPNE;
	if (info->mnemonic == ZYDIS_MNEMONIC_CALL || info->mnemonic == ZYDIS_MNEMONIC_RET)
		return FORM_NEAR;
	if (info->mnemonic == ZYDIS_MNEMONIC_MOVSD || info->mnemonic == ZYDIS_MNEMONIC_CMPSD)
		return info->meta.category == ZYDIS_CATEGORY_STRINGOP ? FORM_PLAIN : FORM_XMM;
	return FORM_PLAIN;
}

static void count_prefixes(const Counting *counting)
{
	const ZydisDecodedInstruction *info = &counting->instruction->info;
	Form form = form_of(info);
	guint prefixes =
		count_if(counting, COUNTER_SEGMENT, has_prefix(info, "\x26\x2e\x36\x3e\x64\x65")) +
		count_if(counting, COUNTER_LOCK, form == FORM_LOCK) +
		count_if(counting, COUNTER_REP, form >= FORM_REP && form <= FORM_REPNE) +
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
		     class.is_float << 22 | class.element_bits << 11 | class.lanes);
}

void mix_add_instruction(Mix *mix, const Instruction *instruction, guint64 times)
{
	const ZydisDecodedInstruction *info = &instruction->info;
	ZydisInstructionCategory category = category_of(instruction);
	bool is_mark = is_landing_mark(instruction);
	Counting counting = { mix, instruction, times };

	if (times == 0)
		return;
	mix->total += times;
	count_member(&counting, COUNTER_OPCODE,
		     (is_mark ? ZYDIS_MNEMONIC_NOP : info->mnemonic) << 3 | form_of(info));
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

void mix_add(Mix *mix, const Mix *more)
{
	mix->total += more->total;
	for (guint i = 0; i < more->sums->len; i++)
		add_sum(mix, g_array_index(more->sums, Sum, i));
}

guint64 mix_total(const Mix *mix)
{
	return mix->total;
}

static char *name_opcode(guint member)
{
	static const char *const before[8] = {
		[FORM_REP] = "rep_", [FORM_REPE] = "repe_", [FORM_REPNE] = "repne_"
	};
	static const char *const after[8] = {
		[FORM_LOCK] = "_lock", [FORM_NEAR] = "_near", [FORM_XMM] = "_xmm"
	};
	g_autofree char *name =
		g_strconcat(before[member & 7] ?: "", ZydisMnemonicGetString(member >> 3),
			    after[member & 7], NULL);

	return g_ascii_strup(name, -1);
}

static char *name_elements(guint member)
{
	guint bits = member >> 11 & 0x7ff;
	guint lanes = member & 0x7ff;

	if (!(member >> 22))
		return g_strdup_printf("i%u_%u", bits, lanes);
	return g_strdup_printf("fp_%s_%u",
			       bits == 64   ? "double"
			       : bits == 32 ? "single"
					    : "half",
			       lanes);
}

static char *name_member(Counter counter, guint member)
{
	const char *family = counter_names[counter];

	if (counter == COUNTER_OPCODE)
		return name_opcode(member);
	if (counter >= COUNTER_ELEMENTS)
		return name_elements(member);
	if (counter == COUNTER_EXTENSION)
		return g_strdup(name_extension(member));
	if (counter == COUNTER_SET)
		return g_strdup(ZydisISASetGetString(member));
	if (counter == COUNTER_CATEGORY)
		return g_strdup(ZydisCategoryGetString(member));
	if (counter == COUNTER_PREFIXED_BRANCH)
		return g_strdelimit(g_strdup(ZydisCategoryGetString(member)), "_", '-');
	return strchr("-_", family[strlen(family) - 1]) ? g_strdup_printf("%u", member)
							: g_strdup("");
}

static int compare_keys(const void *left, const void *right)
{
	guint32 a = ((const Sum *)left)->key;
	guint32 b = ((const Sum *)right)->key;

	return (a > b) - (a < b);
}

/* The sort is stable, so the counters stay as they are. */
static int compare_opcodes(const void *left, const void *right)
{
	const MixEntry *a = left;
	const MixEntry *b = right;

	return a->is_opcode && b->is_opcode ? strcmp(a->name, b->name)
					    : a->is_opcode - b->is_opcode;
}

GArray *mix_list(const Mix *mix)
{
	GArray *entries = g_array_sized_new(FALSE, FALSE, sizeof(MixEntry), mix->sums->len);
	g_autoptr(GArray) sums = g_array_copy(mix->sums);

	g_array_sort(sums, compare_keys);
	for (guint i = 0; i < sums->len; i++) {
		Sum sum = g_array_index(sums, Sum, i);
		Counter counter = sum.key >> MEMBER_BITS;
		g_autofree char *member = name_member(counter, sum.key & ((1 << MEMBER_BITS) - 1));
		MixEntry entry = { .is_opcode = counter == COUNTER_OPCODE, .count = sum.count };

		g_snprintf(entry.name, sizeof(entry.name), "%s%s", counter_names[counter], member);
		g_array_append_val(entries, entry);
	}
	g_array_sort(entries, compare_opcodes);
	return entries;
}
