#include "cli/export/names.h"

#include "base/text.h"

struct Names {
	GHashTable *numbers; /* Bytes to an allocated guint. */
	GPtrArray *texts;
};

Names *names_create(void)
{
	Names names = { g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
			g_ptr_array_new_with_free_func(g_free) };

	return g_memdup2(&names, sizeof(names));
}

void names_destroy(Names *names)
{
	g_hash_table_unref(names->numbers);
	g_ptr_array_unref(names->texts);
	g_free(names);
}

bool names_add(Names *names, const char *bytes, guint *number)
{
	const guint *known = g_hash_table_lookup(names->numbers, bytes);

	*number = known ? *known : names->texts->len;
	if (known)
		return false;
	g_hash_table_insert(names->numbers, g_strdup(bytes), g_memdup2(number, sizeof(*number)));
	g_ptr_array_add(names->texts, text_printable(bytes));
	return true;
}

guint names_count(const Names *names)
{
	return names->texts->len;
}

const char *names_text(const Names *names, guint number)
{
	return names->texts->pdata[number];
}
