/* Callgrind's format: each function's time by instruction and line, and that of its calls. */
#include <inttypes.h>

#include "analyze/placement.h"
#include "base/text.h"
#include "cli/export/export.h"
#include "cli/export/names.h"
#include "cli/view/stacks/edges.h"

#define NO_NAME "???"

typedef struct {
	const View *view;
	GString *out;
	Names *modules;
	Names *files;
	Names *functions;
	const char *file; /* The one that lines are in now. */
} Writer;

/* Every name gets a number, so that none that starts with `(` is taken for one. */
static void put_name(const Writer *writer, const char *key, Names *names, const char *name)
{
	const char *shown = name && name[strspn(name, " ")] ? name : NO_NAME;
	guint number = 0;

	if (names_add(names, shown, &number))
		g_string_append_printf(writer->out, "%s=(%u) %s\n", key, number + 1,
				       names_text(names, number));
	else
		g_string_append_printf(writer->out, "%s=(%u)\n", key, number + 1);
}

static void put_costs(const Writer *writer, Tally time)
{
	g_string_append_printf(writer->out, " %" PRIu64 " %" PRIu64 "\n",
			       view_nanoseconds(writer->view, time), time.samples);
}

/* Inlined code counts for the line that called it. The readers would otherwise list its function
 * once for each file. */
static guint enter_line(Writer *writer, const Function *code, ElfVaddr address)
{
	const Location *place = placement_find(code, address);

	while (place && place->caller != NO_INDEX)
		place = function_location(code, place->caller);
	const char *file = place ? function_string(code, place->file) : NULL;
	const char *shown = file ? file : code->file;

	if (g_strcmp0(shown, writer->file) != 0)
		put_name(writer, "fi", writer->files, shown);
	writer->file = shown;
	return file ? place->line : 0;
}

static void put_charge(Writer *writer, const FunctionView *function, const Charge *charge)
{
	guint line = enter_line(writer, function->code, charge->address);

	g_string_append_printf(writer->out, "0x%" PRIx64 " %u", charge->address.value, line);
	put_costs(writer, charge->self);
}

/* The format needs a number of calls above 0, which sampling does not give. */
static void put_call(Writer *writer, const CallEdge *edge)
{
	const Function *callee = edge->callee->code;
	guint line = enter_line(writer, edge->caller->code, edge->address);

	put_name(writer, "cob", writer->modules, edge->callee->module->row->path);
	put_name(writer, "cfi", writer->files, callee->file);
	put_name(writer, "cfn", writer->functions, edge->callee->name);
	g_string_append_printf(writer->out, "calls=1 0x%" PRIx64 " %u\n0x%" PRIx64 " %u",
			       callee->entry.value, callee->line, edge->address.value, line);
	put_costs(writer, edge->time);
}

static void put_function(Writer *writer, const FunctionView *function)
{
	g_string_append_c(writer->out, '\n');
	put_name(writer, "ob", writer->modules, function->module->row->path);
	put_name(writer, "fl", writer->files, function->code->file);
	put_name(writer, "fn", writer->functions, function->name);
	writer->file = function->code->file;
	for (guint i = 0; i < function->charges->len; i++)
		put_charge(writer, function, &g_array_index(function->charges, Charge, i));
}

static void put_header(const Writer *writer)
{
	const SessionRow *session = writer->view->session;
	g_autofree char *command = text_printable(session->command);

	g_string_append_printf(writer->out,
			       "# callgrind format\n"
			       "version: 1\n"
			       "creator: perfd " PERFD_VERSION "\n"
			       "pid: %u\n"
			       "cmd: %s\n"
			       "desc: Calls: sampled, so every count of calls reads 1\n"
			       "positions: instr line\n"
			       "event: ns : CPU time in nanoseconds\n"
			       "events: ns Samples\n"
			       "summary:",
			       session->pid, command);
	put_costs(writer, writer->view->total);
}

bool export_callgrind(const ExportRequest *request, GString *out, GError **error G_GNUC_UNUSED)
{
	const View *view = request->view;
	g_autoptr(GArray) edges = call_edges_create(view);
	g_autoptr(Names) modules = names_create();
	g_autoptr(Names) files = names_create();
	g_autoptr(Names) functions = names_create();
	Writer writer = { view, out, modules, files, functions, NULL };
	guint next = 0;

	put_header(&writer);
	for (guint i = 0; i < view->function_count; i++) {
		const FunctionView *function = &view->all_functions[i];

		if (function->total.samples == 0)
			continue;
		put_function(&writer, function);
		for (; next < edges->len && g_array_index(edges, CallEdge, next).caller == function;
		     next++)
			put_call(&writer, &g_array_index(edges, CallEdge, next));
	}
	return true;
}
