/* Wherever a job's code comes from, the names are those of the bytes that ran. */
#include <criterion/criterion.h>
#include <signal.h>

#include "tests/support/debug_server.h"
#include "tests/support/puppet.h"

#define SOURCE "\"$ROOT/tests/programs/mappings.c\""
#define MOST 0.8

static void build(const char *name, const char *flags)
{
	shell("gcc -D_GNU_SOURCE -O2 -g %s -o '%s' " SOURCE, flags, name);
}

static void prepare(void)
{
	scratch_enter();
	if (geteuid() != 0)
		cr_skip_test("sampling with BPF needs root");
	build("job", "");
}

TestSuite(mappings, .init = prepare, .fini = scratch_leave);

static void attach(const Puppet *job)
{
	shell("perfd start --pid %d --frequency 2000", job->pid);
}

static json_t *profile_spinning(Puppet *job)
{
	attach(job);
	puppet_order(job, "spin 200");
	return stop_and_report();
}

static const char *text_of(const json_t *object, const char *member)
{
	return json_string_value(json_object_get(object, member)) ?: "";
}

static const char *first_note(const json_t *report)
{
	return text_of(json_array_get(json_object_get(report, "modules"), 0), "note");
}

static void expect_most(const json_t *report, const char *function)
{
	cr_expect_gt(report_share(report, function), MOST, "%s has %.2f; %s", function,
		     report_share(report, function), first_note(report));
}

static void expect_hot_loop(const json_t *report)
{
	const json_t *loop = report_find(report, "loops", "function", "hot");
	g_autofree char *line = shell_output("grep -n LOOP " SOURCE);

	expect_most(report, "hot");
	cr_expect_gt(report_number(loop, "self"), MOST);
	cr_expect_eq(report_number(loop, "line"), g_ascii_strtoull(line, NULL, 10));
}

#ifdef __x86_64__

/* With a /tmp of its own, and pid 1 there. */
static Puppet start_compiler(const char *first)
{
	puppet_need_namespaces();
	g_autofree char *command = g_strdup_printf(
		"unshare -pfm sh -c 'mount -t tmpfs none /tmp && %s && exec ./job'", first);

	return puppet_start(command);
}

Test(mappings, compiled_code_has_the_name_and_the_loop_that_it_had_as_it_ran)
{
	g_auto(Puppet) job = start_compiler("true");

	attach(&job);
	puppet_order(&job, "compile 1");
	puppet_order(&job, "publish jit_a");
	puppet_order(&job, "run 600");
	shell_until("perfd report --json | grep -q jit_a");
	puppet_order(&job, "compile 2");
	puppet_order(&job, "publish jit_b");
	puppet_order(&job, "tear jit_torn");
	puppet_order(&job, "run 1200");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_gt(report_share(report, "jit_a"), 0.25);
	cr_expect_gt(report_share(report, "jit_b"), 0.4);
	cr_expect_eq(report_share(report, "jit_torn"), 0);
	cr_expect_str_eq(text_of(report_find(report, "loops", "function", "jit_b"), "module"),
			 "/tmp/perf-1.map");
}

Test(mappings, compiled_code_may_be_named_long_after_it_ran)
{
	g_auto(Puppet) job = start_compiler("true");

	puppet_order(&job, "compile 1");
	attach(&job);
	puppet_order(&job, "run 200");
	shell_until("perfd report --json | grep -q perf-basic-prof");
	puppet_order(&job, "publish late");

	g_autoptr(json_t) report = stop_and_report();
	expect_most(report, "late");
	cr_expect_str_empty(first_note(report));
}

Test(mappings, a_name_from_half_a_line_is_put_right_for_all_its_samples)
{
	g_auto(Puppet) job = start_compiler("true");

	puppet_order(&job, "compile 1");
	puppet_order(&job, "tear jit_ha");
	attach(&job);
	puppet_order(&job, "run 200");
	shell_until("perfd report --json | grep -q jit_ha");
	shell("echo lf >>/proc/$(tr -d ' ' </proc/%d/task/%d/children)/root/tmp/perf-1.map",
	      job.pid, job.pid);

	g_autoptr(json_t) report = stop_and_report();
	expect_most(report, "jit_half");
}

