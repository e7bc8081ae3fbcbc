/* Gravity between all pairs of bodies: loops bound by square roots and divides. */
#include <math.h>

#include "workloads/truth.h"

#define N 1024
#define SOFTENING 0.01
#define TIME_STEP 1e-4

typedef struct {
	double x, y, z;
} Vector;

typedef struct {
	Vector position;
	Vector velocity;
	double mass;
} Body;

static inline Vector subtract(Vector a, Vector b)
{
	return (Vector){ a.x - b.x, a.y - b.y, a.z - b.z };
}

static inline Vector add_scaled(Vector a, double scale, Vector b)
{
	return (Vector){ a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z };
}

static inline double soft_length(Vector v)
{
	return sqrt(v.x * v.x + v.y * v.y + v.z * v.z + SOFTENING);
}

static const int FORCE_LINE = __LINE__ + 6;
KERNEL static void accelerate(Body *bodies)
{
	for (int i = 0; i < N; i++) {
		Vector pull = { 0, 0, 0 };

		for (int j = 0; j < N; j++) {
			Vector apart = subtract(bodies[j].position, bodies[i].position);
			double r = soft_length(apart);

			pull = add_scaled(pull, bodies[j].mass / (r * r * r), apart);
		}
		bodies[i].velocity = add_scaled(bodies[i].velocity, TIME_STEP, pull);
	}
}

static const int ENERGY_LINE = __LINE__ + 6;
KERNEL static double potential_energy(const Body *bodies)
{
	double energy = 0;

	for (int i = 1; i < N; i++) {
		for (int j = 0; j < i; j++) {
			Vector apart = subtract(bodies[j].position, bodies[i].position);

			energy -= bodies[i].mass * bodies[j].mass / soft_length(apart);
		}
	}
	return energy;
}

int main(int argc, char **argv)
{
	static Body bodies[N];
	Truth *truth = truth_create(__FILE__, argc > 1 ? argv[1] : NULL);
	double checksum = 0;

	for (int i = 0; i < N; i++)
		bodies[i] = (Body){ .position = { i % 7, i % 11, i % 17 }, .mass = 1 + i % 3 };
	while (truth_repeat(truth)) {
		MEASURE(truth, accelerate(bodies), FORCE_LINE, N, N);
		for (Body *body = bodies; body < bodies + N; body++)
			body->position = add_scaled(body->position, TIME_STEP, body->velocity);
		MEASURE(truth, checksum += potential_energy(bodies), ENERGY_LINE, N - 1, N / 2.0);
	}
	truth_finish(truth, checksum);
}
