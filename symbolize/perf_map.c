#include "symbolize/perf_map.h"

#include <string.h>
#include <unistd.h>

#define MAX_FILE_BYTES (256 << 20)
#define MAX_SYMBOLS 1000000
#define CHUNK_BYTES (64 << 10) /* A longer line is skipped. */
#define TAIL_BYTES 256
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct PerfMap {
	GTree *symbols; /* They do not overlap. */
	PerfSymbolHandler *on_replaced;
	void *context;
	gsize read_bytes;
	gsize unfinished_bytes; /* After those. */
	PerfSymbol *unfinished;
	bool is_in_long_line;
	bool is_cut;
	/* The last bytes that were read, which tell whether the file is still the same. */
	char tail[TAIL_BYTES];
	gsize tail_bytes;
};

static int compare_starts(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
	return elf_vaddr_compare(left, right);
}

static void symbol_destroy(void *pointer)
{
	g_ref_string_release((char *)((PerfSymbol *)pointer)->name);
	g_free(pointer);
}

PerfMap *perf_map_create(PerfSymbolHandler *on_replaced, void *context)
{
	PerfMap *map = g_new0(PerfMap, 1);

	map->symbols = g_tree_new_full(compare_starts, NULL, symbol_destroy, NULL);
	map->on_replaced = on_replaced;
	map->context = context;
	return map;
}

void perf_map_destroy(PerfMap *map)
{
	g_tree_unref(map->symbols);
	g_free(map);
}

static guint64 end_of(ElfRange range)
{
	return range.start.value + range.size_bytes;
}

/* The last symbol that starts at or before an address, or NULL. */
static PerfSymbol *find_before(const PerfMap *map, ElfVaddr address)
{
	GTreeNode *after = g_tree_upper_bound(map->symbols, &address);
	GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(map->symbols);

	return node ? g_tree_node_key(node) : NULL;
}

const PerfSymbol *perf_map_find(const PerfMap *map, ElfVaddr address)
{
	const PerfSymbol *symbol = find_before(map, address);

	return symbol && elf_range_contains(symbol->range, address) ? symbol : NULL;
}

static void insert(PerfMap *map, guint64 start, guint64 end, const char *counted_name)
{
	if (start >= end)
		return;
	PerfSymbol symbol = { { { start }, end - start },
			      g_ref_string_acquire((char *)counted_name),
			      false };

	g_tree_insert(map->symbols, g_memdup2(&symbol, sizeof(symbol)), NULL);
}

static void clear_range(PerfMap *map, ElfRange range)
{
	ElfVaddr last = { end_of(range) - 1 };

	for (PerfSymbol *old;
	     (old = find_before(map, last)) && end_of(old->range) > range.start.value;) {
		map->on_replaced(old, map->context);
		g_tree_steal(map->symbols, old);
		insert(map, old->range.start.value, range.start.value, old->name);
		insert(map, end_of(range), end_of(old->range), old->name);
		symbol_destroy(old);
	}
}

static void add_symbol(PerfMap *map, ElfRange range, const char *name)
{
	const PerfSymbol *known = perf_map_find(map, range.start);

	if (known && known->range.start.value == range.start.value &&
	    known->range.size_bytes == range.size_bytes && g_str_equal(known->name, name))
		return;
	clear_range(map, range);
	if (g_tree_nnodes(map->symbols) >= MAX_SYMBOLS) {
		map->is_cut = true;
		return;
	}
	g_autoptr(GRefString) counted = g_ref_string_new(name);

	insert(map, range.start.value, end_of(range), counted);
}

static bool read_number(char **at, guint64 *value)
{
	*at += strspn(*at, " \t");
	if (!g_ascii_isxdigit(**at))
		return false;
	*value = g_ascii_strtoull(*at, at, 16);
	return **at == ' ' || **at == '\t';
}

/* Returns the name, or NULL for a line that is no entry. */
static const char *parse_line(char *at, ElfRange *range)
{
	if (g_str_has_prefix(at, BYTE_ORDER_MARK))
		at += strlen(BYTE_ORDER_MARK);
	bool is_entry = read_number(&at, &range->start.value) &&
			read_number(&at, &range->size_bytes) &&
			end_of(*range) > range->start.value && *g_strstrip(at);

	return is_entry ? at : NULL;
}

