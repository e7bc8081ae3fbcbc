/* cli/text/code/overview.h
 *
 * What `perfd analyze` prints for a whole binary: its totals, and the loops to look at first.
 */
#pragma once

#include "cli/text/page.h"
#include "cli/view/binary.h"

void overview_print(const Page *page, Binary *binary);
