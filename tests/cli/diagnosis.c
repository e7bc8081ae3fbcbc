/* The correction for skid, the summary and the job's advice, on made-up and on real profiles. */
#include <criterion/criterion.h>

#include "cli/view/advice/advice_groups.h"
#include "cli/view/advice/advice_job.h"
#include "cli/view/job/category.h"
#include "cli/view/stacks/library.h"
#include "tests/support/example.h"
#include "tests/support/expect.h"
#include "tests/support/puppet.h"
#include "tests/support/shell.h"

static void set_up(void)
{
	scratch_enter();
	example_write("heat.perfd", NULL);
}

TestSuite(diagnosis, .init = set_up, .fini = scratch_leave);

static double number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static double share_of_line(const json_t *report, const char *file, double line)
{
	const json_t *row;
	size_t i;

	json_array_foreach (json_object_get(report, "lines"), i, row) {
		const char *path = json_string_value(json_object_get(row, "file"));

		if (path && g_str_has_suffix(path, file) && number(row, "line") == line)
			return number(row, "self");
	}
	return 0;
}

/* The 500 samples at the inner loop's head go back along its back edge, to the decrement that is
 * fused with the branch; the 100 on the add go to the multiply. */
Test(diagnosis, imprecise_samples_move_back_and_stay_in_their_loop)
{
	example_alter("heat.perfd", "UPDATE session SET precise = 0");
	g_autoptr(json_t) report = shell_json("perfd report heat.perfd --json");
	g_autofree char *text = shell_output("perfd annotate heat.perfd");
	const json_t *inner = json_array_get(json_object_get(report, "loops"), 0);

	cr_expect_float_eq(share_of_line(report, "scale.h", 2), 0.1, 1e-9);
	cr_expect_float_eq(share_of_line(report, "heat.c", 6), 0.1, 1e-9);
	cr_expect_float_eq(share_of_line(report, "heat.c", 5), 0.5, 0.005);
	cr_expect_float_eq(number(inner, "self"), 0.7, 0.005);
	expect_members(json_array_get(json_object_get(report, "functions"), 0), "{'samples': 800}");
	expect_text(text, "each sample was moved back");
}

/* The kinds of advice on the example's inner loop, with another instruction for its multiply. */
static char *advise_on_runs(const char *instruction, double trips)
{
	g_autoptr(Function) function = example_function();
	GString *kinds = g_string_new(NULL);

	memcpy(function->code->data + 4, instruction, 4);
	example_write("load.perfd", function);
	example_alter(
		"load.perfd",
		"UPDATE samples SET count = 4 * count, weight = 4 * weight WHERE count = 500");
	g_autoptr(View) view = view_create(profile_load("load.perfd", NULL), (ViewFilter){ 0 });
	LoopView *loop = g_ptr_array_index(view->loops, 0);

	view->uarch = uarch_find("znver3");
	loop->counts.trips = (Measure){ trips, 0, MEASURE_EXACT };
	g_autoptr(GArray) tips = view_job_tips(view);

	for (guint i = 0; i < tips->len; i++)
		if (g_array_index(tips, Tip, i).loop == loop)
			g_string_append(kinds, g_array_index(tips, Tip, i).kind);
	shell("rm load.perfd");
	return g_string_free(kinds, FALSE);
}

/* The function keeps no frame pointer, so RBP points at data. */
Test(diagnosis, a_load_that_misses_is_named_in_a_loop_that_seldom_repeats)
{
	g_autofree char *once = advise_on_runs("\x48\x8b\x55\x08", 1.1); /* mov 8(%rbp),%rdx */
	g_autofree char *often = advise_on_runs("\x48\x8b\x55\x08", 100);
	g_autofree char *slot = advise_on_runs("\x8b\x54\x24\x08", 1.1); /* mov 8(%rsp),%edx */

	cr_expect_str_eq(once, "indirect");
	cr_expect_null(strstr(often, "indirect"));
	cr_expect_str_eq(slot, "");
}

