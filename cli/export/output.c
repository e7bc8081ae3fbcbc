#include "cli/export/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"

#define NEW_FILE_MODE 0666

static bool write_all(int file, const GString *bytes)
{
	for (gsize done = 0; done < bytes->len;) {
		ssize_t written = write(file, bytes->str + done, bytes->len - done);

		if (written < 0 && errno != EINTR)
			return false;
		done += MAX(written, 0);
	}
	return true;
}

static bool write_stream(int file, const char *name, const GString *bytes, bool is_binary,
			 GError **error)
{
	if (is_binary && isatty(file))
		return error_set_usage(error, "this format is not for a terminal; "
					      "give -o FILE, or redirect the output");
	if (file < 0 || !write_all(file, bytes))
		return error_set_errno(error, "cannot write %s", name);
	return true;
}

/* `old` is NULL if there is no file yet. A link stays, and the file that it leads to is replaced.
 */
static bool replace_file(const char *path, const struct stat *old, const GString *bytes,
			 GError **error)
{
	g_autofree char *target = old ? realpath(path, NULL) : g_strdup(path);

	if (!target)
		return error_set_errno(error, "cannot write %s", path);
	g_autofree char *folder = g_path_get_dirname(target);
	g_autofree char *draft = g_build_filename(folder, ".perfd-export-XXXXXX", NULL);
	g_auto(Fd) file = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, NEW_FILE_MODE);

	if (file < 0)
		return error_set_errno(error, "cannot write %s", path);
	if ((!old || fchmod(file, old->st_mode & ACCESSPERMS) == 0) && write_all(file, bytes) &&
	    fsync(file) == 0 && rename(draft, target) == 0)
		return true;
	error_set_errno(error, "cannot write %s", path);
	unlink(draft);
	return false;
}

static bool is_standard_output(const struct stat *file)
{
	struct stat output;

	return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev &&
	       output.st_ino == file->st_ino;
}

bool export_output_write(const char *path, const GString *bytes, bool is_binary, GError **error)
{
	struct stat old;
	bool exists = path && stat(path, &old) == 0;

	if (!path || (exists && is_standard_output(&old)))
		return write_stream(STDOUT_FILENO, "the output", bytes, is_binary, error);
	if (!exists || S_ISREG(old.st_mode))
		return replace_file(path, exists ? &old : NULL, bytes, error);
	g_auto(Fd) device = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);

	return write_stream(device, path, bytes, is_binary, error);
}
