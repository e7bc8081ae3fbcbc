#include "store/writer.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "store/schema.h"

/* A reader holds the file for a few milliseconds. A commit that gives up keeps new readers out
 * until the next one, so a short wait serves both sides better than none. */
#define BRIEF_WAIT_MS 100
#define LONG_WAIT_MS 30000

/* No commit but the last syncs: the journal guards against a killed process without that, and a
 * sync each second would make the job's own writes queue behind ours. Spilling the cache would
 * lock readers out in the middle of a transaction. */
#define SETTINGS "PRAGMA synchronous = OFF; PRAGMA cache_spill = OFF"

struct ProfileWriter {
	char *path;
	sqlite3 *database;
	sqlite3_stmt *puts[TABLE_COUNT];
	GError *failure;
};

/* Keeps the first failure, and returns whether there has been none. */
static bool check(ProfileWriter *writer, int status)
{
	int primary = status & 0xff;

	if (writer->failure || status == SQLITE_OK || status == SQLITE_DONE)
		return !writer->failure;
	int cause = sqlite3_system_errno(writer->database);
	const char *reason = sqlite3_errstr(status);

	/* A failed commit leaves its errno with the file alone. */
	if (!cause && primary == SQLITE_IOERR)
		sqlite3_file_control(writer->database, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
	if (primary == SQLITE_FULL)
		reason = "the disk is full; free some space, or write it elsewhere";
	else if (sqlite3_extended_errcode(writer->database) == SQLITE_READONLY_DBMOVED)
		reason = "it was moved or removed";
	else if (cause && (primary == SQLITE_IOERR || primary == SQLITE_CANTOPEN))
		reason = g_strerror(cause);
	return error_set(&writer->failure, "cannot write the profile: %s", reason);
}

static bool execute(ProfileWriter *writer, const char *sql)
{
	return !writer->failure &&
	       check(writer, sqlite3_exec(writer->database, sql, NULL, NULL, NULL));
}

static bool report(const ProfileWriter *writer, GError **error)
{
	if (writer->failure)
		g_propagate_error(error, g_error_copy(writer->failure));
	return !writer->failure;
}

static void attach(ProfileWriter *writer)
{
	if (!check(writer, schema_open(writer->path, SQLITE_OPEN_READWRITE, &writer->database)))
		return;
	sqlite3_busy_timeout(writer->database, BRIEF_WAIT_MS);
	execute(writer, SETTINGS);
}

static void detach(ProfileWriter *writer)
{
	for (TableId table = 0; table < TABLE_COUNT; table++)
		g_clear_pointer(&writer->puts[table], sqlite3_finalize);
	g_clear_pointer(&writer->database, sqlite3_close_v2);
}

static void remove_journal(const char *path)
{
	g_autofree char *journal = g_strconcat(path, JOURNAL_SUFFIX, NULL);

	unlink(journal);
}

static void create_tables(ProfileWriter *writer)
{
	g_autofree char *begin =
		g_strdup_printf("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d",
				SCHEMA_APPLICATION_ID, SCHEMA_VERSION);

	execute(writer, begin);
	for (TableId table = 0; table < TABLE_COUNT; table++) {
		g_autofree char *sql = schema_create_sql(table, SCHEMA_VERSION);

		execute(writer, sql);
	}
}

ProfileWriter *profile_writer_create(const char *path, const SessionRow *session, GError **error)
{
	/* Closed before SQLite opens the file, since any close drops the process's POSIX locks. */
	Fd file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (file < 0) {
		error_set_errno(error, "cannot create %s", path);
		return NULL;
	}
	fd_clear(&file);
	g_autoptr(ProfileWriter) writer = g_new0(ProfileWriter, 1);

	writer->path = g_strdup(path);
	attach(writer);
	create_tables(writer);
	profile_writer_put_session(writer, session);
	if (profile_writer_commit(writer, false, error))
		return g_steal_pointer(&writer);
	detach(writer);
	unlink(path);
	remove_journal(path);
	return NULL;
}

void profile_writer_destroy(ProfileWriter *writer)
{
	if (!writer)
		return;
	detach(writer);
	g_clear_error(&writer->failure);
	g_free(writer->path);
	g_free(writer);
}

static void put(ProfileWriter *writer, TableId table, guint id, const void *row)
{
	sqlite3_stmt **statement = &writer->puts[table];

	if (writer->failure ||
	    (sqlite3_get_autocommit(writer->database) && !execute(writer, "BEGIN")))
		return;
	if (!*statement) {
		g_autofree char *sql = schema_put_sql(table);

		if (!check(writer, sqlite3_prepare_v2(writer->database, sql, -1, statement, NULL)))
			return;
	}
	schema_bind_row(table, *statement, id, row);
	check(writer, sqlite3_step(*statement));
	sqlite3_reset(*statement);
}

void profile_writer_put_session(ProfileWriter *writer, const SessionRow *session)
{
	put(writer, TABLE_SESSION, 0, session);
}

void profile_writer_put_module(ProfileWriter *writer, guint id, const ModuleRow *module)
{
	put(writer, TABLE_MODULES, id, module);
}

void profile_writer_put_thread(ProfileWriter *writer, guint id, const ThreadRow *thread)
{
	put(writer, TABLE_THREADS, id, thread);
}

void profile_writer_put_site(ProfileWriter *writer, guint id, const SiteRow *site)
{
	put(writer, TABLE_SITES, id, site);
}

void profile_writer_put_frame(ProfileWriter *writer, guint number, const FrameRow *frame)
{
	put(writer, TABLE_FRAMES, number - 1, frame);
}

void profile_writer_put_evidence(ProfileWriter *writer, guint id, const Evidence *evidence)
{
	put(writer, TABLE_EVIDENCE, id, evidence);
}

void profile_writer_put_history(ProfileWriter *writer, guint id, const HistoryRow *history)
{
	put(writer, TABLE_HISTORY, id, history);
}

void profile_writer_put_rows(ProfileWriter *writer, const Profile *profile)
{
	const GArray *tables[TABLE_COUNT] = {
		[TABLE_MODULES] = profile->modules,   [TABLE_THREADS] = profile->threads,
		[TABLE_SITES] = profile->sites,	      [TABLE_FUNCTIONS] = profile->function_rows,
		[TABLE_FRAMES] = profile->frames,     [TABLE_SAMPLES] = profile->samples,
		[TABLE_EVIDENCE] = profile->evidence, [TABLE_HISTORY] = profile->history,
	};

	for (TableId table = 0; table < TABLE_COUNT; table++)
		for (guint id = 0; tables[table] && id < tables[table]->len; id++)
			put(writer, table, id, tables[table]->data + id * schema_row_size(table));
}

void profile_writer_put_function(ProfileWriter *writer, guint id, guint module, GBytes *encoded)
{
	put(writer, TABLE_FUNCTIONS, id, &(FunctionRow){ module, encoded });
}

void profile_writer_add_samples(ProfileWriter *writer, const SampleRow *samples)
{
	put(writer, TABLE_SAMPLES, 0, samples);
}

static void commit(ProfileWriter *writer, bool wait)
{
	if (writer->failure || sqlite3_get_autocommit(writer->database))
		return;
	sqlite3_busy_timeout(writer->database, wait ? LONG_WAIT_MS : BRIEF_WAIT_MS);
	int status = sqlite3_exec(writer->database, "COMMIT", NULL, NULL, NULL);

	if (status != SQLITE_BUSY || wait)
		check(writer, status);
}

static void sync_file(ProfileWriter *writer)
{
	sqlite3_file *file = NULL;

	if (!writer->failure &&
	    check(writer,
		  sqlite3_file_control(writer->database, "main", SQLITE_FCNTL_FILE_POINTER, &file)))
		check(writer, file->pMethods->xSync(file, SQLITE_SYNC_NORMAL));
}

bool profile_writer_commit(ProfileWriter *writer, bool last, GError **error)
{
	commit(writer, last);
	if (last)
		sync_file(writer);
	return report(writer, error);
}

static bool move_without_replacing(const char *from, const char *to)
{
	if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
		return true;
	/* NFS does not know the flag. */
	return errno == EINVAL && link(from, to) == 0 && unlink(from) == 0;
}

bool profile_writer_rename(ProfileWriter *writer, const char *path, bool replace, GError **error)
{
	struct stat status;
	bool exists = lstat(path, &status) == 0;

	commit(writer, true);
	if (!report(writer, error))
		return false;
	if (exists && replace && !S_ISREG(status.st_mode))
		return error_set(error, "cannot replace %s: it is not a regular file", path);
	/* The journal of a killed writer would be played back into our file. */
	if (replace || !exists)
		remove_journal(path);
	if (replace ? rename(writer->path, path) != 0 : !move_without_replacing(writer->path, path))
		return error_set_errno(error, "cannot create %s", path);

	/* SQLite fixes the journal's name when it opens the file. */
	detach(writer);
	g_free(writer->path);
	writer->path = g_strdup(path);
	attach(writer);
	return report(writer, error);
}
