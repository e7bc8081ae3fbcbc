/* Each shape of stack in tests/programs/stacks.c, as the profile has it. The first samples of a
 * session are walked by the worker and the later ones by the BPF program, so both are tested. */
#include <criterion/criterion.h>
#include <elfutils/libdwfl.h>
#include <signal.h>
#include <sys/wait.h>

#include "daemon/machine.h"
#include "store/profile.h"
#include "tests/support/puppet.h"

static void build(const char *flags)
{
	shell("gcc -D_GNU_SOURCE -O2 -g -fno-builtin -fno-ipa-cp -fno-ipa-sra -fno-ipa-icf "
	      "-fno-optimize-sibling-calls -pthread %s "
	      "-o stacks \"$ROOT/tests/programs/stacks.c\"",
	      flags);
}

static void prepare(void)
{
	scratch_enter();
	if (geteuid() != 0 || !machine_cpu_identity().family || machine_faults().freezes_on_stacks)
		cr_skip_test("stacks need root, x86-64, and a kernel that may read them");
	build("");
}

TestSuite(unwinding, .init = prepare, .fini = scratch_leave);

static Puppet start_shape(const char *shape)
{
	g_autofree char *command = g_strconcat("./stacks ", shape, NULL);

	return puppet_start(command);
}

static void end_shape(Puppet *job)
{
	kill(job->pid, SIGKILL);
	waitpid(job->pid, NULL, 0);
	fclose(job->orders);
	fclose(job->answers);
}

static Profile *record_job(const Puppet *job, const char *options)
{
	shell("perfd record --pid %d --duration 600ms -o profile %s", job->pid, options);

	Profile *profile = profile_load("profile", NULL);
	cr_assert(profile && profile->samples->len > 0);
	return profile;
}

static Profile *record_shape(const char *shape, const char *options)
{
	Puppet job = start_shape(shape);
	Profile *profile = record_job(&job, options);

	end_shape(&job);
	return profile;
}

static const FrameRow *frame_at(const Profile *profile, guint number)
{
	return &g_array_index(profile->frames, FrameRow, number - 1);
}

static const SiteRow *site_at(const Profile *profile, guint id)
{
	return &g_array_index(profile->sites, SiteRow, id);
}

static const char *site_name(const Profile *profile, guint id)
{
	const SiteRow *site = site_at(profile, id);
	const ModuleRow *module = &g_array_index(profile->modules, ModuleRow, site->module);

	if (site->function == NO_INDEX || module->kind != MODULE_FILE)
		return module->path;
	return ((const Function *)profile->functions->pdata[site->function])->name;
}

/* Such as "START _start main middle spin". */
static char *stack_text(const Profile *profile, const SampleRow *sample)
{
	static const char *const marks[] = { NULL,     "START", "CUT", "BROKEN",
					     "FOLDED", "EXEC",	"EXIT" };
	GString *text = g_string_new(site_name(profile, sample->site));

	for (guint at = sample->caller; at != NO_FRAME; at = frame_at(profile, at)->caller) {
		const FrameRow *frame = frame_at(profile, at);

		g_string_prepend_c(text, ' ');
		g_string_prepend(text, marks[frame->kind] ?: site_name(profile, frame->site));
	}
	return g_string_free(text, FALSE);
}

/* The share of the samples whose stacks match a regular expression. */
static double share_of(const Profile *profile, const char *pattern, bool tell_others)
{
	double matching = 0;

	for (guint i = 0; i < profile->samples->len; i++) {
		const SampleRow *sample = &g_array_index(profile->samples, SampleRow, i);
		g_autofree char *text = stack_text(profile, sample);

		if (sample->event != profile->session.event)
			continue;
		if (g_regex_match_simple(pattern, text, 0, 0))
			matching += (double)sample->count;
		else if (tell_others)
			cr_log_warn("%.300s", text);
	}
	return matching / (double)profile->session.samples;
}

/* The job may be sampled on its way to the top, and in the kernel once it is there. */
static void expect_stack(const char *shape, const char *pattern)
{
	g_autoptr(Profile) profile = record_shape(shape, "");
	g_autofree char *whole = g_strdup_printf("^%s( \\[kernel\\])?$", pattern);

	if (share_of(profile, whole, false) < 0.98)
		cr_expect_fail("%s: %.3f match %s", shape, share_of(profile, whole, true), pattern);
}