static void read_line(PerfMap *map, char *line)
{
	ElfRange range;
	const char *name = parse_line(line, &range);

	if (name)
		add_symbol(map, range, name);
}

static bool is_named(const PerfMap *map, ElfRange range)
{
	const PerfSymbol *before = find_before(map, (ElfVaddr){ end_of(range) - 1 });

	return before && end_of(before->range) > range.start.value;
}

/* Returns whether it gave a symbol. */
static bool read_unfinished_line(PerfMap *map, char *line, gsize size_bytes)
{
	ElfRange range;

	line[size_bytes] = '\0';
	map->unfinished_bytes = size_bytes;

	const char *name = map->is_in_long_line ? NULL : parse_line(line, &range);
	if (!name || is_named(map, range))
		return false;
	add_symbol(map, range, name);
	map->unfinished = (PerfSymbol *)perf_map_find(map, range.start);
	if (map->unfinished)
		map->unfinished->is_unfinished = true;
	return map->unfinished != NULL;
}

static void withdraw_unfinished_line(PerfMap *map)
{
	if (map->unfinished)
		clear_range(map, map->unfinished->range);
	map->unfinished = NULL;
	map->unfinished_bytes = 0;
}

/* Returns how many of the bytes it is done with. */
static gsize read_lines(PerfMap *map, char *chunk, gsize size_bytes)
{
	const char *last = memrchr(chunk, '\n', size_bytes);

	if (!last && size_bytes < CHUNK_BYTES)
		return 0;
	gsize done_bytes = last ? (gsize)(last + 1 - chunk) : size_bytes;

	map->tail_bytes = MIN(done_bytes, TAIL_BYTES);
	memcpy(map->tail, chunk + done_bytes - map->tail_bytes, map->tail_bytes);
	for (char *at = chunk, *end; (end = memchr(at, '\n', chunk + done_bytes - at));
	     at = end + 1) {
		*end = '\0';
		if (!map->is_in_long_line)
			read_line(map, at);
		map->is_in_long_line = false;
	}
	map->is_in_long_line = !last;
	return done_bytes;
}

/* A line may end in CR too. The text has room for a NUL after it. */
static ssize_t read_text(int fd, char *text, gsize size_bytes, gsize offset)
{
	ssize_t count = pread(fd, text, size_bytes, (off_t)offset);

	text[MAX(count, 0)] = '\0';
	g_strdelimit(text, "\r", '\n');
	return count;
}

static bool is_continued(const PerfMap *map, int fd)
{
	char tail[TAIL_BYTES + 1];

	return read_text(fd, tail, map->tail_bytes, map->read_bytes - map->tail_bytes) ==
		       (ssize_t)map->tail_bytes &&
	       memcmp(tail, map->tail, map->tail_bytes) == 0;
}

bool perf_map_update(PerfMap *map, int fd)
{
	g_autofree char *chunk = g_malloc(CHUNK_BYTES + 1);
	bool has_news = false;

	if (!is_continued(map, fd)) {
		map->read_bytes = map->tail_bytes = 0;
		map->is_in_long_line = false;
		withdraw_unfinished_line(map);
	}
	while (map->read_bytes < MAX_FILE_BYTES) {
		ssize_t count = read_text(fd, chunk, CHUNK_BYTES, map->read_bytes);

		if (count <= 0 ||
		    ((gsize)count == map->unfinished_bytes && !memchr(chunk, '\n', count)))
			return has_news;
		withdraw_unfinished_line(map);

		gsize done_bytes = read_lines(map, chunk, count);
		if (done_bytes == 0)
			return read_unfinished_line(map, chunk, count) || has_news;
		map->read_bytes += done_bytes;
		has_news = true;
	}
	map->is_cut = true;
	return has_news;
}

bool perf_map_is_cut(const PerfMap *map)
{
	return map->is_cut;
}
