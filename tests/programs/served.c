/* Usage: served PROGRAM FOLDER
 * Mounts a FUSE file system that has the program as its only file, writes the server's pid to
 * ./server, and runs the program from there. Nothing but pages may be cached, so once the server is
 * stopped, every open, stat and close waits. The server dies with the program.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define FILE_NODE 2
#define MOST_BYTES (1 << 20)

typedef union {
	struct fuse_init_out init;
	struct fuse_entry_out entry;
	struct fuse_attr_out attributes;
	struct fuse_open_out open;
	char bytes[MOST_BYTES];
} Reply;

static struct fuse_attr describe(int program, __u64 node)
{
	return (struct fuse_attr){ .ino = node,
				   .size = lseek(program, 0, SEEK_END),
				   .mode = (node == FILE_NODE ? S_IFREG : S_IFDIR) | 0755,
				   .nlink = 1 };
}

/* Returns the reply's size, or -1 for a request that is not served. */
static ssize_t answer(int program, const struct fuse_in_header *request, Reply *reply)
{
	const struct fuse_read_in *part = (const void *)(request + 1);

	switch (request->opcode) {
	case FUSE_INIT:
		reply->init = (struct fuse_init_out){ .major = 7, .minor = 31, .max_write = 4096 };
		return sizeof(reply->init);
	case FUSE_LOOKUP:
		if (strcmp((const char *)(request + 1), "program") != 0)
			return -1;
		reply->entry = (struct fuse_entry_out){ .nodeid = FILE_NODE,
							.attr = describe(program, FILE_NODE) };
		return sizeof(reply->entry);
	case FUSE_GETATTR:
		reply->attributes =
			(struct fuse_attr_out){ .attr = describe(program, request->nodeid) };
		return sizeof(reply->attributes);
	case FUSE_OPEN:
		reply->open = (struct fuse_open_out){ .open_flags = FOPEN_KEEP_CACHE };
		return sizeof(reply->open);
	case FUSE_READ:
		return pread(program, reply->bytes, part->size, (off_t)part->offset);
	case FUSE_FLUSH:
	case FUSE_RELEASE:
		return 0;
	default:
		return -1;
	}
}

static void serve(int kernel, int program)
{
	static struct fuse_in_header request[MOST_BYTES / sizeof(struct fuse_in_header)];
	static Reply reply;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	while (read(kernel, request, sizeof(request)) > 0) {
		ssize_t size = answer(program, request, &reply);
		size_t length = size < 0 ? 0 : size;
		struct fuse_out_header header = { sizeof(header) + length, size < 0 ? -ENOSYS : 0,
						  request->unique };

		/* The kernel refuses a reply to a request that takes none. */
		if (writev(kernel,
			   (struct iovec[]){ { &header, sizeof(header) }, { &reply, length } },
			   2) < 0)
			continue;
	}
}

int main(int argc, char **argv)
{
	int kernel = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	int program = argc == 3 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1;
	char text[4096];

	snprintf(text, sizeof(text), "fd=%d,rootmode=40000,user_id=0,group_id=0", kernel);
	if (program < 0 || mount("served", argv[2], "fuse", MS_RDONLY, text) != 0)
		return 1;

	pid_t server = fork();
	if (server == 0) {
		serve(kernel, program);
		return 0;
	}
	dprintf(open("server", O_WRONLY | O_CREAT | O_CLOEXEC, 0644), "%d\n", server);
	snprintf(text, sizeof(text), "%s/program", argv[2]);
	execl(text, text, NULL);
	return 1;
}
