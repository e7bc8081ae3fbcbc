/* `perfd top` on a real terminal: a tmux server of the test's own. */
#include <criterion/criterion.h>

#include "tests/support/example.h"
#include "tests/support/expect.h"
#include "tests/support/puppet.h"

#define TMUX "tmux -u -S tmux.socket -f /dev/null "
#define EXAMPLE "p --uarch skylake"

static void prepare(void)
{
	scratch_enter();
	example_write("p", NULL);
	example_write_source();
}

/* top ends first: the SIGCONT of a closing terminal can hang LeakSanitizer's check at exit. */
static void finish(void)
{
	if (shell_succeeds("test -e pid && ! test -e after && kill $(cat pid)"))
		shell_until("test -e after");
	shell_succeeds(TMUX "kill-server");
	scratch_leave();
}

TestSuite(top, .init = prepare, .fini = finish);
TestSuite(top_live, .init = puppet_prepare, .fini = finish);

/* Until a line matches the extended regular expression. */
static void await_screen(const char *pattern)
{
	g_auto(Outcome) outcome = shell_try("for try in $(seq 300); do " TMUX
					    "capture-pane -p >screen; grep -Eq '%s' screen && "
					    "exit; sleep 0.1; done; cat screen; exit 1",
					    pattern);

	cr_assert_eq(outcome.status, 0, "no line matches %s in\n%s", pattern, outcome.out);
}

/* Notes the terminal's modes before and after, and top's pid. */
static void start_top(const char *arguments)
{
	g_autofree char *script =
		g_strdup_printf("mkdir tmp; stty -g >before\n"
				"TMPDIR=tmp sh -c 'echo $$ >pid; exec perfd top %s'\n"
				"status=$?; stty -g >after; echo ended with $status\n"
				"exec sleep 60\n",
				arguments);

	cr_assert(g_file_set_contents("run", script, -1, NULL));
	shell("SHELL=/bin/sh " TMUX "new-session -d -x 110 -y 40 sh run");
	await_screen("q quit|ended with");
}

static void expect_screen(const char *part)
{
	g_autofree char *screen = shell_output(TMUX "capture-pane -p");

	expect_text(screen, part);
}

static void expect_restored(const char *ending)
{
	await_screen("ended with");
	g_autofree char *modes = shell_output(TMUX "display -p '#{alternate_on} #{cursor_flag}'");

	expect_screen(ending);
	cr_expect_str_eq(modes, "0 1\n");
	cr_expect(shell_succeeds("cmp before after"));
}

Test(top, without_a_terminal_it_says_what_to_use)
{
	shell_expect_error(1, "needs a terminal; `perfd report`", "perfd top p");
	shell_expect_error(2, "one target or one session", "perfd top p --pid $$");
	shell_expect_error(2, "need a target", "perfd top p --duration 1s");
}

Test(top, enter_opens_the_chosen_loops_source_and_page)
{
	start_top(EXAMPLE);
	expect_screen("70.0%");
	shell(TMUX "send-keys Enter");
	await_screen("Esc back");
	expect_screen("x = scale(x) + 1;");
	expect_screen("Loop 1");

	shell(TMUX "send-keys Left Down Enter");
	await_screen("^Loop 2");
	shell(TMUX "send-keys q");
	expect_restored("ended with 0");
}

Test(top, it_follows_a_resize_however_small)
{
	start_top(EXAMPLE);
	shell(TMUX "resize-window -x 2 -y 1 \\; send-keys Down Enter End Left");
	shell(TMUX "resize-window -x 60 -y 12");
	shell_until(TMUX "capture-pane -p | sed -n 12p | grep -q 'Enter open'");
	expect_screen("heat.c:5-6");
}

Test(top, a_signal_leaves_the_terminal_as_it_was)
{
	start_top(EXAMPLE);
	shell("kill -TERM $(cat pid)");
	expect_restored("ended with 143");
}

Test(top, a_name_cannot_drive_the_terminal)
{
	example_alter("p",
		      "UPDATE session SET command = 'a' || char(27) || '[2J' || char(2) || '%n'");
	start_top(EXAMPLE);
	expect_screen("a\\x1b[2J\\x02%n");
}

Test(top_live, recent_shares_follow_a_change_of_phase_and_no_file_is_left)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");
	g_autofree char *target = g_strdup_printf("--pid %d --frequency 2000", puppet.pid);

	start_top(target);
	puppet_order(&puppet, "spin alpha 300");
	/* Until the last seconds hold none of it, while the whole run still does. */
	await_screen("^ 1 +0\\.0% +[0-9]{2,3}\\..* alpha");
	puppet_order(&puppet, "spin beta 100");
	await_screen("^ 2 +(9.|100)\\..% +[1-4].\\..* beta");

	shell(TMUX "send-keys q");
	expect_restored("ended with 0");
	cr_expect(shell_succeeds("rmdir tmp"));
	shell_expect_error(1, "no session yet", "perfd report");
}

Test(top_live, its_session_ends_even_if_it_is_killed)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");
	g_autofree char *target = g_strdup_printf("--pid %d", puppet.pid);

	start_top(target);
	cr_assert(shell_succeeds("test -f tmp/*/top.perfd"));
	shell("kill -KILL $(cat pid)");
	shell_until("rmdir tmp 2>/dev/null");
}

Test(top_live, it_follows_a_session_to_its_end_and_leaves_it)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d --name job", puppet.pid);
	start_top("-i job");
	puppet_order(&puppet, "spin alpha 200");
	shell("perfd stop");
	await_screen("session has ended");
	expect_screen("alpha");
}

Test(top_live, a_target_that_is_not_there_is_one_line)
{
	start_top("--pid 2147483647");
	expect_screen("perfd: there is no process 2147483647");
	expect_restored("ended with 1");
	cr_expect(shell_succeeds("rmdir tmp"));
}
