#include "cli/view/stacks/library.h"

#include <fnmatch.h>

#include "analyze/flow/step.h"
#include "analyze/origin.h"
#include "analyze/placement.h"
#include "cli/view/name.h"

#define INDIRECT_CALL_OPCODE 0xff

typedef enum {
	OWNED_NOT,
	OWNED_WITHOUT_LINES,
	OWNED_WITH_LINES,
} Ownership;

/* What a stack says, from its root down to some frame. */
typedef struct {
	const SiteRow *owner; /* The last in the user's code. */
	const LoopView *loop;
	const FunctionView *region;
	const FunctionView *entry; /* What the owner called; NULL if it is the last frame. */
	Ownership ownership;
	TimeCategory category; /* Of the entry, or the first below it that tells more. */
	TimeCategory runtime;  /* OpenMP or MPI, if the last frame works for one of them. */
} Path;

typedef struct {
	View *view;
	guint8 *categories;   /* By function, plus 1; 0 until it is asked for. */
	guint8 *kernel_works; /* Likewise. */
	GHashTable *calls;
} Charger;

static const Path empty_path = { .category = CATEGORY_OTHERS, .runtime = CATEGORY_OTHERS };

static TimeCategory find_category(const Charger *charger, const FunctionView *function)
{
	guint8 *known = &charger->categories[function - charger->view->all_functions];

	if (!*known)
		*known = category_of(function) + 1;
	return *known - 1;
}

static KernelWork find_kernel_work(const Charger *charger, const FunctionView *function)
{
	guint8 *known = &charger->kernel_works[function - charger->view->all_functions];

	if (!*known)
		*known = kernel_work_of(function->name) + 1;
	return *known - 1;
}

bool library_is_waiting(TimeCategory category)
{
	return category == CATEGORY_OPENMP || category == CATEGORY_MPI;
}

static Ownership ownership_of(const FunctionView *function, TimeCategory category)
{
	if (!category_is_tunable(category) || g_str_has_suffix(function->name, STUB_SUFFIX))
		return OWNED_NOT;
	return function->code->lines->len ? OWNED_WITH_LINES : OWNED_WITHOUT_LINES;
}

static void enter_library(Path *path, const FunctionView *function, TimeCategory category)
{
	path->entry = path->entry ? path->entry : function;
	if (path->category == CATEGORY_OTHERS && category != CATEGORY_BINARY)
		path->category = category;
	/* OpenMP also runs the work of libraries, whereas all that MPI calls is its own business.
	 */
	if (library_is_waiting(category))
		path->runtime = category;
	else if (path->runtime == CATEGORY_OPENMP && category != CATEGORY_SYSTEM &&
		 category != CATEGORY_PTHREAD)
		path->runtime = CATEGORY_OTHERS;
}

/* `site` is NULL for the sampled code, which calls nothing. */
static Path extend(const Charger *charger, Path path, const FunctionView *function,
		   const SiteRow *site)
{
	TimeCategory category = find_category(charger, function);
	Ownership ownership = ownership_of(function, category);
	bool serves_mpi = path.runtime == CATEGORY_MPI && category != CATEGORY_BINARY &&
			  ownership != OWNED_WITH_LINES;

	if (ownership == OWNED_NOT || ownership < path.ownership || serves_mpi) {
		enter_library(&path, function, category);
		return path;
	}
	const LoopView *loop = site ? function_view_loop_at(function, site->address) : NULL;
	Path own = empty_path;

	own.owner = site;
	own.ownership = ownership;
	own.loop = loop ? loop : path.loop;
	own.region = path.runtime == CATEGORY_OPENMP ? function : path.region;
	return own;
}

/* A linker may have made a direct call of the same length of it. */
static bool calls_through_table(const Function *code, ElfVaddr call)
{
	gsize size_bytes = 0;
	const guint8 *bytes = function_code(code, call, &size_bytes);

	return size_bytes > 0 && bytes[0] == INDIRECT_CALL_OPCODE;
}

/* The name in the call, if that leads straight to the library. A direct call into another module
 * went to some function of the caller's own, which ended in a tail call. */
static const char *find_called_name(const FunctionView *caller, const Path *path)
{
	ElfVaddr call;
	const char *name = function_find_named_call(caller->code, path->owner->address, &call);

	return name && (calls_through_table(caller->code, call) ||
			g_str_has_suffix(name, STUB_SUFFIX) ||
			path->entry->module == caller->module || !path->entry->known)
		       ? name
		       : NULL;
}

