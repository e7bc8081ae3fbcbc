/* bpf/sampler.bpf.c
 *
 * Runs at each sample on each CPU, keeps the samples of followed processes, and follows their
 * children. Which session a process belongs to is the daemon's business.
 */
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/kernel.h"
#include "bpf/records.h"
#include "bpf/stack.bpf.h"

/* The kernel lends its tracing helpers only to programs that say this. */
char program_license[] SEC("license") = "Dual BSD/GPL";

/* Set before loading: the daemon's pid namespace, or 0 for the first. */
const volatile __u32 pid_namespace_inode;
const volatile __u64 ring_bytes;

/* The mean time between two ticks, and since when it has been that. */
__u64 timer_period_ns;
__u64 timer_set_ns;

/* Of the last sample that needed a table. */
__u64 unknown_code_ns;

Lookout lookouts[MAX_LOOKOUTS];
__u32 lookout_count;

#define WAKEUP_BYTES (1 << 20)

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 32768);
	__type(key, __u32);
	__type(value, Followed);
} followed SEC(".maps");

typedef struct {
	__u64 time_ns;
	__u64 earlier_ns; /* Of the tick before it. */
	__u64 thread;
} Tick;

/* What an event knows of its sample. */
typedef struct {
	__u8 source;
	bool is_echo;
	__u64 weight;
	__u64 time_ns; /* 0 if the clock has not been read. */
	__u64 missed_ns;
} Cause;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, Tick);
} last_tick SEC(".maps");

