/* The odometers, driven by made-up samples of loops whose speed is known. */
#include "daemon/worker/counts/mileage.h"

#include <criterion/criterion.h>

#include "analyze/counts/estimate.h"
#include "tests/support/assembled.h"
#include "tests/support/shell.h"

#define SAMPLES 400
#define STACK_ADDRESS 0x7000

TestSuite(mileage, .init = scratch_enter, .fini = scratch_leave);

/* Sets the registers and the stack as they are after `done` iterations in all, and returns the
 * number of the instruction that is about to run. */
typedef guint Pose(guint64 done, guint64 *registers, guint64 *stack);

typedef struct {
	LoopCounts counts; /* Of the innermost loop. */
	double truth;
} Drive;

/* An iteration takes a nanosecond, and the thread waits for its CPU before every third sample. */
static Drive drive(const char *text, Pose *pose)
{
	g_autoptr(Function) code = assembled_function(text);
	g_autoptr(Ledger) ledger = ledger_create();
	g_autoptr(Lists) lists = lists_create();
	g_autoptr(Mileage) mileage = mileage_create(ledger, lists);
	g_autoptr(Census) census = census_create();
	Odometers *odometers = odometers_create(code);
	SampleRecord sample = { .tid = 7, .has_waits = true, .stack_end = STACK_WHOLE };
	guint64 done = 0;

	for (guint i = 0; i < SAMPLES; i++) {
		guint64 stack[4] = { 0 };
		MileageFrame frame = { .odometers = odometers,
				       .state = { .registers[CELL_RSP] = STACK_ADDRESS,
						  .known = 0xffff,
						  .stack = (const guint8 *)stack,
						  .stack_start = { STACK_ADDRESS },
						  .stack_bytes = sizeof(stack) } };

		sample.weight = 920000 + i / 10 * 61803 % 160000;
		sample.waited_ns += i % 3 ? 0 : 4000000;
		done += sample.weight;
		sample.header.time_ns = done + sample.waited_ns;
		frame.place = place_find(
			code, 0, assembled_address(code, pose(done, frame.state.registers, stack)));
		census_add_time(census, &frame.place, 1, (Amount){ 1, (double)sample.weight });
		mileage_take(mileage, &sample, &frame, 1);
	}
	mileage_settle(mileage, census);
	odometers_destroy(odometers);

	g_autoptr(Estimate) estimate = estimate_create(census, ledger_rows(ledger));
	return (Drive){ estimate_loop(estimate, 0, code->loops->len - 1), (double)done };
}

static void expect_counted(Drive driven, double trips)
{
	cr_expect_eq(driven.counts.iterations.source, MEASURE_REGISTERS);
	cr_expect_float_eq(driven.counts.iterations.value / driven.truth, 1, 0.002);
	cr_expect_float_eq(driven.counts.trips.value, trips, trips * 1e-9);
}

#define POINTER_LOOP "mov %rdi, %rax; 1: add $8, %rax; cmp %rsi, %rax; jne 1b; ret"

static guint pose_pointer(guint64 done, guint64 trips, guint64 *registers)
{
	guint instruction = 1 + done % 3;

	registers[REGISTER_RDI] = 0x7f0000000000;
	registers[REGISTER_RSI] = registers[REGISTER_RDI] + 8 * trips;
	registers[REGISTER_RAX] = registers[REGISTER_RDI] + 8 * (done % trips + (instruction > 1));
	return instruction;
}

static guint pose_long_runs(guint64 done, guint64 *registers, guint64 *stack G_GNUC_UNUSED)
{
	return pose_pointer(done, 5000000, registers);
}

Test(mileage, a_pointer_counts_long_runs_whatever_its_phase)
{
	expect_counted(drive(POINTER_LOOP, pose_long_runs), 5000000);
}

static guint pose_after_trap(guint64 done, guint64 *registers, guint64 *stack)
{
	return 2 + pose_long_runs(done, registers, stack);
}

Test(mileage, code_that_a_jit_enters_past_a_trap_is_counted)
{
	expect_counted(drive("nop; int3; " POINTER_LOOP, pose_after_trap), 5000000);
}

static guint pose_iterator(guint64 done, guint64 *registers, guint64 *stack)
{
	stack[1] = done % 5000000;
	registers[REGISTER_RDI] = 0x7f0000000000;
	return 1;
}

