/* Known answers for the pipeline model. Most are on Skylake, whose figures are well known and
 * which no calibration changes. */
#include "analyze/model/model.h"

#include <criterion/criterion.h>
#include <math.h>

#include "tests/support/listing.h"
#include "tests/support/shell.h"

TestSuite(model, .init = scratch_enter, .fini = scratch_leave);

#define expect_cycles(actual, expected)                                                            \
	cr_expect(fabs((actual) - (expected)) < 0.01, "%s is %g, not %g", #actual,                 \
		  (double)(actual), (double)(expected))

/* The body, then a fused decrement and branch. */
static GArray *assemble_loop(const char *body)
{
	g_autofree char *text = g_strdup_printf("1: %s; dec %%r15; jnz 1b", body);

	return listing_assemble(text);
}

static ModelPath path_of(const GArray *instructions, bool is_loop)
{
	return (ModelPath){ (const Instruction *)instructions->data, instructions->len, is_loop };
}

static Prediction *predict(const char *uarch, const char *body)
{
	g_autoptr(Model) model = model_create(uarch_find(uarch));
	g_autoptr(GArray) instructions = assemble_loop(body);
	ModelPath path = path_of(instructions, true);

	return model_predict(model, &path);
}

static Bounds bounds_of(const char *uarch, const char *body)
{
	g_autoptr(Prediction) prediction = predict(uarch, body);

	return prediction->bounds;
}

/* "instruction:latency" for each link, with an m where it comes through memory. */
static void expect_chain(const char *body, const char *expected, guint iterations)
{
	g_autoptr(Prediction) prediction = predict("skylake", body);
	g_autoptr(GString) chain = g_string_new("");

	for (guint i = 0; i < prediction->chain_length; i++) {
		const ChainLink *link = &prediction->chain[i];

		g_string_append_printf(chain, "%s%u:%u%s", i ? " " : "", link->instruction,
				       link->latency, link->through_memory ? "m" : "");
	}
	cr_expect_str_eq(chain->str, expected, "%s: chain is %s", body, chain->str);
	cr_expect_eq(prediction->chain_iterations, iterations);
	cr_expect_eq(prediction->bounds.greatest, BOUND_RECURRENCE);
	expect_cycles(prediction->cycles, prediction->bounds.recurrence);
}

Test(model, finds_a_core_by_name_in_any_case)
{
	cr_expect_str_eq(uarch_display_name(uarch_find("ZnVer3")), "Zen 3");
	cr_expect_eq(uarch_find("TigerLake"), uarch_find("icelake-client"));
	cr_expect_eq(uarch_issue_width(uarch_find("znver5")), 8);
	cr_expect_eq(uarch_vector_bits(uarch_find("alderlake")), 256);
	cr_expect_null(uarch_find("pentium4"));
	cr_expect_null(uarch_find(""));
}

Test(model, an_unknown_cpu_gets_the_nearest_core_and_a_flag)
{
	static const struct {
		const char *vendor;
		guint family, model;
		const char *name;
		bool is_nearest;
	} cases[] = {
		{ "AuthenticAMD", 0x19, 0x01, "znver3", false },
		{ "AuthenticAMD", 0x19, 0x11, "znver4", false },
		{ "AuthenticAMD", 0x1a, 0x02, "znver5", false },
		{ "AuthenticAMD", 0x17, 0x01, "znver2", true },
		{ "AuthenticAMD", 0x1b, 0x00, "znver5", true },
		{ "GenuineIntel", 6, 0x55, "skylake-avx512", false },
		{ "GenuineIntel", 6, 0x8f, "sapphirerapids", false },
		{ "GenuineIntel", 6, 0xad, "sapphirerapids", true },
		{ "GenuineIntel", 6, 0x2a, "haswell", true },
		{ "CentaurHauls", 6, 0x55, "skylake", true },
	};

	for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
		bool is_nearest = false;
		const Uarch *uarch = uarch_for_cpuid(cases[i].vendor, cases[i].family,
						     cases[i].model, &is_nearest);

		cr_expect_str_eq(uarch_name(uarch), cases[i].name);
		cr_expect_eq(is_nearest, cases[i].is_nearest);
	}
}

