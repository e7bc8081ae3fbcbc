/* cli/text/code/code_page.h
 *
 * The page of one loop or one function, from a profile or from a binary alone. It is a list of
 * sections, in code_page.c: the verdict first, then the code, then the model's tables.
 */
#pragma once

#include "cli/text/page.h"
#include "cli/view/loop/subject.h"

typedef void CodeSection(const Page *page, const Subject *subject);

/* What and where the subject is, its share of the time, and its versions. */
CodeSection code_section_title;
/* What limits the subject. */
CodeSection code_section_verdict;
/* Iterations, trips, cycles and calls, as they were measured. */
CodeSection code_section_counts;
/* The loops around it and inside it. */
CodeSection code_section_tree;
CodeSection code_section_source;
CodeSection code_section_assembly;
CodeSection code_section_paths;
CodeSection code_section_timeline;
/* What the model takes for granted. */
CodeSection code_section_assumptions;

void code_page_print(const Page *page, const Subject *subject);
/* For a screen on which only the start is seen. */
void code_page_print_source_first(const Page *page, const Subject *subject);

/* The tables of one path, for code_section_paths. */
void code_print_metrics(const Page *page, const PathAnalysis *path);
void code_print_cycles(const Page *page, const Subject *subject, const PathAnalysis *path);
void code_print_instructions(const Page *page, const Subject *subject, const PathAnalysis *path);

/* A figure for each port, in as many bands as the width needs. */
void code_print_ports(const Page *page, const char *label, const double *loads);
/* "?" for an instruction with no data, and so on; else "". */
const char *code_origin_mark(CostOrigin origin);

/* A listing longer than this is cut short, unless --full is given. */
#define CODE_MAX_ROWS 300

/* Sets a section apart, under a heading. */
void code_print_heading(const Page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A label, and beside it a value that wraps. */
void code_print_field(const Page *page, const char *label, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Cells for an instruction. Its time is empty where it has none. */
void code_add_time(Table *table, const View *view, Tally time);
void code_add_line(Table *table, const FunctionView *function, ElfVaddr address, const char *file);
void code_add_instruction(Table *table, const FunctionView *function, ElfVaddr address);
/* The source file that the subject's own lines are in, or NULL. */
const char *code_subject_file(const Subject *subject);

/* "1,024"; "about 3.2e+18" for a great many. */
Figure code_format_path_count(double count);
