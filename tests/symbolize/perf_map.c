/* The lists in which compilers at run time name their code. */
#include "symbolize/perf_map.h"

#include <criterion/criterion.h>
#include <string.h>
#include <sys/mman.h>

#include "base/fd.h"

static void count(G_GNUC_UNUSED const PerfSymbol *symbol, void *replaced)
{
	++*(guint *)replaced;
}

static bool append(PerfMap *map, Fd file, const char *text)
{
	cr_assert_eq(write(file, text, strlen(text)), (ssize_t)strlen(text));
	return perf_map_update(map, file);
}

static const char *name_at(const PerfMap *map, guint64 address)
{
	const PerfSymbol *symbol = perf_map_find(map, (ElfVaddr){ address });

	return symbol ? symbol->name : "";
}

Test(perf_map, a_later_line_wins_only_where_it_overlaps)
{
	guint replaced = 0;
	g_autoptr(PerfMap) map = perf_map_create(count, &replaced);
	g_auto(Fd) file = memfd_create("map", MFD_CLOEXEC);

	append(map, file, "100 100 old\n100 100 old\n140 10 new\n");
	cr_expect_eq(replaced, 1);
	cr_expect_str_eq(name_at(map, 0x13f), "old");
	cr_expect_str_eq(name_at(map, 0x140), "new");
	cr_expect_str_eq(name_at(map, 0x150), "old");
	cr_expect_str_eq(name_at(map, 0x200), "");
}

Test(perf_map, a_line_without_its_end_names_only_what_has_no_name)
{
	g_autoptr(PerfMap) map = perf_map_create(count, &(guint){ 0 });
	g_auto(Fd) file = memfd_create("map", MFD_CLOEXEC);

	cr_expect_not(append(map, file, "100 1"));
	cr_expect(append(map, file, "0 ha"));
	cr_expect_not(append(map, file, ""));
	cr_expect_str_eq(name_at(map, 0x100), "ha");
	cr_expect(append(map, file, "lf\n"));
	cr_expect_str_eq(name_at(map, 0x100), "half");
	cr_expect_not(append(map, file, "f0 20 torn"));
	cr_expect_str_eq(name_at(map, 0x100), "half");
	cr_expect(append(map, file, "\n"));
	cr_expect_str_eq(name_at(map, 0x100), "torn");
}

Test(perf_map, odd_lines_are_read_and_bad_ones_skipped)
{
	g_autoptr(PerfMap) map = perf_map_create(count, &(guint){ 0 });
	g_auto(Fd) file = memfd_create("map", MFD_CLOEXEC);
	g_autofree char *long_line = g_strnfill(200000, ' ');

	append(map, file,
	       "\xef\xbb\xbf"
	       "0x1A0  0X10\tvoid A::f(int, int)\r\n"
	       "\n1a0\n1a0 10\n1a0 0 empty\nzz 10 word\n1a0 ffffffffffffffff wraps\n");
	append(map, file, long_line);
	append(map, file, "1a0 10 long\n300 1 last\n");
	cr_expect_str_eq(name_at(map, 0x1a0), "void A::f(int, int)");
	cr_expect_str_eq(name_at(map, 0x300), "last");
}

Test(perf_map, lines_end_in_lf_cr_or_both)
{
	guint replaced = 0;
	g_autoptr(PerfMap) map = perf_map_create(count, &replaced);
	g_auto(Fd) file = memfd_create("map", MFD_CLOEXEC);

	append(map, file, "100 10 old\r100 10 a\r200 10 b\r");
	cr_expect_not(append(map, file, ""));
	append(map, file, "\n300 10 c\r");
	cr_expect_eq(replaced, 1);
	cr_expect_str_eq(name_at(map, 0x100), "a");
	cr_expect_str_eq(name_at(map, 0x200), "b");
	cr_expect_str_eq(name_at(map, 0x300), "c");
}

Test(perf_map, a_file_written_afresh_is_read_from_its_start)
{
	g_autoptr(PerfMap) map = perf_map_create(count, &(guint){ 0 });
	g_auto(Fd) file = memfd_create("map", MFD_CLOEXEC);

	append(map, file, "100 10 a\n");
	lseek(file, 0, SEEK_SET);
	append(map, file, "200 10 b\n100 10 a\n");
	cr_expect_str_eq(name_at(map, 0x200), "b");
}

Test(perf_map, an_endless_file_is_cut)
{
	g_autoptr(PerfMap) map = perf_map_create(count, &(guint){ 0 });
	g_auto(Fd) file = memfd_create("map", MFD_CLOEXEC);

	append(map, file, "100 10 a\n");
	cr_assert_eq(ftruncate(file, 1LL << 40), 0);
	perf_map_update(map, file);
	cr_expect(perf_map_is_cut(map));
	cr_expect_str_eq(name_at(map, 0x100), "a");
}
