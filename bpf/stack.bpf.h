/* bpf/stack.bpf.h
 *
 * The part of the BPF program that reads a thread's registers and walks its stack. The functions
 * that are not static are verified once each, however deep the stack.
 */
#pragma once

#include "bpf/kernel.h"
#include "bpf/records.h"

#define WINDOW_BYTES 1024
#define PAGE_BYTES 4096
#define RULE_CACHE_ENTRIES 1024
/* A return address and six saved registers. */
#define PLAIN_WORDS 7
#define PLAIN_FRAMES_AT_ONCE 32
#define LARGEST_STACK_BYTES (1 << 30)
#define USER_CODE_SEGMENT 0x33

/* Set before loading: some kernels can freeze if user memory is read in an interrupt. */
const volatile bool may_read_user_memory;

/* The part of the stack that has been copied last. */
typedef struct {
	__u64 process_addr;
	__u32 size_bytes;
	__u32 offset; /* Within `bytes` below. */
} Window;

typedef struct {
	__u64 process_addr;
	__u64 space_id;
	UnwindRow row;
	bool is_plain;
	bool is_from_rbp;
} CachedRule;

/* A CPU's sample while it is put together. No two samples run at once on one CPU. */
typedef struct {
	Window window;
	UnwindState state;
	UnwindRow row;
	__u64 space_id;
	__u32 searched;	  /* How far a search has come. */
	__u32 used_bytes; /* Of `bytes`, while pieces are appended. */
	SampleRecord sample;
	/* The sample's, then the window, then a word that the verifier takes a walk to reach. */
	__u8 bytes[MAX_SAMPLE_EXTRA_BYTES + WINDOW_BYTES + sizeof(__u64)];
	CachedRule rules[RULE_CACHE_ENTRIES];
} Draft;

/* One for each CPU; a per-CPU map could not hold a value this large. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, Draft);
} drafts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_CODE_SPACES);
	__type(key, __u32);
	__type(value, CodeSpace);
} code_spaces SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, MAX_UNWIND_TABLES);
	__type(key, __u32);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_ARRAY);
			__uint(map_flags, BPF_F_INNER_MAP | BPF_F_MMAPABLE);
			__uint(max_entries, 1);
			__uint(key_size, sizeof(__u32));
			__uint(value_size, sizeof(UnwindRow));
		});
} unwind_tables SEC(".maps");

static __always_inline Draft *own_draft(void)
{
	__u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&drafts, &cpu);
}

/* Keeps the compiler from checking one copy of a value and using another. */
#define AT_MOST(value, limit)                                                                      \
	({                                                                                         \
		__u64 bounded = (value);                                                           \
		asm volatile("if %0 <= %1 goto +1\n%0 = %1" : "+r"(bounded) : "i"(limit));         \
		bounded;                                                                           \
	})

/* A read fails whole if any of it is unmapped, and is slow to fail, so none leaves its page. */
__noinline int move_window(__u64 process_addr)
{
	Draft *draft = own_draft();
	__u64 size_bytes = AT_MOST(PAGE_BYTES - process_addr % PAGE_BYTES, WINDOW_BYTES);

	if (!draft || size_bytes < sizeof(__u64))
		return false;
	draft->window = (Window){ process_addr, size_bytes, MAX_SAMPLE_EXTRA_BYTES };
	if (bpf_probe_read_user(draft->bytes + MAX_SAMPLE_EXTRA_BYTES, size_bytes,
				(void *)process_addr) != 0)
		draft->window.size_bytes = 0;
	return draft->window.size_bytes != 0;
}

typedef Draft UnwindMemory;
#define UNWIND_TRACKED 2

static __always_inline bool unwind_read(Draft *draft, __u64 process_addr, __u64 *word)
{
	const Window *window = &draft->window;
	__u64 into = process_addr - window->process_addr;

	if (into >= window->size_bytes || into + sizeof(*word) > window->size_bytes) {
		/* Saved registers lie just below the return address, which is read first. */
		__u64 below = AT_MOST(process_addr % PAGE_BYTES, 64);

		if (!move_window(process_addr - below))
			return false;
		into = below;
	}
	*word = *(__u64 *)(draft->bytes +
			   AT_MOST(window->offset + into, sizeof(draft->bytes) - sizeof(*word)));
	return true;
}

#include "bpf/unwind_step.h"

