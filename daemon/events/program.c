#include "daemon/events/program.h"

#include <linux/perf_event.h>
#include <malloc.h>
#include <sampler.skel.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/machine.h"

#define FIRST_PID_NAMESPACE_INODE 0xeffffffc
#define RING_BYTES_PER_CPU (1 << 20)
#define MAX_RING_BYTES (64 << 20)

struct Program {
	struct sampler_bpf *bpf;
	struct ring_buffer *ring;
	Fd wakeup;
	guint64 last_space_id;
	Timeline *timeline; /* While draining. */
};

static int on_record(void *context, void *record, G_GNUC_UNUSED size_t size_bytes)
{
	Program *program = context;

	timeline_add_copy(program->timeline, record);
	return 0;
}

static guint ring_bytes(void)
{
	guint cpus = MAX(libbpf_num_possible_cpus(), 4);

	return MIN((gsize)RING_BYTES_PER_CPU << g_bit_storage(cpus - 1), MAX_RING_BYTES);
}

static bool explain_load_failure(GError **error)
{
	int cause = errno;
	const char *remedy = cause == EPERM || cause == EACCES ? "it needs root"
							       : "it needs Linux 5.15 or later";

	if (access(BTF_PATH, R_OK) != 0)
		return error_set(error, "cannot load the BPF program: this kernel has no BTF at "
					"" BTF_PATH "; use one built with CONFIG_DEBUG_INFO_BTF");
	return error_set(error, "cannot load the BPF program: bpf: %s; %s", g_strerror(cause),
			 remedy);
}

static bool load(Program *program, GError **error)
{
	struct stat pids;

	if (stat("/proc/self/ns/pid", &pids) != 0)
		return error_set_errno(error, "cannot read /proc/self/ns/pid");
	if (!g_getenv("PERFD_DEBUG_BPF"))
		libbpf_set_print(NULL);
	program->bpf = sampler_bpf__open();
	if (!program->bpf)
		return explain_load_failure(error);
	if (pids.st_ino != FIRST_PID_NAMESPACE_INODE)
		program->bpf->rodata->pid_namespace_inode = pids.st_ino;
	program->bpf->rodata->ring_bytes = ring_bytes();
	bpf_map__set_max_entries(program->bpf->maps.ring, ring_bytes());
	bpf_map__set_max_entries(program->bpf->maps.drafts, libbpf_num_possible_cpus());
	program->bpf->rodata->may_read_user_memory = !machine_faults().freezes_on_stacks;
	if (sampler_bpf__load(program->bpf) != 0)
		return explain_load_failure(error);
	/* libbpf has just freed its copy of the kernel's BTF, many times our own size. */
	malloc_trim(0);
	return true;
}

static bool open_ring(Program *program, GError **error)
{
	int map = bpf_map__fd(program->bpf->maps.ring);
	/* By edge: the ring is readable whenever it holds anything, which is nearly always. */
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };

	program->ring = ring_buffer__new(map, on_record, program, NULL);
	program->wakeup = epoll_create1(EPOLL_CLOEXEC);
	return (program->ring && epoll_ctl(program->wakeup, EPOLL_CTL_ADD, map, &wanted) == 0) ||
	       error_set_errno(error, "cannot map the BPF program's ring");
}

Program *program_create(GError **error)
{
	Program *program = g_new0(Program, 1);

	program->wakeup = -1;
	if (load(program, error) && program->bpf && open_ring(program, error))
		return program;
	program_destroy(program);
	return NULL;
}

void program_destroy(Program *program)
{
	fd_clear(&program->wakeup);
	ring_buffer__free(program->ring);
	sampler_bpf__destroy(program->bpf);
	g_free(program);
}

static bool attach(const struct bpf_program *entry, Fd event, GError **error)
{
	return (ioctl(event, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(entry)) == 0 &&
		ioctl(event, PERF_EVENT_IOC_ENABLE, 0) == 0) ||
	       error_set_errno(error, "cannot attach the BPF program");
}

