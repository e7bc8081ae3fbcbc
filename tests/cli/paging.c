/* Page faults and other time in the kernel, added to the 1,000 samples of the example. */
#include <criterion/criterion.h>
#include <elf.h>

#include "cli/view/advice/advice.h"
#include "store/function_codec.h"
#include "tests/support/example.h"
#include "tests/support/expect.h"
#include "tests/support/puppet.h"
#include "tests/support/shell.h"

#define PERIOD_NS 1000000

TestSuite(paging, .init = scratch_enter, .fini = scratch_leave);

/* The sites of the example, and its frames. */
enum {
	IN_SCALE = 2,
	LINE_6,
	IN_HEAT = 6,
	IN_MUNMAP,
	FIRST_FREE_SITE
};
enum {
	FROM_SCALE = 3,
	FROM_LINE_6,
	FROM_MUNMAP = 6
};

typedef struct {
	const char *name;
	guint caller;
	guint64 count;
} KernelSamples;

static void put_function(ProfileWriter *writer, guint id, guint module, const char *name,
			 ElfVaddr entry)
{
	static const guint8 system_call[] = { 0x0f, 0x05, 0xc3 };
	g_autoptr(Function) function = function_create();
	ElfRange range = { entry, sizeof(system_call) };
	Block block = { entry, sizeof(system_call), 2, .loop = NO_INDEX, .flags = BLOCK_RETURNS };

	function->name = g_strdup(name);
	function->machine = EM_X86_64;
	function->entry = entry;
	g_array_append_val(function->ranges, range);
	g_byte_array_append(function->code, system_call, sizeof(system_call));
	g_array_append_val(function->blocks, block);
	g_autoptr(GBytes) encoded = function_encode(function);

	profile_writer_put_function(writer, id, module, encoded);
}

/* Adds samples in the kernel to the example's, up to one with no name. FROM_MUNMAP stands for a
 * routine that is named here, with its library. */
static json_t *report_with_routine(const char *library, const char *routine,
				   const KernelSamples *samples)
{
	static const FrameRow frames[] = {
		{ FRAME_START, NO_FRAME, NO_INDEX },
		{ FRAME_CALL, 1, IN_HEAT },
		{ FRAME_CALL, 2, IN_SCALE },
		{ FRAME_CALL, 2, LINE_6 },
		{ FRAME_CALL, 2, 0 },
		{ FRAME_CALL, 5, IN_MUNMAP },
	};
	g_autoptr(ProfileWriter) writer = profile_writer_create("p", &example_session, NULL);

	example_put_rows(writer, NULL);
	profile_writer_put_module(writer, 2, &(ModuleRow){ .path = (char *)library });
	put_function(writer, 1, 2, routine, (ElfVaddr){ 0x100 });
	profile_writer_put_site(writer, IN_MUNMAP, &(SiteRow){ 2, 1, { 0x102 } });
	for (guint i = 0; i < G_N_ELEMENTS(frames); i++)
		profile_writer_put_frame(writer, i + 1, &frames[i]);
	for (guint i = 0; samples[i].name; i++) {
		SiteRow site = { 1, (gint)(2 + i), { 0xffffffff82000000 + 16ULL * i } };

		put_function(writer, 2 + i, 1, samples[i].name, site.address);
		profile_writer_put_site(writer, FIRST_FREE_SITE + i, &site);
		profile_writer_add_samples(writer,
					   &(SampleRow){ .event = EVENT_CPU_CLOCK,
							 .site = FIRST_FREE_SITE + i,
							 .count = samples[i].count,
							 .weight = samples[i].count * PERIOD_NS,
							 .caller = samples[i].caller });
	}
	cr_assert(profile_writer_commit(writer, false, NULL));
	return shell_json("perfd report p --json");
}

static json_t *report_with(const KernelSamples *samples)
{
	return report_with_routine("/lib/libc.so.6", "munmap", samples);
}

static const json_t *first_of(const json_t *report, const char *list)
{
	return json_array_get(json_object_get(report, list), 0);
}

static void expect_advice(const json_t *report, const char *members, const char *part)
{
	expect_members(first_of(report, "advice"), members);
	expect_text(json_string_value(json_object_get(first_of(report, "advice"), "text")), part);
}