/* As a JVM does. */
Test(mappings, compiled_code_that_is_named_as_the_job_exits_has_its_loop)
{
	g_auto(Puppet) job = puppet_start("./job");

	puppet_order(&job, "compile 1");
	attach(&job);
	puppet_order(&job, "run 200");
	shell_until("perfd report --json | grep -q DumpPerfMapAtExit");
	puppet_order(&job, "publish last");
	puppet_finish(&job);

	g_autoptr(json_t) report = stop_and_report();
	shell("rm /tmp/perf-%d.map", job.pid);
	cr_expect_gt(report_number(report_find(report, "loops", "function", "last"), "self"), MOST,
		     "%s", first_note(report));
}

static void expect_map_refused(const char *change, const char *cause)
{
	g_autofree char *first = g_strdup_printf(
		"echo 1 7fffffffffff wrong >/tmp/perf-1.map && %s /tmp/perf-1.map", change);
	g_auto(Puppet) job = start_compiler(first);

	puppet_order(&job, "compile 1");
	attach(&job);
	puppet_order(&job, "run 100");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_eq(report_share(report, "wrong"), 0);
	cr_expect(strstr(first_note(report), cause), "%s", first_note(report));
}

Test(mappings, a_perf_map_that_is_not_the_jobs_own_is_refused)
{
	expect_map_refused("chown 65534", "another user");
	expect_map_refused("touch -d yesterday", "earlier process");
}

Test(mappings, a_users_own_compiled_code_is_named)
{
	if (!shell_succeeds(AS_NOBODY "unshare -Urm true"))
		cr_skip_test("a user can make no namespace here");
	puppet_share_scratch();
	g_auto(Puppet) job = puppet_start(
		AS_NOBODY "unshare -Urm sh -c 'mount -t tmpfs none /tmp && exec ./job'");

	puppet_order(&job, "compile 1");
	puppet_order(&job, "publish mine");
	shell(AS_NOBODY "perfd start --pid %d", job.pid);
	puppet_order(&job, "run 400");

	g_autoptr(json_t) report =
		shell_json(AS_NOBODY "sh -c 'perfd stop && perfd report --json'");
	expect_most(report, "mine");
}

static void expect_moved_text_named(const char *linker, const char *order, bool moves_first)
{
	g_autofree char *flags = g_strdup_printf("-DOWN_PAGES -no-pie -fuse-ld=%s", linker);

	build("huge", flags);
	g_auto(Puppet) job = puppet_start("./huge");

	if (moves_first)
		puppet_order(&job, order);
	attach(&job);
	if (!moves_first)
		puppet_order(&job, order);
	puppet_order(&job, "spin 200");

	g_autoptr(json_t) report = stop_and_report();
	expect_hot_loop(report);
}

Test(mappings, text_moved_to_huge_pages_before_the_session_keeps_its_lines)
{
	expect_moved_text_named("bfd", "remap", true);
	expect_moved_text_named("lld", "remap", true);
}

Test(mappings, text_moved_to_huge_pages_during_the_session_keeps_its_lines)
{
	expect_moved_text_named("bfd", "remap", false);
	expect_moved_text_named("bfd", "overlay", false);
}

#endif

Test(mappings, a_library_in_a_closed_memfd_has_its_lines)
{
	build("lib.so", "-shared -fPIC");
	build("job", "-Dhot=decoy");
	g_auto(Puppet) job = puppet_start("./job");

	attach(&job);
	puppet_order(&job, "plugin lib.so");
	puppet_order(&job, "spin 300");

	g_autoptr(json_t) report = stop_and_report();
	expect_hot_loop(report);
}

