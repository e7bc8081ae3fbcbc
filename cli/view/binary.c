#include "cli/view/binary.h"

#include <elf.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/heap.h"
#include "base/parallel.h"
#include "cli/view/loop/subject.h"
#include "cli/view/name.h"
#include "cli/view/selection.h"
#include "daemon/machine.h"
#include "daemon/reader/describe.h"

/* One thread reads functions, and it cannot feed more than these. */
#define MAX_THREADS 4
/* Enough that the others have work while one is on a huge function. */
#define MAX_WAITING_JOBS 1024

struct Binary {
	char *path;
	gint64 modified_us;
	Image *image;
	char *note;
	Describer *describer;
	const Uarch *uarch; /* NULL for that of `cpu`. */
	CpuIdentity cpu;
	View *empty_view;
};

static Profile *create_profile(const Binary *binary)
{
	Profile *profile = profile_create();
	ModuleRow module = { .kind = MODULE_FILE,
			     .path = g_strdup(binary->path),
			     .modified_us = binary->modified_us,
			     .note = g_strdup(binary->note) };

	profile->session.cpu_vendor = g_strdup(binary->cpu.vendor);
	profile->session.cpu_family = binary->cpu.family;
	profile->session.cpu_model = binary->cpu.model;
	g_array_append_val(profile->modules, module);
	return profile;
}

/* Takes the function. */
static void add_function(Profile *profile, Function *function)
{
	FunctionRow row = { 0 };

	g_array_append_val(profile->function_rows, row);
	g_ptr_array_add(profile->functions, function);
}

/* Takes the profile. */
static View *create_view(const Binary *binary, Profile *profile, guint first_loop_id)
{
	View *view = view_create_static(profile, first_loop_id);

	view_set_uarch(view, binary->uarch);
	return view;
}

Binary *binary_open(const char *path, const Uarch *uarch, GError **error)
{
	g_autoptr(Binary) binary = g_new0(Binary, 1);
	struct stat status;

	binary->path = g_strdup(path);
	binary->uarch = uarch;
	binary->cpu = machine_cpu_identity();
	binary->image = image_create_from_path(path, error);
	if (!binary->image)
		return NULL;
	if (image_machine(binary->image) != EM_X86_64) {
		error_set(error, "loop pages are not available for %s: it is not x86-64 code",
			  path);
		return NULL;
	}
	if (!uarch && !*binary->cpu.vendor) {
		error_set(error, "this CPU is not x86-64; name one to model with --uarch");
		return NULL;
	}
	if (stat(path, &status) == 0)
		binary->modified_us =
			status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
	binary->note = g_strdup(image_note(binary->image));
	binary->describer = describer_create(binary->image, name_of_file(path));
	binary->empty_view = create_view(binary, create_profile(binary), 1);
	return g_steal_pointer(&binary);
}

void binary_destroy(Binary *binary)
{
	if (!binary)
		return;
	view_destroy(binary->empty_view);
	describer_destroy(binary->describer);
	image_destroy(binary->image);
	g_free(binary->note);
	g_free(binary->path);
	g_free(binary);
}

const View *binary_empty_view(const Binary *binary)
{
	return binary->empty_view;
}

/* A View of functions that have only their names, which is enough to choose among them. */
static View *create_index(Binary *binary)
{
	g_autoptr(GPtrArray) listed = image_list_functions(binary->image);
	Profile *profile = create_profile(binary);

	for (guint i = 0; i < listed->len; i++) {
		const ImageFunction *found = g_ptr_array_index(listed, i);

		if (!found->name)
			continue;
		Function *function = function_create();

		function->name = g_strdup(found->name);
		function->linkage_name = g_strdup(found->linkage_name);
		function->entry = found->entry;
		if (found->aliases) {
			g_strfreev(function->aliases);
			function->aliases = g_strdupv((GStrv)found->aliases);
		}
		add_function(profile, function);
	}
	return create_view(binary, profile, 1);
}

static void add_function_at(Binary *binary, Profile *profile, ElfVaddr address)
{
	Function *function = describer_describe(binary->describer, address);

	if (function)
		add_function(profile, function);
}

