/* cli/view/job/category.h
 *
 * What kind of work a function does: the program's own, or that of a runtime or of the system.
 * The names of its module and its symbol decide.
 */
#pragma once

#include "cli/view/view.h"

typedef enum {
	CATEGORY_BINARY, /* An executable's own code. */
	CATEGORY_MPI,
	CATEGORY_OPENMP,
	CATEGORY_PTHREAD,
	CATEGORY_MATH,
	CATEGORY_MEMORY, /* Allocation. */
	CATEGORY_STRING,
	CATEGORY_IO,
	CATEGORY_SYSTEM,
	CATEGORY_OTHERS, /* Any other library, and code in no file. */
	CATEGORY_COUNT,
} TimeCategory;

TimeCategory category_of(const FunctionView *function);

/* "binary", "mpi", "openmp" and so on, as in JSON. */
const char *category_name(TimeCategory category);
/* "the program", "MPI", "OpenMP" and so on, as in a sentence. */
const char *category_title(TimeCategory category);

/* MPI, OpenMP and pthreads, whose time goes on coordination and waiting. */
bool category_is_parallel_runtime(TimeCategory category);
/* Code that the user may be able to change. */
bool category_is_tunable(TimeCategory category);
