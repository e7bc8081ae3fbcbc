/* The parts of the daemon and the worker that need no privileges. */
#include <criterion/criterion.h>
#include <sys/socket.h>

#include "cli/session/quantity.h"
#include "daemon/channel.h"
#include "daemon/control/socket.h"
#include "daemon/events/timeline.h"
#include "daemon/machine.h"
#include "daemon/target/spaces.h"

Test(spaces, an_address_belongs_to_the_last_mapping_that_covered_it)
{
	enum {
		PAGES = 64,
		PAGE = 4096
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(Spaces) spaces = spaces_create();
	MapRecord newest[PAGES] = { 0 };

	for (guint file = 1; file <= 500; file++) {
		guint64 first = g_rand_int_range(random, 0, PAGES);
		guint64 count = g_rand_int_range(random, 1, MIN(PAGES - (gint)first, 12) + 1);
		MapRecord map = { { RECORD_MAP, .pid = 7 }, first * PAGE, count * PAGE,
				  g_rand_int(random),	    file,	  0 };

		spaces_take(spaces, &map.header);
		for (guint64 page = first; page < first + count; page++)
			newest[page] = map;
		for (guint64 address = 5; address < (guint64)PAGES * PAGE; address += PAGE) {
			const MapRecord *expected = &newest[address / PAGE];
			ProcessAddr at = { address };
			const Mapping *found = space_find(spaces_get(spaces, 7), at);

			if (found ? found->file != expected->file ||
					    mapping_offset(found, at).value !=
						    expected->file_offset + address -
							    expected->process_addr
				  : expected->file != 0)
				cr_assert_fail("wrong after %u mappings", file);
		}
	}
}

Test(spaces, a_child_keeps_its_copy_when_its_parent_goes)
{
	g_autoptr(Spaces) spaces = spaces_create();
	MapRecord map = { { RECORD_MAP, .pid = 1 }, 0x1000, 0x1000, 0x200, 9, 0 };
	LifeRecord fork = { { RECORD_FORK, .pid = 2 }, .parent_pid = 1 };
	ProcessAddr address = { 0x1010 };

	spaces_take(spaces, &map.header);
	spaces_take(spaces, &fork.header);
	spaces_take(spaces, &(Record){ RECORD_EXIT, .pid = 1 });
	cr_expect_null(space_find(spaces_get(spaces, 1), address));

	const Mapping *kept = space_find(spaces_get(spaces, 2), address);
	cr_assert(kept);
	cr_expect_eq(mapping_offset(kept, address).value, 0x210);
}

static void note_pid(Record *record, void *text)
{
	g_string_append_printf(text, "%u", record->pid);
}

Test(timeline, records_come_in_order_and_late_ones_wait)
{
	g_autoptr(Timeline) timeline = timeline_create();
	g_autoptr(GString) seen = g_string_new(NULL);

	timeline_add(timeline, (Record){ .pid = 4, .time_ns = 40 });
	timeline_add(timeline, (Record){ .pid = 2, .time_ns = 20 });
	timeline_add(timeline, (Record){ .pid = 1, .time_ns = 10 });
	timeline_deliver(timeline, 25, note_pid, seen);
	cr_expect_str_eq(seen->str, "12");
	timeline_add(timeline, (Record){ .pid = 3, .time_ns = 30 });
	timeline_deliver(timeline, 50, note_pid, seen);
	cr_expect_str_eq(seen->str, "1234");
}

Test(channel, a_message_keeps_its_descriptors)
{
	Fd ends[2];

	cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	g_autoptr(Channel) sender = channel_create(ends[0], 100);
	g_autoptr(Channel) receiver = channel_create(ends[1], 100);
	channel_send(sender, 1, "plain", 5);
	channel_send_fds(sender, 2, NULL, 0, ends, 2);

	const Message *message = channel_receive(receiver, NULL);
	cr_expect_str_eq(message->data, "plain");
	cr_expect_eq(message->fd_count, 0);
	message = channel_receive(receiver, NULL);
	cr_expect_eq(message->kind, 2);
	cr_expect_eq(message->fd_count, 2);
}

Test(channel, another_version_of_the_protocol_is_named)
{
	guint32 frame[4] = { PROTOCOL_VERSION + 1 };
	g_autoptr(GError) error = NULL;
	Fd ends[2];

	cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	g_auto(Fd) newer = ends[0];
	g_autoptr(Channel) receiver = channel_create(ends[1], 100);
	cr_assert_eq(write(newer, frame, sizeof(frame)), sizeof(frame));
	cr_expect_null(channel_receive(receiver, &error));
	cr_expect(strstr(error->message, "restart the daemon"));
}

Test(machine, a_list_of_cpus_may_have_holes)
{
	g_autoptr(GArray) cpus = machine_parse_cpus("0,2-3,127\n");

	cr_assert_eq(cpus->len, 4);
	cr_expect_arr_eq(cpus->data, ((int[]){ 0, 2, 3, 127 }), 4 * sizeof(int));
}

Test(quantity, units_may_have_any_case_and_spaces)
{
	double value = 0;

	cr_expect(quantity_parse_seconds(" 1.5 M\r\n", &value) && value == 90);
	cr_expect(quantity_parse_seconds("30", &value) && value == 30);
	cr_expect(quantity_parse_hz("4KHZ", &value) && value == 4000);
	cr_expect(quantity_parse_percent("50 %", &value) && value == 0.5);
	cr_expect_not(quantity_parse_seconds("s", &value));
	cr_expect_not(quantity_parse_seconds("-1s", &value));
	cr_expect_not(quantity_parse_seconds("inf", &value));
	cr_expect_not(quantity_parse_seconds("1,5s", &value));
}

Test(socket, each_of_a_users_slurm_steps_has_its_own_daemon)
{
	uid_t own = geteuid();

	g_unsetenv("PERFD_DIR");
	g_setenv("SLURM_JOB_ID", "77", TRUE);
	cr_assert(own != 0 || seteuid(65534) == 0);
	g_setenv("SLURM_STEP_ID", "0", TRUE);
	g_autofree char *first = socket_own_folder();
	g_setenv("SLURM_STEP_ID", "1", TRUE);
	g_autofree char *second = socket_own_folder();

	cr_assert_eq(seteuid(own), 0);
	cr_expect_str_neq(first, second);
}
