#include "analyze/counts/odometers/recipe.h"

#include <string.h>

#define INPUT_COUNT (CELL_COUNT + ARGUMENT_COUNT)
/* A sample has no more of the stack than this, above and below its pointer. */
#define HIGHEST_SLOT_BYTES 888
#define LOWEST_SLOT_BYTES (-128)

/* symbolic = numeric, where the symbols of `numeric` are inputs, counted from 1. */
typedef struct {
	Value symbolic;
	Value numeric;
	guint32 pivot; /* No later row has this symbol. */
} Row;

typedef struct Preparation {
	Derivation derivation;
	Recipe input;
} Preparation;

struct Equations {
	const Machine *machine;
	GPtrArray *pantry;
	Row rows[INPUT_COUNT];
	guint row_count;
	Ingredient inputs[INPUT_COUNT];
};

static void reduce(const Equations *equations, Row *row)
{
	for (guint i = 0; i < equations->row_count && !value_is_constant(&row->symbolic); i++) {
		const Row *known = &equations->rows[i];
		gint64 factor = (gint64)value_factor(&row->symbolic, known->pivot);
		gint64 unit = (gint64)value_factor(&known->symbolic, known->pivot);
		Row reduced = *row;

		if (factor != 0 && factor != G_MININT64 && factor % unit == 0 &&
		    value_add(&reduced.symbolic, &known->symbolic, -(guint64)(factor / unit)) &&
		    value_add(&reduced.numeric, &known->numeric, -(guint64)(factor / unit)))
			*row = reduced;
	}
}

static void add_row(Equations *equations, guint input, Value symbolic)
{
	Row row = { symbolic, value_of_symbol(input + 1), 0 };

	reduce(equations, &row);
	row.pivot = row.symbolic.sum.symbols[0];
	for (guint i = 0; i < AFFINE_MAX_TERMS; i++)
		if (row.symbolic.sum.factors[i] == 1 || row.symbolic.sum.factors[i] == G_MAXUINT64)
			row.pivot = row.symbolic.sum.symbols[i];
	if (row.pivot)
		equations->rows[equations->row_count++] = row;
}

static Ingredient locate_slot(const Machine *machine, const Cells *cells, const Slot *slot)
{
	Value base = value_of_symbol(slot->base);

	for (guint8 cell = CELL_RSP; cell >= CELL_RBP; cell--) {
		Value pointer = machine_value(machine, cells, cell);
		gint64 offset = (gint64)((guint64)slot->offset_bytes - pointer.sum.constant);

		if (pointer.narrow || !affine_equal_terms(&pointer.sum, &base.sum))
			continue;
		if (offset > HIGHEST_SLOT_BYTES ||
		    offset < (cell == CELL_RSP ? LOWEST_SLOT_BYTES : G_MININT32))
			break;
		return (Ingredient){ FROM_SLOT, cell, (gint32)offset, NULL };
	}
	return (Ingredient){ 0 };
}

static void add_cells(Equations *equations, const Machine *machine, const Cells *cells,
		      CellSet chosen)
{
	/* Those with all 64 bits go first, so that a result is narrow only if it has to be. */
	for (guint narrow = 0; narrow < 2; narrow++) {
		for (guint cell = machine_cell_count(machine); cell-- > 0;) {
			Value value = machine_value(machine, cells, cell);

			if (chosen & cell_bit(cell) && equations->inputs[cell].kind &&
			    value.narrow == narrow)
				add_row(equations, cell, value);
		}
	}
}

