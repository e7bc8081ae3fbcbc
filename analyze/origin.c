#include "analyze/origin.h"

#include <string.h>

#include "analyze/placement.h"

const char *origin_file_name(const char *path)
{
	const char *name = strrchr(path, '/');

	if (!name || !name[1])
		return path;
	if (!g_str_equal(name, "/mod.rs"))
		return name + 1;
	const char *folder = memrchr(path, '/', (gsize)(name - path));

	return folder ? folder + 1 : path;
}

bool origin_is_system(const char *path)
{
	return g_str_has_prefix(path, "/usr/include/") || strstr(path, "/usr/lib/") ||
	       strstr(path, "/include/c++/") || g_str_has_prefix(path, "/rustc/") ||
	       g_str_has_prefix(path, "/rust/deps/") || strstr(path, "/lib/rustlib/");
}

const Location *origin_own_location(const Function *function, const Location *location)
{
	for (; location; location = function_location(function, location->caller)) {
		const char *file = function_string(function, location->file);

		if (file && (location->caller == NO_INDEX || !origin_is_system(file)))
			return location;
	}
	return NULL;
}

const char *origin_inlined_name(const Function *function, const Location *location)
{
	for (const Location *own = origin_own_location(function, location);
	     own && own->caller != NO_INDEX;
	     own = origin_own_location(function, function_location(function, own->caller))) {
		const char *name = function_string(function, own->function);

		/* A lambda has no name, and is known by the function around it. */
		if (name && !g_str_equal(name, "operator()") && !g_str_has_prefix(name, "{closure"))
			return name;
	}
	return NULL;
}

guint origin_own_line(const Function *function, ElfVaddr address, const char **file)
{
	const Location *own = origin_own_location(function, placement_find(function, address));

	*file = own ? function_string(function, own->file) : NULL;
	return own ? own->line : 0;
}