Test(model, a_memory_counter_is_a_chain)
{
	expect_chain("incq (%rdi)", "0:5m", 1);
}

Test(model, a_conditional_move_waits_for_its_destination)
{
	expect_chain("imul %rbx, %rax; cmovz %rcx, %rax", "0:3 1:1", 1);
}

Test(model, a_rotating_input_spans_iterations)
{
	expect_chain("mulsd %xmm3, %xmm0; mulsd %xmm3, %xmm0; movaps %xmm0, %xmm2;"
		     "movaps %xmm1, %xmm0; movaps %xmm2, %xmm1",
		     "0:4 1:4 2:0 4:0 3:0", 2);
}

Test(model, a_constant_operand_adds_no_load_to_the_chain)
{
	expect_chain("mulsd 64(%rip), %xmm0", "0:4", 1);
}

Test(model, a_pointer_chase_waits_for_each_load)
{
	expect_chain("mov 8(%rax), %rax", "0:5", 1);
}

Test(model, a_chain_passes_through_an_array)
{
	expect_chain("movsd -8(%rdi), %xmm0; addsd %xmm1, %xmm0; movsd %xmm0, (%rdi); add $8, %rdi",
		     "0:5m 1:4 2:0", 1);
	expect_chain("movsd (%rdi,%rax,8), %xmm0; addsd %xmm1, %xmm0; inc %rax;"
		     "movsd %xmm0, 16(%rdi,%rax,8)",
		     "0:5m 1:4 3:0", 3);
}

Test(model, a_chain_passes_through_a_spilled_accumulator)
{
	expect_chain("vaddsd 8(%rsp), %xmm1, %xmm0; vmovsd %xmm0, 8(%rsp)", "0:9m 1:0", 1);
}

Test(model, a_chain_passes_through_the_carry_flag)
{
	expect_chain("mov $0, %eax; adc %rbx, %rax; mov $0, %ecx; adc %rbx, %rcx;"
		     "mov $0, %edx; adc %rbx, %rdx",
		     "1:1 3:1 5:1", 1);
}

Test(model, a_chain_passes_through_the_x87_stack)
{
	expect_chain("fldl (%rdi); faddp", "1:3", 1);
}

Test(model, reading_ahead_of_the_stores_is_no_chain)
{
	expect_cycles(bounds_of("skylake", "movsd 8(%rdi), %xmm0; addsd %xmm1, %xmm0;"
					   "movsd %xmm0, (%rdi); add $8, %rdi")
			      .recurrence,
		      1);
}

Test(model, the_stack_pointer_is_no_chain)
{
	Bounds bounds = bounds_of("skylake", "push %rax; push %rbx; pop %rcx; pop %rdx");

	expect_cycles(bounds.recurrence, 1);
	expect_cycles(bounds.uops, 5);
	expect_cycles(bounds.dispatch, 2);
}

Test(model, a_zero_idiom_breaks_a_false_dependence)
{
	expect_cycles(bounds_of("skylake", "sqrtsd %xmm1, %xmm0").recurrence, 18);
	expect_cycles(bounds_of("skylake", "pxor %xmm0, %xmm0; sqrtsd %xmm1, %xmm0").recurrence, 1);
}

Test(model, fusion_saves_uops)
{
	expect_cycles(bounds_of("skylake", "add (%rdi), %rax; mov %rax, (%rsi)").uops, 3);
	expect_cycles(bounds_of("skylake", "vaddpd (%rdi,%rax), %ymm1, %ymm0").uops, 3);
	expect_cycles(bounds_of("icelake-server", "addq $1, (%rdi)").uops, 3);
	expect_cycles(bounds_of("znver2", "nop").uops, 3);
}

Test(model, uops_are_spread_as_well_as_can_be)
{
	/* An even split would put 2 + 1/4 + 1/4 on port 1. */
	Bounds bounds = bounds_of("skylake", "imul $3, %rax, %rbx; imul $3, %rax, %rcx;"
					     "add $1, %rdx; add $1, %rsi");

	expect_cycles(bounds.dispatch, 2);
	expect_cycles(bounds.port_cycles[1], 2);
	expect_cycles(bounds.port_cycles[0], 1);
	expect_cycles(bounds.port_cycles[5], 1);
	expect_cycles(bounds.port_cycles[6], 1);
}

