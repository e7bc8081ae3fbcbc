/* Whatever a job does, its time goes to the code that ran. Each test gives a puppet known amounts
 * of CPU time to spend, and reads them back from the report. */
#include <criterion/criterion.h>
#include <signal.h>

#include "daemon/machine.h"
#include "tests/support/puppet.h"

TestSuite(sampling, .init = puppet_prepare, .fini = scratch_leave);

/* A virtual machine's host may take the CPU away for a while, unseen by either clock. */
#define SHARE_TOLERANCE 0.08

static void attach(const Puppet *puppet)
{
	shell("perfd start --pid %d --frequency 2000", puppet->pid);
}

static void expect_share(const json_t *report, const char *function, double share)
{
	cr_expect_float_eq(report_share(report, function), share, SHARE_TOLERANCE,
			   "%s has %.3f, not %.3f", function, report_share(report, function),
			   share);
}

static size_t count_threads(const json_t *report)
{
	return json_array_size(json_object_get(report, "threads"));
}

Test(sampling, time_goes_to_the_functions_that_spent_it)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	puppet_order(&puppet, "spin beta 200");
	attach(&puppet);
	puppet_order(&puppet, "spin alpha 600");
	puppet_order(&puppet, "spin beta 200");

	g_autoptr(json_t) report = stop_and_report();
	expect_share(report, "alpha", 0.75);
	expect_share(report, "beta", 0.25);
	cr_expect_float_eq(report_number(report, "cpu_seconds"), 0.8, 0.25);
	cr_expect_eq(report_number(report, "lost"), 0);
	cr_expect(json_is_true(json_object_get(report, "complete")));
}

Test(sampling, threads_shorter_than_a_period_get_their_share)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d --frequency 900", puppet.pid);
	puppet_order(&puppet, "threads alpha 1 500");
	puppet_order(&puppet, "spin beta 550");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_float_eq(report_share(report, "alpha") / report_share(report, "beta"), 1, 0.25);
	cr_expect_gt(count_threads(report), 250);
}

Test(sampling, threads_from_before_and_those_that_they_start_are_each_sampled_once)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");
	size_t index;
	json_t *thread;

	puppet_order(&puppet, "hire alpha 200 2");
	attach(&puppet);
	puppet_order(&puppet, "release beta 200 2");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_geq(count_threads(report), 4);
	json_array_foreach (json_object_get(report, "threads"), index, thread)
		cr_expect_float_eq(report_number(thread, "self"), index < 4 ? 0.25 : 0,
				   SHARE_TOLERANCE);
	cr_expect_float_eq(report_number(report, "cpu_seconds"), 0.8, 0.25);
}

Test(sampling, a_thread_that_sleeps_by_turns_gets_its_due_beside_a_steady_one)
{
	g_auto(Puppet) fitful = puppet_start("./puppet");
	g_auto(Puppet) steady = puppet_start("./puppet");

	shell("perfd start --pid %d,%d --frequency 2000", fitful.pid, steady.pid);
	fputs("spin beta 500\n", steady.orders);
	fflush(steady.orders);
	puppet_order(&fitful, "fitful alpha 500");
	puppet_finish(&steady);

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_float_eq(report_share(report, "alpha") / report_share(report, "beta"), 1, 0.25);
	cr_expect_float_eq(report_number(report, "cpu_seconds"), 1, 0.25);
}

Test(sampling, a_job_is_sampled_on_cpus_that_perfd_may_not_use)
{
	if (!shell_succeeds("taskset -c 0 true && taskset -c 1 true"))
		cr_skip_test("it needs CPUs 0 and 1");
	g_auto(Puppet) puppet = puppet_start("taskset -c 1 ./puppet");

	shell("taskset -c 0 perfd start --pid %d", puppet.pid);
	puppet_order(&puppet, "spin alpha 300");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_float_eq(report_number(report, "cpu_seconds"), 0.3, 0.1);
}

Test(sampling, a_forked_child_is_followed_under_its_own_pid)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	attach(&puppet);
	puppet_order(&puppet, "fork alpha 300");

	g_autoptr(json_t) report = stop_and_report();
	expect_share(report, "alpha", 1);
	cr_expect_neq(report_number(json_array_get(json_object_get(report, "threads"), 0), "pid"),
		      puppet.pid);
}

Test(sampling, children_from_before_the_session_are_included)
{
	g_auto(Puppet) shell_job = puppet_start("sh -c 'sh -c \"./puppet; true\"; true'");

	attach(&shell_job);
	puppet_order(&shell_job, "spin alpha 300");

	g_autoptr(json_t) report = stop_and_report();
	expect_share(report, "alpha", 1);
}

