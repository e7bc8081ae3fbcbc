/* analyze/function.h
 *
 * All that is known about one function without running it: its code, basic blocks, loops and
 * source lines. A reader makes it from an image; the profile stores it; every view reads it. It
 * refers to nothing outside itself, so it can be shown on a machine without the binary.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/address.h"
#include "base/stub.h"

/* In place of an index or a string: there is none. */
#define NO_INDEX (-1)

typedef enum {
	BLOCK_RETURNS = 1 << 0,
	BLOCK_TAIL_CALLS = 1 << 1,
	BLOCK_NEVER_RETURNS = 1 << 2,	/* Ends in a trap, or in a call that does not come back. */
	BLOCK_UNRESOLVED_JUMP = 1 << 3, /* Ends in an indirect jump whose targets are unknown. */
	BLOCK_UNDECODABLE = 1 << 4,	/* Bytes that are no instruction. */
	BLOCK_PADDING = 1 << 5,		/* No-ops that nothing reaches. */
	BLOCK_LOOP_ENTRY = 1 << 6,	/* Its loop can be entered here from outside. */
} BlockFlags;

/* A call that returns does not end a block. */
typedef struct {
	ElfVaddr address;
	guint32 size_bytes;
	guint32 instruction_count;
	guint32 first_successor; /* Into Function.successors. */
	guint32 successor_count;
	gint32 loop; /* The innermost loop that holds it. */
	guint32 flags;
} Block;

typedef struct {
	gint32 parent; /* Loops are in preorder: each is followed by those inside it. */
	guint32 header;
	gint32 statement;   /* The Location of its `for`, `while` or `do`. */
	guint32 first_line; /* The lines that it spans in the statement's file; 0 if unknown. */
	guint32 last_line;
	guint32 irreducible;
} Loop;

typedef enum {
	LOOP_SINGLE,
	LOOP_INNERMOST,
	LOOP_IN_BETWEEN,
	LOOP_OUTERMOST,
} LoopLevel;

/* One frame of an inline chain. */
typedef struct {
	gint32 function; /* Into Function.strings, as is `file`. */
	gint32 file;
	guint32 line; /* 0 if the code belongs to no line. */
	guint32 column;
	gint32 caller; /* The Location of the inlined call; it comes before this one. */
} Location;

/* Ties the code from an address up to the next Mark to an index. */
typedef struct {
	ElfVaddr address;
	gint64 index;
} Mark;

typedef struct {
	char *name; /* Demangled. Unnamed code is `module+0xADDRESS`. */
	char *linkage_name;
	GStrv aliases;
	char *file; /* NULL if unknown, as are `linkage_name` and `producer`. */
	guint line;
	char *producer;
	guint machine; /* An EM_ constant. Only x86-64 code has blocks and loops. */
	ElfVaddr entry;

	GArray *ranges;	  /* ElfRange, the entry's first. */
	GByteArray *code; /* The ranges' bytes, one after the other; empty if unknown. */

	GArray *blocks;	    /* Block, by address. They tile the ranges. */
	GArray *successors; /* guint32 block indexes. */
	GArray *loops;	    /* Loop. */

	GPtrArray *strings;
	GArray *locations; /* Location. */
	GArray *lines;	   /* Mark, by address: the innermost Location of the code. */
	GArray *callees; /* Mark, by address: for a call or tail call, the string that names it. */
} Function;

/* An empty one, its arrays allocated. */
Function *function_create(void);
/* Gives it one more owner. It is freed when each of them has destroyed it. */
Function *function_share(Function *function);
void function_destroy(Function *function);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Function, function_destroy)

static inline const Block *function_block(const Function *function, guint index)
{
	return &g_array_index(function->blocks, Block, index);
}

static inline const Loop *function_loop(const Function *function, guint index)
{
	return &g_array_index(function->loops, Loop, index);
}

static inline guint function_successor(const Function *function, const Block *block, guint index)
{
	return g_array_index(function->successors, guint32, block->first_successor + index);
}

bool function_block_leads_to(const Function *function, guint from, guint to);

/* NULL for NO_INDEX. */
const Location *function_location(const Function *function, gint index);
const char *function_string(const Function *function, gint index);

bool function_contains(const Function *function, ElfVaddr address);
/* The code from an address to the end of its range, or NULL. */
const guint8 *function_code(const Function *function, ElfVaddr address, gsize *size_bytes);
/* The block that holds an address, or NO_INDEX. */
gint function_find_block(const Function *function, ElfVaddr address);
/* The same as a Block, or NULL. */
const Block *function_block_at(const Function *function, ElfVaddr address);
/* The innermost Location of an address, or NO_INDEX. */
gint function_find_location(const Function *function, ElfVaddr address);
/* The name of what the instruction at this address calls, or NULL. */
const char *function_find_callee(const Function *function, ElfVaddr address);

/* The same for the call whose last byte is at this address, as a caller's frame has it. Sets `call`
 * to where that begins. */
const char *function_find_named_call(const Function *function, ElfVaddr last_byte, ElfVaddr *call);

guint function_count_instructions(const Function *function);

LoopLevel function_loop_level(const Function *function, guint loop);
/* Whether `inner` (which may be NO_INDEX) is `outer` or lies inside it. */
bool function_loop_contains(const Function *function, guint outer, gint inner);
bool function_loop_holds_block(const Function *function, guint loop, guint block);
/* Whether one of the ways from a block goes out of the loop. */
bool function_block_can_leave(const Function *function, guint loop, const Block *block);
/* For each loop, the index just past the last loop inside it. The caller frees the array. */
guint32 *function_find_loop_ends(const Function *function);
