/* cli/text/annotate/annotate.h
 *
 * The page of `perfd annotate`: for each function or file, sheets of source or of instructions.
 */
#pragma once

#include "cli/text/page.h"
#include "cli/view/source/annotation.h"

/* Of what is being shown, the share from which a line, a block or a loop counts as hot. */
#define ANNOTATE_HOT_FRACTION 0.01
/* The most hot lines or blocks in one excerpt. */
#define ANNOTATE_MAX_SPOTS 12

/* `functions` are from annotation_find_functions. */
void annotate_print(const View *view, const ViewOptions *options, const AnnotationRequest *request,
		    const GPtrArray *functions);

/* Shows a listing's hot lines with some context, and all from `first` to `last` (0 for none).
 * Returns false if it left out lines that have time. */
bool annotate_source(const Page *page, const Listing *listing, const SourceFile *source,
		     guint first, guint last);

/* Shows a function's hot blocks and loops, or all of it, with source lines between the
 * instructions. Returns false if it left out instructions that have time. */
bool annotate_assembly(const Page *page, const FunctionView *function, Sources *sources,
		       bool whole);