/* The last row of a table that is not past the offset. */
__noinline int find_row(__u32 table, __u64 file_offset)
{
	void *rows = bpf_map_lookup_elem(&unwind_tables, &table);
	Draft *draft = own_draft();

	if (!rows || !draft)
		return 0;

	/* Kept where the verifier does not follow its value, or it would walk every search. */
	volatile __u32 *passed = &draft->searched;
	*passed = 0;
	for (__u32 step = UNWIND_MAX_ROWS / 2; step > 0; step /= 2) {
		__u32 index = *passed + step - 1;
		const UnwindRow *row = bpf_map_lookup_elem(rows, &index);

		if (row && row->file_offset <= file_offset) {
			draft->row = *row;
			*passed = index + 1;
		}
	}
	return 0;
}

/* Leaves in the draft the rule for the current address. */
__noinline int find_rule(void)
{
	Draft *draft = own_draft();

	if (!draft)
		return 0;

	const CodeSpace *space = bpf_map_lookup_elem(&code_spaces, &draft->sample.header.pid);
	volatile __u32 *last = &draft->searched;
	__u64 process_addr = draft->state.address;

	draft->row = (UnwindRow){ .kind = UNWIND_UNREAD };
	if (!space || space->id != draft->space_id)
		return 0;
	*last = 0;
	for (__u32 step = MAX_CODE_RANGES / 2; step > 0; step /= 2)
		if (space->ranges[(*last + step) % MAX_CODE_RANGES].process_addr <= process_addr)
			*last += step;

	const CodeRange *range = &space->ranges[*last % MAX_CODE_RANGES];
	__u64 into = process_addr - range->process_addr;
	if (into >= range->size_bytes)
		return 0;
	if (range->table == TABLE_OF_FRAME_POINTERS)
		draft->row = (UnwindRow){ .kind = UNWIND_FRAME_POINTER, .guessed = 1 };
	else
		find_row(range->table, range->file_offset + into);
	return 0;
}

static __always_inline CachedRule *find_cached_rule(Draft *draft, __u64 process_addr)
{
	return &draft->rules[(process_addr + draft->space_id) * 0x9e3779b97f4a7c15ULL >> 54];
}

static __always_inline void add_caller(Draft *draft, __u64 index, __u64 process_addr)
{
	__u64 at = AT_MOST(draft->sample.top_bytes + sizeof(__u64) * index,
			   MAX_SAMPLE_EXTRA_BYTES - sizeof(__u64));

	*(__u64 *)(draft->bytes + at) = process_addr;
}

/* Whether the frame address is rsp or rbp plus a number, and rbp and rbx are unchanged or pushed.
 */
static __always_inline bool is_plain(const UnwindRow *row)
{
	return row->kind == UNWIND_REGISTER && !row->guessed && !row->saved_below_rbp &&
	       (row->base == REGISTER_RSP || row->base == REGISTER_RBP) && row->saved[0] != 1 &&
	       row->saved[1] != 1 && row->saved[0] <= PLAIN_WORDS + 1 &&
	       row->saved[1] <= PLAIN_WORDS + 1;
}

/* A short cut through the frames that have a plain rule in the cache and lie in the window, which
 * are nearly all. A call for each would cost more than the step, where the kernel guards returns.
 */
__noinline int walk_plain_frames(void)
{
	const __u32 needed =
		UNWIND_BIT(REGISTER_RSP) | UNWIND_BIT(REGISTER_RBP) | UNWIND_BIT(REGISTER_RBX);
	Draft *draft = own_draft();

	if (!draft || (draft->state.known & needed) != needed)
		return 0;

	UnwindState *state = &draft->state;
	__u64 address = state->address;
	__u64 stack = state->registers[REGISTER_RSP];

	for (__u32 step = 0; step < PLAIN_FRAMES_AT_ONCE; step++) {
		const CachedRule *cached = find_cached_rule(draft, address);
		const UnwindRow *row = &cached->row;

		if (cached->process_addr != address || cached->space_id != draft->space_id ||
		    !cached->is_plain || draft->sample.frame_count >= MAX_STACK_FRAMES - 1)
			break;

		__u64 frame = (cached->is_from_rbp ? state->registers[REGISTER_RBP] : stack) +
			      row->offset;
		__u64 into = frame - draft->window.process_addr;
		if (frame <= stack || into < PLAIN_WORDS * sizeof(__u64) ||
		    into > draft->window.size_bytes)
			break;

		const __u64 *words =
			(const __u64 *)(draft->bytes +
					AT_MOST(draft->window.offset + into -
							PLAIN_WORDS * sizeof(__u64),
						sizeof(draft->bytes) -
							(PLAIN_WORDS + 1) * sizeof(__u64)));
		__u64 returns_to = words[PLAIN_WORDS - 1];
		if (returns_to == 0)
			break;
		if (row->saved[0] != SAVED_UNCHANGED)
			state->registers[REGISTER_RBP] =
				words[AT_MOST(PLAIN_WORDS + 1 - row->saved[0], PLAIN_WORDS)];
		if (row->saved[1] != SAVED_UNCHANGED)
			state->registers[REGISTER_RBX] =
				words[AT_MOST(PLAIN_WORDS + 1 - row->saved[1], PLAIN_WORDS)];
		state->registers[REGISTER_RSP] = stack = frame;
		state->address = address = returns_to - 1;
		state->known = needed;
		add_caller(draft, draft->sample.frame_count++, address);
	}
	return 0;
}