Equations *equations_create(const Machine *machine, const Cells *cells, bool in_caller,
			    GPtrArray *pantry)
{
	Equations *equations = g_new0(Equations, 1);
	CellSet registers = 0xffff;
	CellSet first = in_caller ? CELLS_CALLEE_SAVED : registers;

	equations->machine = machine;
	equations->pantry = pantry;
	for (guint8 cell = 0; cell < CELL_REGISTERS; cell++)
		if (!(cells->doubtful & 1U << cell))
			equations->inputs[cell] = (Ingredient){ FROM_REGISTER, cell, 0, NULL };
	for (guint cell = CELL_REGISTERS; cell < machine_cell_count(machine); cell++)
		equations->inputs[cell] = locate_slot(machine, cells, machine_slot(machine, cell));
	add_cells(equations, machine, cells, first);
	add_cells(equations, machine, cells, ~registers);
	add_cells(equations, machine, cells, registers & ~first);
	/* A caller may know any one argument without the others, so they are not combined. */
	for (guint8 i = 0; i < ARGUMENT_COUNT; i++) {
		guint32 symbol = symbol_make(MACHINE_ON_ENTRY, 0, ARGUMENT_CELL(i));

		equations->inputs[CELL_COUNT + i] = (Ingredient){ FROM_ARGUMENT, i, 0, NULL };
		equations->rows[equations->row_count++] =
			(Row){ value_of_symbol(symbol), value_of_symbol(CELL_COUNT + i + 1),
			       symbol };
	}
	return equations;
}

void equations_destroy(Equations *equations)
{
	g_free(equations);
}

static void add_ingredient(Recipe *recipe, guint64 factor, Ingredient ingredient)
{
	guint count = 0;

	while (count < AFFINE_MAX_TERMS && recipe->factors[count])
		count++;
	recipe->known &= count < AFFINE_MAX_TERMS && ingredient.kind != FROM_NOWHERE;
	if (recipe->known) {
		recipe->factors[count] = factor;
		recipe->ingredients[count] = ingredient;
	}
}

static Recipe solve(const Equations *equations, const Value *wanted, guint depth_limit);

static Ingredient keep(const Equations *equations, const Derivation *derivation, Recipe input)
{
	if (!input.known)
		return (Ingredient){ 0 };

	Preparation *kept = g_memdup2(&(Preparation){ *derivation, input }, sizeof(Preparation));
	g_ptr_array_add(equations->pantry, kept);
	return (Ingredient){ .kind = FROM_DERIVATION, .preparation = kept };
}

/* A symbol that no cell holds may yet be worked out afresh. */
static Ingredient prepare(const Equations *equations, guint32 symbol, guint depth_limit)
{
	const Derivation *derivation = machine_derivation(equations->machine, symbol);

	if (!derivation || derivation->depth > depth_limit)
		return (Ingredient){ 0 };

	return keep(equations, derivation,
		    solve(equations, &derivation->input, derivation->depth - 1));
}

static Recipe solve(const Equations *equations, const Value *wanted, guint depth_limit)
{
	Row row = { .symbolic = *wanted };
	const Affine *left = &row.symbolic.sum;
	const Affine *inputs = &row.numeric.sum;

	/* What is left of `symbolic` is then `wanted` plus `numeric`. */
	reduce(equations, &row);

	Recipe recipe = { .known = true,
			  .narrow = row.symbolic.narrow,
			  .constant = left->constant };
	for (guint i = 0; i < AFFINE_MAX_TERMS && inputs->symbols[i]; i++)
		add_ingredient(&recipe, -inputs->factors[i],
			       equations->inputs[inputs->symbols[i] - 1]);
	for (guint i = 0; i < AFFINE_MAX_TERMS && left->symbols[i] && recipe.known; i++)
		add_ingredient(&recipe, left->factors[i],
			       prepare(equations, left->symbols[i], depth_limit));
	return recipe;
}

Recipe equations_solve(const Equations *equations, const Value *wanted)
{
	return solve(equations, wanted, G_MAXUINT);
}

static bool moves(const Equations *equations, const Value *value, SymbolMotion *motion,
		  const void *context)
{
	for (guint i = 0; i < AFFINE_MAX_TERMS && value->sum.symbols[i]; i++) {
		const Derivation *derivation =
			machine_derivation(equations->machine, value->sum.symbols[i]);

		if (derivation ? moves(equations, &derivation->input, motion, context)
			       : motion(value->sum.symbols[i], &(Value){ 0 }, &(guint64){ 0 },
					context))
			return true;
	}
	return false;
}

