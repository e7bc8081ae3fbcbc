#include "cli/view/samples/ipc.h"

#include "analyze/placement.h"

#define NEGLIGIBLE_STARVATION 0.01

bool ipc_counts_row(const View *view, const SampleRow *sample)
{
	const SessionRow *session = view->session;

	return sample->event == EVENT_INSTRUCTIONS &&
	       session->starved_seconds <= NEGLIGIBLE_STARVATION * session->elapsed_seconds;
}

static char *name_line(const char *file, guint line)
{
	return g_strdup_printf("%u:%s", file ? line : 0, file ?: "");
}

typedef struct {
	GHashTable *blocks; /* BlockView, by Block. */
	GHashTable *lines;  /* LineView, by name. */
} Index;

static Index create_index(const View *view)
{
	Index index = { g_hash_table_new(NULL, NULL),
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };

	for (guint i = 0; i < view->blocks->len; i++) {
		BlockView *block = view->blocks->pdata[i];

		g_hash_table_insert(index.blocks, (void *)block->block, block);
	}
	for (guint i = 0; i < view->lines->len; i++) {
		LineView *line = view->lines->pdata[i];

		g_hash_table_insert(index.lines, name_line(line->file, line->line), line);
	}
	return index;
}

static void charge(const View *view, const Index *index, const SiteRow *site, Tally tally)
{
	FunctionView *function = view_function_at(view, site);
	const Function *code = function->code;
	const Location *location = placement_find(code, site->address);
	g_autofree char *name =
		location ? name_line(function_string(code, location->file), location->line)
			 : name_line(NULL, 0);
	LineView *line = g_hash_table_lookup(index->lines, name);
	gint number = function_find_block(code, site->address);

	tally_add(&function->instructions, tally);
	if (line)
		tally_add(&line->instructions, tally);
	if (number == NO_INDEX)
		return;

	const Block *block = function_block(code, (guint)number);
	BlockView *timed = g_hash_table_lookup(index->blocks, block);
	if (timed)
		tally_add(&timed->instructions, tally);
	if (block->loop != NO_INDEX)
		tally_add(&function->loops[block->loop].instructions, tally);
}

void ipc_charge_instructions(View *view)
{
	const Profile *profile = view->profile;
	g_autofree Tally *sites = g_new0(Tally, profile->sites->len);
	bool any = false;

	for (guint i = 0; i < profile->samples->len; i++) {
		const SampleRow *sample = &g_array_index(profile->samples, SampleRow, i);

		if (ipc_counts_row(view, sample) &&
		    view_filter_keeps_sample(view->filter, profile, sample)) {
			tally_add(&sites[sample->site], (Tally){ sample->count, sample->weight });
			any = true;
		}
	}
	if (!any)
		return;

	Index index = create_index(view);
	for (guint i = 0; i < profile->sites->len; i++)
		if (sites[i].samples)
			charge(view, &index, &g_array_index(profile->sites, SiteRow, i), sites[i]);
	g_hash_table_unref(index.blocks);
	g_hash_table_unref(index.lines);
}
