/* Folded stacks, for flame graphs: `main;loop main.c:88;solve 120`, with a count of samples. */
#include <inttypes.h>

#include "base/text.h"
#include "cli/export/export.h"
#include "cli/view/stacks/tree.h"

/* A `;` would end the frame, and a last word of digits would be taken for a count. */
static void append_frame(GString *path, const StackNode *node)
{
	g_autofree char *title = stack_step_title(&node->step);
	g_autofree char *text = text_printable(*title ? title : "[unknown]");

	for (const char *next = text; *next; next++) {
		if (*next == ';' ||
		    (*next == ' ' && next[1 + strspn(next + 1, "0123456789.")] == '\0'))
			g_string_append_printf(path, "\\x%02x", *next);
		else
			g_string_append_c(path, *next);
	}
}

static gint compare_paths(gconstpointer a, gconstpointer b, gpointer data G_GNUC_UNUSED)
{
	return strcmp(a, b);
}

/* Two versions of one source loop have the same title, and so make one line. */
static GTree *sum_by_path(const StackTree *tree)
{
	GTree *counts = g_tree_new_full(compare_paths, NULL, g_free, g_free);
	g_autofree gsize *ends = g_new0(gsize, tree->nodes->len);
	g_autoptr(GString) path = g_string_new(NULL);

	for (const StackNode *node = tree->root->first_child; node; node = stack_node_next(node)) {
		g_string_truncate(path, ends[node->parent->id]);
		g_string_append(path, path->len ? ";" : "");
		append_frame(path, node);
		ends[node->id] = path->len;
		if (node->self.samples == 0)
			continue;
		Tally *count = g_tree_lookup(counts, path->str);

		if (!count) {
			count = g_new0(Tally, 1);
			g_tree_insert(counts, g_strdup(path->str), count);
		}
		tally_add(count, node->self);
	}
	return counts;
}

static gboolean append_line(gpointer path, gpointer count, gpointer out)
{
	g_string_append(out, path);
	g_string_append_printf(out, " %" PRIu64 "\n", ((const Tally *)count)->samples);
	return FALSE;
}

bool export_folded(const ExportRequest *request, GString *out, GError **error G_GNUC_UNUSED)
{
	g_autoptr(StackTree) tree = stack_tree_create(request->view, false);
	g_autoptr(GTree) counts = sum_by_path(tree);

	g_tree_foreach(counts, append_line, out);
	return true;
}
