/* analyze/advice/access.h
 *
 * How well a memory access uses the cache lines that it brings in.
 */
#pragma once

#include "analyze/advice/body.h"

typedef enum {
	PATTERN_FIXED,	  /* The same address each time, or no access. */
	PATTERN_DENSE,	  /* Its stream leaves no gaps. */
	PATTERN_GAPPED,	  /* It leaves some, but stays close. */
	PATTERN_TABLE,	  /* By an index so narrow that the table fits in L1. */
	PATTERN_STRIDED,  /* Each element is on a line of its own. */
	PATTERN_VARIABLE, /* A stride that is known only at run time. */
	PATTERN_INDIRECT, /* Through an index or pointer from memory, or a computed one. */
	PATTERN_CHASE,	  /* Each load gives the address of the next. */
} Pattern;

/* For each stream, whether it uses at most a quarter of the cache lines that it brings in. */
bool *access_find_sparse_streams(const Streams *streams);

Pattern access_pattern(const Body *body, const Value *value);

/* Whether a value is part of a machine's state, whose next one comes from a table and the input, or
 * from several tables that are narrow or that steer the loop. */
bool access_is_state(const Body *body, const Value *member);

/* The share of the loop's time on the path's accesses of one pattern. */
double access_share(const Body *body, Pattern pattern);
