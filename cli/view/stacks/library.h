/* cli/view/stacks/library.h
 *
 * The time in libraries and in the system, charged to the line and loop of the user's own code that
 * caused it. Time in OpenMP and MPI is set apart, as waiting.
 *
 * The user's code is that of the program, or of a library in no known category. Where a stack has
 * such code with source lines, code without them counts as a library.
 */
#pragma once

#include "cli/view/job/category.h"
#include "cli/view/job/kernel.h"

/* The callee where the caller entered the kernel itself. */
#define LIBRARY_SYSTEM_CALL "[system call]"
/* And where the kernel stepped in to give it pages. */
#define LIBRARY_PAGE_FAULTS "[page faults]"

typedef struct {
	/* As the caller names it; the kernel's module if it stepped in, as for an interrupt. */
	char *callee;
	TimeCategory category;
	bool waits;
	Tally time;
	/* The parts of it in the kernel: where that stepped in, and where it was called. */
	KernelTime unasked;
	KernelTime asked;
	/* The kernel stepped in at the caller's own code. That is one call for a function and loop,
	 * at the line that has the most of it. */
	bool is_interruption;

	const FunctionView *caller; /* NULL for a wait with no user's code on its stack. */
	const char *file;	    /* Of the call, system headers aside; NULL and 0 if unknown. */
	guint line;
	const char *source_function; /* The caller, or what is inlined there, headers aside. */
	const LoopView *loop; /* The nearest around the call, perhaps in a caller; or NULL. */

	/* For a wait in OpenMP, the parallel region that it lies in or that it ends. */
	bool in_region;
	const char *region_file;
	guint region_line;
} LibraryCall;

/* OpenMP and MPI. */
bool library_is_waiting(TimeCategory category);
/* What MPI does besides passing messages, such as MPI_Init, by its C or Fortran name or NULL. */
bool library_is_chore(const char *callee);

/* Fills the view's `library_calls` and `waits`, which stay empty without stacks. */
void library_charge(View *view);
