#include "daemon/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/error.h"
#include "daemon/protocol.h"

/* A buffer up to this size is kept for the next message. */
#define KEPT_BYTES (256 << 10)
/* So that half a second's samples need not wait in the queue. Only root is granted it. */
#define SOCKET_BYTES (512 << 10)

typedef struct {
	guint32 version;
	guint32 kind;
	guint64 size_bytes;
} Frame;

typedef struct {
	GByteArray *bytes;
	gsize sent_bytes;
	GArray *fds; /* They travel with the first byte. */
} Outgoing;

typedef union {
	struct cmsghdr aligned;
	char bytes[CMSG_SPACE(CHANNEL_MAX_FDS * sizeof(int))];
} Control;

typedef struct {
	GSource base;
	Channel *channel;
} ChannelSource;

struct Channel {
	Fd socket;
	gsize max_bytes;

	GQueue outgoing;
	gsize backlog_bytes;
	guint backlog_fds;

	Frame frame;
	char *payload;
	gsize payload_room_bytes;
	gsize received_bytes; /* Of the frame and the payload together. */
	GArray *fds;
	Message message;

	GSource *source;
	gpointer source_tag;
	GIOCondition watched;
	ChannelHandler *handler;
	void *context;
};

static GArray *fd_array_create(void)
{
	GArray *fds = g_array_new(FALSE, FALSE, sizeof(Fd));

	g_array_set_clear_func(fds, (GDestroyNotify)fd_clear);
	return fds;
}

static void outgoing_destroy(void *pointer)
{
	Outgoing *outgoing = pointer;

	g_byte_array_unref(outgoing->bytes);
	g_array_unref(outgoing->fds);
	g_free(outgoing);
}

Channel *channel_create(Fd socket, gsize max_bytes)
{
	Channel *channel = g_new0(Channel, 1);

	setsockopt(socket, SOL_SOCKET, SO_SNDBUFFORCE, &(int){ SOCKET_BYTES }, sizeof(int));
	channel->socket = socket;
	channel->max_bytes = max_bytes;
	channel->fds = fd_array_create();
	return channel;
}

static void unwatch(Channel *channel)
{
	if (channel->source)
		g_source_destroy(channel->source);
	g_clear_pointer(&channel->source, g_source_unref);
}

void channel_destroy(Channel *channel)
{
	if (!channel)
		return;
	unwatch(channel);
	g_queue_clear_full(&channel->outgoing, outgoing_destroy);
	g_array_unref(channel->fds);
	g_free(channel->payload);
	fd_clear(&channel->socket);
	g_free(channel);
}

static ssize_t send_part(Fd socket, const Outgoing *outgoing)
{
	struct iovec part = { outgoing->bytes->data + outgoing->sent_bytes,
			      outgoing->bytes->len - outgoing->sent_bytes };
	struct msghdr header = { .msg_iov = &part, .msg_iovlen = 1 };
	gsize fd_bytes = outgoing->fds->len * sizeof(Fd);
	Control control = { 0 };

	if (outgoing->sent_bytes == 0 && fd_bytes > 0) {
		control.aligned = (struct cmsghdr){ .cmsg_len = CMSG_LEN(fd_bytes),
						    .cmsg_level = SOL_SOCKET,
						    .cmsg_type = SCM_RIGHTS };
		memcpy(control.bytes + CMSG_LEN(0), outgoing->fds->data, fd_bytes);
		header.msg_control = &control;
		header.msg_controllen = CMSG_SPACE(fd_bytes);
	}
	return sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static GIOCondition wanted_events(const Channel *channel)
{
	return G_IO_IN | (channel->outgoing.length > 0 ? G_IO_OUT : 0);
}

static void flush(Channel *channel)
{
	for (Outgoing *next; (next = g_queue_peek_head(&channel->outgoing));) {
		ssize_t sent = send_part(channel->socket, next);

		if (sent < 0 && (errno == EAGAIN || errno == EINTR))
			break;
		/* A failure shows at the reading end, after whatever the peer had still to say. */
		if (sent < 0)
			shutdown(channel->socket, SHUT_RDWR);
		next->sent_bytes = sent < 0 ? next->bytes->len : next->sent_bytes + sent;
		if (next->sent_bytes == next->bytes->len) {
			channel->backlog_bytes -= next->bytes->len;
			channel->backlog_fds -= next->fds->len;
			outgoing_destroy(g_queue_pop_head(&channel->outgoing));
		}
	}
	/* A change makes the main loop go round once more. */
	if (channel->source && channel->watched != wanted_events(channel))
		g_source_modify_unix_fd(channel->source, channel->source_tag,
					channel->watched = wanted_events(channel));
}

/* Spares the copy to the queue. Returns how much the socket took; flush deals with a failure. */
static gsize send_at_once(const Channel *channel, const Frame *frame, const void *data)
{
	struct iovec parts[] = { { (void *)frame, sizeof(*frame) },
				 { (void *)data, frame->size_bytes } };
	struct msghdr header = { .msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts) };
	ssize_t sent = sendmsg(channel->socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL);

	return MAX(sent, 0);
}

