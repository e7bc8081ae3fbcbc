#include "daemon/reader/callees.h"

#include <string.h>

#include "analyze/flow/step.h"

#define MAX_TAIL_CALL_DEPTH 8
#define MAX_SCAN_BYTES (1 << 20)

struct Callees {
	Image *image;
	GHashTable *returns; /* Address -> whether it may. */
	GHashTable
		*exits; /* ImageFunction -> GArray of the ElfVaddrs outside it that it jumps to. */
};

Callees *callees_create(Image *image)
{
	Callees *callees = g_new(Callees, 1);

	callees->image = image;
	callees->returns = g_hash_table_new(NULL, NULL);
	callees->exits = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return callees;
}

void callees_destroy(Callees *callees)
{
	g_hash_table_unref(callees->returns);
	g_hash_table_unref(callees->exits);
	g_free(callees);
}

static bool is_known_not_to_return(const char *name)
{
	static const char *const names[] = {
		"abort",
		"exit",
		"_exit",
		"_Exit",
		"quick_exit",
		"thrd_exit",
		"pthread_exit",
		"err",
		"errx",
		"verr",
		"verrx",
		"longjmp",
		"_longjmp",
		"siglongjmp",
		"__longjmp_chk",
		"__assert_fail",
		"__assert_perror_fail",
		"__stack_chk_fail",
		"__chk_fail",
		"__fortify_fail",
		"__libc_start_main",
		"__pthread_unwind_next",
		"_Unwind_Resume",
		"__cxa_throw",
		"__cxa_rethrow",
		"__cxa_bad_cast",
		"__cxa_bad_typeid",
		"__cxa_call_unexpected",
		"__cxa_throw_bad_array_new_length",
		"_ZSt9terminatev",
		"_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE",
		"_ZSt21__glibcxx_assert_failPKciS0_S0_",
		"_gfortran_runtime_error",
		"_gfortran_runtime_error_at",
		"_gfortran_os_error",
		"_gfortran_os_error_at",
		"_gfortran_stop_string",
		"_gfortran_stop_numeric",
		"_gfortran_error_stop_string",
		"_gfortran_error_stop_numeric",
		"g_assertion_message_expr",
		"runtime.gopanic",
		"runtime.throw",
	};
	gsize length = strcspn(name, "@");

	for (guint i = 0; i < G_N_ELEMENTS(names); i++)
		if (strncmp(name, names[i], length) == 0 && names[i][length] == '\0')
			return true;
	/* A Go function that has grown its stack starts again, which is no loop. A failed check
	 * of an index goes to runtime.panicIndex or one of its kin. */
	if (g_str_has_prefix(name, "runtime.morestack") ||
	    g_str_has_prefix(name, "runtime.panicIndex") ||
	    g_str_has_prefix(name, "runtime.panicSlice") ||
	    g_str_has_prefix(name, "runtime.panicBounds"))
		return true;
	/* std::__throw_length_error and its kin. */
	return (g_str_has_prefix(name, "_ZSt") || g_str_has_prefix(name, "_ZNSt3__1")) &&
	       strstr(name, "__throw_");
}

static bool holds(const ImageFunction *function, guint64 address)
{
	for (guint i = 0; i < function->range_count; i++)
		if (elf_range_contains(function->ranges[i], (ElfVaddr){ address }))
			return true;
	return false;
}

static bool is_exit(const ImageFunction *function, const Step *step)
{
	return (step->kind == STEP_JUMP || step->kind == STEP_BRANCH) &&
	       (step->through_slot || !holds(function, step->target));
}

static bool may_return(Callees *callees, FlowCallee callee, guint depth);

/* Compilers emit no `ret` that cannot run, so a sweep tells as much as a walk. */
static bool range_may_return(Callees *callees, const ImageFunction *function, ElfRange range,
			     guint depth)
{
	gsize size_bytes = 0;
	const guint8 *code = image_bytes(callees->image, range.start, &size_bytes);
	bool runs_off_end = true;

	if (!code || range.size_bytes > MIN(size_bytes, MAX_SCAN_BYTES))
		return true;
	for (gsize at = 0; at < range.size_bytes;) {
		Step step = step_decode(range.start.value + at, code + at, range.size_bytes - at);

		if (step.kind == STEP_RETURN || step.kind == STEP_INDIRECT_JUMP ||
		    step.kind == STEP_UNDECODABLE ||
		    (is_exit(function, &step) &&
		     may_return(callees, step_callee(&step), depth + 1)))
			return true;
		/* The rest of a PLT stub only binds its slot. */
		if (at == 0 && step.kind == STEP_JUMP && step.through_slot)
			return false;
		if (step.kind != STEP_NOP)
			runs_off_end = step.kind == STEP_PLAIN || step.kind == STEP_BRANCH;
		at += step.size_bytes;
	}
	return runs_off_end;
}

