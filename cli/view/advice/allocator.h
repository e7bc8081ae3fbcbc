/* cli/view/advice/allocator.h
 *
 * Which malloc a job uses, by its sampled modules and functions, and the settings that it takes.
 */
#pragma once

#include "cli/view/view.h"

typedef struct {
	const char *name;
	bool is_default; /* The C library's. */
	/* For the environment; NULL where perfd knows of none. */
	const char *keeps_pages;
	const char *uses_huge_pages;
} Allocator;

const Allocator *allocator_of(const View *view);