__noinline int walk_one_frame(void)
{
	Draft *draft = own_draft();

	if (!draft)
		return STACK_BROKEN;

	SampleRecord *sample = &draft->sample;
	__u64 process_addr = draft->state.address;
	CachedRule *cached = find_cached_rule(draft, process_addr);

	if (cached->process_addr != process_addr || cached->space_id != draft->space_id) {
		find_rule();
		if (draft->row.kind == UNWIND_UNREAD)
			return STACK_NEEDS_TABLE;
		*cached = (CachedRule){ process_addr, draft->space_id, draft->row,
					is_plain(&draft->row), draft->row.base == REGISTER_RBP };
	}
	if (cached->row.guessed && sample->sure_frames > sample->frame_count)
		sample->sure_frames = sample->frame_count;

	int end = unwind_step(&draft->state, &cached->row, draft);
	if (end != STACK_GOES_ON)
		return end;
	add_caller(draft, sample->frame_count, draft->state.address);
	if (++sample->frame_count >= MAX_STACK_FRAMES)
		return STACK_CUT;
	walk_plain_frames();
	return STACK_GOES_ON;
}

#ifdef __TARGET_ARCH_x86
static __always_inline bool copy_registers(__u64 *to, const bpf_user_pt_regs_t *from)
{
	const __u64 values[REGISTER_COUNT] = {
		from->rax, from->rdx, from->rcx, from->rbx, from->rsi, from->rdi,
		from->rbp, from->rsp, from->r8,	 from->r9,  from->r10, from->r11,
		from->r12, from->r13, from->r14, from->r15,
	};

	__builtin_memcpy(to, values, sizeof(values));
	return (from->cs & 0xffff) == USER_CODE_SEGMENT;
}

static __always_inline __u64 read_thread_pointer(const struct task_struct *task)
{
	return task->thread.fsbase;
}
#else
static __always_inline bool copy_registers(__attribute__((unused)) __u64 *to,
					   __attribute__((unused)) const bpf_user_pt_regs_t *from)
{
	return false;
}

static __always_inline __u64 read_thread_pointer(__attribute__((unused))
						 const struct task_struct *task)
{
	return 0;
}
#endif

/* Appends a piece that reaches to the end of its page at most. */
__noinline int append_piece(__u64 process_addr, __u64 end)
{
	Draft *draft = own_draft();
	__u64 size_bytes = PAGE_BYTES - process_addr % PAGE_BYTES;

	if (!draft)
		return false;
	if (size_bytes > end - process_addr)
		size_bytes = end - process_addr;

	StackPiece *piece =
		(StackPiece *)(draft->bytes +
			       AT_MOST(draft->used_bytes,
				       MAX_SAMPLE_EXTRA_BYTES - sizeof(*piece) - PAGE_BYTES));
	if (bpf_probe_read_user(piece + 1, AT_MOST(size_bytes, PAGE_BYTES), (void *)process_addr))
		return false;
	*piece = (StackPiece){ process_addr, size_bytes };
	draft->used_bytes += sizeof(*piece) + size_bytes;
	return true;
}

/* A page that was never touched, within a large frame or under the red zone, cannot be read. One
 * that lies past `sure_end` is taken to be the end of the stack. */
__noinline int append_pieces(__u64 from, __u64 end, __u64 sure_end)
{
	for (__u32 page = 0; page <= STACK_END_BYTES / PAGE_BYTES && from < end; page++) {
		if (!append_piece(from, end) && from >= sure_end)
			break;
		from = (from | (PAGE_BYTES - 1)) + 1;
	}
	return 0;
}

