#include "tests/support/shell.h"

#include <criterion/criterion.h>
#include <sys/wait.h>
#include <unistd.h>

#define FORMAT_COMMAND(command, format)                                                            \
	va_list args;                                                                              \
	va_start(args, format);                                                                    \
	g_autofree char *(command) = g_strdup_vprintf(format, args);                               \
	va_end(args)

void outcome_deinit(Outcome *outcome)
{
	g_free(outcome->out);
	g_free(outcome->err);
}

void scratch_enter(void)
{
	g_autofree char *root = g_get_current_dir();
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *build = g_path_get_dirname(program);
	g_autofree char *path = g_strconcat(build, ":", g_getenv("PATH"), NULL);
	g_autofree char *scratch = g_dir_make_tmp("perfd-test-XXXXXX", NULL);

	cr_assert(scratch && chdir(scratch) == 0);
	g_autofree char *perfd_dir = g_build_filename(scratch, "perfd", NULL);
	g_setenv("ROOT", root, TRUE);
	g_setenv("BUILD", build, TRUE);
	g_setenv("PATH", path, TRUE);
	g_setenv("SCRATCH", scratch, TRUE);
	g_setenv("PERFD_DIR", perfd_dir, TRUE);
	g_unsetenv("DEBUGINFOD_URLS");
}

static Outcome run(const char *command)
{
	const char *argv[] = { "/bin/sh", "-c", command, NULL };
	g_autoptr(GError) error = NULL;
	Outcome outcome = { 0 };
	int status = 0;

	cr_assert(g_spawn_sync(NULL, (char **)argv, NULL, 0, NULL, NULL, &outcome.out, &outcome.err,
			       &status, &error),
		  "cannot run %s", command);
	outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	return outcome;
}

static char *run_or_fail(const char *command)
{
	g_auto(Outcome) outcome = run(command);

	cr_assert_eq(outcome.status, 0, "`%s` exited with %d:\n%s", command, outcome.status,
		     outcome.err);
	return g_steal_pointer(&outcome.out);
}

void scratch_leave(void)
{
	Outcome outcome = run("cd / && rm -rf \"${SCRATCH:?}\"");

	outcome_deinit(&outcome);
}

Outcome shell_try(const char *format, ...)
{
	FORMAT_COMMAND(command, format);
	return run(command);
}

bool shell_succeeds(const char *command)
{
	g_auto(Outcome) outcome = run(command);

	return outcome.status == 0;
}

void shell(const char *format, ...)
{
	FORMAT_COMMAND(command, format);
	g_free(run_or_fail(command));
}

char *shell_output(const char *format, ...)
{
	FORMAT_COMMAND(command, format);
	return run_or_fail(command);
}

json_t *shell_json(const char *format, ...)
{
	FORMAT_COMMAND(command, format);
	g_autofree char *text = run_or_fail(command);
	json_error_t error;
	json_t *json = json_loads(text, 0, &error);

	cr_assert(json, "`%s` printed no JSON: %s", command, error.text);
	return json;
}

void shell_expect_error(int status, const char *cause, const char *format, ...)
{
	FORMAT_COMMAND(command, format);
	g_auto(Outcome) outcome = run(command);
	const char *line_end = strchr(outcome.err, '\n');

	cr_expect_eq(outcome.status, status, "`%s` exited with %d", command, outcome.status);
	cr_expect(strstr(outcome.err, cause) && line_end && !line_end[1], "`%s` said: %s", command,
		  outcome.err);
}
