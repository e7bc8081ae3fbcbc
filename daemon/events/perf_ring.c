#include "daemon/events/perf_ring.h"

#include <sys/mman.h>

#include "base/error.h"

#define LONGEST_MAPPING_RECORD_BYTES (4096 + 128)

struct PerfRing {
	Fd event;
	struct perf_event_mmap_page *control;
	gsize mapped_bytes;
};

PerfRing *perf_ring_create(Fd event, gsize size_bytes, GError **error)
{
	gsize page_bytes = sysconf(_SC_PAGESIZE);

	for (size_bytes = MAX(size_bytes, page_bytes); size_bytes >= page_bytes; size_bytes /= 2) {
		gsize mapped_bytes = page_bytes + size_bytes;
		void *memory =
			mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);

		if (memory != MAP_FAILED)
			return g_memdup2(&(PerfRing){ event, memory, mapped_bytes },
					 sizeof(PerfRing));
	}
	error_set(error, "cannot map a perf event's ring: %s; raise `ulimit -l`",
		  g_strerror(errno));
	close(event);
	return NULL;
}

void perf_ring_destroy(PerfRing *ring)
{
	munmap(ring->control, ring->mapped_bytes);
	close(ring->event);
	g_free(ring);
}

gsize perf_ring_size_bytes(const PerfRing *ring)
{
	return ring->control->data_size;
}

bool perf_ring_drain(PerfRing *ring, PerfRecordHandler *handler, void *context)
{
	const char *data = (const char *)ring->control + ring->control->data_offset;
	guint64 size_bytes = ring->control->data_size;
	guint64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	guint64 first = ring->control->data_tail;
	bool was_full = size_bytes - (head - first) < LONGEST_MAPPING_RECORD_BYTES;

	for (guint64 tail = first; tail < head;) {
		const struct perf_event_header *record = (const void *)(data + tail % size_bytes);
		guint64 to_end = size_bytes - tail % size_bytes;
		g_autofree char *joined = NULL;

		if (record->size > to_end) {
			joined = g_malloc(record->size);
			memcpy(joined, record, to_end);
			memcpy(joined + to_end, data, record->size - to_end);
		}
		handler(joined ? (const void *)joined : record, context);
		tail += record->size;
	}
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
	return was_full && head != first;
}
