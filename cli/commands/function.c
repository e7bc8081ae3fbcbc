/* perfd function: one function's loops, source, instructions and metrics. */
#include "cli/command.h"
#include "cli/subject_command.h"
#include "cli/view/selection.h"

static Subject *find_function(const View *view, const char *name, const SubjectOptions *options,
			      GError **error)
{
	g_autoptr(GPtrArray) found = selection_find_functions(view, name, error);
	Subject *subject =
		found ? subject_create(view, found->pdata[0], NULL, options, error) : NULL;

	if (subject)
		subject->namesakes = g_steal_pointer(&found);
	return subject;
}

int command_function(int argc, char **argv, GError **error)
{
	static const SubjectCommand command = {
		.name = "NAME",
		.missing =
			"name a function, as in `perfd function main`; `perfd report` lists them",
		.help = "Shows a function's loops, its source and instructions with their time, "
			"and "
			"the metrics of its code outside loops.\v"
			"NAME may be a part of the name; of several that match, the hottest is "
			"shown.\n\n"
			"Examples:\n"
			"  perfd function relax\n"
			"  perfd function PairLJCut::compute run.perfd --json",
		.find = find_function,
	};

	return subject_command_run(&command, argc, argv, error);
}
