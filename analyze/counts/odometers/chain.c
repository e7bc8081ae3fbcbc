#include "analyze/counts/odometers/chain.h"

#include "analyze/counts/odometers/execute.h"

/* Neither a pointer nor an index. */
#define NO_NODE G_MAXUINT64

static bool is_load(const Instruction *instruction)
{
	ZydisMnemonic mnemonic = instruction->info.mnemonic;

	return (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVZX ||
		mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD) &&
	       instruction->operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       !(instruction->info.attributes & ZYDIS_ATTRIB_HAS_SEGMENT);
}

/* False unless the value is just what an instruction in the loop loaded. */
static bool find_load(const Dataflow *dataflow, guint loop, const Value *value, Instruction *load)
{
	const Function *code = dataflow->code;
	guint32 symbol = value->sum.symbols[0];
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));

	if (!symbol ||
	    !affine_equal_terms(&value->sum,
				&(Affine){ .symbols = { symbol }, .factors = { 1 } }) ||
	    value->sum.constant != 0 || symbol_block(symbol) >= code->blocks->len ||
	    symbol_position(symbol) == 0 ||
	    !function_loop_holds_block(dataflow->code, loop, symbol_block(symbol)))
		return false;
	instruction_decode_block(code, function_block(code, symbol_block(symbol)), instructions);
	if (symbol_position(symbol) > instructions->len)
		return false;
	*load = g_array_index(instructions, Instruction, symbol_position(symbol) - 1);
	return is_load(load);
}

static bool is_cursor(const Chain *chain, const Value *value)
{
	return affine_equal_terms(&value->sum, &chain->here.sum) ||
	       affine_equal_terms(&value->sum, &chain->next.sum);
}

static void find_end(const Dataflow *dataflow, guint loop, Chain *chain)
{
	chain->end = value_of_constant(NO_NODE);
	for (guint i = 0; i < dataflow->code->blocks->len; i++) {
		const Comparison *flags = &dataflow->blocks[i].end.flags;
		ZydisMnemonic last = dataflow->blocks[i].last;

		if (!function_loop_holds_block(dataflow->code, loop, i) || !flags->known ||
		    (last != ZYDIS_MNEMONIC_JZ && last != ZYDIS_MNEMONIC_JNZ) ||
		    is_cursor(chain, &flags->left) == is_cursor(chain, &flags->right))
			continue;

		const Value *other = is_cursor(chain, &flags->left) ? &flags->right : &flags->left;
		if (dataflow_is_invariant(dataflow, other, (gint)loop))
			chain->end = *other;
	}
}

static bool try_cell(Dataflow *dataflow, guint loop, guint cell, Chain *chain)
{
	guint32 symbol = symbol_make(function_loop(dataflow->code, loop)->header, 0, cell);
	Instruction load;
	Cells cells;

	*chain = (Chain){ .cell = cell, .here = value_of_symbol(symbol) };
	if (!dataflow_find_arriving(dataflow, loop, cell, true, &chain->next) ||
	    !find_load(dataflow, loop, &chain->next, &load) ||
	    !dataflow_find_cells(dataflow, symbol_block(chain->next.sum.symbols[0]), load.address,
				 &cells) ||
	    !execute_find_address(dataflow->machine, &cells, &load, 1, &chain->base))
		return false;
	chain->factor = value_factor(&chain->base, symbol);
	if (chain->factor == 0 || !value_add(&chain->base, &chain->here, -chain->factor) ||
	    !dataflow_is_invariant(dataflow, &chain->base, (gint)loop))
		return false;
	/* It was a 32-bit index that made the address seem narrow. */
	chain->base.narrow = false;
	chain->size_bytes = load.operands[1].size / 8;
	chain->has_start = dataflow_find_arriving(dataflow, loop, cell, false, &chain->start);
	find_end(dataflow, loop, chain);
	return true;
}

Chain chain_find(Dataflow *dataflow, guint loop)
{
	CellSet varying =
		dataflow->blocks[function_loop(dataflow->code, loop)->header].back.varying;
	Chain chain;

	for (guint cell = 0; cell < machine_cell_count(dataflow->machine); cell++)
		if (varying & cell_bit(cell) && try_cell(dataflow, loop, cell, &chain))
			return chain;
	return (Chain){ 0 };
}

LinksRecipe chain_solve(const Chain *chain, const Equations *equations)
{
	return (LinksRecipe){ equations_solve(equations, &chain->base),
			      equations_solve(equations, &chain->end) };
}

Links chain_read(const Chain *chain, const LinksRecipe *recipe, const FrameState *frame)
{
	Number base = recipe_follow(&recipe->base, frame);
	Number end = recipe_follow(&recipe->end, frame);

	return (Links){ base.bits, chain->factor, end.known ? end.bits : NO_NODE,
			base.known && !base.narrow ? chain->size_bytes : 0 };
}
