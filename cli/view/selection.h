/* cli/view/selection.h
 *
 * The functions and files that a user means by a name.
 */
#pragma once

#include "cli/view/view.h"

/* The sampled FunctionViews, hottest first, that match in the closest of these ways: by a whole
 * name, symbol or alias; by the bare name or its last parts; the same in any letter case; by the
 * name of a function inlined in them; by a part of the name. NULL, with the error, if none does. */
GPtrArray *selection_find_functions(const View *view, const char *name, GError **error);

/* Whether a name is the one asked for: as a whole, or by its bare name or the last parts of that.
 */
bool selection_name_matches(const char *name, const char *wanted);

/* Whether a source path is the one asked for: by its last parts, or as the same file. */
bool selection_file_matches(const char *path, const char *wanted);
