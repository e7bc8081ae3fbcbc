#include "daemon/worker/recording.h"

#include "base/clock.h"

Recording *recording_create(const Destination *destination, const SessionRow *session,
			    Channel *daemon, const Recording *before, GError **error)
{
	Output *output = output_create(destination, session, error);

	if (!output)
		return NULL;

	Recording *recording = g_new0(Recording, 1);
	recording->session = *session;
	recording->output = output;
	recording->intake = intake_create(output_writer(output), &recording->session, daemon,
					  before ? before->intake : NULL);
	return recording;
}

void recording_destroy(Recording *recording)
{
	intake_destroy(recording->intake);
	output_destroy(recording->output);
	g_free(recording->session.ending);
	g_free(recording);
}

void recording_begin(Recording *recording)
{
	recording->session.started_us = g_get_real_time();
	recording->started_ns = clock_now_ns();
}

bool recording_publish(Recording *recording, GError **error)
{
	profile_writer_put_session(output_writer(recording->output), &recording->session);
	return output_publish(recording->output, recording->session.started_us, error);
}

void recording_update_time(Recording *recording)
{
	if (!recording->session.ending)
		recording->session.elapsed_seconds =
			(double)(clock_now_ns() - recording->started_ns) / NS_PER_SECOND;
}

static bool commit(Recording *recording, bool last, GError **error)
{
	ProfileWriter *writer = output_writer(recording->output);

	recording_update_time(recording);
	intake_flush(recording->intake, last);
	profile_writer_put_session(writer, &recording->session);
	return profile_writer_commit(writer, last, error);
}

bool recording_commit(Recording *recording, GError **error)
{
	return commit(recording, false, error);
}

void recording_end(Recording *recording, const char *reason, bool whole)
{
	if (recording->session.ending)
		return;
	recording_update_time(recording);
	recording->session.ending = g_strdup(reason);
	recording->is_whole = whole;
	intake_end(recording->intake);
}

bool recording_is_settled(Recording *recording)
{
	return recording->session.ending && !intake_look_up(recording->intake);
}

bool recording_close(Recording *recording, GError **error)
{
	recording->session.complete = recording->is_whole;
	return commit(recording, true, error);
}

void recording_abandon(Recording *recording, const char *reason)
{
	g_clear_pointer(&recording->session.ending, g_free);
	recording_end(recording, reason, false);
	if (!recording_close(recording, NULL))
		output_note_fault(recording->output, reason);
}
