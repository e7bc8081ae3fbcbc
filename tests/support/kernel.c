#include "tests/support/kernel.h"

#include <criterion/criterion.h>

#include "cli/view/analysis.h"
#include "cli/view/binary.h"
#include "tests/support/expect.h"
#include "tests/support/puppet.h"
#include "tests/support/shell.h"

void kernel_set_up(void)
{
#ifndef __x86_64__
	cr_skip_test("advice is for x86-64 code");
#endif
	scratch_enter();
}

const json_t *find_advice(const json_t *analysis, const char *kind)
{
	const json_t *loop;
	const json_t *advice;
	size_t i;
	size_t j;

	json_array_foreach (json_object_get(analysis, "loops"), i, loop)
		json_array_foreach (json_object_get(loop, "advice"), j, advice)
			if (g_str_equal(json_string_value(json_object_get(advice, "kind")), kind))
				return advice;
	return NULL;
}

json_t *analyze_kernel(const char *path, const char *uarch)
{
	return shell_json("perfd analyze \"%s\" --function kernel --uarch %s --json", path, uarch);
}

void compile_kernel(const char *command, const char *source)
{
	cr_assert(g_file_set_contents("k.c", source, -1, NULL));
	shell("%s -g -shared -fPIC -o k.so k.c", command);
}

void compile_kernel_as(const char *producer, const char *command, const char *source)
{
	cr_assert(g_file_set_contents("k.c", source, -1, NULL));
	shell("%s -g -S -fPIC -o - k.c | sed 's|\"GNU C[^\"]*\"|\"%s\"|' >k.s && "
	      "gcc -shared -o k.so k.s",
	      command, producer);
}

bool advises(const char *kind)
{
	g_autoptr(json_t) analysis = analyze_kernel("k.so", "znver3");

	cr_assert_gt(json_array_size(json_object_get(analysis, "loops")), 0);
	return find_advice(analysis, kind);
}

Diagnosis *diagnose_with(LoopFacts facts, guint skipped)
{
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, "kernel", NULL);
	const LoopView *loop = g_ptr_array_index(view->loops, view->loops->len - 1);
	const PathAnalysis *path = view_loop_body(view, loop)->paths[0].analysis;
	guint load = 0;

	while (!path->classes[load].bytes_loaded || skipped-- > 0)
		load++;
	InstructionShare share = { path->code.instructions[load].address, 1 };

	facts.function = loop->function->code;
	facts.loop = (guint)(loop - loop->function->loops);
	facts.path = path;
	facts.shares = &share;
	facts.share_count = 1;
	facts.samples = 1000;
	facts.measured_cycles *= path->prediction->cycles;
	facts.least_cycles *= path->prediction->cycles;
	return diagnosis_create(view_model(view), &facts, DIAGNOSE_ADVICE);
}

static const Function *find_callee(ElfVaddr entry, gconstpointer callee)
{
	return ((const Function *)callee)->entry.value == entry.value ? callee : NULL;
}

Diagnosis *diagnose_with_callee(LoopFacts facts, const char *name)
{
	g_autoptr(Binary) binary = binary_open("k.so", uarch_find("znver3"), NULL);
	g_autoptr(View) view = binary_select(binary, name, NULL);

	facts.callee_share = 0.9;
	facts.find_function = find_callee;
	facts.find_data = ((const FunctionView *)view->functions->pdata[0])->code;
	return diagnose_with(facts, 0);
}

Diagnosis *diagnose_at_load(double gap, double trips, guint skipped)
{
	return diagnose_with((LoopFacts){ .measured_cycles = gap, .trips = trips }, skipped);
}

Diagnosis *diagnose_in_runs(double gap, double trips)
{
	return diagnose_at_load(gap, trips, 0);
}

Diagnosis *diagnose_as_run(double gap)
{
	return diagnose_in_runs(gap, 0);
}

void expect_in_runs(double gap, double trips, Limit limit, const char *kinds)
{
	g_autoptr(Diagnosis) diagnosis = diagnose_in_runs(gap, trips);
	g_autoptr(GString) given = g_string_new(NULL);

	for (guint i = 0; i < diagnosis->advice->len; i++)
		g_string_append_printf(given, "%s%s", i ? " " : "",
				       g_array_index(diagnosis->advice, Advice, i).kind);
	cr_expect_str_eq(limit_name(diagnosis->limit), limit_name(limit), "gap %g: %s", gap,
			 diagnosis->verdict);
	cr_expect_str_eq(given->str, kinds, "gap %g: %s", gap, given->str);
}

void expect_diagnosis(double gap, Limit limit, const char *kinds)
{
	expect_in_runs(gap, 0, limit, kinds);
}

Advice first_advice(double gap)
{
	g_autoptr(Diagnosis) diagnosis = diagnose_as_run(gap);

	cr_assert_gt(diagnosis->advice->len, 0, "%s", diagnosis->verdict);
	return g_array_index(diagnosis->advice, Advice, 0);
}

void expect_verdict(double gap, const char *part)
{
	g_autoptr(Diagnosis) diagnosis = diagnose_as_run(gap);

	expect_text(diagnosis->verdict, part);
}

void expect_first_advice(double gap, const char *part)
{
	g_autoptr(Diagnosis) diagnosis = diagnose_as_run(gap);

	cr_assert_gt(diagnosis->advice->len, 0, "%s", diagnosis->verdict);
	expect_text(g_array_index(diagnosis->advice, Advice, 0).text, part);
}