Test(mappings, a_library_loaded_while_records_were_lost_is_found_afterwards)
{
	build("lib.so", "-shared -fPIC");
	build("job", "-Dhot=decoy");
	g_auto(Puppet) job = puppet_start("./job");

	/* On one CPU, so that the ring that it fills is the one for its library. */
	shell("taskset -pc $(cut -d ' ' -f 39 /proc/%d/stat) %d", job.pid, job.pid);
	attach(&job);
	int daemon = perfd_process("perfd-daemon");
	kill(daemon, SIGSTOP);
	puppet_order(&job, "churn 4000");
	puppet_order(&job, "plugin lib.so");
	kill(daemon, SIGCONT);
	puppet_order(&job, "spin 600");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_gt(report_share(report, "hot"), 0.6);
}

Test(mappings, every_linkers_layout_gives_the_same_loop)
{
	static const char *const layouts[] = { "-fuse-ld=lld", "-fuse-ld=mold", "-no-pie",
					       "-static-pie" };

	for (gsize i = 0; i < G_N_ELEMENTS(layouts); i++) {
		build("job", layouts[i]);
		g_auto(Puppet) job = puppet_start("./job");
		g_autoptr(json_t) report = profile_spinning(&job);

		expect_hot_loop(report);
	}
}

Test(mappings, a_stripped_function_has_its_loop_and_no_neighbours_name)
{
	g_autoptr(json_t) report = shell_json(
		"echo 'void idle(void) {} __asm__(\".globl bare; bare: ret\");"
		"__attribute__((constructor)) static void hot(void) {"
		"for (long n = 300000000; n--;) __asm__(\"\"); }' | "
		"gcc -O1 -fno-toplevel-reorder -shared -fPIC -s -x c - -o lib.so && "
		"perfd record -F 2000 -- env LD_PRELOAD=./lib.so true && perfd report --json");
	const json_t *loop = json_array_get(json_object_get(report, "loops"), 0);

	cr_expect_gt(report_number(loop, "self"), MOST);
	cr_expect(g_str_has_prefix(text_of(loop, "function"), "lib.so+0x"), "%s",
		  text_of(loop, "function"));
	cr_expect_eq(report_share(report, "idle") + report_share(report, "bare"), 0);
}

#ifdef __x86_64__
Test(mappings, time_goes_to_the_clone_that_ran)
{
	g_autoptr(json_t) report = shell_json(
		"echo '__attribute__((target_clones(\"avx2\", \"default\"))) void pick(long n) {"
		"while (n--) __asm__(\"\"); } int main(void) { pick(300000000); }' | "
		"gcc -O1 -g -x c - -o clones && "
		"perfd record -F 2000 -- ./clones && perfd report --json");

	expect_most(report, __builtin_cpu_supports("avx2") ? "pick.avx2" : "pick.default");
}

Test(mappings, hand_written_loops_keep_all_their_samples)
{
	static const char *const names[] = { "irreducible", "exotic", "unresolved" };
	g_autoptr(json_t) report = shell_json(
		"echo 'void irreducible(int, int), exotic(int, int), unresolved(char *, int);"
		"int main(int argc, char **argv) { irreducible(450000000, 0); "
		"irreducible(450000000, 1);"
		"exotic(200000000, 0); unresolved((char *)unresolved + 3, 300000000); }' | "
		"gcc -x c - -x none \"$ROOT/tests/programs/loops/control.s\" -o flow && "
		"perfd record -F 2000 -- ./flow && perfd report --json");

	for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
		const json_t *loop = report_find(report, "loops", "function", names[i]);

		cr_expect_gt(report_number(loop, "self"), 0.05, "%s", names[i]);
		cr_expect_float_eq(report_number(loop, "self"), report_share(report, names[i]),
				   0.01);
		cr_expect_eq(json_is_true(json_object_get(loop, "irreducible")), i == 0);
	}
	shell("perfd annotate --asm --function unresolved | grep -q 'jmp.*unknown'");
	shell("perfd function exotic | grep -qi 'decod'");
}
#endif

