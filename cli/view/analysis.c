#include "cli/view/analysis.h"

#include "base/parallel.h"
#include "base/search.h"
#include "cli/view/loop/version.h"
#include "cli/view/samples/cores.h"
#include "cli/view/stacks/library.h"

/* Without samples to rank them, more paths would say little more. */
#define UNSAMPLED_PATHS 4
/* A thread needs a Model of its own, which takes as long to set up as several loops do. */
#define LEAST_LOOPS_PER_THREAD 16

typedef struct {
	BodyView view;
	Paths *paths;
} Body;

struct Analyses {
	const Analyses *shared; /* In a thread: the View's own, which nobody changes meanwhile. */
	Model *model;
	bool borrows_model;
	GHashTable *bodies;   /* LoopView or FunctionView -> Body */
	GHashTable *versions; /* LoopView -> VersionView */
	GHashTable *weights;  /* FunctionView -> a double for each block */
};

static void body_destroy(gpointer data)
{
	Body *body = data;

	for (guint i = 0; i < body->view.path_count; i++)
		path_analysis_destroy((PathAnalysis *)body->view.paths[i].analysis);
	paths_destroy(body->paths);
	g_free(body);
}

Analyses *analyses_create(void)
{
	Analyses *analyses = g_new0(Analyses, 1);

	analyses->bodies = g_hash_table_new_full(NULL, NULL, NULL, body_destroy);
	analyses->versions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	analyses->weights = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return analyses;
}

void analyses_destroy(Analyses *analyses)
{
	g_hash_table_unref(analyses->bodies);
	g_hash_table_unref(analyses->versions);
	g_hash_table_unref(analyses->weights);
	if (!analyses->borrows_model)
		model_destroy(analyses->model);
	g_free(analyses);
}

void view_set_uarch(View *view, const Uarch *uarch)
{
	view->uarch_is_nearest = false;
	view->uarch = uarch ?: cores_uarch(view, &view->uarch_is_nearest);
}

Model *view_model(const View *view)
{
	if (!view->analyses->model && view->uarch)
		view->analyses->model = model_create(view->uarch);
	return view->analyses->model;
}

void view_borrow_model(View *view, Model *model)
{
	view_set_uarch(view, model_uarch(model));
	view->analyses->model = model;
	view->analyses->borrows_model = true;
}

/* NULL if the function has no time. */
static const double *block_weights(const View *view, const FunctionView *function)
{
	double *weights = g_hash_table_lookup(view->analyses->weights, function);

	if (weights || function->charges->len == 0)
		return weights;
	weights = g_new0(double, function->code->blocks->len);
	for (guint i = 0; i < function->charges->len; i++) {
		const Charge *charge = &g_array_index(function->charges, Charge, i);
		gint block = function_find_block(function->code, charge->address);

		if (block != NO_INDEX)
			weights[block] += (double)charge->self.weight;
	}
	g_hash_table_insert(view->analyses->weights, (gpointer)function, weights);
	return weights;
}

static void take_means(BodyView *body)
{
	double shares = 0;

	for (guint i = 0; i < body->path_count; i++)
		shares += body->paths[i].route->share;
	for (guint i = 0; i < body->path_count; i++) {
		PathView *path = &body->paths[i];

		path->weight = shares > 0 ? path->route->share / shares : 1.0 / body->path_count;
		body->vectorization +=
			path->weight * metrics_vectorization(&path->analysis->metrics);
		if (path->analysis->prediction)
			body->cycles += path->weight * path->analysis->prediction->cycles;
	}
	body->vectorization = MIN(body->vectorization, 1);
}

/* Takes the paths. Without a model, it has only metrics. */
static Body *body_create(const View *view, BodyView start, Paths *paths, Model *model)
{
	Body *body = g_new(Body, 1);
	bool can_model = view->uarch && start.function->code->blocks->len > 0;

	*body = (Body){ start, paths };
	body->view.total_paths = paths->total;
	for (guint i = 0; can_model && i < paths->count; i++) {
		PathAnalysis *analysis = path_analysis_create(
			start.function->code, &paths->paths[i], start.loop != NULL, model);

		if (analysis)
			body->view.paths[body->view.path_count++] =
				(PathView){ .route = &paths->paths[i], .analysis = analysis };
	}
	take_means(&body->view);
	return body;
}

static const BodyView *keep_body(const View *view, gconstpointer key, Body *body)
{
	g_hash_table_insert(view->analyses->bodies, (gpointer)key, body);
	return &body->view;
}

static const BodyView *find_body(const View *view, gconstpointer key)
{
	const Analyses *own = view->analyses;
	const Body *body = own->shared ? g_hash_table_lookup(own->shared->bodies, key) : NULL;

	body = body ?: g_hash_table_lookup(own->bodies, key);
	return body ? &body->view : NULL;
}

static guint path_limit(const LoopView *loop)
{
	if (loop->self.samples)
		return PATHS_MAX;
	return loop_view_is_innermost(loop) ? UNSAMPLED_PATHS : 1;
}

static Body *body_create_of_loop(const View *view, const LoopView *loop, Model *model)
{
	const FunctionView *function = loop->function;

	return body_create(view,
			   (BodyView){ .function = function, .loop = loop, .self = loop->self },
			   paths_create(function->code, (guint)(loop - function->loops),
					block_weights(view, function), path_limit(loop)),
			   model);
}

