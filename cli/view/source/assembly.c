#include "cli/view/source/assembly.h"

#include "analyze/flow/step.h"
#include "analyze/instruction.h"
#include "analyze/placement.h"

typedef struct {
	const FunctionView *function;
	GArray *rows;
	guint next_charge;
} Walk;

static const Charge *peek_charge(const Walk *walk)
{
	const GArray *charges = walk->function->charges;

	return walk->next_charge < charges->len ? &g_array_index(charges, Charge, walk->next_charge)
						: NULL;
}

/* A sample inside an instruction, as after a jump past a prefix, counts for that instruction. */
static void add_row(Walk *walk, const Block *block, ElfRange range)
{
	const Function *code = walk->function->code;
	AssemblyRow row = { .address = range.start,
			    .block = block,
			    .location = placement_find(code, range.start) };

	for (const Charge *charge;
	     (charge = peek_charge(walk)) && elf_range_contains(range, charge->address);
	     walk->next_charge++)
		tally_add(&row.self, charge->self);
	g_array_append_val(walk->rows, row);
}

/* Gives rows to the charges that no block holds, up to a block or, for NULL, to the end. */
static void add_strays(Walk *walk, const Block *next)
{
	for (const Charge *charge; (charge = peek_charge(walk)) &&
				   (!next || charge->address.value < next->address.value);)
		add_row(walk, NULL, (ElfRange){ charge->address, 1 });
}

static void add_block(Walk *walk, const Block *block)
{
	ElfRange rest = { block->address, block->size_bytes };

	for (Step step; step_decode_in_block(&step, walk->function->code, block, rest.start);) {
		add_row(walk, block, (ElfRange){ rest.start, step.size_bytes });
		rest.start.value += step.size_bytes;
		rest.size_bytes -= step.size_bytes;
	}
	if (rest.size_bytes > 0)
		add_row(walk, block, rest);
}

/* A call's address is a byte within its instruction. */
static void add_calls(GArray *rows, const GArray *calls)
{
	guint next = 0;

	for (guint i = 0; i < rows->len; i++) {
		AssemblyRow *row = &g_array_index(rows, AssemblyRow, i);
		guint64 end = i + 1 < rows->len ? row[1].address.value : G_MAXUINT64;

		row->total = row->self;
		for (; next < calls->len && g_array_index(calls, Charge, next).address.value < end;
		     next++)
			if (row->block)
				tally_add(&row->total, g_array_index(calls, Charge, next).self);
	}
}

GArray *assembly_create(const FunctionView *function)
{
	Walk walk = { function, g_array_new(FALSE, FALSE, sizeof(AssemblyRow)), 0 };

	for (guint i = 0; i < function->code->blocks->len; i++) {
		add_strays(&walk, function_block(function->code, i));
		add_block(&walk, function_block(function->code, i));
	}
	add_strays(&walk, NULL);
	add_calls(walk.rows, function->call_sites);
	return walk.rows;
}

char *assembly_row_text(const FunctionView *function, const AssemblyRow *row)
{
	const char *callee = function_find_callee(function->code, row->address);
	Instruction instruction;

	if (!row->block)
		return NULL;
	if ((row->block->flags & BLOCK_UNDECODABLE) ||
	    !instruction_decode_at(&instruction, function->code, row->address))
		return g_strdup("(undecodable bytes)");
	g_autofree char *text = instruction_format(&instruction);

	return callee ? g_strdup_printf("%s <%s>", text, callee) : g_steal_pointer(&text);
}
