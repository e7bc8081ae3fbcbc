/* daemon/reader/jit.h
 *
 * The code that one process compiled as it ran: names from its perf map, and loops from its memory.
 * Both change, so an earlier answer may go out of date.
 */
#pragma once

#include "daemon/reader/module.h"

typedef struct Jit Jit;

Jit *jit_create(void);
void jit_destroy(Jit *jit);

/* A floating GVariant of ANSWER_TYPE. */
GVariant *jit_answer(Jit *jit, const ModuleSource *source, const guint64 *addresses, gsize count);
