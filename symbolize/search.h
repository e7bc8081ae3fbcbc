/* symbolize/search.h
 *
 * The binary search behind every look-up. Its tables are seldom in the cache and its comparisons
 * cannot be predicted, so it has no branch, and fetches both of the next candidates early.
 */
#pragma once

#include <glib.h>

/* In a sorted array that is not empty, the index of the last item whose `member` is at most `key`,
 * or 0 if there is none. */
#define SEARCH_LAST_AT_MOST(items, count, member, key)                                             \
	({                                                                                         \
		guint low_ = 0;                                                                    \
		for (guint left_ = (count), half_; (half_ = left_ / 2) > 0; left_ -= half_) {      \
			__builtin_prefetch(&(items)[low_ + half_ / 2]);                            \
			__builtin_prefetch(&(items)[low_ + half_ + half_ / 2]);                    \
			low_ += (items)[low_ + half_].member <= (key) ? half_ : 0;                 \
		}                                                                                  \
		low_;                                                                              \
	})