Test(diagnosis, the_summary_has_categories_and_the_build)
{
	g_autoptr(Function) function = example_function();

	function->producer = g_strdup("GNU C17 12.2.0 -march=x86-64 -g -O1");
	example_write("low.perfd", function);
	g_autoptr(json_t) report = shell_json("perfd report low.perfd --json --uarch znver3");
	g_autofree char *text = shell_output("perfd report low.perfd --uarch znver3");
	const json_t *summary = json_object_get(report, "summary");

	cr_expect_float_eq(number(json_object_get(summary, "categories"), "binary"), 0.85, 1e-9);
	expect_members(json_object_get(summary, "categories"), "{'system': 0.15}");
	expect_members(json_object_get(summary, "build"),
		       "{'level': '-O1', 'below_o2': 0.8, 'without_march': 0.8}");
	expect_members(summary, "{'balance': null}");
	expect_text(text, "Time: 85% the program, 15% the system");
	expect_text(text, "Build it with -O2");
}

/* A multiply and an add of 3 cycles each become 4, in 70% of the time. */
Test(diagnosis, advice_has_its_gain_for_the_whole_job)
{
	g_autoptr(json_t) report = shell_json("perfd report heat.perfd --json --uarch znver3");
	g_autofree char *text = shell_output("perfd report heat.perfd --uarch znver3");

	expect_members(json_array_get(json_object_get(report, "advice"), 0),
		       "{'kind': 'fma', 'loop': 1, 'gain': 1.5, 'gain_basis': 'model', 'job_gain': "
		       "1.3043}");
	expect_text(text, "Loop 1 waits on itself");
	expect_text(text, "About 1.3x for the job, 1.5x for loop 1.");
}

Test(diagnosis, the_system_s_code_gets_no_advice)
{
	example_alter("heat.perfd", "UPDATE modules SET path = '/lib/libc.so.6' WHERE id = 0");
	g_autoptr(json_t) report = shell_json("perfd report heat.perfd --json --uarch znver3");

	expect_members(report, "{'advice': []}");
}

/* The second thread takes the outer loop's 80 samples, and the first keeps 770. */
Test(diagnosis, threads_that_share_a_function_are_compared)
{
	example_alter("heat.perfd", "UPDATE samples SET thread = 1 WHERE site = 1; UPDATE session "
				    "SET elapsed_seconds = 0.8");
	g_autoptr(json_t) report = shell_json("perfd report heat.perfd --json");

	expect_members(json_object_get(json_object_get(report, "summary"), "balance"),
		       "{'threads': 2, 'most_seconds': 0.77, 'mean_seconds': 0.5}");
	expect_members(json_array_get(json_object_get(report, "advice"), 0),
		       "{'kind': 'balance', 'job_gain': 1.54}");
}

Test(diagnosis, the_threads_of_go_are_not_compared)
{
	g_autoptr(Function) function = example_function();

	function->producer = g_strdup("Go cmd/compile go1.19.8; regabi");
	example_write("go.perfd", function);
	example_alter("go.perfd", "UPDATE samples SET thread = 1 WHERE site = 1; UPDATE session "
				  "SET elapsed_seconds = 0.8");
	g_autoptr(json_t) report = shell_json("perfd report go.perfd --json");

	expect_members(json_object_get(report, "summary"), "{'balance': null}");
}

Test(diagnosis, threads_that_took_turns_are_not_compared)
{
	example_alter("heat.perfd", "UPDATE samples SET thread = 1 WHERE site = 1");
	g_autoptr(json_t) report = shell_json("perfd report heat.perfd --json");

	expect_members(json_object_get(report, "summary"), "{'balance': null}");
}

