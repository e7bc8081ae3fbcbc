/* daemon/target/permission.h
 *
 * A user may profile what the kernel would let that user ptrace. Yama's extra rule is left out, as
 * it is for perf: it guards against attaching, and perfd only reads.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/socket.h>

bool permission_check(const struct ucred *caller, guint pid, GError **error);
