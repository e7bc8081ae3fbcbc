/* tests/runner.c
 *
 * Two things that Criterion leaves out: a test that hangs fails, and one that skips says why.
 */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <criterion/internal/ordered-set.h>
#include <criterion/stats.h>
#include <stdio.h>

/* Far above what any test needs, even under sanitizers on a busy machine. */
#define TIMEOUT_S 180

/* The --timeout option only shortens the timeouts that tests already have. */
ReportHook(PRE_ALL)(struct criterion_test_set *all)
{
	struct criterion_suite_set *suite;
	struct criterion_test *test;

	FOREACH_SET (suite, all->suites) {
		if (!suite->tests)
			continue;
		FOREACH_SET (test, suite->tests)
			if (test->data->timeout == 0)
				test->data->timeout = TIMEOUT_S;
	}
}

ReportHook(POST_ALL)(struct criterion_global_stats *all)
{
	for (struct criterion_suite_stats *suite = all->suites; suite; suite = suite->next)
		for (struct criterion_test_stats *test = suite->tests; test; test = test->next)
			/* Tests that the filter left out are skipped too, but never ran. */
			if (test->test_status == CR_STATUS_SKIPPED && test->message)
				fprintf(stderr, "[SKIP] %s::%s: %s\n", test->test->category,
					test->test->name, test->message);
}
