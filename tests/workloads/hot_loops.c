/* Each workload's hot loops are at their own lines in its profile, with their true shares. */
#include <criterion/criterion.h>
#include <math.h>
#include <unistd.h>

#include "tests/support/shell.h"

#define TOLERANCE 0.02

/*
 * A run of 0.5 s at this rate gives 2,500 samples. A kernel runs for many periods at a stretch, so
 * its count is off by about one sample for each call, and its share by some 0.4 points. A busy
 * machine cuts the stretches short; at worst the samples are independent, and the error 1 point.
 * A miss is therefore tried again for 4 s, where 2 points are over five standard deviations even
 * then. A real bias misses both times.
 */
#define RATE_HZ 5000
#define QUICK_RUN "0.5s"
#define LONG_RUN "4s"

TestSuite(workloads, .init = scratch_enter, .fini = scratch_leave);

static double number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static bool same_statement(const json_t *loop, const json_t *true_loop)
{
	const char *file = json_string_value(json_object_get(loop, "file"));

	return file && number(loop, "line") == number(true_loop, "line") &&
	       g_str_has_suffix(file, json_string_value(json_object_get(true_loop, "file")));
}

static const json_t *find_parent(const json_t *loops, const json_t *child)
{
	const json_t *loop;
	size_t i;

	json_array_foreach (loops, i, loop)
		if (json_equal(json_object_get(loop, "id"), json_object_get(child, "parent")))
			return loop;
	return NULL;
}

/* One statement can become several loops, such as a vector loop and its remainder, or two
 * nested ones where two paths lead back to different headers. A workload's clock runs during
 * interrupts too, so it is the total that compares. */
static double share_of_statement(const json_t *loops, const json_t *true_loop)
{
	const json_t *loop;
	double share = 0;
	size_t i;

	json_array_foreach (loops, i, loop) {
		const json_t *parent = find_parent(loops, loop);

		if (same_statement(loop, true_loop) && !same_statement(parent, true_loop))
			share += number(loop, "total");
	}
	return share;
}

/* Returns a line for each loop that is off; none if all are right. */
static char *profile_and_compare(const char *workload, const char *amount)
{
	g_autoptr(json_t) truth = shell_json("OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive "
					     "perfd record --event cpu-clock --frequency %d "
					     "-o %s.perfd -- \"$BUILD/workloads/%s\" %s",
					     RATE_HZ, amount, workload, amount);
	g_autoptr(json_t) report = shell_json("perfd report --json -i %s.perfd", amount);
	const json_t *true_loops = json_object_get(truth, "loops");
	GString *misses = g_string_new("");
	const json_t *true_loop;
	size_t i;

	cr_assert_gt(json_array_size(true_loops), 0);
	json_array_foreach (true_loops, i, true_loop) {
		double share = share_of_statement(json_object_get(report, "loops"), true_loop);

		if (fabs(share - number(true_loop, "share")) > TOLERANCE)
			g_string_append_printf(misses, "line %.0f has %.1f%%, not %.1f%%\n",
					       number(true_loop, "line"), 100 * share,
					       100 * number(true_loop, "share"));
	}
	return g_string_free(misses, FALSE);
}

static void expect_true_shares(const char *workload)
{
	g_autofree char *path = g_build_filename(g_getenv("BUILD"), "workloads", workload, NULL);

	if (geteuid() != 0)
		cr_skip_test("needs root");
	if (access(path, X_OK) != 0)
		cr_skip_test("the compiler of %s is not installed", workload);

	g_autofree char *quick_misses = profile_and_compare(workload, QUICK_RUN);
	if (!*quick_misses)
		return;
	g_autofree char *misses = profile_and_compare(workload, LONG_RUN);
	cr_expect(!*misses, "%s:\n%s", workload, misses);
}

#define TEST_BINARY(name, compiler, level)                                                         \
	Test(workloads, name##_##compiler##_##level##_has_its_true_shares)                         \
	{                                                                                          \
		expect_true_shares(#name "-" #compiler "-" #level);                                \
	}
#define TEST_LEVELS(name, compiler) TEST_BINARY(name, compiler, O2) TEST_BINARY(name, compiler, O3)
#define TEST_COMPILERS(name) TEST_LEVELS(name, gcc) TEST_LEVELS(name, clang)

TEST_COMPILERS(containers)
TEST_COMPILERS(hash)
TEST_COMPILERS(nbody)
TEST_COMPILERS(sgemm)
TEST_COMPILERS(stencil)
TEST_COMPILERS(stream)
TEST_LEVELS(wave, gcc)
