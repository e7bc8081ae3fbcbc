/* Nothing is lost: not between periods, and not to a disk that is full. */
#include <criterion/criterion.h>
#include <signal.h>

#include "store/periods.h"
#include "tests/support/puppet.h"

TestSuite(storage, .init = puppet_prepare, .fini = scratch_leave);

#define SESSIONS "perfd/users/0/sessions"

static guint count_periods(void)
{
	g_autoptr(GPtrArray) paths = periods_list(SESSIONS "/always.perfd");

	return paths->len;
}

Test(storage, periods_are_each_whole_and_together_have_all_the_time)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");
	double spun_seconds = 0;
	double seen_seconds = 0;

	shell("perfd start --pid %d --name always --rotate 1s", puppet.pid);
	while (count_periods() < 3) {
		puppet_order(&puppet, "spin alpha 100");
		spun_seconds += 0.1;
	}
	g_autoptr(json_t) listed = shell_json("perfd stop always && perfd list --json");
	cr_expect_eq(json_array_size(json_object_get(listed, "sessions")), 1);

	g_autoptr(GPtrArray) paths = periods_list(SESSIONS "/always.perfd");
	for (guint i = 0; i < paths->len; i++) {
		g_autoptr(json_t) report =
			shell_json("perfd report --json -i %s", (char *)paths->pdata[i]);

		cr_expect(json_is_true(json_object_get(report, "complete")));
		seen_seconds +=
			report_number(report, "cpu_seconds") * report_share(report, "alpha");
	}
	cr_expect_float_eq(seen_seconds / spun_seconds, 1, 0.2);
	shell("perfd rm always");
	cr_expect_eq(count_periods(), 0);
}

Test(storage, record_ends_well_after_several_periods)
{
	g_autoptr(json_t) session = shell_json(
		"perfd record --name always --rotate 1s --json -- sh -c 'until [ $(ls " SESSIONS
		" | grep -c Z.perfd$) -ge 2 ]; do sleep 0.1; done'");

	cr_expect_str_eq(json_string_value(json_object_get(session, "name")), "always");
}

Test(storage, a_session_that_resumes_deletes_only_its_own_old_periods)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d --name always --rotate 1h && perfd stop", puppet.pid);
	shell("cd " SESSIONS " && touch -d '2 hours ago' always.20200101T000000Z.perfd "
	      "always2.20200101T000000Z.perfd");
	shell("perfd start --pid %d --name always --rotate 1s --keep 1h", puppet.pid);
	shell_until("test ! -e " SESSIONS "/always.20200101T000000Z.perfd");
	cr_expect_geq(count_periods(), 2);
	shell("test -e " SESSIONS "/always2.20200101T000000Z.perfd");
}

Test(storage, a_full_disk_ends_the_session_and_keeps_what_was_written)
{
	puppet_need_namespaces();
	g_auto(Puppet) puppet = puppet_start("./puppet");

	/* The rest of the test runs in the namespace, by way of a process that lives there. */
	shell("perfd doctor && mkdir small");
	g_auto(Puppet) holder = puppet_start(
		"unshare -m sh -c 'mount -t tmpfs -o size=1m none small && exec ./puppet'");
	g_autofree char *inside = g_strdup_printf("nsenter -m -w -t %d", holder.pid);
	g_setenv("INSIDE", inside, TRUE);

	shell("$INSIDE perfd record --pid %d -o small/profile >/dev/null 2>said &", puppet.pid);
	do
		puppet_order(&puppet, "spin alpha 100");
	while (!shell_succeeds("$INSIDE perfd report -i small/profile | grep -q alpha"));
	shell_until(
		"! $INSIDE sh -c 'cat /dev/zero >>small/ballast' && grep -q 'space\\|full' said");
	puppet_order(&puppet, "spin beta 1");

	g_autoptr(json_t) report = shell_json("$INSIDE perfd report -i small/profile --json");
	cr_expect_gt(report_share(report, "alpha"), 0.8);
	shell_until("$INSIDE perfd status small/profile | grep -q 'incomplete: writing failed'");
	shell("$INSIDE sh -c 'rm small/ballast && perfd record -o small/profile -- true'");
	shell("$INSIDE perfd status small/profile | grep -q finished");
}

Test(storage, a_folder_that_cannot_be_written_is_refused_at_the_start)
{
	puppet_need_namespaces();
	shell("mkdir locked");
	shell_expect_error(1, "Read-only file system",
			   "unshare -m sh -c 'mount -t tmpfs -o ro none locked && "
			   "perfd record -o locked/profile -- true'");
	shell_expect_error(1, "cannot write",
			   "prlimit --fsize=1000 perfd record -o profile -- true 2>&1 >/dev/null | "
			   "cat >&2; test -e profile");
}

Test(storage, sigterm_ends_a_session_with_all_its_samples)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d", puppet.pid);
	puppet_order(&puppet, "spin alpha 300");
	kill(perfd_process("perfd-daemon"), SIGTERM);
	shell_until("! perfd status | grep -q running");

	g_autoptr(json_t) cut = shell_json("perfd report --json");
	cr_expect_float_eq(report_number(cut, "cpu_seconds"), 0.3, 0.1);

	shell_until("perfd doctor");
	shell("perfd start --pid %d --name second && perfd status --json second >/dev/null",
	      puppet.pid);
	puppet_order(&puppet, "spin beta 300");
	kill(perfd_process("perfd-worker"), SIGTERM);
	shell_until("perfd status second | grep -q finished");

	g_autoptr(json_t) whole = shell_json("perfd report --json");
	cr_expect_float_eq(report_number(whole, "cpu_seconds"), 0.3, 0.1);
}

Test(storage, a_session_whose_end_is_zeroed_is_refused_and_harms_no_other)
{
	shell("echo spin alpha 100 | perfd record --name good -- ./puppet");
	for (guint pages = 1; pages <= 9; pages += 2) {
		shell("cd " SESSIONS " && cp good.perfd bad.perfd && truncate -s -%u bad.perfd && "
		      "truncate -r good.perfd bad.perfd",
		      pages * 4096 - 100);
		shell_expect_error(1, "damaged", "perfd report -i bad");
	}
	shell("perfd list | grep -q good && perfd report -i good && perfd record -- true && perfd "
	      "rm bad");
}

Test(storage, a_full_sessions_folder_starts_nothing_and_shortens_a_series)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d --name always --rotate 1s", puppet.pid);
	shell("cd " SESSIONS " && truncate -s 6G always.20200101T000000Z.perfd other.perfd");
	shell_until("test ! -e " SESSIONS "/always.20200101T000000Z.perfd");
	shell("truncate -s 11G " SESSIONS "/other.perfd");
	shell_expect_error(1, "over 10 GB", "perfd start --pid %d", puppet.pid);
	shell_expect_error(1, "over 10 GB", "perfd start --pid %d --rotate 1s", puppet.pid);
	shell("perfd record -o elsewhere -- true");
}
