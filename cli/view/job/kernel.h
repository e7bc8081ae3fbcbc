/* cli/view/job/kernel.h
 *
 * What the kernel was doing in a sample. A stack has only the kernel's last function, so its name
 * must tell; most names tell nothing, and only sums of many samples are evidence.
 */
#pragma once

#include "cli/view/view.h"

typedef enum {
	KERNEL_WORK_OTHER,
	KERNEL_WORK_MAPS,	 /* Gives a process pages. */
	KERNEL_WORK_MAPS_SHARED, /* Those of a file, or copies of its parent's. */
	KERNEL_WORK_UNMAPS,	 /* Takes pages back. */
	KERNEL_WORK_COUNT,
} KernelWork;

/* Time in the kernel, by its work. */
typedef struct {
	Tally work[KERNEL_WORK_COUNT];
} KernelTime;

KernelWork kernel_work_of(const char *name);

void kernel_time_add(KernelTime *sum, const KernelTime *part);
Tally kernel_time_sum(const KernelTime *time);
/* Whether so much of it is on pages that the rest, in locks and lists, must be for them too. */
bool kernel_time_is_paging(const KernelTime *time);

/* Whether a timer's samples fall in it for the work that went before, with interrupts off. */
bool kernel_enables_interrupts(const FunctionView *function);