/* As V8 compiles `for (const item of array)`. */
Test(mileage, an_iterator_is_counted_though_its_last_step_only_sets_a_flag)
{
	Drive driven = drive("movq $0, 8(%rsp); 1: mov 8(%rsp), %ecx; cmp (%rdi), %ecx; jb 2f;"
			     "movq $-1, 8(%rsp); mov $1, %ecx; jmp 3f;"
			     "2: lea 1(%rcx), %eax; mov %rax, 8(%rsp); xor %ecx, %ecx;"
			     "3: test %ecx, %ecx; je 1b; ret",
			     pose_iterator);

	cr_expect_eq(driven.counts.iterations.source, MEASURE_REGISTERS);
	cr_expect_float_eq(driven.counts.iterations.value / driven.truth, 1, 0.002);
	cr_expect_not(measure_is_known(driven.counts.trips));
}

static guint pose_calls(guint64 done, guint64 *registers, guint64 *stack G_GNUC_UNUSED)
{
	registers[REGISTER_RBX] = done;
	return 0;
}

Test(mileage, arguments_that_a_callee_pops_are_no_counter)
{
	Drive driven = drive("1: push %rbx; call *%r12; inc %rbx; test %eax, %eax; jne 1b; ret",
			     pose_calls);

	cr_expect_float_eq(driven.counts.iterations.value / driven.truth, 1, 0.002);
}

static guint pose_aliased_runs(guint64 done, guint64 *registers, guint64 *stack G_GNUC_UNUSED)
{
	return pose_pointer(done, 850000, registers);
}

Test(mileage, runs_just_shorter_than_the_period_give_trips_but_no_count)
{
	Drive driven = drive(POINTER_LOOP, pose_aliased_runs);

	cr_expect_not(measure_is_known(driven.counts.iterations));
	cr_expect_float_eq(driven.counts.trips.value, 850000, 1e-3);
}

/* Half of the time goes on the outer loop. */
static guint pose_resumed(guint64 done, guint64 *registers, guint64 *stack G_GNUC_UNUSED)
{
	registers[REGISTER_RDI] = 0x7f0000000000 + done;
	return done / 7 % 2 ? 1 : 4;
}

Test(mileage, a_counter_that_goes_on_from_run_to_run_does_not_time_the_inner_loop)
{
	Drive driven = drive(
		"1: nop; 2: inc %rdi; cmpb $32, (%rdi); jne 2b; cmpb $0, 1(%rdi); jne 1b; ret",
		pose_resumed);

	cr_expect_not(measure_is_known(driven.counts.iterations));
}

static guint pose_mixed_runs(guint64 done, guint64 *registers, guint64 *stack G_GNUC_UNUSED)
{
	return pose_pointer(done, done / 1000000 % 10 ? 900 : 100, registers);
}

Test(mileage, mean_trips_allow_for_long_runs_being_sampled_more)
{
	LoopCounts counts = drive(POINTER_LOOP, pose_mixed_runs).counts;

	cr_expect_float_eq(counts.trips.value, 500, 20);
	cr_expect_float_eq(counts.trips_spread, 400, 20);
}

static guint pose_wrapping_slot(guint64 done, guint64 *registers, guint64 *stack)
{
	registers[REGISTER_RDI] = 0xfff00000;
	registers[REGISTER_RSI] = (guint32)(0xfff00000 + 3000000000);
	stack[1] = done << 32 | (guint32)(0xfff00000 + done);
	return 1;
}

Test(mileage, a_32_bit_counter_in_a_slot_may_wrap)
{
	expect_counted(drive("mov %edi, 8(%rsp); 1: incl 8(%rsp); cmp 8(%rsp), %esi; jne 1b; ret",
			     pose_wrapping_slot),
		       3000000000);
}

static guint pose_aligned_frame(guint64 done, guint64 *registers, guint64 *stack)
{
	registers[REGISTER_RBP] = STACK_ADDRESS + 24;
	registers[REGISTER_RAX] = done;
	registers[REGISTER_RDI] = done * 7;
	stack[1] = 3000000000;
	return 8;
}

/* As gcc sets it up for wide vectors. */
Test(mileage, a_bound_may_lie_in_a_frame_that_was_aligned_before_its_pointer_was_set)
{
	expect_counted(drive("lea 8(%rsp), %r10; and $-64, %rsp; push -8(%r10); push %rbp;"
			     "mov %rsp, %rbp; sub $24, %rsp; mov %rdi, -16(%rbp); xor %eax, %eax;"
			     "1: inc %rax; mov (%rsi), %rdi; cmp %rax, -16(%rbp); jne 1b; ret",
			     pose_aligned_frame),
		       3000000000);
}

