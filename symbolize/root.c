#include "symbolize/root.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/fd.h"

#define RACE_RETRIES 8

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_our_root(int root_fd)
{
	struct stat theirs, ours;

	return fstat(root_fd, &theirs) == 0 && stat("/", &ours) == 0 && same_file(&theirs, &ours);
}

int root_open(int root_fd, const char *path, int flags)
{
	struct open_how how = { .flags = flags | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int fd = -1;

	if (root_fd < 0)
		return open(path, flags | O_CLOEXEC);
	/* A rename or mount anywhere on the machine makes the kernel distrust a `..`. */
	for (int attempt = 0; attempt < RACE_RETRIES; attempt++) {
		fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
		if (fd >= 0 || errno != EAGAIN)
			break;
	}
	/* Before Linux 5.6 nothing keeps a link inside a root, which matters only if it is not
	 * ours. */
	if (fd < 0 && errno == ENOSYS && is_our_root(root_fd))
		return openat(root_fd, path[0] == '/' ? path + strspn(path, "/") : path,
			      flags | O_CLOEXEC);
	return fd;
}

int root_open_file(int root_fd, const char *path)
{
	g_auto(Fd) handle = root_open(root_fd, path, O_PATH);
	struct stat seen, opened;

	if (handle < 0 || fstat(handle, &seen) != 0)
		return -1;
	if (!S_ISREG(seen.st_mode)) {
		errno = S_ISDIR(seen.st_mode) ? EISDIR : ENOEXEC;
		return -1;
	}

	/* Reopening the handle leaves no moment in which to swap in a device. Without /proc, the
	 * next best is an open that cannot block, checked afterwards. */
	int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY;
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", handle);
	g_auto(Fd) file = open(link, flags | O_CLOEXEC);
	if (file < 0 && errno == ENOENT)
		file = root_open(root_fd, path, flags);
	if (file < 0 || fstat(file, &opened) != 0)
		return -1;
	if (!same_file(&seen, &opened)) {
		errno = ESTALE;
		return -1;
	}
	return g_steal_fd(&file);
}

GBytes *root_read_file(int root_fd, const char *path, gsize limit_bytes, guint64 limit_ns)
{
	g_auto(Fd) file = root_open_file(root_fd, path);
	struct stat status;

	if (file < 0 || fstat(file, &status) != 0 || status.st_size == 0 ||
	    (gsize)status.st_size > limit_bytes || timespec_ns(status.st_mtim) > limit_ns)
		return NULL;
	g_autofree char *contents = g_malloc(status.st_size);

	if (read(file, contents, status.st_size) != status.st_size)
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&contents), status.st_size);
}

static bool stat_beneath(int root_fd, const char *path, struct stat *status)
{
	g_auto(Fd) handle = root_open(root_fd, path, O_PATH);

	return handle >= 0 && fstat(handle, status) == 0;
}

static char *simplify(const char *path, bool drop_parents)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);
	g_autoptr(GPtrArray) kept = g_ptr_array_new();

	for (char **part = parts; *part; part++) {
		if (!**part || g_str_equal(*part, "."))
			continue;
		if (drop_parents && g_str_equal(*part, "..") && kept->len > 0 &&
		    !g_str_equal(kept->pdata[kept->len - 1], ".."))
			g_ptr_array_remove_index(kept, kept->len - 1);
		else
			g_ptr_array_add(kept, *part);
	}
	g_ptr_array_add(kept, NULL);

	g_autofree char *joined = g_strjoinv("/", (char **)kept->pdata);
	return g_strconcat(g_path_is_absolute(path) ? "/" : "", joined, NULL);
}

char *root_tidy_path(int root_fd, const char *path)
{
	g_autofree char *tidy = simplify(path, true);
	struct stat written, tidied;

	/* clang names its headers through /bin/../lib, which is /usr/lib where /bin is a link. */
	if (g_path_is_absolute(path) && strstr(path, "/../") &&
	    stat_beneath(root_fd, path, &written) &&
	    !(stat_beneath(root_fd, tidy, &tidied) && same_file(&written, &tidied)))
		return simplify(path, false);
	return g_steal_pointer(&tidy);
}
