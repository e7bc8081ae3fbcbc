#include "daemon/worker/bursts/course.h"

#include "analyze/instruction.h"
#include "base/median.h"
#include "daemon/worker/bursts/hit.h"

#define MOST_EXCESS 0.1
/* After a hit, a lap must refill the pipeline and some of the caches. That takes about so long, and
 * so much of the hit's own time; at most, it takes so many times more. */
#define WARM_UP_NS 50
#define WARM_UP_HITS 0.01
#define WARM_UP_DOUBT 2.5
/* The time up to the first hit includes the interrupts that arm the burst. */
#define ARMING_HITS 10
#define LONG_LAP 3
#define LEAST_ABSENCE_NS 3000
/* An interrupt takes from one hit's time to so many. It is taken out of laps that are shorter than
 * the next number, as long as it has hit few of them. */
#define LONGEST_INTERRUPT_HITS 10
#define SHORT_LAP_HITS 5
#define MOST_INTERRUPTED 0.25

/* The instruction that is sure to run right after the one at this address; or 0. */
static guint64 find_next(const Function *code, guint64 bias, guint64 process_addr)
{
	Instruction instruction;

	return instruction_decode_at(&instruction, code, (ElfVaddr){ process_addr - bias }) &&
			       instruction.info.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE &&
			       instruction.info.meta.category != ZYDIS_CATEGORY_SYSCALL &&
			       instruction.info.meta.category != ZYDIS_CATEGORY_STRINGOP
		       ? process_addr + instruction.info.length
		       : 0;
}

/* The instruction that is sure to run right before the one at this address; or 0. */
static guint64 find_previous(const Function *code, guint64 bias, guint64 process_addr)
{
	guint64 at =
		function_block_at(code, (ElfVaddr){ process_addr - bias })->address.value + bias;
	Instruction instruction;

	while (at < process_addr &&
	       instruction_decode_at(&instruction, code, (ElfVaddr){ at - bias })) {
		if (find_next(code, bias, at) == process_addr)
			return at;
		at += instruction.info.length;
	}
	return 0;
}

/* Gives the start a twin after it, or else makes it the twin of the instruction before. */
static void pair_start(const Function *code, guint64 bias, Course *course)
{
	guint64 start = course->process_addrs[COURSE_START];
	guint64 next = find_next(code, bias, start);

	course->twin_of = COURSE_START;
	course->process_addrs[COURSE_START] = next ? start : find_previous(code, bias, start);
	course->process_addrs[COURSE_TWIN] = next ?: start;
}

static bool find_loop_course(const Nest *nest, guint index, const Census *census, Course *course)
{
	const Rung *rung = &nest->rungs[index];
	guint64 start = rung_find_quiet_addr(rung, census);

	if (!start)
		return false;
	*course = (Course){ { start, [COURSE_DOORSTEP] = nest_find_doorstep(nest, index) },
			    .is_loop = true };
	pair_start(rung->code, rung->bias, course);
	return true;
}

/* What a tail call leads to returns to the same place, and is no part of the function's time. This
 * is that time, at most, as a part of the function's own. */
static double find_tail_share(const Rung *rung, const Census *census)
{
	for (guint i = 0; i < rung->code->blocks->len; i++)
		if (function_block(rung->code, i)->flags & BLOCK_TAIL_CALLS)
			return 1 / rung_find_share_of_call(rung, census) - 1;
	return 0;
}

/* The finish is in the caller, which is one place however many ways the function has to return. The
 * start is there too if the call can lead nowhere else, and so is far from the function's loops. */
static bool find_call_course(const Rung *rung, const Census *census, Course *course)
{
	const Function *code = rung->code;
	const Block *entry = function_block_at(code, code->entry);

	if (!rung->caller.code || !entry)
		return false;

	ElfVaddr call = place_find_direct_call(rung->caller, code);
	guint64 finish = rung_return_addr(rung);
	*course = (Course){
		{ call.value ? call.value + rung->caller_bias : code->entry.value + rung->bias,
		  find_next(rung->caller.code, rung->caller_bias, finish), finish },
		.twin_of = COURSE_FINISH,
		.is_shared = !call.value,
		.major_caller = rung_has_major_caller(rung, census) ? rung->caller.address
								    : (ElfVaddr){ 0 },
		.excess = find_tail_share(rung, census)
	};
	if (!course->process_addrs[COURSE_TWIN] && call.value)
		pair_start(rung->caller.code, rung->caller_bias, course);
	else if (!course->process_addrs[COURSE_TWIN])
		pair_start(code, rung->bias, course);
	return call.value || entry->loop == NO_INDEX;
}

bool course_find(const Nest *nest, guint index, const Census *census, Course *course)
{
	const Rung *rung = &nest->rungs[index];
	const guint64 *points = course->process_addrs;
	double line_share = 0;

	if (rung_loop(rung) != NO_INDEX ? !find_loop_course(nest, index, census, course)
					: !find_call_course(rung, census, course))
		return false;
	for (guint i = 0; i < COURSE_POINTS; i++) {
		if (points[i] == 0 || points[i] == points[(i + 1) % COURSE_POINTS])
			return false;
		line_share = MAX(line_share, rung_line_share_within(rung, census, points[i]));
	}
	course->excess += burst_slowed_share(line_share);
	return course->excess <= MOST_EXCESS;
}