Test(sampling, a_bystander_is_left_out)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");
	g_auto(Puppet) bystander = puppet_start("./puppet");

	attach(&puppet);
	puppet_order(&bystander, "spin beta 200");
	puppet_order(&puppet, "spin alpha 200");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_eq(report_share(report, "beta"), 0);
	cr_expect_eq(count_threads(report), 1);
}

Test(sampling, an_exec_changes_the_names_at_the_same_addresses)
{
	puppet_build("first", "-no-pie");
	puppet_build("second", "-no-pie -Dalpha=gamma");
	g_auto(Puppet) puppet = puppet_start("./first");

	attach(&puppet);
	puppet_order(&puppet, "spin alpha 200");
	puppet_order(&puppet, "exec ./second");
	puppet_order(&puppet, "spin alpha 400");

	g_autoptr(json_t) report = stop_and_report();
	expect_share(report, "alpha", 1.0 / 3);
	expect_share(report, "gamma", 2.0 / 3);
}

Test(sampling, libraries_at_one_address_each_keep_their_own_time)
{
	puppet_build("liba.so", "-shared -fPIC -DPLUGIN=in_a");
	puppet_build("libb.so", "-shared -fPIC -DPLUGIN=in_b");
	g_auto(Puppet) puppet = puppet_start("./puppet");

	attach(&puppet);
	g_autofree char *first_base = puppet_ask(&puppet, "plugin ./liba.so 200");
	g_autofree char *second_base = puppet_ask(&puppet, "plugin ./libb.so 400");
	cr_assert_str_eq(first_base, second_base);

	g_autoptr(json_t) report = stop_and_report();
	expect_share(report, "in_a", 1.0 / 3);
	expect_share(report, "in_b", 2.0 / 3);
}

Test(sampling, a_rebuild_during_the_session_changes_nothing)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	attach(&puppet);
	puppet_build("puppet", "-O0 -Dalpha=never_ran");
	puppet_order(&puppet, "spin alpha 300");
	puppet_finish(&puppet);

	g_autoptr(json_t) report = stop_and_report();
	expect_share(report, "alpha", 1);
}

Test(sampling, a_program_deleted_before_the_session_has_its_names)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("rm puppet");
	attach(&puppet);
	puppet_order(&puppet, "spin alpha 300");

	g_autoptr(json_t) report = stop_and_report();
	const json_t *alpha = report_find(report, "functions", "name", "alpha");
	cr_assert(alpha);
	cr_expect(g_str_has_suffix(json_string_value(json_object_get(alpha, "module")), "/puppet"));
}

Test(sampling, a_process_whose_main_thread_has_ended_is_read_through_another)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	puppet_order(&puppet, "orphan");
	attach(&puppet);
	puppet_order(&puppet, "spin alpha 300");

	g_autoptr(json_t) report = stop_and_report();
	expect_share(report, "alpha", 1);
}

Test(sampling, a_session_outlives_the_main_thread_and_ends_with_the_last)
{
	puppet_build("liba.so", "-shared -fPIC -DPLUGIN=in_a");
	g_auto(Puppet) puppet = puppet_start("./puppet");

	attach(&puppet);
	puppet_order(&puppet, "orphan");
	puppet_order(&puppet, "plugin ./liba.so 300");
	shell("perfd status | grep -q running");
	puppet_finish(&puppet);
	shell_until("perfd status | grep -q 'finished: its target exited'");

	g_autoptr(json_t) report = shell_json("perfd report --json");
	expect_share(report, "in_a", 1);
}

Test(sampling, many_short_processes_keep_their_names)
{
	g_autoptr(json_t) report = shell_json(
		"perfd record -F 2000 -- sh -c 'for i in $(seq 40); do "
		"echo spin alpha 10 | ./puppet; done' >/dev/null && perfd report --json");

	cr_expect_gt(report_share(report, "alpha"), 0.6);
	cr_expect_null(report_find(report, "modules", "path", "[unknown]"));
}

Test(sampling, the_vdso_and_the_kernel_are_named)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	attach(&puppet);
	puppet_order(&puppet, "clock 200");
	puppet_order(&puppet, "kernel 200");

	g_autoptr(json_t) report = stop_and_report();
	const json_t *in_vdso = report_find(report, "functions", "module", "[vdso]");
	const json_t *in_kernel = report_find(report, "functions", "module", "[kernel]");
	cr_expect(json_is_string(json_object_get(in_vdso, "address")));
	cr_expect(json_is_string(json_object_get(in_kernel, "address")));
}

