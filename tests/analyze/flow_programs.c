/* Blocks, loops and loop statements of compiled code. */
#include <criterion/criterion.h>
#include <string.h>

#include "daemon/reader/describe.h"
#include "tests/support/shell.h"

#ifdef __x86_64__

TestSuite(flow_programs, .init = scratch_enter, .fini = scratch_leave);

static GPtrArray *describe_all(const char *path)
{
	g_autoptr(Image) image = image_create_from_path(path, NULL);
	g_autoptr(Describer) describer = describer_create(image, path);
	g_autoptr(GPtrArray) found = image_list_functions(image);
	GPtrArray *functions = g_ptr_array_new_with_free_func((GDestroyNotify)function_destroy);

	for (guint i = 0; i < found->len; i++) {
		const ImageFunction *function = g_ptr_array_index(found, i);

		g_ptr_array_add(functions, describer_describe(describer, function->entry));
	}
	return functions;
}

static GPtrArray *build(const char *compiler, const char *source)
{
	shell("%s -g \"$ROOT/tests/programs/loops/%s\" -o program", compiler, source);
	return describe_all("program");
}

static const Function *find(const GPtrArray *functions, const char *name)
{
	for (guint i = 0; i < functions->len; i++)
		if (g_str_equal(((Function *)g_ptr_array_index(functions, i))->name, name))
			return g_ptr_array_index(functions, i);
	cr_assert_fail("no function %s", name);
	return NULL;
}

static guint count_flagged(const Function *function, guint32 flag)
{
	guint count = 0;

	for (guint i = 0; i < function->blocks->len; i++)
		count += !!(function_block(function, i)->flags & flag);
	return count;
}

/* Of the blocks that the widest jump leads to, those in a loop. */
static guint count_cases_in_loop(const Function *function)
{
	guint most = 0;

	for (guint i = 0; i < function->blocks->len; i++) {
		const Block *block = function_block(function, i);
		guint count = 0;

		for (guint j = 0; j < block->successor_count; j++)
			count += function_block(function, function_successor(function, block, j))
					 ->loop == 0;
		most = MAX(most, count);
	}
	return most;
}

Test(flow_programs, one_loop_holds_all_cases)
{
	const char *const names[] = { "checked", "unchecked", "threaded" };
	const guint cases[] = { 300, 20, 3 };

	for (guint variant = 0; variant < 8; variant++) {
		g_autofree char *compiler = g_strdup_printf(
			"%s %s %s", variant & 1 ? "clang" : "gcc", variant & 2 ? "-O2" : "-O0",
			variant & 4 ? "-shared -fPIC"
				    : "-fno-pie -no-pie -nostartfiles "
				      "-Wl,-e,tail,--unresolved-symbols=ignore-all");
		g_autoptr(GPtrArray) functions = build(compiler, "control.c");

		for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
			const Function *function = find(functions, names[i]);

			cr_expect_eq(function->loops->len, 1, "%s: %s", compiler, names[i]);
			cr_expect_eq(count_cases_in_loop(function), cases[i], "%s: %s", compiler,
				     names[i]);
		}
	}
}

Test(flow_programs, nothing_follows_a_call_that_never_returns)
{
	const char *const compilers[] = { "gcc -shared -fPIC -fstack-protector-all",
					  "gcc -shared -fPIC -fstack-protector-all -fno-plt -s",
					  "clang -O1 -shared -fPIC -fstack-protector-all -s" };

	for (guint i = 0; i < G_N_ELEMENTS(compilers); i++) {
		g_autoptr(GPtrArray) functions = build(compilers[i], "control.c");
		const Function *guarded = find(functions, "guarded");

		cr_expect_eq(guarded->loops->len, 1, "%s", compilers[i]);
		cr_expect_eq(count_flagged(guarded, BLOCK_NEVER_RETURNS), 3, "%s", compilers[i]);
	}
}

Test(flow_programs, a_call_through_the_plt_to_a_function_that_only_throws_never_returns)
{
	g_autoptr(GPtrArray) functions = build("g++ -O2 -shared -fPIC -s", "fatal.cpp");

	cr_expect_eq(count_flagged(find(functions, "checked_sum"), BLOCK_NEVER_RETURNS), 1);
}

