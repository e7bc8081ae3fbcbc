/* analyze/counts/calls.h
 *
 * Ties a function's calls to the blocks that make them. A direct call runs as often as its block.
 * Of one through a pointer or a tail call, only bursts can tell how often it leads here.
 */
#pragma once

#include "analyze/counts/member.h"

/* Takes a row of EVIDENCE_ENTRIES whose `per` is a block of another function. */
void calls_note_share(Member *callee, const Evidence *row);

/* Whether the callers whose calls can be counted have nearly all of the function's time. */
bool calls_can_be_summed(const Estimate *estimate, const Member *member);
/* For such a function, once the networks are built. */
void calls_add_sums(Estimate *estimate, Member *member);

/* Once solved. A minor caller has little of a function's loops, but may make most of its calls; so
 * these are unknown unless its are known too. */
Measure calls_find_result(const Estimate *estimate, const Member *member);
