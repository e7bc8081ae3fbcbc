/* workloads/advice/kernel.h
 *
 * Each file beside this one is named for a kind of advice. It has a kernel that deserves that
 * advice, and that follows it when FIXED is defined or mk/advice.mk gives it other options.
 */
#pragma once

/* Elements in an array that stays in L1, and how often a run goes over it. */
#define SMALL 1000
#define PASSES 1000

/* The compiler may assume nothing about a kernel's arguments. */
#if __has_attribute(noipa)
#define OPAQUE __attribute__((noipa))
#else
#define OPAQUE __attribute__((noinline))
#endif

void prepare(void);
/* A few milliseconds of work. Returns a checksum. */
double run(void);
