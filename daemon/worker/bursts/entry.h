/* daemon/worker/bursts/entry.h
 *
 * The instructions at which a breakpoint sees that a loop is about to be entered.
 */
#pragma once

#include "analyze/instruction.h"
#include "daemon/burst_protocol.h"

#define ENTRY_CHOICES 2

/* The last instruction of a block. A hit comes before that runs, and it may be the one that sets
 * the loop's counter. */
typedef struct {
	guint block;
	ElfVaddr address;
	ZydisMnemonic guard; /* The jump, if the block may lead past the loop; or 0. */
	bool enters_by_jump;
} Entry;

/* Returns their number. The first is the better: a guard that runs in every round marks the rounds
 * too, which saves a hit. */
guint entry_list(const Function *code, guint loop, Entry *choices);

bool entry_is_taken(const Entry *entry, const BurstHit *hit);

/* The only block outside a loop that leads into it; or NO_INDEX. */
gint entry_find_way_in(const Function *code, guint loop);

/* Whether an iteration of the block's loop, or outside loops a call, can do without the block. */
bool block_is_optional(const Function *code, guint block);
