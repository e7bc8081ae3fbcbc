/* cli/view/advice/advice_reloads.h
 *
 * Advice to declare pointers `restrict`, for functions whose time is outside their loops.
 */
#pragma once

#include "cli/view/advice/advice.h"

void advise_on_reloads(const View *view, GArray *tips);
