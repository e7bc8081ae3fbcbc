/* daemon/reader/unwinding.h
 *
 * Unwind rules for code that the compiler's tables leave out.
 */
#pragma once

#include "daemon/reader/describe.h"

/* UnwindRows for the functions that hold these offsets. */
GArray *unwinding_fill_gaps(Image *image, Describer *describer, const guint64 *offsets,
			    gsize count);