static guint pose_falling(guint64 done, guint64 *registers, guint64 *stack G_GNUC_UNUSED)
{
	registers[REGISTER_RDX] = 24;
	registers[REGISTER_RDI] = 24 * 1000000000ULL - 5;
	registers[REGISTER_RAX] = registers[REGISTER_RDI] - 24 * done;
	return 1;
}

Test(mileage, a_counter_may_fall_by_a_step_in_a_register)
{
	expect_counted(drive("mov %rdi, %rax; 1: sub %rdx, %rax; jg 1b; ret", pose_falling),
		       1000000000);
}

static guint pose_nest(guint64 done, guint64 *registers, guint64 *stack G_GNUC_UNUSED)
{
	registers[REGISTER_RDI] = 12;
	registers[REGISTER_RAX] = done % 12;
	registers[REGISTER_RCX] = done / 12;
	return 3;
}

Test(mileage, a_short_guarded_loop_is_counted_by_the_loop_around_it)
{
	expect_counted(
		drive("0: test %edi, %edi; jle 2f; xor %eax, %eax; 1: inc %eax; cmp %edi, %eax;"
		      "jl 1b; 2: inc %rcx; cmp %rsi, %rcx; jne 0b; ret",
		      pose_nest),
		12);
}

Test(mileage, a_guard_on_data_leaves_the_inner_count_unknown)
{
	Drive driven = drive("0: cmpl $0, (%rdx,%rcx); jle 2f; xor %eax, %eax; 1: inc %eax;"
			     "cmp %edi, %eax; jl 1b; 2: inc %rcx; cmp %rsi, %rcx; jne 0b; ret",
			     pose_nest);

	cr_expect_not(measure_is_known(driven.counts.iterations));
}

Test(mileage, an_exit_test_that_is_copied_to_each_way_still_gives_trips)
{
	const char *const copies[] = { "cmp %edi, %eax; jl 1b", "cmp %eax, %edi; jg 1b" };

	for (guint i = 0; i < G_N_ELEMENTS(copies); i++) {
		g_autofree char *text = g_strdup_printf(
			"0: nop; nop; xor %%eax, %%eax; 1: inc %%eax; testb $1, (%%rdx,%%rax); jne "
			"3f;"
			"cmp %%edi, %%eax; jl 1b; jmp 2f; 3: %s; 2: inc %%rcx; cmp %%rsi, %%rcx;"
			"jne 0b; ret",
			copies[i]);

		expect_counted(drive(text, pose_nest), 12);
	}
}

Test(mileage, a_way_with_another_test_or_with_none_leaves_the_trips_unknown)
{
	const char *const others[] = { "cmp %r8d, %eax; jl 1b", "cmp %edi, %eax; jle 1b",
				       "jmp 1b" };

	for (guint i = 0; i < G_N_ELEMENTS(others); i++) {
		g_autofree char *text = g_strdup_printf(
			"0: nop; nop; xor %%eax, %%eax; 1: inc %%eax; testb $1, (%%rdx,%%rax); jne "
			"3f;"
			"cmp %%edi, %%eax; jl 1b; jmp 2f; 3: %s; 2: inc %%rcx; cmp %%rsi, %%rcx;"
			"jne 0b; ret",
			others[i]);

		cr_expect_not(measure_is_known(drive(text, pose_nest).counts.trips), "%s", text);
	}
}

#define PARKING_NEST(between)                                                                      \
	"0: vmovq %xmm20, %rcx; nop; xor %eax, %eax; 1: inc %eax; cmp %edi, %eax; jl 1b;" between  \
	"vmovq %xmm20, %rcx; inc %rcx; vmovq %rcx, %xmm3; vmovdqa64 %xmm3, %xmm20;"                \
	"cmp %rsi, %rcx; jne 0b; ret"

Test(mileage, a_counter_may_be_parked_in_a_vector_register)
{
	expect_counted(drive(PARKING_NEST(""), pose_nest), 12);
	cr_expect_not(measure_is_known(
		drive(PARKING_NEST("vaddpd %zmm0, %zmm1, %zmm20;"), pose_nest).counts.iterations));
}

/* Each row begins with the vector loop at 0, or if it is short with its tail at 2. */
#define TWO_DOOR_NEST                                                                              \
	"cmp $7, %edi; jle 2f; 0: xor %eax, %eax; 1: inc %eax; cmp %edi, %eax; jl 1b;"             \
	"3: inc %rcx; cmp %rsi, %rcx; je 4f; cmp $7, %edi; jg 0b; 2: nop; jmp 3b; 4: ret"

