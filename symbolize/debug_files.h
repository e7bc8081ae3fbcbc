/* symbolize/debug_files.h
 *
 * Finds the files that hold an image's debug information, in the places where gdb looks. A
 * candidate counts only if its build id or checksum matches; otherwise the search goes on. No
 * DWARF is parsed or unpacked here.
 */
#pragma once

#include "symbolize/elf_file.h"

typedef struct {
	ElfFile *file;	  /* The image itself, borrowed. */
	const char *path; /* The image's, borrowed. */
	int root_fd;	  /* Borrowed. */

	/* Each is NULL if there is none. */
	ElfFile *separate; /* By build id or debuglink. */
	char *separate_path;
	ElfFile *shared;  /* What dwz factored out of several files. */
	ElfFile *package; /* Split DWARF, as a .dwp. */
	ElfFile *mini;	  /* The symbol table packed into `.gnu_debugdata`. */

	char *mismatched_path; /* A candidate from another build. */
	char *shared_path;     /* As the DWARF names it, whether found or not. */
	char *shared_build_id;
} DebugFiles;

void debug_files_init(DebugFiles *files, ElfFile *file, const char *path, int root_fd);
void debug_files_deinit(DebugFiles *files);

/* The file with the DWARF, or NULL. */
ElfFile *debug_files_dwarf(const DebugFiles *files);

/* The build id of the file that is missing, separate or shared, or NULL. */
const char *debug_files_wanted(const DebugFiles *files);
/* Takes a file from elsewhere. Unless it is the one that is wanted, frees it and returns false. */
bool debug_files_adopt(DebugFiles *files, ElfFile *found);

/* Differs whenever one of the files does. */
char *debug_files_identity(const DebugFiles *files);

/* Lends it to the image and to the files that have been found. */
void debug_files_use_spill(DebugFiles *files, Spill *spill);