Test(model, every_core_runs_two_fmas_a_cycle)
{
	for (guint i = 0; uarch_at(i); i++) {
		g_autoptr(Prediction) prediction = predict(
			uarch_name(uarch_at(i)), ".irp n,0,1,2,3,4,5,6,7,8,9,10,11\n"
						 "vfmadd231pd %ymm14, %ymm15, %ymm\\n\n.endr\n");

		cr_expect(fabs(prediction->bounds.overall - 6) < 0.01 && prediction->cycles < 6.3,
			  "%s: %g", uarch_name(uarch_at(i)), prediction->cycles);
		cr_expect_eq(prediction->bounds.greatest, BOUND_DISPATCH);
	}
}

Test(model, zen5_runs_512_bits_whole)
{
	const char *adds = ".irp n,0,1,2,3\nvaddpd %zmm14, %zmm15, %zmm\\n\n.endr\n";

	expect_cycles(bounds_of("znver4", adds).dispatch, 4);
	expect_cycles(bounds_of("znver5", adds).dispatch, 2);
}

Test(model, shuffles_share_a_port_and_blends_do_not)
{
	expect_cycles(bounds_of("skylake", ".rept 6\nvpermpd $1, %ymm1, %ymm0\n.endr\n").dispatch,
		      6);
	expect_cycles(
		bounds_of("skylake", ".rept 6\nvblendpd $1, %ymm1, %ymm2, %ymm0\n.endr\n").dispatch,
		2);
}

Test(model, the_divider_is_a_bound)
{
	const char *divides = "vdivpd %ymm1, %ymm2, %ymm0; vdivpd %ymm1, %ymm2, %ymm3";
	g_autoptr(Prediction) prediction = predict("skylake", divides);

	cr_expect_eq(prediction->bounds.greatest, BOUND_DIVIDE);
	expect_cycles(prediction->cycles, 16);
	expect_cycles(bounds_of("sapphirerapids", divides).divide, 16);
}

Test(model, a_long_chain_fills_the_scheduler)
{
	g_autoptr(Prediction) chain = predict("skylake", ".rept 4\nmulsd %xmm1, %xmm0\n.endr\n");
	g_autoptr(Prediction) nops = predict("skylake", ".rept 15\nnop\n.endr\n");

	cr_expect_gt(chain->scheduler_full_cycles, 14);
	cr_expect_leq(chain->stall_cycles, 16);
	expect_cycles(nops->cycles, 4);
	expect_cycles(nops->stall_cycles, 0);
}

Test(model, taken_branches_limit_the_front_end)
{
	g_autoptr(Model) model = model_create(uarch_find("skylake"));
	g_autoptr(GArray) instructions = assemble_loop("jz 2f; nop; 2: jc 3f; nop; 3: nop");
	ModelPath path = path_of(instructions, true);

	expect_cycles(model_bounds(model, &path, NULL).front_end, 1.5);
	g_array_remove_index(instructions, 3);
	g_array_remove_index(instructions, 1);
	path = path_of(instructions, true);
	expect_cycles(model_bounds(model, &path, NULL).front_end, 3);
}

Test(model, a_stencil_straddles_cache_lines)
{
	/* Half of the loads of two of them take a second turn. */
	g_autoptr(Prediction) prediction = predict(
		"skylake", "vmovupd -8(%rdi), %ymm0; vmovupd (%rdi), %ymm1; vmovupd 8(%rdi), %ymm2;"
			   "add $32, %rdi");

	expect_cycles(prediction->bounds.dispatch, 1.5);
	cr_expect(fabs(prediction->cycles - 2) < 0.05);
}

Test(model, zen_renames_an_integer_in_memory)
{
	expect_cycles(bounds_of("znver3", "incq 8(%rsp)").recurrence, 1);
	cr_expect_geq(bounds_of("znver3", "incb 8(%rsp)").recurrence, 5);
}

