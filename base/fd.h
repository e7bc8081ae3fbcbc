/* base/fd.h
 *
 * A file descriptor that closes with its scope: `g_auto(Fd) file = open(...)`. Hand it on with
 * g_steal_fd.
 */
#pragma once

#include <errno.h>
#include <glib.h>
#include <unistd.h>

typedef int Fd;

/* Closes the descriptor if it is open, and leaves -1. Keeps errno. */
static inline void fd_clear(Fd *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fd, fd_clear)