/* The kernel has half of the time, and cold caches are taken to add 7% of that. */
Test(paging, memory_that_is_given_back_should_be_used_again)
{
	g_autoptr(json_t) report = report_with((KernelSamples[]){
		{ "do_user_addr_fault", FROM_LINE_6, 500 },
		{ "_raw_spin_lock", FROM_SCALE, 300 },
		{ "zap_pte_range", FROM_MUNMAP, 200 },
		{ 0 },
	});
	g_autofree char *text = shell_output("COLUMNS=200 perfd report p");
	g_autofree char *loop = shell_output("COLUMNS=200 perfd loop 1 p --uarch znver3");

	expect_members(first_of(report, "library_calls"),
		       "{'callee': '[page faults]', 'total': 0.4, 'line': 6, 'loop': 1}");
	expect_members(json_object_get(report, "summary"), "{'in_page_faults': 0.4}");
	expect_advice(report,
		      "{'kind': 'paging', 'loop': null, 'job_gain': 2.1505, 'gain_basis': 'guess'}",
		      "(munmap at heat.c:3), which takes 10% more");
	expect_text(text, "the system (40% in page faults)");
	expect_text(loop, "Page faults take 40% of the time");
}

static const char *basis_of_allocation(const json_t *report)
{
	const json_t *advice;
	size_t i;

	json_array_foreach (json_object_get(report, "advice"), i, advice)
		if (g_str_equal(json_string_value(json_object_get(advice, "kind")), "allocation"))
			return json_string_value(json_object_get(advice, "gain_basis"));
	return "none";
}

Test(paging, the_allocator_s_time_is_no_ceiling_where_reuse_ends_faults_too)
{
	for (guint faults = 10; faults <= 1000; faults *= 100) {
		g_autoptr(json_t) report = report_with_routine(
			"/lib/libc.so.6", "free",
			(KernelSamples[]){ { "do_user_addr_fault", FROM_LINE_6, faults }, { 0 } });
		g_autofree char *sql = g_strdup_printf(
			"UPDATE samples SET site = %d WHERE site = %d", IN_MUNMAP, IN_SCALE);

		example_alter("p", sql);
		g_autoptr(json_t) freeing = shell_json("perfd report p --json");

		cr_expect_str_eq(basis_of_allocation(report), "none");
		cr_expect_str_eq(basis_of_allocation(freeing), faults == 10 ? "ceiling" : "guess");
		shell("rm p");
	}
}

/* Whether the inner loop is told to work in blocks, once it loads from an array and takes long. */
static bool advises_locality(guint faults)
{
	json_decref(report_with(
		(KernelSamples[]){ { "do_user_addr_fault", FROM_LINE_6, faults }, { 0 } }));
	example_alter(
		"p",
		"UPDATE session SET cpu_vendor = 'AuthenticAMD', cpu_family = 25, cpu_model = 1");
	g_autoptr(View) view = view_create(profile_load("p", NULL), (ViewFilter){ 0 });
	LoopView *loop = g_ptr_array_index(view->loops, 0);
	bool is_advised = false;

	/* mov (%rdi),%rdx; nop; add $8,%rdi */
	memcpy(loop->function->code->code->data + 4, "\x48\x8b\x17\x90\x48\x83\xc7\x08", 8);
	loop->cycles_per_iteration = (Measure){ 20, 0, MEASURE_EXACT };
	view->uarch = uarch_find("znver3");
	g_autoptr(GArray) tips = view_job_tips(view);

	for (guint i = 0; i < tips->len; i++)
		is_advised |= g_str_equal(g_array_index(tips, Tip, i).kind, "locality");
	shell("rm p");
	return is_advised;
}

Test(paging, misses_on_fresh_pages_are_no_reason_to_work_in_blocks)
{
	cr_expect(advises_locality(100));
	cr_expect_not(advises_locality(2000));
}

Test(paging, memory_that_is_kept_should_be_in_huge_pages)
{
	g_autoptr(json_t) report =
		report_with((KernelSamples[]){ { "clear_page_erms", FROM_LINE_6, 1000 }, { 0 } });

	expect_advice(report, "{'kind': 'paging', 'job_gain': 1.5385, 'gain_basis': 'guess'}",
		      "MADV_HUGEPAGE");
}

