/* A profile of each version of the format, as the first build with that version wrote it. They are
 * of tests/programs/job.c, and are never written again. */
#include <criterion/criterion.h>

#include "store/profile.h"
#include "store/schema.h"
#include "tests/support/puppet.h"

TestSuite(versions, .init = scratch_enter, .fini = scratch_leave);

/* As that build reported them. */
static const struct {
	double samples;
	double cpu_seconds;
	double loop_share;
} kept[] = { { 642, 0.828159273, 0.989728699 },
	     { 622, 0.801580472, 0.993462953 },
	     { 223, 0.53640234, 1 } };

G_STATIC_ASSERT(G_N_ELEMENTS(kept) == SCHEMA_VERSION);

static void copy_version(guint version)
{
	shell("cp \"$ROOT/tests/profiles/version-%u.perfd\" p && cp p original && "
	      "test $(od -An -j63 -N1 -tu1 p) = %u",
	      version, version);
}

Test(versions, each_opens_with_its_samples_loops_stacks_and_counts)
{
	for (guint i = 0; i < SCHEMA_VERSION; i++) {
		copy_version(i + 1);

		g_autoptr(json_t) report = shell_json("perfd report --json p");
		const json_t *loop = report_find(report, "loops", "function", "relax");
		const json_t *caller = report_find(report, "loops", "function", "_start");

		cr_expect(json_is_true(json_object_get(report, "complete")));
		cr_expect_eq(report_number(report, "samples"), kept[i].samples);
		cr_expect_float_eq(report_number(report, "cpu_seconds"), kept[i].cpu_seconds, 1e-6);
		cr_expect_float_eq(report_number(loop, "self"), kept[i].loop_share, 1e-6);
		cr_expect_eq(report_number(loop, "line"), 14);
		cr_expect_float_eq(report_number(json_object_get(loop, "trips"), "value"), 1000, 1);
		cr_expect_float_eq(report_number(json_object_get(loop, "iterations"), "value"), 4e8,
				   2e7);
		cr_expect_gt(report_number(caller, "total"), 0.99);
	}
}

Test(versions, every_command_reads_each_and_leaves_it_as_it_is)
{
	for (guint i = 0; i < SCHEMA_VERSION; i++) {
		copy_version(i + 1);
		shell("for command in annotate blocks mix stacks 'loop 1' 'export --format html' "
		      "'export --format folded'; do perfd $command -i p | grep -q relax || exit; "
		      "done && perfd status p && cmp p original");
	}
}

Test(versions, the_first_is_compared_and_merged_with_the_last)
{
	copy_version(SCHEMA_VERSION);
	shell("mv p last");
	copy_version(1);
	shell("perfd diff p last | grep -q job.c");

	g_autoptr(json_t) report =
		shell_json("perfd merge p last -o both >&2 && perfd report --json both");
	cr_expect_eq(report_number(report, "samples"),
		     kept[0].samples + kept[SCHEMA_VERSION - 1].samples);
}

/* As `top` first reads it. */
Test(versions, each_opens_without_its_stacks)
{
	for (guint i = 0; i < SCHEMA_VERSION; i++) {
		copy_version(i + 1);

		g_autoptr(Profile) profile = profile_load_again("p", NULL, false, NULL);
		guint64 count = 0;

		cr_assert(profile);
		for (guint row = 0; row < profile->samples->len; row++)
			count += g_array_index(profile->samples, SampleRow, row).count;
		cr_expect_eq(count, kept[i].samples);
	}
}
