/* cli/json/parts.h
 *
 * The pieces that several JSON documents share. Each function returns a new reference.
 */
#pragma once

#include "cli/json/value.h"
#include "cli/view/view.h"

typedef json_t *JsonItemFunc(const View *view, const void *item);

/* An object with the members that begin every document: the schema and the totals. */
json_t *json_start_document(const View *view);

json_t *json_from_list(const View *view, const GPtrArray *items, JsonItemFunc *convert);
/* Takes the array, and the values in it. */
json_t *json_from_values(GPtrArray *values);
json_t *json_from_share(const View *view, Tally tally);
/* Null if it is unknown. */
json_t *json_from_measure(Measure measure);
/* Null for NULL. */
json_t *json_from_loop_id(const LoopView *loop);

/* The members that need no run. */
json_t *json_from_function_code(const FunctionView *function);
json_t *json_from_loop_code(const LoopView *loop);

/* JsonItemFuncs, for a FunctionView and a LoopView. */
json_t *json_from_function(const View *view, const void *item);
json_t *json_from_loop(const View *view, const void *item);

/* A list of json_from_loop for these LoopViews, made on several threads. */
json_t *json_from_loops(const View *view, const GPtrArray *loops);

/* A member of a loop's JSON or, with `part`, a member of that; of a list, of its first element.
 * The reference is borrowed, and NULL if there is none. */
const json_t *json_find_figure(const json_t *loop, const char *member, const char *part);

/* Adds `processes` and `ranks` to a report, and `ranks` to each of its loops. */
void json_put_ranks(json_t *report, const View *view);

/* Takes the value. */
static inline void json_put(json_t *object, const char *name, json_t *value)
{
	json_object_set_new_nocheck(object, name, value);
}
