#include "store/output.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/error.h"
#include "store/folder.h"
#include "store/periods.h"

struct Output {
	const Destination *destination;
	char *path;
	bool is_published;
	ProfileWriter *writer;
	Fd running;
};

/* A link is followed, as a shell's `>` would, unless it is to be a link of ours. */
static char *place_file(const char *path, bool rotates, GError **error)
{
	g_autofree char *real = realpath(path, NULL);

	if (real && !g_file_test(real, G_FILE_TEST_IS_REGULAR))
		error_set(error, "cannot write the profile to %s: it is not a regular file", path);
	else if (real && folder_profile_is_running(real))
		error_set(error, "cannot write the profile to %s: a running session is writing it",
			  path);
	else
		return g_canonicalize_filename(real && !rotates ? real : path, NULL);
	return NULL;
}

/* A session that rotates may take up where one of its name left off, as after a reboot. */
static char *place_session(const char *name, bool rotates, GError **error)
{
	g_autofree char *folder = folder_sessions();
	g_autofree char *path = folder_session_path(name);
	bool resumes = rotates && g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
		       !folder_profile_is_running(path);

	if (!folder_make_private(folder, error))
		return NULL;
	if (g_file_test(path, G_FILE_TEST_EXISTS) && !resumes)
		error_set(
			error,
			"there is already a session '%s'; choose another --name, or `perfd rm %s`",
			name, name);
	else if (!resumes && folder_sessions_bytes() > DISK_LIMIT_BYTES)
		error_set(error,
			  "your sessions take over %llu GB; `perfd rm` some, or use `record -o`",
			  DISK_LIMIT_BYTES >> 30);
	else
		return g_steal_pointer(&path);
	return NULL;
}

bool destination_init(Destination *destination, const char *path, const char *name, bool rotates,
		      GError **error)
{
	*destination = (Destination){
		.path = path ? place_file(path, rotates, error)
			     : place_session(name, rotates, error),
		.replaces = path && !rotates,
		.rotates = rotates,
		.is_session = !path,
	};
	return destination->path != NULL;
}

void destination_prune(const Destination *destination, double keep_seconds)
{
	guint64 own_bytes = periods_size_bytes(destination->path);
	guint64 all_bytes = destination->is_session ? folder_sessions_bytes() : 0;
	guint64 others_bytes = all_bytes - MIN(own_bytes, all_bytes);

	periods_prune(destination->path, keep_seconds,
		      DISK_LIMIT_BYTES - MIN(others_bytes, DISK_LIMIT_BYTES));
}

void destination_deinit(Destination *destination)
{
	g_clear_pointer(&destination->path, g_free);
}

Output *output_create(const Destination *destination, const SessionRow *session, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(destination->path);

	if (faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) != 0) {
		error_set_errno(error, "cannot write the profile in %s", folder);
		return NULL;
	}

	g_autoptr(Output) output = g_new0(Output, 1);
	output->destination = destination;
	output->running = -1;
	output->path =
		g_strdup_printf("%s/.perfd-%08x%08x", folder, g_random_int(), g_random_int());
	output->writer = profile_writer_create(output->path, session, error);
	return output->writer ? g_steal_pointer(&output) : NULL;
}

void output_destroy(Output *output)
{
	g_clear_pointer(&output->writer, profile_writer_destroy);
	fd_clear(&output->running);
	if (!output->is_published)
		folder_delete_profile(output->path);
	g_free(output->path);
	g_free(output);
}

/* Names have whole seconds, and a session may resume within the second in which it last began. */
static char *free_period_path(const char *path, gint64 started_us)
{
	for (;; started_us += G_USEC_PER_SEC) {
		g_autofree char *period = periods_path_for(path, started_us);

		if (!g_file_test(period, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&period);
	}
}

bool output_publish(Output *output, gint64 started_us, GError **error)
{
	const Destination *destination = output->destination;
	g_autofree char *path = destination->rotates
					? free_period_path(destination->path, started_us)
					: g_strdup(destination->path);
	g_autofree char *name = g_path_get_basename(path);

	output->running = folder_mark_running(output->path);
	if (!profile_writer_rename(output->writer, path, destination->replaces, error))
		return false;
	g_free(output->path);
	output->path = g_steal_pointer(&path);
	output->is_published = true;
	folder_write_fault(output->path, NULL);
	return !destination->rotates || folder_replace_link(destination->path, name) ||
	       error_set_errno(error, "cannot make the link %s", destination->path);
}

void output_note_fault(const Output *output, const char *fault)
{
	folder_write_fault(output->path, fault);
}

ProfileWriter *output_writer(const Output *output)
{
	return output->writer;
}

bool output_save(const Destination *destination, const Profile *profile, GError **error)
{
	g_autoptr(Output) output = output_create(destination, &profile->session, error);

	if (!output)
		return false;
	profile_writer_put_rows(output->writer, profile);
	return profile_writer_commit(output->writer, true, error) &&
	       output_publish(output, profile->session.started_us, error);
}
