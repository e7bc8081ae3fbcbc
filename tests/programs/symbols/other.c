/* A second unit for spin.c, with a function that nothing calls. */
#include "kernel.h"

long unused(long value)
{
	return step(value + 1);
}

long other(long value)
{
	return step(value) * value; /* in other */
}
