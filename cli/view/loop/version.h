/* cli/view/loop/version.h
 *
 * The loops that a compiler made of one statement: which is the main one, and what part each plays.
 */
#pragma once

#include "cli/view/analysis.h"

/* Adds a VersionView, by LoopView, for each version of the loop that the table lacks. */
void version_add_group(const View *view, const LoopView *loop, GHashTable *versions);
