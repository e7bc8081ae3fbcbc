#include <stdlib.h>

#include "cli/command.h"
#include "daemon/reader/reader.h"

int command_reader(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error)
{
	reader_run(error);
	return EXIT_FAILURE;
}
