/* A loop that was vectorized for SSE on a CPU that has AVX2, or for AVX2 on one that runs 512 bits
 * at full speed. */
#include "analyze/advice/widen.h"

#define LEAST_OWN_VECTOR_OPERATIONS 16

/* Vector code that no compiler would have made of the loop, so its author did. */
static bool is_written_in_vectors(const Body *body)
{
	guint packed = 0;
	guint scalar = 0;

	BODY_FOR_EACH (value, body) {
		packed += value->float_bytes && value_is_arithmetic(value) && value->packed_bits;
		scalar += value->float_bytes && value_is_arithmetic(value) && !value->packed_bits;
	}
	return packed >= LEAST_OWN_VECTOR_OPERATIONS && 10 * scalar <= packed;
}

/* Its scalar work, such as that on the addresses of a table, stays the same for each element. */
static void advise_own_vectors(Case *loop, const Value *packed)
{
	widen_scale(loop, 2, USUAL_VECTOR_BITS);
	BODY_FOR_EACH (value, &loop->body)
		if (!value->packed_bits || (value->op == OP_MOVE && value_moves(value)))
			*case_scale(loop, value) = (InstructionScale){ 1, 1 };
	/* Such code may waste more of its lanes, the more it has. */
	if (packed->packed_bits == 256)
		loop->basis = GAIN_GUESSED;
	Advice *advice = case_advise(
		loop, case_gain(loop), packed->instruction->address,
		packed->packed_bits < 256
			? "The code at %s seems written for SSE's 128-bit vectors, and %s has at "
			  "least 256. "
			  "Choose the program's AVX2 version if it has one, or write one."
			: "The code at %s seems written for 256-bit vectors, and %s runs 512 as "
			  "fast. "
			  "Choose the program's AVX-512 version if it has one, or write one.",
		value_place(loop, packed).text, uarch_display_name(model_uarch(loop->model)));

	if (advice)
		advice->is_for_build = true;
}

static void advise_avx2(Case *loop, const Value *packed)
{
	widen_scale(loop, 2, USUAL_VECTOR_BITS);
	Advice *advice =
		case_advise(loop, case_gain(loop), packed->instruction->address,
			    "The vectors at %s have 128 bits, and %s has at least 256. "
			    "Build with -march=native, "
			    "or -march=x86-64-v3 for any recent CPU.%s",
			    value_place(loop, packed).text,
			    uarch_display_name(model_uarch(loop->model)), widen_further(loop));

	if (advice)
		advice->is_for_build = true;
}

/* Without its options, the code may be written in intrinsics, or be one of several versions. */
static void advise_avx512(Case *loop, const Value *packed)
{
	const Uarch *uarch = model_uarch(loop->model);

	if (!uarch_has_full_512(uarch) || packed->packed_bits != 256 || !loop->build.vectorizes ||
	    loop->facts->main_version_factor > 1)
		return;
	widen_scale(loop, 2, USUAL_VECTOR_BITS);
	Advice *advice =
		case_advise(loop, case_gain(loop), packed->instruction->address,
			    "The vectors at %s have 256 bits, and %s runs 512 as fast. "
			    "Build with -march=native -mprefer-vector-width=512, and align "
			    "the arrays to 64 bytes.",
			    value_place(loop, packed).text, uarch_display_name(uarch));

	if (advice)
		advice->is_for_build = true;
}

void advise_wider(Case *loop)
{
	const Value *packed = NULL;
	bool steps_by_vectors = false, has_avx = false;

	BODY_FOR_EACH (value, &loop->body) {
		if (!value->is_vector)
			continue;
		if (value->packed_bits > 256)
			return;
		has_avx |= value->instruction->info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
		/* A sum that must keep its order stays one element at a time. */
		if (!value->packed_bits && value->cycle != CYCLE_NONE)
			return;
		if (value->packed_bits && value_is_arithmetic(value) && value->is_data && !packed)
			packed = value;
		steps_by_vectors |= value->packed_bits && value_moves(value);
	}
	bool has_wider = packed && (!has_avx || (packed->packed_bits == 256 &&
						 uarch_has_full_512(model_uarch(loop->model))));
	if (has_wider && is_written_in_vectors(&loop->body) && !widen_is_possible(loop)) {
		advise_own_vectors(loop, packed);
		return;
	}
	if (!packed || !steps_by_vectors || !case_takes_options(loop) ||
	    (loop->facts->trips > 0 && loop->facts->trips < 4) || !widen_is_possible(loop))
		return;
	if (has_avx)
		advise_avx512(loop, packed);
	else if (!loop->build.targets_cpu)
		advise_avx2(loop, packed);
}