bool program_attach(Program *program, guint source, Fd event, GError **error)
{
	const struct bpf_program *entries[SOURCE_COUNT] = {
		[SOURCE_CPU_CLOCK] = program->bpf->progs.on_cpu_clock,
		[SOURCE_CYCLES] = program->bpf->progs.on_cycles,
		[SOURCE_INSTRUCTIONS] = program->bpf->progs.on_instructions,
	};

	return attach(entries[source], event, error);
}

bool program_attach_echo(Program *program, Fd timer, GError **error)
{
	return attach(program->bpf->progs.on_echo, timer, error);
}

void program_set_timer_period(Program *program, guint64 period_ns)
{
	program->bpf->bss->timer_period_ns = period_ns;
	program->bpf->bss->timer_set_ns = clock_now_ns();
}

bool program_start_tracing(Program *program, GError **error)
{
	if (sampler_bpf__attach(program->bpf) == 0)
		return true;
	error_set_errno(error, "cannot follow new processes");
	program_stop_tracing(program);
	return false;
}

void program_stop_tracing(Program *program)
{
	struct bpf_map *followed = program->bpf->maps.followed;
	guint32 pid;

	sampler_bpf__detach(program->bpf);
	while (bpf_map__get_next_key(followed, NULL, &pid, sizeof(pid)) == 0)
		program_unfollow(program, pid, false);
}

static Followed find_followed(Program *program, guint32 pid)
{
	Followed process = { 0 };

	bpf_map__lookup_elem(program->bpf->maps.followed, &pid, sizeof(pid), &process,
			     sizeof(process), 0);
	return process;
}

static bool put_followed(Program *program, guint32 pid, Followed process, guint64 flags)
{
	return bpf_map__update_elem(program->bpf->maps.followed, &pid, sizeof(pid), &process,
				    sizeof(process), flags) == 0;
}

static void set_stacks(Program *program, guint pid, bool wanted)
{
	Followed process = find_followed(program, pid);

	if (process.wants_stacks != wanted) {
		process.wants_stacks = wanted;
		put_followed(program, pid, process, BPF_EXIST);
	}
}

bool program_follow(Program *program, guint pid, bool with_stacks, GError **error)
{
	if (!put_followed(program, pid, (Followed){ 0 }, BPF_NOEXIST) && errno != EEXIST)
		return error_set_errno(error, "cannot follow process %u", pid);
	if (with_stacks)
		set_stacks(program, pid, true);
	return true;
}

void program_stop_stacks(Program *program, guint pid)
{
	set_stacks(program, pid, false);
}

void program_unfollow(Program *program, guint pid, bool if_exited)
{
	if (!if_exited || find_followed(program, pid).exited)
		bpf_map__delete_elem(program->bpf->maps.followed, &pid, sizeof(pid), 0);
}

guint program_lost_samples(Program *program, guint pid)
{
	return find_followed(program, pid).lost;
}

void program_set_code_space(Program *program, guint pid, CodeSpace *space)
{
	struct bpf_map *spaces = program->bpf->maps.code_spaces;

	if (space) {
		space->id = ++program->last_space_id;
		bpf_map__update_elem(spaces, &pid, sizeof(pid), space, sizeof(*space), BPF_ANY);
	} else {
		bpf_map__delete_elem(spaces, &pid, sizeof(pid), 0);
	}
}

bool program_set_unwind_table(Program *program, guint slot, Fd map)
{
	struct bpf_map *tables = program->bpf->maps.unwind_tables;

	return (map >= 0 ? bpf_map__update_elem(tables, &slot, sizeof(slot), &map, sizeof(map),
						BPF_ANY)
			 : bpf_map__delete_elem(tables, &slot, sizeof(slot), 0)) == 0;
}

void program_post_lookouts(Program *program, const Lookout *lookouts, guint count)
{
	for (guint i = 0; i < count; i++)
		program->bpf->bss->lookouts[i] = lookouts[i];
	program->bpf->bss->lookout_count = count;
}

Fd program_wakeup_fd(const Program *program)
{
	return program->wakeup;
}

void program_drain(Program *program, Timeline *timeline)
{
	struct epoll_event edge;

	epoll_wait(program->wakeup, &edge, 1, 0);
	program->timeline = timeline;
	ring_buffer__consume(program->ring);
}
