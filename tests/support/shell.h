/* tests/support/shell.h
 *
 * Runs commands for a test, in a scratch folder of the test's own.
 *
 * Commands see ROOT (the repository), BUILD (the build folder), and PERFD_DIR (inside the scratch
 * folder), and find the `perfd` under test first on their PATH. The scratch folder is the current
 * folder, and goes when the test ends.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "cli/json/value.h"

typedef struct {
	int status; /* The exit status, or 128 plus the signal. */
	char *out;
	char *err;
} Outcome;

void outcome_deinit(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_deinit)

/* A suite's fixtures: TestSuite(name, .init = scratch_enter, .fini = scratch_leave). */
void scratch_enter(void);
void scratch_leave(void);

Outcome shell_try(const char *format, ...) G_GNUC_PRINTF(1, 2);
bool shell_succeeds(const char *command);

/* These fail the test unless the command exits with 0. */
void shell(const char *format, ...) G_GNUC_PRINTF(1, 2);
char *shell_output(const char *format, ...) G_GNUC_PRINTF(1, 2);
json_t *shell_json(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Expects this exit status, and one line on standard error that holds `cause`. */
void shell_expect_error(int status, const char *cause, const char *format, ...) G_GNUC_PRINTF(3, 4);
