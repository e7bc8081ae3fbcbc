/* store/merged_history.h
 *
 * The shares over time of several profiles, laid on one time line by when each began.
 */
#pragma once

#include "store/profile.h"

typedef struct MergedHistory MergedHistory;

MergedHistory *merged_history_create(void);
void merged_history_destroy(MergedHistory *history);

/* `functions` has the id in the whole of each of the part's functions. */
void merged_history_add(MergedHistory *history, const Profile *part, const guint *functions);
/* Gives the whole its rows, once its session has the earliest start. */
void merged_history_put(const MergedHistory *history, Profile *whole);
