#include <criterion/criterion.h>
#include <zstd.h>

#include "store/function_codec.h"
#include "tests/support/example.h"

static Function *round_trip(const Function *function, GError **error)
{
	g_autoptr(GBytes) encoded = function_encode(function);

	return function_decode(encoded, error);
}

static bool arrays_are_equal(GArray *a, GArray *b)
{
	return a->len == b->len &&
	       memcmp(a->data, b->data, (gsize)a->len * g_array_get_element_size(a)) == 0;
}

Test(function_codec, keeps_every_member)
{
	g_autoptr(Function) before = example_function();
	g_autoptr(GError) error = NULL;

	before->producer = g_strdup("");
	g_strfreev(before->aliases);
	before->aliases = g_strsplit("twin,not \xff UTF-8", ",", -1);
	g_array_append_vals(before->callees, &(Mark){ { 0x1008 }, 3 }, 1);
	g_autoptr(Function) after = round_trip(before, &error);

	cr_assert(after, "%s", error->message);
	cr_expect_str_eq(after->name, "relax");
	cr_expect_null(after->linkage_name);
	cr_expect_str_eq(after->producer, "");
	cr_expect_str_eq(after->file, before->file);
	cr_expect(g_strv_equal((const char **)after->aliases, (const char **)before->aliases));
	cr_expect(after->line == 2 && after->machine == before->machine);
	cr_expect_eq(after->entry.value, 0x1000);
	cr_expect_arr_eq(after->code->data, before->code->data, before->code->len);
	cr_expect(arrays_are_equal(after->ranges, before->ranges));
	cr_expect(arrays_are_equal(after->blocks, before->blocks));
	cr_expect(arrays_are_equal(after->successors, before->successors));
	cr_expect(arrays_are_equal(after->loops, before->loops));
	cr_expect(arrays_are_equal(after->locations, before->locations));
	cr_expect(arrays_are_equal(after->lines, before->lines));
	cr_expect_str_eq(function_find_callee(after, (ElfVaddr){ 0x1008 }), "scale");
}

/* The width of the numbers that end a GVariant changes at 256 bytes and at 64 KiB. */
Test(function_codec, keeps_functions_of_every_size_around_a_change_of_framing)
{
	for (guint length = 1; length < 65600; length = length == 300 ? 65400 : length + 1) {
		g_autoptr(Function) before = function_create();

		before->name = g_strnfill(length, 'f');
		g_ptr_array_add(before->strings, g_strdup("callee"));
		g_array_append_vals(before->callees, &(Mark){ { 1 }, 0 }, 1);
		g_autoptr(Function) after = round_trip(before, NULL);

		cr_assert(after && g_str_equal(after->name, before->name), "%u", length);
		cr_assert(arrays_are_equal(after->callees, before->callees), "%u", length);
	}
}

Test(function_codec, keeps_a_function_that_is_only_a_name)
{
	g_autoptr(Function) before = function_create();

	before->name = g_strdup("schedule");
	g_autoptr(Function) after = round_trip(before, NULL);

	cr_assert(after);
	cr_expect_str_eq(after->name, "schedule");
	cr_expect_eq(after->blocks->len, 0);
}

#define EXPECT_REFUSED(change)                                                                     \
	do {                                                                                       \
		g_autoptr(Function) broken = example_function();                                   \
		(void)(change);                                                                    \
		g_autoptr(Function) decoded = round_trip(broken, NULL);                            \
		cr_expect_null(decoded, #change);                                                  \
	} while (0)

Test(function_codec, refuses_each_broken_promise)
{
	EXPECT_REFUSED(g_array_index(broken->ranges, ElfRange, 0).size_bytes++);
	EXPECT_REFUSED(g_array_index(broken->ranges, ElfRange, 0).start.value = G_MAXUINT64);
	EXPECT_REFUSED(g_array_index(broken->blocks, Block, 1).address.value++);
	EXPECT_REFUSED(g_array_index(broken->blocks, Block, 4).size_bytes++);
	EXPECT_REFUSED(g_array_index(broken->blocks, Block, 1).loop = 2);
	EXPECT_REFUSED(g_array_index(broken->blocks, Block, 1).first_successor = G_MAXUINT32);
	EXPECT_REFUSED(g_array_index(broken->successors, guint32, 0) = 5);
	EXPECT_REFUSED(g_array_index(broken->loops, Loop, 0).parent = 1);
	EXPECT_REFUSED(g_array_index(broken->loops, Loop, 0).header = 5);
	EXPECT_REFUSED(g_array_index(broken->loops, Loop, 0).statement = -2);
	EXPECT_REFUSED(g_array_index(broken->locations, Location, 3).caller = 4);
	EXPECT_REFUSED(g_array_index(broken->locations, Location, 0).file = 4);
	EXPECT_REFUSED(g_array_index(broken->lines, Mark, 0).index = 1LL << 32);
	EXPECT_REFUSED(g_array_index(broken->lines, Mark, 0).address.value = 0x2000);
}

Test(function_codec, refuses_a_huge_frame_before_unpacking_it)
{
	static const guint8 frame[] = { 0x28, 0xb5, 0x2f, 0xfd, 0xe0, 0, 0, 0, 0, 0, 1, 0, 0 };
	g_autoptr(GBytes) bytes = g_bytes_new_static(frame, sizeof(frame));
	g_autoptr(GError) error = NULL;

	cr_assert_null(function_decode(bytes, &error));
	cr_expect(strstr(error->message, "larger than"));
}

Test(function_codec, what_survives_random_damage_can_be_followed)
{
	g_autoptr(Function) original = example_function();
	g_autoptr(GBytes) encoded = function_encode(original);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	guint8 plain[4096];
	guint8 packed[8192];
	guint refused = 0;

	for (int round = 0; round < 2000; round++) {
		gsize size = ZSTD_decompress(plain, sizeof(plain), g_bytes_get_data(encoded, NULL),
					     g_bytes_get_size(encoded));

		plain[g_rand_int(random) % size] = g_rand_int(random);
		size = ZSTD_compress(packed, sizeof(packed), plain, size, 1);
		g_autoptr(GBytes) bytes = g_bytes_new(packed, size);
		g_autoptr(Function) function = function_decode(bytes, NULL);

		refused += !function;
		for (guint i = 0; function && i < function->blocks->len; i++) {
			const Block *block = function_block(function, i);
			gsize code_bytes = 0;

			cr_assert(function_code(function, block->address, &code_bytes));
			cr_assert_geq(code_bytes, block->size_bytes);
			cr_assert_eq(function_find_block(function, block->address), (gint)i);
		}
	}
	cr_expect_gt(refused, 500);
}
