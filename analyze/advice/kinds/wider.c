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

/* `choice` says what the CPU has and what to do, after "and Zen 5". */
static void advise(Case *loop, const Value *packed, const char *subject, const char *finding,
		   const char *choice)
{
	Advice *advice =
		case_advise(loop, widen_gain(loop), packed->instruction->address,
			    "The %s at %s %s, and %s %s", subject, value_place(loop, packed).text,
			    finding, uarch_display_name(model_uarch(loop->model)), choice);

	if (advice)
		advice->is_for_build = true;
}

/* Its scalar work, such as that on the addresses of a table, stays the same for each element. */
static void advise_own_vectors(Case *loop, const Value *packed)
{
	BODY_FOR_EACH (value, &loop->body)
		if (!value->packed_bits || (value->op == OP_MOVE && value_moves(value)))
			*case_scale(loop, value) = (InstructionScale){ 1, 1 };
	if (packed->packed_bits < 256) {
		advise(loop, packed, "code", "seems written for SSE's 128-bit vectors",
		       "has at least 256. Choose the program's AVX2 version if it has one, or "
		       "write one.");
		return;
	}
	/* Such code may waste more of its lanes, the more it has. */
	loop->basis = GAIN_GUESSED;
	advise(loop, packed, "code", "seems written for 256-bit vectors",
	       "runs 512 as fast. Choose the program's AVX-512 version if it has one, or write "
	       "one.");
}

static void advise_avx2(Case *loop, const Value *packed)
{
	const char *option = loop->build.is_rust ? "-Ctarget-cpu" : "-march";
	g_autofree char *choice = g_strdup_printf(
		"has at least 256. Build with %s=native, or %s=x86-64-v3 for any recent CPU.%s",
		option, option, widen_further(loop));

	advise(loop, packed, "vectors", "have 128 bits", choice);
}

/* Without its options, the code may be written in intrinsics, or be one of several versions. */
static void advise_avx512(Case *loop, const Value *packed)
{
	if (loop->build.vectorizes && loop->facts->main_version_factor <= 1)
		advise(loop, packed, "vectors", "have 256 bits",
		       "runs 512 as fast. Build with -march=native -mprefer-vector-width=512, and "
		       "align the arrays to 64 bytes.");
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
	if (!packed || (has_avx && (packed->packed_bits != 256 ||
				    !uarch_has_full_512(model_uarch(loop->model)))))
		return;
	widen_scale(loop, 2, USUAL_VECTOR_BITS);
	if (!widen_is_possible(loop)) {
		if (is_written_in_vectors(&loop->body))
			advise_own_vectors(loop, packed);
		return;
	}
	if (!steps_by_vectors || !(case_takes_options(loop) || loop->build.is_rust) ||
	    (loop->facts->trips > 0 && loop->facts->trips < 4))
		return;
	if (has_avx)
		advise_avx512(loop, packed);
	else if (!loop->build.targets_cpu)
		advise_avx2(loop, packed);
}
