#include "analyze/advice/advice.h"

#include "analyze/advice/limit.h"
#include "analyze/advice/overlap.h"
#include "analyze/advice/potential.h"
#include "base/compare.h"

#define ON(limit) (1U << LIMIT_##limit)
#define CORE (ON(RECURRENCE) | ON(DIVIDER) | ON(PORTS) | ON(FRONT_END) | ON(OVERLAP))
#define MIXED (ON(INNER_LOOPS) | ON(CALLS) | ON(MANY_PATHS) | ON(UNEXPLAINED))
#define OWN (1U << 31)
#define ANY (~OWN & ~ON(MODEL_WRONG))

/* Some checks compare each instruction of a path with all the others. */
#define MAX_INSTRUCTIONS 4000

static const struct {
	const char *name;
	AdviceFunc *advise;
	guint limits;
} kinds[] = {
#define KIND(name, limits) { #name, advise_##name, limits },
#include "analyze/advice/kinds.def"
#undef KIND
};

static void clear_advice(gpointer advice)
{
	g_free(((Advice *)advice)->text);
}

static gint compare_gains(gconstpointer a, gconstpointer b)
{
	double left = ((const Advice *)a)->gain;
	double right = ((const Advice *)b)->gain;

	return COMPARE(right, left);
}

static void try_kinds(Case *loop)
{
	/* What a compiler would mend by itself is not worth telling. */
	for (guint i = 0; i < G_N_ELEMENTS(kinds) && !case_has_advice(loop, "optimize"); i++) {
		bool fits = kinds[i].limits & 1U << loop->limit;

		if (!fits && !(kinds[i].limits & OWN && MIXED & 1U << loop->limit &&
			       case_does_own_work(loop)))
			continue;
		case_reset(loop);
		/* The model has only a part of such a loop. */
		if (!fits)
			loop->basis = GAIN_GUESSED;
		loop->kind = kinds[i].name;
		kinds[i].advise(loop);
	}
	g_array_sort(loop->advice, compare_gains);
}

Diagnosis *diagnosis_create(Model *model, const LoopFacts *facts, DiagnoseFlags flags)
{
	Diagnosis *diagnosis = g_new0(Diagnosis, 1);

	diagnosis->repeats = true;
	diagnosis->advice = g_array_new(FALSE, FALSE, sizeof(Advice));
	g_array_set_clear_func(diagnosis->advice, clear_advice);
	for (Rewrite rewrite = 0; rewrite < REWRITE_COUNT; rewrite++)
		diagnosis->potential[rewrite] = 1;
	if (!facts->path || !facts->path->code.count ||
	    facts->path->code.count > MAX_INSTRUCTIONS) {
		diagnosis->verdict = g_strdup("has no path that is short enough to diagnose.");
		return diagnosis;
	}
	g_autofree InstructionScale *scales = g_new(InstructionScale, facts->path->code.count);
	Case loop = { .model = model,
		      .facts = facts,
		      .bounds = &facts->path->prediction->bounds,
		      .build = build_parse(facts->function->producer),
		      .scales = scales,
		      .advice = diagnosis->advice };

	if (facts->is_generated)
		loop.build.compiler = COMPILER_OTHER;
	body_init(&loop.body, model_uarch(model), facts);
	limit_find(&loop);
	diagnosis->limit = loop.limit;
	diagnosis->repeats = loop.body.repeats;
	diagnosis->bound = overlap_bound(loop.bounds, loop.runs_at_once);
	diagnosis->verdict = limit_describe(&loop);
	if (flags & DIAGNOSE_POTENTIAL)
		potential_find(&loop, diagnosis->potential);
	/* Only samples could show that a vector loop's remainder matters. */
	if ((flags & DIAGNOSE_ADVICE) && loop.build.compiler != COMPILER_ASSEMBLER &&
	    (facts->samples || facts->main_version_factor < 2))
		try_kinds(&loop);
	body_deinit(&loop.body);
	return diagnosis;
}

void diagnosis_destroy(Diagnosis *diagnosis)
{
	if (!diagnosis)
		return;
	g_free(diagnosis->verdict);
	g_array_unref(diagnosis->advice);
	g_free(diagnosis);
}
