#include "daemon/target/mapped_file.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "daemon/target/process.h"

/* Opening a device or a FIFO can act or block, so a file is first held by an O_PATH handle. */
static bool is_file_with_inode(Fd handle, guint64 inode, struct stat *status)
{
	return fstat(handle, status) == 0 && S_ISREG(status->st_mode) && status->st_ino == inode;
}

static Fd open_for_reading(Fd handle)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", handle);

	/* Not blocking, or a lease on the file could hold us up. */
	return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static Fd open_link(const char *link, guint64 inode)
{
	g_auto(Fd) handle = open(link, O_PATH | O_CLOEXEC);
	struct stat status;

	return is_file_with_inode(handle, inode, &status) ? open_for_reading(handle) : -1;
}

Fd mapped_file_open_live(const MmapRecord *mapping)
{
	guint tid = process_live_thread(mapping->header.pid);
	g_autofree char *range = g_strdup_printf(
		"/proc/%u/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x", tid,
		mapping->process_addr, mapping->process_addr + mapping->size_bytes);
	g_autofree char *program = g_strdup_printf("/proc/%u/exe", tid);
	g_autofree char *program_path = g_file_read_link(program, NULL);
	Fd file = open_link(range, mapping->key.inode);

	if (file < 0 && g_strcmp0(program_path, mapping->path) == 0)
		file = open_link(program, mapping->key.inode);
	return file;
}

/* A file that was rewritten, or deleted and made again, often has the same inode number. A time
 * in the future says nothing: it is a file server's clock. */
static bool written_since(const struct stat *status, guint64 then_ns)
{
	guint64 now_ns = (guint64)g_get_real_time() * 1000;
	guint64 written_ns = timespec_ns(status->st_mtim);

	return written_ns <= now_ns && now_ns - written_ns < clock_now_ns() - then_ns;
}

Fd mapped_file_open_named(const MappedName *name)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	g_auto(Fd) handle = (Fd)syscall(SYS_openat2, name->root, name->path, &how, sizeof(how));
	struct stat status;

	if (!is_file_with_inode(handle, name->key.inode, &status) ||
	    (status.st_dev != name->key.device && !name->any_device) ||
	    written_since(&status, name->mapped_ns))
		return -1;
	return open_for_reading(handle);
}