static bool find_whether_returns(Callees *callees, FlowCallee callee, guint depth)
{
	Image *image = callees->image;
	const char *name = callee.is_slot ? image_find_slot_name(image, callee.address)
					  : image_find_linkage_name(image, callee.address);
	ElfVaddr target;

	if (name && is_known_not_to_return(name))
		return false;
	/* A pointer with no symbol is a variable, which may change. */
	if (callee.is_slot)
		return !name || !image_read_pointer(image, callee.address, &target) ||
		       may_return(callees, (FlowCallee){ target, false }, depth + 1);
	const ImageFunction *function = image_find_function(image, callee.address);

	if (!function)
		return true;
	/* A landing pad jumps into the middle of its function's cold part. */
	if (function->entry.value != callee.address.value)
		return may_return(callees, (FlowCallee){ function->entry, false }, depth + 1);
	for (guint i = 0; i < function->range_count; i++)
		if (range_may_return(callees, function, function->ranges[i], depth))
			return true;
	return false;
}

static bool may_return(Callees *callees, FlowCallee callee, guint depth)
{
	gpointer key = GSIZE_TO_POINTER(callee.address.value);
	gpointer known;

	if (g_hash_table_lookup_extended(callees->returns, key, NULL, &known))
		return GPOINTER_TO_INT(known);
	if (depth > MAX_TAIL_CALL_DEPTH)
		return true;
	bool returns = find_whether_returns(callees, callee, depth);

	g_hash_table_insert(callees->returns, key, GINT_TO_POINTER(returns));
	return returns;
}

bool callees_may_return(Callees *callees, FlowCallee callee)
{
	return may_return(callees, callee, 0);
}

static const GArray *find_exits(Callees *callees, const ImageFunction *function)
{
	GArray *exits = g_hash_table_lookup(callees->exits, function);

	if (exits)
		return exits;
	exits = g_array_new(FALSE, FALSE, sizeof(ElfVaddr));
	g_hash_table_insert(callees->exits, (gpointer)function, exits);

	ElfRange range = function->ranges[0];
	gsize size_bytes = 0;
	const guint8 *code = image_bytes(callees->image, range.start, &size_bytes);

	size_bytes = code ? MIN(MIN(size_bytes, range.size_bytes), MAX_SCAN_BYTES) : 0;
	for (gsize at = 0; at < size_bytes;) {
		Step step = step_decode(range.start.value + at, code + at, size_bytes - at);

		if (is_exit(function, &step) && !step.through_slot)
			g_array_append_val(exits, step.target);
		at += step.size_bytes;
	}
	return exits;
}

/* How one function jumps into another. */
typedef enum {
	LINK_NONE,
	LINK_MIDDLE,
	LINK_ENTRY,
} Link;

static Link find_link(Callees *callees, const ImageFunction *from, const ImageFunction *to)
{
	const GArray *exits = find_exits(callees, from);
	Link link = LINK_NONE;

	for (guint i = 0; i < exits->len; i++) {
		guint64 target = g_array_index(exits, ElfVaddr, i).value;

		if (target == to->entry.value)
			return LINK_ENTRY;
		if (holds(to, target))
			link = LINK_MIDDLE;
	}
	return link;
}

const ImageFunction *callees_find_hot_part(Callees *callees, const ImageFunction *part)
{
	if (part->name)
		return NULL;
	const GArray *exits = find_exits(callees, part);

	for (guint i = 0; i < exits->len; i++) {
		ElfVaddr target = g_array_index(exits, ElfVaddr, i);
		const ImageFunction *hot = image_find_function(callees->image, target);

		if (!hot || hot->entry.value == target.value)
			continue;
		Link link = find_link(callees, hot, part);

		if (link == LINK_NONE || find_link(callees, part, hot) == LINK_ENTRY)
			return NULL;
		/* A cold part may start with a landing pad. Linkers put cold code first. */
		return link == LINK_ENTRY || hot->name || part->entry.value < hot->entry.value
			       ? hot
			       : NULL;
	}
	return NULL;
}
