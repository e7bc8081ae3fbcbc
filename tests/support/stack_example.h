/* tests/support/stack_example.h
 *
 * The profile of example.h, with 1,000 more samples that have call stacks. `relax` calls from
 * heat.c:4 in its outer loop, from heat.c:6 in its inner loop, and from `scale` inlined there.
 *
 *  400  start > heat > relax:6 > libm
 *  200  start > heat > relax:6 > relax:scale > libm
 *  100  start > heat > relax:6 > relax, outside loops
 *  100  start > heat > relax:6 > folded > libm
 *  150  cut > relax:4 > libgomp
 *   50  broken > libm
 */
#pragma once

#include "tests/support/example.h"

/* NULL stands for example_function(). */
void stack_example_write(const char *path, const Function *function);