Test(flow_programs, cold_parts_join_their_loop_and_tail_calls_exit)
{
	const char *const compilers[] = { "gcc -O2 -shared -fPIC", "gcc -O2 -shared -fPIC -s" };

	for (guint i = 0; i < G_N_ELEMENTS(compilers); i++) {
		g_autoptr(GPtrArray) functions = build(compilers[i], "control.c");
		const Function *split = find(functions, "split");
		const Function *tail = find(functions, "tail");

		cr_assert_eq(split->ranges->len, 2, "%s", compilers[i]);
		gint cold =
			function_find_block(split, g_array_index(split->ranges, ElfRange, 1).start);

		cr_expect_eq(function_block(split, cold)->loop, 0);
		cr_expect_eq(count_flagged(tail, BLOCK_TAIL_CALLS), 1);
		cr_assert_eq(tail->callees->len, 1);
		cr_expect_str_eq(
			function_find_callee(tail, g_array_index(tail->callees, Mark, 0).address),
			"opaque@plt");
	}
}

Test(flow_programs, hand_written_flow)
{
	g_autoptr(GPtrArray) functions = build("gcc -shared", "control.s");
	const Function *irreducible = find(functions, "irreducible");
	const Function *exotic = find(functions, "exotic");
	const Function *locked = find(functions, "locked");
	const Function *unresolved = find(functions, "unresolved");

	cr_assert_eq(irreducible->loops->len, 1);
	cr_expect(function_loop(irreducible, 0)->irreducible);
	cr_expect_eq(count_flagged(irreducible, BLOCK_LOOP_ENTRY), 2);
	cr_expect_eq(exotic->loops->len, 1);
	cr_expect_eq(function_block(exotic, 2)->instruction_count, 4);
	cr_expect_eq(function_block(exotic, 3)->flags, BLOCK_UNDECODABLE);
	cr_expect_eq(function_block(exotic, 3)->loop, 0);
	cr_expect_eq(locked->loops->len, 1);
	cr_expect_eq(locked->blocks->len, 3);
	cr_expect_eq(count_flagged(unresolved, BLOCK_UNRESOLVED_JUMP), 1);
	cr_expect_eq(unresolved->loops->len, 1);
}

static bool is_library_loop(const Function *function, const Location *at)
{
	g_autofree char *line =
		shell_output("sed -n %up '%s'", at->line, function_string(function, at->file));

	return g_regex_match_simple("\\b(for|while|do)\\b", line, 0, 0);
}

/* Each loop must be on a marked line, and each marked line must have a loop. */
static void check_statements(const char *compiler, const char *source)
{
	g_autoptr(GPtrArray) functions = describe_all("program");
	g_autofree char *text = shell_output("cat \"$ROOT/tests/programs/loops/%s\"", source);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_autofree bool *has_loop = g_new0(bool, g_strv_length(lines));

	for (guint i = 0; i < functions->len; i++) {
		const Function *function = g_ptr_array_index(functions, i);

		for (guint j = 0; j < function->loops->len; j++) {
			const Loop *loop = function_loop(function, j);
			const Location *at = function_location(function, loop->statement);
			bool is_ours =
				at && g_str_has_suffix(function_string(function, at->file), source);

			if (at && !is_ours && is_library_loop(function, at))
				continue;
			cr_expect(is_ours && (strstr(lines[at->line - 1], "LOOP") ||
					      strstr(lines[at->line - 1], "MAYBE")),
				  "%s: %s has a loop at %u", compiler, function->name,
				  at ? at->line : 0);
			if (!is_ours)
				continue;
			has_loop[at->line - 1] = true;
			cr_expect(loop->first_line && loop->first_line <= at->line &&
				  at->line <= loop->last_line);
		}
	}
	for (guint i = 0; lines[i]; i++)
		cr_expect(has_loop[i] || !strstr(lines[i], "LOOP"), "%s: no loop at %s:%u",
			  compiler, source, i + 1);
}

static void check_levels(const char *compiler, const char *source)
{
	const char *const levels[] = { "-O0",	      "-O1", "-O2", "-O3", "-O3 -march=x86-64-v3",
				       "-O2 -fopenmp" };

	for (guint i = 0; i < G_N_ELEMENTS(levels); i++) {
		g_autofree char *command =
			g_strdup_printf("%s %s -shared -fPIC", compiler, levels[i]);

		shell("%s -g \"$ROOT/tests/programs/loops/%s\" -o program", command, source);
		check_statements(command, source);
		/* A source that is newer than the program is not read. */
		shell("touch -d 1999-01-01 program");
		check_statements(command, source);
	}
}

