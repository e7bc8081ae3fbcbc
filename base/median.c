#include "base/median.h"

#include <stdlib.h>

#include "base/compare.h"

static int compare(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

double median_find(double *values, guint count)
{
	qsort(values, count, sizeof(*values), compare);
	return count > 0 ? values[(count - 1) / 2] : 0;
}
