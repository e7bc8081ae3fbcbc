/* cli/view/loop/subject.h
 *
 * What a loop's or a function's page is about.
 */
#pragma once

#include "cli/view/loop/timeline.h"
#include "cli/view/source/source.h"

typedef struct {
	bool timeline;
	guint iterations; /* 0 leaves it to the timeline. */
	bool full;	  /* Every path and instruction, however many there are. */
	Sources *sources;
} SubjectOptions;

typedef struct {
	const SubjectOptions *options;
	const FunctionView *function;
	const LoopView *loop; /* NULL on a function's page. */
	const BodyView *body;
	TimelineView *timeline; /* NULL unless it was asked for. */
	GPtrArray *namesakes; /* The FunctionViews that its name matched, itself first; or NULL. */
} Subject;

/* A function's timeline is that of its chief loop, or of its code if it has no loop. */
Subject *subject_create(const View *view, const FunctionView *function, const LoopView *loop,
			const SubjectOptions *options, GError **error);
void subject_destroy(Subject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_destroy)

/* Whether a block is part of the subject, the loops inside it included. */
bool subject_has_block(const Subject *subject, const Block *block);

/* A function's LoopViews, those that matter most first: by time, or else innermost main versions
 * by their depth and work. The caller frees the array. */
GPtrArray *subject_rank_loops(const View *view, const FunctionView *function);

/* False, with the error, unless the code is x86-64 and the View has a core to model. */
bool subject_check_machine(const View *view, GError **error);

/* The loop with an id, or the innermost one around an `0x` address. */
const LoopView *subject_find_loop(const View *view, const char *name, GError **error);
/* Whether the text is an `0x` address. */
bool subject_parse_address(const char *text, ElfVaddr *address);
