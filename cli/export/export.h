/* cli/export/export.h
 *
 * A profile in another tool's format. A format is one file here and one line in formats.def. It
 * reads the View, and computes no figure of its own.
 */
#pragma once

#include "cli/options/view_options.h"
#include "cli/view/source/source.h"

typedef struct {
	const View *view;
	const ViewOptions *options;
	Sources *sources; /* NULL if no source may be quoted. */
	GString *notice;  /* What the user is told once it is written; it may stay empty. */
} ExportRequest;

/* Appends the whole export to `out`. Nothing is written anywhere if it fails. */
typedef bool ExportFunc(const ExportRequest *request, GString *out, GError **error);

#define FORMAT(function, name, is_binary, summary) ExportFunc export_##function;
#include "cli/export/formats.def"
#undef FORMAT
