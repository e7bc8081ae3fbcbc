#include "analyze/metrics/classify.h"

#include <string.h>

#include "analyze/effects.h"
#include "base/search.h"

typedef enum {
	SPAN_WIDEST,	/* All of its widest vector operand. */
	SPAN_NARROWEST, /* All of its narrowest one. */
	SPAN_HALF,
	SPAN_QUADWORD,
	SPAN_ELEMENT,
} Span;

typedef struct {
	const char *prefix; /* Of the mnemonic, without AVX's `v`. */
	WorkKind work;
	Span span;
} Family;

/* Sorted by first letter; among those, the first that matches counts. */
static const Family simd_families[] = {
	{ "add", WORK_ADD_SUB, SPAN_WIDEST },
	{ "and", WORK_LOGIC, SPAN_WIDEST },
	{ "align", WORK_SHUFFLE, SPAN_WIDEST },
	{ "blend", WORK_LOGIC, SPAN_WIDEST },
	{ "broadcasts", WORK_SHUFFLE, SPAN_ELEMENT },
	{ "broadcast", WORK_SHUFFLE, SPAN_NARROWEST },
	{ "cvt", WORK_CONVERT, SPAN_NARROWEST },
	{ "div", WORK_DIV_SQRT, SPAN_WIDEST },
	{ "dpp", WORK_FMA, SPAN_WIDEST },
	{ "extractps", WORK_SHUFFLE, SPAN_ELEMENT },
	{ "extract", WORK_SHUFFLE, SPAN_NARROWEST },
	{ "fm", WORK_FMA, SPAN_WIDEST },
	{ "fnm", WORK_FMA, SPAN_WIDEST },
	{ "gather", WORK_GATHER, SPAN_WIDEST },
	{ "hadd", WORK_ADD_SUB, SPAN_WIDEST },
	{ "hsub", WORK_ADD_SUB, SPAN_WIDEST },
	{ "insertps", WORK_SHUFFLE, SPAN_ELEMENT },
	{ "insert", WORK_SHUFFLE, SPAN_NARROWEST },
	{ "k", WORK_LOGIC, SPAN_ELEMENT },
	{ "lddqu", WORK_MOVE, SPAN_WIDEST },
	{ "mul", WORK_MUL, SPAN_WIDEST },
	{ "movddup", WORK_SHUFFLE, SPAN_HALF },
	{ "movshdup", WORK_SHUFFLE, SPAN_HALF },
	{ "movsldup", WORK_SHUFFLE, SPAN_HALF },
	{ "movhlps", WORK_SHUFFLE, SPAN_QUADWORD },
	{ "movlhps", WORK_SHUFFLE, SPAN_QUADWORD },
	{ "movhp", WORK_MOVE, SPAN_QUADWORD },
	{ "movlp", WORK_MOVE, SPAN_QUADWORD },
	{ "movmsk", WORK_OTHER, SPAN_WIDEST },
	{ "movdq", WORK_MOVE, SPAN_WIDEST },
	{ "movd", WORK_MOVE, SPAN_ELEMENT },
	{ "movq", WORK_MOVE, SPAN_ELEMENT },
	{ "mov", WORK_MOVE, SPAN_WIDEST },
	{ "maskmov", WORK_MOVE, SPAN_WIDEST },
	{ "or", WORK_LOGIC, SPAN_WIDEST },
	{ "padd", WORK_ADD_SUB, SPAN_WIDEST },
	{ "psub", WORK_ADD_SUB, SPAN_WIDEST },
	{ "phadd", WORK_ADD_SUB, SPAN_WIDEST },
	{ "phsub", WORK_ADD_SUB, SPAN_WIDEST },
	{ "pmul", WORK_MUL, SPAN_WIDEST },
	{ "pmadd", WORK_FMA, SPAN_WIDEST },
	{ "pdp", WORK_FMA, SPAN_WIDEST },
	{ "perm", WORK_SHUFFLE, SPAN_WIDEST },
	{ "pshuf", WORK_SHUFFLE, SPAN_WIDEST },
	{ "punpck", WORK_SHUFFLE, SPAN_WIDEST },
	{ "pack", WORK_SHUFFLE, SPAN_WIDEST },
	{ "palign", WORK_SHUFFLE, SPAN_WIDEST },
	{ "pslldq", WORK_SHUFFLE, SPAN_WIDEST },
	{ "psrldq", WORK_SHUFFLE, SPAN_WIDEST },
	{ "pbroadcast", WORK_SHUFFLE, SPAN_ELEMENT },
	{ "pextr", WORK_SHUFFLE, SPAN_ELEMENT },
	{ "pinsr", WORK_SHUFFLE, SPAN_ELEMENT },
	{ "pxor", WORK_LOGIC, SPAN_WIDEST },
	{ "pand", WORK_LOGIC, SPAN_WIDEST },
	{ "por", WORK_LOGIC, SPAN_WIDEST },
	{ "pternlog", WORK_LOGIC, SPAN_WIDEST },
	{ "pblend", WORK_LOGIC, SPAN_WIDEST },
	{ "pgather", WORK_GATHER, SPAN_WIDEST },
	{ "pscatter", WORK_GATHER, SPAN_WIDEST },
	{ "pmaskmov", WORK_MOVE, SPAN_WIDEST },
	{ "rcp", WORK_DIV_SQRT, SPAN_WIDEST },
	{ "rsqrt", WORK_DIV_SQRT, SPAN_WIDEST },
	{ "sub", WORK_ADD_SUB, SPAN_WIDEST },
	{ "shuf", WORK_SHUFFLE, SPAN_WIDEST },
	{ "sqrt", WORK_DIV_SQRT, SPAN_WIDEST },
	{ "scatter", WORK_GATHER, SPAN_WIDEST },
	{ "unpck", WORK_SHUFFLE, SPAN_WIDEST },
	{ "xor", WORK_LOGIC, SPAN_WIDEST },
};