static void check_with_source(const char *compiler, const char *source)
{
	const char *const levels[] = { "-O0", "-O2", "-O3 -march=x86-64-v3" };

	for (guint i = 0; i < G_N_ELEMENTS(levels); i++) {
		g_autofree char *command =
			g_strdup_printf("%s %s -fopenmp -shared -fPIC", compiler, levels[i]);

		shell("%s -g \"$ROOT/tests/programs/loops/%s\" -o program", command, source);
		check_statements(command, source);
	}
}

Test(flow_programs, c_loops_are_on_their_statements)
{
	check_levels("gcc", "kinds.c");
	check_levels("clang", "kinds.c");
}

Test(flow_programs, inlined_iterators_leave_loops_on_their_statements)
{
	check_levels("g++", "kinds.cpp");
	check_levels("clang++", "kinds.cpp");
}

Test(flow_programs, fortran_loops_are_on_their_statements)
{
	check_levels("gfortran", "kinds.f90");
}

Test(flow_programs, any_layout_of_c_leaves_loops_on_their_statements)
{
	check_with_source("gcc", "styles.c");
	check_with_source("clang", "styles.c");
}

Test(flow_programs, openmp_loops_are_on_their_statements)
{
	check_with_source("gcc", "openmp.c");
	check_with_source("clang", "openmp.c");
}

Test(flow_programs, loops_around_lambdas_and_containers_are_on_their_statements)
{
	check_with_source("g++", "styles.cpp");
	check_with_source("clang++", "styles.cpp");
}

Test(flow_programs, any_kind_of_fortran_loop_is_on_its_statement)
{
	check_with_source("gfortran", "styles.f90");
}

static guint line_of_first_loop(const Function *function)
{
	cr_assert_gt(function->loops->len, 0);
	return function_location(function, function_loop(function, 0)->statement)->line;
}

static GPtrArray *build_text(const char *compiler, const char *text)
{
	cr_assert(g_file_set_contents("f.c", text, -1, NULL));
	shell("%s -g -shared -fPIC f.c -o program", compiler);
	return describe_all("program");
}

Test(flow_programs, a_generated_parser_s_loop_is_in_its_own_file)
{
	g_autoptr(GPtrArray) functions = build_text("gcc -O1", "long g(long);\n"
							       "long f(long state) {\n"
							       "again:\n"
							       "  state = g(state);\n"
							       "  if (state & 1) {\n"
							       "#line 1 \"grammar.y\"\n"
							       "    if (g(0)) return 5;\n"
							       "#line 9 \"f.c\"\n"
							       "  }\n"
							       "  if (state) goto again;\n"
							       "  return 0; }\n");

	cr_expect_eq(line_of_first_loop(find(functions, "f")), 3);
}

Test(flow_programs, a_loop_of_tail_calls_starts_at_its_first_branch)
{
	g_autoptr(GPtrArray) functions =
		build_text("gcc -O2 -fno-semantic-interposition", "long g(long);\n"
								  "long f(long n) {\n"
								  "  if (n & 1)\n"
								  "    n = g(n);\n"
								  "  if (g(n) < 0)\n"
								  "    return n;\n"
								  "  return f(g(n + 1)); }\n");

	cr_expect_eq(line_of_first_loop(find(functions, "f")), 3);
}

/* gcc merges the test of the `while` with the macro's own. */
Test(flow_programs, a_macro_s_loop_does_not_take_the_statement_around_it)
{
	g_autoptr(GPtrArray) functions = build_text(
		"gcc -O2",
		"#define SKIP(at, n) do { at++; n--; } while (n > 0 && (*at & 0xc0) == 0x80)\n"
		"int g(const char *, int);\n"
		"int f(const char *at, int n, int rounds) {\n"
		"  while (g(at, rounds--)) {\n"
		"    if (rounds & 1) continue;\n"
		"    while (n > 0) {\n"
		"      if (*at == rounds) {\n"
		"        int found = g(at, n);\n"
		"        if (found) return found; }\n"
		"      SKIP(at, n); }\n"
		"    return -1; }\n"
		"  return 0; }\n");
	const Function *function = find(functions, "f");
	guint nested = 0;

	for (guint i = 0; i < function->loops->len; i++) {
		const Loop *loop = function_loop(function, i);

		if (loop->parent == NO_INDEX || loop->first_line == 4)
			continue;
		nested++;
		cr_expect_eq(loop->first_line, 10);
		cr_expect_eq(function_loop(function, loop->parent)->first_line, 6);
	}
	cr_expect_eq(nested, 1);
}

