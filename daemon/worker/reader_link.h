/* daemon/worker/reader_link.h
 *
 * A worker's hold on its reader process: starts it when there is a question, asks one at a time,
 * limits its time, and starts another after a crash.
 */
#pragma once

#include "daemon/reader/messages.h"
#include "daemon/worker/files.h"

typedef struct ReaderLink ReaderLink;

/* Gets the answer's bytes, which may be anything; or NULL, and what became of the reader. */
typedef void AnswerHandler(const Message *answer, const char *fault, void *context);

typedef struct {
	QuestionKind kind;
	const HeldFile *file;
	const FileOffset *offsets;
	guint offset_count;
	AnswerHandler *handler;
	void *context;
} Question;

ReaderLink *reader_link_create(void);
/* Questions that are still open get no answer. */
void reader_link_destroy(ReaderLink *link);

/* The handler is called later, from the main loop, once. Questions about unwinding go first, since
 * copies of stacks pile up while they wait; so do those about compiled code, which may vanish. */
void reader_link_ask(ReaderLink *link, const Question *question);
bool reader_link_is_busy(const ReaderLink *link);
/* Whether an open question is about the file, or holds up stacks that may lead into it. */
bool reader_link_may_need(const ReaderLink *link, guint file_id);
/* Has the reader close a file, and all that it opened for it. */
void reader_link_forget(ReaderLink *link, guint file_id);
