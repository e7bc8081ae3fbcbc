#include "daemon/events/side_band.h"

#include <glib-unix.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "daemon/events/perf_event.h"
#include "daemon/events/perf_ring.h"

#define RING_BYTES (256 << 10)

struct SideBand {
	GPtrArray *rings;
	GArray *watches;
	GSourceFunc on_filling;
	void *context;
};

typedef struct {
	struct perf_event_header header;
	guint32 pid;
	guint32 tid;
	guint64 process_addr;
	guint64 size_bytes;
	guint64 file_offset;
	guint32 major;
	guint32 minor;
	guint64 inode;
	guint64 generation;
	guint32 protection;
	guint32 flags;
	char path[];
} Mmap2;

/* What ends each record. */
typedef struct {
	guint32 pid;
	guint32 tid;
	guint64 time_ns;
} Stamp;

static gboolean on_readable(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition,
			    void *context)
{
	SideBand *side_band = context;

	side_band->on_filling(side_band->context);
	return G_SOURCE_CONTINUE;
}

static bool add_cpu(SideBand *side_band, int cpu, GError **error)
{
	/* With no watermark the kernel wakes us when the ring is half full. A wake-up for each
	 * record would tax every exec on the machine. */
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = true,
		.mmap = true, /* Without it no mmap2 record comes. */
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	Fd event = perf_event_open(&attr, -1, cpu, error);
	PerfRing *ring = event >= 0 ? perf_ring_create(event, RING_BYTES, error) : NULL;

	if (!ring) {
		g_prefix_error(error, "cannot follow mappings on CPU %d: ", cpu);
		return false;
	}
	guint watch = g_unix_fd_add(event, G_IO_IN, on_readable, side_band);
	g_array_append_val(side_band->watches, watch);
	g_ptr_array_add(side_band->rings, ring);
	return true;
}

SideBand *side_band_create(const GArray *cpus, GSourceFunc on_filling, void *context,
			   GError **error)
{
	SideBand *side_band = g_new0(SideBand, 1);

	side_band->rings = g_ptr_array_new_with_free_func((GDestroyNotify)perf_ring_destroy);
	side_band->watches = g_array_new(FALSE, FALSE, sizeof(guint));
	side_band->on_filling = on_filling;
	side_band->context = context;
	for (guint i = 0; i < cpus->len; i++) {
		if (!add_cpu(side_band, g_array_index(cpus, int, i), error)) {
			side_band_destroy(side_band);
			return NULL;
		}
	}
	return side_band;
}

void side_band_destroy(SideBand *side_band)
{
	for (guint i = 0; i < side_band->watches->len; i++)
		g_source_remove(g_array_index(side_band->watches, guint, i));
	g_array_unref(side_band->watches);
	g_ptr_array_unref(side_band->rings);
	g_free(side_band);
}

static void add_mmap(Timeline *timeline, const Mmap2 *mmap, Record header)
{
	gsize path_bytes = strlen(mmap->path) + 1;

	header.kind = RECORD_MMAP;
	header.size_bytes = sizeof(MmapRecord) + path_bytes;

	MmapRecord *record = timeline_add(timeline, header);
	record->process_addr = mmap->process_addr;
	record->size_bytes = mmap->size_bytes;
	record->file_offset = mmap->file_offset;
	record->key = (FileKey){ makedev(mmap->major, mmap->minor), mmap->inode };
	memcpy(record->path, mmap->path, path_bytes);
}

static void translate(const struct perf_event_header *record, void *timeline)
{
	const Stamp *stamp = (const Stamp *)((const char *)record + record->size) - 1;
	Record header = { .size_bytes = sizeof(header),
			  .pid = stamp->pid,
			  .time_ns = stamp->time_ns };

	if (record->type == PERF_RECORD_MMAP2) {
		add_mmap(timeline, (const Mmap2 *)record, header);
	} else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		header.kind = RECORD_EXEC_BEGUN;
		timeline_add(timeline, header);
	} else if (record->type == PERF_RECORD_LOST) {
		header.kind = RECORD_GAP;
		timeline_add(timeline, header);
	}
}

void side_band_drain(SideBand *side_band, Timeline *timeline)
{
	for (guint i = 0; i < side_band->rings->len; i++)
		perf_ring_drain(g_ptr_array_index(side_band->rings, i), translate, timeline);
}
