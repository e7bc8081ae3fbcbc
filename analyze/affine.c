#include "analyze/affine.h"

#include <string.h>

#define GENERAL_REGISTERS 16
/* How far the classification of one symbol may recurse; beyond it, the step is unknown. */
#define MAX_DEPTH 64
/* How many symbols back a repeated computation is recognized. */
#define RECENT_SYMBOLS 24

typedef enum {
	SYMBOL_REGISTER, /* its value when the iteration starts */
	SYMBOL_CELL,	 /* what memory at inputs[0] holds when the iteration starts */
	SYMBOL_RESULT,	 /* of an operation on the inputs that is not linear */
	SYMBOL_OPAQUE,	 /* of nothing that is followed; `step_kind` is set from the start */
} SymbolKind;

typedef struct {
	SymbolKind kind;
	ZydisMnemonic operation;
	Affine inputs[2];
	bool is_classified;
	StepKind step_kind;
	Affine step;
} Symbol;

typedef struct {
	Affine address;
	Affine value;
} Cell;

struct Evaluator {
	GArray *symbols; /* symbol N, from 1, is element N - 1; the registers come first */
	Affine registers[GENERAL_REGISTERS];
	GHashTable *cells;
	guint depth;
};

guint affine_hash_terms(gconstpointer affine)
{
	const Affine *value = affine;
	guint hash = 0;

	for (guint i = 0; i < AFFINE_MAX_TERMS; i++)
		hash = hash * 8191 + value->symbols[i] * 31 + (guint)value->factors[i];
	return hash;
}

gboolean affine_equal_terms(gconstpointer a, gconstpointer b)
{
	const Affine *left = a, *right = b;

	return !memcmp(left->symbols, right->symbols, sizeof(left->symbols)) &&
	       !memcmp(left->factors, right->factors, sizeof(left->factors));
}

static guint hash_whole(gconstpointer affine)
{
	return affine_hash_terms(affine) * 131 + (guint)((const Affine *)affine)->constant;
}

static gboolean equal_whole(gconstpointer a, gconstpointer b)
{
	return !memcmp(a, b, sizeof(Affine));
}

static guint32 symbol_or_end(const Affine *value, guint term)
{
	return term < AFFINE_MAX_TERMS && value->symbols[term] ? value->symbols[term] : G_MAXUINT32;
}

bool affine_add(Affine *sum, const Affine *term, guint64 factor)
{
	Affine result = { .constant = sum->constant + factor * term->constant };
	guint count = 0;

	for (guint i = 0, j = 0;;) {
		guint32 left = symbol_or_end(sum, i), right = symbol_or_end(term, j);
		guint32 symbol = MIN(left, right);

		if (symbol == G_MAXUINT32)
			break;

		guint64 total = (left == symbol ? sum->factors[i++] : 0) +
				(right == symbol ? factor * term->factors[j++] : 0);

		if (!total)
			continue;
		if (count == AFFINE_MAX_TERMS)
			return false;
		result.symbols[count] = symbol;
		result.factors[count++] = total;
	}
	*sum = result;
	return true;
}

static Affine affine_of_symbol(guint32 symbol)
{
	return (Affine){ .symbols = { symbol }, .factors = { 1 } };
}

static Symbol *symbol_at(const Evaluator *evaluator, guint32 symbol)
{
	return &g_array_index(evaluator->symbols, Symbol, symbol - 1);
}

static Affine add_symbol(Evaluator *evaluator, Symbol symbol)
{
	g_array_append_val(evaluator->symbols, symbol);
	return affine_of_symbol(evaluator->symbols->len);
}

static Affine opaque(Evaluator *evaluator, StepKind kind)
{
	return add_symbol(
		evaluator,
		(Symbol){ .kind = SYMBOL_OPAQUE, .is_classified = true, .step_kind = kind });
}

/* Unoptimized code works out i * n anew for each access; they must get one symbol. */
static Affine result_of(Evaluator *evaluator, ZydisMnemonic operation, Affine a, Affine b)
{
	guint count = evaluator->symbols->len;

	for (guint symbol = count; symbol > GENERAL_REGISTERS && count - symbol < RECENT_SYMBOLS;
	     symbol--) {
		const Symbol *known = symbol_at(evaluator, symbol);

		if (known->operation == operation && equal_whole(&known->inputs[0], &a) &&
		    equal_whole(&known->inputs[1], &b))
			return affine_of_symbol(symbol);
	}
	return add_symbol(
		evaluator,
		(Symbol){ .kind = SYMBOL_RESULT, .operation = operation, .inputs = { a, b } });
}

