/* cli/text/page.h
 *
 * A page of text about a profile, and the sections that pages are made of. A section is a file of
 * its own. It sets itself apart from the one before, and prints nothing if it has nothing to say.
 */
#pragma once

#include "cli/options/view_options.h"
#include "cli/text/format.h"

typedef struct {
	const View *view;
	const ViewOptions *options;
	Terminal *terminal;
} Page;

typedef void SectionFunc(const Page *page);

/* What was sampled and how, and whether the profile is whole. */
SectionFunc section_header;
/* The share of the time in loops and in each category, the threads' balance, and the build. */
SectionFunc section_summary;
SectionFunc section_loops;
/* What limits the hottest loops, and the changes that would gain the job most. */
SectionFunc section_advice;
SectionFunc section_functions;
SectionFunc section_lines;
/* Whether the time of lines and instructions was moved from where samples landed, or
 * from line 0. */
SectionFunc section_skid;
/* The user's lines that cause time in libraries, and those that wait in OpenMP and MPI. */
SectionFunc section_library_calls;
SectionFunc section_waits;
/* How much of the time has stacks that are not whole. */
SectionFunc section_stack_ends;
SectionFunc section_modules;
SectionFunc section_threads;
SectionFunc section_processes;
/* Each loop's time over the ranks of a parallel job. */
SectionFunc section_ranks;
/* What could not be read. */
SectionFunc section_notes;
/* The commands to try next. */
SectionFunc section_next;
SectionFunc section_blocks;
/* The instructions of the blocks that section_blocks lists. */
SectionFunc section_block_code;

/* Prints the header and then, unless there are no samples, each section up to a NULL. */
void page_print(const View *view, const ViewOptions *options, SectionFunc *const *sections);

/* How many of a hottest-first list to show: --top, or else up to `usual` of those that matter.
 * Each element has its Tally at `offset`. */
guint page_row_count(const Page *page, const GPtrArray *list, gsize offset, guint usual);

void page_print_block_code(const Page *page, const FunctionView *function, const Block *block);
void page_print_table(const Page *page, const Table *table);
/* Says what a list's elements from `shown` on add up to, if there are any. */
void page_print_rest(const Page *page, const GPtrArray *list, gsize offset, guint shown,
		     const char *noun);
