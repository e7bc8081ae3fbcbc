#include "daemon/worker/bursts/meter.h"

#include "analyze/affine.h"
#include "analyze/flow/graph.h"
#include "daemon/worker/bursts/nest.h"

/* Variables are the general registers, as Zydis numbers them, and then slots of the stack. */
#define REGISTERS 16
#define MAX_VARIABLES (REGISTERS + 16)
#define MAX_VISITS 2048
#define MAX_WAYS_OUT 4
#define MAX_TRIPS G_MAXINT32

typedef struct {
	guint base; /* A register. */
	gint64 offset_bytes;
	guint size_bytes;
} Slot;

/* Each variable as a sum of what they all were at an earlier point: symbol N is variable N - 1. */
typedef struct {
	bool is_reached;
	guint32 known; /* A bit for each variable. */
	Affine values[MAX_VARIABLES];
} State;

struct Meter {
	MeterPoints points;
	guint variable_count;
	Slot slots[MAX_VARIABLES]; /* By variable. */
	guint counter;
	/* In terms of the variables at the entry point: the counter's first value, its step, and
	 * how far it has got beyond the last iteration's value at each exit. */
	Affine first;
	Affine step;
	Affine beyond[MAX_WAYS_OUT];
	guint way_count;
	guint way_exits[MAX_WAYS_OUT]; /* Several edges may lead to one exit. */
};

typedef struct {
	Meter *meter;
	const Function *code;
	guint loop;
	GArray *instructions;
	State **starts; /* For each block, from the header's start. */
	State entry;	/* At the header, from the entry point. */
	State latch;
	State ways[MAX_WAYS_OUT];
	Edge edges[MAX_WAYS_OUT];
} Search;

static Affine variable_value(guint variable)
{
	return (Affine){ .symbols = { variable + 1 }, .factors = { 1 } };
}

static bool affine_equal(Affine a, Affine b)
{
	return a.constant == b.constant && affine_equal_terms(&a, &b);
}

static bool is_unchanged(const State *state, guint variable)
{
	return state->known >> variable & 1 &&
	       affine_equal(state->values[variable], variable_value(variable));
}

static State unchanged_state(void)
{
	State state = { true, .known = G_MAXUINT32 };

	for (guint i = 0; i < MAX_VARIABLES; i++)
		state.values[i] = variable_value(i);
	return state;
}

static bool in_loop(const Search *search, guint block)
{
	return function_loop_contains(search->code, search->loop,
				      function_block(search->code, block)->loop);
}

static void decode(Search *search, guint block)
{
	g_array_set_size(search->instructions, 0);
	instruction_decode_block(search->code, function_block(search->code, block),
				 search->instructions);
}

static void note_slot(Meter *meter, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ||
	    (operand->size != 32 && operand->size != 64) || memory->index != ZYDIS_REGISTER_NONE ||
	    (memory->base != ZYDIS_REGISTER_RSP && memory->base != ZYDIS_REGISTER_RBP))
		return;

	Slot slot = { memory->base - ZYDIS_REGISTER_RAX, memory->disp.value, operand->size / 8 };
	for (guint i = REGISTERS; i < meter->variable_count; i++)
		if (meter->slots[i].base == slot.base &&
		    meter->slots[i].offset_bytes == slot.offset_bytes)
			return;
	if (meter->variable_count < MAX_VARIABLES)
		meter->slots[meter->variable_count++] = slot;
}

/* Those that the loop's own blocks write. */
static void find_slots(Search *search)
{
	for (guint block = 0; block < search->code->blocks->len; block++) {
		if (function_block(search->code, block)->loop != (gint)search->loop)
			continue;
		decode(search, block);
		for (guint i = 0; i < search->instructions->len; i++)
			note_slot(search->meter,
				  &g_array_index(search->instructions, Instruction, i).operands[0]);
	}
}

static Affine read_variable(Evaluator *evaluator, const Meter *meter, guint variable)
{
	if (variable < REGISTERS)
		return evaluator_register(evaluator, variable);

	Affine address = variable_value(meter->slots[variable].base);
	address.constant = (guint64)meter->slots[variable].offset_bytes;
	return evaluator_cell(evaluator, address);
}

/* Rewrites a sum of variables in the terms in which a state has those. */
static bool substitute(const Meter *meter, const State *state, Affine *value)
{
	Affine sum = { .constant = value->constant };

	for (guint i = 0; i < AFFINE_MAX_TERMS && value->symbols[i]; i++) {
		guint variable = value->symbols[i] - 1;

		if (variable >= meter->variable_count || !(state->known >> variable & 1) ||
		    !affine_add(&sum, &state->values[variable], value->factors[i]))
			return false;
	}
	*value = sum;
	return true;
}