Test(sampling, a_job_with_the_samplers_own_period_is_not_sampled_in_step)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d --frequency 1000 --event cpu-clock", puppet.pid);
	puppet_order(&puppet, "paced 1000 1500");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_float_eq(report_share(report, "alpha"), 0.1, 0.06);
}

Test(sampling, a_job_with_ten_times_that_period_is_not_either)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d --frequency 1000 --event cpu-clock", puppet.pid);
	puppet_order(&puppet, "paced 10000 1500");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_float_eq(report_share(report, "alpha"), 0.1, 0.06);
}

Test(sampling, sessions_at_different_rates_agree)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d -n fast -F 4000 && perfd start --pid %d -n slow -F 1000",
	      puppet.pid, puppet.pid);
	puppet_order(&puppet, "spin alpha 800");

	g_autoptr(json_t) slow = shell_json("perfd stop slow && perfd report -i slow --json");
	g_autoptr(json_t) fast = shell_json("perfd stop fast && perfd report -i fast --json");
	cr_expect_float_eq(report_number(fast, "samples") / report_number(slow, "samples"), 4, 0.8);
	cr_expect_float_eq(report_number(fast, "cpu_seconds") / report_number(slow, "cpu_seconds"),
			   1, 0.2);
}

Test(sampling, samples_that_find_the_ring_full_are_counted_as_lost)
{
	g_autoptr(GArray) cpus = machine_online_cpus();
	if (cpus->len > 4)
		cr_skip_test("the ring grows with the CPUs, and would take too long to fill");
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d --frequency 20000 --event cpu-clock", puppet.pid);
	int daemon = perfd_process("perfd-daemon");
	kill(daemon, SIGSTOP);
	puppet_order(&puppet, "spin alpha 2000");
	kill(daemon, SIGCONT);

	g_autoptr(json_t) report = stop_and_report();
	double rate_hz = report_number(json_object_get(report, "session"), "rate_hz");
	if (rate_hz < 20000)
		cr_skip_test("the kernel limits the rate to %.0f Hz", rate_hz);
	cr_expect_gt(report_number(report, "lost"), 0);
	cr_expect_float_eq((report_number(report, "samples") + report_number(report, "lost")) /
				   rate_hz,
			   2, 0.5);
}

Test(sampling, a_pid_namespace_has_its_own_numbers)
{
	puppet_need_namespaces();
	g_autoptr(json_t) report = shell_json("echo fork alpha 300 | unshare -pf --mount-proc "
					      "perfd record -F 2000 -- ./puppet >/dev/null "
					      "&& perfd report --json");

	expect_share(report, "alpha", 1);
	cr_expect_lt(report_number(json_array_get(json_object_get(report, "threads"), 0), "pid"),
		     50);
}

Test(sampling, a_job_one_pid_namespace_down_has_the_numbers_of_perfds)
{
	puppet_need_namespaces();
	g_autoptr(json_t) report =
		shell_json("echo spin alpha 300 | unshare -pf --mount-proc perfd record -F 2000 -- "
			   "unshare -pf --mount-proc ./puppet >/dev/null && perfd report --json");
	double pid = report_number(json_array_get(json_object_get(report, "threads"), 0), "pid");

	expect_share(report, "alpha", 1);
	cr_expect(pid > 2 && pid < 50, "pid %.0f", pid);
}

Test(sampling, a_program_in_a_mount_namespace_is_not_taken_for_its_namesake)
{
	puppet_need_namespaces();
	shell("mkdir inner");
	puppet_build("inner/app", "-Dalpha=decoy");
	g_auto(Puppet) puppet = puppet_start("unshare -m sh -c 'mount -t tmpfs none inner && cp "
					     "puppet inner/app && exec inner/app'");

	attach(&puppet);
	puppet_order(&puppet, "spin alpha 300");

	g_autoptr(json_t) report = stop_and_report();
	expect_share(report, "alpha", 1);
}

Test(sampling, a_second_session_reads_the_same_from_the_cache)
{
	const char *command = "echo spin alpha 400 | perfd record --frequency 2000 -- ./puppet "
			      ">/dev/null && perfd report --json";
	g_autoptr(json_t) cold = shell_json("%s", command);
	shell("test -n \"$(find perfd -path '*/cache/*' -size +0)\"");
	g_autoptr(json_t) warm = shell_json("%s", command);
	shell("for file in perfd/users/0/cache/*; do truncate -s -9 $file; done");
	g_autoptr(json_t) damaged = shell_json("%s", command);

	const json_t *expected = report_find(cold, "loops", "function", "alpha");
	cr_assert(expected);
	cr_expect(json_equal(
		json_object_get(expected, "address"),
		json_object_get(report_find(warm, "loops", "function", "alpha"), "address")));
	expect_share(damaged, "alpha", 1);
}
