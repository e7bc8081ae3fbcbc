#include "analyze/streams/streams.h"

#include "analyze/effects.h"
#include "analyze/streams/evaluate.h"
#include "analyze/streams/steps.h"

/* How many stores back a load's source is sought: about what a store buffer holds. It
 * keeps the search linear in the length of the path. */
#define MAX_STORES_SEARCHED 64
/* Offsets and steps beyond this are no array's, and would overflow. */
#define MAX_SPAN_BYTES (1LL << 40)

typedef struct {
	Affine address;
	Affine step;
} Position;

static void find_accesses(Symbols *symbols, const Instruction *instructions, guint count,
			  GArray *accesses, GArray *positions)
{
	for (guint i = 0; i < count; i++) {
		const Instruction *instruction = &instructions[i];

		for (guint j = 0; j < instruction->info.operand_count; j++) {
			const ZydisDecodedOperand *operand = &instruction->operands[j];

			if (!operand_touches_memory(instruction, operand))
				continue;

			Position position = { .address = evaluate_address(symbols, instruction,
									  operand) };
			MemoryAccess access = {
				.instruction = i,
				.operand = j,
				.size_bytes = operand->size / 8,
				.loads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
				.stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
				.is_implicit =
					operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN,
				.source = -1,
			};

			g_array_append_val(accesses, access);
			g_array_append_val(positions, position);
		}
		evaluate_instruction(symbols, instruction);
	}
}

static void group_accesses(Symbols *symbols, Streams *streams, Position *positions)
{
	g_autoptr(GHashTable) numbers = g_hash_table_new(affine_hash_terms, affine_equal_terms);

	streams->streams = g_new0(Stream, streams->access_count);
	for (guint i = 0; i < streams->access_count; i++)
		steps_find(symbols, &positions[i].address, &positions[i].step);
	steps_settle(symbols);
	for (guint i = 0; i < streams->access_count; i++) {
		MemoryAccess *access = &streams->accesses[i];
		Position *position = &positions[i];

		position->address = steps_normalize(symbols, &position->address);
		access->offset_bytes = (gint64)position->address.constant;

		StepKind kind = steps_find(symbols, &position->address, &position->step);
		const MemoryAccess *first = g_hash_table_lookup(numbers, &position->address);

		if (first) {
			access->stream = first->stream;
			continue;
		}
		access->stream = streams->stream_count++;
		streams->streams[access->stream] =
			(Stream){ kind,
				  kind == STEP_CONSTANT ? (gint64)position->step.constant : 0 };
		g_hash_table_insert(numbers, &position->address, access);
	}
}

static bool is_plausible(gint64 bytes)
{
	return bytes > -MAX_SPAN_BYTES && bytes < MAX_SPAN_BYTES;
}

/* Whether a load overlaps a store that starts `gap_bytes` after it. */
static bool overlaps(const MemoryAccess *load, const MemoryAccess *store, gint64 gap_bytes)
{
	return gap_bytes > -(gint64)store->size_bytes && gap_bytes < (gint64)load->size_bytes;
}

/* Finds the fewest iterations, from *distance up, by which a store precedes a load of its bytes,
 * and where the store then starts. */
static bool find_overlap(const Streams *streams, const Position *positions, guint load_index,
			 guint store_index, gint64 *distance, gint64 *gap_bytes)
{
	const MemoryAccess *load = &streams->accesses[load_index];
	const MemoryAccess *store = &streams->accesses[store_index];
	const Stream *stream = &streams->streams[store->stream];

	if (load->stream != store->stream && stream->kind != STEP_INVARIANT)
		return false;

	Affine gap = positions[store_index].address;

	if (load->stream != store->stream) {
		/* With a step known only at run time, a[i - 1] and a[i] are two streams. */
		if (!affine_add(&gap, &positions[store_index].step, -1) ||
		    !affine_equal_terms(&gap, &positions[load_index].address))
			return false;
		*distance = 1;
	} else if (stream->kind != STEP_CONSTANT && *distance) {
		return false;
	}
	*gap_bytes = (gint64)(gap.constant - positions[load_index].address.constant);
	if (!is_plausible(*gap_bytes) || !is_plausible(stream->step_bytes))
		return false;
	if (stream->step_bytes) {
		gint64 clear_bytes = stream->step_bytes > 0 ? *gap_bytes - load->size_bytes
							    : -*gap_bytes - store->size_bytes;

		if (clear_bytes >= 0)
			*distance = MAX(*distance, clear_bytes / ABS(stream->step_bytes) + 1);
		*gap_bytes -= *distance * stream->step_bytes;
	}
	return *distance <= G_MAXINT && overlaps(load, store, *gap_bytes);
}

/* Goes back through the stores, round the loop; `earlier` of them come before the load. */
static void find_source(Streams *streams, const Position *positions, guint load_index,
			const GArray *stores, guint earlier)
{
	MemoryAccess *load = &streams->accesses[load_index];
	gint64 nearest = G_MAXINT64;

	for (guint back = 1; back <= MIN(stores->len, MAX_STORES_SEARCHED) && nearest; back++) {
		guint index = g_array_index(stores, guint,
					    (back > earlier ? stores->len : 0) + earlier - back);
		gint64 distance = back > earlier, gap_bytes = 0;

		if (!find_overlap(streams, positions, load_index, index, &distance, &gap_bytes))
			continue;

		/* In time: an iteration is stores->len stores long. */
		gint64 age = (distance - (back > earlier)) * stores->len + back - 1;

		if (age >= nearest)
			continue;
		nearest = age;
		load->source = (gint)index;
		load->source_distance = distance;
		load->source_covers =
			gap_bytes <= 0 &&
			gap_bytes + streams->accesses[index].size_bytes >= load->size_bytes;
	}
}

static void find_sources(Streams *streams, const Position *positions)
{
	g_autoptr(GArray) stores = g_array_new(FALSE, FALSE, sizeof(guint));
	guint earlier = 0;

	for (guint i = 0; i < streams->access_count; i++)
		if (streams->accesses[i].stores)
			g_array_append_val(stores, i);
	for (guint i = 0; i < streams->access_count; i++) {
		const MemoryAccess *access = &streams->accesses[i];

		/* An instruction loads before it stores, whatever the order of its operands. */
		while (earlier < stores->len &&
		       streams->accesses[g_array_index(stores, guint, earlier)].instruction <
			       access->instruction)
			earlier++;
		if (access->loads)
			find_source(streams, positions, i, stores, earlier);
	}
}

Streams *streams_create(const Instruction *instructions, guint count)
{
	g_autoptr(Symbols) symbols = symbols_create(count);
	g_autoptr(GArray) positions = g_array_sized_new(FALSE, FALSE, sizeof(Position), count);
	GArray *accesses = g_array_sized_new(FALSE, FALSE, sizeof(MemoryAccess), count / 2);
	Streams *streams = g_new0(Streams, 1);

	find_accesses(symbols, instructions, count, accesses, positions);
	streams->access_count = accesses->len;
	streams->accesses = (MemoryAccess *)g_array_free(accesses, FALSE);
	group_accesses(symbols, streams, (Position *)positions->data);
	find_sources(streams, (Position *)positions->data);
	return streams;
}

void streams_destroy(Streams *streams)
{
	if (!streams)
		return;
	g_free(streams->streams);
	g_free(streams->accesses);
	g_free(streams);
}
