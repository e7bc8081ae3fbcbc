#include "cli/view/job/ranks.h"

#include "cli/json/parts.h"

static json_t *convert_groups(const View *view, const GArray *groups, bool of_ranks)
{
	json_t *list = json_array();

	for (guint i = 0; i < groups->len; i++) {
		const GroupView *group = &g_array_index(groups, GroupView, i);
		guint number = group->first->rank_number;
		json_t *object = json_object();

		json_put(object, "pid", json_from_nonzero(group->first->pid));
		json_put(object, "name", json_from_bytes(group->first->name));
		json_put(object, "host",
			 json_from_bytes(group->first->host ?: view->session->host));
		json_put(object, "rank", number ? json_integer(number - 1) : json_null());
		json_put(object, "samples", json_integer((json_int_t)group->self.samples));
		json_put(object, "self", json_from_share(view, group->self));
		if (of_ranks)
			json_put(object, "mpi", json_from_share(view, group->in_mpi));
		json_array_append_new(list, object);
	}
	return list;
}

void json_put_ranks(json_t *report, const View *view)
{
	g_autoptr(GArray) processes = groups_by_process(view);
	g_autoptr(GArray) ranks = groups_by_rank(view);
	g_autoptr(GHashTable) spreads = ranks_spread_loops(view);

	json_put(report, "processes", convert_groups(view, processes, false));
	json_put(report, "ranks", convert_groups(view, ranks, true));
	for (guint i = 0; i < view->loops->len; i++) {
		const RankSpread *spread = g_hash_table_lookup(spreads, view->loops->pdata[i]);

		json_put(json_array_get(json_object_get(report, "loops"), i), "ranks",
			 spread ? json_pack("{sf sf sf si}", "min_seconds", spread->least_seconds,
					    "mean_seconds", spread->mean_seconds, "max_seconds",
					    spread->most_seconds, "slowest", spread->slowest_rank)
				: json_null());
	}
}
