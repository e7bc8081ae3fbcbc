/* analyze/counts/odometers/machine.h
 *
 * A function's state in symbols. Each general register and stack slot, a cell, holds a constant
 * plus multiples of symbols; a symbol is whatever was last put in a cell at some place in the
 * function.
 */
#pragma once

#include "analyze/counts/odometers/value.h"

/* Registers are numbered as in a sample, and slots follow them. */
#define CELL_REGISTERS 16
#define CELL_COUNT 128
#define CELL_RBP 6
#define CELL_RSP 7
#define CELLS_CALLEE_SAVED 0xf0c8U

#define MACHINE_MAX_BLOCKS 4094
#define MACHINE_MAX_BLOCK_INSTRUCTIONS 8190
/* In place of a block, for the symbols of what cells hold when the function is called. */
#define MACHINE_ON_ENTRY 4095
/* The same, for the symbols of Derivations. */
#define MACHINE_DERIVED 4094

/* `position` is 0 at the block's start, where paths join, and N after N instructions. */
static inline guint32 symbol_make(guint block, guint position, guint cell)
{
	return (block << 20 | position << 7 | cell) + 1;
}

/* The load address. No cell holds it, so it cancels, or is never known. */
#define MACHINE_IMAGE symbol_make(MACHINE_ON_ENTRY, 1, 0)
/* As if the vector registers lay there, of which a cell is the lowest word. */
#define MACHINE_VECTORS symbol_make(MACHINE_ON_ENTRY, 2, 0)

static inline guint symbol_block(guint32 symbol)
{
	return (symbol - 1) >> 20;
}

static inline guint symbol_position(guint32 symbol)
{
	return (symbol - 1) >> 7 & 0x1fff;
}

/* A shift or a mask by a constant. It is not linear, but is the same wherever it is worked out. */
typedef struct {
	ZydisMnemonic operation; /* AND, SAR or SHR. */
	guint size_bits;
	guint64 constant;
	Value input;
	guint depth; /* 1 if its input has no others. */
} Derivation;

typedef unsigned __int128 CellSet;

static inline CellSet cell_bit(guint cell)
{
	return (CellSet)1 << cell;
}

typedef struct {
	guint32 values[CELL_COUNT]; /* For machine_value. */
	/* Registers that a call may have overwritten since they were last used. Their values stand,
	 * since a compiler that knows the callee may still count on them. */
	guint32 doubtful;
} Cells;

typedef struct {
	guint32 base; /* The symbol of a stack pointer; or MACHINE_IMAGE or MACHINE_VECTORS. */
	gint64 offset_bytes;
	bool wide; /* It is used as 8 bytes, and not only as 4. */
} Slot;

/* What the flags say: how `left` compares with `right`. */
typedef struct {
	bool known;
	bool has_carry; /* Unsigned conditions hold too. */
	Value left;
	Value right;
} Comparison;

typedef struct {
	Cells cells;
	Comparison flags;
	CellSet written;
	bool has_called;
	guint block;
	guint position;
} Run;

typedef struct Machine Machine;

Machine *machine_create(void);
void machine_destroy(Machine *machine);

/* The cells when the function is called. Voids all other Cells, but keeps the slots found. */
Cells machine_restart(Machine *machine);
/* Changes whenever more is learnt about the slots, after which earlier runs must be repeated. */
guint machine_slot_version(const Machine *machine);
guint machine_cell_count(const Machine *machine);
const Slot *machine_slot(const Machine *machine, guint cell);
/* Makes a cell of it if it is new; NO_INDEX if there is no room. */
gint machine_find_slot(Machine *machine, Slot place);

/* Its symbol; false if there are too many, or it is too deep. */
bool machine_derive(Machine *machine, Derivation wanted, Value *result);
/* NULL for any other kind of symbol. */
const Derivation *machine_derivation(const Machine *machine, guint32 symbol);

Value machine_value(const Machine *machine, const Cells *cells, guint cell);
void machine_write(Machine *machine, Run *run, guint cell, Value value);
/* Gives a cell a new symbol. */
void machine_forget(Machine *machine, Run *run, guint cell);
/* The same, for each slot that overlaps those bytes. */
void machine_forget_slots(Machine *machine, Run *run, Slot place, gint64 size_bytes);
/* No sample shows such a cell, unless a register holds the same. */
bool machine_is_global(const Machine *machine, guint cell);
/* Nor such a one: the lowest word of a vector register. */
bool machine_is_vector(const Machine *machine, guint cell);
/* For a call that may change the globals. */
void machine_forget_globals(Machine *machine, Run *run);
/* Gives up the upper half of a cell's value. */
void machine_narrow(Machine *machine, Cells *cells, guint cell);
