/* Usage: model_loops LIBRARY:KERNEL...
 *
 * Times kernels of tests/programs/kernels.c, and predicts them. Prints a line for each: its name,
 * the measured and the predicted cycles of an iteration, the greatest bound, the nanoseconds that
 * the prediction took, and the loop's code in hexadecimal. A kernel that the compiler did not
 * turn into one loop with one path is left out.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "analyze/model/model.h"
#include "tools/host.h"
#include "tools/stopwatch.h"

#ifdef __x86_64__
#include <x86intrin.h>

#define ARRAY_BYTES 8192
#define SLACK_BYTES 256
/* Lengths vary by a few of these, so that short and long runs both mispredict their exits. */
#define JITTER_BYTES 256
#define JITTERS 8
#define SHORT_BYTES 1024
#define LONG_BYTES (ARRAY_BYTES - (JITTERS - 1) * JITTER_BYTES)
#define ROUNDS 16
#define SUSTAIN_CYCLES 8000000
#define MAX_STEPS 1200
#define TRAP_FLAG 0x100

typedef void Kernel(size_t bytes, void *a, const void *b, const void *c, const guint8 *index);

/* The slack keeps a load from having the low address bits of a recent store. */
typedef struct {
	_Alignas(4096) guint8 before[SLACK_BYTES];
	guint8 a[ARRAY_BYTES + SLACK_BYTES], b[ARRAY_BYTES + SLACK_BYTES];
	guint8 c[ARRAY_BYTES + SLACK_BYTES], index[ARRAY_BYTES];
} Arrays;

typedef struct {
	const char *name;
	Kernel *kernel;
	Arrays *arrays;
	GArray *path;
	double iterations_per_byte;
	size_t bytes; /* of the run that is being timed */
	guint64 random;
	double short_cycles[ROUNDS], long_cycles[ROUNDS];
} Subject;

/* A signal handler has no other way to its state. */
static struct {
	guint64 addresses[MAX_STEPS];
	volatile guint count;
} steps;

static void record_step(G_GNUC_UNUSED int number, G_GNUC_UNUSED siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	steps.addresses[steps.count++] = registers[REG_RIP];
	if (steps.count == MAX_STEPS)
		registers[REG_EFL] &= ~TRAP_FLAG;
}

/* Each word is near 1 as a float, and each pair of them is a modest double. */
static void fill(Arrays *arrays)
{
	for (guint i = 0; i < offsetof(Arrays, index) / sizeof(float); i++) {
		float value = 1.25F + (float)(i * 37 % 101) / 256;

		memcpy((char *)arrays + i * sizeof(value), &value, sizeof(value));
	}
	for (guint i = 0; i < ARRAY_BYTES; i++)
		arrays->index[i] = i * 113;
}

static void call(const Subject *loop, size_t bytes)
{
	Arrays *arrays = loop->arrays;

	loop->kernel(bytes, arrays->a, arrays->b, arrays->c, arrays->index);
}

/* Not inlined, so that the steps around the kernel are the same each time. */
static __attribute__((noinline)) guint step_through(const Subject *loop, size_t bytes)
{
	steps.count = 0;
	__writeeflags(__readeflags() | TRAP_FLAG);
	call(loop, bytes);
	__writeeflags(__readeflags() & ~TRAP_FLAG);
	return steps.count;
}

/* The path is what repeats in the middle of a run, from its lowest address on. */
static bool find_path(Subject *loop)
{
	size_t bytes = 2048;

	/* A step takes microseconds, so a loop that does little in an iteration gets less data. */
	while (step_through(loop, bytes) == MAX_STEPS && bytes > 32)
		bytes /= 4;

	guint fewer = step_through(loop, bytes / 2), count = step_through(loop, bytes);

	const guint64 *middle = &steps.addresses[count / 2];
	guint length = 1, first = 0;

	for (; length < count / 4 && middle[length] != middle[0]; length++)
		first = middle[length] < middle[first] ? length : first;
	if (count == MAX_STEPS || count <= fewer || (count - fewer) % length ||
	    memcmp(middle - count / 8, middle - count / 8 + length, count / 4 * sizeof(*middle)) !=
		    0)
		return false;

	loop->iterations_per_byte = (double)(count - fewer) / length / (double)bytes * 2;
	loop->path = g_array_new(FALSE, FALSE, sizeof(Instruction));
	g_array_set_size(loop->path, length);
	for (guint i = 0; i < length; i++)
		instruction_decode(&g_array_index(loop->path, Instruction, i),
				   (ElfVaddr){ middle[first + i] },
				   (const guint8 *)middle[first + i], ZYDIS_MAX_INSTRUCTION_LENGTH);
	return true;
}

