/* symbolize/functions.h
 *
 * Makes ImageFunctions as they are asked for, from the pieces of a file and from its DWARF.
 */
#pragma once

#include "symbolize/debug_info.h"
#include "symbolize/image.h"
#include "symbolize/pieces.h"

typedef struct Functions Functions;

/* Borrows both. */
Functions *functions_create(const Pieces *pieces, DebugInfo *debug_info);
void functions_destroy(Functions *functions);

/* The function that a piece is, or is a part of. */
const ImageFunction *functions_get(Functions *functions, const Piece *piece);
