#include "cli/json/stacks.h"

#include "cli/json/parts.h"
#include "cli/view/stacks/library.h"

static json_t *convert_ends(const View *view)
{
	json_t *object = json_object();

	json_put(object, "whole", json_from_share(view, view->stacks.whole));
	json_put(object, "cut", json_from_share(view, view->stacks.cut));
	json_put(object, "broken", json_from_share(view, view->stacks.broken));
	json_put(object, "folded", json_from_share(view, view->stacks.folded));
	json_put(object, "none", json_from_share(view, view->stacks.none));
	return object;
}

static json_t *convert_call(const View *view, const void *item)
{
	const LibraryCall *call = item;
	json_t *object = json_object();

	json_put(object, "callee", json_from_bytes(call->callee));
	json_put(object, "category", json_string(category_name(call->category)));
	json_put(object, "function", json_from_bytes(call->caller ? call->caller->name : NULL));
	json_put(object, "file", json_from_bytes(call->file));
	json_put(object, "line", json_from_nonzero(call->line));
	json_put(object, "loop", json_from_loop_id(call->loop));
	json_put(object, "total", json_from_share(view, call->time));
	return object;
}

static json_t *convert_wait(const View *view, const void *item)
{
	const LibraryCall *wait = item;
	json_t *object = convert_call(view, wait);
	json_t *region = wait->in_region ? json_object() : json_null();

	if (wait->in_region) {
		json_put(region, "file", json_from_bytes(wait->region_file));
		json_put(region, "line", json_from_nonzero(wait->region_line));
	}
	json_put(object, "region", region);
	return object;
}

void json_put_stack_sums(json_t *document, const View *view)
{
	const StacksView *stacks = &view->stacks;

	json_put(document, "stacks", stacks->taken ? convert_ends(view) : json_null());
	json_put(document, "library_calls",
		 json_from_list(view, stacks->library_calls, convert_call));
	json_put(document, "waits", json_from_list(view, stacks->waits, convert_wait));
}

static json_t *convert_node(const View *view, const StackNode *node, const guint *ids)
{
	static const char *const kinds[] = { [STACK_STEP_FUNCTION] = "function",
					     [STACK_STEP_INLINED] = "inlined",
					     [STACK_STEP_LOOP] = "loop",
					     [STACK_STEP_MARK] = "mark" };
	const StackStep *step = &node->step;
	g_autofree char *title = stack_step_title(step);
	json_t *object = json_object();

	json_put(object, "id", json_integer(ids[node->id]));
	json_put(object, "parent", json_from_nonzero(ids[node->parent->id]));
	json_put(object, "kind", json_string(kinds[step->kind]));
	json_put(object, "name", json_from_bytes(title));
	json_put(object, "module",
		 json_from_bytes(step->function ? step->function->module->row->path : NULL));
	json_put(object, "loop", json_from_loop_id(step->loop));
	json_put(object, "recursive", json_boolean(node->recurs));
	json_put(object, "samples", json_integer((json_int_t)node->total.samples));
	json_put(object, "self", json_from_share(view, node->self));
	json_put(object, "total", json_from_share(view, node->total));
	return object;
}

json_t *json_from_hot_stacks(const View *view, const StackTree *tree, double least_share)
{
	g_autofree guint *ids = g_new0(guint, tree->nodes->len);
	json_t *list = json_array();

	for (const StackNode *node = tree->root->first_child; node; node = stack_node_next(node)) {
		if (view_share(view, node->total) < least_share)
			continue;
		ids[node->id] = json_array_size(list) + 1;
		json_array_append_new(list, convert_node(view, node, ids));
	}
	return list;
}

json_t *json_from_stack_tree(const View *view, const StackTree *tree)
{
	return json_from_hot_stacks(view, tree, 0);
}
