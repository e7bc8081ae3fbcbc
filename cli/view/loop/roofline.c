#include "cli/view/loop/roofline.h"

#include <math.h>

#include "cli/view/analysis.h"
#include "cli/view/loop/speed.h"
#include "cli/view/samples/cores.h"

typedef struct {
	guint8 bytes[6];
} Encoding;

typedef struct {
	Encoding fma_single; /* vfmadd231ps */
	Encoding fma_double; /* vfmadd231pd */
	Encoding load;	     /* vmovupd */
	Encoding store;
} VectorEncodings;

static const VectorEncodings ymm_encodings = { { { 0xc4, 0xe2, 0x75, 0xb8, 0xc2 } },
					       { { 0xc4, 0xe2, 0xf5, 0xb8, 0xc2 } },
					       { { 0xc5, 0xfd, 0x10, 0x00 } },
					       { { 0xc5, 0xfd, 0x11, 0x00 } } };
static const VectorEncodings zmm_encodings = { { { 0x62, 0xf2, 0x75, 0x48, 0xb8, 0xc2 } },
					       { { 0x62, 0xf2, 0xf5, 0x48, 0xb8, 0xc2 } },
					       { { 0x62, 0xf1, 0xfd, 0x48, 0x10, 0x00 } },
					       { { 0x62, 0xf1, 0xfd, 0x48, 0x11, 0x00 } } };
static const Encoding scalar_fma = { { 0xc4, 0xe2, 0xf1, 0xb9, 0xc2 } }; /* vfmadd231sd */

static double count_per_cycle(const View *view, const Encoding *encoding)
{
	Instruction instruction;

	instruction_decode(&instruction, (ElfVaddr){ 0 }, encoding->bytes, sizeof(encoding->bytes));
	return 1 / model_cost(view_model(view), &instruction).reciprocal_throughput;
}

/* Takes `work`, which says what the core does in a cycle. */
static void add_ceiling(GArray *ceilings, const View *view, Ceiling per_cycle, char *work)
{
	double gigahertz = cores_clock_hz(view) / 1e9;

	per_cycle.value *= gigahertz;
	per_cycle.origin = g_strdup_printf("Modelled for %s: %s a cycle, at the measured %.2f GHz.",
					   uarch_display_name(view->uarch), work, gigahertz);
	g_array_append_val(ceilings, per_cycle);
	g_free(work);
}

static void add_arithmetic(GArray *ceilings, const View *view, const char *name,
			   const Encoding *fma, guint lanes)
{
	double count = count_per_cycle(view, fma);

	add_ceiling(ceilings, view, (Ceiling){ .name = name, .value = 2 * lanes * count },
		    g_strdup_printf("%.2g multiply-adds of %u flop", count, 2 * lanes));
}

static void ceiling_deinit(gpointer ceiling)
{
	g_free(((Ceiling *)ceiling)->origin);
}

GArray *roofline_list_ceilings(const View *view)
{
	GArray *ceilings = g_array_new(FALSE, FALSE, sizeof(Ceiling));

	g_array_set_clear_func(ceilings, ceiling_deinit);
	if (!view->uarch || cores_clock_hz(view) < 1)
		return ceilings;
	guint vector_bytes = uarch_vector_bits(view->uarch) / 8;
	const VectorEncodings *vector = vector_bytes == 64 ? &zmm_encodings : &ymm_encodings;
	double loads = count_per_cycle(view, &vector->load);
	double stores = count_per_cycle(view, &vector->store);

	add_arithmetic(ceilings, view, "Vector FP32", &vector->fma_single, vector_bytes / 4);
	add_arithmetic(ceilings, view, "Vector FP64", &vector->fma_double, vector_bytes / 8);
	add_arithmetic(ceilings, view, "Scalar", &scalar_fma, 1);
	add_ceiling(ceilings, view,
		    (Ceiling){ "L1 cache", true, (loads + stores) * vector_bytes, NULL },
		    g_strdup_printf("%.2g loads and %.2g store%s of %u bytes", loads, stores,
				    stores == 1 ? "" : "s", vector_bytes));
	return ceilings;
}

GArray *roofline_list_points(const View *view)
{
	GArray *points = g_array_new(FALSE, FALSE, sizeof(RooflinePoint));

	for (guint i = 0; i < view->loops->len; i++) {
		const LoopView *loop = g_ptr_array_index(view->loops, i);
		Speed speed = loop->self.samples ? speed_of_loop(view, loop) : (Speed){ 0 };
		RooflinePoint point = { loop,
					speed.gflop_per_second.value / speed.gb_per_second.value,
					speed.gflop_per_second, speed.gb_per_second };

		if (isnormal(point.flop_per_byte))
			g_array_append_val(points, point);
	}
	return points;
}