#define FROM_MAIN "START _start .* main middle "

Test(unwinding, a_call_that_ends_its_function_belongs_to_it)
{
	expect_stack("noreturn", FROM_MAIN "ends_in_call spin");
}

Test(unwinding, a_thread_is_walked_to_its_start)
{
	expect_stack("thread", "START \\S+ \\S+ thread_main recurse spin");
}

Test(unwinding, a_thread_that_has_just_begun_has_a_whole_stack)
{
	shell("echo '#include <pthread.h>\nvoid *run(void *p) { return p; } int main(void) { "
	      "for (int i = 0; i < 10000; i++) { pthread_t t; pthread_create(&t, 0, run, 0); "
	      "pthread_join(t, 0); } }' | gcc -O1 -pthread -x c - -o churn");

	g_autoptr(json_t) report =
		shell_json("perfd record -F 4000 -- ./churn && perfd report --json");
	cr_expect_lt(report_number(json_object_get(report, "stacks"), "broken"), 0.03);
}

Test(unwinding, a_leaf_without_a_frame_pointer_keeps_its_caller)
{
	build("-fno-omit-frame-pointer -momit-leaf-frame-pointer");
	expect_stack("100", FROM_MAIN "(recurse ){100}spin");
}

Test(unwinding, a_realigned_stack_is_walked)
{
	expect_stack("realigned", FROM_MAIN "realigned recurse spin");
}

Test(unwinding, a_signal_handler_leads_to_the_code_that_it_interrupted)
{
	expect_stack("signal", FROM_MAIN "traps_at_once \\S+ handler recurse spin");
}

Test(unwinding, assembly_without_tables_is_walked_by_its_own_code)
{
	expect_stack("bare", FROM_MAIN "bare_assembly");
}

Test(unwinding, a_callee_that_pops_its_arguments_leaves_its_caller_walkable)
{
	expect_stack("popped", FROM_MAIN "popped_assembly");
}

Test(unwinding, assembly_that_cannot_be_walked_gets_no_invented_caller)
{
	expect_stack("lost", "BROKEN lost_assembly");
}

Test(unwinding, generated_code_is_walked_by_its_frame_pointer)
{
	expect_stack("generated", FROM_MAIN "calls_generated_code \\S+");
}

Test(unwinding, a_library_loaded_later_is_walked)
{
	expect_stack("late", FROM_MAIN "calls_late_library.*");
}

Test(unwinding, stubs_the_vdso_and_the_kernel_keep_their_callers)
{
	g_autoptr(Profile) profile = record_shape("library", "-F 5000");

	cr_expect_gt(share_of(profile, "^" FROM_MAIN "calls_library", true), 0.99);
	cr_expect_gt(share_of(profile, "calls_library \\S+@plt( \\[kernel\\])?$", false), 0);
	cr_expect_gt(share_of(profile, "calls_library \\S*clock_gettime \\[vdso\\]", false), 0);
	cr_expect_gt(share_of(profile, "calls_library \\S*getppid \\[kernel\\]$", false), 0);
	cr_expect_gt(share_of(profile, "calls_library \\S*mem(cpy|move)", false), 0);
}

/* The child's stack is gone while it exits, so only the parent's is sure to be whole. */
Test(unwinding, vfork_keeps_its_caller)
{
	g_autoptr(Profile) profile = record_shape("vfork", "-F 5000");

	cr_expect_gt(share_of(profile, "^" FROM_MAIN "calls_vfork \\S*vfork \\[kernel\\]$", false),
		     0);
	cr_expect_eq(share_of(profile, "^START (?!_start .* main middle)", false), 0);
}