static const Family x87_families[] = {
	{ "fadd", WORK_ADD_SUB, SPAN_ELEMENT },	  { "fiadd", WORK_ADD_SUB, SPAN_ELEMENT },
	{ "fsub", WORK_ADD_SUB, SPAN_ELEMENT },	  { "fisub", WORK_ADD_SUB, SPAN_ELEMENT },
	{ "fmul", WORK_MUL, SPAN_ELEMENT },	  { "fimul", WORK_MUL, SPAN_ELEMENT },
	{ "fdiv", WORK_DIV_SQRT, SPAN_ELEMENT },  { "fidiv", WORK_DIV_SQRT, SPAN_ELEMENT },
	{ "fsqrt", WORK_DIV_SQRT, SPAN_ELEMENT }, { "fild", WORK_CONVERT, SPAN_ELEMENT },
	{ "fist", WORK_CONVERT, SPAN_ELEMENT },	  { "fld", WORK_MOVE, SPAN_ELEMENT },
	{ "fst", WORK_MOVE, SPAN_ELEMENT },	  { "fxch", WORK_MOVE, SPAN_ELEMENT },
};

static Family find_family(const Family *families, guint count, const char *name)
{
	guint first = SEARCH_COUNT_WHILE(i, count, families[i].prefix[0] < name[0]);

	for (guint i = first; i < count && families[i].prefix[0] == name[0]; i++) {
		const char *prefix = families[i].prefix;
		guint same = 1;

		while (prefix[same] && prefix[same] == name[same])
			same++;
		if (!prefix[same])
			return families[i];
	}
	return (Family){ "", WORK_OTHER, SPAN_WIDEST };
}

static bool is_control(const Instruction *instruction)
{
	switch (instruction->info.meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_RET:
	case ZYDIS_CATEGORY_PUSH:
	case ZYDIS_CATEGORY_POP:
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_PREFETCHWT1:
	case ZYDIS_CATEGORY_CET:
		return true;
	default:
		return instruction->info.operand_count_visible == 0 &&
		       instruction->info.meta.category != ZYDIS_CATEGORY_STRINGOP &&
		       instruction->info.meta.category != ZYDIS_CATEGORY_X87_ALU;
	}
}

static WorkKind integer_work(const Instruction *instruction)
{
	switch (instruction->info.mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_ADC:
	case ZYDIS_MNEMONIC_ADCX:
	case ZYDIS_MNEMONIC_ADOX:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_SBB:
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
	case ZYDIS_MNEMONIC_NEG:
		return WORK_ADD_SUB;
	case ZYDIS_MNEMONIC_MUL:
	case ZYDIS_MNEMONIC_MULX:
	case ZYDIS_MNEMONIC_IMUL:
		return WORK_MUL;
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
		return WORK_DIV_SQRT;
	default:
		break;
	}
	if (instruction->info.meta.category == ZYDIS_CATEGORY_DATAXFER)
		return WORK_MOVE;
	return instruction->info.meta.category == ZYDIS_CATEGORY_LOGICAL ? WORK_LOGIC : WORK_OTHER;
}

/* What the visible operands are like. */
typedef struct {
	bool has_simd_register;
	guint widest_bits; /* Of vector registers and memory. */
	guint narrowest_bits;
	guint widest_element_bits;
	guint narrowest_element_bits;
} Shape;

static bool is_vector_register(ZydisRegister reg)
{
	return register_vector_index(reg) >= 0 ||
	       (reg >= ZYDIS_REGISTER_MM0 && reg <= ZYDIS_REGISTER_MM7);
}

