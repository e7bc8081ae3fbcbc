/* analyze/metrics/strides.h
 *
 * Sorts a loop's memory streams by how well they suit caches and vectors.
 */
#pragma once

#include "analyze/streams/streams.h"

typedef enum {
	STRIDE_ZERO,
	STRIDE_ONE, /* A constant step that leaves no gaps. */
	STRIDE_N,   /* A constant step with gaps. */
	STRIDE_UNKNOWN,
	STRIDE_INDIRECT,
	STRIDE_CLASS_COUNT,
} StrideClass;

typedef struct {
	StrideClass *classes; /* One for each stream. */
	/* Of streams. One that only pushes, pops, calls and returns use is not counted. */
	guint counts[STRIDE_CLASS_COUNT];
} Strides;

void strides_init(Strides *strides, const Streams *streams);
void strides_deinit(Strides *strides);

/* The streams' mean weight, 0 to 1; NAN if there are none. */
double strides_efficiency(const Strides *strides);

/* "0", "1", "n", "unknown" or "indirect". */
const char *stride_class_name(StrideClass class);
