#include "analyze/streams/symbols.h"

#include <string.h>

/* How many symbols back a repeated computation is recognized. */
#define RECENT_SYMBOLS 24

typedef struct {
	Affine address;
	Affine value;
} Cell;

static guint hash_whole(gconstpointer affine)
{
	return affine_hash_terms(affine) * 131 + (guint)((const Affine *)affine)->constant;
}

static gboolean equal_whole(gconstpointer a, gconstpointer b)
{
	return !memcmp(a, b, sizeof(Affine));
}

Symbol *symbols_at(const Symbols *symbols, guint32 symbol)
{
	return &g_array_index(symbols->list, Symbol, symbol - 1);
}

static Affine add_symbol(Symbols *symbols, Symbol symbol)
{
	g_array_append_val(symbols->list, symbol);
	return affine_of_symbol(symbols->list->len);
}

Symbols *symbols_create(guint instruction_count)
{
	Symbols *symbols = g_new0(Symbols, 1);

	symbols->list = g_array_sized_new(FALSE, FALSE, sizeof(Symbol),
					  GENERAL_REGISTERS + 2 * instruction_count);
	symbols->cells = g_hash_table_new_full(hash_whole, equal_whole, g_free, NULL);
	for (guint i = 0; i < GENERAL_REGISTERS; i++)
		symbols->registers[i] = add_symbol(symbols, (Symbol){ .kind = SYMBOL_REGISTER });
	return symbols;
}

void symbols_destroy(Symbols *symbols)
{
	g_array_unref(symbols->list);
	g_hash_table_unref(symbols->cells);
	g_free(symbols);
}

Affine symbols_opaque(Symbols *symbols, StepKind kind)
{
	return add_symbol(
		symbols,
		(Symbol){ .kind = SYMBOL_OPAQUE, .is_classified = true, .step_kind = kind });
}

/* Unoptimized code works out i * n anew for each access; they must get one symbol. */
Affine symbols_result(Symbols *symbols, ZydisMnemonic operation, Affine a, Affine b)
{
	guint count = symbols->list->len;

	for (guint symbol = count; symbol > GENERAL_REGISTERS && count - symbol < RECENT_SYMBOLS;
	     symbol--) {
		const Symbol *known = symbols_at(symbols, symbol);

		if (known->operation == operation && equal_whole(&known->inputs[0], &a) &&
		    equal_whole(&known->inputs[1], &b))
			return affine_of_symbol(symbol);
	}
	return add_symbol(
		symbols,
		(Symbol){ .kind = SYMBOL_RESULT, .operation = operation, .inputs = { a, b } });
}

Affine symbols_sum(Symbols *symbols, Affine sum, Affine term, guint64 factor)
{
	Affine scaled = { 0 };

	if (affine_add(&sum, &term, factor))
		return sum;
	affine_add(&scaled, &term, factor);
	return symbols_result(symbols, ZYDIS_MNEMONIC_ADD, sum, scaled);
}

Affine symbols_product(Symbols *symbols, Affine a, Affine b)
{
	if (a.symbols[0] && b.symbols[0])
		return symbols_result(symbols, ZYDIS_MNEMONIC_IMUL, a, b);
	return a.symbols[0] ? symbols_sum(symbols, (Affine){ 0 }, a, b.constant)
			    : symbols_sum(symbols, (Affine){ 0 }, b, a.constant);
}

void symbols_set_spare(Symbols *symbols, guint spare, Affine value)
{
	symbols->spares[spare] = value;
	symbols->held_spares |= 1ULL << spare;
}

void symbols_lose_spares(Symbols *symbols, guint64 bits)
{
	symbols->held_spares &= ~bits;
	symbols->lost_spares |= bits;
}

Affine symbols_spare(Symbols *symbols, guint spare)
{
	Symbol at_start = { .kind = SYMBOL_SPARE, .inputs = { { .constant = spare } } };

	if (!(symbols->held_spares >> spare & 1))
		symbols_set_spare(symbols, spare,
				  symbols->lost_spares >> spare & 1
					  ? symbols_opaque(symbols, STEP_UNKNOWN)
					  : add_symbol(symbols, at_start));
	return symbols->spares[spare];
}

void symbols_set_cell(Symbols *symbols, Affine address, Affine value)
{
	Cell cell = { address, value };

	g_hash_table_add(symbols->cells, g_memdup2(&cell, sizeof(cell)));
}

Affine symbols_cell(Symbols *symbols, Affine address)
{
	const Cell *cell = g_hash_table_lookup(symbols->cells, &address);

	if (cell)
		return cell->value;

	Affine value = add_symbol(symbols, (Symbol){ .kind = SYMBOL_CELL, .inputs = { address } });

	symbols_set_cell(symbols, address, value);
	return value;
}
