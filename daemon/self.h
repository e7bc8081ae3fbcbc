/* daemon/self.h
 *
 * What each of perfd's long-lived processes does to itself as it begins.
 */
#pragma once

#include <stdbool.h>

#include "base/fd.h"

/* Leaves the caller's session, its folder, and its standard input and output. */
void self_detach(void);

/* Names the process for ps, and lets it have as many descriptors as its hard limit allows. */
void self_prepare(const char *name);

/* Blocks SIGINT, SIGTERM and SIGHUP, and returns a descriptor that reads them. GLib's own way
 * starts a thread, which would keep the capabilities that this one drops. */
Fd self_watch_signals(void);
/* The number of the signal that is waiting there. */
int self_read_signal(Fd signals);
void self_unwatch_signals(Fd *signals);

/* Drops every capability for good, except that root keeps the right to override file modes if it
 * could not otherwise write in `output_folder`, and the right to read any file if it could not
 * otherwise enter one of `job_folders`. Either may be NULL. */
bool self_drop_capabilities(const char *output_folder, GStrv job_folders, GError **error);
/* Drops all but that right to read, if it has it. */
bool self_keep_only_reading(GError **error);