/* Now and then, a call has rows too short for the inner loop. */
static guint pose_both_doors(guint64 done, guint64 *registers, guint64 *stack)
{
	pose_nest(done, registers, stack);
	if (done / 20000000 % 4 > 0)
		return 3;
	registers[REGISTER_RDI] = 5;
	return 11;
}

Test(mileage, a_loop_with_two_doors_is_counted_while_it_uses_only_one)
{
	expect_counted(drive(TWO_DOOR_NEST, pose_nest), 12);
	cr_expect_not(measure_is_known(drive(TWO_DOOR_NEST, pose_both_doors).counts.iterations));
}

static guint pose_shifted_nest(guint64 done, guint64 *registers, guint64 *stack G_GNUC_UNUSED)
{
	registers[REGISTER_RDI] = 8 * 30 + 5;
	registers[REGISTER_RAX] = 30 - done % 30;
	registers[REGISTER_RCX] = 1000000000 - done / 30;
	return 3;
}

Test(mileage, a_start_that_is_shifted_anew_for_each_run_gives_trips)
{
	expect_counted(drive("0: mov %rdi, %rax; sar $3, %rax; je 2f; 1: dec %rax; jne 1b;"
			     "2: dec %rcx; jg 0b; ret",
			     pose_shifted_nest),
		       30);
}

static guint pose_inner_only(guint64 done, guint64 *registers, guint64 *stack)
{
	pose_resumed(done, registers, stack);
	return 1;
}

Test(mileage, a_counter_that_goes_on_times_an_inner_loop_that_has_all_of_the_time)
{
	Drive driven = drive(
		"1: nop; 2: inc %rdi; cmpb $32, (%rdi); jne 2b; cmpb $0, 1(%rdi); jne 1b; ret",
		pose_inner_only);

	cr_expect_float_eq(driven.counts.iterations.value / driven.truth, 1, 0.002);
}

static guint pose_triangle(guint64 done, guint64 *registers, guint64 *stack G_GNUC_UNUSED)
{
	registers[REGISTER_RDI] = 100;
	registers[REGISTER_RSI] = 1 + done % 99;
	registers[REGISTER_RAX] = 0;
	return 4;
}

/* Row 0 would count up to a bound that it has already passed. */
Test(mileage, the_skipped_first_row_of_a_triangle_does_not_wrap)
{
	Drive driven =
		drive("xor %esi, %esi; 0: test %esi, %esi; je 2f; xor %eax, %eax; 1: inc %eax;"
		      "cmp %esi, %eax; jne 1b; 2: inc %esi; cmp %edi, %esi; jne 0b; ret",
		      pose_triangle);

	cr_expect_float_eq(driven.counts.trips.value, 50, 0.5);
}

/* A run lasts 4.5 ms, of which the last half millisecond has a third of the rows. */
static guint pose_falling_triangle(guint64 done, guint64 *registers, guint64 *stack G_GNUC_UNUSED)
{
	const guint64 rows = 3000;
	guint64 left = done % (rows * (rows + 1) / 2);
	guint64 row = 0;

	for (; left >= rows - row; row++)
		left -= rows - row;
	registers[REGISTER_RDI] = rows;
	registers[REGISTER_RSI] = row;
	registers[REGISTER_RAX] = row + left;
	registers[REGISTER_RBX] = done / (rows * (rows + 1) / 2);
	return 2;
}

Test(mileage, a_triangle_is_counted_though_few_pairs_reach_its_short_rows)
{
	Drive driven =
		drive("xor %esi, %esi; 0: mov %rsi, %rax; 1: inc %rax; cmp %rdi, %rax; jne 1b;"
		      "inc %rsi; cmp %rdi, %rsi; jne 0b; ret",
		      pose_falling_triangle);

	cr_expect_float_eq(driven.counts.iterations.value / driven.truth, 1, 0.01);
	cr_expect_lt(driven.counts.iterations.error, 0.05);
}

static guint pose_unrolled_triangle(guint64 done, guint64 *registers, guint64 *stack G_GNUC_UNUSED)
{
	registers[REGISTER_RDI] = 404;
	registers[REGISTER_RSI] = 300 + done % 99;
	registers[REGISTER_RDX] = registers[REGISTER_RSI] & ~3;
	registers[REGISTER_RAX] = 0;
	return 4;
}

