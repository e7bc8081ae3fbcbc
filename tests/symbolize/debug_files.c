#include <fcntl.h>

#include "tests/support/debug_server.h"
#include "tests/symbolize/fixture.h"

TestSuite(symbols_files, .init = fixture_enter, .fini = scratch_leave);

static void build_split(const char *flags)
{
	shell("gcc -O2 -g %s $SPIN -o full && objcopy --only-keep-debug full app.debug && "
	      "objcopy --strip-all --add-gnu-debuglink=app.debug full app",
	      flags);
}

static Image *open_beneath(const char *root, const char *path)
{
	g_autofree char *outside = g_strconcat(root, path, NULL);
	g_auto(Fd) root_fd = open(root, O_PATH | O_CLOEXEC);
	g_auto(Fd) fd = open(outside, O_RDONLY | O_CLOEXEC);
	Image *image = image_create(&(ImageSource){ fd, path, root_fd, NULL }, NULL);

	cr_assert(image);
	return image;
}

Test(symbols_files, a_debuglink_is_followed_past_a_file_from_another_build)
{
	static const char *const flags[] = { "-Wl,--build-id", "-Wl,--build-id=none" };

	for (gsize i = 0; i < G_N_ELEMENTS(flags); i++) {
		build_split(flags[i]);
		fixture_expect_spin_chain("app");
		shell("mkdir .debug && mv app.debug .debug && gcc -g %s $SPIN -o app.debug",
		      flags[i]);
		fixture_expect_spin_chain("app");
		shell("rm -r .debug");

		g_autoptr(Image) image = fixture_open("app");
		cr_expect(strstr(image_note(image), "app.debug is from another build"));
		cr_expect_null(fixture_function(image, fixture_address("full", "spin"))->name);
	}
}

Test(symbols_files, a_debug_file_may_have_the_name_of_its_binary)
{
	shell("gcc -O2 -g -Wl,--build-id $SPIN -o app && mkdir .debug && "
	      "objcopy --only-keep-debug app .debug/app && "
	      "objcopy --strip-all --add-gnu-debuglink=.debug/app app");
	fixture_expect_spin_chain("app");
}

Test(symbols_files, the_build_id_folder_is_the_targets_and_changes_the_identity)
{
	build_split("-Wl,--build-id=0xab12cd34");
	shell("mkdir -p root/usr/lib/debug/.build-id/ab && mv app root");

	g_autoptr(Image) before = open_beneath("root", "/app");
	g_autoptr(Image) again = open_beneath("root", "/app");
	cr_expect_str_eq(image_build_id(before), "ab12cd34");
	cr_expect_str_eq(image_identity(before), image_identity(again));

	shell("mv app.debug root/kept && ln -s /kept root/usr/lib/debug/.build-id/ab/12cd34.debug");
	g_autoptr(Image) after = open_beneath("root", "/app");
	cr_expect(fixture_has_chain(after, "spin", "scramble<step<spin"));
	cr_expect_str_neq(image_identity(before), image_identity(after));
}

Test(symbols_files, no_link_leads_out_of_the_root_and_no_fifo_blocks)
{
	build_split("");
	shell("mkdir -p root/.debug root/usr/lib/debug && mv app root && mkfifo root/app.debug && "
	      "ln -s \"$PWD/app.debug\" root/.debug && ln -s ../../../../app.debug "
	      "root/usr/lib/debug");

	g_autoptr(Image) image = open_beneath("root", "/app");
	cr_expect(strstr(image_note(image), "no debug info"));
}

Test(symbols_files, mini_debug_info_joins_the_exported_names)
{
	shell("gcc -O2 -rdynamic $SPIN -o app && objcopy --only-keep-debug app mini && "
	      "objcopy -S --keep-symbol=hidden mini && xz mini && strip app && "
	      "objcopy --add-section .gnu_debugdata=mini.xz app");

	g_autoptr(Image) image = fixture_open("app");
	cr_expect(fixture_named(image, "hidden"));
	cr_expect(fixture_named(image, "spin"));
}

Test(symbols_files, debuginfod_supplies_a_missing_file)
{
	build_split("-Wl,--build-id=0xab12cd34");
	shell("mv app.debug ab12cd34.served");

	g_auto(Fd) listener = debug_server_listen();
	debug_server_run(listener);
	g_autoptr(Image) image = fixture_open("app");
	cr_assert(image_fetch_debug_files(image, 60000, NULL));
	cr_expect(fixture_has_chain(image, "spin", "scramble<step<spin"));
}

Test(symbols_files, a_silent_debuginfod_server_is_given_up_on)
{
	g_autoptr(GError) error = NULL;

	build_split("-Wl,--build-id=0xab12cd34");
	shell("rm app.debug");

	G_GNUC_UNUSED g_auto(Fd) listener = debug_server_listen();
	g_autoptr(Image) image = fixture_open("app");
	cr_assert_not(image_fetch_debug_files(image, 50, &error));
	cr_expect(strstr(error->message, "timed out"), "%s", error->message);
	cr_expect(image_find_function(image, fixture_address("full", "spin")));
}
