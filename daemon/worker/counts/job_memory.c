#include "daemon/worker/counts/job_memory.h"

#define PAGE_BYTES 4096
#define KEPT_PAGES 4096

typedef struct {
	guint64 number;
	bool is_loaded; /* Until it is, the page has only been seen once. */
} Page;

struct JobMemory {
	Fd file;
	bool is_gone;
	Page *pages; /* Both are NULL until they are needed. */
	guint8 *bytes;
};

JobMemory *job_memory_create(Fd memory)
{
	return g_memdup2(&(JobMemory){ .file = memory }, sizeof(JobMemory));
}

void job_memory_destroy(JobMemory *memory)
{
	job_memory_forget(memory);
	fd_clear(&memory->file);
	g_free(memory);
}

void job_memory_forget(JobMemory *memory)
{
	g_clear_pointer(&memory->pages, g_free);
	g_clear_pointer(&memory->bytes, g_free);
}

bool job_memory_is_gone(const JobMemory *memory)
{
	return memory->is_gone;
}

static bool read_bytes(JobMemory *memory, void *bytes, gsize size_bytes, guint64 process_addr)
{
	ssize_t got = pread(memory->file, bytes, size_bytes, (off_t)process_addr);

	memory->is_gone |= got == 0;
	return got == (ssize_t)size_bytes;
}

bool job_memory_read_afresh(JobMemory *memory, ProcessAddr address, guint size_bytes, guint64 *word)
{
	*word = 0;
	return read_bytes(memory, word, size_bytes, address.value);
}

/* A whole page costs twice as much as a word, so it evicts another only when it is seen again. */
bool job_memory_read(JobMemory *memory, ProcessAddr address, guint size_bytes, guint64 *word)
{
	guint64 number = address.value / PAGE_BYTES;
	gsize into_bytes = address.value % PAGE_BYTES;

	if (into_bytes + sizeof(*word) > PAGE_BYTES)
		return job_memory_read_afresh(memory, address, size_bytes, word);
	if (!memory->pages) {
		memory->pages = g_new0(Page, KEPT_PAGES);
		memory->bytes = g_malloc((gsize)KEPT_PAGES * PAGE_BYTES);
	}

	Page *page = &memory->pages[number % KEPT_PAGES];
	guint8 *bytes = memory->bytes + number % KEPT_PAGES * PAGE_BYTES;
	if (page->number != number || !page->is_loaded) {
		bool is_wanted = page->number == 0 || page->number == number;

		*page = (Page){ number, is_wanted && read_bytes(memory, bytes, PAGE_BYTES,
								number * PAGE_BYTES) };
		if (!page->is_loaded)
			return job_memory_read_afresh(memory, address, size_bytes, word);
	}
	memcpy(word, bytes + into_bytes, sizeof(*word));
	*word &= G_MAXUINT64 >> (64 - 8 * size_bytes);
	return true;
}
