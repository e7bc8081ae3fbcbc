/* Two levels of inlining, for the symbolizer's tests. They find lines by the comments. */
#pragma once

static inline __attribute__((always_inline)) long scramble(long value)
{
	return value * value % 1000003; /* in scramble */
}

static inline __attribute__((always_inline)) long step(long value)
{
	return scramble(value + 7) ^ value; /* in step */
}
