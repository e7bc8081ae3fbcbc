#include "analyze/counts/odometers/machine.h"

/* They must leave room for the stack's slots. */
#define MAX_GLOBALS 12
#define MAX_DERIVATIONS 1024
#define MAX_DERIVATION_DEPTH 3

struct Machine {
	GArray *values;
	GArray *derivations;
	Slot slots[CELL_COUNT];
	guint cell_count;
	guint global_count;
	guint slot_version;
};

Machine *machine_create(void)
{
	Machine *machine = g_new0(Machine, 1);

	machine->values = g_array_new(FALSE, FALSE, sizeof(Value));
	machine->derivations = g_array_new(FALSE, FALSE, sizeof(Derivation));
	machine->cell_count = CELL_REGISTERS;
	return machine;
}

void machine_destroy(Machine *machine)
{
	g_array_unref(machine->values);
	g_array_unref(machine->derivations);
	g_free(machine);
}

static void set_cell(Machine *machine, Cells *cells, guint cell, Value value)
{
	cells->values[cell] = machine->values->len;
	g_array_append_val(machine->values, value);
}

Cells machine_restart(Machine *machine)
{
	Cells cells = { 0 };

	g_array_set_size(machine->values, 0);
	for (guint cell = 0; cell < CELL_COUNT; cell++)
		set_cell(machine, &cells, cell,
			 value_of_symbol(symbol_make(MACHINE_ON_ENTRY, 0, cell)));
	return cells;
}

guint machine_slot_version(const Machine *machine)
{
	return machine->slot_version;
}

guint machine_cell_count(const Machine *machine)
{
	return machine->cell_count;
}

const Slot *machine_slot(const Machine *machine, guint cell)
{
	return &machine->slots[cell];
}

const Derivation *machine_derivation(const Machine *machine, guint32 symbol)
{
	if (symbol_block(symbol) != MACHINE_DERIVED)
		return NULL;
	return &g_array_index(machine->derivations, Derivation,
			      symbol - symbol_make(MACHINE_DERIVED, 0, 0));
}

static guint depth_of(const Machine *machine, const Value *value)
{
	guint depth = 0;

	for (guint i = 0; i < AFFINE_MAX_TERMS && value->sum.symbols[i]; i++) {
		const Derivation *derivation = machine_derivation(machine, value->sum.symbols[i]);

		if (derivation)
			depth = MAX(depth, derivation->depth);
	}
	return depth;
}

bool machine_derive(Machine *machine, Derivation wanted, Value *result)
{
	guint index = 0;

	wanted.depth = depth_of(machine, &wanted.input) + 1;
	for (; index < machine->derivations->len; index++) {
		const Derivation *known = &g_array_index(machine->derivations, Derivation, index);

		if (known->operation == wanted.operation && known->constant == wanted.constant &&
		    known->size_bits == wanted.size_bits &&
		    value_equals(&known->input, &wanted.input))
			break;
	}
	if (index == MAX_DERIVATIONS || wanted.depth > MAX_DERIVATION_DEPTH)
		return false;
	if (index == machine->derivations->len)
		g_array_append_val(machine->derivations, wanted);
	*result = value_of_symbol(symbol_make(MACHINE_DERIVED, 0, 0) + index);
	return true;
}

Value machine_value(const Machine *machine, const Cells *cells, guint cell)
{
	Value value = g_array_index(machine->values, Value, cells->values[cell]);

	value.narrow |= cell >= CELL_REGISTERS && !machine->slots[cell].wide;
	return value;
}

void machine_write(Machine *machine, Run *run, guint cell, Value value)
{
	set_cell(machine, &run->cells, cell, value);
	run->written |= cell_bit(cell);
	if (cell < CELL_REGISTERS)
		run->cells.doubtful &= ~(1U << cell);
}

void machine_forget(Machine *machine, Run *run, guint cell)
{
	machine_write(machine, run, cell,
		      value_of_symbol(symbol_make(run->block, run->position, cell)));
}

void machine_narrow(Machine *machine, Cells *cells, guint cell)
{
	Value value = machine_value(machine, cells, cell);

	value.narrow = true;
	set_cell(machine, cells, cell, value);
}

gint machine_find_slot(Machine *machine, Slot place)
{
	guint cell = CELL_REGISTERS;

	while (cell < machine->cell_count &&
	       (machine->slots[cell].base != place.base ||
		machine->slots[cell].offset_bytes != place.offset_bytes))
		cell++;
	bool is_new_global = cell == machine->cell_count && place.base == MACHINE_IMAGE;
	if (cell == CELL_COUNT || (is_new_global && machine->global_count == MAX_GLOBALS))
		return NO_INDEX;
	machine->global_count += is_new_global;
	if (cell == machine->cell_count || (place.wide && !machine->slots[cell].wide)) {
		machine->slots[cell] = place;
		machine->cell_count = MAX(machine->cell_count, cell + 1);
		machine->slot_version++;
	}
	return (gint)cell;
}

void machine_forget_slots(Machine *machine, Run *run, Slot place, gint64 size_bytes)
{
	for (guint cell = CELL_REGISTERS; cell < machine->cell_count; cell++) {
		const Slot *slot = &machine->slots[cell];
		gint64 apart = (gint64)((guint64)slot->offset_bytes - (guint64)place.offset_bytes);

		if (slot->base == place.base && apart < size_bytes &&
		    apart > (slot->wide ? -8 : -4))
			machine_forget(machine, run, cell);
	}
}

bool machine_is_global(const Machine *machine, guint cell)
{
	return cell >= CELL_REGISTERS && machine->slots[cell].base == MACHINE_IMAGE;
}

bool machine_is_vector(const Machine *machine, guint cell)
{
	return cell >= CELL_REGISTERS && machine->slots[cell].base == MACHINE_VECTORS;
}

void machine_forget_globals(Machine *machine, Run *run)
{
	for (guint cell = CELL_REGISTERS; cell < machine->cell_count; cell++)
		if (machine_is_global(machine, cell))
			machine_forget(machine, run, cell);
}
