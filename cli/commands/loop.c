/* perfd loop: why one loop takes the time that it does. */
#include "cli/command.h"
#include "cli/subject_command.h"

static Subject *find_loop(const View *view, const char *name, const SubjectOptions *options,
			  GError **error)
{
	const LoopView *loop =
		subject_check_machine(view, error) ? subject_find_loop(view, name, error) : NULL;

	return loop ? subject_create(view, loop->function, loop, options, error) : NULL;
}

int command_loop(int argc, char **argv, GError **error)
{
	static const SubjectCommand command = {
		.name = "ID",
		.missing = "name a loop, as in `perfd loop 1`; `perfd report` lists them",
		.help = "Shows what limits a loop: its source and instructions with their time, "
			"and "
			"for each hot path its bounds, ports, vectorization and strides.\v"
			"ID is the loop's number in `perfd report`, or an 0x address in it.\n\n"
			"Examples:\n"
			"  perfd loop 1\n"
			"  perfd loop 1 --timeline --iterations 3\n"
			"  perfd loop 2 run.perfd --uarch sapphirerapids --json",
		.check_name = subject_check_loop_name,
		.find = find_loop,
	};

	return subject_command_run(&command, argc, argv, error);
}
