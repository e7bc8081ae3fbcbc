/* What must hold for any code on any core, tried on seeded random code. */
#include <criterion/criterion.h>
#include <math.h>

#include "analyze/model/model.h"

#define PATHS_FOR_EACH_CORE 150
#define TOLERANCE 1e-3

/* Random bytes mostly decode to integer instructions, so some get a vector prefix. */
static GArray *random_code(GRand *rand)
{
	static const guint8 prefixes[] = { 0x48, 0x48, 0x0f, 0xc5, 0xc4, 0x62, 0x66, 0x8b, 0x89 };
	GArray *instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	guint count = g_rand_int_range(rand, 1, 60);
	ElfVaddr address = { 0x1000 };

	while (instructions->len < count) {
		guint8 code[ZYDIS_MAX_INSTRUCTION_LENGTH];
		Instruction instruction;

		for (guint i = 0; i < sizeof(code); i++)
			code[i] = g_rand_int(rand);
		if (g_rand_boolean(rand))
			code[0] = prefixes[g_rand_int(rand) % sizeof(prefixes)];
		if (!instruction_decode(&instruction, address, code, sizeof(code)))
			continue;
		address.value += instruction.info.length;
		g_array_append_val(instructions, instruction);
	}
	return instructions;
}

static void for_random_paths(void (*check)(Model *, const ModelPath *, const Prediction *))
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	for (guint core = 0; uarch_at(core); core++) {
		g_autoptr(Model) model = model_create(uarch_at(core));

		for (guint i = 0; i < PATHS_FOR_EACH_CORE; i++) {
			g_autoptr(GArray) code = random_code(rand);
			ModelPath path = { (const Instruction *)code->data, code->len, i % 4 };
			g_autoptr(Prediction) prediction = model_predict(model, &path);

			check(model, &path, prediction);
		}
	}
}

static void check_bounds(Model *model, const ModelPath *path, const Prediction *prediction)
{
	const Bounds *bounds = &prediction->bounds;
	g_autoptr(Prediction) again = model_predict(model, path);

	cr_assert_geq(prediction->cycles, bounds->front_end);
	cr_assert_geq(prediction->cycles, bounds->dispatch);
	cr_assert_geq(prediction->cycles, bounds->divide);
	cr_assert_geq(prediction->cycles, bounds->recurrence);
	cr_assert_leq(prediction->stall_cycles, prediction->cycles);
	cr_assert_eq(model_bounds(model, path, NULL).overall, bounds->overall);
	cr_assert_eq(again->cycles, prediction->cycles);
}

Test(model_properties, a_prediction_is_repeatable_and_above_its_bounds)
{
	for_random_paths(check_bounds);
}

static void check_sums(Model *model, const ModelPath *path, const Prediction *prediction)
{
	double asked = 0, spread = 0, chain_cycles = 0;

	for (guint port = 0; port < uarch_port_count(model_uarch(model)); port++) {
		spread += prediction->bounds.port_cycles[port];
		for (guint i = 0; i < path->count; i++)
			asked += prediction->costs[i].port_uops[port];
	}
	for (guint i = 0; i < prediction->chain_length; i++)
		chain_cycles += prediction->chain[i].latency;
	cr_assert(fabs(asked - spread) < TOLERANCE);
	cr_assert(fabs(chain_cycles -
		       prediction->bounds.recurrence * prediction->chain_iterations) < TOLERANCE);
}

Test(model_properties, port_loads_and_chain_latencies_add_up)
{
	for_random_paths(check_sums);
}

static bool is_in_order(const TraceEntry *entry)
{
	return entry->dispatched <= entry->ready && entry->ready <= entry->issued &&
	       entry->issued <= entry->executed && entry->executed < entry->retired;
}

/* The simulation knows nothing of the bounds, so each checks the other. */
static void check_trace(Model *model, const ModelPath *path, const Prediction *prediction)
{
	const guint iterations = 40;
	g_autoptr(Trace) trace = model_trace(model, path, iterations);
	bool is_ordered = true;

	for (guint i = 0; i < iterations * path->count; i++)
		is_ordered &= is_in_order(&trace->entries[i]) &&
			      (!i || trace->entries[i].retired >= trace->entries[i - 1].retired);
	cr_assert(is_ordered);
	cr_assert_geq(trace->cycles, (iterations - 1.0 - prediction->chain_iterations) *
					     prediction->bounds.overall);
}

Test(model_properties, a_trace_is_in_order_and_no_faster_than_the_bounds)
{
	for_random_paths(check_trace);
}
