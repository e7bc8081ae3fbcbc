/* daemon/worker/reader_link.h
 *
 * A worker's hold on its reader process: starts it when there is a question, limits its time, and
 * starts another after a crash.
 */
#pragma once

#include <stdbool.h>

#include "base/fd.h"

typedef struct ReaderLink ReaderLink;

/* Gets an answer of ANSWER_TYPE; or NULL, and what became of the reader. */
typedef void AnswerHandler(GVariant *answer, const char *fault, void *context);

ReaderLink *reader_link_create(AnswerHandler *handler, void *context);
void reader_link_destroy(ReaderLink *link);

/* One question at a time. The handler is called later, from the main loop, exactly once. */
void reader_link_ask(ReaderLink *link, GVariant *question, const Fd *fds, guint fd_count);
