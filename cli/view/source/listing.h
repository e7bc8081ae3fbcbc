/* cli/view/source/listing.h
 *
 * The time of some functions, laid on the lines of the source files that they came from. Inlined
 * code counts twice: as `self` on its own line, and in `total` on each line that called it. The
 * `total` of a line holds the time of its callees too.
 */
#pragma once

#include "cli/view/view.h"

typedef struct {
	guint line; /* 0 for the file's code that has no line. */
	Tally self;
	Tally total;
} ListedLine;

typedef struct {
	const char *file;
	const ModuleView *module; /* Of the first function that has time in it. */
	bool inlined;		  /* It has time only through code inlined from it. */
	Tally self;
	Tally total;
	GArray *lines;	  /* ListedLine, by line, of those that have time. */
	GPtrArray *loops; /* LoopView, of those that have time and their statement here. */
} Listing;

/* A Listing for each file, which the array owns: the functions' own files first, then the hottest.
 */
GPtrArray *listings_create(const FunctionView *const *functions, guint count);

/* The lines of a file that a function covers, code inlined into it aside. False if there is none.
 */
bool listing_function_lines(const Listing *listing, const Function *function, guint *first,
			    guint *last);

/* Why a function has no source lines, to follow the name of its module. */
const char *listing_why_no_lines(const View *view, const FunctionView *function);