/* The job fills 256 MB, which the kernel must free. */
static void expect_teardown_under(const char *shape, const char *mark)
{
	g_autofree char *pattern = g_strdup_printf("^%s \\[kernel\\]$", mark);

	shell("perfd record -F 2000 -o profile -- ./stacks %s", shape);

	g_autoptr(Profile) profile = profile_load("profile", NULL);
	g_autoptr(json_t) report = shell_json("perfd report --json profile");
	g_autofree char *folded = shell_output("perfd export --format folded profile");
	g_autofree char *name = g_strdup_printf("[%s];", shape);

	cr_assert(profile);
	cr_expect_gt(share_of(profile, pattern, false), 0);
	cr_expect_eq(share_of(profile, "^CUT (_exit|execve) ", false), 0);
	cr_expect_gt(report_number(json_object_get(report, "stacks"), "whole"), 0.98);
	cr_expect(strstr(folded, name));
}

Test(unwinding, the_work_of_an_exit_has_a_mark_and_lacks_no_caller)
{
	expect_teardown_under("exit", "EXIT");
}

Test(unwinding, the_work_of_an_exec_has_a_mark_and_lacks_no_caller)
{
	expect_teardown_under("exec", "EXEC");
}

/* Under a daemon that is new, so that the first samples find no table. */
static void expect_from_the_first_sample(const char *shape, const char *pattern)
{
	g_autoptr(Profile) profile = record_shape(shape, "-F 100");

	cr_expect_eq(share_of(profile, "^(CUT|BROKEN) ", false), 0);
	cr_expect_gt(share_of(profile, pattern, true), 0.9);
}

Test(unwinding, a_copy_goes_on_past_pages_that_were_never_touched)
{
	expect_from_the_first_sample("untouched", "^" FROM_MAIN "large_frame recurse spin");
}

Test(unwinding, a_copy_has_both_ends_of_a_long_stack)
{
	expect_from_the_first_sample("large", "^" FROM_MAIN "large_frame recurse spin");
}

Test(unwinding, a_copy_has_both_ends_of_a_threads_long_stack)
{
	expect_from_the_first_sample("large-thread",
				     "^START \\S+ \\S+ large_thread_main large_frame recurse spin");
}

/* Neither fits the copy that a sample carries until the tables are there. */
static void expect_once_tables_are_loaded(const char *shape, const char *pattern)
{
	Puppet job = start_shape(shape);

	for (guint attempt = 1;; attempt++) {
		g_autoptr(Profile) profile = record_job(&job, "");

		cr_assert_gt(share_of(profile, "^(START|CUT) ", false), 0.99);
		if (share_of(profile, pattern, false) > 0.5)
			break;
		cr_assert_lt(attempt, 10, "%.3f match", share_of(profile, pattern, true));
	}
	end_shape(&job);
}

Test(unwinding, a_handler_on_a_stack_of_its_own_leads_back)
{
	expect_once_tables_are_loaded("alternate", "^" FROM_MAIN "traps_at_once \\S+ handler ");
}

Test(unwinding, frames_larger_than_any_copy_are_crossed)
{
	expect_once_tables_are_loaded("twice-large",
				      "^" FROM_MAIN "(large_frame ){2}recurse spin$");
}

Test(unwinding, a_deep_stack_is_whole_up_to_the_limit_and_marked_beyond)
{
	expect_stack("300", FROM_MAIN "(recurse ){300}spin");
	expect_stack("10000", "CUT (recurse ){319,320}spin");
}

Test(unwinding, no_stacks_takes_none)
{
	g_autoptr(Profile) profile = record_shape("3", "--no-stacks");

	cr_expect_eq(profile->frames->len, 0);
	cr_expect_gt(share_of(profile, "^spin$", false), 0.9);
}

Test(unwinding, endlessly_different_stacks_are_folded_and_keep_their_roots)
{
	Puppet job = start_shape("wander");

	shell("perfd start --pid %d --frequency 10000 --name wander", job.pid);
	shell_until(
		"test \"$(perfd status --json | sed -n 's/.*\"samples\": *\\([0-9]*\\).*/\\1/p')\" "
		"-gt 7000");
	shell("perfd stop && cp perfd/users/0/sessions/wander.perfd profile");
	end_shape(&job);

	g_autoptr(Profile) profile = profile_load("profile", NULL);
	cr_assert(profile);
	cr_expect_lt(profile->frames->len, 2 * (96 << 10));
	cr_expect_gt(share_of(profile, "^" FROM_MAIN "(wander )+FOLDED wander$", false), 0.1);
}

