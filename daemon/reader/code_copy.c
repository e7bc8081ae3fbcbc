#include "daemon/reader/code_copy.h"

#define PAGE_BYTES 4096
/* On each side: where a function begins and ends is not known yet. */
#define PAGES_AROUND 8
#define MAX_PAGES ((64 << 20) / PAGE_BYTES)

struct CodeCopy {
	GHashTable *pages; /* By number. */
};

CodeCopy *code_copy_create(void)
{
	CodeCopy *copy = g_new0(CodeCopy, 1);

	copy->pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return copy;
}

void code_copy_destroy(CodeCopy *copy)
{
	g_hash_table_unref(copy->pages);
	g_free(copy);
}

static void take_page(CodeCopy *copy, Fd memory, guint64 number)
{
	void *key = GSIZE_TO_POINTER(number);

	if (g_hash_table_size(copy->pages) >= MAX_PAGES && !g_hash_table_contains(copy->pages, key))
		return;

	g_autofree guint8 *page = g_malloc(PAGE_BYTES);
	if (pread(memory, page, PAGE_BYTES, (off_t)(number * PAGE_BYTES)) == PAGE_BYTES)
		g_hash_table_insert(copy->pages, key, g_steal_pointer(&page));
}

void code_copy_take(CodeCopy *copy, Fd memory, const guint64 *addresses, gsize count)
{
	g_autoptr(GHashTable) fresh = g_hash_table_new(NULL, NULL);

	for (gsize i = 0; i < count; i++) {
		guint64 own = addresses[i] / PAGE_BYTES;

		for (guint64 page = own - MIN(own, PAGES_AROUND); page <= own + PAGES_AROUND;
		     page++)
			if (g_hash_table_add(fresh, GSIZE_TO_POINTER(page)))
				take_page(copy, memory, page);
	}
}

bool code_copy_read(const CodeCopy *copy, ElfRange range, guint8 *bytes)
{
	for (guint64 done = 0; done < range.size_bytes;) {
		guint64 at = range.start.value + done;
		guint64 count = MIN(PAGE_BYTES - at % PAGE_BYTES, range.size_bytes - done);
		const guint8 *page =
			g_hash_table_lookup(copy->pages, GSIZE_TO_POINTER(at / PAGE_BYTES));

		if (!page)
			return false;
		memcpy(bytes + done, page + at % PAGE_BYTES, count);
		done += count;
	}
	return true;
}
