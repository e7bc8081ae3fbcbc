#include "symbolize/spill.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "base/fd.h"

struct Spill {
	Fd file;
	guint64 limit_bytes;
	guint64 start_offset; /* Of what has not been taken. */
	guint64 end_offset;
};

Spill *spill_create(void)
{
	Spill *spill = g_new0(Spill, 1);
	struct rlimit limit = { 0 };
	struct statvfs disk = { 0 };

	spill->file = open(g_getenv("TMPDIR") ?: "/var/tmp",
			   O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
	/* A write past this limit would end the process. */
	getrlimit(RLIMIT_FSIZE, &limit);
	/* The job may need that room too. */
	fstatvfs(spill->file, &disk);
	spill->limit_bytes =
		MIN(MIN(limit.rlim_cur, SPILL_MAX_BYTES), disk.f_bavail * disk.f_frsize / 4);
	return spill;
}

void spill_destroy(Spill *spill)
{
	fd_clear(&spill->file);
	g_free(spill);
}

bool spill_append(Spill *spill, Bytes bytes)
{
	if (spill->end_offset + bytes.size_bytes > spill->limit_bytes)
		return false;

	ssize_t written =
		pwrite(spill->file, bytes.data, bytes.size_bytes, (off_t)spill->end_offset);
	spill->end_offset += MAX(written, 0);
	return written == (ssize_t)bytes.size_bytes;
}

static void release(gpointer data)
{
	g_autofree Bytes *mapping = data;

	madvise((void *)mapping->data, mapping->size_bytes, MADV_REMOVE);
	munmap((void *)mapping->data, mapping->size_bytes);
}

GBytes *spill_take(Spill *spill)
{
	guint64 page_bytes = sysconf(_SC_PAGESIZE);
	gsize size_bytes = spill->end_offset - spill->start_offset;
	void *data = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, spill->file,
			  (off_t)spill->start_offset);

	spill->start_offset += (size_bytes + page_bytes - 1) / page_bytes * page_bytes;
	spill->end_offset = spill->start_offset;
	if (data == MAP_FAILED)
		return NULL;
	return g_bytes_new_with_free_func(data, size_bytes, release,
					  g_memdup2(&(Bytes){ data, size_bytes }, sizeof(Bytes)));
}