Test(mappings, a_program_run_from_a_memfd_has_its_lines)
{
	build("first", "-Dhot=decoy");
	g_auto(Puppet) job = puppet_start("./first");

	attach(&job);
	puppet_order(&job, "fexecve job");
	puppet_order(&job, "spin 300");

	g_autoptr(json_t) report = stop_and_report();
	expect_hot_loop(report);
}

Test(mappings, a_program_replaced_before_the_session_has_its_own_names)
{
	build("job", "-Wl,--build-id=none");
	build("other", "-Wl,--build-id=none -Dhot=decoy");
	g_auto(Puppet) job = puppet_start("./job");

	shell("mv other job");
	g_autoptr(json_t) report = profile_spinning(&job);
	expect_hot_loop(report);
}

Test(mappings, programs_with_one_path_and_inode_number_are_told_apart)
{
	puppet_need_namespaces();
	build("one", "-Wl,--build-id=none -Dhot=in_one");
	build("two", "-Wl,--build-id=none -Dhot=in_two");
	g_autoptr(json_t) report = shell_json(
		"mkdir disk && touch -r one two && perfd record -F 2000 -- unshare -m sh -c "
		"'for program in one two; do mount -t tmpfs none disk && cp -p $program disk/job "
		"&& "
		"echo spin 300 | disk/job; umount -l disk; done' >/dev/null && perfd report "
		"--json");

	cr_expect_gt(report_share(report, "in_one"), 0.3);
	cr_expect_gt(report_share(report, "in_two"), 0.3);
}

Test(mappings, a_file_cut_short_while_it_is_held_gives_its_names_or_says_why_not)
{
	build("job", "-Wl,--build-id=none");
	g_auto(Puppet) keeper =
		puppet_start("sh -c 'echo; read -r _; echo spin 200 | ./job >/dev/null; "
			     "truncate -s 100 job; echo; cat'");

	attach(&keeper);
	puppet_order(&keeper, "");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect(json_is_true(json_object_get(report, "complete")));
	cr_expect(report_share(report, "hot") > 0 || strstr(first_note(report), "overwritten") ||
			  strstr(first_note(report), "replaced"),
		  "%s", first_note(report));
}

Test(mappings, awkward_bytes_in_paths_and_names_resolve_and_stay_text)
{
	const char *folder = "a b\n\"\xc3\xa9\xff\033[1m";

	shell("mkdir '%s' && cp job '%s/job (deleted)'", folder, folder);
	g_autofree char *command = g_strdup_printf("'./%s/job (deleted)'", folder);
	g_auto(Puppet) job = puppet_start(command);

	puppet_order(&job, "name a) R 1 (bcdefg\xc3\xa9");
	g_autoptr(json_t) report = profile_spinning(&job);
	g_autofree char *text =
		shell_output("perfd report && perfd annotate && perfd export --format csv");

	expect_hot_loop(report);
	cr_expect(
		g_str_has_suffix(text_of(report_find(report, "functions", "name", "hot"), "module"),
				 "/job (deleted)"));
	cr_expect(g_str_has_prefix(
		text_of(json_array_get(json_object_get(report, "threads"), 0), "name"),
		"a) R 1 (bcdefg"));
	cr_expect(g_utf8_validate(text, -1, NULL) && !strchr(text, '\033'));
}

Test(mappings, the_vdso_has_its_exported_names_and_its_caller)
{
	g_autoptr(json_t) report = shell_json("echo '#include <time.h>\nint main(void) { for (int "
					      "i = 0; i < 50000000; i++) time(0); }' | "
					      "gcc -O1 -x c - -o clock && perfd record -F 2000 -- "
					      "./clock && perfd report --json");

	cr_expect_str_eq(text_of(report_find(report, "functions", "name", "time"), "module"),
			 "[vdso]");
	cr_expect_gt(report_number(report_find(report, "functions", "name", "main"), "total"),
		     MOST);
}

