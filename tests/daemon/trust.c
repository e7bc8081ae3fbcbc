/* Root's daemon, and a user with no rights. */
#include <criterion/criterion.h>
#include <sys/socket.h>

#include "daemon/channel.h"
#include "daemon/client.h"
#include "daemon/control/socket.h"
#include "tests/support/puppet.h"

static void prepare(void)
{
	puppet_prepare();
	puppet_share_scratch();
}

TestSuite(trust, .init = prepare, .fini = scratch_leave);

Test(trust, a_user_profiles_their_own_process_without_kernel_addresses)
{
	g_auto(Puppet) puppet = puppet_start(AS_NOBODY "./puppet");

	shell(AS_NOBODY "perfd start --pid %d", puppet.pid);
	puppet_order(&puppet, "spin alpha 200");
	puppet_order(&puppet, "kernel 200");

	g_autoptr(json_t) report =
		shell_json(AS_NOBODY "sh -c 'perfd stop && perfd report --json'");
	const json_t *in_kernel = report_find(report, "functions", "module", "[kernel]");
	cr_expect_gt(report_share(report, "alpha"), 0.3);
	cr_expect_gt(report_number(in_kernel, "self"), 0.1);
	cr_expect(json_is_null(json_object_get(in_kernel, "address")));
}

Test(trust, another_users_process_and_session_are_out_of_reach)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell_expect_error(1, "runs as another user", AS_NOBODY "perfd start --pid %d", puppet.pid);
	shell("perfd start --pid %d --name roots", puppet.pid);
	shell_expect_error(1, "no session 'roots'", AS_NOBODY "perfd stop roots");
	shell_expect_error(1, "no session", AS_NOBODY "perfd report -i roots");
	shell("perfd status roots | grep -q running");
}

Test(trust, a_process_that_hides_itself_is_refused)
{
	g_auto(Puppet) puppet = puppet_start(AS_NOBODY "./puppet");

	puppet_order(&puppet, "hide");
	shell_expect_error(1, "non-dumpable", AS_NOBODY "perfd start --pid %d", puppet.pid);
}

static void expect_to_leave_at_exec(const char *mode)
{
	puppet_build("secret", "-Dalpha=secret_work");
	shell("chmod %s secret", mode);
	g_auto(Puppet) puppet = puppet_start(AS_NOBODY "sh -c './puppet; true'");

	shell(AS_NOBODY "perfd start --pid %d", puppet.pid);
	puppet_order(&puppet, "spin beta 100");
	puppet_order(&puppet, "exec ./secret");
	puppet_order(&puppet, "spin alpha 300");

	g_autoptr(json_t) report =
		shell_json(AS_NOBODY "sh -c 'perfd stop && perfd report --json'");
	cr_expect_gt(report_share(report, "beta"), 0.8);
}

Test(trust, a_child_that_runs_a_setuid_program_leaves_the_session)
{
	g_auto(Outcome) nosuid = shell_try("findmnt -no OPTIONS -T . | grep -q nosuid");

	if (nosuid.status == 0)
		cr_skip_test("the scratch folder is mounted nosuid");
	expect_to_leave_at_exec("4755");
}

Test(trust, a_child_that_runs_a_program_it_cannot_read_leaves_the_session)
{
	expect_to_leave_at_exec("711");
}

Test(trust, only_root_may_raise_the_rate)
{
	shell_expect_error(1, "only root may", AS_NOBODY "perfd record --frequency 5000 -- true");
}

Test(trust, a_silent_or_garbled_client_holds_up_nobody)
{
	G_GNUC_UNUSED g_auto(Fd) silent = socket_connect(g_getenv("PERFD_DIR"));
	g_auto(Fd) stalled = socket_connect(g_getenv("PERFD_DIR"));
	g_autoptr(Channel) garbled = client_connect(NULL);
	g_autoptr(GError) error = NULL;

	cr_assert_geq(silent, 0);
	cr_assert_eq(send(stalled, "\1\0\0", 3, 0), 3);
	channel_send(garbled, MESSAGE_START, "short", 5);
	cr_expect_null(client_receive(garbled, &error));
	cr_expect(strstr(error->message, "malformed"));
	shell("perfd record -- true");
}

Test(trust, a_target_that_gains_privileges_ends_its_session)
{
	puppet_build("secret", "");
	shell("chmod 711 secret");
	g_auto(Puppet) puppet = puppet_start(AS_NOBODY "./puppet");

	shell(AS_NOBODY "perfd start --pid %d", puppet.pid);
	puppet_order(&puppet, "exec ./secret");
	shell_until(AS_NOBODY "perfd status | grep -q 'incomplete: its target gained privileges'");
}

Test(trust, root_reads_a_debug_file_in_a_users_private_folder)
{
	shell("mkdir -m 700 private && objcopy --only-keep-debug puppet private/job.debug && "
	      "objcopy --strip-all --add-gnu-debuglink=private/job.debug puppet private/job && "
	      "chown -R 65534:65534 private");
	g_auto(Puppet) puppet = puppet_start(AS_NOBODY "private/job");

	shell("perfd start --pid %d", puppet.pid);
	puppet_order(&puppet, "spin alpha 200");

	g_autoptr(json_t) report = stop_and_report();
	cr_expect_gt(report_share(report, "alpha"), 0.5);
}
