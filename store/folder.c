#include "store/folder.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/compare.h"
#include "base/error.h"
#include "store/periods.h"
#include "store/schema.h"

#define FAULT_SUFFIX "-fault"
#define STOP_SUFFIX "-stop"
#define SHORT_LINK_BYTES 59
#define MAX_NAME_BYTES 64

const char *folder_override(void)
{
	const char *path = g_getenv("PERFD_DIR");

	return path && *path ? path : NULL;
}

void folder_fix_override(void)
{
	g_autofree char *absolute =
		folder_override() ? g_canonicalize_filename(folder_override(), NULL) : NULL;

	if (absolute)
		g_setenv("PERFD_DIR", absolute, TRUE);
}

void folder_share(const char *override)
{
	g_autofree char *users = g_build_filename(override, "users", NULL);

	mkdir(users, 0700);

	g_auto(Fd) folder = open(users, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	fchmod(folder, 01777);
}

static char *own_folder(const char *name, const char *standard, const char *under_home)
{
	struct stat home;

	if (folder_override())
		return g_strdup_printf("%s/users/%u/%s", folder_override(), geteuid(), name);
	/* `sudo -E` keeps the caller's HOME, where root should leave nothing. */
	if (geteuid() == 0 && stat(g_get_home_dir(), &home) == 0 && home.st_uid != 0 && getpwuid(0))
		return g_build_filename(getpwuid(0)->pw_dir, under_home, "perfd", NULL);
	return g_build_filename(standard, "perfd", NULL);
}

char *folder_sessions(void)
{
	return own_folder("sessions", g_get_user_state_dir(), ".local/state");
}

char *folder_cache(void)
{
	return own_folder("cache", g_get_user_cache_dir(), ".cache");
}

static bool is_ours_or_roots(const char *path, bool roots_too)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
	       (status.st_uid == geteuid() || (roots_too && status.st_uid == 0));
}

bool folder_make_private(const char *path, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(path);

	if (folder_override())
		g_mkdir_with_parents(folder_override(), 0755);
	if (g_mkdir_with_parents(path, 0700) != 0)
		return error_set(error, "cannot make the folder %s: %s; set PERFD_DIR to another",
				 path, g_strerror(errno));
	/* The owner of a parent could swap the folder for another. */
	return (is_ours_or_roots(path, false) && is_ours_or_roots(parent, true)) ||
	       error_set(error, "%s belongs to another user; set PERFD_DIR to a folder of yours",
			 path);
}

static bool suits_name(gunichar character, bool first)
{
	return g_unichar_isalnum(character) ||
	       (!first && (g_unichar_ismark(character) ||
			   (character < 128 && strchr("._+-", (int)character))));
}

bool folder_check_name(const char *name, GError **error)
{
	bool suits = *name && strlen(name) <= MAX_NAME_BYTES && g_utf8_validate(name, -1, NULL);

	for (const char *at = name; suits && *at; at = g_utf8_next_char(at))
		suits = suits_name(g_utf8_get_char(at), at == name);
	return suits || error_set_usage(error,
					"'%s' cannot name a session: use up to %d letters, digits, "
					"'.', '_', '+' and '-', and begin with a letter or a digit",
					name, MAX_NAME_BYTES);
}

char *folder_session_path(const char *name)
{
	g_autofree char *sessions = folder_sessions();

	return g_strconcat(sessions, "/", name, PROFILE_SUFFIX, NULL);
}

char *folder_choose_name(const char *command, guint pid, guint first_number)
{
	g_autofree char *valid = g_utf8_make_valid(command, -1);
	g_autoptr(GString) stem = g_string_new(NULL);

	for (const char *at = valid; *at && stem->len < MAX_NAME_BYTES / 2;
	     at = g_utf8_next_char(at))
		if (suits_name(g_utf8_get_char(at), stem->len == 0))
			g_string_append_unichar(stem, g_utf8_get_char(at));
	if (stem->len == 0)
		g_string_append(stem, "job");
	if (pid != 0)
		g_string_append_printf(stem, "-%u", pid);

	for (guint number = first_number;; number++) {
		g_autofree char *name = number == 1 ? g_strdup(stem->str)
						    : g_strdup_printf("%s-%u", stem->str, number);
		g_autofree char *path = folder_session_path(name);

		if (!g_file_test(path, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&name);
	}
}

char *folder_find_session(const char *name, GError **error)
{
	g_autofree char *path = folder_session_path(name);

	if (folder_check_name(name, NULL) && g_file_test(path, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&path);
	error_set(error, "there is no session '%s'; `perfd list` shows yours", name);
	return NULL;
}

static char *latest_link(void)
{
	g_autofree char *sessions = folder_sessions();

	return g_build_filename(sessions, "latest", NULL);
}

static char *find_latest(GError **error)
{
	g_autofree char *link = latest_link();

	if (g_file_test(link, G_FILE_TEST_EXISTS))
		return g_file_read_link(link, error);

	g_autoptr(GPtrArray) paths = folder_list_profiles();
	if (paths->len > 0)
		return g_ptr_array_steal_index(paths, paths->len - 1);
	error_set(error, "you have no session yet; begin one with `perfd start --pid PID`, or name "
			 "a profile's file");
	return NULL;
}

char *folder_find_profile(const char *name_or_path, GError **error)
{
	if (!name_or_path)
		return find_latest(error);

	/* A session comes first: one named after its program is often read beside that program. */
	char *session = folder_find_session(name_or_path, NULL);
	if (session)
		return session;
	if (strchr(name_or_path, '/') || g_file_test(name_or_path, G_FILE_TEST_EXISTS))
		return g_strdup(name_or_path);
	error_set(error, "there is no session or file '%s'; `perfd list` shows your sessions",
		  name_or_path);
	return NULL;
}

static guint64 written_ns(const char *path)
{
	struct stat status = { 0 };

	stat(path, &status);
	return timespec_ns(status.st_mtim);
}

static int compare_written(const void *left, const void *right)
{
	guint64 a = written_ns(*(char *const *)left);
	guint64 b = written_ns(*(char *const *)right);

	return COMPARE(a, b);
}

GPtrArray *folder_list_profiles(void)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *sessions = folder_sessions();
	g_autoptr(GDir) folder = g_dir_open(sessions, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));)
		if (g_str_has_suffix(name, PROFILE_SUFFIX) && *name != '.' && !periods_is_one(name))
			g_ptr_array_add(paths, g_build_filename(sessions, name, NULL));
	g_ptr_array_sort(paths, compare_written);
	return paths;
}

