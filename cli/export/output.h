/* cli/export/output.h
 *
 * Where an export goes: standard output, a device or pipe, or a file that is replaced in one step,
 * so that a collector that watches it never reads a part.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `path` is NULL for standard output. Binary bytes are refused where a terminal would get them. */
bool export_output_write(const char *path, const GString *bytes, bool is_binary, GError **error);
