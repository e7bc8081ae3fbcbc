/* A job that does what its standard input says, one line at a time, and answers each with a line
 * when it is done. It spins by its threads' CPU clocks, so the true shares are known on any
 * machine. It exits with its input. Built with -DPLUGIN=NAME, it is a library with that function.
 *
 *     spin FUNCTION MS             FUNCTION is alpha or beta
 *     threads FUNCTION MS COUNT    each in a thread of its own, one after the other
 *     hire FUNCTION MS COUNT       starts threads that wait to be released
 *     release FUNCTION MS COUNT    lets them spin; the first also starts these, and all run at once
 *     fitful FUNCTION MS           sleeps for a millisecond after each one of work
 *     fork FUNCTION MS             in a child
 *     exec PATH                    the new program answers
 *     plugin PATH MS               answers with the address at which it was loaded
 *     paced US MS                  a tenth of each period in alpha, and the rest in beta
 *     clock MS, kernel MS          in the vdso; in system calls
 *     orphan                       the main thread exits, and another takes over
 *     hide                         becomes non-dumpable
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef void Spin(clockid_t clock, long long until_ns, int turns);

static long long now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

#define DEFINE_SPIN(name, step)                                                                    \
	__attribute__((noinline)) void name(clockid_t clock, long long until_ns, int turns)        \
	{                                                                                          \
		unsigned long value = 1;                                                           \
		while (now_ns(clock) < until_ns)                                                   \
			for (int turn = 0; turn < turns; turn++)                                   \
				__asm__ volatile("" : "=r"(value) : "0"(value * value + (step)));  \
	}

#ifdef PLUGIN
DEFINE_SPIN(PLUGIN, 7)
Spin *const plugin_spin = PLUGIN;
#else
DEFINE_SPIN(alpha, 3)
DEFINE_SPIN(beta, 5)

typedef struct {
	Spin *spin;
	long ms;
} Task;

static long long cpu_deadline_ns(long ms)
{
	return now_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000LL;
}

static void *run_task(void *context)
{
	const Task *task = context;

	task->spin(CLOCK_THREAD_CPUTIME_ID, cpu_deadline_ns(task->ms), 50000);
	return NULL;
}

static void run_threads(Task *task, long count)
{
	pthread_t thread;

	while (count-- > 0 && pthread_create(&thread, NULL, run_task, task) == 0)
		pthread_join(thread, NULL);
}

#define MAX_HANDS 512

static struct {
	pthread_t hands[MAX_HANDS];
	long count;
	Task task;
	Task late_task;
	long late_count;
	pthread_rwlock_t gate;
} crew = { .gate = PTHREAD_RWLOCK_INITIALIZER };

static void *run_hand(void *own)
{
	pthread_t late[MAX_HANDS];

	pthread_rwlock_rdlock(&crew.gate);

	long late_count = own == crew.hands ? crew.late_count : 0;
	for (long i = 0; i < late_count; i++)
		pthread_create(&late[i], NULL, run_task, &crew.late_task);
	run_task(&crew.task);
	for (long i = 0; i < late_count; i++)
		pthread_join(late[i], NULL);
	return NULL;
}

static void hire(Task task, long count)
{
	crew.task = task;
	pthread_rwlock_wrlock(&crew.gate);
	for (; crew.count < count; crew.count++)
		pthread_create(&crew.hands[crew.count], NULL, run_hand, &crew.hands[crew.count]);
}

static void release(Task task, long count)
{
	crew.late_task = task;
	crew.late_count = count;
	pthread_rwlock_unlock(&crew.gate);
	while (crew.count > 0)
		pthread_join(crew.hands[--crew.count], NULL);
}

static void run_fitfully(const Task *task)
{
	for (long i = 0; i < task->ms; i++) {
		task->spin(CLOCK_THREAD_CPUTIME_ID, cpu_deadline_ns(1), 5000);
		usleep(1000);
	}
}

static void run_child(Task *task)
{
	if (fork() == 0) {
		run_task(task);
		_exit(0);
	}
	wait(NULL);
}

static void run_plugin(const char *path, Task *task)
{
	void *library = dlopen(path, RTLD_NOW);
	Dl_info where;

	if (!library)
		exit(1);
	task->spin = *(Spin **)dlsym(library, "plugin_spin");
	dladdr((void *)task->spin, &where);
	printf("%p", where.dli_fbase);
	run_task(task);
	dlclose(library);
}

static void run_paced(long long period_ns, long ms)
{
	for (long long end_ns = cpu_deadline_ns(ms); now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;) {
		long long start_ns = now_ns(CLOCK_MONOTONIC) / period_ns * period_ns;

		alpha(CLOCK_MONOTONIC, start_ns + period_ns / 10, 1000);
		beta(CLOCK_MONOTONIC, start_ns + period_ns, 1000);
	}
}

static void read_clock(clockid_t clock, long ms)
{
	for (long long end_ns = cpu_deadline_ns(ms); now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
		for (int turn = 0; turn < 2000; turn++)
			now_ns(clock);
}

static void *obey(void *unused);

static void carry_out(const char *verb, char *word, long ms, long count)
{
	Task task = { strcmp(word, "alpha") == 0 ? alpha : beta, ms };
	pthread_t heir;

	if (strcmp(verb, "spin") == 0)
		run_task(&task);
	else if (strcmp(verb, "threads") == 0)
		run_threads(&task, count);
	else if (strcmp(verb, "hire") == 0)
		hire(task, count);
	else if (strcmp(verb, "release") == 0)
		release(task, count);
	else if (strcmp(verb, "fitful") == 0)
		run_fitfully(&task);
	else if (strcmp(verb, "fork") == 0)
		run_child(&task);
	else if (strcmp(verb, "exec") == 0)
		execl(word, word, NULL);
	else if (strcmp(verb, "plugin") == 0)
		run_plugin(word, &task);
	else if (strcmp(verb, "paced") == 0)
		run_paced(strtol(word, NULL, 10) * 1000, ms);
	else if (strcmp(verb, "clock") == 0)
		read_clock(CLOCK_MONOTONIC, strtol(word, NULL, 10));
	else if (strcmp(verb, "kernel") == 0)
		read_clock(CLOCK_PROCESS_CPUTIME_ID, strtol(word, NULL, 10));
	else if (strcmp(verb, "hide") == 0)
		prctl(PR_SET_DUMPABLE, 0);
	else if (strcmp(verb, "orphan") == 0 && pthread_create(&heir, NULL, obey, NULL) == 0)
		pthread_exit(NULL);
	else
		exit(1);
}

static void *obey(void *unused)
{
	char line[4096];

	while (puts("") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof(line), stdin)) {
		char *rest = line;
		char *words[4];

		for (int i = 0; i < 4; i++)
			words[i] = strsep(&rest, " \n") ?: "";
		carry_out(words[0], words[1], strtol(words[2], NULL, 10),
			  strtol(words[3], NULL, 10));
	}
	return unused;
}

int main(void)
{
	obey(NULL);
	return 0;
}
#endif