guint64 folder_sessions_bytes(void)
{
	g_autofree char *sessions = folder_sessions();
	g_autoptr(GDir) names = g_dir_open(sessions, 0, NULL);
	g_auto(Fd) inside = open(sessions, O_PATH | O_CLOEXEC);
	guint64 total_bytes = 0;
	struct stat status;

	for (const char *name; names && (name = g_dir_read_name(names));)
		if (fstatat(inside, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
			total_bytes += status.st_size;
	return total_bytes;
}

bool folder_replace_link(const char *link, const char *target)
{
	g_autofree char *fresh = g_strdup_printf("%s.%08x", link, g_random_int());

	if (symlink(target, fresh) != 0)
		return false;
	if (rename(fresh, link) == 0)
		return true;

	int cause = errno;
	unlink(fresh);
	errno = cause;
	return false;
}

void folder_set_latest(const char *path)
{
	g_autofree char *sessions = folder_sessions();
	g_autofree char *link = latest_link();

	if (folder_make_private(sessions, NULL))
		folder_replace_link(link, path);
}

bool folder_delete_profile(const char *path)
{
	g_autofree char *journal = g_strconcat(path, JOURNAL_SUFFIX, NULL);

	if (unlink(path) != 0 && errno != ENOENT)
		return false;
	unlink(journal);
	folder_write_fault(path, NULL);
	return true;
}

void folder_write_fault(const char *path, const char *fault)
{
	g_autofree char *link = g_strconcat(path, FAULT_SUFFIX, NULL);
	/* The cause comes last. */
	const char *cause = fault && strrchr(fault, ':') ? strrchr(fault, ':') + 2 : fault;
	g_autofree char *text = fault ? g_strconcat("writing failed: ", cause, NULL) : NULL;

	if (text) {
		text[MIN(strcspn(text, ";"), SHORT_LINK_BYTES)] = '\0';
		folder_replace_link(link, text);
	} else if (g_file_test(link, G_FILE_TEST_IS_SYMLINK)) {
		unlink(link);
	}
}

char *folder_read_fault(const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	g_autofree char *link = g_strconcat(real ?: path, FAULT_SUFFIX, NULL);

	return g_file_read_link(link, NULL);
}

/* A lock on the first byte, which SQLite leaves alone. flock would not do: NFS turns it into a
 * lock on every byte. */
static bool lock_first_byte(Fd file, int command, short *type)
{
	struct flock lock = { .l_type = *type, .l_whence = SEEK_SET, .l_len = 1 };
	bool done = fcntl(file, command, &lock) == 0;

	*type = lock.l_type;
	return done;
}

Fd folder_mark_running(const char *path)
{
	Fd file = open(path, O_RDWR | O_CLOEXEC);

	lock_first_byte(file, F_OFD_SETLK, &(short){ F_WRLCK });
	return file;
}

bool folder_profile_is_running(const char *path)
{
	g_auto(Fd) file =
		g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	short type = F_RDLCK;

	return lock_first_byte(file, F_OFD_GETLK, &type) && type != F_UNLCK;
}

static char *stop_link(const char *path)
{
	return g_strconcat(path, STOP_SUFFIX, NULL);
}

bool folder_stop_profile(const char *path)
{
	g_autofree char *link = stop_link(path);
	bool running = true;

	folder_replace_link(link, "please");
	for (guint waited_ms = 0; waited_ms < 10000 && (running = folder_profile_is_running(path));
	     waited_ms += 5)
		g_usleep(5000);
	folder_take_stop(path);
	return !running;
}

bool folder_take_stop(const char *path)
{
	g_autofree char *link = stop_link(path);

	return g_file_test(link, G_FILE_TEST_IS_SYMLINK) && unlink(link) == 0;
}
