#include "daemon/target/permission.h"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "daemon/target/process.h"

/* Whether the real, effective and saved ids of a status line are all this one. */
static bool ids_are(const char *field, guint id)
{
	char *at = (char *)field;

	for (guint i = 0; i < 3; i++)
		if (!*at || g_ascii_strtoull(at, &at, 10) != id)
			return false;
	return true;
}

/* Whoever makes a user namespace has every right inside it, as with a rootless container. */
static bool in_namespace_made_by(guint tid, uid_t uid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/ns/user", tid);
	g_auto(Fd) inner = open(path, O_RDONLY | O_CLOEXEC);
	uid_t maker = (uid_t)-1;

	/* The kernel shows parents as far up as our own namespace. */
	for (Fd outer; (outer = ioctl(inner, NS_GET_PARENT)) >= 0; inner = outer) {
		ioctl(inner, NS_GET_OWNER_UID, &maker);
		close(inner);
	}
	return maker == uid;
}

/* The kernel gives the /proc files of a process that is not dumpable to root. */
static uid_t files_owner(guint tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/status", tid);
	struct stat status = { 0 };

	stat(path, &status);
	return status.st_uid;
}

bool permission_check(const struct ucred *caller, guint pid, GError **error)
{
	guint tid = process_live_thread(pid);
	g_autofree char *status = process_read(tid, "status");
	const char *reason = NULL;

	if (!status)
		return error_set(error, "process %u has ended", pid);
	if (caller->uid == 0 || (files_owner(tid) != 0 && in_namespace_made_by(tid, caller->uid)))
		return true;
	if (!ids_are(process_field(status, "Uid"), caller->uid))
		reason = "it runs as another user";
	else if (!ids_are(process_field(status, "Gid"), caller->gid))
		reason = "it runs under another group";
	else if (g_ascii_strtoull(process_field(status, "CapPrm"), NULL, 16) != 0)
		reason = "it has capabilities";
	else if (files_owner(tid) != caller->uid)
		reason = "it has made itself non-dumpable";
	return !reason ||
	       error_set(error, "no permission to profile process %u: %s; run perfd as root", pid,
			 reason);
}
