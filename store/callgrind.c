#include "store/callgrind.h"

#include "base/error.h"

static guint number_after(const char *line, const char *key)
{
	return g_ascii_strtoull(line + strlen(key), NULL, 10);
}

bool callgrind_read(const char *path, CallgrindHandler *handler, void *context, GError **error)
{
	g_autofree char *text = NULL;
	CallgrindCount count = { .thread = 1 };
	bool follows_call = false;

	if (!g_file_get_contents(path, &text, NULL, error))
		return false;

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
		} else if (g_str_has_prefix(line, "pid:")) {
			count.pid = number_after(line, "pid:");
		} else if (g_str_has_prefix(line, "thread:")) {
			count.thread = number_after(line, "thread:");
		} else if (g_str_has_prefix(line, "positions:") &&
			   !g_str_equal(line, "positions: instr")) {
			return error_set(error, "%s has no counts by instruction", path);
		}
		follows_call = g_str_has_prefix(line, "calls=");
	}
	return true;
}
