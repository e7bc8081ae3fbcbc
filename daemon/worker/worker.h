/* daemon/worker/worker.h
 *
 * A session's own process. It runs as the session's owner, with no capabilities, takes the
 * daemon's records and writes the profile. The client that begins a session becomes its worker, so
 * the daemon never acts in a user's name.
 */
#pragma once

#include "daemon/protocol.h"
#include "store/output.h"

typedef struct Worker Worker;

typedef struct {
	GArray *pids;	    /* guint. */
	const char *cgroup; /* Any one of these four stands in for the pids. */
	const char *unit;
	const char *slurm_job;
	bool all;
	const char *command; /* The job's name; NULL for the first process's own. */
	const char *name;    /* NULL to make one up. */
	const char *output;  /* NULL for the user's sessions folder. */
	SamplingWish wish;
	double duration_seconds;
	double rotate_seconds; /* 0 for one file. */
	double keep_seconds;
	bool from_exec;
	bool is_unlisted; /* It does not become the latest session. */
} WorkerOptions;

typedef void ProgressFunc(const SessionRow *session);

/* Where the options send a session's profile. */
bool worker_find_destination(const WorkerOptions *options, const SessionRow *session,
			     Destination *destination, GError **error);

/* Returns once sampling runs. This process then has no capabilities. */
Worker *worker_create(const WorkerOptions *options, GError **error);
void worker_destroy(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_destroy)

/* Puts the profile in its place. Until then, destroying the worker leaves no trace. */
bool worker_publish(Worker *worker, GError **error);

/* Leaves the terminal and the current folder, to go on in the background. */
void worker_detach(void);

/* Until the session ends, or SIGINT or SIGTERM comes. False if the profile is incomplete.
 * `progress` may be NULL. */
bool worker_run(Worker *worker, ProgressFunc *progress, GError **error);

const Sampling *worker_sampling(const Worker *worker);
/* Of the current period: worker_run may replace it. */
const SessionRow *worker_session(const Worker *worker);
const char *worker_path(const Worker *worker);
/* The signal that ended the session, or 0. */
int worker_signal(const Worker *worker);
