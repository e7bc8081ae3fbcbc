#include "cli/view/advice/advice_groups.h"

#include "analyze/origin.h"

static void clear_group(gpointer group)
{
	g_ptr_array_unref(((TipGroup *)group)->others);
}

/* What a Tip says, but for its place; NULL if it must stand alone. */
static char *key_of(const Tip *tip)
{
	if (!tip->loop || !tip->line)
		return NULL;
	g_autofree char *place = g_strdup_printf("%s:%u", origin_file_name(tip->file), tip->line);
	GString *key = g_string_new(tip->text);

	g_string_replace(key, place, "", 1);
	g_string_append(key, tip_basis_name(tip) ?: "");
	return g_string_free(key, FALSE);
}

GArray *tips_group(const GArray *tips)
{
	g_autoptr(GHashTable) numbers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GArray *groups = g_array_new(FALSE, FALSE, sizeof(TipGroup));

	g_array_set_clear_func(groups, clear_group);
	for (guint i = 0; i < tips->len; i++) {
		Tip *tip = &g_array_index(tips, Tip, i);
		g_autofree char *key = key_of(tip);
		guint number = key ? GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key)) : 0;

		if (number) {
			TipGroup *known = &g_array_index(groups, TipGroup, number - 1);

			g_ptr_array_add(known->others, tip);
			known->saved_share += tip->saved_share;
			continue;
		}
		TipGroup group = { tip, g_ptr_array_new(), tip->saved_share };

		g_array_append_val(groups, group);
		if (key)
			g_hash_table_insert(numbers, g_steal_pointer(&key),
					    GUINT_TO_POINTER(groups->len));
	}
	return groups;
}

double tip_group_job_gain(const TipGroup *group)
{
	return tip_job_gain(&(Tip){ .saved_share = group->saved_share });
}