typedef struct {
	Dwfl *dwfl;
	GArray *addresses; /* ELF addresses, of the innermost frame first. */
} Oracle;

static int note_frame(Dwfl_Frame *frame, void *context)
{
	Oracle *oracle = context;
	Dwarf_Addr address = 0;
	GElf_Addr bias = 0;
	bool exact = false;

	cr_assert(dwfl_frame_pc(frame, &address, &exact));
	address -= !exact;
	dwfl_module_getelf(dwfl_addrmodule(oracle->dwfl, address), &bias);
	address -= bias;
	g_array_append_val(oracle->addresses, address);
	return DWARF_CB_OK;
}

/* libdw stops the test's own process to read it. */
static GArray *unwind_with_libdw(int pid)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_linux_proc_find_elf,
						  .find_debuginfo = dwfl_standard_find_debuginfo };
	Oracle oracle = { dwfl_begin(&callbacks), g_array_new(FALSE, FALSE, sizeof(guint64)) };

	cr_assert_eq(dwfl_linux_proc_report(oracle.dwfl, pid), 0);
	dwfl_report_end(oracle.dwfl, NULL, NULL);
	cr_assert_eq(dwfl_linux_proc_attach(oracle.dwfl, pid, false), 0);
	dwfl_getthread_frames(oracle.dwfl, pid, note_frame, &oracle);
	dwfl_end(oracle.dwfl);
	return oracle.addresses;
}

static void expect_libdws_frames(const char *shape)
{
	Puppet job = start_shape(shape);
	g_autoptr(Profile) profile = record_job(&job, "");
	g_autoptr(GArray) expected = unwind_with_libdw(job.pid);
	const SampleRow *commonest = &g_array_index(profile->samples, SampleRow, 0);
	guint depth = 1;

	end_shape(&job);
	for (guint i = 0; i < profile->samples->len; i++) {
		const SampleRow *sample = &g_array_index(profile->samples, SampleRow, i);

		if (sample->event == profile->session.event && sample->count > commonest->count)
			commonest = sample;
	}
	for (const FrameRow *frame = frame_at(profile, commonest->caller);
	     frame->kind == FRAME_CALL; frame = frame_at(profile, frame->caller), depth++) {
		guint64 ours = site_at(profile, frame->site)->address.value;

		cr_assert_lt(depth, expected->len);
		/* libdw takes the return into the kernel's signal stub as exact. */
		cr_expect_leq(g_array_index(expected, guint64, depth) - ours,
			      g_str_equal(shape, "signal") && depth == 3, "%s, frame %u", shape,
			      depth);
	}
	cr_expect_eq(depth, expected->len);
}

Test(unwinding, every_frame_agrees_with_libdw)
{
	expect_libdws_frames("20");
	expect_libdws_frames("signal");
	expect_libdws_frames("realigned");
}

Test(kernels, those_that_freeze_on_reading_user_memory_are_known)
{
	cr_expect(machine_find_faults("6.2.0-39-generic", "#40-Ubuntu SMP").freezes_on_stacks);
	cr_expect(machine_find_faults("6.1.0-9-amd64", "#1 SMP Debian 6.1.27-1 (2023)")
			  .freezes_on_stacks);
	cr_expect_not(machine_find_faults("6.1.0-18-amd64", "#1 SMP Debian 6.1.76-1 (2024)")
			      .freezes_on_stacks);
	cr_expect_not(
		machine_find_faults("5.15.0-91-generic", "#101-Ubuntu SMP").freezes_on_stacks);
}

Test(kernels, those_that_freeze_when_a_timer_reaches_its_limit_are_known)
{
	cr_expect(machine_find_faults("6.17.1-300.fc43.x86_64", "#1 SMP").freezes_on_bursts);
	cr_expect(machine_find_faults("6.16.12+deb13-amd64", "#1 SMP Debian 6.16.12-1")
			  .freezes_on_bursts);
	cr_expect_not(machine_find_faults("6.17.8", "#1 SMP").freezes_on_bursts);
	cr_expect_not(machine_find_faults("6.15.4-200.fc42.x86_64", "#1 SMP").freezes_on_bursts);
}
