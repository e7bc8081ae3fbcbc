#include "daemon/exact/exact.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/error.h"
#include "daemon/exact/import.h"
#include "daemon/worker/session_row.h"
#include "store/folder.h"
#include "store/output.h"

#define COUNTS_PREFIX "counts."
#define LOG_PREFIX "log."

static void restore_interrupt(G_GNUC_UNUSED void *unused)
{
	signal(SIGINT, SIG_DFL);
}

static bool run_valgrind(char **command, const char *folder, int *exit_status, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *counts =
		g_strconcat("--callgrind-out-file=", folder, "/" COUNTS_PREFIX "%p", NULL);
	g_autofree char *log = g_strconcat("--log-file=", folder, "/" LOG_PREFIX "%p", NULL);
	int status = 0;

	g_strv_builder_add_many(builder, "valgrind", CALLGRIND_OPTIONS, counts, log, "--", NULL);
	g_strv_builder_addv(builder, (const char **)command);

	/* Ctrl-C ends the command, and its counts so far are kept. */
	g_auto(GStrv) argv = g_strv_builder_end(builder);
	signal(SIGINT, SIG_IGN);
	bool ran = g_spawn_sync(NULL, argv, NULL,
				G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN |
					G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
				restore_interrupt, NULL, NULL, NULL, &status, error);
	restore_interrupt(NULL);
	*exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return ran;
}

static bool check_log(const char *path, GError **error)
{
	g_autofree char *log = NULL;

	if (!g_file_get_contents(path, &log, NULL, NULL))
		return true;

	const char *bytes = strstr(log, "unhandled instruction bytes:");
	if (bytes)
		return error_set(
			error,
			"valgrind cannot run an instruction of this program (%.48s…), as "
			"with AVX-512; rebuild with -march=x86-64-v3, or leave out --exact",
			strchr(bytes, ':') + 2);
	return !strstr(log, "debuginfo reader") ||
	       error_set(error, "valgrind cannot read this program's debug info; rebuild with "
				"-gdwarf-4, or leave out --exact");
}

/* Takes every file in the folder, and deletes it whatever happens. */
static bool take_results(const char *folder, Import *import, GError **error)
{
	g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
	g_autoptr(GPtrArray) counts = g_ptr_array_new_with_free_func(g_free);
	bool sound = true;

	for (const char *name; names && (name = g_dir_read_name(names));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (g_str_has_prefix(name, COUNTS_PREFIX)) {
			g_ptr_array_add(counts, g_steal_pointer(&path));
		} else {
			sound = sound && check_log(path, error);
			unlink(path);
		}
	}
	sound = sound && callgrind_read(counts, import_take, import, error);
	for (guint i = 0; i < counts->len; i++)
		unlink(counts->pdata[i]);
	return sound;
}

static bool count(char **command, ProfileWriter *writer, SessionRow *session, int *exit_status,
		  GError **error)
{
	g_autofree char *folder = g_dir_make_tmp("perfd-XXXXXX", error);
	g_autoptr(Import) import = import_create(writer, session);

	if (!folder)
		return false;

	bool counted = run_valgrind(command, folder, exit_status, error) &&
		       take_results(folder, import, error);
	rmdir(folder);
	if (!counted)
		return false;
	if (session->samples == 0)
		return error_set(error, "valgrind counted nothing: it exited with status %d",
				 *exit_status);
	import_finish(import);
	session->elapsed_seconds =
		(double)(g_get_real_time() - session->started_us) / G_USEC_PER_SEC;
	session->ending = g_strdup(ENDING_TARGET_EXITED);
	session->complete = session->is_whole_run = true;
	profile_writer_put_session(writer, session);
	return profile_writer_commit(writer, true, error);
}

static bool check_programs(const char *program, GError **error)
{
	g_autofree char *valgrind = g_find_program_in_path("valgrind");
	g_autofree char *found = g_find_program_in_path(program);

	if (!valgrind)
		return error_set(error,
				 "--exact needs valgrind, which is not installed; install it, "
				 "or leave out --exact");
	return found || error_set(error, "cannot run %s: there is no such program", program);
}

char *exact_record(char **command, const WorkerOptions *options, int *exit_status, GError **error)
{
	SessionRow session = { .event = EVENT_INSTRUCTIONS,
			       .precise = true,
			       .started_us = g_get_real_time() };
	g_auto(Destination) destination = { 0 };
	Output *output = NULL;

	session_row_describe(&session, options->command, 0, options->name);
	bool done = check_programs(command[0], error) &&
		    worker_find_destination(options, &session, &destination, error) &&
		    (output = output_create(&destination, &session, error)) &&
		    count(command, output_writer(output), &session, exit_status, error) &&
		    output_publish(output, session.started_us, error);

	g_clear_pointer(&output, output_destroy);
	session_row_deinit(&session);
	if (!done)
		return NULL;
	folder_set_latest(destination.path);
	return g_steal_pointer(&destination.path);
}
