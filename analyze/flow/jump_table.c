#include "analyze/flow/jump_table.h"

#include <string.h>

#include "analyze/flow/slice.h"

#define MAX_TABLE_ENTRIES 65536
#define MAX_ENTRIES_READ (1 << 22) /* For all of a function's tables. */

struct JumpResolver {
	Walk *walk;
	Slicer *slicer;
	GArray *shapes; /* TableShape, for each of Walk.tables. */
	guint entries_read;

	/* From a linear sweep, made only when a table's length must be guessed. Both are sorted. */
	GArray *starts;	    /* The address of each instruction. */
	GArray *references; /* The addresses that they mention. */

	bool has_sought_labels;
	gint labels; /* Into Walk.tables. */
};

JumpResolver *jump_resolver_create(Walk *walk)
{
	JumpResolver *resolver = g_new0(JumpResolver, 1);

	resolver->walk = walk;
	resolver->slicer = slicer_create(walk);
	resolver->shapes = g_array_new(FALSE, FALSE, sizeof(TableShape));
	resolver->starts = g_array_new(FALSE, FALSE, sizeof(ElfVaddr));
	resolver->references = g_array_new(FALSE, FALSE, sizeof(ElfVaddr));
	return resolver;
}

void jump_resolver_destroy(JumpResolver *resolver)
{
	slicer_destroy(resolver->slicer);
	g_array_unref(resolver->shapes);
	g_array_unref(resolver->starts);
	g_array_unref(resolver->references);
	g_free(resolver);
}

static void sort_distinct(GArray *addresses)
{
	guint64 *values = (guint64 *)addresses->data;
	guint count = 0;

	g_array_sort(addresses, elf_vaddr_compare);
	for (guint i = 0; i < addresses->len; i++)
		if (count == 0 || values[i] != values[count - 1])
			values[count++] = values[i];
	g_array_set_size(addresses, count);
}

static bool holds(GArray *addresses, guint64 address)
{
	return g_array_binary_search(addresses, &address, elf_vaddr_compare, NULL);
}

static void sweep(JumpResolver *resolver)
{
	if (resolver->starts->len)
		return;
	for (guint i = 0; i < resolver->walk->spans->len; i++) {
		const Span *span = &g_array_index(resolver->walk->spans, Span, i);

		for (gsize offset = 0; offset < span->range.size_bytes;) {
			Step step =
				step_decode(span->range.start.value + offset, span->code + offset,
					    span->range.size_bytes - offset);

			g_array_append_val(resolver->starts, step.address);
			if (step.target &&
			    (step.kind == STEP_PLAIN || step.kind == STEP_INDIRECT_JUMP))
				g_array_append_val(resolver->references, step.target);
			offset += step.size_bytes;
		}
	}
	sort_distinct(resolver->references);
}

static bool read_entry(const FlowImage *image, const TableShape *shape, guint64 slot,
		       guint64 *target)
{
	ElfVaddr value;

	if (shape->entry_bytes == sizeof(guint64) && !shape->base) {
		if (!image->read_pointer(image->context, (ElfVaddr){ slot }, &value))
			return false;
		*target = value.value;
		return true;
	}
	gsize size_bytes = 0;
	const guint8 *bytes = image->read_bytes(image->context, (ElfVaddr){ slot }, &size_bytes);
	gint32 offset; /* The low half of a wider entry says as much. */

	if (!bytes || size_bytes < shape->entry_bytes)
		return false;
	memcpy(&offset, bytes, sizeof(offset));
	*target = shape->base + (guint64)GINT32_FROM_LE(offset);
	return true;
}

