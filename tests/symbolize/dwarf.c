#include <zlib.h>

#include "symbolize/compression.h"
#include "tests/symbolize/fixture.h"

TestSuite(symbols_dwarf, .init = fixture_enter, .fini = scratch_leave);

static void expect_right_build(const char *command)
{
	shell("%s -O2 $SPIN -o app", command);
	fixture_expect_spin_chain("app");
	fixture_expect_agreement("app", "app");
}

Test(symbols_dwarf, versions_4_and_5_of_both_compilers_agree_with_llvm)
{
	expect_right_build("gcc -gdwarf-4");
	expect_right_build("gcc -gdwarf-5");
	expect_right_build("gcc -gdwarf-5 -gdwarf64");
	expect_right_build("clang -gdwarf-4");
	expect_right_build("clang -gdwarf-5");
}

Test(symbols_dwarf, units_missing_from_aranges_are_found)
{
	shell("gcc -O2 -gdwarf-4 -c spin.c && clang -O2 -gdwarf-5 -c other.c && "
	      "gcc spin.o other.o -o app");
	fixture_expect_spin_chain("app");
}

Test(symbols_dwarf, discarded_code_lends_no_lines_to_live_code)
{
	fixture_write("dead.c", "volatile int sink;\n"
				"void dead(void) {\n"
				"  __asm__(\".skip 2000\"); sink = 1;\n"
				"  __asm__(\".skip 20000\"); sink = 2;\n"
				"}\n"
				"#include \"spin.c\"\n");
	shell("gcc -O2 -g -ffunction-sections -Wl,--gc-sections dead.c other.c -o app");
	fixture_expect_spin_chain("app");

	g_autoptr(Image) image = fixture_open("app");
	cr_expect_null(fixture_function(image, fixture_address("app", "_start"))->file);
}

static void expect_split_dwarf(const char *compiler, bool can_pack)
{
	shell("rm -f *.dwo *.dwp; %s -O2 -gsplit-dwarf -c $SPIN && gcc spin.o other.o -o app",
	      compiler);
	fixture_expect_spin_chain("app");
	fixture_expect_agreement("app", "app");
	if (can_pack) {
		shell("timeout 60 llvm-dwp-19 spin.dwo other.dwo -o app.dwp && rm *.dwo");
		fixture_expect_spin_chain("app");
	}
	shell("rm -f *.dwo app.dwp");

	g_autoptr(Image) image = fixture_open("app");
	cr_expect(strstr(image_note(image), "spin.dwo is missing"));
	cr_expect_gt(fixture_named(image, "spin")->line, 0);
}

Test(symbols_dwarf, gcc_split_dwarf_is_read_loose_or_packed_and_named_when_missing)
{
	expect_split_dwarf("gcc -gdwarf-4", true);
	/* llvm-dwp 19 never ends on gcc's DWARF 5. */
	expect_split_dwarf("gcc -gdwarf-5", false);
}

Test(symbols_dwarf, clang_split_dwarf_is_read_loose_or_packed_and_named_when_missing)
{
	expect_split_dwarf("clang -gdwarf-4", true);
	expect_split_dwarf("clang -gdwarf-5 -ffunction-sections", true);
}

Test(symbols_dwarf, a_dwo_file_from_another_build_is_not_used)
{
	shell("gcc -O2 -g -gsplit-dwarf -c $SPIN && gcc spin.o other.o -o app && "
	      "cp other.dwo spin.dwo");

	g_autoptr(Image) image = fixture_open("app");
	cr_expect(strstr(image_note(image), "spin.dwo"));
}

Test(symbols_dwarf, dwz_changes_no_answer)
{
	static const char *const options[] = { "", "-M \"$PWD/common.debug\"", "--dwarf-5" };

	shell("gcc -O2 -g $SPIN -o plain");
	for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
		shell("cp plain a && cp plain b && dwz -m common.debug %s a b", options[i]);
		fixture_expect_spin_chain("a");
		fixture_expect_agreement("a", "plain");
		shell("rm common.debug");

		g_autoptr(Image) image = fixture_open("a");
		cr_expect(strstr(image_note(image), "common.debug is missing"));
		cr_expect(fixture_named(image, "spin"));
	}
}

