/* base/search.h
 *
 * Binary searches for a place between items, which bsearch cannot find.
 */
#pragma once

#include <glib.h>

/* How many items from the start of a sorted list satisfy `condition`, an expression of `index`,
 * which this declares. That is also the index of the first item that does not. */
#define SEARCH_COUNT_WHILE(index, count, condition)                                                \
	({                                                                                         \
		guint low_ = 0;                                                                    \
		for (guint high_ = (count); low_ < high_;) {                                       \
			guint index = low_ + (high_ - low_) / 2;                                   \
			if (condition)                                                             \
				low_ = (index) + 1;                                                \
			else                                                                       \
				high_ = (index);                                                   \
		}                                                                                  \
		low_;                                                                              \
	})

/* In a sorted array that is not empty, the index of the last item whose `member` is at most `key`,
 * or 0 if there is none. It is for tables too large for the cache: it has no branch, and fetches
 * both of the next candidates early. */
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
