/* cli/json/paths.h
 *
 * The static analysis as JSON. Each function returns a new reference.
 */
#pragma once

#include "cli/json/parts.h"
#include "cli/view/analysis.h"

/* The main figures of one path. */
json_t *json_from_path(const BodyView *body, const PathView *path);

/* Adds `uarch` and `uarch_is_nearest` to a document. */
void json_put_uarch(json_t *document, const View *view);
/* Adds `paths`, `path_count` and `version` to a loop's object. */
void json_put_loop_analysis(json_t *object, const View *view, const LoopView *loop);

/* A figure that is not a share of time, to four decimals; null for NAN. */
json_t *json_from_figure(double figure);
