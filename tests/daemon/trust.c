/* Root's daemon, and a user with no rights. */
#include <criterion/criterion.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "daemon/channel.h"
#include "daemon/client.h"
#include "daemon/control/socket.h"
#include "daemon/target/process.h"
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

Test(trust, a_setuid_target_is_refused)
{
	shell("chmod 4755 puppet");
	g_auto(Puppet) puppet = puppet_start(AS_NOBODY "./puppet");

	if (shell_succeeds("findmnt -no OPTIONS -T . | grep -q nosuid"))
		cr_skip_test("the scratch folder is mounted nosuid");
	shell_expect_error(1, "no permission", AS_NOBODY "perfd start --pid %d", puppet.pid);
}

/* Returns the connection, even if the daemon refuses. */
static Channel *ask_to_start(Fd pidfd, guint number, GError **error)
{
	StartRequest request = { .wish = { DEFAULT_BUDGET, .without_stacks = true } };
	Channel *daemon = client_connect(NULL);
	const Message *reply = NULL;

	cr_assert(daemon);
	g_snprintf(request.name, sizeof(request.name), "session-%u", number);
	channel_send_fds(daemon, MESSAGE_START, &request, sizeof(request), &pidfd, 1);
	while ((reply = client_receive(daemon, error)) && reply->kind != MESSAGE_SAMPLING)
		continue;
	return daemon;
}

Test(trust, a_pid_that_is_reused_before_the_attach_is_not_attached_to)
{
	g_auto(Puppet) first = puppet_start("./puppet");
	g_auto(Fd) pidfd = pidfd_open(first.pid, 0);
	g_autoptr(GError) error = NULL;
	pid_t pid = first.pid;
	struct clone_args reuse = { .exit_signal = SIGCHLD,
				    .set_tid = (uintptr_t)&pid,
				    .set_tid_size = 1 };

	puppet_finish(&first);

	long heir = syscall(SYS_clone3, &reuse, sizeof(reuse));
	if (heir < 0)
		cr_skip_test("no process can be given a chosen id here");
	if (heir == 0)
		_exit(pause());
	channel_destroy(ask_to_start(pidfd, 0, &error));
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	cr_expect(error && strstr(error->message, "has ended"));
}

Test(trust, a_user_at_the_limit_of_sessions_gets_no_more_and_others_do)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");
	g_auto(Fd) pidfd = pidfd_open(puppet.pid, 0);
	g_autoptr(GPtrArray) sessions =
		g_ptr_array_new_with_free_func((GDestroyNotify)channel_destroy);
	g_autoptr(GError) error = NULL;

	while (!error && sessions->len < 600)
		g_ptr_array_add(sessions, ask_to_start(pidfd, sessions->len, &error));
	cr_assert(error);
	cr_expect(strstr(error->message, "512 sessions"), "%s", error->message);
	shell(AS_NOBODY "perfd record -- true");
}

Test(trust, no_command_lets_a_session_name_lead_out_of_its_folder)
{
	shell("perfd record -o perfd/users/0/outside.perfd -- true");
	shell_expect_error(2, "cannot name a session", "perfd record --name .. -- true");
	shell("! perfd rm ../outside && ! perfd stop ../outside && ! perfd report -i ../outside");
	shell("test -e perfd/users/0/outside.perfd");
}

Test(trust, a_debuglink_or_source_that_is_a_device_or_out_of_reach_is_not_read)
{
	shell("cp \"$ROOT/tests/programs/puppet.c\" job.c && gcc -D_GNU_SOURCE -O2 -g job.c -o "
	      "full && "
	      "objcopy --only-keep-debug full job.debug && mkdir .debug && "
	      "objcopy --strip-all --add-gnu-debuglink=job.debug full job && "
	      "chmod 600 job.debug job.c && ln -s /dev/zero .debug/job.debug");
	shell("echo spin alpha 100 | " AS_NOBODY
	      "sh -c 'perfd record -- ./job && perfd report --json' "
	      ">said && grep -q 'job+0x' said && ! grep -q alpha said");

	shell("echo spin alpha 100 | " AS_NOBODY "perfd record -- ./full");
	shell(AS_NOBODY "sh -c 'perfd annotate && perfd export --format html' >said && "
			"grep -q 'Permission denied' said && ! grep -q DEFINE_SPIN said");
	shell("ln -sf /dev/zero job.c && " AS_NOBODY
	      "perfd annotate | grep -q 'not a regular file'");
}

