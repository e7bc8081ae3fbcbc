/* daemon/reader/describe.h
 *
 * Joins the symbolizer and the analyzer: turns an address in an image into a Function with its
 * blocks, loops and lines. It does no I/O of its own, so `perfd analyze` calls it too.
 */
#pragma once

#include "analyze/function.h"
#include "symbolize/image.h"

typedef struct Describer Describer;

/* Borrows the image. `module` is the file's base name, which names unnamed code. */
Describer *describer_create(Image *image, const char *module);
void describer_destroy(Describer *describer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Describer, describer_destroy)

/* The function that holds an address, or NULL if the image has no code there. In a stripped
 * file, an unwind entry that turns out to be another function's cold part gives that function. */
Function *describer_describe(Describer *describer, ElfVaddr address);
