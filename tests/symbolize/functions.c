#include <elf.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/fd.h"
#include "tests/symbolize/fixture.h"

TestSuite(symbols_functions, .init = fixture_enter, .fini = scratch_leave);

Test(symbols_functions, file_offsets_lead_to_the_same_code_under_every_layout)
{
	static const char *const layouts[] = {
		"-fuse-ld=bfd",
		"-fuse-ld=lld",
		"-fuse-ld=mold",
		"-no-pie",
		"-static-pie",
		"-shared -Wl,-Ttext-segment=0x30000000",
		"-Wl,--section-start=.far=0x4000000",
	};

	shell("gcc -O2 -g -fPIC -ffunction-sections -c $SPIN && "
	      "objcopy --rename-section .text.spin=.far spin.o");
	for (gsize i = 0; i < G_N_ELEMENTS(layouts); i++) {
		g_autofree char *offset =
			shell_output("gcc %s spin.o other.o -o app && objdump -h app | "
				     "awk '$2 == \".far\" { print $6 }'",
				     layouts[i]);
		g_autoptr(Image) image = fixture_open("app");
		ElfVaddr address;

		cr_assert(image_find_vaddr(
			image, (FileOffset){ g_ascii_strtoull(offset, NULL, 16) }, &address));
		cr_expect_eq(address.value, fixture_address("app", "spin").value, "%s", layouts[i]);
		cr_expect_str_eq(fixture_function(image, address)->name, "spin");
		fixture_expect_spin_chain("app");
	}
}

Test(symbols_functions, stripped_code_is_not_blamed_on_the_nearest_export)
{
	fixture_write("lib.c", "void idle(void) {}\n"
			       "__asm__(\".text\\n.globl bare\\nbare: ret\");\n"
			       "static __attribute__((used)) int hot(int n) { return n * n; }\n");
	shell("gcc -O2 -fno-toplevel-reorder -shared -fPIC lib.c -o full && strip full -o lib.so "
	      "&& "
	      "llvm-objcopy-19 --strip-sections full headless.so");

	g_autoptr(Image) full = fixture_open("full");
	g_autoptr(Image) stripped = fixture_open("lib.so");
	g_autoptr(Image) headless = fixture_open("headless.so");
	const ImageFunction *hot = fixture_named(full, "hot");
	const ImageFunction *found = fixture_function(stripped, hot->entry);
	cr_expect_null(found->name);
	cr_expect_eq(found->entry.value, hot->entry.value);
	cr_expect_eq(found->ranges[0].size_bytes, hot->ranges[0].size_bytes);
	cr_expect(fixture_named(stripped, "bare"));
	cr_expect_eq(fixture_function(headless, hot->entry)->entry.value, hot->entry.value);
}

Test(symbols_functions, a_signal_trampoline_has_its_name_from_the_byte_before_it)
{
	fixture_write("t.s", ".cfi_startproc; .cfi_signal_frame; nop\n"
			     ".type restore, @function; restore: syscall; .cfi_endproc\n");
	shell("gcc -shared -nostdlib t.s -o t.so");
	g_autoptr(Image) image = fixture_open("t.so");
	ElfVaddr before = { fixture_address("t.so", "restore").value - 1 };

	cr_expect_str_eq(fixture_function(image, before)->name, "restore");
}

Test(symbols_functions, folded_functions_are_one_with_aliases)
{
	fixture_write("same.c", "int g(int n) { return n * n + 3; }\n"
				"int f(int n) { return n * n + 3; }\n"
				"int __GI_f(int n) __attribute__((alias(\"f\")));\n"
				"int main(int argc, char **argv) { return 0; }\n");
	shell("clang -O2 -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all same.c -o app");

	g_autoptr(Image) image = fixture_open("app");
	const ImageFunction *function = fixture_function(image, fixture_address("app", "g"));
	cr_expect_str_eq(function->name, "f");
	cr_expect(g_strv_equal(function->aliases, (const char *[]){ "g", "__GI_f", NULL }));
}

