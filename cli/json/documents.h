/* cli/json/documents.h
 *
 * The JSON document of each command that reads a profile; docs/format.md lists their members.
 */
#pragma once

#include "cli/json/value.h"
#include "cli/view/source/annotation.h"

json_t *json_from_report(const View *view);
/* Takes `loops`, which has an object for each of the View's. */
json_t *json_from_report_with(const View *view, json_t *loops);
json_t *json_from_blocks(const View *view);
/* `functions` are from annotation_find_functions. */
json_t *json_from_annotation(const View *view, const AnnotationRequest *request,
			     const GPtrArray *functions);
