#include "daemon/target/anonymous.h"

#include <elf.h>
#include <fcntl.h>

#include "base/clock.h"
#include "daemon/target/mapped_file.h"
#include "daemon/target/permission.h"
#include "daemon/target/process.h"

#define HUGE_PAGE_BYTES (2 << 20)
#define PROBE_BYTES 4096
#define PROBE_COUNT 16
#define START_TIME_FIELD 20 /* In /proc/PID/stat, counted from the one after the name. */

static Fd open_mapped(const MmapRecord *mapping)
{
	g_auto(Fd) handle = mapped_file_find_live(mapping);

	return mapped_file_open(handle);
}

static bool is_bare_memfd(const MmapRecord *mapping)
{
	g_auto(Fd) file = g_str_has_prefix(mapping->path, "/memfd:") ? open_mapped(mapping) : -1;
	char magic[SELFMAG];

	return file >= 0 && pread(file, magic, SELFMAG, 0) == SELFMAG &&
	       memcmp(magic, ELFMAG, SELFMAG) != 0;
}

bool anonymous_is(const MmapRecord *mapping)
{
	const char *path = mapping->path;

	if (mapping->key.inode == 0)
		return *path != '[' || g_str_has_prefix(path, "[anon") ||
		       g_str_equal(path, "[heap]");
	return g_str_equal(path, "/dev/zero") || g_str_equal(path, "/dev/zero (deleted)") ||
	       g_str_equal(path, "/anon_hugepage (deleted)") || g_str_has_prefix(path, "/SYSV") ||
	       is_bare_memfd(mapping);
}

static guint64 find_start_ns(const char *after_name)
{
	g_auto(GStrv) fields = g_strsplit(after_name, " ", START_TIME_FIELD + 2);
	struct timespec up;

	if (g_strv_length(fields) <= START_TIME_FIELD || clock_gettime(CLOCK_BOOTTIME, &up) != 0)
		return 0;
	guint64 ticks = g_ascii_strtoull(fields[START_TIME_FIELD], NULL, 10);
	guint64 age_ns = timespec_ns(up) - ticks * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));

	/* Files get their times from a coarser clock. */
	return (guint64)g_get_real_time() * 1000 - age_ns - NS_PER_SECOND;
}

bool anonymous_find_compiler(guint pid, Compiler *compiler)
{
	g_autofree char *status = process_read(pid, "status");
	g_autofree char *stat = process_read(pid, "stat");

	if (!status || !stat || !strrchr(stat, ')'))
		return false;
	char *at = (char *)process_field(status, "Uid");

	g_ascii_strtoull(at, &at, 10); /* The real one; the effective one follows. */
	*compiler = (Compiler){ pid, g_ascii_strtoull(at, NULL, 10),
				find_start_ns(strrchr(stat, ')')) };
	for (at = (char *)process_field(status, "NStgid"); g_ascii_isdigit(at[strspn(at, "\t ")]);)
		compiler->own_pid = g_ascii_strtoull(at, &at, 10);
	return true;
}

static Fd open_memory(guint pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/mem", process_live_thread(pid));

	return open(path, O_RDONLY | O_CLOEXEC);
}

static bool yama_guards_memory(void)
{
	g_autofree char *scope = NULL;

	return g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL) &&
	       *scope != '0';
}

Fd anonymous_open_memory(guint pid, const struct ucred *caller)
{
	if ((caller->uid != 0 && yama_guards_memory()) || !permission_check(caller, pid, NULL))
		return -1;
	g_auto(Fd) memory = open_memory(pid);

	/* It may have run another program meanwhile. */
	return permission_check(caller, pid, NULL) ? g_steal_fd(&memory) : -1;
}

typedef struct {
	const MmapRecord *copy;
	MmapRecord *below; /* The nearest mappings of files. */
	MmapRecord *above;
} Neighbours;

static void take_neighbour(Record *record, void *context)
{
	Neighbours *neighbours = context;
	const MmapRecord *mapping = (const MmapRecord *)record;
	bool is_below = mapping->process_addr < neighbours->copy->process_addr;
	MmapRecord **nearest = is_below ? &neighbours->below : &neighbours->above;

	if (mapping->key.inode == 0 || (!is_below && neighbours->above) || anonymous_is(mapping))
		return;
	g_free(*nearest);
	*nearest = g_memdup2(mapping, sizeof(*mapping) + strlen(mapping->path) + 1);
}

/* Compares pages spread over the copy, as far as the file goes. Padding alone proves nothing. */
static bool is_copy(const MmapRecord *copy, Fd memory, Fd file, guint64 file_offset)
{
	static const char zeros[PROBE_BYTES];
	char ours[PROBE_BYTES];
	char theirs[PROBE_BYTES];
	bool has_content = false;

	for (guint i = 0; i < PROBE_COUNT; i++) {
		guint64 into = copy->size_bytes / PROBE_COUNT * i;
		ssize_t count = pread(file, theirs, PROBE_BYTES, (off_t)(file_offset + into));

		if (count <= 0)
			break;
		if (pread(memory, ours, count, (off_t)(copy->process_addr + into)) != count ||
		    memcmp(ours, theirs, count) != 0)
			return false;
		has_content |= memcmp(ours, zeros, count) != 0;
	}
	return has_content;
}

/* Segments keep their distance in the file, or lie end to end there, perhaps sharing a page. */
static bool find_offset(const MmapRecord *copy, Fd memory, const MmapRecord *other,
			guint64 *file_offset)
{
	g_auto(Fd) file = other && mapped_file_is_local(other) ? open_mapped(other) : -1;

	if (file < 0)
		return false;
	bool is_below = other->process_addr < copy->process_addr;
	guint64 touching = other->file_offset + (is_below ? other->size_bytes : -copy->size_bytes);
	guint64 page_bytes = sysconf(_SC_PAGESIZE);
	guint64 offsets[] = { other->file_offset + (copy->process_addr - other->process_addr),
			      touching, is_below ? touching - page_bytes : touching + page_bytes };

	for (guint i = 0; i < G_N_ELEMENTS(offsets); i++) {
		*file_offset = offsets[i];
		if (is_copy(copy, memory, file, offsets[i]))
			return true;
	}
	return false;
}

MmapRecord *anonymous_find_original(const MmapRecord *mapping, guint64 *file_offset)
{
	/* A compiler maps small pieces far too often to look at each. */
	if (mapping->size_bytes < HUGE_PAGE_BYTES)
		return NULL;
	g_auto(Fd) memory = open_memory(mapping->header.pid);
	Neighbours neighbours = { .copy = mapping };

	process_list_mappings(mapping->header.pid, take_neighbour, &neighbours);
	g_autofree MmapRecord *below = neighbours.below;
	g_autofree MmapRecord *above = neighbours.above;

	if (find_offset(mapping, memory, below, file_offset))
		return g_steal_pointer(&below);
	return find_offset(mapping, memory, above, file_offset) ? g_steal_pointer(&above) : NULL;
}
