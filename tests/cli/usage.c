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

#define NO_PROCESS "2147483647"

/* A value that suits an option, given as help lists it: `--top=N`. */
static const char *choose_value(const char *command, const char *listed)
{
	static const char *const values[][2] = {
		{ "--budget=", "1%" },	     { "--cores=", "performance" },
		{ "--event=", "cpu-clock" }, { "--fail-above=", "5%" },
		{ "--loop=", "0x10" },	     { "--pid=", NO_PROCESS },
		{ "--source-map=", "a=b" },  { "--uarch=", "skylake" },
	};

	if (g_str_has_prefix(listed, "--format="))
		return g_str_equal(command, "export") ? "csv" : "text";
	for (guint i = 0; i < G_N_ELEMENTS(values); i++)
		if (g_str_has_prefix(listed, values[i][0]))
			return values[i][1];
	return g_str_has_suffix(listed, "=TIME") ? "2s" : "1";
}

/* Whether some command line with the option is no usage error. Each ends soon after that check,
 * since PERFD_DIR cannot be made and nothing that it names exists. `*suiting` is the index of the
 * other words to try first. */
static bool is_accepted(const char *command, const char *listed, guint *suiting)
{
	static const char *const others[] = {
		"",
		"1",
		"a b",
		"a -o b",
		"-e a",
		"--format csv",
		"--pid " NO_PROCESS,
		"-- ./none",
		"--rotate 1s --pid " NO_PROCESS,
	};
	int length = (int)strcspn(listed, "=");
	const char *value = listed[length] ? choose_value(command, listed) : "";

	for (guint i = 0; i < G_N_ELEMENTS(others); i++) {
		g_auto(Outcome) outcome =
			shell_try("PERFD_DIR=/dev/null/none perfd %s %.*s %s %s </dev/null",
				  command, length, listed, value, others[*suiting]);

		if (outcome.status < 2 || outcome.status == 127)
			return true;
		*suiting = (*suiting + 1) % G_N_ELEMENTS(others);
	}
	return false;
}

static GStrv split_lines(char *text)
{
	return g_strsplit(g_strchomp(text), "\n", -1);
}

Test(usage, every_command_accepts_each_option_that_its_help_lists)
{
	g_autofree char *names =
		shell_output("perfd --help | sed -n '/^Example/q; s/^  \\([a-z]\\+\\) .*/\\1/p'");
	g_auto(GStrv) commands = split_lines(names);
	guint tried = 0;

	cr_assert(g_strv_contains((const char *const *)commands, "daemon"));
	for (char **command = commands; *command; command++) {
		/* A test must never come near to profiling the whole machine. */
		g_autofree char *text = shell_output(
			"perfd %s --help | sed -n 's/^  \\(-., \\|    \\)\\(--[^ ]*\\).*/\\2/p' | "
			"grep -vx -e --all -e --help -e --usage -e --version",
			*command);
		g_auto(GStrv) options = split_lines(text);
		guint suiting = 0;

		for (char **option = options; *option; option++, tried++)
			cr_expect(is_accepted(*command, *option, &suiting), "%s refuses %s",
				  *command, *option);
	}
	cr_expect_gt(tried, 150);
}

Test(usage, version_names_the_release)
{
	g_autofree char *version = shell_output("perfd --version");

	cr_expect_str_eq(version, "perfd " PERFD_VERSION "\n");
}