Test(symbols_dwarf, compressed_sections_change_no_answer)
{
	static const char *const codecs[] = { "zlib", "zlib-gnu", "zstd" };

	shell("gcc -O2 -g $SPIN -o plain");
	for (gsize i = 0; i < G_N_ELEMENTS(codecs); i++) {
		shell("objcopy --compress-debug-sections=%s plain app", codecs[i]);
		fixture_expect_spin_chain("app");
		fixture_expect_agreement("app", "plain");
	}
}

Test(symbols_dwarf, a_compressed_section_that_holds_more_than_it_claims_is_damaged)
{
	guint8 packed[128];
	uLongf packed_bytes = sizeof(packed);

	cr_assert_eq(compress(packed, &packed_bytes, (const Bytef *)"0123456789", 10), Z_OK);

	g_autoptr(GBytes) whole =
		compression_unpack(CODEC_ZLIB, (Bytes){ packed, packed_bytes }, 10, NULL, NULL);
	cr_expect(whole);
	cr_expect_null(
		compression_unpack(CODEC_ZLIB, (Bytes){ packed, packed_bytes }, 9, NULL, NULL));
	cr_expect_null(compression_unpack(CODEC_ZLIB, (Bytes){ packed, packed_bytes - 1 }, 10, NULL,
					  NULL));
}

static guint64 anonymous_bytes(void)
{
	g_autofree char *status = NULL;

	cr_assert(g_file_get_contents("/proc/self/status", &status, NULL, NULL));
	return g_ascii_strtoull(strstr(status, "RssAnon:") + strlen("RssAnon:"), NULL, 10) << 10;
}

/* 32 MB of strings that nothing refers to lie before the program's own. */
static void build_heavy(const char *codec)
{
	shell("seq -f '.skip 3990, 65; .asciz \"%%g\"' 8000 | sed '1i .section .debug_line_str' | "
	      "as -o heavy.o && gcc -O2 -g heavy.o $SPIN -o plain && "
	      "objcopy --compress-debug-sections=%s plain app",
	      codec);
}

Test(symbols_dwarf, a_large_compressed_section_is_unpacked_into_a_file)
{
	g_setenv("TMPDIR", g_getenv("BUILD"), TRUE);
	for (guint i = 0; i < 2; i++) {
		build_heavy(i ? "zstd" : "zlib");

		guint64 before_bytes = anonymous_bytes();
		g_autoptr(Image) image = fixture_open("app");
		cr_expect(fixture_has_chain(image, "spin", "scramble<step<spin"));
		cr_expect_lt(anonymous_bytes(), before_bytes + (24 << 20));
	}
}

Test(symbols_dwarf, without_room_for_that_file_memory_serves)
{
	build_heavy("zstd");
	shell("at=$(nm app | awk '$3 == \"spin\" { print $1 }') && "
	      "(ulimit -f 9000 && perfd symbolize -e app $at) | grep spin.c && "
	      "TMPDIR=/nowhere perfd symbolize -e app $at | grep spin.c");
}

Test(symbols_dwarf, an_unknown_codec_is_named_and_symbols_remain)
{
	shell("gcc -O2 -g -gz $SPIN -o app && "
	      "at=$(objdump -h app | awk '$2 == \".debug_info\" { print $6 }') && "
	      "printf '\\011' | dd of=app bs=1 seek=$((0x$at)) conv=notrunc");

	g_autoptr(Image) image = fixture_open("app");
	cr_expect(strstr(image_note(image), "unknown codec 9"));
	cr_expect(fixture_named(image, "spin"));
}

