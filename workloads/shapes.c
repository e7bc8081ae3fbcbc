/* Loops of many shapes, for counting: short, ragged, downward, and with no counter at all.
 * A second argument names one shape; without it, they take turns. */
#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "workloads/truth.h"

#define SIZE (1 << 16)
#define ROWS 4096
#define LONGEST_ROW 32
#define CODE_BYTES (1 << 19)
#define LINKS (1 << 18)

typedef struct Node {
	struct Node *next;
	uint64_t value;
} Node;

typedef struct {
	uint64_t words[SIZE];
	double reals[SIZE];
	uint32_t row_starts[ROWS + 1];
	char text[SIZE];
	Node nodes[SIZE];
	uint8_t codes[CODE_BYTES + 2];
	int next[LINKS];
	double code_count;
	double text_length; /* Of all its words. */
	double collatz_steps;
	double search_steps;
	/* Sizes that the compiler must not know. */
	int three, twelve, hundred, side;
} Data;

static inline uint64_t stir(uint64_t sum, uint64_t word)
{
	return (sum ^ word) * 0x9e3779b97f4a7c15;
}

static const int LONG_LINE = __LINE__ + 3;
KERNEL static uint64_t long_run(uint64_t sum, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		sum = stir(sum, i);
	return sum;
}

static const int DOWN_LINE = __LINE__ + 4;
KERNEL static uint64_t downward(const Data *data, uint64_t sum, int passes)
{
	while (passes--)
		for (int i = SIZE - 1; i >= 0; i--)
			sum = stir(sum, data->words[i]);
	return sum;
}

static const int WRAP_LINE = __LINE__ + 3;
KERNEL static uint64_t wrapping(uint64_t sum, uint32_t first, uint32_t end)
{
	for (uint32_t i = first; i != end; i++)
		sum = stir(sum, i);
	return sum;
}

static const int STRIDE_LINE = __LINE__ + 5;
KERNEL static uint64_t strided(const uint64_t *words, uint64_t sum, long side, int passes)
{
	for (int pass = 0; pass < passes; pass++)
		for (long column = 0; column < side; column++)
			for (long i = column; i < side * side; i += side)
				sum = stir(sum, words[i]);
	return sum;
}

static const int SHORT_LINE = __LINE__ + 5;
KERNEL static uint64_t short_rows(const uint64_t *words, uint64_t sum, int width, int passes)
{
	for (int pass = 0; pass < passes; pass++)
		for (long row = 0; row < ROWS; row++)
			for (int i = 0; i < width; i++)
				sum = stir(sum, words[row * width + i]);
	return sum;
}

static const int CALLEE_LINE = __LINE__ + 3;
KERNEL static uint64_t stir_all(uint64_t sum, const uint64_t *words, int count)
{
	for (int i = 0; i < count; i++)
		sum = stir(sum, words[i]);
	return sum;
}

KERNEL static uint64_t calling(const Data *data, uint64_t sum, int calls)
{
	int count = data->hundred;

	for (int i = 0; i < calls; i++)
		sum = stir_all(sum, &data->words[i % ROWS], count);
	return sum;
}

static const int TRIANGLE_LINE = __LINE__ + 5;
KERNEL static uint64_t triangle(const uint64_t *words, uint64_t sum, int side, int passes)
{
	for (int pass = 0; pass < passes; pass++)
		for (int row = 1; row <= side; row++)
			for (int i = 0; i < row; i++)
				sum = stir(sum, words[i]);
	return sum;
}

static const int VECTOR_LINE = __LINE__ + 4;
KERNEL static void scaling(double *restrict to, const double *restrict from, int count, int passes)
{
	for (int pass = 0; pass < passes; pass++)
		for (int i = 0; i < count; i++)
			to[i] = to[i] * 0.5 + from[i];
}

static const int SLOT_LINE = __LINE__ + 3;
KERNEL static uint64_t in_slot(uint64_t sum, int count)
{
	for (volatile int i = 0; i < count; i++)
		sum = stir(sum, sum >> 7);
	return sum;
}

