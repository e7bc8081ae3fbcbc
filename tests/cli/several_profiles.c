/* Merging, filtering and comparing, on profiles of real runs. */
#include <criterion/criterion.h>

#include "tests/support/puppet.h"

TestSuite(several_profiles, .init = puppet_prepare, .fini = scratch_leave);

static void record_ranks(void)
{
	shell("for rank in 0 1 2; do printf 'spin alpha %%s\\nspin beta 100\\n' $((100 + 200 * "
	      "rank)) | "
	      "SLURM_PROCID=$rank perfd record -F 2000 -o 'out/node-%%r' -- ./puppet >/dev/null; "
	      "done");
}

static json_t *element(const json_t *document, const char *list, size_t index)
{
	return json_array_get(json_object_get(document, list), index);
}

Test(several_profiles, a_process_that_becomes_a_rank_under_the_same_name_is_one)
{
	shell("echo 'i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done' >spin && "
	      "echo 'while [ -e stay ]; do :; done' >stay");
	/* It stays until its rank is known, which cannot be read once it has ended. */
	shell("perfd record -o job -- sh -c '. ./spin; PMI_RANK=3 exec sh stay' & "
	      "until perfd report job --json | grep -q '\"rank\": *3'; do sleep 0.1; done; "
	      "rm stay; wait $!");
	g_autoptr(json_t) job = shell_json("perfd report job --json");

	cr_expect_eq(json_integer_value(json_object_get(element(job, "processes", 0), "rank")), 3);
}

Test(several_profiles, processes_that_took_turns_have_no_balance)
{
	shell("perfd record -o job -- sh -c 'for ms in 100 300; do echo spin alpha $ms | ./puppet; "
	      "done'");
	g_autoptr(json_t) job = shell_json("perfd report job --json");

	cr_expect(json_is_null(json_object_get(json_object_get(job, "summary"), "balance")));
}

Test(several_profiles, a_merged_job_keeps_each_ranks_share)
{
	record_ranks();

	g_autoptr(json_t) job = shell_json("perfd merge out/* -o job && perfd report job --json");
	g_autoptr(json_t) alone = shell_json("perfd report out/node-1 --json");
	g_autoptr(json_t) picked = shell_json("perfd report job --rank 1 --json");
	const json_t *spread =
		json_object_get(report_find(job, "loops", "function", "alpha"), "ranks");

	cr_expect_eq(json_array_size(json_object_get(job, "ranks")), 3);
	cr_expect_eq(report_number(element(job, "ranks", 0), "rank"), 2);
	cr_expect_eq(report_number(spread, "slowest"), 2);
	cr_expect_float_eq(report_number(spread, "min_seconds"), 0.1, 0.06);
	cr_expect_float_eq(report_number(spread, "mean_seconds"), 0.3, 0.1);
	cr_expect_eq(report_number(picked, "samples"), report_number(alone, "samples"));
	cr_expect_float_eq(report_share(picked, "alpha"), report_share(alone, "alpha"), 1e-3);
	shell("perfd report job | grep -q 'slowest is rank 2'");
	shell_expect_error(1, "nothing was sampled for --rank 7", "perfd report job --rank 7");
}

Test(several_profiles, pages_and_exports_take_the_filters_too)
{
	record_ranks();
	shell("perfd merge out/* -o job");

	g_autofree char *alone = shell_output("perfd export out/node-1 --format folded | sort");
	g_autofree char *picked = shell_output("perfd export job --rank 1 --format folded | sort");

	cr_expect_str_eq(picked, alone);
	shell_expect_error(1, "--rank 7", "perfd annotate job --rank 7");
	shell_expect_error(1, "--rank 7", "perfd loop 1 job --rank 7");
	shell_expect_error(1, "--rank 7", "perfd function alpha job --rank 7");
}

