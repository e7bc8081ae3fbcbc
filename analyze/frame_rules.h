/* analyze/frame_rules.h
 *
 * Unwind rules for code that came without any, as BLAS kernels and other assembly do. They follow
 * from tracking the stack pointer and the saved registers through the function's blocks.
 */
#pragma once

#include "analyze/function.h"

/* UnwindRows, all marked as guessed. A row's file offset is its address minus `bias`. */
GArray *frame_rules_derive(const Function *function, guint64 bias);
