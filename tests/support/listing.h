/* tests/support/listing.h
 *
 * Turns x86-64 assembly into Instructions, on any CPU. It needs a scratch folder (shell.h).
 */
#pragma once

#include "analyze/instruction.h"

/* From AT&T syntax, with semicolons or line ends between instructions. */
GArray *listing_assemble(const char *text);
/* The same, as machine code. */
GBytes *listing_encode(const char *text);
