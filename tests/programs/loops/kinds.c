/* Loops of many kinds. A comment marks the line of each statement. */

struct node {
	struct node *next;
	long value;
};

long opaque(long value);

void triad(double *restrict a, const double *b, const double *c, int n)
{
	for (int i = 0; i < n; i++) /* LOOP */
		a[i] = b[i] + 3 * c[i];
}

void multiply(float *restrict c, const float *a, const float *b, int n)
{
	for (int i = 0; i < n; i++) {	      /* LOOP */
		for (int k = 0; k < n; k++) { /* LOOP */
			float scale = a[i * n + k];

			for (int j = 0; j < n; j++) /* LOOP */
				c[i * n + j] += scale * b[k * n + j];
		}
	}
}

long chase(const struct node *node)
{
	long sum = 0;

	while (node) { /* LOOP */
		sum += node->value;
		node = node->next;
	}
	return sum;
}

long search(const long *values, long n, long wanted)
{
	for (long i = 0; i < n; i++) { /* LOOP */
		if (values[i] < 0)
			continue;
		if (opaque(values[i]) == wanted)
			return i;
	}
	return -1;
}

static inline double dot(const double *a, const double *b, int n)
{
	double sum = 0;

	for (int i = 0; i < n; i++) /* LOOP */
		sum += a[i] * b[i];
	return sum;
}

void apply(double *y, const double *a, const double *x, int n)
{
	for (int row = 0; row < n; row++) /* LOOP */
		y[row] = dot(a + row * n, x, n);
}

void branchy(double *a, const double *b, int n)
{
	for (int i = 0; i < n; i++) { /* LOOP */
		if (b[i] > 0)
			a[i] = a[i] / b[i];
		else
			a[i] = b[i] / 3;
	}
}

void parallel(double *a, const double *b, int n)
{
#pragma omp parallel for
	for (int i = 1; i < n; i++) {	    /* LOOP */
		for (int j = 1; j < n; j++) /* LOOP */
			a[i * n + j] = b[i * n + j - 1] + b[i * n + j];
	}
#pragma omp parallel for
	for (int i = 0; i < n; i++) /* LOOP */
		a[i] += b[i];
}
