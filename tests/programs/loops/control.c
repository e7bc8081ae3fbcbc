/* Control flow that a linear sweep gets wrong. */
#include <stdlib.h>

long opaque(long value);
__attribute__((cold)) long rare(long value);

#define CASE(n)                                                                                    \
	case n:                                                                                    \
		sum = opaque(sum * (n) + 1) ^ (n);                                                 \
		break;
#define FIVE(n) CASE(n) CASE((n) + 1) CASE((n) + 2) CASE((n) + 3) CASE((n) + 4)
#define TWENTY(n) FIVE(n) FIVE((n) + 5) FIVE((n) + 10) FIVE((n) + 15)
#define HUNDRED(n) TWENTY(n) TWENTY((n) + 20) TWENTY((n) + 40) TWENTY((n) + 60) TWENTY((n) + 80)

long checked(const int *codes, long n, long sum)
{
	for (long i = 0; i < n; i++)
		switch (codes[i]) {
			HUNDRED(0) HUNDRED(100) HUNDRED(200)
		}
	return sum;
}

long unchecked(const int *codes, long n, long sum)
{
	for (long i = 0; i < n; i++)
		switch (codes[i]) {
			TWENTY(0)
		default:
			__builtin_unreachable();
		}
	return sum;
}

long threaded(const unsigned char *codes, long sum)
{
	static const void *const labels[] = { &&add, &&call, &&shift, &&end };

	goto *labels[*codes++];
add:
	sum += 3;
	goto *labels[*codes++];
call:
	sum = opaque(sum);
	goto *labels[*codes++];
shift:
	sum <<= 1;
	goto *labels[*codes++];
end:
	return sum;
}

__attribute__((noreturn, noinline)) static void die(long value)
{
	exit((int)opaque(value));
}

long guarded(const long *values, long n, long sum)
{
	for (long i = 0; i < n; i++) {
		if (values[i] == 1)
			abort();
		if (values[i] == 2)
			die(i);
		sum = opaque(sum);
	}
	return sum;
}

long tail(long value)
{
	return opaque(value + 1);
}

long split(const long *values, long n, long sum)
{
	for (long i = 0; i < n; i++) {
		if (values[i] & 1)
			sum += rare(sum) * rare(i);
		sum += values[i];
	}
	return sum;
}