void channel_send_fds(Channel *channel, guint kind, const void *data, gsize size_bytes,
		      const Fd *fds, guint fd_count)
{
	Frame frame = { PROTOCOL_VERSION, kind, size_bytes };
	gsize sent_bytes = fd_count == 0 && channel->outgoing.length == 0
				   ? send_at_once(channel, &frame, data)
				   : 0;

	if (sent_bytes == sizeof(frame) + size_bytes)
		return;

	Outgoing *outgoing = g_new0(Outgoing, 1);
	outgoing->sent_bytes = sent_bytes;
	outgoing->bytes = g_byte_array_sized_new(sizeof(frame) + size_bytes);
	g_byte_array_append(outgoing->bytes, (const guint8 *)&frame, sizeof(frame));
	g_byte_array_append(outgoing->bytes, data, size_bytes);
	outgoing->fds = fd_array_create();
	for (guint i = 0; i < MIN(fd_count, CHANNEL_MAX_FDS); i++) {
		Fd copy = fcntl(fds[i], F_DUPFD_CLOEXEC, 0);

		/* The rest go too, since a descriptor is known by its position. */
		if (copy < 0)
			break;
		g_array_append_val(outgoing->fds, copy);
	}
	channel->backlog_bytes += outgoing->bytes->len;
	channel->backlog_fds += outgoing->fds->len;
	g_queue_push_tail(&channel->outgoing, outgoing);
	flush(channel);
}

void channel_send(Channel *channel, guint kind, const void *data, gsize size_bytes)
{
	channel_send_fds(channel, kind, data, size_bytes, NULL, 0);
}

gsize channel_backlog_bytes(const Channel *channel)
{
	return channel->backlog_bytes;
}

guint channel_backlog_fds(const Channel *channel)
{
	return channel->backlog_fds;
}

/* Reads no further than the end of this message, so descriptors stay with their own. */
static ssize_t receive_part(Channel *channel)
{
	gsize done = channel->received_bytes;
	struct iovec part = { (char *)&channel->frame + MIN(done, sizeof(Frame)),
			      sizeof(Frame) - done };
	struct msghdr header = { .msg_iov = &part, .msg_iovlen = 1 };
	Control control;

	if (done >= sizeof(Frame))
		part = (struct iovec){ channel->payload + (done - sizeof(Frame)),
				       sizeof(Frame) + channel->frame.size_bytes - done };
	if (done == 0) {
		g_array_set_size(channel->fds, 0);
		header.msg_control = &control;
		header.msg_controllen = sizeof(control);
	}

	ssize_t received = recvmsg(channel->socket, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	struct cmsghdr *rights = received > 0 ? CMSG_FIRSTHDR(&header) : NULL;

	if (rights && rights->cmsg_type == SCM_RIGHTS)
		g_array_append_vals(channel->fds, CMSG_DATA(rights),
				    (rights->cmsg_len - CMSG_LEN(0)) / sizeof(Fd));
	return received;
}

static bool accept_frame(Channel *channel, GError **error)
{
	const Frame *frame = &channel->frame;

	if (frame->version != PROTOCOL_VERSION)
		return error_set(error,
				 "it speaks version %u of the protocol and this perfd speaks %u; "
				 "restart the daemon, so that both are the same release",
				 frame->version, PROTOCOL_VERSION);
	if (frame->size_bytes > channel->max_bytes)
		return error_set(error, "it sent a message of over %zu bytes", channel->max_bytes);
	if (frame->size_bytes >= channel->payload_room_bytes ||
	    channel->payload_room_bytes > KEPT_BYTES) {
		channel->payload_room_bytes = frame->size_bytes + 1;
		channel->payload = g_realloc(channel->payload, channel->payload_room_bytes);
	}
	channel->payload[frame->size_bytes] = '\0';
	return true;
}

/* NULL with no error if the message has not all come yet. */
static Message *try_receive(Channel *channel, GError **error)
{
	do {
		ssize_t received = receive_part(channel);

		if (received < 0 && (errno == EAGAIN || errno == EINTR))
			return NULL;
		if (received <= 0) {
			error_set(error, "it hung up");
			return NULL;
		}
		channel->received_bytes += received;
		if (channel->received_bytes == sizeof(Frame) && !accept_frame(channel, error))
			return NULL;
	} while (channel->received_bytes < sizeof(Frame) ||
		 channel->received_bytes < sizeof(Frame) + channel->frame.size_bytes);

	channel->received_bytes = 0;
	channel->message =
		(Message){ channel->frame.kind, channel->payload, channel->frame.size_bytes,
			   (Fd *)channel->fds->data, channel->fds->len };
	return &channel->message;
}

Message *channel_receive(Channel *channel, GError **error)
{
	GError *failure = NULL;
	Message *message = NULL;

	while (!message && !failure) {
		struct pollfd wait = { channel->socket, (short)wanted_events(channel), 0 };

		poll(&wait, 1, -1);
		flush(channel);
		message = try_receive(channel, &failure);
	}
	if (failure)
		g_propagate_error(error, failure);
	return message;
}

/* One message a turn, so that no peer can keep the loop to itself. */
static gboolean dispatch(GSource *source, G_GNUC_UNUSED GSourceFunc callback,
			 G_GNUC_UNUSED void *unused)
{
	Channel *channel = ((ChannelSource *)source)->channel;
	g_autoptr(GError) error = NULL;

	flush(channel);
	Message *message = try_receive(channel, &error);
	if (error)
		unwatch(channel);
	if (message || error)
		channel->handler(message, error, channel->context);
	return G_SOURCE_CONTINUE;
}

void channel_watch(Channel *channel, ChannelHandler *handler, void *context)
{
	static GSourceFuncs functions = { .dispatch = dispatch };

	channel->handler = handler;
	channel->context = context;
	if (channel->source)
		return;
	channel->source = g_source_new(&functions, sizeof(ChannelSource));
	((ChannelSource *)channel->source)->channel = channel;
	channel->watched = wanted_events(channel);
	channel->source_tag =
		g_source_add_unix_fd(channel->source, channel->socket, channel->watched);
	/* No handler runs the loop. GLib would guard against that with three system calls. */
	g_source_set_can_recurse(channel->source, TRUE);
	g_source_attach(channel->source, NULL);
}
