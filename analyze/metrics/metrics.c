#include "analyze/metrics/metrics.h"

#include <math.h>

#include "analyze/effects.h"
#include "analyze/register.h"

typedef struct {
	bool registers[ZYDIS_REGISTER_MAX_VALUE + 1];
	GArray *stack_slots; /* gint64: twice the displacement, plus 1 for RBP. */
} Names;

static void note_register(Names *names, ZydisRegister reg)
{
	names->registers[register_whole(reg)] = true;
}

static void note_operands(Names *names, const Instruction *instruction)
{
	if (instruction->info.mnemonic == ZYDIS_MNEMONIC_NOP)
		return;
	for (guint i = 0; i < instruction->info.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			note_register(names, operand->reg.value);
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		note_register(names, operand->mem.base);
		note_register(names, operand->mem.index);
		if (operand_is_on_stack(operand)) {
			gint64 slot = 2 * operand->mem.disp.value +
				      (operand->mem.base == ZYDIS_REGISTER_RBP);

			g_array_append_val(names->stack_slots, slot);
		}
	}
}

static guint count_registers(const Names *names, ZydisRegister first, ZydisRegister last)
{
	guint count = 0;

	for (ZydisRegister reg = first; reg <= last; reg++)
		count += names->registers[reg];
	return count;
}

static gint compare_slots(gconstpointer a, gconstpointer b)
{
	return (*(const gint64 *)a > *(const gint64 *)b) -
	       (*(const gint64 *)a < *(const gint64 *)b);
}

static guint count_distinct(GArray *slots)
{
	guint count = 0;

	g_array_sort(slots, compare_slots);
	for (guint i = 0; i < slots->len; i++)
		count += i == 0 ||
			 g_array_index(slots, gint64, i) != g_array_index(slots, gint64, i - 1);
	return count;
}

static void add_use(Metrics *metrics, const InstructionClass *class, VectorRow row)
{
	const Domain domains[] = { class->is_float ? DOMAIN_FLOAT : DOMAIN_INTEGER, DOMAIN_BOTH };

	for (guint i = 0; i < G_N_ELEMENTS(domains); i++) {
		VectorUse *use = &metrics->vectors[domains[i]][row];

		use->count++;
		use->packed_count += class->is_packed;
		use->data_bits += class->data_bits;
	}
}

static VectorRow row_of_work(WorkKind work)
{
	switch (work) {
	case WORK_ADD_SUB:
		return VECTOR_ADD_SUB;
	case WORK_MUL:
		return VECTOR_MUL;
	case WORK_FMA:
		return VECTOR_FMA;
	case WORK_DIV_SQRT:
		return VECTOR_DIV_SQRT;
	default:
		return VECTOR_OTHER;
	}
}

static void add_vector_uses(Metrics *metrics, const InstructionClass *class)
{
	if (class->work == WORK_CONTROL || class->is_overhead)
		return;
	add_use(metrics, class, VECTOR_ALL);
	if (class->bytes_loaded)
		add_use(metrics, class, VECTOR_LOAD);
	if (class->bytes_stored)
		add_use(metrics, class, VECTOR_STORE);
	if (class->work != WORK_MOVE || !(class->bytes_loaded || class->bytes_stored))
		add_use(metrics, class, row_of_work(class->work));
}

Metrics metrics_count(const Instruction *instructions, const InstructionClass *classes, guint count)
{
	g_autoptr(GArray) stack_slots = g_array_new(FALSE, FALSE, sizeof(gint64));
	Names names = { .stack_slots = stack_slots };
	Metrics metrics = { .instructions = count };

	for (guint i = 0; i < count; i++) {
		metrics.size_bytes += instructions[i].info.length;
		metrics.calls += instructions[i].info.meta.category == ZYDIS_CATEGORY_CALL;
		metrics.flop += classes[i].flop;
		metrics.bytes_loaded += classes[i].bytes_loaded;
		metrics.bytes_stored += classes[i].bytes_stored;
		note_operands(&names, &instructions[i]);
		add_vector_uses(&metrics, &classes[i]);
	}
	metrics.general_registers = count_registers(&names, ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_R15);
	metrics.mmx_registers = count_registers(&names, ZYDIS_REGISTER_MM0, ZYDIS_REGISTER_MM7);
	metrics.xmm_registers = count_registers(&names, ZYDIS_REGISTER_XMM0, ZYDIS_REGISTER_XMM31);
	metrics.ymm_registers = count_registers(&names, ZYDIS_REGISTER_YMM0, ZYDIS_REGISTER_YMM31);
	metrics.zmm_registers = count_registers(&names, ZYDIS_REGISTER_ZMM0, ZYDIS_REGISTER_ZMM31);
	metrics.stack_references = count_distinct(stack_slots);
	return metrics;
}

static double divide(double dividend, double divisor)
{
	return divisor > 0 ? dividend / divisor : NAN;
}

double vector_use_ratio(VectorUse use)
{
	return divide(use.packed_count, use.count);
}

double vector_use_efficiency(VectorUse use, guint vector_bits)
{
	double efficiency = divide(use.data_bits, (double)use.count * vector_bits);

	/* Code can be wider than the core that it is analyzed for. */
	return efficiency > 1 ? 1 : efficiency;
}

double metrics_arithmetic_intensity(const Metrics *metrics)
{
	return divide(metrics->flop, metrics->bytes_loaded + metrics->bytes_stored);
}

double metrics_add_to_mul_ratio(const Metrics *metrics)
{
	const VectorUse *uses = metrics->vectors[DOMAIN_FLOAT];

	return divide(uses[VECTOR_ADD_SUB].count, uses[VECTOR_MUL].count);
}

double metrics_vectorization(const Metrics *metrics)
{
	VectorUse all = metrics->vectors[DOMAIN_BOTH][VECTOR_ALL];

	return all.count ? vector_use_ratio(all) : 0;
}

const char *vector_row_name(VectorRow row)
{
	static const char *const names[] = { "all",	"load", "store",    "mul",
					     "add-sub", "fma",	"div/sqrt", "other" };

	return names[row];
}
