/* cli/options/source_options.h
 *
 * The option of every command that shows source.
 */
#pragma once

#include <argp.h>

/* An argp child, whose input is a Sources. */
extern const struct argp source_options_argp;