/* Both threads spin; the first for 720 ms, beside its 720 ms of work. */
Test(diagnosis, a_team_that_all_waits_is_told_so)
{
	example_alter("heat.perfd",
		      "UPDATE modules SET kind = 0, path = '/lib/libgomp.so.1' WHERE id = 1;"
		      "UPDATE samples SET thread = 1 WHERE site = 1;"
		      "UPDATE sites SET module = 1 WHERE id = 6;"
		      "UPDATE samples SET count = 720, weight = 720000000 WHERE site = 6");
	g_autoptr(json_t) report = shell_json("perfd report heat.perfd --json");

	expect_members(json_array_get(json_object_get(report, "advice"), 0),
		       "{'kind': 'waiting', 'job_gain': 2.0, 'gain_basis': 'ceiling'}");
}

Test(diagnosis, a_loop_that_spins_in_a_runtime_is_no_time_in_loops)
{
	example_alter("heat.perfd", "UPDATE modules SET path = '/lib/libgomp.so.1' WHERE id = 0");
	g_autoptr(json_t) report = shell_json("perfd report heat.perfd --json");
	g_autofree char *text = shell_output("perfd report heat.perfd --uarch znver3");

	expect_members(report, "{'in_loops': 0.0, 'in_innermost_loops': 0.0}");
	cr_expect_null(strstr(text, "perfd loop"), "%s", text);
}

Test(diagnosis, starting_mpi_is_no_wait)
{
	cr_expect(library_is_chore("MPI_Init_thread") && library_is_chore("mpi_finalize_"));
	cr_expect_not(library_is_chore("MPI_Waitall") || library_is_chore(NULL));
}

Test(diagnosis, allocation_from_everywhere_gets_advice)
{
	example_alter("heat.perfd",
		      "UPDATE modules SET kind = 0, path = '/lib/libjemalloc.so.2' WHERE id = 1");
	g_autoptr(json_t) report = shell_json("perfd report heat.perfd --json");

	expect_members(json_array_get(json_object_get(report, "advice"), 0),
		       "{'kind': 'allocation', 'job_gain': 1.1765, 'loop': null}");
	cr_expect_null(
		strstr(json_string_value(json_object_get(
			       json_array_get(json_object_get(report, "advice"), 0), "text")),
		       "another allocator"));
}

static bool adds_to_loop_s_allocation_advice(double saved_share)
{
	g_autoptr(View) view = view_create(profile_load("heat.perfd", NULL), (ViewFilter){ 0 });
	g_autoptr(GArray) tips = g_array_new(FALSE, FALSE, sizeof(Tip));
	Tip of_loop = { .kind = "allocation", .saved_share = saved_share };
	guint count = 0;

	g_array_append_val(tips, of_loop);
	advise_on_job(view, tips);
	for (guint i = 0; i < tips->len; i++) {
		count += g_str_equal(g_array_index(tips, Tip, i).kind, "allocation");
		g_free(g_array_index(tips, Tip, i).text);
	}
	return count > 1;
}

/* The allocator has 15% of the time. */
Test(diagnosis, one_loop_s_small_part_of_allocation_does_not_hide_the_rest)
{
	example_alter("heat.perfd",
		      "UPDATE modules SET kind = 0, path = '/lib/libjemalloc.so.2' WHERE id = 1");
	cr_expect(adds_to_loop_s_allocation_advice(0.03));
	cr_expect_not(adds_to_loop_s_allocation_advice(0.12));
}

Test(diagnosis, code_from_a_jit_compiler_is_given_no_options)
{
	example_alter("heat.perfd",
		      "UPDATE modules SET kind = 3, path = '/tmp/perf-100.map' WHERE id = 0");
	g_autoptr(json_t) report = shell_json("perfd report heat.perfd --json --uarch znver3");

	expect_members(report, "{'advice': []}");
}

Test(diagnosis, the_summary_names_a_library_that_has_the_time)
{
	example_alter("heat.perfd", "UPDATE modules SET path = '/lib/libheat.so' WHERE id = 0");
	g_autofree char *text = shell_output("perfd report heat.perfd");

	expect_text(text, "Time: 85% libheat.so, 15% the system");
}

