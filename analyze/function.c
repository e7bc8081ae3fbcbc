#include "analyze/function.h"

#include "base/search.h"

Function *function_create(void)
{
	Function *function = g_atomic_rc_box_new0(Function);

	function->aliases = g_new0(char *, 1);
	function->ranges = g_array_new(FALSE, FALSE, sizeof(ElfRange));
	function->code = g_byte_array_new();
	function->blocks = g_array_new(FALSE, FALSE, sizeof(Block));
	function->successors = g_array_new(FALSE, FALSE, sizeof(guint32));
	function->loops = g_array_new(FALSE, FALSE, sizeof(Loop));
	function->strings = g_ptr_array_new_with_free_func(g_free);
	function->locations = g_array_new(FALSE, FALSE, sizeof(Location));
	function->lines = g_array_new(FALSE, FALSE, sizeof(Mark));
	function->callees = g_array_new(FALSE, FALSE, sizeof(Mark));
	return function;
}

Function *function_share(Function *function)
{
	return g_atomic_rc_box_acquire(function);
}

static void function_deinit(gpointer pointer)
{
	Function *function = pointer;

	g_free(function->name);
	g_free(function->linkage_name);
	g_strfreev(function->aliases);
	g_free(function->file);
	g_free(function->producer);
	g_array_unref(function->ranges);
	g_byte_array_unref(function->code);
	g_array_unref(function->blocks);
	g_array_unref(function->successors);
	g_array_unref(function->loops);
	g_ptr_array_unref(function->strings);
	g_array_unref(function->locations);
	g_array_unref(function->lines);
	g_array_unref(function->callees);
}

void function_destroy(Function *function)
{
	if (function)
		g_atomic_rc_box_release_full(function, function_deinit);
}

const Location *function_location(const Function *function, gint index)
{
	return index == NO_INDEX ? NULL : &g_array_index(function->locations, Location, index);
}

const char *function_string(const Function *function, gint index)
{
	return index == NO_INDEX ? NULL : g_ptr_array_index(function->strings, index);
}

bool function_contains(const Function *function, ElfVaddr address)
{
	for (guint i = 0; i < function->ranges->len; i++)
		if (elf_range_contains(g_array_index(function->ranges, ElfRange, i), address))
			return true;
	return false;
}

const guint8 *function_code(const Function *function, ElfVaddr address, gsize *size_bytes)
{
	gsize offset = 0;

	if (function->code->len == 0)
		return NULL;
	for (guint i = 0; i < function->ranges->len; i++) {
		ElfRange range = g_array_index(function->ranges, ElfRange, i);

		if (elf_range_contains(range, address)) {
			gsize into_bytes = address.value - range.start.value;

			*size_bytes = range.size_bytes - into_bytes;
			return function->code->data + offset + into_bytes;
		}
		offset += range.size_bytes;
	}
	return NULL;
}

/* The last element at or before an address, in a sorted array whose elements begin with theirs. */
static gint find_at_or_before(GArray *array, ElfVaddr address)
{
	gsize stride = g_array_get_element_size(array);
	guint count = SEARCH_COUNT_WHILE(i, array->len,
					 ((const ElfVaddr *)(array->data + i * stride))->value <=
						 address.value);

	return (gint)count - 1;
}

gint function_find_block(const Function *function, ElfVaddr address)
{
	gint index = find_at_or_before(function->blocks, address);

	if (index == NO_INDEX)
		return NO_INDEX;
	const Block *block = function_block(function, index);
	return address.value - block->address.value < block->size_bytes ? index : NO_INDEX;
}

const Block *function_block_at(const Function *function, ElfVaddr address)
{
	gint index = function_find_block(function, address);

	return index == NO_INDEX ? NULL : function_block(function, (guint)index);
}

gint function_find_location(const Function *function, ElfVaddr address)
{
	gint index = find_at_or_before(function->lines, address);

	return index == NO_INDEX ? NO_INDEX
				 : (gint)g_array_index(function->lines, Mark, index).index;
}

const char *function_find_callee(const Function *function, ElfVaddr address)
{
	gint index = find_at_or_before(function->callees, address);

	if (index == NO_INDEX)
		return NULL;
	const Mark *call = &g_array_index(function->callees, Mark, index);
	return call->address.value == address.value ? function_string(function, (gint)call->index)
						    : NULL;
}

/* A call that names its target has 5 bytes, or 6 with a prefix or through the GOT. */
const char *function_find_named_call(const Function *function, ElfVaddr last_byte, ElfVaddr *call)
{
	const char *name = NULL;

	for (guint bytes = 5; bytes <= 6 && !name; bytes++) {
		call->value = last_byte.value + 1 - bytes;
		name = function_find_callee(function, *call);
	}
	return name;
}

guint function_count_instructions(const Function *function)
{
	guint count = 0;

	for (guint i = 0; i < function->blocks->len; i++)
		count += function_block(function, i)->instruction_count;
	return count;
}

LoopLevel function_loop_level(const Function *function, guint loop)
{
	/* Loops are in preorder, so a first child follows its parent at once. */
	bool has_child = loop + 1 < function->loops->len &&
			 function_loop(function, loop + 1)->parent == (gint)loop;

	if (function_loop(function, loop)->parent == NO_INDEX)
		return has_child ? LOOP_OUTERMOST : LOOP_SINGLE;
	return has_child ? LOOP_IN_BETWEEN : LOOP_INNERMOST;
}

bool function_loop_contains(const Function *function, guint outer, gint inner)
{
	while (inner > (gint)outer)
		inner = function_loop(function, inner)->parent;
	return inner == (gint)outer;
}

guint32 *function_find_loop_ends(const Function *function)
{
	guint32 *ends = g_new0(guint32, function->loops->len + 1);

	for (guint i = function->loops->len; i-- > 0;) {
		gint parent = function_loop(function, i)->parent;

		ends[i] = MAX(ends[i], i + 1);
		if (parent != NO_INDEX)
			ends[parent] = MAX(ends[parent], ends[i]);
	}
	return ends;
}

bool function_loop_holds_block(const Function *function, guint loop, guint block)
{
	return function_loop_contains(function, loop, function_block(function, block)->loop);
}

bool function_block_can_leave(const Function *function, guint loop, const Block *block)
{
	for (guint i = 0; i < block->successor_count; i++)
		if (!function_loop_holds_block(function, loop,
					       function_successor(function, block, i)))
			return true;
	return false;
}

bool function_block_leads_to(const Function *function, guint from, guint to)
{
	const Block *block = function_block(function, from);

	for (guint i = 0; i < block->successor_count; i++)
		if (function_successor(function, block, i) == to)
			return true;
	return false;
}
