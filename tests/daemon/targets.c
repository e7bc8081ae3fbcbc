#include <criterion/criterion.h>

#include "daemon/target/cgroup.h"
#include "tests/support/puppet.h"

TestSuite(targets, .init = puppet_prepare, .fini = scratch_leave);

Test(targets, several_pids_share_a_session_until_the_last_exits)
{
	g_auto(Puppet) first = puppet_start("./puppet");
	g_auto(Puppet) second = puppet_start("./puppet");

	shell("perfd start --pid '%d, %d'", first.pid, second.pid);
	puppet_order(&first, "spin alpha 200");
	puppet_finish(&first);
	puppet_order(&second, "spin beta 200");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_float_eq(report_share(report, "alpha"), 0.5, 0.15);
	cr_expect_float_eq(report_share(report, "beta"), 0.5, 0.15);
}

Test(targets, a_slurm_job_is_known_by_its_environment)
{
	g_autofree char *command = g_strdup_printf("env SLURM_JOB_ID=%d ./puppet", getpid());
	g_auto(Puppet) in_job = puppet_start(command);
	g_auto(Puppet) other = puppet_start("./puppet");

	shell_expect_error(1, "no process of yours", "perfd start --job 0");
	shell("perfd start --job %d", getpid());
	puppet_order(&in_job, "spin alpha 100");
	puppet_order(&other, "spin beta 100");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_gt(report_share(report, "alpha"), 0.8);
}

Test(targets, a_unit_has_the_processes_that_are_in_its_cgroup_or_join_it)
{
	g_autofree char *top = cgroup_find("/.", NULL);
	g_autofree char *unit = g_strdup_printf("perfd-test-%d", getpid());
	g_autofree char *folder = g_strdup_printf("%s/%s.service", top ?: "/absent", unit);
	g_auto(Outcome) made = shell_try("mkdir %s %s/inner", folder, folder);

	if (made.status != 0)
		cr_skip_test("no cgroup can be made here");
	g_auto(Puppet) early = puppet_start("./puppet");
	g_auto(Puppet) late = puppet_start("./puppet");
	g_auto(Puppet) outside = puppet_start("./puppet");

	shell("echo %d >%s/inner/cgroup.procs && perfd start --unit %s", early.pid, folder, unit);
	shell("echo %d >%s/inner/cgroup.procs", late.pid, folder);
	puppet_order(&early, "spin alpha 100");
	puppet_order(&outside, "spin alpha 100");
	do
		puppet_order(&late, "spin beta 200");
	while (shell_succeeds("! perfd report | grep -q beta"));

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_eq(json_array_size(json_object_get(report, "threads")), 2);
	puppet_share_scratch();
	shell_expect_error(1, "another user's", AS_NOBODY "perfd start --cgroup %s", folder);
	puppet_finish(&early);
	puppet_finish(&late);
	shell("rmdir %s/inner %s", folder, folder);
}

Test(targets, what_does_not_exist_is_named)
{
	shell_expect_error(1, "no cgroup /absent", "perfd start --cgroup /absent");
	shell_expect_error(1, "absent is not running", "perfd start --unit absent");
	shell_expect_error(2, "only one", "perfd start --unit absent --pid 1");
}
