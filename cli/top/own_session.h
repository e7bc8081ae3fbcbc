/* cli/top/own_session.h
 *
 * The session that `top` starts for a target. Its worker is a child that writes in a temporary
 * folder, and that ends and removes the folder when `top` goes, even if `top` is killed.
 */
#pragma once

#include "base/fd.h"
#include "cli/session/options.h"

typedef struct {
	pid_t worker; /* 0 if there is none. */
	Fd link;
	char *path; /* Of the profile. */
} OwnSession;

/* Returns once sampling runs. */
bool own_session_init(OwnSession *session, const SessionChoices *choices, GError **error);
/* Harmless on a zeroed one. */
void own_session_deinit(OwnSession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OwnSession, own_session_deinit)
