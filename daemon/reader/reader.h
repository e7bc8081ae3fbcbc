/* daemon/reader/reader.h
 *
 * The only process that parses a target's files. It turns file offsets into functions with their
 * blocks, loops and lines, for the worker that started it. Its crash costs one image its symbols.
 */
#pragma once

#include <glib.h>

/* Answers on READER_FD until the worker hangs up, then exits. Returns only if it cannot begin. */
void reader_run(GError **error);