Test(trust, another_file_with_the_same_build_id_lends_no_names)
{
	puppet_build("real", "-Wl,--build-id=0xab12cd34");
	puppet_build("forged", "-Wl,--build-id=0xab12cd34 -Dalpha=gamma");
	shell("chown 65534 forged && touch -r real forged");
	shell("echo spin alpha 100 | " AS_NOBODY "perfd record -- ./forged");
	shell("echo spin alpha 100 | perfd record -- ./forged");

	g_autoptr(json_t) report = shell_json(
		"echo spin alpha 100 | perfd record -F 2000 -- ./real >&2 && perfd report --json");
	cr_expect_gt(report_share(report, "alpha"), 0.8);

	g_autoptr(json_t) both =
		shell_json("perfd record -F 2000 -- sh -c 'for job in forged real; do "
			   "echo spin alpha 200 | ./$job; done' >&2 "
			   "&& perfd report --json");
	cr_expect(report_share(both, "alpha") > 0.3 && report_share(both, "gamma") > 0.3);
	shell("! " AS_NOBODY "ls perfd/users/0/cache");
}

Test(trust, a_reader_has_a_limit_on_memory_and_leaves_no_core)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d", puppet.pid);
	puppet_order(&puppet, "spin alpha 100");
	shell_until("perfd report | grep -q alpha");

	g_autofree char *limits = process_read(perfd_process("perfd-reader"), "limits");
	cr_expect(g_regex_match_simple("core file size +0 +0 ", limits, 0, 0));
#ifndef __SANITIZE_ADDRESS__
	cr_expect(g_regex_match_simple("data size +4294967296 +4294967296 ", limits, 0, 0));
#endif
}

#ifdef __SANITIZE_ADDRESS__
Test(trust, the_sandbox_hides_no_report_of_a_sanitizer)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("ASAN_OPTIONS=log_path=$PWD/report:detect_leaks=0 UBSAN_OPTIONS=log_path=$PWD/report "
	      "perfd start --pid %d",
	      puppet.pid);
	puppet_order(&puppet, "spin alpha 100");
	shell_until("perfd report | grep -q alpha");
	shell("kill -SEGV %d", perfd_process("perfd-reader"));
	shell_until("grep -q 'SUMMARY: AddressSanitizer: SEGV' report.*");
}
#endif

Test(trust, what_a_job_holds_in_registers_and_on_its_stack_reaches_no_file)
{
	shell("echo 'int main(int argc, char **argv) { volatile long words[64]; long word = *(long "
	      "*)argv[1];"
	      "for (long n = 0; n < 300000000; n++) words[n & 63] = word; }' | gcc -O2 -g -x c - "
	      "-o job && "
	      "perfd record -- ./job p4ssw0rd && perfd report | grep -q main");
	shell("! grep -rq p4ssw0rd perfd/users");
}

Test(trust, the_group_that_may_open_the_socket_gets_bpf_and_others_do_not)
{
	g_auto(Puppet) keeper = puppet_start("./puppet");

	shell("perfd start --pid %d && chgrp 4242 perfd/socket && chmod 660 perfd/socket",
	      keeper.pid);
	shell("setpriv --reuid 65534 --regid 65534 --groups 4242 perfd doctor | grep -q 'a BPF "
	      "program'");
	shell("! " AS_NOBODY "perfd doctor | grep -q 'a BPF program'");
}