static Shape find_shape(const Instruction *instruction)
{
	Shape shape = { .narrowest_bits = G_MAXUINT, .narrowest_element_bits = G_MAXUINT };

	for (guint i = 0; i < instruction->info.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];
		bool is_register = operand->type == ZYDIS_OPERAND_TYPE_REGISTER;
		ZydisRegister reg = is_register ? operand->reg.value : ZYDIS_REGISTER_NONE;

		shape.has_simd_register |= is_vector_register(reg) ||
					   (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7);
		if (!is_vector_register(reg) && operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		shape.widest_bits = MAX(shape.widest_bits, operand->size);
		shape.narrowest_bits = MIN(shape.narrowest_bits, operand->size);
		shape.widest_element_bits = MAX(shape.widest_element_bits, operand->element_size);
		shape.narrowest_element_bits =
			MIN(shape.narrowest_element_bits, operand->element_size);
	}
	return shape;
}

/* The element's bits if two letters are a floating-point type, such as `ps` or `sd`; else 0. */
static guint float_type_bits(const char *type)
{
	if (type[0] != 'p' && type[0] != 's')
		return 0;
	return type[1] == 'd' ? 64 : type[1] == 's' ? 32 : type[1] == 'h' ? 16 : 0;
}

/* The two letters of a mnemonic that name its floating-point type, or NULL. */
static const char *find_float_type(const char *name, const Family *family)
{
	gsize length = strlen(name);

	if (length < 4 || name[0] == 'k' || (name[0] == 'p' && !g_str_has_prefix(name, "perm")))
		return NULL;
	if (float_type_bits(name + length - 2))
		return name + length - 2;
	if (family->work == WORK_CONVERT)
		return strchr(name, '2') ? strchr(name, '2') - 2 : NULL;
	if (family->span == SPAN_HALF)
		return g_str_equal(name, "movddup") ? "pd" : "ps";
	if (family->work != WORK_SHUFFLE)
		return NULL;
	return strstr(name, "f32x")			      ? "ps"
	       : strstr(name, "f64x") || strstr(name, "f128") ? "pd"
							      : NULL;
}

static guint span_bits(Span span, const Shape *shape, guint element_bits)
{
	switch (span) {
	case SPAN_WIDEST:
		return shape->widest_bits;
	case SPAN_NARROWEST:
		return MIN(shape->narrowest_bits, shape->widest_bits);
	case SPAN_HALF:
		return shape->widest_bits / 2;
	case SPAN_QUADWORD:
		return 64;
	default:
		return element_bits;
	}
}

static void classify_simd(const Instruction *instruction, const Shape *shape,
			  InstructionClass *class)
{
	const char *name = ZydisMnemonicGetString(instruction->info.mnemonic);

	name += name[0] == 'v';
	Family family = find_family(simd_families, G_N_ELEMENTS(simd_families), name);
	const char *type = find_float_type(name, &family);
	guint element_bits = type ? float_type_bits(type) : shape->widest_element_bits;

	if (family.work == WORK_CONVERT || (!type && family.span == SPAN_ELEMENT))
		element_bits = shape->narrowest_element_bits;
	if (type && type[0] == 's')
		family.span = SPAN_ELEMENT;
	class->work = family.work;
	class->is_simd = true;
	class->is_float = type != NULL;
	class->element_bits = CLAMP(element_bits, 8, 64);
	class->data_bits =
		MAX(span_bits(family.span, shape, class->element_bits), class->element_bits);
	class->lanes = class->data_bits / class->element_bits;
	class->is_packed = class->lanes > 1;
}

static void count_bytes(const Instruction *instruction, InstructionClass *class)
{
	ZydisInstructionCategory category = instruction->info.meta.category;
	guint count = category == ZYDIS_CATEGORY_STRINGOP ? instruction->info.operand_count
							  : instruction->info.operand_count_visible;

	for (guint i = 0; i < count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (!operand_touches_memory(instruction, operand))
			continue;
		guint bytes = operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB ? class->data_bits / 8
									 : operand->size / 8;

		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
			class->bytes_loaded += bytes;
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			class->bytes_stored += bytes;
	}
}

InstructionClass instruction_classify(const Instruction *instruction)
{
	InstructionClass class = { .lanes = 1, .element_bits = instruction->info.operand_width };
	Shape shape = find_shape(instruction);

	class.data_bits = class.element_bits;
	if (is_control(instruction)) {
		class.work = WORK_CONTROL;
	} else if (shape.has_simd_register) {
		classify_simd(instruction, &shape, &class);
	} else if (instruction->info.meta.category == ZYDIS_CATEGORY_X87_ALU) {
		class.work = find_family(x87_families, G_N_ELEMENTS(x87_families),
					 ZydisMnemonicGetString(instruction->info.mnemonic))
				     .work;
		class.is_float = true;
		class.element_bits = class.data_bits = 64;
	} else {
		class.work = integer_work(instruction);
	}
	if (class.is_float && class.work >= WORK_ADD_SUB && class.work <= WORK_DIV_SQRT)
		class.flop = class.lanes * (class.work == WORK_FMA ? 2 : 1);
	count_bytes(instruction, &class);
	return class;
}
