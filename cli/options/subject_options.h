/* cli/options/subject_options.h
 *
 * The options that `loop`, `function` and `analyze` share.
 */
#pragma once

#include <argp.h>

#include "cli/view/loop/subject.h"

/* An argp child, whose input is a SubjectOptions. */
extern const struct argp subject_options_parser;

/* Exits, as argp does, unless the text can name a loop. */
void subject_check_loop_name(struct argp_state *state, const char *text);
