/* cli/view/stacks/steps.h
 *
 * The frames that one place in the code stands for: its function, and within that the loops and
 * inlined calls around the place, from the outside in.
 */
#pragma once

#include "cli/view/view.h"

/* A place within more loops and inlined calls than this keeps the outer ones. */
#define MAX_PLACE_STEPS 96

typedef enum {
	STACK_STEP_FUNCTION,
	STACK_STEP_INLINED,
	STACK_STEP_LOOP,
	STACK_STEP_MARK, /* Stands for callers that are not known. */
} StackStepKind;

typedef struct {
	StackStepKind kind;
	const char *name;	      /* NULL for a loop. */
	const FunctionView *function; /* Whose code it is; NULL for a mark. */
	const LoopView *loop;
} StackStep;

/* Appends the StackSteps. A loop has the same steps before it, from whichever place in it. */
void stack_steps_append(GArray *steps, const FunctionView *function, ElfVaddr address);

/* Such as "[cut]"; NULL for the kinds of frame that need no mark. */
const char *stack_steps_mark_name(FrameKind kind);

/* "solve", or "loop solver.c:40". The caller frees it. */
char *stack_step_title(const StackStep *step);
