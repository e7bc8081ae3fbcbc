#include "daemon/control/socket.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>

#include "base/error.h"
#include "store/folder.h"

static char *users_folder(void)
{
	const char *runtime = g_getenv("XDG_RUNTIME_DIR");

	/* Not the home folder, nor TMPDIR: a cluster's nodes may share those. */
	if (runtime && access(runtime, W_OK) == 0)
		return g_build_filename(runtime, "perfd", NULL);
	return g_strdup_printf("/tmp/perfd-%u", geteuid());
}

char *socket_own_folder(void)
{
	const char *job = g_getenv("SLURM_JOB_ID");
	const char *step = g_getenv("SLURM_STEP_ID");

	if (folder_override())
		return g_strdup(folder_override());
	if (geteuid() == 0)
		return g_strdup(SYSTEM_SOCKET_FOLDER);
	if (!job)
		return users_folder();

	/* Slurm kills a daemon with the step that began it, so no other step may rely on it. */
	g_autofree char *folder = users_folder();
	g_autofree char *name = g_strdup_printf("slurm-%s.%s", job, step ?: "batch");
	return g_build_filename(folder, g_strdelimit(name, "/", '_'), NULL);
}

/* By way of a descriptor, since an address holds only 107 bytes of path. */
static struct sockaddr_un address_in(Fd folder)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	g_snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/socket", folder);
	return address;
}

Fd socket_connect(const char *folder_path)
{
	g_auto(Fd) folder = open(folder_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	g_auto(Fd) own = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = address_in(folder);
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (folder < 0 || connect(own, (struct sockaddr *)&address, sizeof(address)) != 0 ||
	    getsockopt(own, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
		return -1;
	errno = EPERM;
	return peer.uid == 0 || peer.uid == geteuid() ? g_steal_fd(&own) : -1;
}

/* The daemon checks each request against its caller. Under PERFD_DIR the folder's own mode says
 * who may ask; elsewhere the `perfd` group may. */
static void admit_users(const char *folder, const char *path)
{
	const struct group *group = NULL;

	if (folder_override()) {
		folder_share(folder);
		chmod(path, 0666);
	} else if (geteuid() == 0 && (group = getgrnam("perfd")) &&
		   chown(path, 0, group->gr_gid) == 0) {
		chmod(folder, 0755);
		chmod(path, 0660);
	} else {
		chmod(path, 0600);
	}
}

static bool listen_in(Listener *listener, const char *folder_path, GError **error)
{
	if (!folder_override() && geteuid() != 0 && !folder_make_private(folder_path, error))
		return false;
	g_mkdir_with_parents(folder_path, 0755);

	g_auto(Fd) folder = open(folder_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0)
		return error_set_errno(error, "cannot make the folder %s", folder_path);
	listener->lock = openat(folder, "lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (listener->lock < 0)
		return error_set_errno(error, "cannot write in %s", folder_path);

	g_auto(Fd) other = socket_connect(folder_path);
	if (other >= 0 || flock(listener->lock, LOCK_EX | LOCK_NB) != 0)
		return error_set(error, "a daemon already listens in %s", folder_path);

	struct sockaddr_un address = address_in(folder);
	listener->path = g_build_filename(folder_path, "socket", NULL);
	listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	unlink(listener->path);
	if (bind(listener->socket, (struct sockaddr *)&address, sizeof(address)) != 0)
		return error_set_errno(error, "cannot make the socket %s", listener->path);
	listener->file = open(listener->path, O_PATH | O_CLOEXEC);
	admit_users(folder_path, listener->path);
	return listen(listener->socket, SOMAXCONN) == 0 ||
	       error_set_errno(error, "cannot listen on %s", listener->path);
}

bool listener_init(Listener *listener, GError **error)
{
	g_autofree char *folder = socket_own_folder();

	*listener = (Listener){ .socket = -1, .lock = -1, .file = -1 };
	if (sd_listen_fds(true) != 1)
		return listen_in(listener, folder, error);
	listener->socket = SD_LISTEN_FDS_START;
	return sd_is_socket_unix(listener->socket, SOCK_STREAM, true, NULL, 0) > 0 ||
	       error_set(error, "systemd passed a socket that is not a Unix stream socket");
}

bool listener_is_reachable(const Listener *listener)
{
	struct stat file;

	return fstat(listener->file, &file) != 0 || file.st_nlink > 0;
}

void listener_deinit(Listener *listener)
{
	if (listener->file >= 0 && listener_is_reachable(listener))
		unlink(listener->path);
	g_clear_pointer(&listener->path, g_free);
	fd_clear(&listener->file);
	fd_clear(&listener->socket);
	fd_clear(&listener->lock);
}
