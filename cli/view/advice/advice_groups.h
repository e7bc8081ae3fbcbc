/* cli/view/advice/advice_groups.h
 *
 * The job's advice as it is read: Tips that say the same of different loops make one entry.
 */
#pragma once

#include "cli/view/advice/advice.h"

typedef struct {
	const Tip *first;
	GPtrArray *others;  /* Tips whose text differs from the first's only in its place. */
	double saved_share; /* Of them all. */
} TipGroup;

/* TipGroups, in the order of their first Tips, which they point to. */
GArray *tips_group(const GArray *tips);
/* The job's speed-up from all its changes; 0 if it cannot be told. */
double tip_group_job_gain(const TipGroup *group);