/* Only its long rows are ever sampled. */
Test(mileage, an_unrolled_triangle_gets_the_trips_of_all_its_rows)
{
	Drive driven = drive("mov $4, %esi; 0: mov %rsi, %rdx; and $-4, %rdx; xor %eax, %eax;"
			     "1: add $4, %rax; cmp %rdx, %rax; jne 1b; inc %rsi; cmp %rdi, %rsi;"
			     "jne 0b; ret",
			     pose_unrolled_triangle);

	cr_expect_float_eq(driven.counts.trips.value, 50.5, 0.2);
	cr_expect_float_eq(driven.counts.trips_spread, 28.9, 1);
}

/* gcc does so where it has seen that the callee leaves the register alone. */
Test(mileage, a_caller_may_keep_its_counter_in_a_scratch_register_across_a_loop_of_calls)
{
	g_autoptr(Function) code =
		assembled_function("xor %r8d, %r8d; 1: nop; 2: call *%rbx; test %eax, %eax; jne "
				   "2b; inc %r8; cmp $1000, %r8; jne 1b; ret");
	Odometers *odometers = odometers_create(code);
	Place call = place_find(code, 0, assembled_address(code, 2));
	FrameReading readings[2];
	gint64 iterations = 0;

	for (guint i = 0; i < G_N_ELEMENTS(readings); i++) {
		FrameState frame = { .known = 0xffff };

		for (guint cell = 0; cell < CELL_REGISTERS; cell++)
			frame.registers[cell] = 100 + 20 * i;
		odometers_read(odometers, call, true, &frame, &readings[i]);
	}
	odometers_destroy(odometers);
	cr_assert_eq(readings[0].loop_count, 2);
	cr_expect(odometers_distance(&readings[0].loops[1], &readings[1].loops[1], &iterations));
	cr_expect_eq(iterations, 20);
	cr_expect(odometers_turned(&readings[1].loops[1], &readings[0].loops[1]));
	cr_expect_not(odometers_turned(&readings[0].loops[1], &readings[1].loops[1]));
}

static guint pose_late_rows(guint64 done, guint64 *registers, guint64 *stack G_GNUC_UNUSED)
{
	guint64 row = done / 12 % 1000000;

	registers[REGISTER_RDI] = 12;
	registers[REGISTER_RAX] = done % 12;
	registers[REGISTER_RCX] = 250000 + row;
	registers[REGISTER_RDX] = 250000;
	registers[REGISTER_RSI] = 1250000;
	registers[REGISTER_R8] = done / 12 / 1000000;
	return 5;
}

/* The inner loop runs in the last four fifths of the outer one's iterations. */
Test(mileage, a_guard_on_a_counter_gives_the_share_of_the_rows_that_pass_it)
{
	Drive driven = drive("xor %ecx, %ecx; 0: cmp %rdx, %rcx; jl 2f; xor %eax, %eax; nop;"
			     "1: inc %eax; cmp %edi, %eax; jl 1b; 2: inc %rcx; cmp %rsi, %rcx;"
			     "jne 0b; ret",
			     pose_late_rows);

	cr_expect_float_eq(driven.counts.iterations.value / driven.truth, 0.8, 0.002);
}

/* As a JIT compiler's check for interrupts does, in code that is entered with its frame made. */
Test(mileage, a_counter_may_be_spilled_whole_and_reloaded_by_half)
{
	expect_counted(drive("0: nop; nop; xor %eax, %eax; 1: inc %eax; cmp %r8, %rsp; ja 2f;"
			     "mov %rcx, -8(%rbp); xor %ecx, %ecx; mov -8(%rbp), %ecx; 2: cmp %edi, "
			     "%eax; jl 1b;"
			     "inc %ecx; cmp %esi, %ecx; jne 0b; ret",
			     pose_nest),
		       12);
}

Test(mileage, a_slot_that_rises_in_only_some_iterations_is_an_uneven_odometer)
{
	const char *const others[] = { "addq $2, 8(%rsp)", "decq 8(%rsp)", "mov %rsi, 8(%rsp)" };

	for (guint i = 0; i < G_N_ELEMENTS(others); i++) {
		g_autofree char *text = g_strconcat(
			"nop; 1: test $1, %dl; je 2f; incq 8(%rsp); 2: bswap %edx; js 3f;",
			others[i], "; 3: cmp %rdi, 8(%rsp); jl 1b; ret", NULL);
		g_autoptr(Function) code = assembled_function(text);
		Odometers *odometers = odometers_create(code);

		cr_expect_eq(odometers_kind(odometers, 0),
			     i == 0 ? ODOMETER_UNEVEN : ODOMETER_NONE);
		cr_expect_eq(odometers_uneven(odometers, 0).at_header.offset_bytes, i == 0 ? 8 : 0);
		odometers_destroy(odometers);
	}
}
