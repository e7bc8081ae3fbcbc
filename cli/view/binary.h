/* cli/view/binary.h
 *
 * An executable, shared library or object file, seen through Views with no samples.
 */
#pragma once

#include "cli/view/view.h"

typedef struct Binary Binary;

/* `uarch` is NULL for this machine's CPU. Fails unless the file holds x86-64 code. */
Binary *binary_open(const char *path, const Uarch *uarch, GError **error);
void binary_destroy(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_destroy)

/* A View of no function, which tells the module and the core. It lives as long as the Binary. */
const View *binary_empty_view(const Binary *binary);

/* A View of the functions that a name means, or of that at `0xADDRESS` or `FILE+0xADDRESS`. NULL
 * means the only function. */
View *binary_select(Binary *binary, const char *name, GError **error);

typedef struct {
	/* Called on many threads at once, each with a View of one function. */
	gpointer (*convert)(const View *view);
	/* Takes the results on the caller's thread, by address. False ends the scan early. */
	bool (*take)(gpointer result, gpointer context);
	gpointer context;
} BinaryScan;

/* Goes through every function, with only a few in memory at a time. Loop ids run on from one
 * function to the next. */
void binary_scan(Binary *binary, const BinaryScan *scan);
