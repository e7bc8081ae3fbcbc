/* cli/json/code.h
 *
 * The JSON documents of `loop`, `function` and `analyze`; docs/metrics.md lists their members.
 */
#pragma once

#include "cli/json/paths.h"
#include "cli/view/binary.h"
#include "cli/view/loop/subject.h"

/* The document of `perfd loop` or `perfd function`. */
json_t *json_from_subject(const View *view, const Subject *subject);

/* The document of `perfd analyze` for some Subjects of one View, with every detail. */
json_t *json_from_static_subjects(const View *view, const GPtrArray *subjects);
/* Prints that for a whole binary, with each path's main figures, as it goes. */
void json_print_binary(Binary *binary);

/* Adds what a page says of a path to the object from json_from_path. */
void json_put_path_details(json_t *object, const View *view, const BodyView *body,
			   const PathAnalysis *path);
/* Of those, only `ports` and `chain`. */
void json_put_path_pressure(json_t *object, const View *view, const BodyView *body,
			    const PathAnalysis *path);
json_t *json_from_timeline(const View *view, const TimelineView *timeline);
