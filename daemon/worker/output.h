/* daemon/worker/output.h
 *
 * A session's file. It begins under a hidden name and takes its own only once the session runs, so
 * a session that fails to start leaves nothing, and replaces nothing.
 */
#pragma once

#include "store/writer.h"

typedef struct Output Output;

/* With no `path`, the session's name says where it goes, and no file may be there. */
Output *output_create(const char *path, const SessionRow *session, GError **error);
void output_destroy(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_destroy)

bool output_publish(Output *output, GError **error);

const char *output_path(const Output *output);
ProfileWriter *output_writer(const Output *output);
