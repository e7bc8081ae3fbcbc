#include <criterion/criterion.h>

#include "tests/support/shell.h"

TestSuite(usage, .init = scratch_enter, .fini = scratch_leave);

Test(usage, an_unknown_command_is_a_usage_error)
{
	g_auto(Outcome) outcome = shell_try("perfd frobnicate");

	cr_expect_eq(outcome.status, 2);
	cr_expect(strstr(outcome.err, "no command 'frobnicate'"));
	cr_expect_str_empty(outcome.out);
}

Test(usage, version_names_the_release)
{
	g_autofree char *version = shell_output("perfd --version");

	cr_expect_str_eq(version, "perfd " PERFD_VERSION "\n");
}
