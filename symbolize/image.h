/* symbolize/image.h
 *
 * One ELF file with whatever debug information can be found for it. It answers which function an
 * address is in, and from which source lines it came. Indexes are built lazily, for the parts that
 * are asked about. Strings live as long as the Image, and are bytes from a hostile file.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/address.h"
#include "symbolize/spill.h"

typedef struct Image Image;

typedef struct {
	int fd;		  /* Borrowed; the Image keeps a copy. */
	const char *path; /* As the target sees it: for messages, and to find debug files. */
	int root_fd;	  /* The target's root, under which other files are sought; -1 for ours. */
	Spill *spill;	  /* Borrowed, for large compressed sections; NULL keeps them in memory. */
} ImageSource;

typedef struct {
	const char *name;	  /* Demangled; NULL where a stripped file gives only the range. */
	const char *linkage_name; /* As in the symbol table, or NULL. */
	const char *const *aliases; /* Other names for the same code, NULL-terminated. */
	ElfVaddr entry;
	const ElfRange *ranges; /* The one with the entry first, then `.cold` parts. */
	guint range_count;
	const char *file; /* Of its definition, or NULL. */
	guint line;
	const char *producer; /* The compiler and its flags, or NULL. */
} ImageFunction;

typedef struct {
	const char *function; /* Demangled, or NULL. */
	const char *file;     /* NULL if unknown. */
	guint line;	      /* 0 if the code belongs to no line. */
	guint column;
	const char *recorded_file; /* `file` as the compiler wrote it, with any `.` and `..`. */
} ImageFrame;

Image *image_create(const ImageSource *source, GError **error);
Image *image_create_from_path(const char *path, GError **error);
void image_destroy(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_destroy)

/* Where DEBUGINFOD_URLS is set and a debug file is missing, downloads it; otherwise does nothing.
 * It needs sockets, writes a cache, and comes before any question to the image. After a failure the
 * image is as usable as before. */
bool image_fetch_debug_files(Image *image, guint limit_ms, GError **error);

typedef struct {
	gint64 deadline_us; /* In g_get_monotonic_time's terms. */
	/* Returns a descriptor, or a negative errno. */
	int (*download)(void *context, const char *build_id, gint64 deadline_us);
	void *context;
} DebugFetch;

/* The same, for a process that has another do the downloading. */
bool image_fetch_debug_files_through(Image *image, const DebugFetch *fetch, GError **error);

/* An EM_ constant. */
guint image_machine(const Image *image);
/* In hexadecimal, or NULL. */
const char *image_build_id(const Image *image);
/* Changes whenever the file or one of its debug files does, loose .dwo files aside. Reads no
 * DWARF. */
const char *image_identity(Image *image);
/* False once an answer has lacked a .dwo file, whose return the identity would not show. */
bool image_identity_suffices(Image *image);
/* What is missing and how to get it, as one line for the user, or NULL. */
const char *image_note(Image *image);

/* The text of a source file that the image names; NULL if it cannot be read, is over 16 MiB, or is
 * newer than the image. The caller frees it. */
GBytes *image_read_source(const Image *image, const char *path);

/* False if no loadable segment holds the offset. */
bool image_find_vaddr(const Image *image, FileOffset offset, ElfVaddr *vaddr);

/* The file's bytes from an address to the end of its segment, or NULL. */
const guint8 *image_bytes(const Image *image, ElfVaddr address, gsize *size_bytes);

bool image_holds_code(const Image *image, ElfVaddr address);

/* The address that a pointer at `slot` holds once loaded, relative relocations applied. */
bool image_read_pointer(Image *image, ElfVaddr slot, ElfVaddr *value);

/* The linkage name of the symbol that a GOT slot is bound to, or NULL. */
const char *image_find_slot_name(Image *image, ElfVaddr slot);

/* NULL if no symbol, unwind entry or PLT stub covers the address. A stub is `name@plt`. */
const ImageFunction *image_find_function(Image *image, ElfVaddr address);

/* The linkage name of the function at an address, or NULL. Unlike the above, it reads no DWARF. */
const char *image_find_linkage_name(Image *image, ElfVaddr address);

/* The UnwindRows that the compiler's tables give, or none unless the code is x86-64. Code that
 * they leave out is UNWIND_UNREAD. */
GArray *image_read_unwind_rows(Image *image);

/* Every function, by address, as `const ImageFunction *`. The caller frees the array only. */
GPtrArray *image_list_functions(Image *image);
/* The same one at a time, from a position of 0; NULL after the last. */
const ImageFunction *image_next_function(Image *image, guint *position);

/* Replaces the contents of `frames` with the ImageFrames of an address, innermost first: always
 * one at least. Returns the next address at which the answer may differ. */
ElfVaddr image_find_frames(Image *image, ElfVaddr address, GArray *frames);

/* A statement with no code, such as `for (;;)`, shares an address with the start of its body. Of
 * those at an address, the last line before `line` in a file; or 0. Only gcc records them. */
guint image_find_opening(Image *image, ElfVaddr address, const char *path, guint line);
