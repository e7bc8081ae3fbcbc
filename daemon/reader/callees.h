/* daemon/reader/callees.h
 *
 * What a function's analysis needs to know about the other functions of its image: whether they
 * return, and whether they are really cold parts of it. Answers are kept.
 */
#pragma once

#include "analyze/flow/flow.h"
#include "symbolize/image.h"

typedef struct Callees Callees;

/* Borrows the image. */
Callees *callees_create(Image *image);
void callees_destroy(Callees *callees);

/* True when in doubt. */
bool callees_may_return(Callees *callees, FlowCallee callee);

/* A stripped file does not say which unwind entries are cold parts. One counts as such when it and
 * another function jump into each other. Returns that function, or NULL. */
const ImageFunction *callees_find_hot_part(Callees *callees, const ImageFunction *part);