/* Without a bounds check, a table ends where other data starts or an entry makes no sense. */
static void read_targets(JumpResolver *resolver, const TableShape *shape, GArray *targets)
{
	const Walk *walk = resolver->walk;
	guint64 count = MIN(shape->max_count ? shape->max_count : G_MAXUINT64, MAX_TABLE_ENTRIES);

	if (!shape->is_checked)
		sweep(resolver);
	for (guint i = 0; i < count && resolver->entries_read < MAX_ENTRIES_READ; i++) {
		guint64 slot = shape->address + (guint64)i * shape->entry_bytes;
		guint64 target = 0;

		resolver->entries_read++;
		if (!shape->is_checked && i > 0 && holds(resolver->references, slot))
			return;
		bool is_read = read_entry(walk->image, shape, slot, &target);

		if (is_read && walk_find_span(walk, target)) {
			if (!shape->is_checked && !holds(resolver->starts, target))
				return;
			g_array_append_val(targets, target);
			continue;
		}
		/* Cases that cannot happen are null, or point just past the code. */
		bool is_hole =
			target == 0 ? shape->max_count > 0 : !!walk_find_span(walk, target - 1);

		if (!shape->is_checked && !is_hole)
			return;
	}
}

/* Takes the targets. A table of functions may name this one, but a `switch` never starts it anew.
 */
static gint add_table(JumpResolver *resolver, const TableShape *shape, GArray *targets)
{
	guint64 entry = walk_node(resolver->walk, 0)->step.address;

	sort_distinct(targets);
	if (targets->len == 0 || (targets->len == 1 && holds(targets, entry))) {
		g_array_unref(targets);
		return NO_INDEX;
	}
	g_ptr_array_add(resolver->walk->tables, targets);
	g_array_append_val(resolver->shapes, *shape);
	return (gint)resolver->shapes->len - 1;
}

static gint find_table(JumpResolver *resolver, const TableShape *shape)
{
	/* Jumps that share a table are found one after the other, or nearly. */
	const guint lookback = 64;

	for (guint age = 1; age <= MIN(resolver->shapes->len, lookback); age++) {
		guint index = resolver->shapes->len - age;
		const TableShape *known = &g_array_index(resolver->shapes, TableShape, index);

		if (known->address == shape->address && known->base == shape->base &&
		    (known->max_count >= shape->max_count || !known->is_checked ||
		     !shape->is_checked))
			return (gint)index;
	}
	GArray *targets = g_array_new(FALSE, FALSE, sizeof(guint64));

	read_targets(resolver, shape, targets);
	return add_table(resolver, shape, targets);
}

/* The labels whose address the function takes, itself or through an array in its data. */
static gint find_labels(JumpResolver *resolver)
{
	if (resolver->has_sought_labels)
		return resolver->labels;
	GArray *targets = g_array_new(FALSE, FALSE, sizeof(guint64));
	guint64 entry = walk_node(resolver->walk, 0)->step.address;

	sweep(resolver);
	for (guint i = 0; i < resolver->references->len; i++) {
		TableShape shape = { .address = g_array_index(resolver->references, guint64, i),
				     .entry_bytes = sizeof(guint64) };

		if (!walk_find_span(resolver->walk, shape.address))
			read_targets(resolver, &shape, targets);
		else if (shape.address != entry && holds(resolver->starts, shape.address))
			g_array_append_val(targets, shape.address);
	}
	resolver->has_sought_labels = true;
	resolver->labels = add_table(resolver, &(TableShape){ 0 }, targets);
	return resolver->labels;
}

gint jump_resolver_resolve(JumpResolver *resolver, guint jump, guint32 *flags)
{
	TableShape shape = { 0 };
	gint table = NO_INDEX;

	if (slicer_find_table(resolver->slicer, jump, &shape))
		table = find_table(resolver, &shape);
	if (table != NO_INDEX)
		return table;
	FrameState frame = slicer_find_frame(resolver->slicer, jump);
	bool is_switch = shape.base != 0;

	if (frame != FRAME_RELEASED && !is_switch)
		table = find_labels(resolver);
	if (table == NO_INDEX)
		*flags |=
			frame == FRAME_LIVE || is_switch ? BLOCK_UNRESOLVED_JUMP : BLOCK_TAIL_CALLS;
	return table;
}
