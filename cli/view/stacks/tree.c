#include "cli/view/stacks/tree.h"

#include "base/ids.h"
#include "cli/view/selection.h"

typedef struct {
	guint first;
	guint count;
} Span;

typedef struct {
	StackTree *tree;
	Ids *children; /* Of a parent's id and a step; its number is the child's id, less 1. */
	bool folds_recursion;
	GHashTable *targets; /* Identities of the steps at which stacks end; or NULL. */

	Ids *places; /* Of a function and an address; numbers the spans. */
	GArray *spans;
	GArray *steps;
} Builder;

static gconstpointer identity_of(const StackStep *step)
{
	if (step->kind == STACK_STEP_FUNCTION)
		return step->function;
	return step->loop ? (gconstpointer)step->loop : step->name;
}

static StackNode *add_node(StackTree *tree, StackNode *parent, const StackStep *step)
{
	StackNode node = { .step = *step,
			   .id = tree->nodes->len,
			   .depth = parent ? parent->depth + 1 : 0,
			   .parent = parent };

	g_ptr_array_add(tree->nodes, g_memdup2(&node, sizeof(node)));
	return tree->nodes->pdata[node.id];
}

static void builder_init(Builder *builder, bool folds_recursion, GHashTable *targets)
{
	*builder = (Builder){ .tree = g_new0(StackTree, 1),
			      .children = ids_create(),
			      .folds_recursion = folds_recursion,
			      .targets = targets,
			      .places = ids_create(),
			      .spans = g_array_new(FALSE, FALSE, sizeof(Span)),
			      .steps = g_array_new(FALSE, FALSE, sizeof(StackStep)) };
	builder->tree->nodes = g_ptr_array_new_with_free_func(g_free);
	builder->tree->root =
		add_node(builder->tree, NULL, &(StackStep){ STACK_STEP_MARK, "", NULL, NULL });
}

static StackNode *find_child(const Builder *builder, StackNode *parent, const StackStep *step)
{
	guint id = 0;

	if (ids_add(builder->children, parent->id, (guintptr)identity_of(step), &id))
		return add_node(builder->tree, parent, step);
	return builder->tree->nodes->pdata[id + 1];
}

static bool is_target(const Builder *builder, const StackNode *node)
{
	return builder->targets &&
	       g_hash_table_contains(builder->targets, identity_of(&node->step));
}

/* Code in no known function need not be the same code twice. */
static StackNode *find_earlier_frame(StackNode *node, const StackStep *step)
{
	if (step->kind != STACK_STEP_FUNCTION || !step->function->known)
		return NULL;
	while (node &&
	       (node->step.function != step->function || node->step.kind != STACK_STEP_FUNCTION))
		node = node->parent;
	return node;
}

static StackNode *descend(const Builder *builder, StackNode *node, const StackStep *step)
{
	if (is_target(builder, node))
		return node;
	StackNode *earlier = builder->folds_recursion ? find_earlier_frame(node, step) : NULL;

	if (!earlier)
		return find_child(builder, node, step);
	earlier->recurs = true;
	return earlier;
}

static StackNode *descend_to(Builder *builder, StackNode *node, const FunctionView *function,
			     ElfVaddr address)
{
	guint place = 0;

	if (ids_add(builder->places, (guintptr)function, address.value, &place)) {
		Span span = { .first = builder->steps->len };

		stack_steps_append(builder->steps, function, address);
		span.count = builder->steps->len - span.first;
		g_array_append_val(builder->spans, span);
	}
	Span span = g_array_index(builder->spans, Span, place);

	for (guint i = 0; i < span.count; i++)
		node = descend(builder, node,
			       &g_array_index(builder->steps, StackStep, span.first + i));
	return node;
}

static StackNode *descend_to_mark(const Builder *builder, StackNode *node, const char *name)
{
	return name ? descend(builder, node, &(StackStep){ STACK_STEP_MARK, name, NULL, NULL })
		    : node;
}

static void add_stacks(Builder *builder, const View *view)
{
	g_autofree StackNode **nodes = g_new0(StackNode *, view->profile->frames->len + 1);

	nodes[NO_FRAME] = builder->tree->root;
	for (guint number = 1; number <= view->profile->frames->len; number++) {
		const FrameRow *frame = view_frame(view, number);
		StackNode *caller = nodes[frame->caller];

		if (view->stacks.through_frames[number].samples == 0)
			continue;
		if (frame->kind == FRAME_CALL) {
			const SiteRow *site = view_frame_site(view, frame);

			nodes[number] = descend_to(builder, caller, view_function_at(view, site),
						   site->address);
		} else {
			nodes[number] = descend_to_mark(builder, caller,
							stack_steps_mark_name(frame->kind));
		}
	}
	if (view->stacks.taken && view->stacks.none.samples)
		nodes[NO_FRAME] = descend_to_mark(builder, builder->tree->root, "[no stack]");
	for (guint i = 0; i < view->samples->len; i++) {
		const SampleView *sample = &g_array_index(view->samples, SampleView, i);
		StackNode *node = descend_to(builder, nodes[sample->caller], sample->function,
					     sample->address);

		tally_add(&node->self, sample->self);
	}
}

