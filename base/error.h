/* base/error.h
 *
 * The one error domain. A message says what failed, on what, why, and what to do about it. The
 * code that meets a failure gives the reason, callers add what they were doing with
 * g_prefix_error, and whoever handles it prints it, once.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PERFD_ERROR perfd_error_quark()

typedef enum {
	PERFD_ERROR_FAILED,
	PERFD_ERROR_USAGE, /* The command line is wrong: exit status 2. */
} PerfdError;

GQuark perfd_error_quark(void);

/* Each sets the error and returns false, so that a caller can `return error_set(...)`. */
bool error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool error_set_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Appends ": " and the text for errno. */
bool error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