Test(symbols_dwarf, lto_shows_calls_inlined_across_files)
{
	static const char *const compilers[] = { "gcc -flto", "clang -flto=thin -fuse-ld=lld" };

	for (gsize i = 0; i < G_N_ELEMENTS(compilers); i++) {
		shell("%s -O2 -g $SPIN -o app", compilers[i]);

		g_autoptr(Image) image = fixture_open("app");
		cr_expect(fixture_has_chain(image, "main", "scramble<step<other"), "%s",
			  compilers[i]);
		cr_expect(g_str_has_suffix(fixture_named(image, "main")->file, "/spin.c"));
	}
}

Test(symbols_dwarf, line_0_stays_in_its_function)
{
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(ImageFrame));

	fixture_write("arms.c", "void f(double *a, int n) {\n"
				"  for (int i = 0; i < n; i++)\n"
				"    if (a[i] > 3)\n"
				"      a[i] = a[i] / 7;\n"
				"    else\n"
				"      a[i] = a[i] / 11;\n"
				"}\n");
	shell("clang -O2 -g -shared arms.c -o arms.so");

	g_autoptr(Image) image = fixture_open("arms.so");
	const ImageFunction *function = fixture_named(image, "f");
	guint without_line = 0;
	for (ElfVaddr at = function->entry; elf_range_contains(function->ranges[0], at);) {
		at = image_find_frames(image, at, frames);
		cr_expect_str_eq(g_array_index(frames, ImageFrame, 0).function, "f");
		without_line += g_array_index(frames, ImageFrame, 0).line == 0;
	}
	cr_expect_gt(without_line, 0);
	cr_expect_eq(function->line, 1);
}

Test(symbols_dwarf, inlined_containers_agree_with_llvm_and_their_headers_open)
{
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(ImageFrame));

	fixture_write("sum.cpp",
		      "#include <vector>\n"
		      "namespace n { void add(std::vector<long> &v) { v.push_back(1); } }\n");
	shell("clang++ -O2 -g -fPIC -shared sum.cpp -o sum.so");
	fixture_expect_agreement("sum.so", "sum.so");

	g_autoptr(Image) image = fixture_open("sum.so");
	const ImageFunction *function =
		fixture_named(image, "n::add(std::vector<long, std::allocator<long> >&)");
	cr_assert(function);
	for (ElfVaddr at = function->entry; elf_range_contains(function->ranges[0], at);) {
		at = image_find_frames(image, at, frames);
		cr_expect(
			g_file_test(g_array_index(frames, ImageFrame, 0).file, G_FILE_TEST_EXISTS));
	}
}

Test(symbols_dwarf, an_object_file_reads_as_if_linked)
{
	static const char *const compilers[] = { "gcc", "gcc -gdwarf-4 -gz", "clang" };

	for (gsize i = 0; i < G_N_ELEMENTS(compilers); i++) {
		shell("%s -O2 -g -ffunction-sections -c spin.c", compilers[i]);

		g_autoptr(Image) image = fixture_open("spin.o");
		g_autoptr(GPtrArray) functions = image_list_functions(image);
		cr_expect_eq(functions->len, 3);
		cr_expect(fixture_has_chain(image, "spin", "scramble<step<spin"), "%s",
			  compilers[i]);
	}
}

#ifdef __x86_64__
Test(symbols_dwarf, a_call_in_an_object_file_has_a_named_target)
{
	gsize size_bytes = 0;
	gint32 displacement = 0;

	shell("echo '.globl f; f: call abort' | as -o call.o");

	g_autoptr(Image) image = fixture_open("call.o");
	const guint8 *code = image_bytes(image, fixture_named(image, "f")->entry, &size_bytes);
	cr_assert_eq(size_bytes, 5);
	memcpy(&displacement, code + 1, sizeof(displacement));
	cr_expect_str_eq(fixture_function(image, (ElfVaddr){ 5 + displacement })->name,
			 "abort@plt");
}
#endif
