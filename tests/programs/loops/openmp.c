/* OpenMP's loops. A comment marks the line of each statement. */
/* clang-format off */

double now(void);

void combined(double *a, const double *b, long n)
{
#pragma omp parallel for
	for (long i = 0; i < n; i++) /* LOOP */
		a[i] += b[i];
}

void inside(double *a, const double *b, int n)
{
#pragma omp parallel
	{
		double begin = now();
#pragma omp for schedule(static) nowait
		for (int i = 0; i < n; i++) /* LOOP */
			a[i] += begin * b[i];
#pragma omp for
		for (int i = 1; i < n; i++) /* LOOP */
		{
			/* A remark, and a line with no code. */
			double left;

			left = b[i - 1];
			a[i] *= left + b[i];
		}
	}
}

static double x[1 << 20], y[1 << 20];

double fixed(double scale)
{
	long i;

#pragma omp parallel for
	for (i = 0; i < 1 << 20; i++) /* LOOP */
		x[i] += scale * y[i];
#pragma omp parallel
	{
		now();
#pragma omp for nowait
		for (long j = 0; j < 1 << 20; j++) /* LOOP */
			y[j] += x[j];
		now();
	}
	return x[5];
}

double reduced(const double *a, int n)
{
	double sum = 0;
	int i;

#pragma omp parallel for default(none) \
	shared(a, n) private(i) \
	reduction(+ : sum)
	for (i = 0; i < n; i++) { /* LOOP */
		sum += a[i] * a[i];
	}
	return sum;
}

void collapsed(double *a, const double *b, int n)
{
#pragma omp parallel for collapse(2)
	for (int i = 1; i < n; i++) /* LOOP */
		for (int j = 1; j < n; j++) /* MAYBE */
			a[i * n + j] = b[i * n + j - 1] + b[i * n + j];
}

void dynamic(double *a, const double *b, int n)
{
#pragma omp parallel for schedule(dynamic, 16)
	for (int i = 0; i < n; i++) { /* LOOP */
		double sum = 0;

		for (int j = 0; j < i; j++) /* LOOP */
			sum += b[j] * b[i - j];
		a[i] = sum;
	}
}

void chunked(double *a, int n)
{
#pragma omp parallel for schedule(static, 100)
	for (int i = 0; i < n; i++) /* LOOP */
		a[i] = a[i] * a[i] + 1;
}

void vectors(float *a, const float *b, int n)
{
#pragma omp simd
	for (int i = 0; i < n; i++) /* LOOP */
		a[i] += 2 * b[i];
#pragma omp parallel for simd
	for (int i = 0; i < n; i++) /* LOOP */
		a[i] *= b[i];
}

void orphan(double *a, const double *b, int n)
{
	int i, j;

#pragma omp for private(j)
	for (i = 1; i < n; i++) /* LOOP */
		for (j = 1; j < n; j++) /* LOOP */
			a[i * n + j] += b[i * n + j - 1];
}

void stepped(double *a, double *b, int n, int steps)
{
#pragma omp parallel
	for (int step = 0; step < steps; step++) { /* LOOP */
#pragma omp for schedule(guided)
		for (int i = 1; i < n; i++) /* LOOP */
			a[i] = b[i - 1] + b[i];
#pragma omp for
		for (int i = 1; i < n; i++) { /* LOOP */
			if (a[i] > 0)
				b[i] = now();
		}
	}
}
