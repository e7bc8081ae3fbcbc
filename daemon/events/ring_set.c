#include "daemon/events/ring_set.h"

#include <glib-unix.h>
#include <sys/ioctl.h>

#include "base/error.h"
#include "daemon/events/perf_event.h"
#include "daemon/events/perf_record.h"

typedef struct {
	PerfRing *ring;
	Fd event; /* The ring's. */
	guint watch;
	guint64 enabled_ns;
} CpuRing;

struct RingSet {
	RingSetOptions options;
	GArray *rings;
};

static gboolean on_readable(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition,
			    void *context)
{
	const RingSet *set = context;

	set->options.on_filling(set->options.context);
	return G_SOURCE_CONTINUE;
}

static bool add_cpu(RingSet *set, int cpu, GError **error)
{
	/* Waking at each record would tax every exec on the machine. */
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_kernel = true,
		.watermark = true,
		.wakeup_watermark = set->options.size_bytes / 4,
	};
	CpuRing own = { 0 };

	perf_record_ask_for_stamps(&attr);
	if (set->options.all_mappings)
		perf_record_ask_for_mappings(&attr);
	own.event = perf_event_open(&attr, set->options.all_mappings ? -1 : 0, cpu, error);
	if (own.event < 0 ||
	    !(own.ring = perf_ring_create(own.event, set->options.size_bytes, error))) {
		g_prefix_error(error, "cannot start sampling on CPU %d: ", cpu);
		return false;
	}
	own.watch = g_unix_fd_add(own.event, G_IO_IN, on_readable, set);
	g_array_append_val(set->rings, own);
	return true;
}

static void cpu_ring_deinit(void *pointer)
{
	CpuRing *own = pointer;

	g_source_remove(own->watch);
	perf_ring_destroy(own->ring);
}

RingSet *ring_set_create(const GArray *cpus, RingSetOptions options, GError **error)
{
	RingSet *set = g_new0(RingSet, 1);

	set->options = options;
	set->rings = g_array_new(FALSE, FALSE, sizeof(CpuRing));
	g_array_set_clear_func(set->rings, cpu_ring_deinit);
	for (guint i = 0; i < cpus->len; i++) {
		if (!add_cpu(set, g_array_index(cpus, int, i), error)) {
			ring_set_destroy(set);
			return NULL;
		}
	}
	return set;
}

void ring_set_destroy(RingSet *set)
{
	g_array_unref(set->rings);
	g_free(set);
}

bool ring_set_receive(RingSet *set, guint index, Fd event, GError **error)
{
	return ioctl(event, PERF_EVENT_IOC_SET_OUTPUT,
		     g_array_index(set->rings, CpuRing, index).event) == 0 ||
	       error_set_errno(error, "cannot give an event its ring");
}

bool ring_set_has_lost_a_cpu(RingSet *set)
{
	for (guint i = 0; i < set->rings->len; i++) {
		CpuRing *own = &g_array_index(set->rings, CpuRing, i);
		PerfReading now;

		if (!perf_event_read(own->event, &now) || now.enabled_ns == own->enabled_ns)
			return true;
		own->enabled_ns = now.enabled_ns;
	}
	return false;
}

bool ring_set_drain(RingSet *set, PerfRecordHandler *handler, void *context)
{
	bool was_full = false;

	for (guint i = 0; i < set->rings->len; i++)
		was_full |= perf_ring_drain(g_array_index(set->rings, CpuRing, i).ring, handler,
					    context);
	return was_full;
}
