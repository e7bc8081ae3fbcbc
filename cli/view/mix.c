#include "cli/view/mix.h"

#include <math.h>

#include "base/compare.h"
#include "base/ids.h"
#include "cli/view/counts.h"

/* Keeps every sum within 63 bits, whatever a damaged profile says. */
#define MAX_EXECUTIONS 1e15

static void function_mix_deinit(void *pointer)
{
	mix_destroy(((FunctionMix *)pointer)->mix);
}

static MixTables tables_init(const ThreadView *thread)
{
	MixTables tables = { thread, g_array_new(FALSE, FALSE, sizeof(CountedBlock)),
			     g_array_new(FALSE, FALSE, sizeof(FunctionMix)), mix_create() };

	g_array_set_clear_func(tables.functions, function_mix_deinit);
	return tables;
}

static void tables_deinit(void *pointer)
{
	MixTables *tables = pointer;

	g_array_unref(tables->blocks);
	g_array_unref(tables->functions);
	mix_destroy(tables->mix);
}

static void add_block(Mix *mix, const FunctionView *function, const Block *block, guint64 times)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));

	instruction_decode_block(function->code, block, instructions);
	for (guint i = 0; i < instructions->len; i++)
		mix_add_instruction(mix, &g_array_index(instructions, Instruction, i), times);
}

static int most_first(guint64 a, guint64 b)
{
	return COMPARE(b, a);
}

static int compare_blocks(const void *left, const void *right)
{
	return most_first(counted_block_instructions(left), counted_block_instructions(right));
}

static int compare_functions(const void *left, const void *right)
{
	return most_first(mix_total(((const FunctionMix *)left)->mix),
			  mix_total(((const FunctionMix *)right)->mix));
}

static void sum_tables(MixTables *tables)
{
	g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);

	g_array_sort(tables->blocks, compare_blocks);
	for (guint i = 0; i < tables->blocks->len; i++) {
		const CountedBlock *counted = &g_array_index(tables->blocks, CountedBlock, i);
		FunctionMix own = { counted->function,
				    g_hash_table_lookup(by_function, counted->function) };

		if (!own.mix) {
			own.mix = mix_create();
			g_hash_table_insert(by_function, (void *)own.function, own.mix);
			g_array_append_val(tables->functions, own);
		}
		add_block(own.mix, counted->function, counted->block, counted->executions);
	}
	g_array_sort(tables->functions, compare_functions);
	for (guint i = 0; i < tables->functions->len; i++)
		mix_add(tables->mix, g_array_index(tables->functions, FunctionMix, i).mix);
}

/* The counts of one nest stand on the same evidence, so their errors are added, not squared. */
static void count_blocks(MixView *mix, const View *view, const GPtrArray *functions)
{
	double by_source[MEASURE_SOURCE_COUNT] = { 0 };
	Measure *total = &mix->instructions;

	for (guint i = 0; i < view->function_count; i++) {
		const FunctionView *function = &view->all_functions[i];

		if (functions && !g_ptr_array_find((GPtrArray *)functions, function, NULL))
			continue;
		for (guint j = 0; j < function->code->blocks->len; j++) {
			Measure executions = counts_executions(view, function, j);
			CountedBlock counted = { function, function_block(function->code, j),
						 llround(MIN(executions.value, MAX_EXECUTIONS)) };
			double instructions = (double)counted_block_instructions(&counted);

			if (!measure_is_known(executions) || instructions == 0)
				continue;
			g_array_append_val(mix->all.blocks, counted);
			total->value += instructions;
			total->error += instructions * executions.error;
			by_source[executions.source] += instructions;
			if (by_source[executions.source] > by_source[total->source])
				total->source = executions.source;
		}
	}
	total->error /= MAX(total->value, 1);
}

MixView *mix_view_create(const View *view, const GPtrArray *functions)
{
	MixView *mix = g_new0(MixView, 1);

	mix->all = tables_init(NULL);
	mix->by_time = mix_create();
	count_blocks(mix, view, functions);
	sum_tables(&mix->all);
	for (guint i = 0; i < view->blocks->len; i++) {
		const BlockView *block = view->blocks->pdata[i];

		if (functions && !g_ptr_array_find((GPtrArray *)functions, block->function, NULL))
			continue;
		if (measure_is_known(block->executions))
			tally_add(&mix->covered, block->self);
		else
			add_block(mix->by_time, block->function, block->block,
				  block->self.weight / MAX(block->block->instruction_count, 1));
	}
	return mix;
}

double function_mix_calls(const FunctionMix *own, const MixTables *all)
{
	const FunctionMix *whole = &g_array_index(all->functions, FunctionMix, 0);

	while (whole->function != own->function)
		whole++;
	return own->function->calls.value * (double)mix_total(own->mix) /
	       (double)MAX(mix_total(whole->mix), 1);
}

void mix_view_destroy(MixView *mix)
{
	tables_deinit(&mix->all);
	mix_destroy(mix->by_time);
	g_free(mix);
}

