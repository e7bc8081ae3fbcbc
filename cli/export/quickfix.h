/* cli/export/quickfix.h
 *
 * Hot loops, their advice and costly library calls as `file:line:column: note: …` lines, which an
 * editor shows in place as it does a compiler's messages.
 */
#pragma once

#include "cli/options/view_options.h"
#include "cli/view/source/annotation.h"

/* `functions` are from annotation_find_functions. */
void quickfix_print(const View *view, const ViewOptions *options, const AnnotationRequest *request,
		    const GPtrArray *functions);
