/* cli/options/source_options.h
 *
 * The option of every command that shows source.
 */
#pragma once

#include <argp.h>

/* An argp child, whose input is a Sources. */
extern const struct argp source_options_argp;
/* As view_options_children, and then that one, whose input is child_inputs[1]. */
extern const struct argp_child source_options_children[];
