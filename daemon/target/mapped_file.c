#include "daemon/target/mapped_file.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "daemon/target/process.h"
#include "symbolize/root.h"

static const char *const local_types[] = {
	"bcachefs", "btrfs", "erofs",  "ext2",	   "ext3",  "ext4", "f2fs", "hugetlbfs",
	"overlay",  "ramfs", "rootfs", "squashfs", "tmpfs", "xfs",  "zfs",  NULL,
};

bool mapped_file_stat(Fd handle, struct stat *status)
{
	struct statx known;

	if (statx(handle, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &known) != 0)
		return false;
	*status = (struct stat){ .st_dev = makedev(known.stx_dev_major, known.stx_dev_minor),
				 .st_ino = known.stx_ino,
				 .st_mode = known.stx_mode,
				 .st_nlink = known.stx_nlink,
				 .st_uid = known.stx_uid,
				 .st_size = (off_t)known.stx_size,
				 .st_mtim = { known.stx_mtime.tv_sec, known.stx_mtime.tv_nsec } };
	return true;
}

/* Opening a device or a FIFO can act or block. */
static bool is_file_with_inode(Fd handle, guint64 inode, struct stat *status)
{
	return mapped_file_stat(handle, status) && S_ISREG(status->st_mode) &&
	       status->st_ino == inode;
}

Fd mapped_file_open(Fd handle)
{
	if (handle < 0 || !(fcntl(handle, F_GETFL) & O_PATH))
		return fcntl(handle, F_DUPFD_CLOEXEC, 0);

	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", handle);

	/* Not blocking, or a lease on the file could hold us up. */
	return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static Fd follow_link(const char *link, guint64 inode)
{
	g_auto(Fd) handle = open(link, O_PATH | O_CLOEXEC);
	struct stat status;

	return is_file_with_inode(handle, inode, &status) ? g_steal_fd(&handle) : -1;
}

Fd mapped_file_find_live(const MmapRecord *mapping)
{
	guint tid = process_live_thread(mapping->header.pid);
	g_autofree char *range = g_strdup_printf(
		"/proc/%u/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x", tid,
		mapping->process_addr, mapping->process_addr + mapping->size_bytes);
	g_autofree char *program = g_strdup_printf("/proc/%u/exe", tid);
	g_autofree char *program_path = g_file_read_link(program, NULL);
	Fd handle = follow_link(range, mapping->key.inode);

	if (handle < 0 && g_strcmp0(program_path, mapping->path) == 0)
		handle = follow_link(program, mapping->key.inode);
	return handle;
}

/* A file that was rewritten, or deleted and made again, often has the same inode number. A time
 * in the future says nothing: it is a file server's clock. */
static bool written_since(const struct stat *status, guint64 then_ns)
{
	guint64 now_ns = (guint64)g_get_real_time() * 1000;
	guint64 written_ns = timespec_ns(status->st_mtim);

	return written_ns <= now_ns && now_ns - written_ns < clock_now_ns() - then_ns;
}

static Fd find_in_root(const MappedName *name)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve =
					RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS | RESOLVE_CACHED };

	if (name->may_wait && name->root >= 0)
		return root_open(name->root, name->path, O_PATH);
	return (Fd)syscall(SYS_openat2, name->root, name->path, &how, sizeof(how));
}

Fd mapped_file_find_named(const MappedName *name)
{
	g_auto(Fd) handle = find_in_root(name);
	struct stat status;

	if (!is_file_with_inode(handle, name->key.inode, &status) ||
	    (status.st_dev != name->key.device && !name->any_device) ||
	    written_since(&status, name->mapped_ns))
		return -1;
	return g_steal_fd(&handle);
}

/* A line is "ID PARENT MAJOR:MINOR ROOT PLACE OPTIONS... - TYPE SOURCE OPTIONS". Asking statfs for
 * the type would ask the server. */
static char *find_type(guint tid, dev_t device)
{
	g_autofree char *mounts = process_read(tid, "mountinfo");
	g_autofree char *field = g_strdup_printf(" %u:%u ", major(device), minor(device));
	const char *line = mounts ? strstr(mounts, field) : NULL;
	const char *dash = line ? strstr(line, " - ") : NULL;

	return dash ? g_strndup(dash + 3, strcspn(dash + 3, " ")) : NULL;
}

/* A process in a chroot does not list the mount that its root lies in, but init may. */
bool mapped_file_is_local(const MmapRecord *mapping)
{
	dev_t device = mapping->key.device;
	g_autofree char *type = find_type(getpid(), device);

	type = type ?: find_type(process_live_thread(mapping->header.pid), device);
	type = type ?: find_type(1, device);

	return type && g_strv_contains(local_types, type);
}