Test(flow_programs, a_report_that_is_fatal_does_not_run_into_the_next)
{
	cr_assert(g_file_set_contents("f.s",
				      ".globl f; .type f, @function\n"
				      "f: cmp $1, %edi; je 2f; cmp $2, %edi; je f.cold\n"
				      "1: cmp $3, %edi; je 3f; ret; .size f, . - f\n"
				      ".section .text.unlikely; .type f.cold, @function\n"
				      "3: f.cold: call report@PLT\n"
				      "2: call note@PLT; jmp 1b\n"
				      "call report@PLT; .size f.cold, . - f.cold\n",
				      -1, NULL));
	shell("gcc -shared f.s -o program");
	g_autoptr(GPtrArray) functions = describe_all("program");

	cr_expect_eq(find(functions, "f")->ranges->len, 2);
	cr_expect_eq(find(functions, "f")->loops->len, 0);
}

Test(flow_programs, a_source_edited_since_the_build_is_not_believed)
{
	shell("printf 'long g(long);\\nvoid f(long n) {\\n for (;;) {\\n  n = g(n);\\n"
	      "  if (n < 0)\\n   break;\\n }\\n}\\n' > f.c && gcc -O2 -g -shared -fPIC f.c -o "
	      "program && "
	      "sed -i '1s/$/ for (;;) {/; 3s/for (;;)//; $s/$/}/' f.c && touch -d tomorrow f.c");
	g_autoptr(GPtrArray) functions = describe_all("program");

	cr_expect_eq(line_of_first_loop(find(functions, "f")), 3);
}

Test(flow_programs, code_with_no_line_stays_in_its_loop)
{
	g_autoptr(GPtrArray) functions = build("clang -O2 -shared -fPIC", "kinds.c");
	const Function *function = find(functions, "multiply");
	guint count = 0;

	for (guint i = 0; i < function->lines->len; i++) {
		const Mark *mark = &g_array_index(function->lines, Mark, i);
		const Location *at = function_location(function, (gint)mark->index);
		gint block = function_find_block(function, mark->address);

		count += at && at->line == 0 && function_block(function, block)->loop != NO_INDEX;
	}
	cr_expect_gt(count, 0);
	for (guint i = 0; i < function->loops->len; i++)
		cr_expect_gt(function_loop(function, i)->first_line, function->line);
}

Test(flow_programs, a_handler_has_its_own_loop_and_is_no_part_of_the_one_that_threw)
{
	shell("echo 'void g(int); extern \"C\" void f(int n) { for (int i = 0; i < n; i++) try { "
	      "g(i); } "
	      "catch (...) { for (int j = 0; j < n; j++) g(j); return; } }' | "
	      "clang++ -O1 -shared -fPIC -x c++ - -o program");
	g_autoptr(GPtrArray) functions = describe_all("program");
	const Function *function = find(functions, "f");

	cr_assert_eq(function->loops->len, 2);
	cr_expect_eq(function_loop_level(function, 0), LOOP_SINGLE);
	cr_expect_eq(function_loop_level(function, 1), LOOP_SINGLE);
}

static Function *describe_symbol(const char *name)
{
	g_autoptr(Image) image = image_create_from_path("program", NULL);
	g_autoptr(Describer) describer = describer_create(image, "program");
	g_autofree char *value = shell_output("nm all | awk '$3 == \"%s\" { print $1 }'", name);

	return describer_describe(describer, (ElfVaddr){ g_ascii_strtoull(value, NULL, 16) });
}

Test(flow_programs, code_outside_functions_has_loops_and_data_is_no_code)
{
	shell("echo 'bare: dec %%rdi; jnz bare; ret; .data; table: .quad 1, 2' | "
	      "gcc -nostdlib -shared -x assembler - -o all && strip all -o program");
	g_autoptr(Function) bare = describe_symbol("bare");

	cr_assert(bare && g_str_has_prefix(bare->name, "program+0x"));
	cr_expect_eq(bare->loops->len, 1);
	cr_expect_null(describe_symbol("table"));
}

Test(flow_programs, another_machine_has_functions_and_lines_but_no_loops)
{
	g_autoptr(GPtrArray) functions = build(
		"clang --target=aarch64-linux-gnu -O1 -shared -nostdlib -fuse-ld=lld", "kinds.c");
	const Function *triad = find(functions, "triad");

	cr_expect_gt(triad->lines->len, 0);
	cr_expect_eq(triad->blocks->len, 0);
	cr_expect_eq(triad->loops->len, 0);
}

#endif
