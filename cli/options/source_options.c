#include "cli/options/source_options.h"

#include "cli/view/source/source.h"

enum {
	OPTION_SOURCE_MAP = 0x2000
};

static const struct argp_option option_list[] = {
	{ "source-map", OPTION_SOURCE_MAP, "OLD=NEW", 0,
	  "Seek source that was built under the folder OLD under NEW; may be repeated", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	if (key != OPTION_SOURCE_MAP)
		return ARGP_ERR_UNKNOWN;
	if (!sources_add_map(state->input, argument))
		argp_failure(state, argp_err_exit_status, 0,
			     "--source-map needs OLD=NEW, as in /build/app=/home/me/app");
	return 0;
}

const struct argp source_options_argp = { .options = option_list, .parser = parse_option };