/* Each length once, in an order that the branch predictor cannot learn. */
static void run_lengths(void *data)
{
	Subject *loop = data;

	loop->random = loop->random * 6364136223846793005 + 1442695040888963407;
	for (guint i = 0; i < JITTERS; i++) {
		size_t jitter = (i * (loop->random >> 50 | 1) + (loop->random >> 40)) % JITTERS;

		call(loop, loop->bytes + jitter * JITTER_BYTES);
		_mm_lfence();
	}
}

static void time_round(Subject *loop, guint round)
{
	fill(loop->arrays);

	loop->bytes = LONG_BYTES;
	loop->long_cycles[round] = stopwatch_cycles(run_lengths, loop, SUSTAIN_CYCLES);
	/* The core is up to speed by now. */
	loop->bytes = SHORT_BYTES;
	loop->short_cycles[round] = stopwatch_cycles(run_lengths, loop, SUSTAIN_CYCLES / 16);
}

static void report(Model *model, Subject *loop)
{
	ModelPath path = { (const Instruction *)loop->path->data, loop->path->len, true };
	/* Only the first call is timed: the model remembers a loop that it has seen. */
	clock_t start = clock();
	g_autoptr(Prediction) prediction = model_predict(model, &path);
	double predict_ns = 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC;
	double iterations = JITTERS * (LONG_BYTES - SHORT_BYTES) * loop->iterations_per_byte;
	double cycles = stopwatch_best(loop->long_cycles, ROUNDS) -
			stopwatch_best(loop->short_cycles, ROUNDS);

	printf("%s %.3f %.3f %.3f %.0f ", loop->name, cycles / iterations, prediction->cycles,
	       prediction->bounds.overall, predict_ns);
	for (guint i = 0; i < path.count; i++)
		for (guint byte = 0; byte < path.instructions[i].info.length; byte++)
			printf("%02x", ((const guint8 *)path.instructions[i].address.value)[byte]);
	putchar('\n');
}

static Kernel *load_kernel(const char *name)
{
	g_auto(GStrv) parts = g_strsplit(name, ":", 2);
	void *library = dlopen(parts[0], RTLD_NOW);

	return library && parts[1] ? (Kernel *)dlsym(library, parts[1]) : NULL;
}

int main(int argc, char **argv)
{
	static Arrays arrays;
	bool is_nearest = false;
	g_autoptr(Model) model = model_create(host_uarch(&is_nearest));
	g_autofree Subject *loops = g_new0(Subject, argc);
	guint count = 0;

	sigaction(SIGTRAP,
		  &(struct sigaction){ .sa_sigaction = record_step, .sa_flags = SA_SIGINFO }, NULL);
	fill(&arrays);
	for (int i = 1; i < argc; i++) {
		loops[count] = (Subject){ .name = argv[i],
					  .kernel = load_kernel(argv[i]),
					  .arrays = &arrays };
		if (!loops[count].kernel) {
			fprintf(stderr, "model_loops: cannot load %s\n", argv[i]);
			return 1;
		}
		count += find_path(&loops[count]);
	}
	/* Round by round, so that a noisy spell spoils only a little of each loop's timing. */
	for (guint round = 0; round < ROUNDS; round++)
		for (guint i = 0; i < count; i++)
			time_round(&loops[i], round);
	for (guint i = 0; i < count; i++) {
		report(model, &loops[i]);
		g_array_unref(loops[i].path);
	}
	return 0;
}
#else
int main(void)
{
	fputs("model_loops: the pipeline model is for x86-64 only\n", stderr);
	return 1;
}
#endif
