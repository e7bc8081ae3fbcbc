#include "daemon/worker/output.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/error.h"
#include "store/folder.h"

struct Output {
	char *path;
	char *hidden_path; /* NULL once it is published. */
	bool replaces;
	ProfileWriter *writer;
	Fd running;
};

/* A link is followed, as a shell's `>` would. */
static char *place_file(const char *path, GError **error)
{
	g_autofree char *real = realpath(path, NULL);

	if (real && !g_file_test(real, G_FILE_TEST_IS_REGULAR))
		error_set(error, "cannot write the profile to %s: it is not a regular file", path);
	else if (real && folder_profile_is_running(real))
		error_set(error, "cannot write the profile to %s: a running session is writing it",
			  path);
	else
		return g_canonicalize_filename(real ?: path, NULL);
	return NULL;
}

static char *place_session(const char *name, GError **error)
{
	g_autofree char *folder = folder_sessions();
	g_autofree char *path = folder_session_path(name);

	if (!folder_make_private(folder, error))
		return NULL;
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&path);
	error_set(error, "there is already a session '%s'; choose another --name, or `perfd rm %s`",
		  name, name);
	return NULL;
}

Output *output_create(const char *path, const SessionRow *session, GError **error)
{
	g_autoptr(Output) output = g_new0(Output, 1);

	output->running = -1;
	output->replaces = path != NULL;
	output->path = path ? place_file(path, error) : place_session(session->name, error);
	if (!output->path)
		return NULL;

	g_autofree char *folder = g_path_get_dirname(output->path);
	if (faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) != 0) {
		error_set_errno(error, "cannot write the profile in %s", folder);
		return NULL;
	}
	output->hidden_path =
		g_strdup_printf("%s/.perfd-%08x%08x", folder, g_random_int(), g_random_int());
	output->writer = profile_writer_create(output->hidden_path, session, error);
	return output->writer ? g_steal_pointer(&output) : NULL;
}

void output_destroy(Output *output)
{
	g_clear_pointer(&output->writer, profile_writer_destroy);
	fd_clear(&output->running);
	if (output->hidden_path)
		unlink(output->hidden_path);
	g_free(output->hidden_path);
	g_free(output->path);
	g_free(output);
}

bool output_publish(Output *output, GError **error)
{
	output->running = folder_mark_running(output->hidden_path);
	if (!profile_writer_rename(output->writer, output->path, output->replaces, error))
		return false;
	g_clear_pointer(&output->hidden_path, g_free);
	folder_set_latest(output->path);
	return true;
}

const char *output_path(const Output *output)
{
	return output->path;
}

ProfileWriter *output_writer(const Output *output)
{
	return output->writer;
}