Test(model, a_shuffle_between_adds_costs_a_bypass_on_zen)
{
	const char *body =
		"vaddpd %xmm1, %xmm0, %xmm2; vmovapd %xmm2, %xmm3; vunpcklpd %xmm3, %xmm3, %xmm0";

	expect_cycles(bounds_of("skylake", body).recurrence, 5);
	expect_cycles(bounds_of("znver3", body).recurrence, 6);
}

/* The answers of the next three were timed on a Zen 3. */
Test(model, only_the_base_of_a_three_part_lea_takes_two_cycles_on_zen_3)
{
	expect_cycles(bounds_of("znver3", ".rept 6; lea (%rax,%rax,4), %rax; .endr").overall, 6);
	expect_cycles(bounds_of("znver3", ".rept 6; lea 2(%rcx,%rax), %rax; .endr").overall, 6);
	expect_cycles(bounds_of("znver3", ".rept 6; lea 2(%rax,%rcx), %rax; .endr").overall, 12);
}

Test(model, bunched_vector_stores_get_in_the_way_of_loads_on_zen_3)
{
	const char *loads = "movups (%rsi), %xmm0; movups (%rdx), %xmm1";
	const char *store = "movups %xmm2, (%rdi)";
	g_autofree char *even_body = g_strdup_printf(".rept 4; %s; %s; .endr", loads, store);
	g_autofree char *bunched_body =
		g_strdup_printf(".rept 4; %s; .endr; .rept 4; %s; .endr", loads, store);
	g_autoptr(Prediction) even = predict("znver3", even_body);
	g_autoptr(Prediction) bunched = predict("znver3", bunched_body);

	expect_cycles(bunched->bounds.overall, 4);
	cr_expect_float_eq(even->cycles, 4, 0.2);
	cr_expect_float_eq(bunched->cycles, 5, 0.2);
}

Test(model, microcode_is_dispatched_alone_on_zen_3)
{
	g_autoptr(Prediction) prediction = predict("znver3", "bsr %rcx, %rax; nop; nop; nop");

	cr_expect_float_eq(prediction->cycles, 4, 0.1);
}

static double zen_5_cycles(const char *body)
{
	g_autoptr(Prediction) prediction = predict("znver5", body);

	return prediction->cycles;
}

/* Of a loop of two-byte NOPs, so many of which come before the end of a line. */
static double zen_5_nop_cycles(guint nops, guint in_first_line)
{
	g_autoptr(Model) model = model_create(uarch_find("znver5"));
	g_autofree char *body = g_strdup_printf(".rept %u; xchg %%ax, %%ax; .endr", nops);
	g_autoptr(GArray) instructions = assemble_loop(body);
	Instruction *code = (Instruction *)instructions->data;
	guint64 shift = 2 * (CACHE_LINE_BYTES / 2 - in_first_line) - code[0].address.value;
	ModelPath path = path_of(instructions, true);

	for (guint i = 0; i < path.count; i++)
		code[i].address.value += shift;

	g_autoptr(Prediction) prediction = model_predict(model, &path);

	return prediction->cycles;
}

/* The answers of the next twelve were timed on a Zen 5. */
Test(model, zen_5_fetches_over_twelve_instructions_of_a_line_slowly)
{
	expect_cycles(zen_5_nop_cycles(11, 32), 1.5);
	expect_cycles(zen_5_nop_cycles(12, 32), 3);
	expect_cycles(zen_5_nop_cycles(23, 32), 3);
	expect_cycles(zen_5_nop_cycles(23, 12), 3);
	expect_cycles(zen_5_nop_cycles(24, 13), 4);
}

Test(model, zen_5_fetches_the_two_lines_of_a_small_loop_at_once)
{
	expect_cycles(zen_5_nop_cycles(7, 4), 1);
	/* The second line holds only the end of an entry. */
	expect_cycles(zen_5_nop_cycles(7, 7), 2);
}

Test(model, zen_5_fuses_a_move_with_what_changes_the_copy)
{
	expect_cycles(bounds_of("znver5", "mov %rbx, %rax; shr $3, %rax").uops, 2);
	expect_cycles(bounds_of("znver5", "mov %rbx, %rax; add %rax, %rax").uops, 3);
	expect_cycles(bounds_of("znver5", "mov %rbx, %rax; add %ecx, %eax").uops, 3);
	expect_cycles(bounds_of("znver5", "mov %rbx, %rax; imul %rcx, %rax").uops, 3);
	expect_cycles(bounds_of("znver3", "mov %rbx, %rax; shr $3, %rax").uops, 4);
}

