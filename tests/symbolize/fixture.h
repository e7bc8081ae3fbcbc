/* tests/symbolize/fixture.h
 *
 * What the symbolizer's suites share. Commands see SPIN, the sources of a small program, and
 * SOURCES, their folder.
 */
#pragma once

#include <criterion/criterion.h>

#include "symbolize/image.h"
#include "tests/support/shell.h"

/* A suite's .init, in place of scratch_enter. */
void fixture_enter(void);

void fixture_write(const char *path, const char *text);
Image *fixture_open(const char *path);
/* According to nm. */
ElfVaddr fixture_address(const char *path, const char *symbol);
/* Fails the test if no function is there. */
const ImageFunction *fixture_function(Image *image, ElfVaddr address);
/* NULL if no function has the name. */
const ImageFunction *fixture_named(Image *image, const char *name);

/* Whether some address of a function has this chain, as "inner<middle<outer", with each frame on a
 * line that holds the comment "in NAME". */
bool fixture_has_chain(Image *image, const char *function, const char *chain);
void fixture_expect_spin_chain(const char *path);

/* Compares the places of all the frames of every code address with llvm-symbolizer's. */
void fixture_expect_agreement(const char *path, const char *reference_path);
