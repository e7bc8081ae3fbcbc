/* cli/text/mix.h
 *
 * The page of `perfd mix`.
 */
#pragma once

#include "cli/options/view_options.h"
#include "cli/view/mix.h"

void mix_print(const View *view, const ViewOptions *options, const MixView *mix);