const BodyView *view_loop_body(const View *view, const LoopView *loop)
{
	return find_body(view, loop)
		       ?: keep_body(view, loop, body_create_of_loop(view, loop, view_model(view)));
}

typedef struct {
	const View *view;
	const GPtrArray *loops;
	LoopFunc *visit;
	const void *context;
	GPtrArray *results;
	View copies[PARALLEL_MAX_THREADS]; /* Each with Analyses of its own, once it is used. */
} Tour;

static void visit_loop(guint index, guint thread, void *context)
{
	Tour *tour = context;
	View *copy = &tour->copies[thread];

	if (!copy->analyses) {
		*copy = *tour->view;
		copy->analyses = analyses_create();
		copy->analyses->shared = tour->view->analyses;
		copy->analyses->borrows_model = thread == 0;
		copy->analyses->model = thread == 0 ? tour->view->analyses->model : NULL;
	}
	tour->results->pdata[index] = tour->visit(copy, tour->loops->pdata[index], tour->context);
	/* An instruction takes a kilobyte, and fresh memory costs as much as the model does. */
	g_hash_table_remove_all(copy->analyses->bodies);
}

GPtrArray *view_map_loops(const View *view, const GPtrArray *loops, LoopFunc *visit,
			  const void *context)
{
	Tour tour = { view, loops, visit, context, .results = g_ptr_array_new() };

	view_model(view);
	g_ptr_array_set_size(tour.results, (gint)loops->len);
	parallel_for(loops->len, LEAST_LOOPS_PER_THREAD, visit_loop, &tour);
	for (guint i = 0; i < PARALLEL_MAX_THREADS; i++)
		g_clear_pointer(&tour.copies[i].analyses, analyses_destroy);
	return tour.results;
}

static void *create_modelled_body(const View *view, const LoopView *loop,
				  G_GNUC_UNUSED const void *context)
{
	return body_create_of_loop(view, loop, view_model(view));
}

void view_prepare_loops(const View *view, double least_self_share, double least_total_share)
{
	g_autoptr(GPtrArray) loops = g_ptr_array_new();

	for (guint i = 0; i < view->loops->len; i++) {
		LoopView *loop = view->loops->pdata[i];

		if ((view_share(view, loop->self) >= least_self_share ||
		     view_share(view, loop->total) >= least_total_share) &&
		    !find_body(view, loop))
			g_ptr_array_add(loops, loop);
	}

	g_autoptr(GPtrArray) bodies = view_map_loops(view, loops, create_modelled_body, NULL);
	for (guint i = 0; i < loops->len; i++)
		keep_body(view, loops->pdata[i], bodies->pdata[i]);
}

const BodyView *view_outside_loops(const View *view, const FunctionView *function)
{
	const BodyView *body = find_body(view, function);
	Tally self = function->self;

	if (body)
		return body;
	for (guint i = 0; i < function->code->loops->len; i++) {
		self.samples -= function->loops[i].self.samples;
		self.weight -= function->loops[i].self.weight;
	}
	return keep_body(view, function,
			 body_create(view, (BodyView){ .function = function, .self = self },
				     paths_create_outside_loops(function->code), view_model(view)));
}

const VersionView *view_loop_version(const View *view, const LoopView *loop)
{
	if (!g_hash_table_contains(view->analyses->versions, loop))
		version_add_group(view, loop, view->analyses->versions);
	return g_hash_table_lookup(view->analyses->versions, loop);
}

/* Most loops have a sample or two, and are never shown, so they are not modelled for this. */
static void *find_vectorization(const View *view, const LoopView *loop,
				G_GNUC_UNUSED const void *context)
{
	const BodyView *known = find_body(view, loop);
	Body *own = known ? NULL : body_create_of_loop(view, loop, NULL);
	double vectorization = (known ?: &own->view)->vectorization;

	g_clear_pointer(&own, body_destroy);
	return g_memdup2(&vectorization, sizeof(vectorization));
}

double view_vectorized_share(const View *view)
{
	g_autoptr(GPtrArray) loops = g_ptr_array_new();
	double weight = 0;

	for (guint i = 0; i < view->loops->len; i++) {
		LoopView *loop = g_ptr_array_index(view->loops, i);

		if (loop->self.samples && loop_view_is_innermost(loop) &&
		    !library_is_waiting(category_of(loop->function)))
			g_ptr_array_add(loops, loop);
	}

	g_autoptr(GPtrArray) ratios = view_map_loops(view, loops, find_vectorization, NULL);
	for (guint i = 0; i < loops->len; i++) {
		g_autofree double *ratio = ratios->pdata[i];

		weight += (double)((const LoopView *)loops->pdata[i])->self.weight * *ratio;
	}
	return weight > 0 ? MIN(weight / (double)view->in_innermost_loops.weight, 1) : 0;
}

Tally function_view_time_of(const FunctionView *function, const Instruction *instruction)
{
	const GArray *charges = function->charges;
	ElfRange range = { instruction->address, instruction->info.length };
	Tally time = { 0 };
	guint first = SEARCH_COUNT_WHILE(i, charges->len,
					 g_array_index(charges, Charge, i).address.value <
						 range.start.value);

	for (guint i = first; i < charges->len &&
			      elf_range_contains(range, g_array_index(charges, Charge, i).address);
	     i++)
		tally_add(&time, g_array_index(charges, Charge, i).self);
	return time;
}
