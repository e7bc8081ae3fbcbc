/* daemon/worker/bursts/course.h
 *
 * Where breakpoints can time the laps of a rung: a loop's iterations, or a function's calls. Two of
 * them are on successive instructions, so the time between their hits is what a hit costs, on this
 * CPU and at this moment. With that taken off, a lap may be far shorter than a hit.
 */
#pragma once

#include "daemon/worker/bursts/nest.h"
#include "daemon/worker/bursts/rounds.h"

#define COURSE_MOST_LAPS 11

/* The points of a course's request. A loop's laps end where the next begins. */
enum {
	COURSE_START,
	COURSE_TWIN, /* The instruction after the start or the finish. */
	COURSE_FINISH,
	COURSE_DOORSTEP = COURSE_FINISH, /* For a loop: a lap that meets it has left. */
	COURSE_POINTS
};

typedef struct {
	guint64 process_addrs[COURSE_POINTS];
	guint twin_of;
	bool is_loop;
	bool is_shared; /* The start is a function's entry, which other calls pass too. */
	/* The call that it times, if a count of the function cannot do without that; or 0. */
	ElfVaddr major_caller;
	guint most_laps; /* As asked for. */
	/* What slowed code and tail calls may add to a lap, as a part of it. */
	double excess;
} Course;

/* False if the rung cannot be timed that way. */
bool course_find(const Nest *nest, guint rung, const Census *census, Course *course);

void course_ask(Course *course, guint laps, BurstRequest *request);

/* Times that were far longer than the others, as when an interrupt comes. */
typedef struct {
	double count;
	double excess_ns;
	double exposure_ns; /* In which they were looked for. */
} Stragglers;

typedef struct {
	Rounds rounds;	       /* Each has a lap's nanoseconds for its executions. */
	guint left_count;      /* Laps that left the loop, and are not among them. */
	Stragglers stragglers; /* Nor are these. */
	Stragglers interrupts; /* Those between twins, which can be nothing else. */
	/* The time, at most, that only the laps or only the samples hold: that of calls which never
	 * came back, as after a throw, and of going to sleep. */
	double lost_ns;
	double hit_ns;
	bool began_in_long_lap; /* One far longer than any that it saw. */
} Laps;

/* None if the burst is of no use. */
Laps course_read(const Course *course, const BurstReport *report);

/* How far the mean of laps this long may be off, however many there are, as a part of it. */
double course_find_error(double lap_ns, double hit_ns);
