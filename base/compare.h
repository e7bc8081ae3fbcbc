/* base/compare.h
 *
 * The result that a sort wants from two numbers of any type. Their difference would not do: it can
 * overflow, or round to 0.
 */
#pragma once

/* Negative if `a` is less, and so goes first; swap the two for a falling order. It evaluates each
 * twice. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
