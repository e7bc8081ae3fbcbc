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

struct Equations {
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
		return (Ingredient){ FROM_SLOT, cell, (gint32)offset };
	}
	return (Ingredient){ 0 };
}

static void add_cells(Equations *equations, const Machine *machine, const Cells *cells,
		      CellSet chosen)
{
	/* Those with all 64 bits go first, so that a result is narrow only if it has to be. */
	for (guint narrow = 0; narrow < 2; narrow++) {
		for (guint cell = 0; cell < machine_cell_count(machine); cell++) {
			Value value = machine_value(machine, cells, cell);

			if (chosen & cell_bit(cell) && equations->inputs[cell].kind &&
			    value.narrow == narrow)
				add_row(equations, cell, value);
		}
	}
}

Equations *equations_create(const Machine *machine, const Cells *cells, bool in_caller)
{
	Equations *equations = g_new0(Equations, 1);
	CellSet registers = 0xffff;
	CellSet first = in_caller ? CELLS_CALLEE_SAVED : registers;

	for (guint8 cell = 0; cell < CELL_REGISTERS; cell++)
		if (!(cells->doubtful & 1U << cell))
			equations->inputs[cell] = (Ingredient){ FROM_REGISTER, cell, 0 };
	for (guint cell = CELL_REGISTERS; cell < machine_cell_count(machine); cell++)
		equations->inputs[cell] = locate_slot(machine, cells, machine_slot(machine, cell));
	add_cells(equations, machine, cells, first);
	add_cells(equations, machine, cells, ~registers);
	add_cells(equations, machine, cells, registers & ~first);
	for (guint8 i = 0; i < ARGUMENT_COUNT; i++) {
		equations->inputs[CELL_COUNT + i] = (Ingredient){ FROM_ARGUMENT, i, 0 };
		add_row(equations, CELL_COUNT + i,
			value_of_symbol(symbol_make(MACHINE_ON_ENTRY, 0, ARGUMENT_CELL(i))));
	}
	return equations;
}

void equations_destroy(Equations *equations)
{
	g_free(equations);
}

Recipe equations_solve(const Equations *equations, const Value *wanted)
{
	Row row = { .symbolic = *wanted };

	/* What is left of `symbolic` is then `wanted` plus `numeric`. */
	reduce(equations, &row);

	Recipe recipe = { .known = value_is_constant(&row.symbolic),
			  .narrow = row.symbolic.narrow,
			  .constant = row.symbolic.sum.constant };
	for (guint i = 0; i < AFFINE_MAX_TERMS && row.numeric.sum.symbols[i]; i++) {
		recipe.factors[i] = -row.numeric.sum.factors[i];
		recipe.ingredients[i] = equations->inputs[row.numeric.sum.symbols[i] - 1];
	}
	return recipe;
}

Ingredient equations_locate(const Equations *equations, guint cell)
{
	return equations->inputs[cell];
}

Number ingredient_read(Ingredient ingredient, const FrameState *frame)
{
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