Recipe equations_foresee(const Equations *equations, const Value *wanted, SymbolMotion *motion,
			 const void *context)
{
	Recipe moving = { .known = true };
	Value still = *wanted;

	for (guint i = 0; i < AFFINE_MAX_TERMS && wanted->sum.symbols[i]; i++) {
		Value symbol = value_of_symbol(wanted->sum.symbols[i]);
		const Derivation *derivation =
			machine_derivation(equations->machine, wanted->sum.symbols[i]);
		guint64 factor = wanted->sum.factors[i];
		Value first = { 0 };
		guint64 step = 0;

		if (!moves(equations, &symbol, motion, context))
			continue;
		if (derivation)
			add_ingredient(&moving, factor,
				       keep(equations, derivation,
					    equations_foresee(equations, &derivation->input, motion,
							      context)));
		else if (motion(wanted->sum.symbols[i], &first, &step, context))
			add_ingredient(&moving, factor * step,
				       (Ingredient){ .kind = FROM_ITERATION });
		moving.known &=
			value_add(&still, &symbol, -factor) && value_add(&still, &first, factor);
	}

	Recipe recipe = equations_solve(equations, &still);
	recipe.known &= moving.known;
	for (guint i = 0; i < AFFINE_MAX_TERMS && moving.factors[i]; i++)
		add_ingredient(&recipe, moving.factors[i], moving.ingredients[i]);
	return recipe;
}

Ingredient equations_locate(const Equations *equations, guint cell)
{
	return equations->inputs[cell];
}

static Number follow_derivation(const Preparation *preparation, const FrameState *frame)
{
	const Derivation *derivation = &preparation->derivation;
	Number input = recipe_follow(&preparation->input, frame);
	bool is_short = derivation->size_bits == 32;
	guint64 mask = is_short ? G_MAXUINT32 : G_MAXUINT64;
	guint count = derivation->constant & (derivation->size_bits - 1);
	/* A 64-bit shift of a narrow number: it is one that was extended from 32 bits. */
	gint64 whole = number_signed((Number){ true, input.narrow || is_short, input.bits });
	Number result = { input.known && (is_short || !input.narrow || whole >= 0), false, 0 };

	if (derivation->operation == ZYDIS_MNEMONIC_AND)
		result.bits = (guint64)whole & derivation->constant & mask;
	else if (derivation->operation == ZYDIS_MNEMONIC_SAR)
		result.bits = (guint64)(whole >> count) & mask;
	else
		result.bits = ((guint64)whole & mask) >> count;
	return result;
}

Number ingredient_read(Ingredient ingredient, const FrameState *frame)
{
	if (ingredient.kind == FROM_DERIVATION)
		return follow_derivation(ingredient.preparation, frame);
	if (ingredient.kind == FROM_ITERATION)
		return (Number){ true, false, frame->iteration };
	if (ingredient.kind == FROM_ARGUMENT)
		return frame->arguments[ingredient.index];
	if (ingredient.kind == FROM_NOWHERE || !(frame->known & 1U << ingredient.index))
		return (Number){ 0 };

	Number number = { true, false, frame->registers[ingredient.index] };
	if (ingredient.kind == FROM_REGISTER)
		return number;

	guint64 into = number.bits + ingredient.offset_bytes - frame->stack_start.value;
	if (into >= frame->stack_bytes || frame->stack_bytes - into < sizeof(number.bits))
		return (Number){ 0 };
	memcpy(&number.bits, frame->stack + into, sizeof(number.bits));
	return number;
}

Number recipe_follow(const Recipe *recipe, const FrameState *frame)
{
	Number sum = { recipe->known, recipe->narrow, recipe->constant };

	for (guint i = 0; sum.known && i < AFFINE_MAX_TERMS && recipe->factors[i]; i++) {
		Number term = ingredient_read(recipe->ingredients[i], frame);

		sum.known = term.known;
		sum.narrow |= term.narrow;
		sum.bits += recipe->factors[i] * term.bits;
	}
	return sum;
}
