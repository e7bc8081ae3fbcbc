#include "store/snapshot.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"

#define WAIT_MS 10000
#define MAX_SQL_BYTES 65536
#define LEAST_ROW_BYTES 4

/* The start of SQLite's file header. */
typedef struct {
	char magic[16];
	guint8 page_size[2];
	guint8 write_version; /* 1 with a rollback journal, 2 with a write-ahead log. */
	guint8 read_version;
	guint8 unused[40];
	guint32 user_version; /* Big-endian, as is the next but one. */
	guint32 vacuum_mode;
	guint32 application_id;
} FileHeader;

struct Snapshot {
	sqlite3 *database;
	guint64 size_bytes;
	guint version;
};

bool snapshot_error_damaged(GError **error, const char *detail)
{
	return error_set(error, "it is cut short or damaged (%s); copy it again, or record anew",
			 detail);
}

static bool fail(const Snapshot *snapshot, GError **error)
{
	int status = sqlite3_errcode(snapshot->database);
	int cause = sqlite3_system_errno(snapshot->database);

	if (status == SQLITE_BUSY)
		return error_set(error, "another process keeps it locked; try again");
	if (cause && (status == SQLITE_IOERR || status == SQLITE_CANTOPEN))
		return error_set(error, "%s", g_strerror(cause));
	return snapshot_error_damaged(error, sqlite3_errstr(status));
}

/* Looks before it opens, since opening a device can have effects and opening a FIFO can block. */
static bool check_is_regular(const char *path, GError **error)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return error_set(error, "%s", g_strerror(errno));
	if (!S_ISREG(status.st_mode))
		return error_set(error, "it is %s; name a profile's file",
				 S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
	return true;
}

static bool check_header(const char *path, guint *found_version, GError **error)
{
	g_auto(Fd) file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	FileHeader header = { 0 };
	gssize size_bytes = file < 0 ? -1 : read(file, &header, sizeof(header));

	if (size_bytes < 0)
		return error_set(error, "%s", g_strerror(errno));
	if (size_bytes == 0)
		return error_set(error, "it is empty, not a profile; `perfd record` makes one");
	bool is_sqlite = memcmp(header.magic, "SQLite format 3", sizeof(header.magic)) == 0;
	guint32 version = GUINT32_FROM_BE(header.user_version);

	if (is_sqlite && size_bytes < (gssize)sizeof(header))
		return snapshot_error_damaged(error, "half a header");
	if (!is_sqlite || GUINT32_FROM_BE(header.application_id) != SCHEMA_APPLICATION_ID)
		return error_set(error, "it is not a perfd profile; `perfd record` makes one");
	if (version > SCHEMA_VERSION)
		return error_set(error,
				 "it is from a newer perfd (format %u; this one reads up to %d); "
				 "upgrade perfd",
				 version, SCHEMA_VERSION);
	if (version == 0 || header.read_version != 1)
		return snapshot_error_damaged(error, "a wrong header");
	*found_version = version;
	return true;
}

