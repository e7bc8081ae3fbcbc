#include <criterion/criterion.h>
#include <signal.h>
#include <sys/stat.h>

#include "daemon/target/process.h"
#include "tests/support/puppet.h"

TestSuite(sessions, .init = puppet_prepare, .fini = scratch_leave);

static void expect_text(const json_t *object, const char *member, const char *text)
{
	cr_expect_str_eq(json_string_value(json_object_get(object, member)) ?: "(none)", text);
}

Test(sessions, start_prints_the_name_alone_and_the_session_is_listed_until_removed)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");
	g_autofree char *printed = shell_output("perfd start --pid %d", puppet.pid);
	g_autofree char *name = g_strdup_printf("puppet-%d", puppet.pid);
	g_autofree char *line = g_strconcat(name, "\n", NULL);

	cr_expect_str_eq(printed, line);
	g_autoptr(json_t) running = shell_json("perfd list --json");
	expect_text(report_find(running, "sessions", "name", name), "state", "running");
	shell_expect_error(1, "is running", "perfd rm %s", name);

	g_autoptr(json_t) stopped = shell_json("perfd stop --json");
	struct stat file;
	expect_text(stopped, "state", "finished");
	cr_assert_eq(stat(json_string_value(json_object_get(stopped, "path")), &file), 0);
	cr_expect_eq(file.st_mode & 0777, 0600);

	g_autoptr(json_t) after = shell_json("perfd rm %s && perfd list --json", name);
	cr_expect_eq(json_array_size(json_object_get(after, "sessions")), 0);
}

Test(sessions, a_session_ends_with_its_target_or_its_duration)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d -n long && perfd start --pid %d -n brief --duration 100ms",
	      puppet.pid, puppet.pid);
	shell_until("perfd status brief | grep -q 'finished: its duration'");
	shell("perfd status long | grep -q running");
	puppet_finish(&puppet);
	shell_until("perfd status long | grep -q 'finished: its target exited'");
	shell("perfd stop long");
}

Test(sessions, a_running_session_can_be_read)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d", puppet.pid);
	puppet_order(&puppet, "spin alpha 200");
	shell_until("perfd report | grep -q alpha");

	g_autoptr(json_t) report = shell_json("perfd report --json");
	cr_expect(json_is_false(json_object_get(report, "complete")));
}

Test(sessions, worker_and_reader_are_apart_and_have_no_capabilities)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d", puppet.pid);
	puppet_order(&puppet, "spin alpha 100");
	shell_until("perfd report | grep -q alpha");

	g_autofree char *worker = process_read(perfd_process("perfd-worker"), "status");
	g_autofree char *reader = process_read(perfd_process("perfd-reader"), "status");
	cr_expect(g_str_has_prefix(process_field(worker, "CapPrm"), "0000000000000000"));
	cr_expect(g_str_has_prefix(process_field(reader, "CapPrm"), "0000000000000000"));
	cr_expect(g_str_has_prefix(process_field(reader, "Seccomp"), "2"));
}

static void expect_survival_of_kill(const char *name, bool complete)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d -n killed", puppet.pid);
	puppet_order(&puppet, "spin alpha 200");
	shell_until("perfd report | grep -q alpha");
	kill(perfd_process(name), SIGKILL);
	puppet_order(&puppet, "spin beta 100");

	g_auto(Outcome) stop = shell_try("perfd stop killed");
	g_autoptr(json_t) report = shell_json("perfd report --json");
	cr_expect_eq(stop.status, complete ? 0 : 1, "%s", stop.err);
	cr_expect_eq(json_is_true(json_object_get(report, "complete")), complete);
	cr_expect_gt(report_share(report, complete ? "beta" : "alpha"), 0.1);
	shell("perfd record --pid %d --duration 10ms", puppet.pid);
}

Test(sessions, a_killed_daemon_leaves_a_readable_profile_and_a_running_job)
{
	expect_survival_of_kill("perfd-daemon", false);
}

Test(sessions, a_killed_worker_leaves_a_readable_profile_and_a_running_job)
{
	expect_survival_of_kill("perfd-worker", false);
}

Test(sessions, a_killed_reader_is_replaced)
{
	expect_survival_of_kill("perfd-reader", true);
}

Test(sessions, record_passes_on_the_exit_status_and_the_output)
{
	g_auto(Outcome) exited = shell_try("perfd record -- sh -c 'echo said; exit 7'");
	g_auto(Outcome) killed = shell_try("perfd record sh -c 'kill -TERM $$'");

	cr_expect_eq(exited.status, 7);
	cr_expect_str_eq(exited.out, "said\n");
	cr_expect_eq(killed.status, 128 + SIGTERM);
}

Test(sessions, a_failed_record_keeps_the_file_that_was_there)
{
	shell("mkdir out && echo precious >out/old");
	shell_expect_error(1, "cannot run ./absent", "perfd record -o out/old -- ./absent");
	shell_expect_error(1, "not a regular file", "perfd record -o out -- true");

	g_autofree char *left = shell_output("ls -A out && cat out/old");
	cr_expect_str_eq(left, "old\nprecious\n");
	shell("perfd record -o out/old -- true && perfd report -i out/old");
}

