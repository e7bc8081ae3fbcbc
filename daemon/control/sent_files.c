#include "daemon/control/sent_files.h"

#include "base/clock.h"
#include "daemon/protocol.h"
#include "daemon/target/process.h"

/* Long enough for the last samples in a file, and the news of a fork, to have come. */
#define LEAST_PAUSE_NS NS_PER_SECOND
/* So that sweeps take at most 0.02% of a CPU. */
#define PAUSE_PER_COST 5000
#define MISSES_BEFORE_RELEASE 2

typedef struct {
	guint32 id;
	guint64 inode;
	guint misses;
} SentFile;

struct SentFiles {
	GHashTable *by_identity;
	GPtrArray *held;
	guint64 due_ns;
};

SentFiles *sent_files_create(void)
{
	SentFiles *files = g_new0(SentFiles, 1);

	files->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	files->held = g_ptr_array_new();
	files->due_ns = clock_now_ns() + LEAST_PAUSE_NS;
	return files;
}

void sent_files_destroy(SentFiles *files)
{
	g_ptr_array_unref(files->held);
	g_hash_table_unref(files->by_identity);
	g_free(files);
}

SentState sent_files_add(SentFiles *files, const char *identity, guint64 inode, guint32 *id)
{
	SentFile *file = g_hash_table_lookup(files->by_identity, identity);
	SentState before = SENT_NEVER;

	if (file) {
		before = file->misses < MISSES_BEFORE_RELEASE ? SENT_AND_HELD : SENT_AND_RELEASED;
	} else {
		file = g_new(SentFile, 1);
		file->id = FILE_FIRST_ON_DISK + g_hash_table_size(files->by_identity);
		file->inode = inode;
		g_hash_table_insert(files->by_identity, g_strdup(identity), file);
	}
	if (before != SENT_AND_HELD)
		g_ptr_array_add(files->held, file);
	file->misses = 0;
	*id = file->id;
	return before;
}

bool sent_files_are_due(const SentFiles *files)
{
	return clock_now_ns() >= files->due_ns;
}

static void cross_off(Record *mapping, void *inodes)
{
	g_hash_table_remove(inodes, &((const MmapRecord *)mapping)->key.inode);
}

/* False if it cannot be told what some process has mapped. Devices are not compared, since a file
 * on an overlay has two. Data counts too, since code may have been copied to huge pages. */
static bool cross_off_mapped(GHashTable *inodes, GHashTable *pids)
{
	GHashTableIter all;
	void *pid = NULL;

	g_hash_table_iter_init(&all, pids);
	while (g_hash_table_size(inodes) > 0 && g_hash_table_iter_next(&all, &pid, NULL))
		if (process_may_be_stuck(GPOINTER_TO_UINT(pid)) ||
		    !process_list_mappings(GPOINTER_TO_UINT(pid), cross_off, inodes))
			return false;
	return true;
}

GArray *sent_files_sweep(SentFiles *files, GHashTable *pids)
{
	g_autoptr(GHashTable) unmapped = g_hash_table_new(g_int64_hash, g_int64_equal);
	GArray *released = g_array_new(FALSE, FALSE, sizeof(guint32));
	guint64 before_ns = clock_thread_cpu_ns();

	for (guint i = 0; i < files->held->len; i++)
		g_hash_table_add(unmapped, &((SentFile *)files->held->pdata[i])->inode);
	for (guint i = cross_off_mapped(unmapped, pids) ? files->held->len : 0; i-- > 0;) {
		SentFile *file = files->held->pdata[i];

		file->misses = g_hash_table_contains(unmapped, &file->inode) ? file->misses + 1 : 0;
		if (file->misses == MISSES_BEFORE_RELEASE) {
			g_array_append_val(released, file->id);
			g_ptr_array_remove_index_fast(files->held, i);
		}
	}
	files->due_ns = clock_now_ns() +
			MAX(LEAST_PAUSE_NS, PAUSE_PER_COST * (clock_thread_cpu_ns() - before_ns));
	return released;
}
