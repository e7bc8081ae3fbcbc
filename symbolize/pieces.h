/* symbolize/pieces.h
 *
 * Divides a file's code into pieces, each a function or a split-off part of one, without DWARF.
 * The evidence, strongest first: PLT stubs, symbols with a size, unwind entries, other symbols.
 * Code that none of them covers belongs to no piece, rather than to the nearest name.
 */
#pragma once

#include "symbolize/debug_files.h"
#include "symbolize/go_table.h"
#include "symbolize/slots.h"

typedef struct Pieces Pieces;
typedef struct Piece Piece;

struct Piece {
	ElfRange range;
	bool is_stub;
	const Slot *slot;   /* What a stub jumps through, or NULL. */
	Piece *whole;	    /* For a `.cold` part, the piece with its function's entry. */
	Piece *next_part;   /* The chain of a function's parts, from the entry's piece on. */
	const char *source; /* The file that the symbol table puts it under, or NULL. */
	guint first_symbol;
	guint symbol_count;
};

Pieces *pieces_create(ElfFile *file, const DebugFiles *debug_files, const Slots *slots,
		      const GoTable *go_table);
void pieces_destroy(Pieces *pieces);

/* By address; NULL past the last one. */
const Piece *pieces_get(const Pieces *pieces, guint index);
/* Lowers `*limit`, if given, to the next address at which the answer may differ. */
const Piece *pieces_find(const Pieces *pieces, ElfVaddr address, uint64_t *limit);

/* A piece's names, the best first, without versions or repeats. NULL-terminated. */
GStrv pieces_list_names(const Pieces *pieces, const Piece *piece);
/* The best symbol of a piece's function, or of what a stub leads to; NULL if there is none. */
const char *pieces_symbol(const Pieces *pieces, const Piece *piece);
/* The symbol that a slot is bound to, or for an ifunc the name that callers use; or NULL. */
const char *pieces_slot_name(const Pieces *pieces, const Slot *slot);
