#include "store/callgrind.h"

/* What one thread ran between two dumps. */
typedef struct {
	char *text;
	guint pid;
	guint thread;
	guint part;
	bool is_in_fork;
	bool makes_threads;
} Dump;

static void dump_deinit(void *dump)
{
	g_free(((Dump *)dump)->text);
}

static guint read_field(const char *text, const char *key)
{
	const char *line = strstr(text, key);

	return line ? g_ascii_strtoull(line + strlen(key), NULL, 10) : 1;
}

static void read_counts(const Dump *dump, CallgrindHandler *handler, void *context)
{
	g_autofree char *text = g_strdup(dump->text);
	CallgrindCount count = { .pid = dump->pid, .thread = dump->thread };
	bool follows_call = false;
	char *rest = text;

	for (char *line; (line = strsep(&rest, "\n"));) {
		/* The line after "calls=" has the callee's cost, not the instruction's own. */
		if (g_ascii_isdigit(*line) && !follows_call) {
			char *end = NULL;

			count.address.value = g_ascii_strtoull(line, &end, 0);
			count.count = g_ascii_strtoull(end, NULL, 10);
			if (count.count > 0)
				handler(&count, context);
		} else if (g_str_has_prefix(line, "ob=")) {
			count.module = line[3] == '/' ? line + 3 : NULL;
		}
		follows_call = g_str_has_prefix(line, "calls=");
	}
}

/* The dump before a fork clears only the thread that forks, so a child is a process whose first
 * part is within fork. It writes out its parent's other threads, though they do not exist in it. */
static bool is_inherited(const GArray *dumps, const Dump *dump)
{
	bool inherited = false;

	for (guint i = 0; i < dumps->len; i++) {
		const Dump *other = &g_array_index(dumps, Dump, i);

		if (other->pid != dump->pid || other->thread == dump->thread)
			continue;
		if (other->makes_threads)
			return false;
		inherited |= other->part == 1 && other->is_in_fork;
	}
	return inherited;
}

bool callgrind_read(const GPtrArray *paths, CallgrindHandler *handler, void *context,
		    GError **error)
{
	g_autoptr(GArray) dumps = g_array_new(FALSE, FALSE, sizeof(Dump));

	g_array_set_clear_func(dumps, dump_deinit);
	for (guint i = 0; i < paths->len; i++) {
		Dump dump = { 0 };

		if (!g_file_get_contents(paths->pdata[i], &dump.text, NULL, error))
			return false;
		dump.pid = read_field(dump.text, "\npid:");
		dump.thread = read_field(dump.text, "\nthread:");
		dump.part = read_field(dump.text, "\npart:");
		dump.is_in_fork = strstr(dump.text, "\nfn=fork\n") != NULL;
		dump.makes_threads = strstr(dump.text, "\nfn=pthread_create") != NULL;
		if (*dump.text)
			g_array_append_val(dumps, dump);
		else
			dump_deinit(&dump);
	}
	for (guint i = 0; i < dumps->len; i++) {
		const Dump *dump = &g_array_index(dumps, Dump, i);

		if (!is_inherited(dumps, dump))
			read_counts(dump, handler, context);
	}
	return true;
}
