/* The data of one loop's page. */
#include "analyze/placement.h"
#include "cli/export/html/data.h"
#include "cli/json/code.h"
#include "cli/text/code/code_page.h"
#include "cli/view/loop/loop_graph.h"

static json_t *convert_bits(guint64 bits)
{
	json_t *list = json_array();

	for (guint i = 0; bits; i++, bits >>= 1)
		if (bits & 1)
			json_array_append_new(list, json_integer(i));
	return list;
}

/* The line of the loop's own file that a block begins on, through any inlined calls; or 0. */
static guint find_line(const LoopView *loop, const Block *block)
{
	const Function *code = loop->function->code;
	const Location *location = placement_find(code, block->address);

	while (location && g_strcmp0(function_string(code, location->file), loop->file) != 0)
		location = function_location(code, location->caller);
	return location ? location->line : 0;
}

static json_t *convert_node(const View *view, const LoopView *loop, const LoopGraphNode *node)
{
	json_t *object = json_object();

	json_put(object, "address", json_from_address(node->block->address));
	json_put(object, "instructions", json_integer(node->instructions));
	json_put(object, "line", json_from_nonzero(find_line(loop, node->block)));
	json_put(object, "self", json_from_share(view, node->time));
	json_put(object, "loop", json_from_loop_id(node->inner));
	json_put(object, "exits", json_boolean(node->exits));
	json_put(object, "successors", convert_bits(node->successors));
	json_put(object, "paths", convert_bits(node->paths));
	return object;
}

static json_t *convert_paths(const View *view, const BodyView *body)
{
	json_t *list = json_array();

	for (guint i = 0; i < body->path_count; i++) {
		json_t *path = json_from_path(body, &body->paths[i]);

		json_put_path_pressure(path, view, body, body->paths[i].analysis);
		json_array_append_new(list, path);
	}
	return list;
}

/* The tables of `perfd loop`, none of which quotes source. */
static json_t *record_analysis(const ExportRequest *request, const LoopView *loop)
{
	SubjectOptions options = { 0 };
	g_autoptr(Subject) subject =
		subject_create(request->view, loop->function, loop, &options, NULL);
	Page page = { request->view, request->options, terminal_create_recorder(HTML_TEXT_WIDTH) };

	if (subject && subject->body->path_count) {
		code_section_paths(&page, subject);
		code_section_assumptions(&page, subject);
	}
	return html_convert_recording(page.terminal);
}

json_t *html_convert_loop_page(const ExportRequest *request, const LoopView *loop)
{
	const View *view = request->view;
	LoopGraph graph = loop_graph_of(view, loop);
	json_t *object = json_object();
	json_t *nodes = json_array();

	for (guint i = 0; i < graph.node_count; i++)
		json_array_append_new(nodes, convert_node(view, loop, &graph.nodes[i]));
	json_put(object, "paths", convert_paths(view, view_loop_body(view, loop)));
	json_put(object, "graph", nodes);
	json_put(object, "graph_is_partial", json_boolean(graph.is_partial));
	json_put(object, "text", record_analysis(request, loop));
	return object;
}