static gint compare_totals(gconstpointer a, gconstpointer b)
{
	return tally_compare((*(const StackNode *const *)a)->total,
			     (*(const StackNode *const *)b)->total);
}

/* Sums the totals and links the children. A node that folding left without time is not linked. */
static StackTree *builder_finish(Builder *builder)
{
	const GPtrArray *nodes = builder->tree->nodes;
	g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(nodes->len);

	for (guint i = nodes->len; i-- > 0;) {
		StackNode *node = nodes->pdata[i];

		tally_add(&node->total, node->self);
		if (node->parent && node->total.samples) {
			tally_add(&node->parent->total, node->total);
			g_ptr_array_add(sorted, node);
		}
	}
	g_ptr_array_sort(sorted, compare_totals);
	for (guint i = sorted->len; i-- > 0;) {
		StackNode *node = sorted->pdata[i];

		node->next_sibling = node->parent->first_child;
		node->parent->first_child = node;
	}
	ids_destroy(builder->children);
	ids_destroy(builder->places);
	g_array_unref(builder->spans);
	g_array_unref(builder->steps);
	return builder->tree;
}

StackTree *stack_tree_create(const View *view, bool folds_recursion)
{
	Builder builder;

	builder_init(&builder, folds_recursion, NULL);
	add_stacks(&builder, view);
	return builder_finish(&builder);
}

static void add_inlined_targets(GHashTable *targets, const FunctionView *function, const char *name)
{
	const Function *code = function->code;

	for (guint i = 0; i < code->locations->len; i++) {
		const Location *location = &g_array_index(code->locations, Location, i);
		const char *inlined = function_string(code, location->function);

		if (location->caller != NO_INDEX && inlined &&
		    selection_name_matches(inlined, name))
			g_hash_table_add(targets, (gpointer)inlined);
	}
}

/* A function that is inlined in some places and called in others is meant in all of them. */
static GHashTable *find_targets(const View *view, const char *name, GError **error)
{
	g_autoptr(GPtrArray) functions = selection_find_functions(view, name, error);

	if (!functions)
		return NULL;
	GHashTable *targets = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < view->functions->len; i++)
		add_inlined_targets(targets, view->functions->pdata[i], name);
	bool is_inlined = g_hash_table_size(targets) > 0;

	for (guint i = 0; i < functions->len; i++) {
		const FunctionView *function = functions->pdata[i];

		if (!is_inlined || selection_name_matches(function->name, name))
			g_hash_table_add(targets, (gpointer)function);
	}
	return targets;
}

/* The copies of an inlined function, each with its own identity, start one tree. */
static StackNode *find_start(const Builder *builder, GHashTable *starts, const StackStep *step)
{
	StackNode *start = g_hash_table_lookup(starts, step->name);

	if (!start) {
		start = find_child(builder, builder->tree->root, step);
		g_hash_table_insert(starts, (gpointer)step->name, start);
	}
	return start;
}

StackTree *stack_tree_create_callers(const View *view, const char *name, bool folds_recursion,
				     GError **error)
{
	g_autoptr(GHashTable) targets = find_targets(view, name, error);
	g_autoptr(GHashTable) starts = g_hash_table_new(g_str_hash, g_str_equal);
	Builder builder;

	if (!targets)
		return NULL;
	builder_init(&builder, folds_recursion, targets);
	add_stacks(&builder, view);
	g_autoptr(StackTree) downward = builder_finish(&builder);

	builder_init(&builder, false, targets);
	for (guint i = 1; i < downward->nodes->len; i++) {
		const StackNode *target = downward->nodes->pdata[i];

		if (!is_target(&builder, target))
			continue;
		StackNode *node = find_start(&builder, starts, &target->step);

		for (const StackNode *caller = target->parent; caller->parent;
		     caller = caller->parent) {
			node = find_child(&builder, node, &caller->step);
			node->recurs |= caller->recurs;
		}
		tally_add(&node->self, target->total);
	}
	return builder_finish(&builder);
}

void stack_tree_destroy(StackTree *tree)
{
	if (!tree)
		return;
	g_ptr_array_unref(tree->nodes);
	g_free(tree);
}

const StackNode *stack_node_next(const StackNode *node)
{
	if (node->first_child)
		return node->first_child;
	while (node && !node->next_sibling)
		node = node->parent;
	return node ? node->next_sibling : NULL;
}
