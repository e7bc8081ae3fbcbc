/* cli/session/options.h
 *
 * The options that `start` and `record` share: the target, and how to sample it.
 */
#pragma once

#include <argp.h>

#include "daemon/worker/worker.h"

typedef struct {
	WorkerOptions worker;
	bool json;
} SessionChoices;

/* An argp child, whose input is a SessionChoices. */
extern const struct argp session_choices_argp;
/* Without --rotate, --keep and --json, for a session that leaves no file. */
extern const struct argp session_choices_live_argp;

SessionChoices session_choices_init(void);
void session_choices_deinit(SessionChoices *choices);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SessionChoices, session_choices_deinit)

/* How many of --pid, --cgroup, --unit, --job and --all were given. */
guint session_choices_count_targets(const SessionChoices *choices);

/* Says so on standard error where the session is not sampled as was asked, or expected. */
void session_choices_announce(const SessionChoices *choices, const Sampling *sampling);
