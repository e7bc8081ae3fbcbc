#include "base/error.h"

#include <errno.h>

G_DEFINE_QUARK(perfd, perfd_error)

bool error_set(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(PERFD_ERROR, PERFD_ERROR_FAILED, format, args));
	va_end(args);
	return false;
}

bool error_set_usage(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(PERFD_ERROR, PERFD_ERROR_USAGE, format, args));
	va_end(args);
	return false;
}

bool error_set_errno(GError **error, const char *format, ...)
{
	int cause = errno;
	va_list args;

	va_start(args, format);
	g_autofree char *what = g_strdup_vprintf(format, args);
	va_end(args);
	error_set(error, "%s: %s", what, g_strerror(cause));
	errno = cause;
	return false;
}
