#include "cli/view/job/paging.h"

static guint64 weight_of(const KernelTime *time)
{
	return kernel_time_sum(time).weight;
}

/* Files and sockets have pages too, and a process that ends gives up all of its own. */
static bool releases_memory(const LibraryCall *call)
{
	const Tally *work = call->asked.work;

	return call->category != CATEGORY_IO && kernel_time_is_paging(&call->asked) &&
	       work[KERNEL_WORK_UNMAPS].weight > work[KERNEL_WORK_MAPS].weight / 2 &&
	       !strstr(call->callee, "exit") && !strstr(call->callee, "exec");
}

Paging paging_of(const View *view, const LoopView *loop)
{
	const GPtrArray *calls = view->stacks.library_calls;
	Paging paging = { 0 };

	for (guint i = 0; calls && i < calls->len; i++) {
		const LibraryCall *call = g_ptr_array_index(calls, i);

		if (!call->callee || (loop && call->loop != loop))
			continue;
		if (kernel_time_is_paging(&call->unasked)) {
			kernel_time_add(&paging.faults, &call->unasked);
			if (!paging.faulting ||
			    weight_of(&call->unasked) > weight_of(&paging.faulting->unasked))
				paging.faulting = call;
		}
		if (releases_memory(call)) {
			kernel_time_add(&paging.releases, &call->asked);
			if (!paging.releasing ||
			    weight_of(&call->asked) > weight_of(&paging.releasing->asked))
				paging.releasing = call;
		}
	}
	return paging;
}
