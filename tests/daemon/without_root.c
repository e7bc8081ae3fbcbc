/* A user with no system daemon and no BPF rights. */
#include <criterion/criterion.h>

#include "daemon/machine.h"
#include "tests/support/puppet.h"

/* Root becomes nobody; anyone else is already such a user. */
static const char *as_user(void)
{
	return geteuid() == 0 ? AS_NOBODY : "";
}

static void prepare(void)
{
	scratch_enter();
	if (machine_perf_paranoia() > 2)
		cr_skip_test("kernel.perf_event_paranoid lets only root sample");
	puppet_build("puppet", "");
	shell("chmod 1777 . && cp \"$BUILD/perfd\" perfd-copy");
}

TestSuite(without_root, .init = prepare, .fini = scratch_leave);

static Puppet start_and_attach(const char *orders_before)
{
	g_autofree char *command = g_strconcat(as_user(), "./puppet", NULL);
	Puppet puppet = puppet_start(command);

	puppet_order(&puppet, orders_before);
	shell("%s./perfd-copy start --pid %d", as_user(), puppet.pid);
	return puppet;
}

static json_t *users_report(void)
{
	return shell_json("%ssh -c './perfd-copy stop && ./perfd-copy report --json'", as_user());
}

Test(without_root, threads_children_and_new_programs_are_followed)
{
	puppet_build("second", "-Dalpha=gamma");
	g_auto(Puppet) puppet = start_and_attach("spin beta 1");

	puppet_order(&puppet, "threads alpha 150 2");
	puppet_order(&puppet, "fork beta 300");
	puppet_order(&puppet, "exec ./second");
	puppet_order(&puppet, "spin alpha 300");

	g_autoptr(json_t) report = users_report();
	cr_expect_float_eq(report_share(report, "alpha"), 1.0 / 3, 0.1);
	cr_expect_float_eq(report_share(report, "beta"), 1.0 / 3, 0.1);
	cr_expect_float_eq(report_share(report, "gamma"), 1.0 / 3, 0.1);
	cr_expect_eq(json_array_size(json_object_get(report, "threads")), 4);
	cr_expect(report_find(report, "threads", "name", "second"));
	cr_expect(report_find(report, "loops", "function", "alpha"));
}

Test(without_root, a_thread_from_before_is_sampled_once)
{
	g_auto(Puppet) puppet = start_and_attach("orphan");

	puppet_order(&puppet, "spin alpha 500");

	g_autoptr(json_t) report = users_report();
	cr_expect_float_eq(report_number(report, "cpu_seconds"), 0.5, 0.15);
}

Test(without_root, time_that_gives_no_sample_is_reported_as_missed)
{
	g_auto(Puppet) puppet = start_and_attach("spin beta 1");

	puppet_order(&puppet, "threads alpha 1 300");

	g_autoptr(json_t) report = users_report();
	double missed = report_number(json_object_get(report, "session"), "missed_seconds");
	cr_expect_gt(missed + report_number(report, "cpu_seconds"), 0.25);
	cr_expect_gt(missed, 0.1);
}

Test(without_root, stacks_reach_main)
{
	if (machine_cpu_identity().family == 0)
		cr_skip_test("stacks need x86-64");
	g_auto(Puppet) puppet = start_and_attach("spin beta 1");

	puppet_order(&puppet, "spin alpha 300");

	g_autoptr(json_t) report = users_report();
	cr_expect_gt(report_number(report_find(report, "functions", "name", "main"), "total"),
		     0.99);
}

Test(without_root, doctor_names_the_way_and_the_remedy)
{
	g_autofree char *said = shell_output("%senv COLUMNS=500 ./perfd-copy doctor", as_user());

	cr_expect(strstr(said, "perf's own ring"), "%s", said);
	cr_expect(strstr(said, "usermod -aG perfd"), "%s", said);
}

Test(without_root, threads_from_before_and_those_that_they_start_are_each_sampled_once)
{
	g_auto(Puppet) puppet = start_and_attach("hire alpha 250 2");

	puppet_order(&puppet, "release beta 250 2");

	g_autoptr(json_t) report = users_report();
	cr_expect_float_eq(report_share(report, "alpha"), 0.5, 0.1);
	cr_expect_float_eq(report_number(report, "cpu_seconds"), 1, 0.25);
}

Test(without_root, too_few_descriptors_for_the_threads_is_refused_with_the_limit)
{
	g_autofree char *command = g_strconcat(as_user(), "./puppet", NULL);
	g_auto(Puppet) puppet = puppet_start(command);

	puppet_order(&puppet, "hire alpha 0 500");
	shell_expect_error(1, "ulimit -Hn", "%sprlimit --nofile=64 ./perfd-copy start --pid %d",
			   as_user(), puppet.pid);
	puppet_order(&puppet, "release alpha 0 0");
}

Test(without_root, a_deleted_program_has_its_names_and_a_deleted_library_its_reason)
{
	shell("echo 'void spin(void) { for (long n = 400000000; n--;) __asm__(\"\"); }' | "
	      "gcc -O1 -shared -fPIC -x c - -o lib.so && "
	      "echo 'int read(), write(); void spin(); int main(void) { char c; write(1, "
	      "\"\\\\n\", 1); "
	      "read(0, &c, 1); spin(); for (long n = 400000000; n--;) __asm__(\"\"); }' | "
	      "gcc -O1 -x c - -x none ./lib.so -o job");
	g_autofree char *command = g_strconcat(as_user(), "./job", NULL);
	g_auto(Puppet) job = puppet_start(command);

	shell("rm job lib.so && %s./perfd-copy start --pid %d", as_user(), job.pid);
	puppet_finish(&job);

	g_autoptr(json_t) report = users_report();
	cr_expect_gt(report_share(report, "main"), 0.2);
	shell("%senv COLUMNS=999 ./perfd-copy report | grep -q '^lib.so.*deleted'", as_user());
}

/* It attaches to a program that is loaded: so small a ring may lose the records of an exec. */
Test(without_root, a_small_memlock_limit_shrinks_the_rings)
{
	g_autofree char *command = g_strconcat(as_user(), "./puppet", NULL);
	g_auto(Puppet) puppet = puppet_start(command);

	puppet_order(&puppet, "spin beta 1");
	shell("%sprlimit --memlock=65536 ./perfd-copy start --pid %d", as_user(), puppet.pid);
	puppet_order(&puppet, "spin alpha 300");

	g_autoptr(json_t) report = users_report();
	cr_expect_gt(report_share(report, "alpha"), 0.8);
}
