#include "daemon/reader/reader.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/unwind_row.h"
#include "daemon/channel.h"
#include "daemon/reader/messages.h"
#include "daemon/reader/module.h"
#include "daemon/reader/sandbox.h"
#include "daemon/self.h"
#include "store/folder.h"

/* A job that runs many programs would otherwise keep them all open. */
#define MAX_OPEN_MODULES 96
/* Work this long has built indexes, and left gaps in the heap that are worth giving back. */
#define LARGE_ANSWER_NS (10 * 1000 * 1000)

typedef struct {
	guint id;
	ReadModule *module;
} OpenModule;

/* NULL if it is not in the list. */
static ReadModule *take_module(GArray *open, guint id)
{
	for (guint i = 0; i < open->len; i++) {
		OpenModule found = g_array_index(open, OpenModule, i);

		if (found.id == id) {
			g_array_remove_index(open, i);
			return found.module;
		}
	}
	return NULL;
}

static void forget(GArray *open, const Message *message)
{
	ReadModule *module = take_module(open, *(const guint *)message->data);

	if (module)
		read_module_destroy(module);
}

/* The list has the one asked about last at its end. */
static ReadModule *find_module(GArray *open, guint id, const ModuleSource *source)
{
	OpenModule found = { id, take_module(open, id) };

	if (open->len >= MAX_OPEN_MODULES) {
		read_module_destroy(g_array_index(open, OpenModule, 0).module);
		g_array_remove_index(open, 0);
	}
	if (!found.module)
		found.module = read_module_create(source);
	g_array_append_val(open, found);
	return found.module;
}

static void answer(Channel *worker, const Message *message, GArray *open, Fetcher *fetcher,
		   Spill *spill)
{
	g_autoptr(GVariant) question = g_variant_ref_sink(
		g_variant_new_from_data(G_VARIANT_TYPE(QUESTION_TYPE), message->data,
					message->size_bytes, FALSE, NULL, NULL));
	g_autoptr(GVariant) offset_list = NULL;
	ModuleSource source = { .root = message->fd_count > 0 ? message->fds[0] : -1,
				.file = message->fd_count > 1 ? message->fds[1] : -1,
				.fetcher = message->kind == QUESTION_SITES ? fetcher : NULL,
				.spill = spill };
	guint id = 0;
	gsize count = 0;

	g_variant_get(question, "(uuutt^&ay@at)", &id, &source.kind, &source.uid,
		      &source.size_bytes, &source.modified_ns, &source.path, &offset_list);

	const guint64 *offsets = g_variant_get_fixed_array(offset_list, &count, sizeof(*offsets));
	ReadModule *module = find_module(open, id, &source);

	if (message->kind == QUESTION_SITES) {
		g_autoptr(GVariant) reply =
			g_variant_ref_sink(read_module_answer(module, &source, offsets, count));

		channel_send(worker, message->kind, g_variant_get_data(reply),
			     g_variant_get_size(reply));
	} else {
		g_autoptr(GArray) rows = read_module_unwind(module, &source, offsets, count);

		channel_send(worker, message->kind, rows->data, rows->len * sizeof(UnwindRow));
	}
}

void reader_run(GError **error)
{
	self_prepare("perfd-reader");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Finding the home folder may need a socket, and GLib remembers the answer. */
	g_free(folder_cache());

	Fetcher *fetcher = fetcher_create();
	g_autoptr(Spill) spill = spill_create();
	if (!sandbox_enter(error))
		return;

	Channel *worker = channel_create(READER_FD, READER_MAX_MESSAGE_BYTES);
	GArray *open = g_array_new(FALSE, FALSE, sizeof(OpenModule));
	for (const Message *message; (message = channel_receive(worker, NULL));) {
		guint64 before_ns = clock_thread_cpu_ns();

		if (message->kind == QUESTION_FORGET)
			forget(open, message);
		else
			answer(worker, message, open, fetcher, spill);
		if (clock_thread_cpu_ns() - before_ns > LARGE_ANSWER_NS)
			malloc_trim(0);
	}
	/* Freeing its indexes would only take time. */
	_exit(EXIT_SUCCESS);
}
