/* analyze/streams/symbols.h
 *
 * The state of one iteration that is run on symbols: what each register and cell of memory holds,
 * as an Affine, and what each of its symbols stands for.
 */
#pragma once

#include "analyze/affine.h"
#include "analyze/register.h"
#include "analyze/streams/streams.h"

/* Vector and mask registers, in which a compiler parks integers when the general ones run out. */
#define SPARE_REGISTERS 40

typedef enum {
	SYMBOL_REGISTER, /* its value when the iteration starts */
	SYMBOL_SPARE,	 /* the same for the spare register of number inputs[0] */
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
	GArray *list; /* symbol N is element N - 1; register N begins as symbol N + 1 */
	Affine registers[GENERAL_REGISTERS];
	Affine spares[SPARE_REGISTERS];
	guint64 held_spares; /* a bit for each whose value is in `spares` */
	guint64 lost_spares; /* and for each of the others that was written */
	GHashTable *cells;
	guint depth; /* of the classification that is under way */
} Symbols;

/* With room for a path of this length. */
Symbols *symbols_create(guint instruction_count);
void symbols_destroy(Symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_destroy)

/* It lasts until the next symbol is added. */
Symbol *symbols_at(const Symbols *symbols, guint32 symbol);

/* Arithmetic. What is not linear, or has too many terms, becomes a symbol of its own. */
Affine symbols_sum(Symbols *symbols, Affine sum, Affine term, guint64 factor);
Affine symbols_product(Symbols *symbols, Affine a, Affine b);
Affine symbols_result(Symbols *symbols, ZydisMnemonic operation, Affine a, Affine b);
Affine symbols_opaque(Symbols *symbols, StepKind kind);

/* The integer in a spare register now. One that was never set gets a new symbol. */
Affine symbols_spare(Symbols *symbols, guint spare);
void symbols_set_spare(Symbols *symbols, guint spare, Affine value);
/* The registers of these bits hold nothing that is followed from now on. */
void symbols_lose_spares(Symbols *symbols, guint64 bits);

/* What memory holds now. A cell that was never set gets a new symbol. */
Affine symbols_cell(Symbols *symbols, Affine address);
void symbols_set_cell(Symbols *symbols, Affine address, Affine value);