static View *select_only_function(Binary *binary, GError **error)
{
	g_autoptr(GPtrArray) listed = image_list_functions(binary->image);
	g_autoptr(Profile) profile = create_profile(binary);

	if (listed->len == 1)
		add_function_at(binary, profile, ((const ImageFunction *)listed->pdata[0])->entry);
	if (profile->functions->len > 0)
		return create_view(binary, g_steal_pointer(&profile), 1);
	error_set_usage(error, "%s has %u functions; choose with --function or --loop",
			binary->path, listed->len);
	return NULL;
}

View *binary_select(Binary *binary, const char *name, GError **error)
{
	if (!name)
		return select_only_function(binary, error);
	g_autoptr(Profile) profile = create_profile(binary);
	const char *plus = strrchr(name, '+');
	ElfVaddr address;

	if (subject_parse_address(plus ? plus + 1 : name, &address)) {
		add_function_at(binary, profile, address);
	} else {
		g_autoptr(View) index = create_index(binary);
		g_autoptr(GPtrArray) found = selection_find_functions(index, name, NULL);

		for (guint i = 0; found && i < found->len; i++)
			add_function_at(binary, profile,
					((const FunctionView *)found->pdata[i])->code->entry);
	}
	if (profile->functions->len > 0)
		return create_view(binary, g_steal_pointer(&profile), 1);
	error_set(error, "%s has no function '%s'; leave out --function for an overview",
		  binary->path, name);
	return NULL;
}

typedef struct {
	Function *function;
	guint first_loop_id;
	gpointer result;
	bool is_done; /* Set by the caller's thread, once the job has come back. */
} Job;

typedef struct {
	const Binary *binary;
	const BinaryScan *scan;
	GAsyncQueue *models; /* One for each thread. */
	GAsyncQueue *done;
	GQueue waiting; /* Jobs whose results have not been taken, in order. */
	bool is_ended;
} Scanner;

static void run_job(gpointer data, gpointer context)
{
	Job *job = data;
	Scanner *scanner = context;
	Model *model = g_async_queue_pop(scanner->models);
	Profile *profile = create_profile(scanner->binary);

	add_function(profile, job->function);
	View *view = view_create_static(profile, job->first_loop_id);

	view_borrow_model(view, model);
	job->result = scanner->scan->convert(view);
	view_destroy(view);
	g_async_queue_push(scanner->models, model);
	g_async_queue_push(scanner->done, job);
}

static void take_results(Scanner *scanner, guint most_left)
{
	while (scanner->waiting.length > most_left) {
		g_autofree Job *job = g_queue_pop_head(&scanner->waiting);

		while (!job->is_done)
			((Job *)g_async_queue_pop(scanner->done))->is_done = true;
		scanner->is_ended |= !scanner->scan->take(job->result, scanner->scan->context);
	}
}

void binary_scan(Binary *binary, const BinaryScan *scan)
{
	g_autoptr(GAsyncQueue) models = g_async_queue_new_full((GDestroyNotify)model_destroy);
	g_autoptr(GAsyncQueue) done = g_async_queue_new();
	Scanner scanner = { .binary = binary, .scan = scan, .models = models, .done = done };
	gint threads = (gint)MIN(parallel_count_cpus(), MAX_THREADS);
	GThreadPool *pool = g_thread_pool_new(run_job, &scanner, threads, TRUE, NULL);
	guint loop_id = 1;
	guint position = 0;

	heap_expect_bulk();
	for (gint i = 0; i < threads; i++)
		g_async_queue_push(models, model_create(binary->empty_view->uarch));
	for (const ImageFunction *next;
	     !scanner.is_ended && (next = image_next_function(binary->image, &position));) {
		ElfVaddr entry = next->entry;
		g_autoptr(Function) function = describer_describe(binary->describer, entry);

		/* A cold part gives the function that it belongs to, which has its own turn. */
		if (!function || function->entry.value != entry.value)
			continue;
		Job *job = g_new0(Job, 1);

		job->first_loop_id = loop_id;
		loop_id += function->loops->len;
		job->function = g_steal_pointer(&function);
		g_queue_push_tail(&scanner.waiting, job);
		g_thread_pool_push(pool, job, NULL);
		if (scanner.waiting.length == MAX_WAITING_JOBS)
			take_results(&scanner, MAX_WAITING_JOBS / 2);
	}
	take_results(&scanner, 0);
	g_thread_pool_free(pool, FALSE, TRUE);
}