/* Go, and programs that are linked statically, enter the kernel with no library in between. */
static bool follows_system_call(const Function *code, ElfVaddr address)
{
	static const guint8 system_call[] = { 0x0f, 0x05 };
	ElfVaddr start = { address.value - sizeof(system_call) };
	gsize size_bytes = 0;
	const guint8 *bytes = function_code(code, start, &size_bytes);
	gint index = function_find_block(code, start);

	if (index == NO_INDEX || size_bytes < sizeof(system_call) ||
	    memcmp(bytes, system_call, sizeof(system_call)) != 0)
		return false;

	/* Another instruction may end in those bytes. */
	const Block *block = function_block(code, index);
	ElfVaddr at = block->address;
	for (Step step; at.value < start.value && step_decode_in_block(&step, code, block, at);)
		at.value = step_end(&step);
	return at.value == start.value;
}

static char *name_callee(const FunctionView *caller, const Path *path)
{
	const FunctionView *entry = path->entry;

	if (entry->module->row->kind == MODULE_KERNEL)
		return g_strdup(follows_system_call(caller->code, path->owner->address)
					? LIBRARY_SYSTEM_CALL
					: entry->module->name);
	const char *name = find_called_name(caller, path)
				   ?: entry->known ? entry->name
						   : entry->module->name;

	return g_str_has_suffix(name, STUB_SUFFIX)
		       ? g_strndup(name, strlen(name) - strlen(STUB_SUFFIX))
		       : name_of_routine(name);
}

static void find_region(LibraryCall *call, const FunctionView *region)
{
	bool forks = call->callee && (g_str_has_prefix(call->callee, "GOMP_parallel") ||
				      g_str_has_prefix(call->callee, "__kmpc_fork"));

	call->in_region = forks || region;
	if (call->in_region) {
		call->region_file = forks ? call->file : region->code->file;
		call->region_line = forks ? call->line : region->code->line;
	}
}

