/* tests/support/assembled.h
 *
 * Makes a Function, with its blocks and loops, of x86-64 assembly. It needs a scratch folder.
 */
#pragma once

#include "analyze/function.h"

/* As listing_assemble takes it. */
Function *assembled_function(const char *text);
/* The address of its instruction with this number, from 0. */
ElfVaddr assembled_address(const Function *function, guint instruction);
