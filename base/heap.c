#include "base/heap.h"

#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES (2 << 20)
/* The most that glibc will take from a heap rather than map by itself is 32 MiB. */
#define BULK_BYTES (30 << 20)

void heap_expect_bulk(void)
{
	mallopt(M_MMAP_THRESHOLD, BULK_BYTES + HUGE_PAGE_BYTES);
	mallopt(M_TRIM_THRESHOLD, 4 * BULK_BYTES);
	mallopt(M_TOP_PAD, HUGE_PAGE_BYTES);
	/* Small blocks that are kept apart are merged in the end, with cold caches. */
	mallopt(M_MXFAST, 0);

	/* Its pages are not touched, and later allocations are cut from them. */
	g_autofree char *bulk = g_try_malloc(BULK_BYTES);
	if (bulk)
		madvise(bulk + (0 - (uintptr_t)bulk) % HUGE_PAGE_BYTES,
			BULK_BYTES - HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}
