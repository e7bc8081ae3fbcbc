/* cli/json/advice.h
 *
 * The summary, the verdicts and the advice as JSON.
 */
#pragma once

#include "cli/json/parts.h"

/* Adds `summary` and `advice` to a report. */
void json_put_summary(json_t *report, const View *view);
/* Adds `limit`, `verdict` and `advice` to a loop's object. */
void json_put_loop_advice(json_t *object, const View *view, const LoopView *loop);
