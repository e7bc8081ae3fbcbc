/* Meters, on made-up hits. */
#include "daemon/worker/bursts/meter.h"

#include <criterion/criterion.h>

#include "tests/support/assembled.h"
#include "tests/support/shell.h"

TestSuite(meter, .init = scratch_enter, .fini = scratch_leave);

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
	cr_expect_eq(meter_read(meter, &entered, 0, &left), 7);
	left.registers[REGISTER_RAX]++;
	cr_expect_eq(meter_read(meter, &entered, 0, &left), 0);
}

Test(meter, a_32_bit_counter_in_a_slot_may_wrap_while_its_neighbour_changes)
{
	g_autoptr(Meter) meter =
		create("mov %edi, 8(%rsp); 1: incl 8(%rsp); cmp 8(%rsp), %esi; jne 1b; ret");
	Hit entered = { .hit.registers[REGISTER_RDI] = 0xfffffffe };
	Hit left = { .stack[1] = 0x500000003 };

	cr_expect_eq(meter_read(meter, &entered.hit, 0, &left.hit), 5);
}

Test(meter, ways_out_before_and_after_the_step_leave_half_a_trip_in_doubt)
{
	g_autoptr(Meter) meter = create("mov %rdi, %rax; 1: cmpb $0, (%rax); je 2f; inc %rax; cmp "
					"%rax, %rsi; jne 1b; 2: ret");
	BurstHit entered = { .registers[REGISTER_RDI] = 100 };
	BurstHit left = { .registers[REGISTER_RAX] = 110 };

	cr_expect_eq(meter_points(meter)->doubt_trips, 0.5);
	cr_expect_eq(meter_read(meter, &entered, 0, &left), 10.5);
}

Test(meter, a_walk_of_a_list_has_none)
{
	cr_expect_null(create("mov %rdi, %rax; 1: mov (%rax), %rax; test %rax, %rax; jne 1b; ret"));
}