Test(diagnosis, advice_that_differs_only_in_its_place_is_one_entry)
{
	LoopView loop = { 0 };
	const Tip all[] = {
		{ .text = "Tile a.c:1.",
		  .file = "/a.c",
		  .line = 1,
		  .saved_share = 0.3,
		  .loop = &loop },
		{ .text = "Fuse a.c:2.",
		  .file = "/a.c",
		  .line = 2,
		  .saved_share = 0.2,
		  .loop = &loop },
		{ .text = "Tile b.c:30.",
		  .file = "/b.c",
		  .line = 30,
		  .saved_share = 0.2,
		  .loop = &loop },
	};
	g_autoptr(GArray) tips = g_array_new(FALSE, FALSE, sizeof(Tip));

	g_array_append_vals(tips, all, G_N_ELEMENTS(all));
	g_autoptr(GArray) groups = tips_group(tips);

	cr_assert_eq(groups->len, 2);
	cr_expect_eq(g_array_index(groups, TipGroup, 0).others->len, 1);
	cr_expect_float_eq(tip_group_job_gain(&g_array_index(groups, TipGroup, 0)), 2, 1e-9);
}

/* The add no longer takes the multiply's result, so the two cannot be fused. */
static json_t *report_with_add_of(guint8 registers)
{
	g_autoptr(Function) function = example_function();
	g_autofree char *name = g_strdup_printf("%x.perfd", registers);

	function->code->data[11] = registers;
	example_write(name, function);
	return shell_json("perfd report %s --json --uarch znver3", name);
}

Test(diagnosis, a_job_in_sse_is_told_to_try_its_cpu_s_instructions_unless_it_waits_on_itself)
{
	g_autoptr(json_t) sums = report_with_add_of(0xd3);
	g_autoptr(json_t) doubles_itself = report_with_add_of(0xd2);

	expect_members(report_find(sums, "advice", "kind", "fma"), "{'loop': null, 'gain': null}");
	cr_expect_null(report_find(doubles_itself, "advice", "kind", "fma"));
}

Test(category, follows_the_module_and_the_symbol)
{
	static const struct {
		const char *module;
		const char *function;
		const char *category;
	} cases[] = {
		{ "heat", "exp", "binary" },
		{ "heat", "GOMP_barrier", "openmp" },
		{ "libc.so.6", "__memmove_avx_unaligned_erms", "string" },
		{ "libc.so.6", "_int_malloc", "memory" },
		{ "libc.so.6", "__pthread_mutex_lock", "pthread" },
		{ "libc.so.6", "__vfprintf_internal", "io" },
		{ "libc.so.6", "msort_with_tmp", "system" },
		{ "libc.so.6", "epoll_wait", "io" },
		{ "libm.so.6", "__exp_fma", "math" },
		{ "libopenblasp-r0.3.21.so", "dgemm_kernel_ZEN", "math" },
		{ "libmpi.so.40", "PMPI_Wait", "mpi" },
		{ "libgomp.so.1", "[unknown]", "openmp" },
		{ "libmesh.so", "memoize", "others" },
	};

	for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
		ModuleView module = { &(ModuleRow){ .kind = MODULE_FILE },
				      .name = cases[i].module };
		FunctionView function = { .name = cases[i].function, .module = &module };

		cr_expect_str_eq(category_name(category_of(&function)), cases[i].category, "%s",
				 cases[i].function);
	}
}

#ifdef __x86_64__
TestSuite(diagnosis_live, .init = puppet_prepare, .fini = scratch_leave);

static void expect_blame(const char *name)
{
	shell("gcc -O2 -g -o skid \"$ROOT/tests/programs/skid.c\"");
	shell("perfd record --frequency 2000 -o skid.perfd -- ./skid %s", name);
	g_autoptr(json_t) report = shell_json("perfd report skid.perfd --json");
	g_autofree char *line =
		shell_output("grep -nF '/* %s */' \"$ROOT/tests/programs/skid.c\"", name);
	const json_t *function = json_array_get(json_object_get(report, "functions"), 0);

	cr_expect_geq(share_of_line(report, "skid.c", g_ascii_strtod(line, NULL)),
		      0.9 * number(function, "self"));
}