Test(mappings, debug_files_are_sought_under_the_jobs_root)
{
	shell("mkdir -p root/work root/usr/lib/debug/.build-id/ab && cd root/work && "
	      "gcc -D_GNU_SOURCE -O2 -g -gsplit-dwarf -fdebug-prefix-map=\"$PWD\"=/work -c " SOURCE
	      " && "
	      "gcc -static -Wl,--build-id=0xab12cd34 mappings.o -o ../job 2>/dev/null && cd .. && "
	      "objcopy --only-keep-debug job usr/lib/debug/.build-id/ab/12cd34.debug && strip job");
	g_auto(Puppet) job = puppet_start("chroot root /job");
	g_autoptr(json_t) report = profile_spinning(&job);

	expect_hot_loop(report);
	cr_expect_str_empty(first_note(report));
	shell("perfd annotate --asm --json | grep -q stir");
}

Test(mappings, a_dwo_file_that_comes_back_is_not_hidden_by_the_cache)
{
	shell("gcc -D_GNU_SOURCE -O2 -g -gsplit-dwarf -c " SOURCE
	      " && gcc mappings.o -o job && mv mappings.dwo away");
	shell("echo spin 100 | perfd record -F 2000 -- ./job && "
	      "perfd report | grep -q 'split DWARF'");
	shell("mv away mappings.dwo && echo spin 100 | perfd record -F 2000 -- ./job && "
	      "perfd annotate --asm --json | grep -q stir");
}

Test(mappings, folded_functions_are_counted_once_with_their_aliases)
{
	g_autoptr(json_t) report = shell_json(
		"echo '#define SPIN(f) __attribute__((noinline)) void f(long n) { while (n--) "
		"__asm__(\"\"); }\n"
		"SPIN(f) SPIN(g) int main(void) { f(1); g(300000000); }' | "
		"clang -O1 -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all -x c - -o folded && "
		"perfd record -F 2000 -- ./folded && perfd report --json");
	const json_t *aliases =
		json_object_get(report_find(report, "functions", "name", "f"), "aliases");

	expect_most(report, "f");
	cr_expect_str_eq(json_string_value(json_array_get(aliases, 0)), "g");
	shell("perfd report | grep -q 'f is the same code as g'");
}

Test(mappings, a_stub_is_named_for_what_it_leads_to)
{
	g_autoptr(json_t) report = shell_json(
		"echo 'void nop(void) {}' | gcc -O2 -shared -fPIC -x c - -o libnop.so && "
		"echo 'void nop(void); int main(void) { for (int i = 0; i < 100000000; i++) nop(); "
		"}' | "
		"gcc -O2 -x c - -x none ./libnop.so -o calls && perfd record -F 4000 -- ./calls && "
		"perfd report --json");

	cr_expect_gt(report_share(report, "nop@plt"), 0);
	cr_expect_lt(report_share(report, "_init"), 0.01);
}

Test(mappings, a_session_downloads_a_missing_debug_file)
{
	build("job", "-Wl,--build-id=0xab12cd34");
	shell("objcopy --only-keep-debug job ab12cd34.served && strip job");
	g_auto(Fd) listener = debug_server_listen();
	g_auto(Puppet) job = puppet_start("./job");

	debug_server_run(listener);
	g_autoptr(json_t) report = profile_spinning(&job);
	expect_hot_loop(report);
}

Test(mappings, a_download_that_fails_costs_only_detail)
{
	shell("strip --strip-debug job");
	g_auto(Fd) listener = debug_server_listen();
	g_auto(Puppet) job = puppet_start("./job");

	debug_server_run(listener);
	g_autoptr(json_t) report = profile_spinning(&job);
	expect_most(report, "hot");
	cr_expect(strstr(first_note(report), "no server has it"), "%s", first_note(report));
}
