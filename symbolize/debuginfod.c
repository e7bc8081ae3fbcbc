#include "symbolize/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include "base/error.h"
#include "base/fd.h"

#define LOOK_UP(library, function) ((__typeof__(function) *)dlsym(library, #function))

typedef struct {
	gint64 deadline_us;
	bool has_passed;
} Limit;

bool debuginfod_is_wanted(void)
{
	const char *urls = g_getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && urls[strspn(urls, " ")] != '\0';
}

/* Once loaded it stays, since its own libraries register handlers for exit. */
static void *load_library(void)
{
	return dlopen(DEBUGINFOD_SONAME, RTLD_NOW | RTLD_NODELETE);
}

static int is_past_deadline(debuginfod_client *client, long done G_GNUC_UNUSED,
			    long total G_GNUC_UNUSED)
{
	void *library = load_library();
	Limit *limit = LOOK_UP(library, debuginfod_get_user_data)(client);

	dlclose(library);
	limit->has_passed = g_get_monotonic_time() >= limit->deadline_us;
	return limit->has_passed;
}

/* A descriptor, or a negative errno. */
static int download(void *library, const char *build_id, gint64 deadline_us)
{
	debuginfod_client *client = LOOK_UP(library, debuginfod_begin)();
	Limit limit = { .deadline_us = deadline_us };

	if (!client)
		return -ENOMEM;
	LOOK_UP(library, debuginfod_set_user_data)(client, &limit);
	LOOK_UP(library, debuginfod_set_progressfn)(client, is_past_deadline);

	int fd = LOOK_UP(library, debuginfod_find_debuginfo)(client, (const guint8 *)build_id, 0,
							     NULL);
	LOOK_UP(library, debuginfod_end)(client);
	return fd < 0 && limit.has_passed ? -ETIMEDOUT : fd;
}

int debuginfod_download(G_GNUC_UNUSED void *context, const char *build_id, gint64 deadline_us)
{
	void *library = load_library();

	if (!library)
		return -ELIBACC;
	int fd = download(library, build_id, deadline_us);

	dlclose(library);
	return fd;
}

ElfFile *debuginfod_fetch(const DebugFetch *fetch, const char *build_id, GError **error)
{
	g_auto(Fd) fd = fetch->download(fetch->context, build_id, fetch->deadline_us);

	if (fd >= 0)
		return elf_file_create(fd, error);
	if (fd == -ELIBACC)
		error_set(error, "%s is missing; install libdebuginfod1", DEBUGINFOD_SONAME);
	else
		error_set(error, "%s; check or unset DEBUGINFOD_URLS",
			  fd == -ENOENT ? "no server has it" : g_strerror(-fd));
	return NULL;
}
