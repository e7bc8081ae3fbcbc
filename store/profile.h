/* store/profile.h
 *
 * A profile as data in memory: what was observed, and nothing derived. Every id in it has been
 * checked, and no sum of its counts or weights passes 2^63.
 */
#pragma once

#include "store/rows.h"

typedef struct {
	SessionRow session;
	GArray *modules;       /* ModuleRow, by id, as are the next four. */
	GArray *threads;       /* ThreadRow. */
	GArray *sites;	       /* SiteRow. */
	GArray *function_rows; /* FunctionRow. */
	GPtrArray *functions;  /* Function, decoded from those. */
	GArray *frames;	       /* FrameRow: frame N is at index N - 1. */
	GArray *samples;       /* SampleRow. */
	GArray *evidence;      /* Evidence, for counts. */
	GArray *history;       /* HistoryRow. Rows for the same loop add up. */
} Profile;

/* One with no rows. */
Profile *profile_create(void);
/* Reads the file as of its last commit, and lets go of it. */
Profile *profile_load(const char *path, GError **error);
/* Only `session` is filled, which is quick; the arrays are empty. */
Profile *profile_load_session(const char *path, GError **error);
/* Functions that `before` has are not decoded again.
 * Without stacks, which is much quicker, it has no frames and no evidence for counts. */
Profile *profile_load_again(const char *path, const Profile *before, bool with_stacks,
			    GError **error);
void profile_destroy(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_destroy)

/* As perf names it: "cpu-clock", "cycles" or "instructions". */
const char *profile_event_name(ProfileEvent event);