#ifdef __x86_64__
Test(symbols_functions, a_cold_part_joins_the_function_of_its_own_file)
{
	fixture_write("cold.c", "__attribute__((cold, weak)) void rare(long n) {}\n"
				"static __attribute__((used)) long f(long *a, long n) {\n"
				"  long sum = 0;\n"
				"  for (long i = 0; i < n; i++) {\n"
				"    if (a[i] < 0) { rare(i); sum ^= n; }\n"
				"    sum += a[i];\n"
				"  }\n"
				"  return sum;\n"
				"}\n");
	shell("cp cold.c twin.c && gcc -O2 -g -shared -fPIC cold.c twin.c -o both && "
	      "strip -g both -o symbols && objcopy -N f.cold both dwarf");

	static const char *const paths[] = { "both", "symbols", "dwarf" };
	ElfVaddr cold = fixture_address("both", "f.cold");
	for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
		g_autoptr(Image) image = fixture_open(paths[i]);
		const ImageFunction *function = fixture_function(image, cold);

		cr_expect_str_eq(function->name, "f");
		cr_expect_eq(function->entry.value, fixture_address("both", "f").value);
		cr_assert_eq(function->range_count, 2);
		cr_expect_eq(function->ranges[1].start.value, cold.value);
	}
}

static const char *name_called_by(const char *caller)
{
	g_autofree char *target = shell_output("objdump --disassemble=%s --no-show-raw-insn app | "
					       "awk '$2 == \"call\" || $2 == \"jmp\" { print $3 }'",
					       caller);
	g_autoptr(Image) image = fixture_open("app");
	ElfVaddr address = { g_ascii_strtoull(target, NULL, 16) };
	const ImageFunction *stub = fixture_function(image, address);

	cr_expect_eq(stub->entry.value, address.value);
	return g_intern_string(stub->name);
}

Test(symbols_functions, stubs_are_named_under_every_linker)
{
	static const char *const linkers[] = {
		"",
		"-Wl,-z,ibtplt",
		"-Wl,-z,now",
		"-no-pie",
		"-fuse-ld=lld",
		"-fuse-ld=mold",
		"-fuse-ld=mold -Wl,-z,now",
		"-fuse-ld=lld -Wl,-z,force-ibt",
	};

	fixture_write("calls.c", "#include <unistd.h>\n"
				 "__attribute__((target_clones(\"avx2\", \"default\"))) int "
				 "pick(int n) { return n; }\n"
				 "int first(void) { return getpid(); }\n"
				 "int second(void) { return getppid(); }\n"
				 "int main(int argc, char **argv) { return pick(argc); }\n");
	shell("gcc -O2 -c calls.c");
	for (gsize i = 0; i < G_N_ELEMENTS(linkers); i++) {
		shell("gcc %s calls.o -o app", linkers[i]);
		cr_expect_str_eq(name_called_by("first"), "getpid@plt", "%s", linkers[i]);
		cr_expect_str_eq(name_called_by("second"), "getppid@plt", "%s", linkers[i]);
		cr_expect_str_eq(name_called_by("main"), "pick@plt", "%s", linkers[i]);
	}
}
#endif

Test(symbols_functions, pointers_are_read_as_the_loader_leaves_them)
{
	ElfVaddr value;

	fixture_write("table.c", "#include <stdlib.h>\n"
				 "int main(void) { return 0; }\n"
				 "void *ours = main, *theirs = abort;\n");
	shell("gcc -fPIE -pie -fuse-ld=lld table.c -o app");

	g_autoptr(Image) image = fixture_open("app");
	cr_assert(image_read_pointer(image, fixture_address("app", "ours"), &value));
	cr_expect_eq(value.value, fixture_address("app", "main").value);
	cr_expect_not(image_read_pointer(image, fixture_address("app", "theirs"), &value));
	cr_expect_str_eq(image_find_slot_name(image, fixture_address("app", "theirs")), "abort");
}

