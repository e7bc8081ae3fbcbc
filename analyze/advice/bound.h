/* analyze/advice/bound.h
 *
 * The model's greatest bound on a loop's hottest path, and its cause, in words.
 */
#pragma once

#include "analyze/advice/case.h"

/* A limit that explains less of the cycles than this is not the whole story. */
#define LEAST_EXPLAINED 0.7

/* Appends one sentence without its subject: "waits for the divider: ...". */
void bound_describe(const Case *loop, GString *text);
/* The same for LIMIT_OVERLAP. */
void bound_describe_overlap(const Case *loop, GString *text);
