/* daemon/worker/session_row.h
 *
 * What a profile says of its job and its machine.
 */
#pragma once

#include "store/rows.h"

/* Copies the texts. With no `name`, it makes one up. */
void session_row_describe(SessionRow *session, const char *command, guint pid, const char *name);
void session_row_deinit(SessionRow *session);