static Affine sum_of(Evaluator *evaluator, Affine sum, Affine term, guint64 factor)
{
	Affine scaled = { 0 };

	if (affine_add(&sum, &term, factor))
		return sum;
	affine_add(&scaled, &term, factor);
	return result_of(evaluator, ZYDIS_MNEMONIC_ADD, sum, scaled);
}

Evaluator *evaluator_create(void)
{
	Evaluator *evaluator = g_new0(Evaluator, 1);

	evaluator->symbols = g_array_sized_new(FALSE, FALSE, sizeof(Symbol), 2 * GENERAL_REGISTERS);
	evaluator->cells = g_hash_table_new_full(hash_whole, equal_whole, g_free, NULL);
	for (guint i = 0; i < GENERAL_REGISTERS; i++)
		evaluator->registers[i] =
			add_symbol(evaluator, (Symbol){ .kind = SYMBOL_REGISTER });
	return evaluator;
}

void evaluator_destroy(Evaluator *evaluator)
{
	g_array_unref(evaluator->symbols);
	g_hash_table_unref(evaluator->cells);
	g_free(evaluator);
}

/* NULL unless it is a general register. */
static __attribute__((nonnull)) Affine *register_at(Evaluator *evaluator, ZydisRegister reg)
{
	if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15)
		return NULL;
	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	return &evaluator->registers[reg - ZYDIS_REGISTER_RAX];
}

Affine evaluator_register(const Evaluator *evaluator, guint index)
{
	return evaluator->registers[index];
}

static bool pushes(const Instruction *instruction)
{
	return instruction->info.meta.category == ZYDIS_CATEGORY_PUSH ||
	       instruction->info.meta.category == ZYDIS_CATEGORY_CALL;
}

Affine evaluator_address(Evaluator *evaluator, const Instruction *instruction,
			 const ZydisDecodedOperand *memory)
{
	const ZydisDecodedOperandMem *mem = &memory->mem;
	const Affine *base = register_at(evaluator, mem->base);
	const Affine *index = register_at(evaluator, mem->index);
	Affine address = base ? *base : (Affine){ 0 };

	if (mem->type == ZYDIS_MEMOP_TYPE_VSIB)
		return opaque(evaluator, STEP_INDIRECT);
	if (index)
		address = sum_of(evaluator, address, *index, mem->scale);
	if (mem->segment == ZYDIS_REGISTER_FS || mem->segment == ZYDIS_REGISTER_GS) {
		Affine segment = { .constant = mem->segment };

		address =
			sum_of(evaluator, address,
			       result_of(evaluator, ZYDIS_MNEMONIC_RDFSBASE, segment, segment), 1);
	}
	address.constant += mem->disp.value;
	if (mem->base == ZYDIS_REGISTER_RIP)
		address.constant += instruction->address.value + instruction->info.length;
	if (memory->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && pushes(instruction))
		address.constant -= memory->size / 8;
	return address;
}

static void set_cell(Evaluator *evaluator, Affine address, Affine value)
{
	Cell cell = { address, value };

	g_hash_table_add(evaluator->cells, g_memdup2(&cell, sizeof(cell)));
}

Affine evaluator_cell(Evaluator *evaluator, Affine address)
{
	const Cell *cell = g_hash_table_lookup(evaluator->cells, &address);

	if (cell)
		return cell->value;

	Affine value =
		add_symbol(evaluator, (Symbol){ .kind = SYMBOL_CELL, .inputs = { address } });

	set_cell(evaluator, address, value);
	return value;
}

static Affine read_operand(Evaluator *evaluator, const Instruction *instruction, guint index)
{
	const ZydisDecodedOperand *operand = &instruction->operands[index];

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return (Affine){ .constant = operand->imm.value.u };
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		Affine address = evaluator_address(evaluator, instruction, operand);

		return operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN
			       ? address
			       : evaluator_cell(evaluator, address);
	}

	const Affine *value = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
				      ? register_at(evaluator, operand->reg.value)
				      : NULL;

	if (!value)
		return opaque(evaluator, STEP_UNKNOWN);
	if (operand->size >= 32)
		return *value;
	/* A part of a register wraps too soon to be linear. */
	return result_of(evaluator, ZYDIS_MNEMONIC_MOVZX, *value,
			 (Affine){ .constant = operand->reg.value });
}

static void write_operand(Evaluator *evaluator, const Instruction *instruction, guint index,
			  Affine value)
{
	const ZydisDecodedOperand *operand = &instruction->operands[index];

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		set_cell(evaluator, evaluator_address(evaluator, instruction, operand), value);
		return;
	}

	Affine *reg = register_at(evaluator, operand->reg.value);

	if (reg)
		*reg = operand->size >= 32 ? value
					   : result_of(evaluator, ZYDIS_MNEMONIC_MOV, *reg, value);
}