bool library_is_chore(const char *callee)
{
	return callee && fnmatch("@(*mpi_@(init|finalize|file_|session_|pack|unpack|type_|wtime)|"
				 "orte_|prte_)*",
				 callee, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* A wrapper from a header would tell less than the function that uses it. */
static const char *name_source_function(const FunctionView *caller, ElfVaddr address)
{
	const Function *code = caller->code;
	const Location *at = placement_find(code, address);

	while (at &&
	       fnmatch("*.h?(h|pp|xx)", function_string(code, at->file) ?: "", FNM_EXTMATCH) == 0)
		at = function_location(code, at->caller);
	return origin_inlined_name(code, at) ?: caller->name;
}

static LibraryCall describe(const Charger *charger, const Path *path)
{
	LibraryCall call = { .category = library_is_waiting(path->runtime) ? path->runtime
									   : path->category,
			     .loop = path->loop };

	if (path->owner) {
		call.caller = view_function_at(charger->view, path->owner);
		call.callee = name_callee(call.caller, path);
		call.is_interruption = path->entry->module->row->kind == MODULE_KERNEL &&
				       !g_str_equal(call.callee, LIBRARY_SYSTEM_CALL);
		call.source_function = name_source_function(call.caller, path->owner->address);
		call.line = origin_own_line(call.caller->code, path->owner->address, &call.file);
	}
	if (path->runtime == CATEGORY_OPENMP)
		find_region(&call, path->region);
	else if (!library_is_waiting(path->runtime) && library_is_waiting(call.category))
		call.category = CATEGORY_OTHERS;
	call.waits = library_is_waiting(call.category) && !library_is_chore(call.callee);
	return call;
}

static void call_destroy(gpointer call)
{
	g_free(((LibraryCall *)call)->callee);
	g_free(call);
}

static guint hash_call(gconstpointer key)
{
	const LibraryCall *call = key;

	return (g_direct_hash(call->caller) * 31 + g_direct_hash(call->loop)) * 31 + call->line +
	       (call->callee ? g_str_hash(call->callee) : 0);
}

static gboolean calls_are_equal(gconstpointer a, gconstpointer b)
{
	const LibraryCall *left = a;
	const LibraryCall *right = b;

	return left->caller == right->caller && left->loop == right->loop &&
	       left->line == right->line && left->region_line == right->region_line &&
	       (left->category == right->category ||
		!(library_is_waiting(left->category) || library_is_waiting(right->category))) &&
	       g_strcmp0(left->callee, right->callee) == 0 &&
	       g_strcmp0(left->file, right->file) == 0;
}

static LibraryCall *find_call(Charger *charger, const Path *path)
{
	StacksView *stacks = &charger->view->stacks;
	LibraryCall key = describe(charger, path);
	LibraryCall *call = g_hash_table_lookup(charger->calls, &key);

	if (call) {
		g_free(key.callee);
	} else {
		call = g_memdup2(&key, sizeof(key));
		g_hash_table_add(charger->calls, call);
		g_ptr_array_add(call->waits ? stacks->waits : stacks->library_calls, call);
	}
	/* A stub on the way to a library has no category of its own, and may seem the system's
	 * where the loader binds it or the kernel interrupts it. */
	if (call->category == CATEGORY_OTHERS ||
	    (call->category == CATEGORY_SYSTEM && key.category != CATEGORY_OTHERS))
		call->category = key.category;
	return call;
}

static gint compare_calls(gconstpointer a, gconstpointer b)
{
	return tally_compare((*(const LibraryCall *const *)a)->time,
			     (*(const LibraryCall *const *)b)->time);
}

static void charge_sample(const Charger *charger, LibraryCall *call, const SampleView *sample)
{
	const View *view = charger->view;

	tally_add(&call->time, sample->self);
	if (sample->function->module->row->kind != MODULE_KERNEL ||
	    view_frame(view, sample->caller)->kind != FRAME_CALL)
		return;
	const SiteRow *site = view_frame_site(view, view_frame(view, sample->caller));
	KernelTime *time = follows_system_call(view_function_at(view, site)->code, site->address)
				   ? &call->asked
				   : &call->unasked;

	tally_add(&time->work[find_kernel_work(charger, sample->function)], sample->self);
}

static void charge_stacks(Charger *charger)
{
	const View *view = charger->view;
	g_autofree Path *paths = g_new(Path, view->profile->frames->len + 1);

	paths[NO_FRAME] = empty_path;
	for (guint number = 1; number <= view->profile->frames->len; number++) {
		const FrameRow *frame = view_frame(view, number);
		const SiteRow *site =
			frame->kind == FRAME_CALL ? view_frame_site(view, frame) : NULL;

		/* A thread's entry point is the C library's, even where it lies in the program. */
		bool is_entry = site && frame->caller != NO_FRAME &&
				view_frame(view, frame->caller)->kind == FRAME_START;

		paths[number] = site && !is_entry ? extend(charger, paths[frame->caller],
							   view_function_at(view, site), site)
						  : empty_path;
	}
	for (guint i = 0; i < view->samples->len; i++) {
		const SampleView *sample = &g_array_index(view->samples, SampleView, i);
		Path path = extend(charger, paths[sample->caller], sample->function, NULL);

		if (path.entry && (path.owner || library_is_waiting(path.runtime)))
			charge_sample(charger, find_call(charger, &path), sample);
	}
}

static guint hash_surroundings(gconstpointer key)
{
	const LibraryCall *call = key;

	return g_direct_hash(call->caller) * 31 + g_direct_hash(call->loop);
}

static gboolean have_same_surroundings(gconstpointer a, gconstpointer b)
{
	const LibraryCall *left = a;
	const LibraryCall *right = b;

	return left->caller == right->caller && left->loop == right->loop;
}

/* Each array that a loop fills takes its faults on a line of its own, and they have one cause.
 * Takes the calls, hottest first. */
static GPtrArray *merge_interruptions(GPtrArray *calls)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new(hash_surroundings, have_same_surroundings);
	GPtrArray *merged = g_ptr_array_new_full(calls->len, call_destroy);
	gsize count = 0;
	g_autofree LibraryCall **list = (LibraryCall **)g_ptr_array_steal(calls, &count);

	g_ptr_array_unref(calls);
	for (gsize i = 0; i < count; i++) {
		LibraryCall *call = list[i];
		LibraryCall *first =
			call->is_interruption ? g_hash_table_lookup(firsts, call) : NULL;

		if (first) {
			tally_add(&first->time, call->time);
			kernel_time_add(&first->unasked, &call->unasked);
			call_destroy(call);
			continue;
		}
		if (call->is_interruption)
			g_hash_table_add(firsts, call);
		g_ptr_array_add(merged, call);
	}
	g_ptr_array_sort(merged, compare_calls);
	return merged;
}

static void name_page_faults(const GPtrArray *calls)
{
	for (guint i = 0; i < calls->len; i++) {
		LibraryCall *call = g_ptr_array_index(calls, i);

		if (call->is_interruption && kernel_time_is_paging(&call->unasked)) {
			g_free(call->callee);
			call->callee = g_strdup(LIBRARY_PAGE_FAULTS);
		}
	}
}

void library_charge(View *view)
{
	g_autofree guint8 *categories = g_new0(guint8, view->function_count);
	g_autofree guint8 *kernel_works = g_new0(guint8, view->function_count);
	g_autoptr(GHashTable) calls = g_hash_table_new(hash_call, calls_are_equal);
	Charger charger = {
		.view = view, .categories = categories, .kernel_works = kernel_works, .calls = calls
	};

	view->stacks.library_calls = g_ptr_array_new_with_free_func(call_destroy);
	view->stacks.waits = g_ptr_array_new_with_free_func(call_destroy);
	if (view->stacks.taken)
		charge_stacks(&charger);
	g_ptr_array_sort(view->stacks.library_calls, compare_calls);
	view->stacks.library_calls = merge_interruptions(view->stacks.library_calls);
	name_page_faults(view->stacks.library_calls);
	g_ptr_array_sort(view->stacks.waits, compare_calls);
}
