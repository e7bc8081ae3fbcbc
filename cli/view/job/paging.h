/* cli/view/job/paging.h
 *
 * The time that the kernel takes to give a job pages and to take them back. It needs call stacks
 * and the kernel's symbols.
 */
#pragma once

#include "cli/view/stacks/library.h"

typedef struct {
	KernelTime faults;   /* In the user's code, and in the routines that it calls. */
	KernelTime releases; /* In the system calls that give memory back. */
	/* The calls with the most of each, or NULL. */
	const LibraryCall *faulting;
	const LibraryCall *releasing;
} Paging;

/* Of the calls whose nearest loop is this one; of all for NULL. */
Paging paging_of(const View *view, const LoopView *loop);
