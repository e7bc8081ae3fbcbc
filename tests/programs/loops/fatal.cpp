/* A function that never returns, with a handler in its cold part, which is called from a loop. */
#include <stdexcept>
#include <string>

std::string describe(int value);

[[noreturn, gnu::noinline]] void fail(int value)
{
	throw std::runtime_error(describe(value));
}

[[noreturn, gnu::noinline]] void fail_with_note(int value)
{
	const std::string note = describe(value);

	fail(static_cast<int>(note.size()));
}

extern "C" int checked_sum(const int *values, int count)
{
	int sum = 0;

	for (int i = 0; i < count; i++) {
		if (values[i] < 0)
			fail_with_note(values[i]);
		sum += values[i];
	}
	return sum;
}