Test(diagnosis_live, a_load_that_misses_gets_its_time)
{
	expect_blame("chase");
}

Test(diagnosis_live, a_divide_before_a_join_gets_its_time)
{
	expect_blame("divide");
}

static const json_t *find_advice(const json_t *report, const char *kind)
{
	const json_t *advice;
	size_t i;

	json_array_foreach (json_object_get(report, "advice"), i, advice)
		if (g_str_equal(json_string_value(json_object_get(advice, "kind")), kind))
			return advice;
	return NULL;
}

static bool is_advised(const char *kind, const char *version)
{
	shell("perfd record --frequency 2000 -o %s.perfd -- \"$BUILD/workloads/advice/%s-%s\" 0.3s",
	      version, kind, version);
	g_autoptr(json_t) report =
		shell_json("perfd report %s.perfd --json --uarch znver3", version);

	return find_advice(report, kind);
}

Test(diagnosis_live, a_tiny_callee_should_be_inlined)
{
	cr_expect(is_advised("inline", "slow"));
	cr_expect_not(is_advised("inline", "fixed"));
}

Test(diagnosis_live, a_random_branch_should_go)
{
	cr_expect(is_advised("branch", "slow"));
	cr_expect_not(is_advised("branch", "fixed"));
}

Test(diagnosis_live, a_vector_loop_that_is_passed_by_is_noticed)
{
	cr_expect(is_advised("tail", "slow"));
	cr_expect_not(is_advised("tail", "fixed"));
}

Test(diagnosis_live, a_loop_of_few_iterations_should_be_unrolled)
{
	cr_expect(is_advised("unroll", "slow"));
	cr_expect_not(is_advised("unroll", "fixed"));
}

Test(diagnosis_live, input_and_output_from_many_places_gets_advice)
{
	cr_assert(g_file_set_contents("io.c",
				      "#include <fcntl.h>\n#include <unistd.h>\n"
				      "#define FOUR(x) x x x x\n"
				      "#define STEP for (int j = 0; j < n; j++) write(fd, &j, 1);\n"
				      "int main(int n, char **argv) { int fd = open(\"/dev/null\", "
				      "O_WRONLY); n *= 50000;\n"
				      "FOUR(FOUR(STEP)) }\n",
				      -1, NULL));
	shell("gcc -O2 -g -w -o io io.c && perfd record --frequency 2000 -o io.perfd -- ./io");
	g_autoptr(json_t) report = shell_json("perfd report io.perfd --json");

	cr_expect(find_advice(report, "library"));
}

Test(diagnosis_live, polling_is_not_told_to_send_more)
{
	cr_assert(g_file_set_contents(
		"poll.c",
		"#include <poll.h>\n"
		"int main(void) { for (int i = 0; i < 1000000; i++) poll(0, 0, 0); }\n",
		-1, NULL));
	shell("gcc -O2 -g -o poll poll.c && perfd record --frequency 2000 -o poll.perfd -- ./poll");
	g_autofree char *report = shell_output("perfd report poll.perfd --json");

	expect_text(report, "not the wait itself");
}

Test(diagnosis_live, a_verdict_names_the_costliest_call)
{
	cr_assert(g_file_set_contents(
		"calls.c",
		"volatile long sum = 1;\n"
		"void light(void) { sum++; }\n"
		"void heavy(void) { for (int i = 0; i < 2000; i++) sum = sum * 3 + 1; }\n"
		"int main(void) { for (int i = 0; i < 50000; i++) { light(); heavy(); } }\n",
		-1, NULL));
	shell("gcc -O1 -fno-inline -g -o calls calls.c && perfd record -o calls.perfd -- ./calls");
	g_autofree char *report = shell_output("perfd report calls.perfd --json");

	expect_text(report, "the costliest to heavy at calls.c:4");
}

