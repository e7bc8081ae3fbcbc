/* tests/support/example.h
 *
 * A small profile whose every figure is known, written through the real writer.
 *
 * `relax`, in heat.c, has a loop at line 4 around a loop at line 5, whose body at line 6 inlines
 * `scale` from scale.h. Of the 1,000 samples, each of 1 ms:
 *
 *   20  0x1000 xor    heat.c:3                     outside loops
 *   80  0x1002 xor    heat.c:4                     the outer loop
 *  500  0x1004 mulsd  scale.h:2, from heat.c:6     the inner loop
 *  100  0x1008 addsd  heat.c:6                     the inner loop
 *  100  0x100c dec    no line                      the inner loop
 *  150  the kernel, in no function; these are thread 101's, and all the others thread 100's
 *   50  /bin/heat, in no function
 */
#pragma once

#include "store/writer.h"

extern const SessionRow example_session;

Function *example_function(void);
/* Puts everything but the session, and does not commit. */
void example_put_rows(ProfileWriter *writer, const Function *function);
/* The whole profile. NULL stands for example_function(). */
void example_write(const char *path, const Function *function);
/* Writes heat.c and scale.h in the current folder. */
void example_write_source(void);
/* Runs SQL on a profile, to make one that the writer would not. */
void example_alter(const char *path, const char *sql);
