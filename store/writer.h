/* store/writer.h
 *
 * Writes a profile while its session runs. Changes gather in a transaction, so the file is whole
 * and readable at every moment. The first failure sticks, and the next commit reports it.
 */
#pragma once

#include "store/profile.h"

typedef struct ProfileWriter ProfileWriter;

/* Creates the file, mode 0600; it must not exist. */
ProfileWriter *profile_writer_create(const char *path, const SessionRow *session, GError **error);
/* Drops what was not committed. */
void profile_writer_destroy(ProfileWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProfileWriter, profile_writer_destroy)

/* Commits, and moves the file within its file system. Without `replace`, fails if `path` exists. */
bool profile_writer_rename(ProfileWriter *writer, const char *path, bool replace, GError **error);

/* Each adds the row with this id, or replaces it. */
void profile_writer_put_session(ProfileWriter *writer, const SessionRow *session);
void profile_writer_put_module(ProfileWriter *writer, guint id, const ModuleRow *module);
void profile_writer_put_thread(ProfileWriter *writer, guint id, const ThreadRow *thread);
void profile_writer_put_site(ProfileWriter *writer, guint id, const SiteRow *site);
void profile_writer_put_frame(ProfileWriter *writer, guint number, const FrameRow *frame);
void profile_writer_put_evidence(ProfileWriter *writer, guint id, const Evidence *evidence);
void profile_writer_put_history(ProfileWriter *writer, guint id, const HistoryRow *history);
/* `encoded` is from function_encode. */
void profile_writer_put_function(ProfileWriter *writer, guint id, guint module, GBytes *encoded);

/* Adds to the count and weight that the file has for this event, thread, site and caller. */
void profile_writer_add_samples(ProfileWriter *writer, const SampleRow *samples);

/* Every row but the session's. */
void profile_writer_put_rows(ProfileWriter *writer, const Profile *profile);

/* While a reader holds the file, this keeps the changes for the next commit and returns true,
 * unless `last` is set: then it waits. */
bool profile_writer_commit(ProfileWriter *writer, bool last, GError **error);