/* The state after the decoded instructions, from `first` on. */
static State run(const Search *search, guint first, const State *before)
{
	const Meter *meter = search->meter;
	g_autoptr(Evaluator) evaluator = evaluator_create();
	State after = { .is_reached = true };

	/* Read in this order, the slots get the symbols that follow the registers'. */
	for (guint i = REGISTERS; i < meter->variable_count; i++)
		read_variable(evaluator, meter, i);
	for (guint i = first; i < search->instructions->len; i++)
		evaluator_run(evaluator, &g_array_index(search->instructions, Instruction, i));
	for (guint i = 0; i < meter->variable_count; i++) {
		bool has_moved = i >= REGISTERS && !(is_unchanged(before, meter->slots[i].base) &&
						     is_unchanged(&after, meter->slots[i].base));

		after.values[i] = read_variable(evaluator, meter, i);
		if (!has_moved && substitute(meter, before, &after.values[i]))
			after.known |= 1U << i;
	}
	return after;
}

/* Keeps what both agree on. Returns whether that changed `into`. */
static bool merge(State *into, const State *from)
{
	guint32 before = into->known;

	if (!into->is_reached) {
		*into = *from;
		return true;
	}
	into->known &= from->known;
	for (guint i = 0; i < MAX_VARIABLES; i++)
		if (!affine_equal(into->values[i], from->values[i]))
			into->known &= ~(1U << i);
	return into->known != before;
}

/* NULL if the loop has too many. */
static State *find_way_out(Search *search, Edge edge)
{
	Meter *meter = search->meter;
	MeterPoints *points = &meter->points;
	ElfVaddr address = function_block(search->code, edge.to)->address;
	guint exit = 0;

	for (guint i = 0; i < meter->way_count; i++)
		if (search->edges[i].from == edge.from && search->edges[i].to == edge.to)
			return &search->ways[i];
	while (exit < points->exit_count && points->exits[exit].value != address.value)
		exit++;
	if (exit == METER_MAX_EXITS || meter->way_count == MAX_WAYS_OUT)
		return NULL;
	points->exits[exit] = address;
	points->exit_count = MAX(points->exit_count, exit + 1);
	meter->way_exits[meter->way_count] = exit;
	search->edges[meter->way_count] = edge;
	return &search->ways[meter->way_count++];
}

/* NULL for a way out that cannot be watched. */
static State *state_at(Search *search, guint from, guint block)
{
	if (block == function_loop(search->code, search->loop)->header)
		return &search->latch;
	if (!in_loop(search, block))
		return find_way_out(search, (Edge){ from, block });
	search->starts[block] = search->starts[block] ?: g_new0(State, 1);
	return search->starts[block];
}

/* Follows one iteration along every path. What an inner loop changes meets itself there with
 * another value, and becomes unknown. */
static bool follow_iteration(Search *search)
{
	const Function *code = search->code;
	guint header = function_loop(code, search->loop)->header;
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint));
	State start = unchanged_state();

	g_array_append_val(pending, header);
	for (guint at = 0; at < pending->len; at++) {
		guint index = g_array_index(pending, guint, at);
		const Block *block = function_block(code, index);

		decode(search, index);

		State after = run(search, 0, index == header ? &start : search->starts[index]);
		if (at > MAX_VISITS || block->flags & (BLOCK_UNRESOLVED_JUMP | BLOCK_TAIL_CALLS))
			return false;
		for (guint i = 0; i < block->successor_count; i++) {
			guint next = function_successor(code, block, i);

			if (function_block(code, next)->flags & BLOCK_NEVER_RETURNS)
				continue;

			State *state = state_at(search, index, next);
			if (!state)
				return false;
			if (merge(state, &after) && state == search->starts[next])
				g_array_append_val(pending, next);
		}
	}
	return true;
}

/* How much more than at the header the counter is in a state, in terms of the entry point. False
 * unless that is the same in every iteration. */
static bool find_gain(const Search *search, const State *state, guint counter, Affine *gain)
{
	Affine itself = variable_value(counter);

	*gain = state->values[counter];
	if (!(state->known >> counter & 1) || !affine_add(gain, &itself, -1))
		return false;
	for (guint i = 0; i < AFFINE_MAX_TERMS && gain->symbols[i]; i++)
		if (!is_unchanged(&search->latch, gain->symbols[i] - 1))
			return false;
	return substitute(search->meter, &search->entry, gain);
}

static bool uses_slots(const Affine *value)
{
	for (guint i = 0; i < AFFINE_MAX_TERMS; i++)
		if (value->symbols[i] > REGISTERS)
			return true;
	return false;
}

static bool try_counter(const Search *search, guint counter)
{
	Meter *meter = search->meter;
	const Slot *slot = &meter->slots[counter];

	meter->counter = counter;
	meter->first = search->entry.values[counter];
	if (counter >= REGISTERS && slot->base == ZYDIS_REGISTER_RSP - ZYDIS_REGISTER_RAX &&
	    (guint64)slot->offset_bytes > BURST_MAX_STACK_BYTES - sizeof(guint64))
		return false;
	if (!(search->entry.known >> counter & 1) || is_unchanged(&search->latch, counter) ||
	    !find_gain(search, &search->latch, counter, &meter->step))
		return false;
	meter->points.doubt_trips = 0;
	for (guint i = 0; i < meter->way_count; i++) {
		if (!find_gain(search, &search->ways[i], counter, &meter->beyond[i]))
			return false;
		for (guint j = 0; j < i; j++)
			if (meter->way_exits[j] == meter->way_exits[i] &&
			    !affine_equal(meter->beyond[j], meter->beyond[i]))
				meter->points.doubt_trips = 0.5;
	}
	if (counter >= REGISTERS || uses_slots(&meter->first))
		meter->points.stack_bytes = BURST_MAX_STACK_BYTES;
	return true;
}

