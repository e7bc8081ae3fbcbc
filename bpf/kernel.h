/* bpf/kernel.h
 *
 * The few members of the kernel's structs that the program reads. libbpf finds their real offsets
 * in the running kernel's BTF.
 */
#pragma once

#include <linux/types.h>

#define PF_EXITING 0x00000004
#define PF_KTHREAD 0x00200000
#define BINPRM_FLAGS_ENFORCE_NONDUMP 1
#define MAX_PID_NS_LEVEL 32

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

typedef struct {
	int counter;
} atomic_t;

struct signal_struct {
	atomic_t live;
};

struct sched_info {
	unsigned long long run_delay;
};

struct mm_struct {
	unsigned long start_stack;
};

struct thread_struct {
	unsigned long fsbase;
};

struct task_struct {
	unsigned long nvcsw;
	unsigned long nivcsw;
	struct sched_info sched_info;
	unsigned int flags;
	unsigned int in_execve : 1;
	int pid;
	int tgid;
	char comm[16];
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct signal_struct *signal;
	struct mm_struct *mm;
	struct thread_struct thread;
};

struct linux_binprm {
	unsigned int secureexec : 1;
	unsigned int interp_flags;
};

#pragma clang attribute pop
