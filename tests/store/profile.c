#include <criterion/criterion.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/profile.h"
#include "store/snapshot.h"
#include "tests/support/example.h"
#include "tests/support/shell.h"

TestSuite(profile, .init = scratch_enter, .fini = scratch_leave);

static guint64 count_samples(const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Profile) profile = profile_load(path, &error);
	guint64 count = 0;

	cr_assert(profile, "%s", error->message);
	for (guint i = 0; i < profile->samples->len; i++)
		count += g_array_index(profile->samples, SampleRow, i).count;
	return count;
}

static void expect_refusal(const char *path, const char *reason)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Profile) profile = profile_load(path, &error);

	cr_assert_null(profile, "expected '%s'", reason);
	cr_expect(strstr(error->message, reason), "%s", error->message);
	cr_expect(strstr(error->message, path), "%s", error->message);
}

static struct stat status_of(const char *path)
{
	struct stat status;

	cr_assert_eq(stat(path, &status), 0);
	return status;
}

static ProfileWriter *start_example(const char *path)
{
	ProfileWriter *writer = profile_writer_create(path, &example_session, NULL);

	cr_assert(writer);
	example_put_rows(writer, NULL);
	cr_assert(profile_writer_commit(writer, false, NULL));
	return writer;
}

Test(profile, reads_back_what_was_written_to_a_private_file)
{
	example_write("file:a?b", NULL);
	g_autoptr(Profile) profile = profile_load("file:a?b", NULL);

	cr_assert(profile);
	cr_expect_str_eq(profile->session.command, "heat");
	cr_expect_eq(profile->session.clock_hz, 3e9);
	cr_expect_null(g_array_index(profile->modules, ModuleRow, 0).build_id);
	cr_expect_eq(g_array_index(profile->sites, SiteRow, 5).address.value, 0xffffffff81000000);
	cr_expect_eq(g_array_index(profile->sites, SiteRow, 5).function, NO_INDEX);
	cr_expect_str_eq(((Function *)profile->functions->pdata[0])->name, "relax");
	cr_expect_eq(status_of("file:a?b").st_mode & 0777, 0600);
}

Test(profile, a_longer_run_adds_to_the_sums_and_not_to_the_size)
{
	g_autoptr(ProfileWriter) writer = start_example("p");
	off_t first_bytes = status_of("p").st_size;

	for (int second = 1; second < 100; second++) {
		example_put_rows(writer, NULL);
		cr_assert(profile_writer_commit(writer, second == 99, NULL));
	}
	cr_expect_eq(count_samples("p"), 100000);
	cr_expect_eq(status_of("p").st_size, first_bytes);
}

Test(profile, a_reader_sees_only_commits_and_costs_the_writer_nothing)
{
	g_autoptr(ProfileWriter) writer = start_example("p");

	example_put_rows(writer, NULL);
	cr_expect_eq(count_samples("p"), 1000);

	g_autoptr(Snapshot) reader = snapshot_create("p", NULL);
	cr_expect(profile_writer_commit(writer, false, NULL));
	example_put_rows(writer, NULL);
	g_clear_pointer(&reader, snapshot_destroy);
	cr_expect(profile_writer_commit(writer, true, NULL));
	cr_expect_eq(count_samples("p"), 3000);
}

Test(profile, renaming_replaces_only_when_asked_and_takes_the_journal_along)
{
	g_autoptr(ProfileWriter) writer = start_example("temporary");

	shell("echo old > p; echo stale > p-journal; mkfifo fifo");
	cr_expect_not(profile_writer_rename(writer, "p", false, NULL));
	cr_expect_not(profile_writer_rename(writer, "fifo", true, NULL));
	shell("grep -q old p && grep -q stale p-journal");
	cr_assert(profile_writer_rename(writer, "p", true, NULL));
	shell("test ! -e p-journal");
	example_put_rows(writer, NULL);
	shell("test -e p-journal && test ! -e temporary-journal && test ! -e temporary");
	cr_assert(profile_writer_rename(writer, "q", false, NULL));
	cr_expect_eq(count_samples("q"), 2000);
}