static void expect_setting(const char *library, const char *routine, guint64 releases,
			   const char *ending)
{
	shell("rm -f p");
	g_autoptr(json_t) report =
		report_with_routine(library, routine,
				    (KernelSamples[]){
					    { "do_user_addr_fault", FROM_LINE_6, 800 },
					    { "zap_pte_range", FROM_MUNMAP, releases },
					    { 0 },
				    });
	const char *text = json_string_value(json_object_get(first_of(report, "advice"), "text"));

	cr_expect(g_str_has_suffix(text, ending), "%s: %s", routine, text);
}

Test(paging, the_setting_is_that_of_the_job_s_allocator)
{
	expect_setting("/lib/libc.so.6", "free", 200, " MALLOC_MMAP_MAX_=0.");
	expect_setting("/lib/libjemalloc.so.2", "free", 200,
		       " MALLOC_CONF=dirty_decay_ms:-1,muzzy_decay_ms:-1.");
	expect_setting("/lib/libjemalloc.so.2", "free", 1, " MALLOC_CONF=thp:always.");
	expect_setting("/lib/libstore.so", "je_free", 1, " JE_MALLOC_CONF=thp:always.");
	expect_setting("/lib/libtcmalloc.so.4", "free", 200, " and use them again.");
}

Test(paging, pages_that_go_back_when_a_thread_ends_are_no_churn)
{
	expect_setting("/lib/libjemalloc.so.2", "tsd_cleanup", 200, " MALLOC_CONF=thp:always.");
}

Test(paging, the_pages_of_a_file_are_not_for_malloc_to_change)
{
	g_autoptr(json_t) report =
		report_with((KernelSamples[]){ { "filemap_map_pages", FROM_LINE_6, 1000 }, { 0 } });

	expect_advice(report, "{'kind': 'paging', 'job_gain': null}", "MAP_POPULATE");
}

Test(paging, interrupts_are_no_faults)
{
	g_autoptr(json_t) report =
		report_with((KernelSamples[]){ { "handle_softirqs", FROM_LINE_6, 900 },
					       { "free_pages", FROM_LINE_6, 100 },
					       { 0 } });
	g_autofree char *text = shell_output("perfd report p");

	expect_members(first_of(report, "library_calls"), "{'callee': '[kernel]', 'total': 0.5}");
	expect_members(json_object_get(report, "summary"), "{'in_page_faults': 0.0}");
	cr_expect_null(strstr(text, "interrupts off"));
}

Test(paging, time_with_interrupts_off_is_explained_for_a_timer)
{
	json_decref(report_with(
		(KernelSamples[]){ { "finish_task_switch.isra.0", FROM_MUNMAP, 50 }, { 0 } }));
	g_autofree char *text = shell_output("COLUMNS=200 perfd report p");

	expect_text(text, "finish_task_switch.isra.0 is the kernel's work with interrupts off");
}

Test(paging, the_note_on_interrupts_sums_its_functions_and_needs_three_percent)
{
	json_decref(report_with((KernelSamples[]){ { "finish_task_switch", FROM_MUNMAP, 20 },
						   { "_raw_spin_unlock_irq", FROM_MUNMAP, 15 },
						   { 0 } }));
	g_autofree char *both = shell_output("COLUMNS=200 perfd report p");

	example_alter("p", "DELETE FROM samples WHERE count = 15");
	g_autofree char *one = shell_output("COLUMNS=200 perfd report p");

	expect_text(both, "The time in finish_task_switch, _raw_spin_unlock_irq is the kernel's");
	expect_text(one, "finish_task_switch");
	cr_expect_null(strstr(one, "interrupts off"));
}

Test(paging, a_pmu_needs_no_note_on_interrupts)
{
	json_decref(
		report_with((KernelSamples[]){ { "finish_task_switch", FROM_MUNMAP, 50 }, { 0 } }));
	example_alter("p", "UPDATE session SET event = 1; UPDATE samples SET event = 1");
	g_autofree char *text = shell_output("COLUMNS=200 perfd report p");

	expect_text(text, "finish_task_switch");
	cr_expect_null(strstr(text, "interrupts off"));
}