static const int RAGGED_LINE = __LINE__ + 5;
KERNEL static uint64_t ragged(const Data *data, uint64_t sum, int passes)
{
	for (int pass = 0; pass < passes; pass++)
		for (int row = 0; row < ROWS; row++)
			for (uint32_t i = data->row_starts[row]; i < data->row_starts[row + 1]; i++)
				sum = stir(sum, data->words[i % SIZE]);
	return sum;
}

static const int SENTINEL_LINE = __LINE__ + 5;
KERNEL static uint64_t sentinel(const Data *data, uint64_t sum, int passes)
{
	for (int pass = 0; pass < passes; pass++)
		for (int word = 0; word < SIZE; word += SIZE / 1024)
			for (const char *at = &data->text[word]; *at; at++)
				sum = stir(sum, (uint8_t)*at);
	return sum;
}

static const int LIST_LINE = __LINE__ + 4;
KERNEL static uint64_t chase(const Data *data, uint64_t sum, int passes)
{
	for (int pass = 0; pass < passes * 1024; pass++)
		for (const Node *node = &data->nodes[pass % 1024]; node; node = node->next)
			sum = stir(sum, node->value);
	return sum;
}

static const int COLLATZ_LINE = __LINE__ + 4;
KERNEL static uint64_t collatz(uint64_t sum, int passes)
{
	for (int i = 0; i < passes * ROWS; i++)
		for (uint64_t value = i % ROWS + 2; value != 1; sum += value)
			value = value % 2 ? 3 * value + 1 : value / 2;
	return sum;
}

static const int SEARCH_LINE = __LINE__ + 4;
KERNEL static uint64_t search(const Data *data, uint64_t sum, int passes)
{
	for (int i = 0; i < passes * ROWS; i++) {
		for (int at = i % ROWS; at < SIZE; at++) {
			sum = stir(sum, data->words[at]);
			if (data->words[at] % 64 == 0)
				break;
		}
	}
	return sum;
}

static const int DECODE_LINE = __LINE__ + 4;
KERNEL static uint64_t decode(const Data *data, uint64_t sum, int passes)
{
	for (int pass = 0; pass < passes; pass++)
		for (const uint8_t *at = data->codes; at < &data->codes[CODE_BYTES];) {
			if (*at < 0x80) {
				sum = stir(sum, *at);
				at += 1;
			} else {
				sum = stir(stir(sum, at[1]), at[2]);
				at += 3;
			}
		}
	return sum;
}

static const int LONG_LIST_LINE = __LINE__ + 4;
KERNEL static uint64_t follow(const Data *data, uint64_t sum, int passes)
{
	for (int pass = 0; pass < passes; pass++)
		for (int at = 0; at >= 0; at = data->next[at])
			sum = stir(sum, at);
	return sum;
}

static void fill_codes_and_links(Data *data)
{
	for (int i = 0; i < CODE_BYTES; i += data->codes[i] < 0x80 ? 1 : 3) {
		data->codes[i] = data->words[i % SIZE] % 4 ? 'a' : 0xe0;
		data->code_count++;
	}
	for (int i = 0; i < LINKS; i++)
		data->next[(int64_t)i * 40503 % LINKS] =
			i + 1 < LINKS ? (int)((int64_t)(i + 1) * 40503 % LINKS) : -1;
}

static void fill(Data *data)
{
	uint64_t random = 1;
	uint64_t steps = 0;

	for (int i = 0; i < SIZE; i++) {
		random = random * 6364136223846793005 + 1442695040888963407;
		data->words[i] = random >> 24;
		data->reals[i] = 1 + i % 5;
		data->nodes[i] = (Node){ i + 1024 < SIZE ? &data->nodes[i + 1024] : NULL, random };
	}
	for (int row = 0; row < ROWS; row++) {
		data->row_starts[row + 1] =
			data->row_starts[row] + 1 + data->words[row] % LONGEST_ROW;
		for (uint64_t value = row + 2; value != 1; steps++)
			value = value % 2 ? 3 * value + 1 : value / 2;
		for (int at = row; at == row || data->words[at - 1] % 64 != 0; at++)
			data->search_steps++;
	}
	data->collatz_steps = (double)steps;
	for (int word = 0; word < SIZE; word += SIZE / 1024) {
		size_t length = 1 + data->words[word] % (SIZE / 1024 - 1);

		for (size_t i = 0; i < length; i++)
			data->text[word + i] = 'a';
		data->text_length += (double)length;
	}
}