static bool find_counter(Search *search, guint preheader)
{
	Meter *meter = search->meter;
	State start = unchanged_state();

	find_slots(search);
	decode(search, preheader);
	if (search->instructions->len == 0)
		return false;

	/* A hit comes before its instruction, which may be the one that sets the counter. */
	guint last = search->instructions->len - 1;
	meter->points.entry_block = preheader;
	meter->points.entry = g_array_index(search->instructions, Instruction, last).address;
	search->entry = run(search, last, &start);
	if (!follow_iteration(search) || meter->points.exit_count == 0)
		return false;
	for (guint i = 0; i < meter->variable_count; i++)
		if (try_counter(search, i))
			return true;
	return false;
}

Meter *meter_create(const Function *code, guint loop)
{
	gint preheader = loop_find_preheader(code, loop);

	if (preheader == NO_INDEX || function_loop(code, loop)->irreducible)
		return NULL;

	g_autoptr(Meter) meter = g_new0(Meter, 1);
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	g_autofree State **starts = g_new0(State *, code->blocks->len);
	Search search = { meter, code, loop, instructions, .starts = starts };

	meter->variable_count = REGISTERS;

	bool found = find_counter(&search, (guint)preheader);
	for (guint i = 0; i < code->blocks->len; i++)
		g_free(starts[i]);
	return found ? g_steal_pointer(&meter) : NULL;
}

void meter_destroy(Meter *meter)
{
	g_free(meter);
}

const MeterPoints *meter_points(const Meter *meter)
{
	return &meter->points;
}

static guint64 read_register(const BurstHit *hit, guint variable)
{
	static const guint8 numbers[] = { REGISTER_RAX, REGISTER_RCX, REGISTER_RDX, REGISTER_RBX,
					  REGISTER_RSP, REGISTER_RBP, REGISTER_RSI, REGISTER_RDI };

	return hit->registers[variable < REGISTER_R8 ? numbers[variable] : variable];
}

/* Clears `*is_sound` for a slot that the hit does not carry. */
static guint64 read_value(const Meter *meter, Affine value, const BurstHit *hit, bool *is_sound)
{
	guint64 sum = value.constant;

	for (guint i = 0; i < AFFINE_MAX_TERMS && value.symbols[i]; i++) {
		guint variable = value.symbols[i] - 1;
		const Slot *slot = &meter->slots[variable];
		guint64 depth = read_register(hit, slot->base) + (guint64)slot->offset_bytes -
				hit->registers[REGISTER_RSP];
		guint64 term = 0;

		if (variable < REGISTERS)
			term = read_register(hit, variable);
		else if (depth < meter->points.stack_bytes &&
			 depth + slot->size_bytes <= meter->points.stack_bytes)
			memcpy(&term, (const guint8 *)(hit + 1) + depth, slot->size_bytes);
		else
			*is_sound = false;
		sum += value.factors[i] * term;
	}
	return sum;
}

static guint64 count_trips(gint64 distance, gint64 step)
{
	if (step == 0 || distance == G_MININT64 || distance % step != 0)
		return 0;
	return distance / step >= 0 && distance / step < MAX_TRIPS ? (guint64)(distance / step) + 1
								   : 0;
}

static guint64 read_way(const Meter *meter, const BurstHit *entered, guint way,
			const BurstHit *left)
{
	bool is_sound = true;
	guint64 step = read_value(meter, meter->step, entered, &is_sound);
	guint64 distance = read_value(meter, variable_value(meter->counter), left, &is_sound) -
			   read_value(meter, meter->beyond[way], entered, &is_sound) -
			   read_value(meter, meter->first, entered, &is_sound);

	if (!is_sound)
		return 0;
	/* A counter of 32 bits may have wrapped, or be negative. */
	return count_trips((gint64)distance, (gint64)step)
		       ?: count_trips((gint32)distance, (gint32)step);
}

double meter_read(const Meter *meter, const BurstHit *entered, guint exit, const BurstHit *left)
{
	guint64 least = G_MAXUINT64;
	guint64 most = 0;

	for (guint way = 0; way < meter->way_count; way++) {
		guint64 trips =
			meter->way_exits[way] == exit ? read_way(meter, entered, way, left) : 0;

		least = MIN(least, trips ?: G_MAXUINT64);
		most = MAX(most, trips);
	}
	return most > 0 ? (double)(least + most) / 2 : 0;
}
