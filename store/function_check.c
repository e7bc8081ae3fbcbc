#include "store/function_check.h"

#include "base/compare.h"
#include "base/error.h"

static bool is_index_or_none(gint64 index, guint count)
{
	return index >= NO_INDEX && index < (gint64)count;
}

static gint compare_ranges(gconstpointer a, gconstpointer b)
{
	guint64 left = ((const ElfRange *)a)->start.value;
	guint64 right = ((const ElfRange *)b)->start.value;

	return COMPARE(left, right);
}

static bool ranges_are_sound(const Function *function, const GArray *sorted)
{
	guint64 end = 0;
	guint64 size_bytes = 0;

	for (guint i = 0; i < sorted->len; i++) {
		ElfRange range = g_array_index(sorted, ElfRange, i);

		if (range.start.value < end ||
		    !g_uint64_checked_add(&end, range.start.value, range.size_bytes))
			return false;
		size_bytes += range.size_bytes;
	}
	return function->code->len == 0 || function->code->len == size_bytes;
}

static bool blocks_tile_ranges(const Function *function, const GArray *sorted)
{
	guint next = 0;

	if (function->blocks->len == 0)
		return true;
	for (guint i = 0; i < sorted->len; i++) {
		ElfRange rest = g_array_index(sorted, ElfRange, i);

		while (rest.size_bytes > 0) {
			if (next == function->blocks->len)
				return false;
			const Block *block = function_block(function, next++);

			if (block->address.value != rest.start.value || block->size_bytes == 0 ||
			    block->size_bytes > rest.size_bytes)
				return false;
			rest.start.value += block->size_bytes;
			rest.size_bytes -= block->size_bytes;
		}
	}
	return next == function->blocks->len && function->code->len > 0;
}

static bool blocks_are_sound(const Function *function)
{
	for (guint i = 0; i < function->blocks->len; i++) {
		const Block *block = function_block(function, i);

		if ((guint64)block->first_successor + block->successor_count >
			    function->successors->len ||
		    block->instruction_count > block->size_bytes ||
		    !is_index_or_none(block->loop, function->loops->len))
			return false;
	}
	for (guint i = 0; i < function->successors->len; i++)
		if (g_array_index(function->successors, guint32, i) >= function->blocks->len)
			return false;
	return true;
}

static bool loops_are_sound(const Function *function)
{
	for (guint i = 0; i < function->loops->len; i++) {
		const Loop *loop = function_loop(function, i);

		if (!is_index_or_none(loop->parent, i) || loop->header >= function->blocks->len ||
		    !is_index_or_none(loop->statement, function->locations->len))
			return false;
		/* In preorder, the loop before this one is its parent or lies inside that. */
		if (loop->parent != NO_INDEX &&
		    !function_loop_contains(function, loop->parent, (gint)i - 1))
			return false;
	}
	return true;
}

static bool locations_are_sound(const Function *function)
{
	g_autofree guint *depths = g_new(guint, function->locations->len);

	for (guint i = 0; i < function->locations->len; i++) {
		const Location *location = &g_array_index(function->locations, Location, i);

		if (!is_index_or_none(location->function, function->strings->len) ||
		    !is_index_or_none(location->file, function->strings->len) ||
		    !is_index_or_none(location->caller, i))
			return false;
		depths[i] = location->caller == NO_INDEX ? 1 : depths[location->caller] + 1;
		if (depths[i] > FUNCTION_MAX_INLINE_DEPTH)
			return false;
	}
	return true;
}

static bool marks_are_sound(const GArray *marks, guint index_count)
{
	guint64 previous = 0;

	for (guint i = 0; i < marks->len; i++) {
		const Mark *mark = &g_array_index(marks, Mark, i);

		if (mark->address.value < previous || !is_index_or_none(mark->index, index_count))
			return false;
		previous = mark->address.value;
	}
	return true;
}

bool function_check(const Function *function, GError **error)
{
	if (function->ranges->len > FUNCTION_MAX_RANGES)
		return error_set(error, "a function has more than %d parts", FUNCTION_MAX_RANGES);
	g_autoptr(GArray) sorted = g_array_copy(function->ranges);

	g_array_sort(sorted, compare_ranges);
	if (!ranges_are_sound(function, sorted))
		return error_set(error, "a function's ranges overlap, or do not match its code");
	if (!blocks_tile_ranges(function, sorted))
		return error_set(error, "a function's blocks do not cover its code");
	if (!blocks_are_sound(function))
		return error_set(error, "a function's blocks refer to what it does not have");
	if (!loops_are_sound(function))
		return error_set(error, "a function's loops do not form a tree");
	if (!locations_are_sound(function))
		return error_set(error, "a function's inline chains are broken, or too deep");
	if (!marks_are_sound(function->lines, function->locations->len) ||
	    !marks_are_sound(function->callees, function->strings->len))
		return error_set(error, "a function's lines or calls are out of order or range");
	return true;
}
