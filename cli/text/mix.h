/* cli/text/mix.h
 *
 * The page of `perfd mix`.
 */
#pragma once

#include "cli/view/mix.h"
#include "cli/view/options.h"

void mix_print(const View *view, const ViewOptions *options, const MixView *mix);
