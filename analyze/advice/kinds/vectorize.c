/* A scalar loop whose iterations do not depend on each other. */
#include "analyze/advice/widen.h"

typedef struct {
	const Value *first; /* That works on data. */
	guint element_bytes;
	bool has_result;
	bool has_float_reduction;
	bool has_root;
	bool has_records; /* An iteration touches several neighbouring elements. */
} Survey;

static bool has_vector_form(const Value *value)
{
	if (value->is_vector)
		return value->op != OP_OTHER;
	if (value->op == OP_MULTIPLY)
		return value->instruction->info.operand_width <= 32;
	return value->instruction->info.meta.category == ZYDIS_CATEGORY_CMOV ||
	       value->op == OP_COMPARE || value->op == OP_MOVE || value->op == OP_ADD ||
	       value->op == OP_LOGIC;
}

static bool take_survey(const Body *body, Survey *survey)
{
	BODY_FOR_EACH (value, body) {
		if (value->packed_bits && value->is_data &&
		    (value_is_arithmetic(value) || value_moves(value)))
			return false;
		if (!(value->is_data || value->float_bytes) || value->op == OP_BRANCH ||
		    value->is_copy || value->is_invariant)
			continue;
		if (!has_vector_form(value))
			return false;
		if (!survey->first ||
		    (!value_is_arithmetic(survey->first) && value_is_arithmetic(value)))
			survey->first = value;
		guint bytes = value->is_vector ? value->float_bytes
					       : value->instruction->info.operand_width / 8;

		/* Bit operations on a scalar float use whichever packed form is shortest. */
		if (!value->packed_bits)
			survey->element_bytes = MAX(survey->element_bytes, bytes);
		survey->has_result |= value->cycle == CYCLE_REDUCTION ||
				      (value_moves(value) && value->access->stores);
		survey->has_float_reduction |=
			value->cycle == CYCLE_REDUCTION && value->float_bytes;
		survey->has_root |= value->op == OP_ROOT;
		survey->has_records |= value_moves(value) &&
				       ABS(value->stream->step_bytes) > value->access->size_bytes;
	}
	return survey->first && survey->has_result;
}

static char *describe_change(const Case *loop, const Survey *survey)
{
	const Build *build = &loop->build;
	GString *text = g_string_new(NULL);
	bool needs_level = build->has_options && !build->vectorizes;

	if (!case_takes_options(loop)) {
		g_string_append(text, build->is_go
					      ? "Go's compiler makes no vectors, so that takes "
						"assembly or a library."
					      : "Vectorize it.");
		return g_string_free(text, FALSE);
	}
	if (needs_level || !build->targets_cpu)
		g_string_append_printf(text, "Build with %s%s", build->vectorizes ? "" : "-O3 ",
				       "-march=native");
	if (survey->has_root && loop->facts->has_other_paths)
		g_string_append(text,
				text->len ? " -fno-math-errno" : "Build with -fno-math-errno");
	if (survey->has_float_reduction && !build->reassociates)
		g_string_append_printf(
			text,
			"%s the sums be reordered, with an OpenMP simd reduction or -ffast-math",
			text->len ? ", and let" : "Let");
	else if (!needs_level)
		g_string_append_printf(
			text, "%s the loop with OpenMP's simd directive (and -fopenmp-simd)%s",
			text->len ? ", and mark" : "Mark",
			build->is_fortran ? "" : " or its pointers with restrict");
	g_string_append_c(text, '.');
	if (survey->has_records)
		g_string_append(text, " If it reads records, give each field an array of its own.");
	return g_string_free(text, FALSE);
}

void advise_vectorize(Case *loop)
{
	const LoopFacts *facts = loop->facts;
	Survey survey = { .element_bytes = 4 };

	if (facts->main_version_factor > 1 || case_has_advice(loop, "reduction") ||
	    case_has_advice(loop, "alias") || !take_survey(&loop->body, &survey) ||
	    !widen_is_possible(loop))
		return;
	guint lanes = USUAL_VECTOR_BITS / 8 / survey.element_bytes;

	if (case_runs_less_than(loop, 2 * lanes))
		return;
	widen_scale(loop, lanes, USUAL_VECTOR_BITS);
	/* AVX's instructions keep their inputs, so nothing has to be copied first. */
	BODY_FOR_EACH (value, &loop->body)
		if (value->is_copy && value->is_vector)
			case_scale(loop, value)->work = 0;
	g_autofree char *change = describe_change(loop, &survey);

	Advice *advice = case_advise(
		loop, widen_gain(loop), survey.first->instruction->address,
		"The work at %s is scalar, though no iteration seems to need another's result, and "
		"vectors would do %u at once. %s%s",
		value_place(loop, survey.first).text, lanes, change, widen_further(loop));

	if (advice)
		advice->is_for_build = loop->build.has_options && !loop->build.vectorizes &&
				       !survey.has_float_reduction && !survey.has_root;
}