Test(diagnosis_live, a_verdict_names_a_costly_call_on_a_rare_path)
{
	cr_assert(g_file_set_contents(
		"rare.c",
		"volatile long sum = 1;\n"
		"void light(void) { sum++; }\n"
		"void heavy(void) { for (int i = 0; i < 200000; i++) sum = sum * 3 + 1; }\n"
		"int main(void) { for (int i = 0; i < 5000000; i++)\n"
		"  if (i % 10000) { light(); sum = sum / (i | 1) + 9; } else heavy(); }\n",
		-1, NULL));
	shell("gcc -O1 -fno-inline -g -o rare rare.c && perfd record -o rare.perfd -- ./rare");
	g_autofree char *report = shell_output("perfd report rare.perfd --json");

	expect_text(report, "heavy at rare.c:5");
}

Test(diagnosis_live, calls_are_laid_to_the_inner_loop_that_makes_them)
{
	cr_assert(g_file_set_contents(
		"nest.c",
		"#define ROW(i) a[i] += b[0] * b[1]; a[i] += b[2] * b[3]; a[i] += b[4] * b[5];\n"
		"#define ROWS(i) ROW(i) ROW(i + 1) ROW(i + 2) ROW(i + 3)\n"
		"double x[16], y[6];\n"
		"__attribute__((noipa)) void light(void) {}\n"
		"__attribute__((noipa)) void heavy(double *a, double *b) {\n"
		"  ROWS(0) ROWS(4) ROWS(8) ROWS(12) }\n"
		"int main(void) { for (int i = 0; i < 10000; i++) { light();\n"
		"  for (int j = 0; j < 1000; j++) heavy(x, y); } }\n",
		-1, NULL));
	shell("gcc -O2 -g -o nest nest.c && perfd record --frequency 2000 -o nest.perfd -- ./nest");
	g_autoptr(json_t) report = shell_json("perfd report nest.perfd --json --uarch znver3");
	g_autofree char *text = shell_output("perfd report nest.perfd --json");

	expect_members(find_advice(report, "alias"), "{'loop': null, 'line': 5}");
	cr_expect_null(strstr(text, "calls light"));
}

Test(diagnosis_live, atomic_updates_should_be_private)
{
	cr_expect(is_advised("atomic", "slow"));
}

static json_t *report_on_recursion(const char *compiler, const char *work)
{
	shell("%s -o recursion \"$ROOT/tests/programs/recursion.c\" && perfd record --frequency "
	      "2000 -o recursion.perfd -- ./recursion %s",
	      compiler, work);
	return shell_json("perfd report recursion.perfd --json");
}

Test(diagnosis_live, optimizing_gains_outside_loops_too)
{
	g_autoptr(json_t) report = report_on_recursion("clang -O0", "add");

	expect_members(json_array_get(json_object_get(report, "advice"), 0),
		       "{'kind': 'optimize', 'loop': null}");
	cr_expect_gt(number(find_advice(report, "optimize"), "job_gain"), 1.5);
}

Test(diagnosis_live, a_function_without_a_name_is_shown_with_its_caller)
{
	g_autoptr(json_t) report = report_on_recursion("gcc -O1 -s -rdynamic", "add");
	g_autofree char *text = shell_output("COLUMNS=120 perfd report recursion.perfd");

	cr_expect(g_regex_match_simple("%  recursion\\+0x[0-9a-f]+ +main +recursion", text, 0, 0),
		  "%s", text);
	cr_expect_null(find_advice(report, "optimize"));
}

Test(diagnosis_live, a_load_that_misses_outside_loops_is_named)
{
	g_autoptr(json_t) report = report_on_recursion("gcc -O1 -g", "load");
	g_autofree char *line =
		shell_output("grep -nF '/* misses */' \"$ROOT/tests/programs/recursion.c\"");

	cr_expect_eq(number(find_advice(report, "indirect"), "line"), g_ascii_strtod(line, NULL));
}
#endif
