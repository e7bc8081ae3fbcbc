#include "analyze/versions/versions.h"

/* How many blocks are searched for a way from one version to another. */
#define MAX_BLOCKS_SEARCHED 4096

/* Columns differ between versions: a tail may keep only the condition's. */
static bool is_same_statement(const Location *a, const Location *b)
{
	return a && b && a->line && a->line == b->line && a->file == b->file &&
	       a->caller == b->caller;
}

guint versions_find(const Function *function, guint loop, guint *loops)
{
	const Loop *wanted = function_loop(function, loop);
	const Location *statement = function_location(function, wanted->statement);
	guint count = 0;

	loops[0] = loop;
	if (!statement)
		return 1;
	/* In preorder, the parent's nest ends at the first loop whose own parent precedes it. */
	for (guint i = wanted->parent + 1;
	     i < function->loops->len && function_loop(function, i)->parent >= wanted->parent;
	     i++) {
		const Loop *other = function_loop(function, i);

		if (i != loop &&
		    (other->parent != wanted->parent ||
		     !is_same_statement(statement, function_location(function, other->statement))))
			continue;
		if (count == VERSIONS_MAX && i > loop)
			break;
		count %= VERSIONS_MAX;
		loops[count++] = i;
	}
	return count;
}

/* Whether one loop can run after another within one iteration of their parent. */
static bool leads_to(const Function *function, guint first, guint second)
{
	gint parent = function_loop(function, first)->parent;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(guint32));

	if (parent != NO_INDEX)
		g_hash_table_add(seen, GUINT_TO_POINTER(function_loop(function, parent)->header));
	g_array_append_val(queue, function_loop(function, first)->header);
	for (guint i = 0; i < MIN(queue->len, MAX_BLOCKS_SEARCHED); i++) {
		const Block *block = function_block(function, g_array_index(queue, guint32, i));

		if (block->loop == (gint)second)
			return true;
		if (parent != NO_INDEX && !function_loop_contains(function, parent, block->loop))
			continue;
		for (guint j = 0; j < block->successor_count; j++) {
			guint32 next = function_successor(function, block, j);

			if (g_hash_table_add(seen, GUINT_TO_POINTER(next)))
				g_array_append_val(queue, next);
		}
	}
	return false;
}

VersionRole versions_find_role(const Function *function, guint main_loop, guint other)
{
	if (leads_to(function, main_loop, other))
		return VERSION_TAIL;
	return leads_to(function, other, main_loop) ? VERSION_PEEL : VERSION_ALTERNATIVE;
}

const char *version_role_name(VersionRole role)
{
	static const char *const names[] = { "only", "main", "peel", "tail", "alternative" };

	return names[role];
}
