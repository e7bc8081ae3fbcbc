/* Meters, on made-up hits. */
#include "daemon/worker/bursts/meter.h"

#include <criterion/criterion.h>
#include <fcntl.h>

#include "tests/support/assembled.h"
#include "tests/support/shell.h"

TestSuite(meter, .init = scratch_enter, .fini = scratch_leave);

#define NO_LIST ((ListSource){ 0 })

typedef struct {
	BurstHit hit;
	guint64 stack[BURST_MAX_STACK_BYTES / sizeof(guint64)];
} Hit;

static Meter *create(const char *text)
{
	g_autoptr(Function) code = assembled_function(text);

	return meter_create(code, 0);
}

Test(meter, the_entrys_own_instruction_may_set_the_counter)
{
	g_autoptr(Meter) meter =
		create("mov %rdi, %rax; 1: add %rdx, %rax; cmpb $0, (%rax); jne 1b; ret");
	BurstHit entered = { .registers = { [REGISTER_RDI] = 1000, [REGISTER_RDX] = 24 } };
	BurstHit left = { .registers[REGISTER_RAX] = 1000 + 7 * 24 };

	cr_expect_eq(meter_points(meter)->stack_bytes, 0);
	cr_expect_eq(meter_read(meter, NO_LIST, &entered, 0, &left), 7);
	left.registers[REGISTER_RAX]++;
	cr_expect_eq(meter_read(meter, NO_LIST, &entered, 0, &left), 0);
}

Test(meter, a_32_bit_counter_in_a_slot_may_wrap_while_its_neighbour_changes)
{
	g_autoptr(Meter) meter =
		create("mov %edi, 8(%rsp); 1: incl 8(%rsp); cmpb $0, (%rsi); jne 1b; ret");
	Hit entered = { .hit.registers[REGISTER_RDI] = 0xfffffffe };
	Hit left = { .stack[1] = 0x500000003 };

	cr_expect_eq(meter_read(meter, NO_LIST, &entered.hit, 0, &left.hit), 5);
}

Test(meter, ways_out_before_and_after_the_step_leave_half_a_trip_in_doubt)
{
	g_autoptr(Meter) meter = create("mov %rdi, %rax; 1: cmpb $0, (%rax); je 2f; inc %rax; cmp "
					"%rax, %rsi; jne 1b; 2: ret");
	BurstHit entered = { .registers[REGISTER_RDI] = 100 };
	BurstHit left = { .registers[REGISTER_RAX] = 110 };

	cr_expect_eq(meter_points(meter)->doubt_trips, 0.5);
	cr_expect_eq(meter_read(meter, NO_LIST, &entered, 0, &left), 10.5);
}

Test(meter, a_bound_gives_the_trips_at_the_guard)
{
	g_autoptr(Meter) meter =
		create("mov (%rdi), %edx; mov 4(%rdi), %esi; cmp %esi, %edx; jae 2f;"
		       "nop; 1: inc %edx; cmp %esi, %edx; jne 1b; 2: ret");
	const MeterPoints *points = meter_points(meter);
	BurstHit entered = { .flags = ZYDIS_CPUFLAG_CF,
			     .registers = { [REGISTER_RDX] = 30, [REGISTER_RSI] = 47 } };

	cr_expect_eq(points->exit_count, 0);
	cr_expect_eq(points->entry.block, 0);
	cr_expect(entry_is_taken(&points->entry, &entered));
	cr_expect_eq(meter_read(meter, NO_LIST, &entered, 0, NULL), 17);
	cr_expect_not(entry_is_taken(&points->entry, &(BurstHit){ .flags = ZYDIS_CPUFLAG_ZF }));
}

/* As rustc compiles `for i in 1..=n`, for 64 bits, for 32, and in reverse. */
Test(meter, a_step_that_only_the_last_iteration_leaves_out_gives_a_bound)
{
	const char *const loops[] = {
		"mov $1, %ecx; nop; 1: mov %rcx, %rdi; cmp %rsi, %rcx; adc $0, %rcx; xor %rdi, "
		"%rax;"
		"cmp %rsi, %rdi; jae 2f; cmp %rsi, %rcx; jbe 1b; 2: ret",
		"mov $1, %ecx; nop; 1: xor %edi, %edi; cmp %esi, %ecx; setl %r8b; xor %rcx, %rax;"
		"cmp %esi, %ecx; jge 2f; mov %r8b, %dil; add %edi, %ecx; cmp %esi, %ecx; jle 1b; "
		"2: ret",
		"nop; 1: mov %rsi, %rdx; dec %rsi; cmove %rdx, %rsi; je 2f; test %rsi, %rsi; jne "
		"1b;"
		"2: ret",
	};
	BurstHit entered = { .registers = { [REGISTER_RCX] = 1, [REGISTER_RSI] = 17 } };

	for (guint i = 0; i < G_N_ELEMENTS(loops); i++) {
		g_autoptr(Meter) meter = create(loops[i]);

		cr_assert(meter && meter_points(meter)->exit_count == 0, "loop %u", i);
		cr_expect_eq(meter_read(meter, NO_LIST, &entered, 0, NULL), 17, "loop %u", i);
	}
}