Test(several_profiles, merging_is_associative)
{
	const char *show = "perfd export --format folded";

	record_ranks();
	shell("perfd merge out/node-0 out/node-1 -o left && perfd merge left out/node-2 -o one && "
	      "perfd merge out/node-2 out/node-1 -o right && perfd merge right out/node-0 -o "
	      "other");

	g_autofree char *one = shell_output("%s one | sort; %s one --rank 2 | sort", show, show);
	g_autofree char *other =
		shell_output("%s other | sort; %s other --rank 2 | sort", show, show);
	cr_expect(strstr(one, "alpha"));
	cr_expect_str_eq(one, other);
}

Test(several_profiles, a_merge_that_fails_keeps_the_old_output)
{
	shell("perfd record -o one -- true && echo precious >job && echo text >bad");
	shell_expect_error(1, "not a perfd profile", "perfd merge one ./bad -o job");
	shell_expect_error(1, "named twice", "perfd merge one ./one -o job");
	shell("grep -q precious job");
}

Test(several_profiles, a_report_groups_by_process_and_can_show_one)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	shell("perfd start --pid %d", puppet.pid);
	puppet_order(&puppet, "fork alpha 200");
	puppet_order(&puppet, "threads beta 50 2");

	g_autoptr(json_t) all = stop_and_report();
	g_autoptr(json_t) parent = shell_json("perfd report --pid %d --json", puppet.pid);
	cr_expect_eq(json_array_size(json_object_get(all, "processes")), 2);
	cr_expect_eq(report_share(parent, "alpha"), 0);
	cr_expect_gt(report_share(parent, "beta"), 0.8);
}

Test(several_profiles, since_reads_recent_periods_as_one)
{
	g_auto(Puppet) puppet = puppet_start("./puppet");

	for (guint i = 0; i < 3; i++) {
		shell("perfd start --pid %d --name always --rotate 1h -F 2000", puppet.pid);
		puppet_order(&puppet, i == 0 ? "spin beta 100" : "spin alpha 100");
		shell("perfd stop");
		if (i == 0)
			shell("touch -d '1 hour ago' perfd/users/0/sessions/always.2*");
	}

	g_autoptr(json_t) recent = shell_json("perfd report -i always --since 10m --json");
	g_autoptr(json_t) all = shell_json("perfd report -i always --since 1d --json");
	cr_expect_eq(report_share(recent, "beta"), 0);
	cr_expect_float_eq(report_number(recent, "cpu_seconds"), 0.2, 0.07);
	cr_expect_float_eq(report_share(all, "beta"), 1.0 / 3, 0.15);
	shell_expect_error(1, "does not rotate",
			   "perfd record -- true 2>/dev/null; perfd report --since 1m");
}

Test(several_profiles, diff_follows_a_loop_that_moved_and_tells_change_from_noise)
{
	shell("{ seq 40 | tr -dc '\\n'; cat \"$ROOT/tests/programs/puppet.c\"; } >puppet.c && "
	      "gcc -D_GNU_SOURCE -O3 -g -pthread -o moved puppet.c");
	shell("printf 'spin alpha 300\\nspin beta 300\\n' | perfd record -F 2000 -o old -- "
	      "./puppet");
	shell("printf 'spin alpha 600\\nspin beta 300\\n' | perfd record -F 2000 -o new -- "
	      "./moved");

	g_autoptr(json_t) diff = shell_json("perfd diff old new --json");
	const json_t *slower = element(diff, "loops", 0);
	const json_t *change = json_object_get(slower, "change");
	cr_expect_eq(report_number(json_object_get(slower, "new"), "line"),
		     report_number(json_object_get(slower, "old"), "line") + 40);
	cr_expect_float_eq(report_number(change, "ratio"), 2, 0.5);
	cr_expect_str_eq(json_string_value(json_object_get(change, "verdict")), "slower");
	cr_expect_str_eq(json_string_value(json_object_get(
				 json_object_get(element(diff, "loops", 1), "change"), "verdict")),
			 "noise");
	shell_expect_error(1, "more than 5% slower", "perfd diff old new --fail-above 5%%");
	shell("perfd diff new old --fail-above 5%% && perfd diff old old --fail-above 0%%");
}
