#include <argp.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "store/folder.h"

#define EXIT_USAGE 2

typedef struct {
	const char *name;
	const char *summary;
	CommandFunc *run;
} Command;

static const Command commands[] = {
#define COMMAND(name, summary) { #name, summary, command_##name },
#include "cli/commands.def"
#undef COMMAND
	{ 0 },
};

const char *argp_program_version = "perfd " PERFD_VERSION;

static void print_help(FILE *stream)
{
	fputs("Usage: perfd COMMAND [OPTION...]\n"
	      "Finds the hot loops of a running job, and says why they are slow.\n\n",
	      stream);
	for (const Command *command = commands; command->name; command++)
		if (command->summary)
			fprintf(stream, "  %-10s %s\n", command->name, command->summary);
	fputs("\nExample:\n"
	      "  perfd start --pid 4242\n"
	      "  perfd stop\n"
	      "  perfd report\n\n"
	      "`perfd COMMAND --help` gives a command's options; `perfd --version`, the version.\n",
	      stream);
}

static int run_command(int argc, char **argv, GError **error)
{
	for (const Command *command = commands; command->name; command++) {
		if (!g_str_equal(command->name, argv[0]))
			continue;
		g_autofree char *title = g_strconcat("perfd ", command->name, NULL);
		g_autofree char **args = g_memdup2(argv, (argc + 1) * sizeof(*argv));

		args[0] = title;
		return command->run(argc, args, error);
	}
	if (g_str_equal(argv[0], "--version") || g_str_equal(argv[0], "-V"))
		puts(argp_program_version);
	else if (g_strv_contains((const char *[]){ "--help", "-h", "-?", "help", NULL }, argv[0]))
		print_help(stdout);
	else
		error_set_usage(error, "there is no command '%s'; `perfd --help` lists them",
				argv[0]);
	return EXIT_SUCCESS;
}

/* Or a socket or a profile would take the number, and get our output. Using it still fails. */
static void hold_closed_descriptors(void)
{
	for (int standard = 0; standard <= STDERR_FILENO; standard++)
		if (fcntl(standard, F_GETFD) < 0)
			open("/dev/null", O_CLOEXEC | (standard == 0 ? O_WRONLY : O_RDONLY));
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	hold_closed_descriptors();
	/* Only the character set: numbers keep their point, since scripts read them. */
	setlocale(LC_CTYPE, "");
	argp_err_exit_status = EXIT_USAGE;
	folder_fix_override();
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}

	int status = run_command(argc - 1, argv + 1, &error);
	if (!error && (fflush(stdout) != 0 || ferror(stdout)))
		error_set_errno(&error, "cannot write to standard output");
	if (!error)
		return status;
	g_autofree char *message = text_printable(error->message);
	fprintf(stderr, "perfd: %s\n", message);
	return error->code == PERFD_ERROR_USAGE && error->domain == PERFD_ERROR ? EXIT_USAGE
										: EXIT_FAILURE;
}