Test(meter, a_step_is_not_presumed_from_another_test_nor_read_at_the_exit)
{
	cr_expect_null(create("nop; 1: cmp %rsi, %rcx; adc $0, %rcx; cmp %rdx, %rcx; jb 1b; ret"));
	cr_expect_null(create("nop; 1: mov %rcx, %rdi; cmp %rsi, %rcx; adc $0, %rcx;"
			      "cmp %rsi, %rdi; jl 1b; ret"));
	cr_expect_null(
		create("nop; 1: mov (%rdi), %rdi; add $8, %rdi; cmp %rsi, %rdi; adc $0, %rcx;"
		       "cmp %rsi, %rdi; jb 1b; ret"));
}

static ListSource own_memory(Lists *lists)
{
	lists_take_memory(lists, 1, open("/proc/self/mem", O_RDONLY | O_CLOEXEC));
	return (ListSource){ lists, 1 };
}

Test(meter, a_list_of_pointers_is_walked_from_its_head)
{
	g_autoptr(Meter) meter =
		create("mov %rdi, %rax; 1: mov 8(%rax), %rax; test %rax, %rax; jne 1b; ret");
	g_autoptr(Lists) lists = lists_create();
	ListSource source = own_memory(lists);
	guint64 nodes[3][2] = { { 0, (guintptr)nodes[2] }, { 0, 0 }, { 0, (guintptr)nodes[1] } };
	BurstHit entered = { .registers[REGISTER_RDI] = (guintptr)nodes[0] };
	BurstHit hits[3] = { 0 };

	cr_expect_eq(meter_read(meter, source, &entered, 0, &(BurstHit){ 0 }), 3);
	for (guint i = 0; i < G_N_ELEMENTS(hits); i++)
		hits[i].registers[REGISTER_RAX] = (guintptr)nodes[i];
	cr_expect(meter_finds_link(meter, source, &hits[0], &hits[2]));
	cr_expect_not(meter_finds_link(meter, source, &hits[0], &hits[1]));
}

Test(meter, a_list_of_indexes_ends_at_a_negative_one)
{
	g_autoptr(Meter) meter =
		create("mov %esi, %eax; 1: movslq %eax, %rdx; mov (%rdi,%rdx,4), %eax;"
		       "test %eax, %eax; jns 1b; ret");
	g_autoptr(Lists) lists = lists_create();
	gint32 next[] = { 3, -1, 0, 1 };
	BurstHit entered = { .registers = { [REGISTER_RDI] = (guintptr)next, [REGISTER_RSI] = 2 } };
	BurstHit left = { .registers[REGISTER_RAX] = G_MAXUINT32 };

	cr_expect_eq(meter_read(meter, own_memory(lists), &entered, 0, &left), 4);
}

Test(meter, a_loop_that_ends_on_its_data_alone_has_none)
{
	cr_expect_null(create("mov %rdi, %rax; 1: imul %rax, %rax; cmp $1, %al; jne 1b; ret"));
}

Test(meter, a_start_that_comes_from_data_shows_how_far_its_counter_was_carried)
{
	g_autoptr(Function) code = assembled_function(
		"0: mov (%rdi), %rax; mov 8(%rdi), %rsi; 1: add $4, %rax; cmp %rsi, %rax; jne 1b;"
		"add $8, %rdi; cmp %rdx, %rdi; jne 0b; ret");
	g_autoptr(Meter) meter = meter_create(code, 1);
	BurstHit first = { .registers[REGISTER_RAX] = 1000 };
	BurstHit second = { .registers[REGISTER_RAX] = 1000 + 9 * 4 };

	cr_expect_eq(meter_read_advance(meter, &first, &second), 9);
	cr_expect_lt(meter_read_advance(meter, &second, &first), 0);
}

Test(meter, a_row_of_bail_outs_is_no_way_out)
{
	g_autoptr(Meter) meter =
		create("xor %eax, %eax; 1: add %edx, %ecx; jo 2f; add %edx, %ecx; jo 3f;"
		       "inc %eax; cmp %esi, %eax; jne 1b; ret; 2: call *8(%r13); 3: call *8(%r13); "
		       "call *8(%r13)");

	cr_assert_eq(meter_points(meter)->exit_count, 0);
	cr_expect_eq(
		meter_read(meter, NO_LIST, &(BurstHit){ .registers[REGISTER_RSI] = 50 }, 0, NULL),
		50);
}

Test(meter, a_global_bound_holds_unless_the_loop_stores_to_it_or_calls_out)
{
	const char *const bodies[] = { "nop", "mov %edx, 9f(%rip); bswap %edx", "call *%rbp" };

	for (guint i = 0; i < G_N_ELEMENTS(bodies); i++) {
		g_autofree char *loop =
			g_strconcat("mov 9f(%rip), %esi; xor %ebx, %ebx; 1: ", bodies[i],
				    "; inc %ebx; cmp 9f(%rip), %ebx; jl 1b; ret; 9: ret", NULL);
		g_autoptr(Meter) meter = create(loop);

		cr_expect_eq(meter_points(meter)->exit_count, i > 0, "%s", bodies[i]);
	}
}