Test(sessions, bad_input_gets_one_line_with_its_cause)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell_expect_error(1, "no process 2147483647", "perfd start --pid 2147483647");
	shell_expect_error(1, "no session yet", "perfd stop");
	shell_expect_error(1, "no session 'absent'", "perfd stop absent");
	shell_expect_error(2, "needs a target", "perfd start");
	shell_expect_error(2, "process ids", "perfd start --pid heat");
	shell_expect_error(2, "cannot name a session", "perfd start --pid 1 --name ../up");
	shell_expect_error(2, "--duration takes", "perfd start --pid 1 --duration soon");
	shell_expect_error(2, "--output is empty", "perfd record -o '' -- true");
	shell_expect_error(2, "a whole run", "perfd record --exact --duration 1s -- true");
	shell_expect_error(2, "--budget takes", "perfd start --pid 1 --budget 0.5");

	shell("perfd start --pid %d -n one && perfd start --pid %d -n two", puppet.pid, puppet.pid);
	shell_expect_error(1, "already a session 'one'", "perfd start --pid %d -n one", puppet.pid);
	shell_expect_error(1, "2 sessions are running", "perfd stop");
}

Test(sessions, clients_that_race_to_start_a_daemon_share_one)
{
	shell("for i in 1 2 3 4 5 6; do perfd record -n s$i -- true & pids=\"$pids $!\"; done; "
	      "for pid in $pids; do wait $pid || exit 1; done");

	g_autoptr(GArray) daemons = perfd_processes("perfd-daemon");
	cr_expect_eq(daemons->len, 1);
}

Test(sessions, the_rate_follows_the_budget_and_the_kernels_limit)
{
	g_autoptr(json_t) usual = shell_json("perfd record --json -- true");
	g_autoptr(json_t) frugal = shell_json("perfd record --json --budget 0.01%% -- true");
	g_auto(Outcome) greedy = shell_try("perfd record --frequency 1000kHz -d 1ms -- true");

	cr_expect_leq(report_number(usual, "rate_hz"), 999);
	cr_expect_leq(report_number(usual, "cost"), 0.01);
	cr_expect_leq(report_number(frugal, "cost"), 0.0001);
	cr_expect_lt(report_number(frugal, "rate_hz"), report_number(usual, "rate_hz"));
	cr_expect(strstr(greedy.err, "perf_event_max_sample_rate"), "%s", greedy.err);
}

Test(sessions, sessions_on_one_job_find_names_of_their_own)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd record --pid %d -o apart >/dev/null 2>&1 &", puppet.pid);
	shell_until("test -e apart");
	shell("for i in 1 2 3; do perfd start --pid %d & done; wait", puppet.pid);
	shell_expect_error(1, "4 sessions are running", "perfd stop");
	shell_expect_error(1, "is running; choose another", "perfd start --pid %d -n puppet-%d",
			   puppet.pid, puppet.pid);
}

Test(sessions, a_daemon_leaves_alone_a_socket_that_has_replaced_its_own)
{
	shell("perfd doctor");
	g_autofree char *gone =
		g_strdup_printf("! grep -q . /proc/%d/cmdline", perfd_process("perfd-daemon"));

	shell("touch other && mv other \"$PERFD_DIR/socket\"");
	shell_until(gone);
	shell("test -e \"$PERFD_DIR/socket\"");
}

Test(sessions, a_session_can_be_stopped_after_its_daemon_has_lost_its_socket)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d && rm \"$PERFD_DIR/socket\"", puppet.pid);
	shell("perfd stop && perfd status | grep -q 'finished: it was stopped'");
}

Test(sessions, a_session_starts_with_its_standard_descriptors_closed)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d --duration 100ms <&- >&- 2>&-", puppet.pid);
	shell_until("perfd status | grep -q 'finished: its duration'");
}

Test(sessions, stop_names_a_suspended_worker_in_place_of_waiting_for_it)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d", puppet.pid);
	int worker = perfd_process("perfd-worker");

	kill(worker, SIGSTOP);
	shell_expect_error(1, "its worker is suspended; `kill -CONT", "timeout 60 perfd stop");
	kill(worker, SIGCONT);
	shell_until("perfd status | grep -q 'finished: it was stopped'");
}

/* So the kernel detaches everything when the daemon dies. */
Test(sessions, only_the_daemon_holds_events_and_bpf_objects)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d", puppet.pid);
	puppet_order(&puppet, "spin alpha 100");
	shell_until("perfd report | grep -q alpha");
	shell("ls -l /proc/%d/fd | grep -q bpf-prog", perfd_process("perfd-daemon"));
	shell("! ls -l /proc/%d/fd /proc/%d/fd /proc/%d/fd | grep "
	      "'anon_inode:.*\\(bpf\\|perf_event\\)'",
	      perfd_process("perfd-worker"), perfd_process("perfd-reader"), puppet.pid);
}