/* SQLite opens these if they exist. */
static bool check_companions(const char *path, GError **error)
{
	g_autofree char *journal = g_strconcat(path, JOURNAL_SUFFIX, NULL);
	g_autofree char *log = g_strconcat(path, "-wal", NULL);
	struct stat status;

	if (lstat(journal, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(error, "%s is not a journal; move it away", journal);
	if (lstat(log, &status) == 0)
		return error_set(error, "%s does not belong to it; move that away", log);
	return true;
}

/* Opens the database, and takes the lock that keeps it as it is. */
static bool begin(Snapshot *snapshot, const char *path, int flags)
{
	g_clear_pointer(&snapshot->database, sqlite3_close_v2);
	if (schema_open(path, flags, &snapshot->database) != SQLITE_OK)
		return false;
	sqlite3 *database = snapshot->database;

	sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_limit(database, SQLITE_LIMIT_SQL_LENGTH, MAX_SQL_BYTES);
	sqlite3_busy_timeout(database, WAIT_MS);
	return sqlite3_exec(
		       database,
		       "PRAGMA cell_size_check = ON; BEGIN; SELECT count(*) FROM sqlite_schema",
		       NULL, NULL, NULL) == SQLITE_OK;
}

static bool copy_file(const char *from, const char *to, off_t padding_bytes)
{
	g_auto(Fd) source = open(from, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	g_auto(Fd) copy = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	off_t offset = 0;
	gssize count = copy < 0 ? -1 : 1;

	while (count > 0)
		count = sendfile(copy, source, &offset, G_MAXINT);
	return count == 0 && ftruncate(copy, offset + padding_bytes) == 0;
}

/* A killed writer left a journal, which SQLite must play back. That is done on a private copy, so
 * it needs no right to write, and the journal is not trusted with the original. */
static bool begin_on_copy(Snapshot *snapshot, const char *path, GError **error)
{
	g_autofree char *folder = g_dir_make_tmp("perfd-XXXXXX", error);

	if (!folder)
		return false;
	g_autofree char *journal = g_strconcat(path, JOURNAL_SUFFIX, NULL);
	g_autofree char *copy = g_build_filename(folder, "profile", NULL);
	g_autofree char *journal_copy = g_strconcat(copy, JOURNAL_SUFFIX, NULL);
	bool done;

	/* A journal's last 8 bytes can mark a file for SQLite to delete; zeros after them undo
	 * that. */
	if (copy_file(journal, journal_copy, 8) && copy_file(path, copy, 0))
		done = begin(snapshot, copy, SQLITE_OPEN_READWRITE) || fail(snapshot, error);
	else
		done = error_set_errno(error, "cannot copy it and its journal to %s", folder);
	unlink(journal_copy);
	unlink(copy);
	rmdir(folder);
	return done;
}

static bool measure(Snapshot *snapshot, GError **error)
{
	sqlite3_file *file = NULL;
	sqlite3_int64 size_bytes = 0;
	g_autoptr(sqlite3_stmt) page_size = NULL;

	if (sqlite3_file_control(snapshot->database, "main", SQLITE_FCNTL_FILE_POINTER, &file) ||
	    file->pMethods->xFileSize(file, &size_bytes) ||
	    sqlite3_prepare_v2(snapshot->database, "PRAGMA page_size", -1, &page_size, NULL) ||
	    sqlite3_step(page_size) != SQLITE_ROW)
		return fail(snapshot, error);
	/* SQLite would read the missing end of the last page as zeros. */
	if (size_bytes % sqlite3_column_int(page_size, 0) != 0)
		return snapshot_error_damaged(error, "it ends inside a page");
	snapshot->size_bytes = size_bytes;
	sqlite3_limit(snapshot->database, SQLITE_LIMIT_LENGTH, (int)MIN(size_bytes, G_MAXINT));
	return true;
}

Snapshot *snapshot_create(const char *path, GError **error)
{
	g_autoptr(Snapshot) snapshot = g_new0(Snapshot, 1);

	if (!check_is_regular(path, error) || !check_header(path, &snapshot->version, error))
		return NULL;
	/* The journal lies beside the file itself, not beside a link to it. */
	g_autofree char *resolved = realpath(path, NULL);
	const char *target = resolved ? resolved : path;

	if (!check_companions(target, error))
		return NULL;
	if (!begin(snapshot, target, SQLITE_OPEN_READONLY)) {
		if (sqlite3_extended_errcode(snapshot->database) != SQLITE_READONLY_ROLLBACK) {
			fail(snapshot, error);
			return NULL;
		}
		if (!begin_on_copy(snapshot, target, error))
			return NULL;
	}
	return measure(snapshot, error) ? g_steal_pointer(&snapshot) : NULL;
}

void snapshot_destroy(Snapshot *snapshot)
{
	if (!snapshot)
		return;
	sqlite3_close_v2(snapshot->database);
	g_free(snapshot);
}

guint64 snapshot_size_bytes(const Snapshot *snapshot)
{
	return snapshot->size_bytes;
}

/* A table of another shape could compute its columns, at any cost. */
static bool has_our_definition(const Snapshot *snapshot, TableId table)
{
	g_autofree char *expected = schema_create_sql(table, snapshot->version);
	g_autoptr(sqlite3_stmt) query = NULL;

	return sqlite3_prepare_v2(snapshot->database,
				  "SELECT min(sql IS ?) FROM sqlite_schema WHERE name LIKE ?", -1,
				  &query, NULL) == SQLITE_OK &&
	       sqlite3_bind_text(query, 1, expected, -1, SQLITE_STATIC) == SQLITE_OK &&
	       sqlite3_bind_text(query, 2, schema_table_name(table), -1, SQLITE_STATIC) ==
		       SQLITE_OK &&
	       sqlite3_step(query) == SQLITE_ROW && sqlite3_column_int(query, 0) == 1;
}

static bool read_rows(Snapshot *snapshot, TableId table, const char *sql, GArray *rows,
		      GError **error)
{
	g_autofree char *bad_table = g_strdup_printf("bad table `%s`", schema_table_name(table));
	g_autoptr(sqlite3_stmt) select = NULL;
	int status;

	if (!has_our_definition(snapshot, table))
		return snapshot_error_damaged(error, bad_table);
	if (sqlite3_prepare_v2(snapshot->database, sql, -1, &select, NULL) != SQLITE_OK)
		return fail(snapshot, error);
	while ((status = sqlite3_step(select)) == SQLITE_ROW) {
		guint id = rows->len;

		g_array_set_size(rows, id + 1);
		/* A tree whose branches share pages has more rows than its file has room for. */
		if (id > snapshot->size_bytes / LEAST_ROW_BYTES ||
		    !schema_read_row(table, select, id, rows->data + id * schema_row_size(table)))
			return snapshot_error_damaged(error, bad_table);
	}
	return status == SQLITE_DONE || fail(snapshot, error);
}

bool snapshot_read_table(Snapshot *snapshot, TableId table, GArray *rows, GError **error)
{
	g_autofree char *sql = schema_select_sql(table, snapshot->version);

	return read_rows(snapshot, table, sql, rows, error);
}

bool snapshot_read_flat_samples(Snapshot *snapshot, GArray *rows, GError **error)
{
	g_autofree char *all = schema_select_sql(TABLE_SAMPLES, snapshot->version);
	/* The groups follow the table's key, so nothing is sorted. */
	g_autofree char *sql = g_strdup_printf(
		"SELECT event, on_efficiency_core, thread, site, 0, sum(count), sum(weight) "
		"FROM (%s) GROUP BY event, on_efficiency_core, thread, site",
		all);

	return read_rows(snapshot, TABLE_SAMPLES, sql, rows, error);
}