/* The task's id as the daemon's namespace numbers it; 0 if it has none there. */
static __u32 visible_tid(struct task_struct *task)
{
	if (!pid_namespace_inode)
		return task->pid;

	struct pid *pid = task->thread_pid;
	__u32 deepest = BPF_CORE_READ(pid, level);
	char *numbers = (char *)pid + bpf_core_field_offset(pid->numbers);

	for (__u32 level = 1; level <= deepest && level <= MAX_PID_NS_LEVEL; level++) {
		struct upid *number =
			(struct upid *)(numbers + (__u64)level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == pid_namespace_inode)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

static __u32 visible_pid(struct task_struct *task)
{
	return pid_namespace_inode ? visible_tid(task->group_leader) : (__u32)task->tgid;
}

/* The daemon should open a new library before anyone can delete it. */
static __always_inline bool is_news(const SampleRecord *sample)
{
	if (sample->stack_end != STACK_NEEDS_TABLE)
		return false;

	__u64 before_ns = unknown_code_ns;
	unknown_code_ns = sample->header.time_ns;
	return sample->header.time_ns >= before_ns + ALERT_NS;
}

__noinline int is_awaited(__u32 tid, __u64 process_addr)
{
	for (__u32 i = 0; i < lookout_count && i < MAX_LOOKOUTS; i++) {
		Lookout *lookout = &lookouts[i];

		if (lookout->tid == tid &&
		    process_addr - lookout->process_addr < lookout->size_bytes &&
		    --lookout->samples == 0)
			return true;
	}
	return false;
}

/* Waking the daemon costs the job an interrupt, so it is left to its timer until the ring fills.
 * A long copy of a stack costs more than that, and the daemon may have the tables that spare it.
 * Samples leave the last quarter to forks and exits, whose loss would cost whole processes. */
static __always_inline bool submit_sample(SampleRecord *sample, __u64 size_bytes, __u64 used_bytes)
{
	bool wakes = is_news(sample) || sample->has_long_stack ||
		     (lookout_count > 0 && !sample->is_echo &&
		      is_awaited(sample->tid, sample->process_addr)) ||
		     used_bytes % WAKEUP_BYTES + size_bytes + BPF_RINGBUF_HDR_SZ >= WAKEUP_BYTES;

	sample->header.size_bytes = size_bytes;
	return used_bytes < ring_bytes / 4 * 3 &&
	       bpf_ringbuf_output(&ring, sample, size_bytes,
				  wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) == 0;
}

/* In the kernel, the thread's own registers are those that it saved on the way in. */
static __always_inline void take_user_state(SampleRecord *sample, struct task_struct *task,
					    struct bpf_perf_event_data *context)
{
	if (!sample->in_kernel) {
		sample->process_addr = PT_REGS_IP(&context->regs);
		sample->has_registers = copy_registers(sample->registers, &context->regs);
		/* The two branches must not be merged into one load through either pointer. */
		asm volatile("" ::: "memory");
	} else if (!(task->flags & PF_KTHREAD)) {
		const bpf_user_pt_regs_t *saved =
			(const bpf_user_pt_regs_t *)bpf_task_pt_regs(task);

		sample->process_addr = PT_REGS_IP(saved);
		sample->has_registers = copy_registers(sample->registers, saved);
	}
	sample->has_registers &= sample->source != SOURCE_INSTRUCTIONS;
}

/* It has its NUL, so no helper need be called. */
static __always_inline void copy_name(SampleRecord *sample, const struct task_struct *task)
{
	const __u64 *from = (const __u64 *)task->comm;

	((__u64 *)sample->thread_name)[0] = from[0];
	((__u64 *)sample->thread_name)[1] = from[1];
}

/* With these, the time between two samples can be told from the time that the thread ran. */
static __always_inline void take_waits(SampleRecord *sample, struct task_struct *task)
{
	sample->has_waits = true;
	sample->sleeps = task->nvcsw;
	if (bpf_core_field_exists(task->sched_info.run_delay))
		sample->waited_ns = task->sched_info.run_delay;
	else
		sample->sleeps += task->nivcsw;
}

static __always_inline void take_sample(struct bpf_perf_event_data *context,
					struct task_struct *task, Cause cause)
{
	__u32 pid = visible_pid(task);
	Followed *process = bpf_map_lookup_elem(&followed, &pid);
	Draft *draft = process ? own_draft() : NULL;

	if (!process || !draft)
		return;

	SampleRecord *sample = &draft->sample;
	__u64 address = PT_REGS_IP(&context->regs);
	bool in_kernel = (__s64)address < 0;
	*sample = (SampleRecord){
		.header = { .kind = RECORD_SAMPLE,
			    .pid = pid,
			    .time_ns = cause.time_ns ?: bpf_ktime_get_ns() },
		.tid = visible_tid(task),
		.cpu = bpf_get_smp_processor_id(),
		.source = cause.source,
		.in_kernel = in_kernel,
		.is_echo = cause.is_echo,
		.lost = process->lost && !cause.is_echo
				? __sync_lock_test_and_set(&process->lost, 0)
				: 0,
		.missed_us = cause.missed_ns / 1000,
		.weight = cause.weight,
		.kernel_addr = in_kernel ? address : 0,
	};
	copy_name(sample, task);
	take_user_state(sample, task, context);
	take_waits(sample, task);

	__u64 used_bytes = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
	__u64 extra_bytes = sample->has_registers
				    ? take_stack(draft, task, process, used_bytes < ring_bytes / 2)
				    : 0;
	if (!submit_sample(sample, sizeof(*sample) + AT_MOST(extra_bytes, MAX_SAMPLE_EXTRA_BYTES),
			   used_bytes))
		__sync_fetch_and_add(&process->lost, sample->lost + !cause.is_echo);
}

/* The daemon restarts a timer whenever it varies the period, so a tick stands for a measured time,
 * not for a period. Two timers take turns, and that is half the time since the last but one. */
SEC("perf_event")
int on_cpu_clock(struct bpf_perf_event_data *context)
{
	__u32 only = 0;
	Tick *last = bpf_map_lookup_elem(&last_tick, &only);
	struct task_struct *task = bpf_get_current_task_btf();

	if (!last)
		return 0;

	Tick now = { bpf_ktime_get_ns(), last->time_ns, task->pid };
	__u64 gap_ns = (now.time_ns - last->earlier_ns) / 2;
	/* A restart can put two periods between ticks, and each may be a long one. */
	__u64 longest_tick_ns = timer_period_ns * 5 / 2;
	__u64 weight = gap_ns <= longest_tick_ns ? gap_ns : longest_tick_ns / 2;
	__u64 missed_ns =
		now.thread == last->thread && last->earlier_ns > timer_set_ns ? gap_ns - weight : 0;

	*last = now;
	take_sample(context, task,
		    (Cause){ SOURCE_CPU_CLOCK, false, weight, now.time_ns, missed_ns });
	return 0;
}

SEC("perf_event")
int on_echo(struct bpf_perf_event_data *context)
{
	take_sample(context, bpf_get_current_task_btf(),
		    (Cause){ SOURCE_CPU_CLOCK, true, .weight = timer_period_ns });
	return 0;
}

SEC("perf_event")
int on_cycles(struct bpf_perf_event_data *context)
{
	take_sample(context, bpf_get_current_task_btf(),
		    (Cause){ SOURCE_CYCLES, .weight = context->sample_period });
	return 0;
}

SEC("perf_event")
int on_instructions(struct bpf_perf_event_data *context)
{
	take_sample(context, bpf_get_current_task_btf(),
		    (Cause){ SOURCE_INSTRUCTIONS, .weight = context->sample_period });
	return 0;
}

static bool submit_life(LifeRecord *life, __u64 flags)
{
	life->header.size_bytes = sizeof(*life);
	life->header.time_ns = bpf_ktime_get_ns();
	return bpf_ringbuf_output(&ring, life, sizeof(*life), flags) == 0;
}

SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *args)
{
	struct task_struct *child = (struct task_struct *)args[1];

	if (child->pid != child->tgid)
		return 0;

	__u32 parent_pid = visible_pid((struct task_struct *)args[0]);
	__u32 pid = visible_pid(child);
	LifeRecord fork = { .header = { RECORD_FORK, .pid = pid }, .parent_pid = parent_pid };
	const Followed *parent = bpf_map_lookup_elem(&followed, &parent_pid);
	Followed fresh = { .wants_stacks = parent && parent->wants_stacks,
			   .program_since_ns = bpf_ktime_get_ns() };

	/* A stranger may get the id of a followed process that has ended. The daemon must hear of
	 * that too. */
	if (pid && parent)
		bpf_map_update_elem(&followed, &pid, &fresh, BPF_ANY);
	else if (bpf_map_delete_elem(&followed, &pid) != 0)
		return 0;
	submit_life(&fork, BPF_RB_NO_WAKEUP);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *args)
{
	struct linux_binprm *program = (struct linux_binprm *)args[2];
	__u32 pid = visible_pid((struct task_struct *)args[0]);
	Followed *process = bpf_map_lookup_elem(&followed, &pid);

	if (!process)
		return 0;
	process->program_since_ns = bpf_ktime_get_ns();

	LifeRecord exec = {
		.header = { RECORD_EXEC, .pid = pid },
		.privileged = BPF_CORE_READ_BITFIELD_PROBED(program, secureexec) ||
			      (program->interp_flags & BINPRM_FLAGS_ENFORCE_NONDUMP),
	};

	/* The daemon should open the new program before anyone can delete it. If it cannot be told
	 * of a privileged one, it must get no sample of it. */
	if (!submit_life(&exec, BPF_RB_FORCE_WAKEUP) && exec.privileged)
		bpf_map_delete_elem(&followed, &pid);
	return 0;
}

/* The process stays followed while the kernel tears it down; the daemon removes it later. */
SEC("tp_btf/sched_process_exit")
int on_exit(__u64 *args)
{
	struct task_struct *task = (struct task_struct *)args[0];
	__u32 pid = visible_pid(task);
	Followed *process = bpf_map_lookup_elem(&followed, &pid);
	LifeRecord exit = { .header = { RECORD_EXIT, .pid = pid } };

	if (process && task->signal->live.counter == 0) {
		process->exited = true;
		submit_life(&exit, BPF_RB_NO_WAKEUP);
	}
	return 0;
}
