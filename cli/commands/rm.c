#include <stdlib.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/json/value.h"
#include "cli/options/plain_arguments.h"
#include "store/folder.h"
#include "store/periods.h"

static const PlainSyntax syntax = {
	.names = "NAME...",
	.least_names = 1,
	.most_names = G_MAXUINT,
	.help = "Deletes finished sessions. If one of them is unknown or running, none is deleted."
		"\vExample:\n"
		"  perfd rm heat-4242",
};

static bool check_removable(const char *name, GError **error)
{
	g_autofree char *path = folder_find_session(name, error);

	return path && (!folder_profile_is_running(path) ||
			error_set(error, "%s is running; first `perfd stop %s`", name, name));
}

static bool remove_session(const char *name, GError **error)
{
	g_autofree char *path = folder_session_path(name);
	g_autoptr(GPtrArray) paths = periods_list(path);

	g_ptr_array_add(paths, g_steal_pointer(&path));
	for (guint i = 0; i < paths->len; i++)
		if (!folder_delete_profile(paths->pdata[i]))
			return error_set_errno(error, "cannot delete %s",
					       (const char *)paths->pdata[i]);
	return true;
}

int command_rm(int argc, char **argv, GError **error)
{
	PlainArguments arguments = plain_arguments_parse(&syntax, argc, argv);
	g_autoptr(json_t) removed = json_array();

	for (char **name = arguments.names; *name; name++)
		if (!check_removable(*name, error))
			return EXIT_FAILURE;
	for (char **name = arguments.names; *name; name++) {
		if (!remove_session(*name, error))
			return EXIT_FAILURE;
		json_array_append_new(removed, json_from_bytes(*name));
	}
	if (arguments.json)
		json_print_new(json_pack("{si sO}", "schema", JSON_SCHEMA, "removed", removed));
	return EXIT_SUCCESS;
}
