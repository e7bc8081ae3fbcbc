/* analyze/statements/outline_languages.h
 *
 * The readers behind an Outline. Each appends SourceLoops in the order of their starts, and leaves
 * their parents to the caller. A label is a loop with no last line until a `goto` leads back to it.
 * The text has LF line ends, and ends with its first NUL.
 */
#pragma once

#include "analyze/statements/outline.h"
#include "analyze/statements/tokens.h"

void outline_read_braces(const char *text, Dialect dialect, GArray *loops);
void outline_read_fortran(const char *text, bool is_fixed_form, GArray *loops);