typedef struct {
	Truth *truth;
	const char *wanted;
	int matches;
} Run;

static bool wants(Run *run, const char *shape)
{
	bool wanted = !run->wanted || strcmp(run->wanted, shape) == 0;

	run->matches += wanted;
	return wanted;
}

/* Each takes about 10 ms. */
static uint64_t run_counted(Run *run, Data *data, uint64_t sum)
{
	Truth *truth = run->truth;
	const uint64_t *words = data->words;
	int many = data->hundred * 80000;
	int side = data->side;

	if (wants(run, "long"))
		MEASURE(truth, sum = long_run(sum, many), LONG_LINE, 1, many);
	if (wants(run, "down"))
		MEASURE(truth, sum = downward(data, sum, data->hundred), DOWN_LINE, 100, SIZE);
	if (wants(run, "wrap"))
		MEASURE(truth, sum = wrapping(sum, -many / 2, many / 2), WRAP_LINE, 1, many);
	if (wants(run, "stride"))
		MEASURE(truth, sum = strided(words, sum, side, 200), STRIDE_LINE, 200 * side, side);
	if (wants(run, "short"))
		MEASURE(truth, sum = short_rows(words, sum, data->twelve, 160), SHORT_LINE,
			160 * ROWS, data->twelve);
	if (wants(run, "callee"))
		MEASURE(truth, sum = calling(data, sum, many / 100), CALLEE_LINE, many / 100.0,
			100);
	if (wants(run, "triangle"))
		MEASURE(truth, sum = triangle(words, sum, side, 400), TRIANGLE_LINE, 400 * side,
			(side + 1) / 2.0);
	if (wants(run, "vector"))
		MEASURE(truth, scaling(data->reals, data->reals + ROWS, 1000 + data->three, 24000),
			VECTOR_LINE, 24000, 1000 + data->three);
	if (wants(run, "slot"))
		MEASURE(truth, sum = in_slot(sum, many), SLOT_LINE, 1, many);
	return sum;
}

static uint64_t run_uncounted(Run *run, const Data *data, uint64_t sum)
{
	Truth *truth = run->truth;
	int passes = data->hundred;

	if (wants(run, "ragged"))
		MEASURE(truth, sum = ragged(data, sum, passes), RAGGED_LINE, passes * ROWS,
			(double)data->row_starts[ROWS] / ROWS);
	if (wants(run, "sentinel"))
		MEASURE(truth, sum = sentinel(data, sum, 2 * passes), SENTINEL_LINE,
			2 * passes * 1024, data->text_length / 1024);
	if (wants(run, "list"))
		MEASURE(truth, sum = chase(data, sum, passes / 4), LIST_LINE, passes * 256,
			SIZE / 1024.0);
	if (wants(run, "collatz"))
		MEASURE(truth, sum = collatz(sum, data->twelve), COLLATZ_LINE, data->twelve * ROWS,
			data->collatz_steps / ROWS);
	if (wants(run, "search"))
		MEASURE(truth, sum = search(data, sum, 2 * data->twelve), SEARCH_LINE,
			2 * data->twelve * ROWS, data->search_steps / ROWS);
	if (wants(run, "decode"))
		MEASURE(truth, sum = decode(data, sum, data->twelve), DECODE_LINE, data->twelve,
			data->code_count);
	if (wants(run, "long-list"))
		MEASURE(truth, sum = follow(data, sum, data->three), LONG_LIST_LINE, data->three,
			LINKS);
	return sum;
}

int main(int argc, char **argv)
{
	static Data data;
	static volatile int one = 1;
	Run run = { truth_create(__FILE__, argc > 1 ? argv[1] : NULL), argc > 2 ? argv[2] : NULL,
		    0 };
	uint64_t sum = 0;

	data.three = 3 * one;
	data.twelve = 12 * one;
	data.hundred = 100 * one;
	data.side = 200 * one;
	fill(&data);
	fill_codes_and_links(&data);
	while (truth_repeat(run.truth)) {
		sum = run_uncounted(&run, &data, run_counted(&run, &data, sum));
		if (run.matches == 0)
			errx(2, "there is no shape '%s'", run.wanted);
	}
	truth_finish(run.truth, (double)sum + data.reals[0]);
}
