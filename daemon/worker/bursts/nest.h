/* daemon/worker/bursts/nest.h
 *
 * The blocks around a sampled place through which a count can come down to it: the headers of its
 * loops, its function's entry, the call to that, the caller's loops, and so on outwards.
 */
#pragma once

#include "analyze/counts/census.h"

#define NEST_MAX_FRAMES 6
#define NEST_MAX_RUNGS 12

typedef enum {
	TIE_AROUND,   /* The rung below runs any number of times for each of its executions. */
	TIE_EQUAL,    /* Just once. */
	TIE_MAY_CALL, /* It has a call that may lead elsewhere too. */
} Tie;

/* A block, in one process. */
typedef struct {
	const Function *code;
	BlockId id;
	guint64 bias; /* From an ELF address to the process's. */
	Tie tie;      /* To the rung below. */
	/* Of the block that stands for its function's calls, where the caller is known. */
	Place caller;
	guint64 caller_bias;
} Rung;

typedef struct {
	guint pid;
	guint tid;
	guint count;
	Rung rungs[NEST_MAX_RUNGS]; /* The first is the header of the sampled loop. */
} Nest;

/* Adds the rungs of the next frame outwards. False if the nest can go no further. */
bool nest_add_frame(Nest *nest, Place place, ProcessAddr address);

/* The block before the loop that holds this rung, or else before the next loop around it; 0 if
 * there are several ways in. */
guint64 nest_find_doorstep(const Nest *nest, guint rung);

guint64 rung_process_addr(const Rung *rung);
/* For a rung that has a caller. */
guint64 rung_return_addr(const Rung *rung);
/* For such a rung, an instruction at which that address is on top of the stack. */
guint64 rung_find_bare_addr(const Rung *rung);
/* For such a rung, its function's part of the time of all that the call leads to. */
double rung_find_share_of_call(const Rung *rung, const Census *census);
/* For such a rung, whether a count of its function's calls cannot do without that caller's. */
bool rung_has_major_caller(const Rung *rung, const Census *census);
/* The innermost loop that holds it, or NO_INDEX. */
gint rung_loop(const Rung *rung);
bool rung_heads_loop(const Rung *rung);
/* The time of that loop, or else of the function. */
const Region *rung_region(const Rung *rung, const Census *census);
bool rung_region_contains(const Rung *rung, ProcessAddr address);
/* The share of that time which is spent in the same line of the cache as an address. */
double rung_line_share(const Rung *rung, const Census *census, guint64 process_addr);
/* The same without its caller's code, which takes no part of the rung's own time. */
double rung_line_share_within(const Rung *rung, const Census *census, guint64 process_addr);
/* An instruction of the block at which a breakpoint slows next to nothing; 0 if there is none. */
guint64 rung_find_quiet_addr(const Rung *rung, const Census *census);
/* From the first byte of the rung's loop to its last, as ELF addresses. */
ElfRange rung_loop_span(const Rung *rung);
