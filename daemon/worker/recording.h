/* daemon/worker/recording.h
 *
 * One profile while it is written: all of a session, or one period of a session that rotates.
 */
#pragma once

#include "daemon/protocol.h"
#include "daemon/worker/intake.h"
#include "store/output.h"

typedef struct {
	SessionRow session; /* Its texts are borrowed, but for `ending`. */
	guint64 started_ns;
	bool is_whole; /* It was ended in good order. */
	Output *output;
	Intake *intake;
} Recording;

/* `before` is the period that it follows, or NULL. */
Recording *recording_create(const Destination *destination, const SessionRow *session,
			    Channel *daemon, const Recording *before, GError **error);
void recording_destroy(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_destroy)

/* Its time counts from now. */
void recording_begin(Recording *recording);
bool recording_publish(Recording *recording, GError **error);

void recording_update_time(Recording *recording);
bool recording_commit(Recording *recording, GError **error);

/* Only the first call counts. */
void recording_end(Recording *recording, const char *reason, bool whole);
/* Whether it has ended, and the main loop has brought all that it waited for. */
bool recording_is_settled(Recording *recording);
/* The last commit. */
bool recording_close(Recording *recording, GError **error);
/* Keeps what can still be kept, and the reason. */
void recording_abandon(Recording *recording, const char *reason);
