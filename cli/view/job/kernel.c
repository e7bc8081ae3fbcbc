#include "cli/view/job/kernel.h"

#include <string.h>

/* Of the time in page faults, about two thirds is in functions with a telling name. */
#define LEAST_PAGING_PART (1.0 / 3)

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The first rule with a word anywhere in the name decides. */
static const struct {
	KernelWork work;
	const char *const *words;
} rules[] = {
	{ KERNEL_WORK_UNMAPS, WORDS("zap_", "unmap", "uncharge", "remove_rmap", "free_unref",
				    "free_frozen", "free_pages", "free_pcp", "free_one_page",
				    "release_pages", "folios_put", "tlb_", "_tlb", "madvise") },
	{ KERNEL_WORK_MAPS_SHARED,
	  WORDS("filemap", "next_uptodate", "file_rmap", "read_fault", "wp_page", "copy_page",
		"copy_mc", "set_pte_range", "swap", "xas_") },
	{ KERNEL_WORK_MAPS, WORDS("fault", "page", "folio", "pte", "pmd", "vma", "memcg",
				  "mem_cgroup", "lru", "rmqueue", "post_alloc") },
};

KernelWork kernel_work_of(const char *name)
{
	for (guint i = 0; i < G_N_ELEMENTS(rules); i++)
		for (const char *const *word = rules[i].words; *word; word++)
			if (strstr(name, *word))
				return rules[i].work;
	return KERNEL_WORK_OTHER;
}

void kernel_time_add(KernelTime *sum, const KernelTime *part)
{
	for (KernelWork work = 0; work < KERNEL_WORK_COUNT; work++)
		tally_add(&sum->work[work], part->work[work]);
}

Tally kernel_time_sum(const KernelTime *time)
{
	Tally sum = { 0 };

	for (KernelWork work = 0; work < KERNEL_WORK_COUNT; work++)
		tally_add(&sum, time->work[work]);
	return sum;
}

bool kernel_time_is_paging(const KernelTime *time)
{
	guint64 all = kernel_time_sum(time).weight;

	return (double)(all - time->work[KERNEL_WORK_OTHER].weight) >
	       LEAST_PAGING_PART * (double)all;
}

bool kernel_enables_interrupts(const FunctionView *function)
{
	return function->module->row->kind == MODULE_KERNEL &&
	       (g_str_has_prefix(function->name, "finish_task_switch") ||
		strstr(function->name, "_unlock_irq"));
}
