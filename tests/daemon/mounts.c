/* perfd neither waits on a job's file systems nor keeps them busy. */
#include <criterion/criterion.h>

#include "tests/support/puppet.h"

TestSuite(mounts, .init = puppet_prepare, .fini = scratch_leave);

Test(mounts, a_file_server_that_hangs_holds_up_no_other_session)
{
	puppet_need_namespaces();
	if (access("/dev/fuse", R_OK | W_OK) != 0)
		cr_skip_test("this machine has no FUSE");
	shell("gcc -o served \"$ROOT/tests/programs/served.c\" && mkdir place");
	g_auto(Puppet) job = puppet_start("unshare -m ./served puppet place");

	shell("kill -STOP $(cat server)");
	g_auto(Outcome) started =
		shell_try("timeout -s KILL 60 perfd start --pid %d -n served", job.pid);
	g_auto(Outcome) other = shell_try("timeout -s KILL 60 perfd record -o other -- true");
	shell("kill -CONT $(cat server)");
	cr_assert_eq(started.status, 0, "%s", started.err);
	cr_expect_eq(other.status, 0, "%s", other.err);
	puppet_order(&job, "spin alpha 200");

	g_autoptr(json_t) report =
		shell_json("perfd stop served >&2 && perfd report served --json");
	cr_expect_gt(report_share(report, "alpha"), 0.8);
}

Test(mounts, the_mount_of_a_library_that_was_unloaded_can_be_unmounted)
{
	puppet_need_namespaces();
	puppet_build("plugin.so", "-shared -fPIC -DPLUGIN=gamma_spin");
	shell("mkdir place");
	g_auto(Puppet) job = puppet_start("unshare -m sh -c 'mount -t tmpfs none place && cp "
					  "plugin.so place && exec ./puppet'");

	shell("perfd start --pid %d", job.pid);
	puppet_order(&job, "plugin place/plugin.so 300");
	shell("until nsenter -m -t %d umount \"$PWD/place\"; do sleep 0.1; done", job.pid);

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_gt(report_share(report, "gamma_spin"), 0.8);
}

Test(mounts, the_root_of_a_process_that_has_ended_can_be_unmounted)
{
	puppet_need_namespaces();
	puppet_build("static", "-static");
	shell("mkdir place && unshare -m sh -c 'mount -t tmpfs none place && cp static place && "
	      "perfd record -o job -- sh -c \"echo spin alpha 400 | chroot place /static; "
	      "until umount place; do sleep 0.2; done\"'");

	g_autoptr(json_t) report = shell_json("perfd report job --json");
	cr_expect_gt(report_share(report, "alpha"), 0.3);
}

Test(mounts, a_library_that_was_released_has_its_names_when_it_is_loaded_again)
{
	puppet_build("plugin.so", "-shared -fPIC -DPLUGIN=gamma_spin");
	g_auto(Puppet) job = puppet_start("./puppet");

	shell("perfd start --pid %d", job.pid);
	g_autofree char *is_held = g_strdup_printf("ls -l /proc/%d/fd | grep -q plugin.so",
						   perfd_process("perfd-worker"));
	puppet_order(&job, "plugin ./plugin.so 0");
	shell_until(is_held);
	shell("while %s; do sleep 0.1; done", is_held);
	puppet_order(&job, "plugin ./plugin.so 200");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_gt(report_share(report, "gamma_spin"), 0.8);
}
