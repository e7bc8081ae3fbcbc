#include "cli/view/diff/source_loops.h"

#include <stdlib.h>

#include "base/compare.h"

/* Past this many pairs in one function, only loops at the same place in the order are paired. */
#define MAX_PAIRS (1 << 22)

static void source_loop_destroy(void *pointer)
{
	g_ptr_array_unref(((SourceLoop *)pointer)->versions);
	g_free(pointer);
}

/* Without what a compiler adds to tell its clones apart, and without parameters, which an inlined
 * function's name may lack. */
static char *name_source_function(const LoopView *loop)
{
	const Function *code = loop->function->code;
	const Location *statement = function_location(code, loop->loop->statement);
	const char *inlined = statement ? function_string(code, statement->function) : NULL;
	const char *name = inlined ?: loop->function->name;

	return g_strndup(name,
			 strstr(name, "+0x") ? strlen(name) : 1 + strcspn(name + !!*name, "(.[ "));
}

static void add_version(GPtrArray *loops, const LoopView *loop)
{
	SourceLoop *own = NULL;

	for (guint i = loops->len; loop->line && !own && i-- > 0;)
		if (((SourceLoop *)loops->pdata[i])->line == loop->line)
			own = loops->pdata[i];
	if (!own) {
		own = g_memdup2(&(SourceLoop){ .line = loop->line, .versions = g_ptr_array_new() },
				sizeof(*own));
		g_ptr_array_add(loops, own);
	}
	if (loop->last_line > loop->line)
		own->span = MAX(own->span, loop->last_line - loop->line);
	g_ptr_array_add(own->versions, (void *)loop);
}

static int compare_lines(const void *left, const void *right)
{
	guint a = (*(SourceLoop *const *)left)->line;
	guint b = (*(SourceLoop *const *)right)->line;

	return COMPARE(a, b);
}

static void put_in_order(G_GNUC_UNUSED void *name, void *value, G_GNUC_UNUSED void *unused)
{
	GPtrArray *loops = value;
	g_autoptr(GPtrArray) around = g_ptr_array_new();

	g_ptr_array_sort(loops, compare_lines);
	for (guint i = 0; i < loops->len; i++) {
		SourceLoop *loop = loops->pdata[i];

		for (const SourceLoop *outer; around->len > 0;
		     g_ptr_array_set_size(around, (gint)around->len - 1))
			if (outer = around->pdata[around->len - 1],
			    outer->line + outer->span >= loop->line)
				break;
		loop->depth = loop->line ? around->len
					 : ((const LoopView *)loop->versions->pdata[0])->depth;
		g_ptr_array_add(around, loop);
	}
}

GHashTable *source_loops_find(const View *view)
{
	GHashTable *functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						      (GDestroyNotify)g_ptr_array_unref);

	for (guint i = 0; i < view->function_count; i++) {
		const FunctionView *function = &view->all_functions[i];

		for (guint j = 0; j < function->code->loops->len; j++) {
			g_autofree char *name = name_source_function(&function->loops[j]);
			GPtrArray *loops = g_hash_table_lookup(functions, name);

			if (!loops) {
				loops = g_ptr_array_new_with_free_func(source_loop_destroy);
				g_hash_table_insert(functions, g_steal_pointer(&name), loops);
			}
			add_version(loops, &function->loops[j]);
		}
	}
	g_hash_table_foreach(functions, put_in_order, NULL);
	return functions;
}

static bool has_time(const SourceLoop *loop)
{
	for (guint i = 0; i < loop->versions->len; i++)
		if (((const LoopView *)loop->versions->pdata[i])->self.samples > 0)
			return true;
	return false;
}

/* Lines move when code is added above them, so the same line counts for less than the same shape.
 */
static guint likeness(const SourceLoop *a, const SourceLoop *b)
{
	return 1 + 3 * (a->depth == b->depth) + 2 * (a->span == b->span) + (a->line == b->line) +
	       2 * (has_time(a) && has_time(b));
}

static void pair(SourceLoop *a, SourceLoop *b)
{
	a->counterpart = b;
	b->counterpart = a;
}

/* The pairs with the most likeness in all, as in the alignment of two sequences. */
static void align(const GPtrArray *before, const GPtrArray *after)
{
	gsize width = after->len + 1;
	g_autofree guint *best = g_new0(guint, (before->len + 1) * width);

	for (guint i = before->len; i-- > 0;) {
		for (guint j = after->len; j-- > 0;) {
			guint *here = &best[i * width + j];
			guint paired =
				here[width + 1] + likeness(before->pdata[i], after->pdata[j]);

			*here = MAX(paired, MAX(here[1], here[width]));
		}
	}
	for (guint i = 0, j = 0; i < before->len && j < after->len;) {
		const guint *here = &best[i * width + j];

		if (*here == here[width + 1] + likeness(before->pdata[i], after->pdata[j]))
			pair(before->pdata[i++], after->pdata[j++]);
		else if (*here == here[width])
			i++;
		else
			j++;
	}
}

static void match_function(void *name, void *value, void *others)
{
	const GPtrArray *before = value;
	const GPtrArray *after = g_hash_table_lookup(others, name);

	if (after && (guint64)before->len * after->len <= MAX_PAIRS)
		align(before, after);
	else
		for (guint i = 0; after && i < MIN(before->len, after->len); i++)
			pair(before->pdata[i], after->pdata[i]);
}

void source_loops_match(GHashTable *before, GHashTable *after)
{
	g_hash_table_foreach(before, match_function, after);
}