Test(model, a_scalar_result_waits_for_no_zero_lanes_on_zen_5)
{
	const char *legacy = "cvtsi2sd %eax, %xmm0; mulsd %xmm1, %xmm0";
	const char *vex = "vcvtss2sd (%rdi), %xmm0, %xmm0; vmulsd %xmm1, %xmm0, %xmm0";

	expect_cycles(bounds_of("znver5", legacy).recurrence, 1);
	expect_cycles(bounds_of("znver5", vex).recurrence, 1);
	expect_cycles(bounds_of("znver5", "vsqrtsd %xmm0, %xmm1, %xmm0").recurrence, 20);
	cr_expect_gt(bounds_of("skylake", legacy).recurrence, 4);
}

Test(model, zen_5_takes_two_branches_a_cycle)
{
	expect_cycles(zen_5_cycles("jmp 2f; 2: jmp 3f; 3: jmp 4f; 4: nop"), 2);
}

Test(model, zen_5_dispatches_six_vector_instructions_and_no_access_last)
{
	const char *loads = ".rept 8; mov (%rdi), %rax; .rept 6; nopw 1(%rax,%rax); .endr; .endr";

	expect_cycles(bounds_of("znver5", ".rept 12; vmovaps %ymm1, %ymm2; .endr").front_end, 2);
	expect_cycles(bounds_of("znver5", loads).front_end, 57 / 8.0);
	cr_expect_float_eq(zen_5_cycles(loads), 8, 0.2);
}

Test(model, a_sum_takes_a_cycle_more_to_leave_the_adder_on_zen_5)
{
	expect_cycles(zen_5_cycles("vaddpd %zmm1, %zmm0, %zmm0; vsubpd %zmm1, %zmm0, %zmm0"), 4);
	expect_cycles(zen_5_cycles("vaddpd %zmm1, %zmm0, %zmm0; vmulpd %zmm1, %zmm0, %zmm0"), 6);
	expect_cycles(zen_5_cycles("movsd (%rdi), %xmm0; addsd %xmm1, %xmm0; movsd %xmm0, (%rdi)"),
		      12);
}

Test(model, a_full_scheduler_doubles_a_one_cycle_vector_chain_on_zen_5)
{
	const char *chain = ".rept 3; vpaddd %ymm1, %ymm0, %ymm0; .endr";
	g_autofree char *paced = g_strdup_printf("%s; .rept 38; nopw 1(%%rax,%%rax); .endr", chain);

	expect_cycles(bounds_of("znver5", chain).recurrence, 3);
	cr_expect_float_eq(zen_5_cycles(chain), 6, 0.1);
	cr_expect_lt(zen_5_cycles(paced), 5.8);
}

Test(model, zen_5_renames_any_integer_from_the_latest_store)
{
	const char *lagged = "mov (%rdi), %eax; add %ebx, %eax; mov %eax, 8(%rdi); add $4, %rdi";

	expect_cycles(bounds_of("znver5", "add %bl, (%rdi)").recurrence, 1);
	expect_cycles(bounds_of("znver5", "mov %al, (%rdi); movzbl (%rdi), %eax").recurrence, 7);
	expect_cycles(bounds_of("znver5", lagged).recurrence, 4);
}

Test(model, zen_5_stores_to_one_line_in_a_cycle)
{
	expect_cycles(zen_5_cycles(".irp n,0,8,16,24; mov %rax, \\n(%rdi); .endr"), 2);
	cr_expect_float_eq(zen_5_cycles(".irp n,0,64,128,192; mov %rax, \\n(%rdi); .endr"), 4, 0.2);
	expect_cycles(bounds_of("znver5", ".rept 4; vmovups %zmm0, (%rdi); .endr").dispatch, 4);
}

