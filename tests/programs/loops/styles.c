/* Loops as different people lay them out. A comment marks the line of each statement. */
/* clang-format off */
#include <math.h>
#include <stddef.h>

#define AT(a, i, j) (a)[(i) * n + (j)]
#define EACH(i, n) for ((i) = 0; (i) < (n); (i)++)

struct item {
	struct item *next;
	unsigned key;
};

long opaque(long value);

void two_products(int n, double alpha, double t[n][n], double a[n][n], double b[n][n],
		  double d[n][n])
{
	int i, j, k;

	for (i = 0; i < n; i++) /* LOOP */
		for (j = 0; j < n; j++) /* LOOP */
		{
			t[i][j] = alpha;
			for (k = 0; k < n; ++k) /* LOOP */
				t[i][j] += alpha * a[i][k] * b[k][j];
		}
	for (i = 0; i < n; i++) /* LOOP */
	{
		for (j = 0; j < n; j++) /* LOOP */
			d[i][j] *= alpha;
		for (k = 0; k < n; k++) /* LOOP */
		{
			for (j = 0; j < n; j++) /* LOOP */
				d[i][j] += t[i][k] * b[k][j];
		}
	}
}

static double u[500][500], v[500][500];

double jacobi(int steps)
{
	int t, i, j;

	for (t = 0; t < steps; t++) /* LOOP */
	{
		for (i = 1; i < 499; i++) /* LOOP */
			for (j = 1; j < 499; j++) /* LOOP */
				v[i][j] = 0.2 * (u[i][j] + u[i][j - 1] + u[i][j + 1] +
						 u[i + 1][j] + u[i - 1][j]);
		for (i = 1; i < 499; i++) /* LOOP */
		{
			/* The way back. */

			for (j = 1; j < 499; j++) /* LOOP */
			{
				double across = v[i][j - 1] + v[i][j + 1];

				u[i][j] = 0.25 * (across + v[i + 1][j] + v[i - 1][j]);
			}
		}
	}
	return u[steps][steps];
}

void factor(int n, double *a)
{
	for (int i = 0; i < n; i++) { /* LOOP */
		for (int j = 0; j < i; j++) { /* LOOP */
			for (int k = 0; k < j; k++) /* LOOP */
				AT(a, i, j) -= AT(a, i, k) * AT(a, j, k);
			AT(a, i, j) /= AT(a, j, j);
		}
		AT(a, i, i) = sqrt(AT(a, i, i));
	}
}

void sparse(int rows, const int *starts, const int *columns, const double *values,
	    const double *x, double *y)
{
	int row;

	EACH(row, rows) { /* LOOP */
		double sum = 0;

		for (int at = starts[row]; /* LOOP */
		     at < starts[row + 1];
		     at++)
			sum += values[at] * x[columns[at]];
		y[row] = sum;
	}
}

void tiled(int n, float *restrict to, const float *restrict from)
{
	for (int ii = 0; ii < n; ii += 64) /* LOOP */
		for (int jj = 0; jj < n; jj += 64) /* LOOP */
			for (int i = ii; i < ii + 64 && i < n; i++) /* LOOP */
				for (int j = jj; j < jj + 64 && j < n; j++) /* LOOP */
					AT(to, j, i) = AT(from, i, j);
}

void passes(double *restrict to, const double *restrict from, int n, int count)
{
	for (int pass = 0; pass < count; pass++) /* LOOP */
		for (int i = 0; i < n; i++) /* LOOP */
			to[i] = to[i] * 0.5 + from[i];
}

int largest(const int *values, size_t n)
{
	int most = 0;

	while (n--) /* LOOP */
	{
		if (*values > most)
			most = *values;
		values++;
	}
	return most;
}

struct item *look_up(struct item **buckets, const char *name)
{
	unsigned key = 5381;
	struct item *item;

	while (*name) /* LOOP */
		key = key * 33 + *name++;
	for (item = buckets[key % 64]; item; item = item->next) /* LOOP */
		if (item->key == key)
			break;
	return item;
}

long bisect(const long *values, long n, long wanted)
{
	long low = 0, high = n;

	while (low < high) { /* LOOP */
		long middle = (low + high) / 2;

		if (values[middle] == wanted)
			return middle;
		if (values[middle] < wanted)
			low = middle + 1;
		else
			high = middle;
	}
	return -1;
}

void insertion_sort(int *a, int n)
{
	for (int i = 1; i < n; i++) { /* LOOP */
		int moved = a[i];
		int j = i;

		while (j > 0 && /* LOOP */
		       a[j - 1] > moved) {
			a[j] = a[j - 1];
			j--;
		}
		a[j] = moved;
	}
}

int escape_time(double x0, double y0, int limit)
{
	double x = 0, y = 0;
	int turn;

	for (turn = 0; turn < limit; turn++) { /* LOOP */
		double next = x * x - y * y + x0;

		y = 2 * x * y + y0;
		x = next;
		if (x * x + y * y > 4)
			break;
	}
	return turn;
}

long serve(long state)
{
	for (;;) { /* LOOP */
		state = opaque(state);
		state += opaque(state + 1);
		if (state < 0)
			break;
		opaque(0);
	}
	return state;
}

long newton(long value)
{
	long root = value, last;

	do { /* LOOP */
		last = root;
		root = (root + value / root) / 2;
	} while (root < last);
	return last;
}

long retry(long value)
{
	opaque(0);
again: /* LOOP */
	value = opaque(value);
	if (value & 1)
		goto again;
	return value;
}

static inline unsigned mix(unsigned state, unsigned char byte)
{
	state ^= byte;
	for (int bit = 0; bit < byte; bit++) /* LOOP */
		state = state & 1 ? state >> 1 ^ 0xedb88320 : state >> 1;
	return state;
}

unsigned checksum(const unsigned char *at, const unsigned char *end)
{
	unsigned state = ~0u;

	for (; at != end; ++at) /* LOOP */
		state = mix(state, *at);
	return state;
}

long interpret(const unsigned char *code, long value)
{
	while (1) { /* LOOP */
		switch (*code++) {
		case 0:
			return value;
		case 1:
			value++;
			break;
		case 2:
			value = opaque(value);
			break;
		case 3:
			value *= 3;
			break;
		case 4:
			value >>= 1;
			break;
		}
	}
}