/* Commits a growing profile until the file size limit kills it in the middle of a commit. */
static void die_in_a_commit(const char *path, rlim_t limit_bytes)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		ProfileWriter *writer = profile_writer_create(path, &example_session, NULL);

		signal(SIGXFSZ, SIG_DFL);
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limit_bytes, limit_bytes });
		for (guint site = 7; profile_writer_commit(writer, false, NULL);) {
			example_put_rows(writer, NULL);
			for (int i = 0; i < 500; i++)
				profile_writer_put_site(writer, site++, &(SiteRow){ 0, 0, { 1 } });
		}
		_exit(1);
	}
	cr_assert_eq(waitpid(child, &status, 0), child);
	cr_assert(WIFSIGNALED(status));
}

Test(profile, a_commit_cut_off_by_a_kill_is_undone_without_writing_to_the_file)
{
	die_in_a_commit("p", 100001);
	shell("test -s p-journal && cp p before && chmod 400 p p-journal");
	g_autoptr(Profile) profile = profile_load("p", NULL);

	cr_assert(profile);
	guint64 commits = (profile->sites->len - 7) / 500;
	cr_expect_gt(commits, 0);
	cr_expect_eq(count_samples("p"), commits * 1000);
	shell("cmp p before && test -s p-journal");
}

Test(profile, a_failed_write_is_reported_and_keeps_earlier_commits)
{
	g_autoptr(ProfileWriter) writer = start_example("p");
	g_autoptr(GError) error = NULL;
	struct rlimit old;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &old);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 65536, old.rlim_max });
	example_put_rows(writer, NULL);
	for (guint site = 7; site < 20000; site++)
		profile_writer_put_site(writer, site, &(SiteRow){ 0, 0, { site } });
	bool committed = profile_writer_commit(writer, false, &error);
	setrlimit(RLIMIT_FSIZE, &old);

	cr_assert_not(committed);
	cr_expect(strstr(error->message, "File too large"), "%s", error->message);
	cr_expect_not(profile_writer_commit(writer, true, NULL));
	cr_expect_eq(count_samples("p"), 1000);
}

Test(profile, says_what_is_wrong_with_a_file)
{
	example_write("good", NULL);
	shell("mkdir folder; mkfifo fifo trap-journal; : > empty; seq 100 > text; "
	      "for name in newer other trap; do cp good $name; done");
	example_alter("newer", "PRAGMA user_version = 99");
	example_alter("other", "PRAGMA application_id = 0");

	expect_refusal("missing", "No such file");
	expect_refusal("folder", "a folder");
	expect_refusal("fifo", "not a regular file");
	expect_refusal("empty", "it is empty");
	expect_refusal("text", "not a perfd profile");
	expect_refusal("other", "not a perfd profile");
	expect_refusal("newer", "newer perfd");
	expect_refusal("trap", "not a journal");
}

Test(profile, a_file_cut_anywhere_is_refused)
{
	example_write("p", NULL);
	for (off_t size = status_of("p").st_size - 1; size > 16; size -= 1365) {
		cr_assert_eq(truncate("p", size), 0);
		expect_refusal("p", "cut short");
	}
}

Test(profile, rows_and_tables_that_the_writer_never_makes_are_refused)
{
	static const char *const changes[] = {
		"UPDATE samples SET site = 7 WHERE site = 0",
		"UPDATE samples SET thread = -1",
		"UPDATE samples SET weight = 9223372036854775807",
		"UPDATE sites SET function = 1",
		"UPDATE sites SET module = 2",
		"UPDATE functions SET encoded = x''",
		"UPDATE modules SET path = NULL",
		"UPDATE modules SET kind = 9",
		"UPDATE session SET event = 7",
		"UPDATE session SET rate_hz = 1e999",
		"DELETE FROM threads WHERE id = 0",
		"DELETE FROM session",
		("DROP TABLE threads; CREATE VIEW threads(id, pid, tid, name) AS WITH RECURSIVE "
		 "n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT i, 1, 1, '' FROM n"),
	};

	for (guint i = 0; i < G_N_ELEMENTS(changes); i++) {
		example_write("p", NULL);
		example_alter("p", changes[i]);
		expect_refusal("p", "damaged");
		unlink("p");
	}
}
