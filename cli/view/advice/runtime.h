/* cli/view/advice/runtime.h
 *
 * The runtime of a language that is compiled as it runs. Its loops, such as those of JavaScript's
 * Map or sort, are no more the user's to change than the C library's.
 */
#pragma once

#include "cli/view/view.h"

/* Whether a function has no source lines, and spends most of its time called by generated code that
 * its own module called. A native library that the generated code merely uses does not. */
bool runtime_holds(const View *view, const FunctionView *function);
