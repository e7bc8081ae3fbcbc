/* store/output.h
 *
 * A session's file. It begins under a hidden name and takes its own only once the session runs, so
 * a session that fails to start leaves nothing, and replaces nothing.
 */
#pragma once

#include "store/profile.h"
#include "store/writer.h"

/* For one user's sessions folder, and for the periods of one session. */
#define DISK_LIMIT_BYTES (10ULL << 30)

typedef struct {
	char *path;	 /* Absolute. */
	bool replaces;	 /* A file that is there may go. */
	bool is_session; /* In the sessions folder. */
	bool rotates;	 /* The path is a link to the newest period. */
} Destination;

/* With no `path`, the session's name says where it goes. */
bool destination_init(Destination *destination, const char *path, const char *name, bool rotates,
		      GError **error);

void destination_deinit(Destination *destination);

/* Deletes the periods that are older than this, and then the oldest, until they fit the limit. In
 * the sessions folder, all else that is there counts toward it. */
void destination_prune(const Destination *destination, double keep_seconds);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Destination, destination_deinit)

/* Writes a whole profile there. */
bool output_save(const Destination *destination, const Profile *profile, GError **error);

typedef struct Output Output;

/* Borrows the destination. */
Output *output_create(const Destination *destination, const SessionRow *session, GError **error);
void output_destroy(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_destroy)

bool output_publish(Output *output, gint64 started_us, GError **error);

/* Leaves word of why the session failed, where the file itself can no longer be written. */
void output_note_fault(const Output *output, const char *fault);

ProfileWriter *output_writer(const Output *output);
