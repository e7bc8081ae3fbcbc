/* daemon/channel.h
 *
 * Messages over a Unix stream socket, each with a version, a kind, bytes and descriptors. Sending
 * never blocks: what the peer has not taken waits in a queue, so a slow peer holds up nobody.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/fd.h"

#define CHANNEL_MAX_FDS 253

typedef struct Channel Channel;

/* Valid until the next message. Take a descriptor with g_steal_fd; the rest are closed. */
typedef struct {
	guint kind;
	const void *data; /* Aligned for any struct, and followed by a NUL. */
	gsize size_bytes;
	Fd *fds;
	guint fd_count;
} Message;

/* Gets each message; or NULL, with the cause, once the channel is of no more use. It may destroy
 * the channel. */
typedef void ChannelHandler(Message *message, const GError *error, void *context);

/* Takes the socket. A longer message than `max_bytes` is an error. */
Channel *channel_create(Fd socket, gsize max_bytes);
void channel_destroy(Channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_destroy)

/* Both copy the bytes. Descriptors stay the caller's. */
void channel_send(Channel *channel, guint kind, const void *data, gsize size_bytes);
void channel_send_fds(Channel *channel, guint kind, const void *data, gsize size_bytes,
		      const Fd *fds, guint fd_count);

/* What waits in the queue. */
gsize channel_backlog_bytes(const Channel *channel);
guint channel_backlog_fds(const Channel *channel);

/* Sends what is queued, then waits for a message. */
Message *channel_receive(Channel *channel, GError **error);

/* From now on the main loop sends and receives. */
void channel_watch(Channel *channel, ChannelHandler *handler, void *context);
