/* Multiplies that each feed one add, and could be fused with it. */
#include "analyze/advice/case.h"
#include "analyze/advice/op.h"

/* The multiply takes the add's place on the ports, and the add has the latency of both. */
static bool fuse(Case *loop, const Value *multiply)
{
	const Value *add = &loop->body.values[multiply->user];

	if (multiply->op != OP_MULTIPLY || !multiply->float_bytes || multiply->user_count != 1 ||
	    add->op != OP_ADD || add->packed_bits != multiply->packed_bits ||
	    case_scale(loop, add)->work < 1)
		return false;
	float fused = (float)op_cost(loop->model, OP_FMA, add->float_bytes, 0).latency;
	float alone = (float)op_cost(loop->model, OP_ADD, add->float_bytes, 0).latency;

	case_scale(loop, multiply)->latency = 0;
	*case_scale(loop, add) =
		(InstructionScale){ add->access ? 0.75F : 0, fused / MAX(alone, 1) };
	return true;
}

void advise_fma(Case *loop)
{
	const Value *first = NULL;

	/* Those ask for the same option. */
	if (case_has_advice(loop, "vectorize") || case_has_advice(loop, "wider") ||
	    !case_takes_options(loop))
		return;
	BODY_FOR_EACH (value, &loop->body) {
		if (value->op == OP_FMA)
			return;
		if (fuse(loop, value) && (!first || value->is_critical))
			first = value;
	}
	if (!first)
		return;
	bool has_avx = first->instruction->info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
	Advice *advice = case_advise(
		loop, case_gain(loop), first->instruction->address,
		"The multiply and add at %s are two instructions, and %s can fuse them. Build with "
		"-march=native%s.",
		value_place(loop, first).text, uarch_display_name(model_uarch(loop->model)),
		has_avx || loop->build.compiler != COMPILER_GCC ? " -ffp-contract=fast" : "");

	if (advice)
		advice->is_for_build = true;
}