void course_ask(Course *course, guint laps, BurstRequest *request)
{
	course->most_laps = laps;
	request->point_count = COURSE_POINTS;
	request->stack_bytes = course->is_shared ? sizeof(guint64) : 0;
	for (guint i = 0; i < COURSE_POINTS; i++)
		request->points[i] = (BurstPoint){ course->process_addrs[i], laps + 1 };
}

static double find_time_before(const BurstReport *report, guint index)
{
	return (double)(burst_report_hit(report, index)->running_ns -
			(index > 0 ? burst_report_hit(report, index - 1)->running_ns : 0));
}

static bool was_absent_before(const BurstReport *report, guint index)
{
	return index > 0 && (double)(burst_report_hit(report, index)->time_ns -
				     burst_report_hit(report, index - 1)->time_ns) >
				    find_time_before(report, index) + LEAST_ABSENCE_NS;
}

static double find_warm_up_ns(double hit_ns)
{
	return WARM_UP_NS + WARM_UP_HITS * hit_ns;
}

typedef struct {
	guint count;
	double each_ns[COURSE_MOST_LAPS];
} Times;

/* Both have the cost of a hit in them. */
typedef struct {
	Times twins;
	Times laps;
	guint left_count;
	Times lost; /* From the start of a call that never finished to the next. */
	/* The times between hits in which the thread left its CPU, and the laps among them. */
	guint absence_count;
	guint absent_lap_count;
} Readings;

static void add_time(Times *times, double time_ns)
{
	if (times->count < COURSE_MOST_LAPS)
		times->each_ns[times->count++] = time_ns;
}

static guint find_closer(const Course *course)
{
	return course->is_loop ? COURSE_START : COURSE_FINISH;
}

/* The first hit finds the kernel's caches cold, and the one that uses up a point's limit has more
 * to do. Both cost more than the others. */
static Readings read_hits(const Course *course, const BurstReport *report)
{
	Readings readings = { 0 };
	guint hits[COURSE_POINTS] = { 0 };
	bool is_under_way = false;

	for (guint i = 0; i < report->hit_count; i++) {
		const BurstHit *hit = burst_report_hit(report, i);

		if (++hits[hit->point] > course->most_laps)
			break;
		readings.absence_count += was_absent_before(report, i);
		readings.absent_lap_count += is_under_way && hit->point == find_closer(course) &&
					     was_absent_before(report, i);
		if (hit->point == COURSE_TWIN) {
			if (i > 1 && burst_report_hit(report, i - 1)->point == course->twin_of)
				add_time(&readings.twins, find_time_before(report, i));
			continue;
		}
		if (is_under_way && hit->point == find_closer(course))
			add_time(&readings.laps, find_time_before(report, i));
		else if (is_under_way && course->is_loop)
			readings.left_count++;
		else if (is_under_way)
			add_time(&readings.lost, find_time_before(report, i));
		is_under_way = hit->point == COURSE_START &&
			       (i > 0 || course->twin_of == COURSE_START) &&
			       (!course->is_shared ||
				hit_return_addr(hit) == course->process_addrs[COURSE_FINISH]);
	}
	return readings;
}

static double find_median(Times times)
{
	return median_find(times.each_ns, times.count);
}

/* Takes out the times that an interrupt seems to have hit. */
static Stragglers drop_stragglers(Times *times, double hit_ns)
{
	double usual_ns = find_median(*times);
	Stragglers found = { .exposure_ns = usual_ns * times->count };
	Times kept = { 0 };

	for (guint i = 0; i < times->count; i++) {
		double excess_ns = times->each_ns[i] - usual_ns;

		if (excess_ns < hit_ns || excess_ns > LONGEST_INTERRUPT_HITS * hit_ns) {
			add_time(&kept, times->each_ns[i]);
		} else {
			found.count++;
			found.excess_ns += excess_ns;
		}
	}
	if (usual_ns > SHORT_LAP_HITS * hit_ns || found.count > MOST_INTERRUPTED * times->count)
		return (Stragglers){ 0 };
	*times = kept;
	return found;
}

Laps course_read(const Course *course, const BurstReport *report)
{
	Readings readings = read_hits(course, report);
	Laps laps = { .left_count = readings.left_count, .hit_ns = find_median(readings.twins) };
	double longest_ns = 0;

	laps.lost_ns = report_unsampled_ns(report) * readings.absent_lap_count /
		       MAX(readings.absence_count, 1);
	for (guint i = 0; i < readings.lost.count; i++)
		laps.lost_ns += MAX(readings.lost.each_ns[i] - laps.hit_ns, 0);
	if (readings.laps.count == 0 || readings.twins.count == 0)
		return laps;
	laps.interrupts = drop_stragglers(&readings.twins, laps.hit_ns);
	laps.stragglers = drop_stragglers(&readings.laps, laps.hit_ns);
	laps.rounds.count = laps.rounds.unbroken = readings.laps.count;
	for (guint i = 0; i < readings.laps.count; i++) {
		double lap_ns =
			readings.laps.each_ns[i] - laps.hit_ns - find_warm_up_ns(laps.hit_ns);

		laps.rounds.executions[i] = (float)MAX(lap_ns, 1);
		longest_ns = MAX(longest_ns, lap_ns);
	}
	laps.began_in_long_lap =
		burst_report_hit(report, 0)->point == find_closer(course) &&
		find_time_before(report, 0) > ARMING_HITS * laps.hit_ns + LONG_LAP * longest_ns;
	return laps;
}

double course_find_error(double lap_ns, double hit_ns)
{
	return WARM_UP_DOUBT * find_warm_up_ns(hit_ns) / lap_ns;
}
