#include "cli/view/job/ranks.h"

#include "base/ids.h"
#include "cli/view/job/category.h"

/* Fills in each thread's group, or -1. */
static GArray *group_threads(const View *view, bool by_rank, gint *group_of)
{
	GArray *groups = g_array_new(FALSE, TRUE, sizeof(GroupView));
	g_autoptr(Ids) ids = ids_create();

	for (guint i = 0; i < view->threads->len; i++) {
		const ThreadView *thread = view->threads->pdata[i];
		const ThreadRow *row = thread->row;
		guint id = 0;

		group_of[thread - view->all_threads] = -1;
		if (by_rank && row->rank_number == 0)
			continue;
		if (ids_add(ids, by_rank ? row->rank_number : row->pid,
			    by_rank || !row->host ? 0 : g_str_hash(row->host), &id))
			g_array_append_vals(groups, &(GroupView){ .first = row }, 1);
		g_array_index(groups, GroupView, id).thread_count++;
		tally_add(&g_array_index(groups, GroupView, id).self, thread->self);
		group_of[thread - view->all_threads] = (gint)id;
	}
	return groups;
}

/* Whether each function is MPI's, and after those, whether each frame is within it. */
static bool *find_mpi(const View *view)
{
	const Profile *profile = view->profile;
	bool *of_functions = g_new0(bool, view->function_count + profile->frames->len + 1);
	bool *of_frames = of_functions + view->function_count;

	for (guint i = 0; i < view->function_count; i++)
		of_functions[i] = category_of(&view->all_functions[i]) == CATEGORY_MPI;
	for (guint i = 0; i < profile->frames->len; i++) {
		const FrameRow *frame = &g_array_index(profile->frames, FrameRow, i);

		of_frames[i + 1] = of_frames[frame->caller];
		if (frame->kind == FRAME_CALL)
			of_frames[i + 1] |=
				of_functions[view_function_at(view, &g_array_index(profile->sites,
										   SiteRow,
										   frame->site)) -
					     view->all_functions];
	}
	return of_functions;
}

bool *ranks_find_mpi_samples(const View *view)
{
	g_autofree bool *in_mpi = find_mpi(view);
	bool *of_samples = g_new(bool, view->samples->len + 1);

	for (guint i = 0; i < view->samples->len; i++) {
		const SampleView *sample = &g_array_index(view->samples, SampleView, i);

		of_samples[i] = in_mpi[sample->function - view->all_functions] ||
				in_mpi[view->function_count + sample->caller];
	}
	return of_samples;
}

static Tally work_of(const GroupView *group)
{
	return (Tally){ .weight = group->self.weight - group->in_mpi.weight };
}

static int compare_work(const void *left, const void *right)
{
	return tally_compare(work_of(left), work_of(right));
}

GArray *groups_by_process(const View *view)
{
	g_autofree gint *group_of = g_new(gint, view->profile->threads->len);
	GArray *groups = group_threads(view, false, group_of);

	g_array_sort(groups, compare_work);
	return groups;
}

GArray *groups_by_rank(const View *view)
{
	g_autofree gint *group_of = g_new(gint, view->profile->threads->len);
	GArray *groups = group_threads(view, true, group_of);
	g_autofree bool *in_mpi = groups->len > 0 ? ranks_find_mpi_samples(view) : NULL;

	for (guint i = 0; in_mpi && i < view->samples->len; i++) {
		const SampleView *sample = &g_array_index(view->samples, SampleView, i);

		if (group_of[sample->thread] >= 0 && in_mpi[i])
			tally_add(
				&g_array_index(groups, GroupView, group_of[sample->thread]).in_mpi,
				sample->self);
	}
	g_array_sort(groups, compare_work);
	return groups;
}

typedef struct {
	const LoopView *loop;
	guint rank;
	Tally self;
} Part;

static GArray *sum_parts(const View *view)
{
	GArray *parts = g_array_new(FALSE, FALSE, sizeof(Part));
	g_autoptr(Ids) ids = ids_create();

	for (guint i = 0; i < view->samples->len; i++) {
		const SampleView *sample = &g_array_index(view->samples, SampleView, i);
		guint number = view->all_threads[sample->thread].row->rank_number;
		const Function *code = sample->function->code;
		gint block = number ? function_find_block(code, sample->address) : NO_INDEX;
		const LoopView *loop = block == NO_INDEX
					       ? NULL
					       : function_view_loop_of(sample->function,
								       function_block(code, block));
		guint id = 0;

		if (!loop)
			continue;
		if (ids_add(ids, GPOINTER_TO_SIZE(loop), number, &id))
			g_array_append_vals(parts, &(Part){ .loop = loop, .rank = number - 1 }, 1);
		tally_add(&g_array_index(parts, Part, id).self, sample->self);
	}
	return parts;
}

typedef struct {
	RankSpread spread;
	guint rank_count;
	double least_seen_seconds;
} Spreading;

GHashTable *ranks_spread_loops(const View *view)
{
	GHashTable *spreads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autofree gint *group_of = g_new(gint, view->profile->threads->len);
	g_autoptr(GArray) ranks = group_threads(view, true, group_of);
	g_autoptr(GArray) parts = ranks->len > 1 ? sum_parts(view) : NULL;

	for (guint i = 0; parts && i < parts->len; i++) {
		const Part *part = &g_array_index(parts, Part, i);
		Spreading *own = g_hash_table_lookup(spreads, part->loop);
		double seconds = view_seconds(view, part->self);

		if (!own) {
			own = g_memdup2(&(Spreading){ .least_seen_seconds = seconds },
					sizeof(*own));
			g_hash_table_insert(spreads, (void *)part->loop, own);
		}
		own->least_seen_seconds = MIN(own->least_seen_seconds, seconds);
		if (++own->rank_count == ranks->len)
			own->spread.least_seconds = own->least_seen_seconds;
		own->spread.mean_seconds += seconds / ranks->len;
		if (seconds > own->spread.most_seconds) {
			own->spread.most_seconds = seconds;
			own->spread.slowest_rank = part->rank;
		}
	}
	return spreads;
}
