/* Two hash functions over a buffer: integer loops bound by the latency of a multiply. */
#include <stdint.h>

#include "workloads/truth.h"

#define WORDS (1 << 18)
#define SIZE_BYTES (WORDS * 8)

static inline uint64_t rotate_left(uint64_t value, int bits)
{
	return value << bits | value >> (64 - bits);
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = rotate_left(hash ^ word, 27) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 31;
}

static const int BYTES_LINE = __LINE__ + 3;
KERNEL static uint64_t hash_bytes(uint64_t hash, const uint8_t *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		hash = (hash ^ bytes[i]) * 0x100000001b3; /* FNV-1a */
	return hash;
}

static const int WORDS_LINE = __LINE__ + 3;
KERNEL static uint64_t hash_words(uint64_t hash, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		hash = mix(hash, words[i]);
	return hash;
}

int main(int argc, char **argv)
{
	static uint64_t words[WORDS];
	const uint8_t *bytes = (const uint8_t *)words;
	Truth *truth = truth_create(__FILE__, argc > 1 ? argv[1] : NULL);
	uint64_t hash = 0;

	for (size_t i = 0; i < WORDS; i++)
		words[i] = mix(0, i);
	while (truth_repeat(truth)) {
		MEASURE(truth, hash = hash_bytes(hash, bytes, SIZE_BYTES), BYTES_LINE, 1,
			SIZE_BYTES);
		MEASURE(truth, hash = hash_words(hash, words, WORDS), WORDS_LINE, 1, WORDS);
	}
	truth_finish(truth, (double)hash);
}