Test(model, a_plain_integer_store_needs_an_alu_on_zen_5)
{
	const char *leas = ".rept 16; lea 1(%rcx), %ebx; .endr";
	g_autofree char *store = g_strdup_printf("%s; mov %%rcx, (%%rdi)", leas);
	g_autofree char *update = g_strdup_printf("%s; add %%rcx, (%%rdi)", leas);

	expect_cycles(bounds_of("znver5", store).dispatch, 3);
	expect_cycles(bounds_of("znver5", update).dispatch, 3);
}

Test(model, some_conditions_and_masks_take_longer_on_zen_5)
{
	expect_cycles(zen_5_cycles("cmp %rbx, %rax; cmovb %rbx, %rax"), 2);
	expect_cycles(zen_5_cycles("cmp %rbx, %rax; cmovl %rbx, %rax"), 3);
	expect_cycles(zen_5_cycles("vcmpltps %zmm1, %zmm0, %k1; vmovaps %zmm1, %zmm0{%k1}{z}"), 8);
}

Test(model, an_atomic_operation_is_slow_and_a_repeated_one_is_unknown)
{
	g_autoptr(Prediction) copy = predict("haswell", "rep movsb");

	expect_cycles(bounds_of("skylake", "lock incq (%rdi)").overall, 18);
	cr_expect_eq(copy->unknown_count, 1);
}

Test(model, intel_servers_run_two_512_bit_operations_a_cycle)
{
	static const char *const servers[] = { "skylake-avx512", "icelake-server",
					       "sapphirerapids" };
	const char *fmas = ".irp n,0,1,2,3,4,5\nvfmadd231pd %zmm14, %zmm15, %zmm\\n\n.endr\n";
	const char *adds = ".rept 6\nvpaddd %zmm14, %zmm15, %zmm0\n.endr\n";

	for (guint i = 0; i < G_N_ELEMENTS(servers); i++) {
		expect_cycles(bounds_of(servers[i], fmas).dispatch, 3);
		expect_cycles(bounds_of(servers[i], adds).dispatch, 3);
	}
	expect_cycles(bounds_of("icelake-client", fmas).dispatch, 6);
}

Test(model, missing_data_is_marked_and_not_free)
{
	g_autoptr(Prediction) prediction = predict(
		"znver2", "xsaveopt (%rdi); vaddpd %zmm1, %zmm2, %zmm0; vprotd $1, %xmm1, %xmm3");

	cr_expect_eq(prediction->costs[0].origin, COST_UNKNOWN);
	cr_expect_eq(prediction->unknown_count, 1);
	cr_expect_eq(prediction->unsupported_count, 2);
	for (guint i = 0; i < 3; i++) {
		cr_expect_gt(prediction->costs[i].uops, 0);
		cr_expect_gt(prediction->costs[i].latency, 0);
		cr_expect_not(prediction->costs[i].is_eliminated);
	}
}

Test(model, a_what_if_drops_or_scales_instructions)
{
	g_autoptr(Model) model = model_create(uarch_find("skylake"));
	g_autoptr(GArray) instructions = assemble_loop("divsd %xmm1, %xmm0; addsd %xmm1, %xmm0");
	ModelPath path = path_of(instructions, true);
	InstructionScale scales[] = { { 0, 0 }, { 1, 0.5F }, { 1, 1 }, { 1, 1 } };
	Bounds bounds = model_bounds(model, &path, scales);

	expect_cycles(bounds.divide, 0);
	expect_cycles(bounds.uops, 2);
	expect_cycles(bounds.recurrence, 2);
}

Test(model, a_trace_times_straight_code)
{
	g_autoptr(Model) model = model_create(uarch_find("skylake"));
	g_autoptr(GArray) instructions = listing_assemble("mov (%rdi), %rax; imul %rax, %rbx");
	ModelPath path = path_of(instructions, false);
	g_autoptr(Trace) trace = model_trace(model, &path, 2);
	const TraceEntry *entries = trace->entries;

	cr_expect_eq(entries[0].dispatched, 0);
	cr_expect_eq(entries[0].issued, 1);
	cr_expect_eq(entries[0].executed, 6);
	cr_expect_eq(entries[1].ready, 6);
	cr_expect_eq(entries[1].port_uops[1], 1);
	cr_expect_eq(entries[3].issued, 9);
	cr_expect_eq(entries[3].retired, 13);
	cr_expect_eq(trace->cycles, 14);
}