static Affine product_of(Evaluator *evaluator, Affine a, Affine b)
{
	if (a.symbols[0] && b.symbols[0])
		return result_of(evaluator, ZYDIS_MNEMONIC_IMUL, a, b);
	return a.symbols[0] ? sum_of(evaluator, (Affine){ 0 }, a, b.constant)
			    : sum_of(evaluator, (Affine){ 0 }, b, a.constant);
}

/* The new first operand of an instruction that is linear; false for any other. */
static bool run_linear(Evaluator *evaluator, const Instruction *instruction, Affine *result)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	ZydisMnemonic mnemonic = instruction->info.mnemonic;
	guint count = instruction->info.operand_count_visible;

	switch (mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		*result = read_operand(evaluator, instruction, 1);
		return true;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		*result = read_operand(evaluator, instruction, 0);
		*result = sum_of(evaluator, *result, read_operand(evaluator, instruction, 1),
				 mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1);
		return true;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		*result = read_operand(evaluator, instruction, 0);
		result->constant += mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
		return true;
	case ZYDIS_MNEMONIC_NEG:
		*result = sum_of(evaluator, (Affine){ 0 }, read_operand(evaluator, instruction, 0),
				 -1);
		return true;
	case ZYDIS_MNEMONIC_XOR:
		*result = (Affine){ 0 };
		return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       operands[0].reg.value == operands[1].reg.value;
	case ZYDIS_MNEMONIC_SHL:
		if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return false;
		*result = sum_of(evaluator, (Affine){ 0 }, read_operand(evaluator, instruction, 0),
				 1ULL << (operands[1].imm.value.u & 63));
		return true;
	case ZYDIS_MNEMONIC_IMUL:
		if (count < 2)
			return false;
		*result = read_operand(evaluator, instruction, count - 2);
		*result = product_of(evaluator, *result,
				     read_operand(evaluator, instruction, count - 1));
		return true;
	default:
		return false;
	}
}

static bool is_integer(Evaluator *evaluator, const ZydisDecodedOperand *operand)
{
	return operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	       register_at(evaluator, operand->reg.value);
}

/* One value that stands for all that an instruction reads. */
static Affine combine_inputs(Evaluator *evaluator, const Instruction *instruction)
{
	const ZydisAccessedFlags *flags = instruction->info.cpu_flags;
	Affine value = { 0 };

	if ((flags && flags->tested) || !instruction->info.operand_count_visible)
		value = opaque(evaluator, STEP_UNKNOWN);
	for (guint i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];
		bool is_hidden_state = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
				       !is_integer(evaluator, operand);

		if (!is_hidden_state && (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ |
							     ZYDIS_OPERAND_ACTION_CONDWRITE)))
			value = result_of(evaluator, instruction->info.mnemonic, value,
					  read_operand(evaluator, instruction, i));
	}
	return value;
}

static void run_other(Evaluator *evaluator, const Instruction *instruction)
{
	Affine value = { 0 };
	guint written = 0;

	for (guint i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ||
		    !is_integer(evaluator, operand))
			continue;
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			value = opaque(evaluator, STEP_UNKNOWN);
		else if (!written++)
			value = combine_inputs(evaluator, instruction);
		else
			value = result_of(evaluator, instruction->info.mnemonic, value, value);
		write_operand(evaluator, instruction, i, value);
	}
}

static void run_call(Evaluator *evaluator)
{
	for (guint reg = 0; reg < GENERAL_REGISTERS; reg++)
		if (!(INSTRUCTION_CALLEE_SAVED >> reg & 1))
			evaluator->registers[reg] = opaque(evaluator, STEP_UNKNOWN);
}

void evaluator_run(Evaluator *evaluator, const Instruction *instruction)
{
	Affine *stack = register_at(evaluator, ZYDIS_REGISTER_RSP);
	Affine value;

	if (instruction->info.meta.category == ZYDIS_CATEGORY_CALL) {
		run_call(evaluator);
	} else if (instruction->info.mnemonic == ZYDIS_MNEMONIC_PUSH) {
		value = read_operand(evaluator, instruction, 0);
		stack->constant -= instruction->info.operand_width / 8;
		set_cell(evaluator, *stack, value);
	} else if (instruction->info.mnemonic == ZYDIS_MNEMONIC_POP) {
		value = evaluator_cell(evaluator, *stack);
		stack->constant += instruction->info.operand_width / 8;
		write_operand(evaluator, instruction, 0, value);
	} else if (run_linear(evaluator, instruction, &value)) {
		write_operand(evaluator, instruction, 0, value);
	} else {
		run_other(evaluator, instruction);
	}
}

static bool is_fixed(StepKind kind, const Affine *step)
{
	return kind == STEP_CONSTANT && !step->constant;
}