Test(symbols_functions, the_vdso_is_read_from_memory)
{
	const Elf64_Ehdr *vdso = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
	g_auto(Fd) fd = memfd_create("vdso", MFD_CLOEXEC);

	if (!vdso)
		cr_skip_test("this kernel maps no vdso");
	cr_assert_gt(write(fd, vdso, vdso->e_shoff + vdso->e_shnum * sizeof(Elf64_Shdr)), 0);

	g_autoptr(Image) image = image_create(&(ImageSource){ fd, "[vdso]", -1, NULL }, NULL);
	cr_assert(image);
	cr_expect(fixture_named(image, "clock_gettime") ||
		  fixture_named(image, "__kernel_clock_gettime"));
}

static void expect_openmp_regions(const char *compiler)
{
	shell("%s -O2 -g -fopenmp -fPIC -c regions.cpp", compiler);

	g_autoptr(Image) image = fixture_open("regions.o");
	g_autoptr(GPtrArray) functions = image_list_functions(image);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < functions->len; i++) {
		const ImageFunction *function = functions->pdata[i];

		if (!g_str_has_prefix(function->name, "both(double*, int) [OpenMP region "))
			continue;
		g_hash_table_add(names, (gpointer)function->name);
		cr_expect(function->line == 3 || function->line == 5, "line %u", function->line);
	}
	cr_expect_eq(g_hash_table_size(names), 2, "%s", compiler);
}

Test(symbols_functions, openmp_regions_are_distinct_and_tied_to_their_parent)
{
	fixture_write("regions.cpp", "void before(double *a) { *a = 0; }\n"
				     "void both(double *a, int n) {\n"
				     "#pragma omp parallel for\n"
				     "  for (int i = 0; i < n; i++) a[i] *= 3;\n"
				     "#pragma omp parallel for\n"
				     "  for (int i = 0; i < n; i++) a[i] += i;\n"
				     "}\n");
	expect_openmp_regions("g++");
	expect_openmp_regions("clang++");
}

Test(symbols_functions, fortran_shows_source_names)
{
	fixture_write("heat.f90", "module grid\ncontains\n"
				  "subroutine relax(label)\ncharacter(*) :: label\ncall inner()\n"
				  "contains\nsubroutine inner()\nprint *, label\nend subroutine\n"
				  "end subroutine\nend module\n"
				  "subroutine plain()\nend subroutine\n"
				  "program heat\nuse grid\ncall relax('a')\nend program\n");
	shell("gfortran -g heat.f90 -o app && strip -g app -o bare");

	g_autoptr(Image) image = fixture_open("app");
	g_autoptr(Image) bare = fixture_open("bare");
	cr_expect(fixture_named(image, "grid::relax") && fixture_named(bare, "grid::relax"));
	cr_expect(fixture_named(image, "plain"));
	cr_expect(fixture_named(image, "heat"));
	cr_assert(fixture_named(image, "inner"));
	cr_expect_eq(fixture_named(image, "inner")->line, 7);
}

Test(symbols_functions, damaged_files_never_crash_or_stall_a_walk)
{
	static const char *const paths[] = { "app", "spin.o" };
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(ImageFrame));
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	guint opened = 0;

	shell("gcc -O2 -g -c $SPIN && gcc -Wl,-z,noseparate-code,-z,norelro spin.o other.o -o app");
	for (guint round = 0; round < 2000; round++) {
		g_auto(Fd) fd = memfd_create("damaged", MFD_CLOEXEC);
		g_autofree char *bytes = NULL;
		gsize size_bytes = 0;

		cr_assert(g_file_get_contents(paths[round % 2], &bytes, &size_bytes, NULL));
		for (guint i = 0; i <= round % 32; i++)
			bytes[g_rand_int(random) % size_bytes] = (char)g_rand_int(random);
		cr_assert_gt(write(fd, bytes, size_bytes), 0);

		g_autoptr(Image) image =
			image_create(&(ImageSource){ fd, "damaged", -1, NULL }, NULL);
		if (!image)
			continue;
		opened++;
		image_note(image);
		g_ptr_array_unref(image_list_functions(image));
		for (ElfVaddr at = { 0 }, next; at.value != UINT64_MAX; at = next) {
			next = image_find_frames(image, at, frames);
			if (next.value <= at.value || frames->len == 0)
				cr_assert_fail("round %u stalls at %#lx", round, at.value);
		}
	}
	cr_expect_gt(opened, 1500);
}
