#include "analyze/streams/steps.h"

/* How far the classification of one symbol may recurse; beyond it, the step is unknown. */
#define MAX_DEPTH 64

static bool is_fixed(StepKind kind, const Affine *step)
{
	return kind == STEP_CONSTANT && !step->constant;
}

/* STEP_CONSTANT if a value never changes; otherwise how something computed from it moves. */
static StepKind variance(Symbols *symbols, const Affine *value)
{
	Affine step;
	StepKind kind = steps_find(symbols, value, &step);

	return is_fixed(kind, &step) ? STEP_CONSTANT : MAX(kind, STEP_UNKNOWN);
}

/* For a register or cell, which ends the iteration with the value `end`. */
static StepKind classify_variable(Symbols *symbols, guint32 symbol, Affine end, Affine *step)
{
	Affine self = affine_of_symbol(symbol);

	*step = end;
	if (affine_add(step, &self, -1) && variance(symbols, step) == STEP_CONSTANT)
		return step->symbols[0] ? STEP_INVARIANT : STEP_CONSTANT;
	/* Not a counter. It may be a copy of one, an iteration late. */
	return steps_find(symbols, &end, step);
}

static StepKind classify_result(Symbols *symbols, const Symbol *result, Affine *step)
{
	Affine steps[2];
	StepKind a = steps_find(symbols, &result->inputs[0], &steps[0]);
	StepKind b = steps_find(symbols, &result->inputs[1], &steps[1]);

	*step = (Affine){ 0 };
	if (is_fixed(a, &steps[0]) && is_fixed(b, &steps[1]))
		return STEP_CONSTANT;
	if (result->operation != ZYDIS_MNEMONIC_IMUL || MAX(a, b) > STEP_INVARIANT ||
	    !(is_fixed(a, &steps[0]) || is_fixed(b, &steps[1])))
		return MAX(MAX(a, b), STEP_UNKNOWN);

	/* A counter times an invariant. */
	guint counter = is_fixed(a, &steps[0]);

	*step = symbols_product(symbols, steps[counter], result->inputs[!counter]);
	return STEP_INVARIANT;
}

static StepKind classify(Symbols *symbols, guint32 symbol, Affine *step)
{
	/* A copy, since classifying may add symbols and move them. */
	const Symbol known = *symbols_at(symbols, symbol);

	if (known.kind == SYMBOL_REGISTER)
		return classify_variable(symbols, symbol, symbols->registers[symbol - 1], step);
	if (known.kind == SYMBOL_SPARE)
		return classify_variable(symbols, symbol,
					 symbols_spare(symbols, (guint)known.inputs[0].constant),
					 step);
	if (known.kind == SYMBOL_RESULT)
		return classify_result(symbols, &known, step);
	if (variance(symbols, &known.inputs[0]) != STEP_CONSTANT)
		return STEP_INDIRECT;
	return classify_variable(symbols, symbol, symbols_cell(symbols, known.inputs[0]), step);
}

static const Symbol *classified(Symbols *symbols, guint32 symbol)
{
	Symbol *known = symbols_at(symbols, symbol);
	Affine step = { 0 };

	if (known->is_classified)
		return known;
	/* This is what a symbol that depends on itself finds. */
	known->is_classified = true;
	known->step_kind = STEP_UNKNOWN;
	if (symbols->depth == MAX_DEPTH)
		return known;
	symbols->depth++;

	StepKind kind = classify(symbols, symbol, &step);

	symbols->depth--;
	known = symbols_at(symbols, symbol);
	known->step_kind = kind;
	known->step = step;
	return known;
}

StepKind steps_find(Symbols *symbols, const Affine *value, Affine *step)
{
	StepKind kind = STEP_CONSTANT;

	*step = (Affine){ 0 };
	for (guint i = 0; i < AFFINE_MAX_TERMS && value->symbols[i]; i++) {
		const Symbol *symbol = classified(symbols, value->symbols[i]);

		kind = MAX(kind, symbol->step_kind);
		if (!affine_add(step, &symbol->step, value->factors[i]))
			kind = MAX(kind, STEP_UNKNOWN);
	}
	if (kind > STEP_INVARIANT)
		return kind;
	return step->symbols[0] ? STEP_INVARIANT : STEP_CONSTANT;
}

void steps_settle(Symbols *symbols)
{
	/* The second round carries it past the back edge, from the results to the registers. */
	for (guint i = 0, count = symbols->list->len; i < 2 * count; i++) {
		guint32 symbol = i % count + 1;
		const Symbol *known = symbols_at(symbols, symbol);
		Affine step;

		if (known->is_classified && known->step_kind == STEP_UNKNOWN &&
		    known->kind != SYMBOL_OPAQUE &&
		    classify(symbols, symbol, &step) == STEP_INDIRECT)
			symbols_at(symbols, symbol)->step_kind = STEP_INDIRECT;
	}
}

Affine steps_normalize(Symbols *symbols, const Affine *value)
{
	Affine normal = { .constant = value->constant };

	for (guint i = 0; i < AFFINE_MAX_TERMS && value->symbols[i]; i++) {
		guint32 symbol = value->symbols[i];
		Affine term = affine_of_symbol(symbol), step;

		/* A register starts an iteration a step short of how it ends it. */
		if (symbol <= GENERAL_REGISTERS &&
		    steps_find(symbols, &term, &step) <= STEP_INVARIANT) {
			term = symbols->registers[symbol - 1];
			if (!affine_add(&term, &step, -1))
				return *value;
		}
		if (!affine_add(&normal, &term, value->factors[i]))
			return *value;
	}
	return normal;
}