/* STEP_CONSTANT if a value never changes; otherwise how something computed from it moves. */
static StepKind variance(Evaluator *evaluator, const Affine *value)
{
	Affine step;
	StepKind kind = evaluator_step(evaluator, value, &step);

	return is_fixed(kind, &step) ? STEP_CONSTANT : MAX(kind, STEP_UNKNOWN);
}

/* For a register or cell, which ends the iteration with the value `end`. */
static StepKind classify_variable(Evaluator *evaluator, guint32 symbol, Affine end, Affine *step)
{
	Affine self = affine_of_symbol(symbol);

	*step = end;
	if (affine_add(step, &self, -1) && variance(evaluator, step) == STEP_CONSTANT)
		return step->symbols[0] ? STEP_INVARIANT : STEP_CONSTANT;
	/* Not a counter. It may be a copy of one, an iteration late. */
	return evaluator_step(evaluator, &end, step);
}

static StepKind classify_result(Evaluator *evaluator, const Symbol *result, Affine *step)
{
	Affine steps[2];
	StepKind a = evaluator_step(evaluator, &result->inputs[0], &steps[0]);
	StepKind b = evaluator_step(evaluator, &result->inputs[1], &steps[1]);

	*step = (Affine){ 0 };
	if (is_fixed(a, &steps[0]) && is_fixed(b, &steps[1]))
		return STEP_CONSTANT;
	if (result->operation != ZYDIS_MNEMONIC_IMUL || MAX(a, b) > STEP_INVARIANT ||
	    !(is_fixed(a, &steps[0]) || is_fixed(b, &steps[1])))
		return MAX(MAX(a, b), STEP_UNKNOWN);

	/* A counter times an invariant. */
	guint counter = is_fixed(a, &steps[0]);

	*step = product_of(evaluator, steps[counter], result->inputs[!counter]);
	return STEP_INVARIANT;
}

static StepKind classify(Evaluator *evaluator, guint32 symbol, Affine *step)
{
	/* A copy, since classifying may add symbols and move them. */
	const Symbol known = *symbol_at(evaluator, symbol);

	if (known.kind == SYMBOL_REGISTER)
		return classify_variable(evaluator, symbol, evaluator->registers[symbol - 1], step);
	if (known.kind == SYMBOL_RESULT)
		return classify_result(evaluator, &known, step);
	if (variance(evaluator, &known.inputs[0]) != STEP_CONSTANT)
		return STEP_INDIRECT;
	return classify_variable(evaluator, symbol, evaluator_cell(evaluator, known.inputs[0]),
				 step);
}

static const Symbol *classified(Evaluator *evaluator, guint32 symbol)
{
	Symbol *known = symbol_at(evaluator, symbol);
	Affine step = { 0 };

	if (known->is_classified)
		return known;
	/* This is what a symbol that depends on itself finds. */
	known->is_classified = true;
	known->step_kind = STEP_UNKNOWN;
	if (evaluator->depth == MAX_DEPTH)
		return known;
	evaluator->depth++;

	StepKind kind = classify(evaluator, symbol, &step);

	evaluator->depth--;
	known = symbol_at(evaluator, symbol);
	known->step_kind = kind;
	known->step = step;
	return known;
}

StepKind evaluator_step(Evaluator *evaluator, const Affine *value, Affine *step)
{
	StepKind kind = STEP_CONSTANT;

	*step = (Affine){ 0 };
	for (guint i = 0; i < AFFINE_MAX_TERMS && value->symbols[i]; i++) {
		const Symbol *symbol = classified(evaluator, value->symbols[i]);

		kind = MAX(kind, symbol->step_kind);
		if (!affine_add(step, &symbol->step, value->factors[i]))
			kind = MAX(kind, STEP_UNKNOWN);
	}
	if (kind > STEP_INVARIANT)
		return kind;
	return step->symbols[0] ? STEP_INVARIANT : STEP_CONSTANT;
}

Affine evaluator_normalize(Evaluator *evaluator, const Affine *value)
{
	Affine normal = { .constant = value->constant };

	for (guint i = 0; i < AFFINE_MAX_TERMS && value->symbols[i]; i++) {
		guint32 symbol = value->symbols[i];
		Affine term = affine_of_symbol(symbol), step;

		/* A register starts an iteration a step short of how it ends it. */
		if (symbol <= GENERAL_REGISTERS &&
		    evaluator_step(evaluator, &term, &step) <= STEP_INVARIANT) {
			term = evaluator->registers[symbol - 1];
			if (!affine_add(&term, &step, -1))
				return *value;
		}
		if (!affine_add(&normal, &term, value->factors[i]))
			return *value;
	}
	return normal;
}