/* An address just past the thread's first frame; 0 on a stack that the program made for itself.
 * glibc and musl put the control block of each thread but the first there. */
static __always_inline __u64 find_stack_base(struct task_struct *task, __u64 stack_pointer)
{
	__u64 base = read_thread_pointer(task);

	if (base - stack_pointer > LARGEST_STACK_BYTES)
		base = BPF_CORE_READ(task, mm, start_stack);
	return base - stack_pointer <= LARGEST_STACK_BYTES ? base & ~7ULL : 0;
}

/* Appends the state and a copy of the stack from there on, for the worker to go on with. */
static __always_inline __u64 append_rest(Draft *draft, struct task_struct *task, __u64 used,
					 bool ring_has_room)
{
	__u64 stack_pointer = draft->state.registers[REGISTER_RSP] & ~7ULL;
	__u64 base = find_stack_base(task, stack_pointer);
	__u64 from = stack_pointer - RED_ZONE_BYTES;
	__u64 end = from + (ring_has_room ? STACK_END_BYTES : PAGE_BYTES);

	used = AT_MOST(used, STACK_TOP_BYTES + sizeof(__u64) * MAX_STACK_FRAMES);
	*(UnwindState *)(draft->bytes + used) = draft->state;
	draft->used_bytes = used + sizeof(UnwindState);
	append_pieces(from, base && base < end ? base : end, base ?: stack_pointer);
	if (ring_has_room && base > end) {
		draft->sample.has_long_stack = true;
		append_pieces(base - end > STACK_END_BYTES ? base - STACK_END_BYTES : end, base,
			      base);
	}
	return draft->used_bytes;
}

static __always_inline void copy_top(Draft *draft)
{
	__u64 from = draft->sample.registers[REGISTER_RSP] - RED_ZONE_BYTES;

	draft->sample.top_bytes = 0;
	if (may_read_user_memory &&
	    bpf_probe_read_user(draft->bytes, STACK_TOP_BYTES, (void *)from) == 0)
		draft->sample.top_bytes = STACK_TOP_BYTES;
	draft->window = (Window){ from, draft->sample.top_bytes, 0 };
}

/* What is left of the registers then leads nowhere, and is no cause of the kernel's work. */
static __always_inline int find_why_gone(const SampleRecord *sample, struct task_struct *task)
{
	if (!sample->in_kernel)
		return STACK_GOES_ON;
	if (task->flags & PF_EXITING)
		return STACK_IN_EXIT;
	return sample->top_bytes == 0 && BPF_CORE_READ_BITFIELD_PROBED(task, in_execve)
		       ? STACK_IN_EXEC
		       : STACK_GOES_ON;
}

/* Fills in the stack of a sample that has its registers. Returns how many bytes follow it. */
static __always_inline __u64 take_stack(Draft *draft, struct task_struct *task,
					const Followed *process, bool ring_has_room)
{
	SampleRecord *sample = &draft->sample;

	copy_top(draft);
	if (!process->wants_stacks || !may_read_user_memory)
		return sample->top_bytes;

	int end = find_why_gone(sample, task);
	if (end != STACK_GOES_ON) {
		sample->stack_end = end;
		sample->process_addr = sample->top_bytes = 0;
		sample->has_registers = false;
		return 0;
	}

	const CodeSpace *space = bpf_map_lookup_elem(&code_spaces, &sample->header.pid);
	__builtin_memcpy(draft->state.registers, sample->registers, sizeof(sample->registers));
	draft->state.address = sample->process_addr;
	draft->state.known = UNWIND_BIT(REGISTER_COUNT) - 1;
	draft->state.in_chain = 0;
	sample->sure_frames = MAX_STACK_FRAMES;
	/* The daemon may not have heard of an exec yet. */
	if (space && space->as_of_ns >= process->program_since_ns) {
		draft->space_id = space->id;
		sample->space_as_of_ns = space->as_of_ns;
		for (__u32 depth = 0; depth < MAX_STACK_FRAMES && end == STACK_GOES_ON; depth++)
			end = walk_one_frame();
	} else {
		end = STACK_NEEDS_TABLE;
	}
	sample->stack_end = end;

	__u64 used = sample->top_bytes + sizeof(__u64) * sample->frame_count;
	if (end != STACK_NEEDS_TABLE)
		return used;
	return append_rest(draft, task, used, ring_has_room);
}
