/* How many source iterations one binary iteration does. */
#include "analyze/versions/versions.h"
#include "base/compare.h"

/* No compiler goes further; a greater step is a gap, not more iterations. */
#define MAX_SOURCE_ITERATIONS 1024

static guint64 greatest_divisor(guint64 a, guint64 b)
{
	while (b) {
		guint64 rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/* 0 unless the access moves by a constant. */
static guint64 step_bytes_of(const PathAnalysis *path, const MemoryAccess *access)
{
	gint64 step_bytes = path->streams->streams[access->stream].step_bytes;

	if (access->is_implicit)
		return 0;
	return step_bytes < 0 ? -(guint64)step_bytes : (guint64)step_bytes;
}

static bool is_computation(const InstructionClass *class)
{
	return class->work != WORK_MOVE && class->work != WORK_SHUFFLE && class->work != WORK_LOGIC;
}

/* Whether anything tells the size of a vector's elements: a copy alone does not. */
static bool has_packed_computation(const PathAnalysis *path)
{
	for (guint i = 0; i < path->code.count; i++)
		if (path->classes[i].is_packed && is_computation(&path->classes[i]))
			return true;
	return false;
}

/* The most iterations that every stream's step allows; 0 if none moves by a constant. */
static guint64 iterations_by_steps(const PathAnalysis *path)
{
	guint64 iterations = 0;

	for (guint i = 0; i < path->streams->access_count; i++) {
		const MemoryAccess *access = &path->streams->accesses[i];
		const InstructionClass *class = &path->classes[access->instruction];
		guint element_bytes =
			class->is_packed ? class->element_bits / 8 : access->size_bytes;

		element_bytes = MAX(MIN(element_bytes, access->size_bytes / class->lanes), 1);
		iterations =
			greatest_divisor(iterations, step_bytes_of(path, access) / element_bytes);
	}
	return iterations;
}

/* The elements that one operation of the source handles. */
typedef struct {
	gint location;
	guint kind; /* For a load, KIND_LOAD plus its stream: a comparison has two at one place. */
	guint lanes;
} Copy;

enum {
	KIND_STORE = WORK_OTHER + 1,
	KIND_LOAD
};

static gint compare_copies(gconstpointer a, gconstpointer b)
{
	const Copy *left = a;
	const Copy *right = b;

	if (left->location != right->location)
		return left->location < right->location ? -1 : 1;
	return COMPARE(left->kind, right->kind);
}

static void add_copy(GArray *copies, const Function *function, const PathAnalysis *path,
		     guint index, guint kind)
{
	Copy copy = { function_find_location(function, path->code.instructions[index].address),
		      kind, path->classes[index].lanes };

	g_array_append_val(copies, copy);
}

static void add_accesses(GArray *copies, const Function *function, const PathAnalysis *path,
			 guint kind)
{
	for (guint i = 0; i < path->streams->access_count; i++) {
		const MemoryAccess *access = &path->streams->accesses[i];

		if (!access->is_implicit && (kind == KIND_STORE ? access->stores : access->loads) &&
		    path->strides.classes[access->stream] != STRIDE_ZERO)
			add_copy(copies, function, path, access->instruction,
				 kind == KIND_LOAD ? kind + access->stream : kind);
	}
}

/* The most iterations that the repeats of each operation allow; 0 if there is none to go by. Loads
 * are the last resort, since unrolled iterations share them. */
static guint64 iterations_by_copies(const Function *function, const PathAnalysis *path)
{
	g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(Copy));
	guint64 iterations = 0;
	guint64 lanes = 0;

	add_accesses(copies, function, path, KIND_STORE);
	for (guint i = 0; i < path->code.count; i++)
		if (path->classes[i].flop)
			add_copy(copies, function, path, i, WORK_OTHER);
	if (copies->len == 0)
		add_accesses(copies, function, path, KIND_LOAD);
	g_array_sort(copies, compare_copies);
	for (guint i = 0; i < copies->len; i++) {
		const Copy *copy = &g_array_index(copies, Copy, i);

		lanes += copy->lanes;
		if (i + 1 == copies->len || compare_copies(copy, copy + 1) != 0) {
			iterations = greatest_divisor(iterations, lanes);
			lanes = 0;
		}
	}
	return iterations;
}

/* That of the loop's own data, so of its moving streams if any of them is packed. */
static guint find_vector_factor(const PathAnalysis *path)
{
	guint lanes = 1;

	for (guint i = 0; i < path->streams->access_count; i++) {
		const MemoryAccess *access = &path->streams->accesses[i];

		if (path->strides.classes[access->stream] != STRIDE_ZERO)
			lanes = MAX(lanes, path->classes[access->instruction].lanes);
	}
	if (lanes > 1)
		return lanes;
	for (guint i = 0; i < path->code.count; i++)
		if (is_computation(&path->classes[i]))
			lanes = MAX(lanes, path->classes[i].lanes);
	return lanes;
}

static Factors make_factors(guint64 iterations, guint lanes)
{
	if (iterations == 0 || iterations > MAX_SOURCE_ITERATIONS)
		return (Factors){ .vector = lanes };
	guint vector = greatest_divisor(iterations, lanes);

	return (Factors){ iterations, vector, iterations / vector };
}

Factors factors_estimate(const Function *function, const PathAnalysis *path)
{
	guint lanes = find_vector_factor(path);
	guint64 by_steps = iterations_by_steps(path);
	guint64 by_copies = iterations_by_copies(function, path);
	guint64 iterations = greatest_divisor(by_steps, by_copies);
	bool has_lines = function->lines->len > 0;

	if (lanes > 1 && !has_packed_computation(path))
		return (Factors){ 0 };
	if (!by_steps && by_copies != lanes)
		iterations = 0;
	/* Its vectors are not of successive iterations: the source itself has them. */
	if (iterations > 1 && iterations < lanes)
		iterations = 0;
	/* Without lines, work on x, y and z looks like three iterations. */
	if (!has_lines && (iterations & (iterations - 1)))
		iterations = 0;
	return make_factors(iterations, lanes);
}

static guint64 least_step_bytes(const PathAnalysis *path)
{
	guint64 least_bytes = 0;

	for (guint i = 0; i < path->streams->access_count; i++) {
		guint64 step_bytes = step_bytes_of(path, &path->streams->accesses[i]);

		if (step_bytes && (!least_bytes || step_bytes < least_bytes))
			least_bytes = step_bytes;
	}
	return least_bytes;
}

Factors factors_compare(Factors estimate, const PathAnalysis *path, const PathAnalysis *single)
{
	guint64 step_bytes = least_step_bytes(path);
	guint64 single_bytes = least_step_bytes(single);

	if (!step_bytes || !single_bytes || step_bytes % single_bytes)
		return estimate;
	guint lanes = estimate.vector;

	/* A copy's vectors hold as many elements as they are wider than the single version's. */
	for (guint i = 0; !estimate.vector && i < path->streams->access_count; i++)
		lanes = MAX(lanes, path->streams->accesses[i].size_bytes / single_bytes);
	return make_factors(step_bytes / single_bytes, MAX(lanes, 1));
}
