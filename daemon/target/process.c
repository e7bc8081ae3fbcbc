#include "daemon/target/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/clock.h"

char *process_read(guint id, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/%s", id, name);
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

const char *process_field(const char *text, const char *key)
{
	g_autofree char *start = g_strconcat("\n", key, ":", NULL);
	const char *line = text ? strstr(text, start) : NULL;

	return line ? line + strlen(start) + strspn(line + strlen(start), " \t") : "";
}

GStrv process_read_environment(guint pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/environ", pid);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *variables = NULL;
	gsize size = 0;

	g_file_get_contents(path, &variables, &size, NULL);
	for (gsize at = 0; at < size; at += strlen(variables + at) + 1)
		g_strv_builder_add(builder, variables + at);
	return g_strv_builder_end(builder);
}

bool process_has_variable(guint pid, const char *variable)
{
	g_auto(GStrv) environment = process_read_environment(pid);

	return g_strv_contains((const char *const *)environment, variable);
}

guint process_from_pidfd(Fd pidfd)
{
	g_autofree char *name = g_strdup_printf("fdinfo/%d", pidfd);
	g_autofree char *info = process_read(getpid(), name);
	gint64 pid = g_ascii_strtoll(process_field(info, "Pid"), NULL, 10);

	return MAX(pid, 0);
}

/* The state and the parent follow the name, which may hold anything, a ')' too. */
static bool read_stat(guint id, const char *name, char *state, guint *parent_pid)
{
	g_autofree char *stat = process_read(id, name);
	const char *name_end = stat ? strrchr(stat, ')') : NULL;

	if (!name_end || strlen(name_end) < 5)
		return false;
	*state = name_end[2];
	*parent_pid = g_ascii_strtoull(name_end + 4, NULL, 10);
	return true;
}

/* The next entry that is a number, or 0. */
static guint next_id(GDir *folder)
{
	for (const char *name; folder && (name = g_dir_read_name(folder));)
		if (g_ascii_isdigit(*name))
			return g_ascii_strtoull(name, NULL, 10);
	return 0;
}

static GDir *open_tasks(guint pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);

	return g_dir_open(path, 0, NULL);
}

static guint next_live_thread(GDir *tasks)
{
	guint parent_pid;
	char state;

	for (guint tid; (tid = next_id(tasks));)
		if (read_stat(tid, "stat", &state, &parent_pid) && state != 'Z' && state != 'X')
			return tid;
	return 0;
}

guint process_live_thread(guint pid)
{
	g_autoptr(GDir) tasks = open_tasks(pid);

	return next_live_thread(tasks);
}

bool process_has_memory(guint pid)
{
	g_autofree char *status = process_read(process_live_thread(pid), "status");

	return *process_field(status, "VmSize") != '\0';
}

bool process_may_be_stuck(guint pid)
{
	g_autoptr(GDir) tasks = open_tasks(pid);
	guint parent_pid;
	char state;

	for (guint tid; (tid = next_id(tasks));) {
		/* That of the thread alone: /proc/TID/stat adds up every thread. */
		g_autofree char *name = g_strdup_printf("task/%u/stat", tid);

		if (read_stat(pid, name, &state, &parent_pid) && state == 'D')
			return true;
	}
	return false;
}

GArray *process_list_threads(guint pid)
{
	GArray *tids = g_array_new(FALSE, FALSE, sizeof(guint));
	g_autoptr(GDir) tasks = open_tasks(pid);

	for (guint tid; (tid = next_live_thread(tasks));)
		g_array_append_val(tids, tid);
	return tids;
}

GArray *process_list_parents(void)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(Parentage));
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	char state;

	for (Parentage one; (one.pid = next_id(proc));)
		if (read_stat(one.pid, "stat", &state, &one.parent_pid))
			g_array_append_val(all, one);
	return all;
}

/* A line is "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". */
static MmapRecord *parse_mapping(char *line, guint pid, bool only_code)
{
	MmapRecord fixed = { .header = { RECORD_MMAP, .pid = pid, .time_ns = clock_now_ns() } };
	char *at = line;

	fixed.process_addr = g_ascii_strtoull(at, &at, 16);
	fixed.size_bytes = g_ascii_strtoull(at + 1, &at, 16) - fixed.process_addr;
	if (only_code && at[3] != 'x')
		return NULL;
	fixed.file_offset = g_ascii_strtoull(at + 6, &at, 16);
	guint major = g_ascii_strtoull(at, &at, 16);
	guint minor = g_ascii_strtoull(at + 1, &at, 16);
	fixed.key = (FileKey){ makedev(major, minor), g_ascii_strtoull(at, &at, 10) };

	g_autoptr(GString) path = g_string_new(at + strspn(at, " "));
	g_string_replace(path, "\\012", "\n", 0);

	MmapRecord *record = g_malloc(sizeof(fixed) + path->len + 1);
	*record = fixed;
	memcpy(record->path, path->str, path->len + 1);
	return record;
}

static bool list_mappings(guint pid, bool only_code, RecordHandler *handler, void *context)
{
	guint tid = process_live_thread(pid);
	g_autofree char *maps = process_read(tid, "maps");
	char *rest = maps;

	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		g_autofree MmapRecord *record = parse_mapping(line, pid, only_code);

		if (record)
			handler(&record->header, context);
	}
	return maps || tid == 0;
}

void process_list_code(guint pid, RecordHandler *handler, void *context)
{
	list_mappings(pid, true, handler, context);
}

bool process_list_mappings(guint pid, RecordHandler *handler, void *context)
{
	return list_mappings(pid, false, handler, context);
}

Fd process_open_root(guint pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/root", process_live_thread(pid));

	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}