/* The weight of each thread in each region of code: a block, a loop, a function, or everything. */
typedef struct {
	Ids *ids;
	GPtrArray *weights; /* For each region, from a thread's id to its guint64. */
} Regions;

enum {
	REGION_BLOCK,
	REGION_LOOP,
	REGION_FUNCTION,
	REGION_ALL,
	REGION_KINDS
};

static guint64 region_key(const Function *code, gint block, guint kind)
{
	guint32 which = kind == REGION_BLOCK  ? block
			: kind == REGION_LOOP ? function_block(code, block)->loop
					      : 0;

	return (guint64)kind << 32 | which;
}

static void add_weight(Regions *regions, const FunctionView *function, gint block, guint kind,
		       const SampleRow *sample)
{
	guint id = 0;

	if (ids_add(regions->ids, kind == REGION_ALL ? 0 : GPOINTER_TO_SIZE(function),
		    region_key(function->code, block, kind), &id))
		g_ptr_array_add(regions->weights, g_hash_table_new(NULL, NULL));

	void *thread = GUINT_TO_POINTER(sample->thread);
	gsize before = GPOINTER_TO_SIZE(g_hash_table_lookup(regions->weights->pdata[id], thread));
	g_hash_table_insert(regions->weights->pdata[id], thread,
			    GSIZE_TO_POINTER(before + sample->weight));
}

static guint finest_region(const View *view)
{
	return view_is_timed(view) ? REGION_LOOP : REGION_BLOCK;
}

static void weigh_regions(Regions *regions, const View *view)
{
	const Profile *profile = view->profile;

	for (guint i = 0; i < profile->samples->len; i++) {
		const SampleRow *sample = &g_array_index(profile->samples, SampleRow, i);
		const SiteRow *site = &g_array_index(profile->sites, SiteRow, sample->site);
		const FunctionView *function = view_function_at(view, site);
		gint block = function_find_block(function->code, site->address);

		if (sample->event != view->session->event || sample->weight == 0 ||
		    !view_filter_keeps_sample(view->filter, profile, sample))
			continue;
		for (guint kind = block == NO_INDEX ? REGION_ALL : finest_region(view);
		     kind < REGION_KINDS; kind++)
			add_weight(regions, function, block, kind, sample);
	}
}

static GHashTable *find_weights(const Regions *regions, const View *view,
				const CountedBlock *counted)
{
	const Function *code = counted->function->code;
	gint block = (gint)(counted->block - function_block(code, 0));

	for (guint kind = finest_region(view); kind < REGION_KINDS; kind++) {
		gint id = ids_find(regions->ids,
				   kind == REGION_ALL ? 0 : GPOINTER_TO_SIZE(counted->function),
				   region_key(code, block, kind));

		if (id >= 0)
			return regions->weights->pdata[id];
	}
	return NULL;
}

static void add_to_total(G_GNUC_UNUSED void *thread, void *weight, void *total)
{
	*(guint64 *)total += GPOINTER_TO_SIZE(weight);
}

/* Each thread takes its part of what is left, so the parts add up. */
static void share_block(CountedBlock left, GHashTable *weights, MixTables **by_thread)
{
	guint64 weight_left = 0;
	GHashTableIter threads;
	void *thread = NULL;
	void *value = NULL;

	g_hash_table_foreach(weights, add_to_total, &weight_left);
	g_hash_table_iter_init(&threads, weights);
	while (weight_left > 0 && g_hash_table_iter_next(&threads, &thread, &value)) {
		CountedBlock part = left;

		part.executions =
			(unsigned __int128)left.executions * GPOINTER_TO_SIZE(value) / weight_left;
		left.executions -= part.executions;
		weight_left -= GPOINTER_TO_SIZE(value);
		if (part.executions > 0)
			g_array_append_val(by_thread[GPOINTER_TO_UINT(thread)]->blocks, part);
	}
}

GArray *mix_view_split(const MixView *mix, const View *view)
{
	GArray *split = g_array_sized_new(FALSE, FALSE, sizeof(MixTables), view->threads->len);
	g_autofree MixTables **by_thread = g_new0(MixTables *, view->profile->threads->len);
	g_autoptr(Ids) ids = ids_create();
	g_autoptr(GPtrArray) weights =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
	Regions regions = { ids, weights };

	g_array_set_clear_func(split, tables_deinit);
	g_array_set_size(split, view->threads->len);
	for (guint i = 0; i < view->threads->len; i++) {
		const ThreadView *thread = view->threads->pdata[i];

		by_thread[thread - view->all_threads] = &g_array_index(split, MixTables, i);
		*by_thread[thread - view->all_threads] = tables_init(thread);
	}
	weigh_regions(&regions, view);
	for (guint i = 0; i < mix->all.blocks->len; i++) {
		const CountedBlock *counted = &g_array_index(mix->all.blocks, CountedBlock, i);
		GHashTable *shares = find_weights(&regions, view, counted);

		if (shares)
			share_block(*counted, shares, by_thread);
	}
	for (guint i = 0; i < split->len; i++)
		sum_tables(&g_array_index(split, MixTables, i));
	return split;
}
