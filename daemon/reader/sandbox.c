#include "daemon/reader/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "daemon/self.h"
#include "symbolize/spill.h"

#define MEMORY_LIMIT_BYTES (4ULL << 30)
#define WRITING_FLAGS (O_ACCMODE | O_CREAT | O_TRUNC)

/* AddressSanitizer reserves terabytes, and opens a file for its report. */
#ifdef __SANITIZE_ADDRESS__
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

static const char *const allowed_calls[] = {
	"read",		  "pread64",	  "write",
	"lseek",	  "close",	  "fstat",
	"newfstatat",	  "statx",	  "fstatfs",
	"readlink",	  "readlinkat",	  "access",
	"faccessat",	  "faccessat2",	  "getcwd",
	"getdents64",	  "openat2",	  "dup",
	"memfd_create",	  "ftruncate",	  "pwrite64",
	"mmap",		  "munmap",	  "mremap",
	"mprotect",	  "madvise",	  "brk",
	"futex",	  "poll",	  "ppoll",
	"sendmsg",	  "recvmsg",	  "shutdown",
	"getpid",	  "gettid",	  "getuid",
	"geteuid",	  "getrandom",	  "clock_gettime",
	"sysinfo",	  "sched_yield",  "rt_sigaction",
	"rt_sigprocmask", "rt_sigreturn", "sigaltstack",
	"exit",		  "exit_group",	  "restart_syscall",
};

/* seccomp cannot see the flags of openat2. Where the kernel has Landlock, that closes the gap. */
static void forbid_writing(void)
{
	struct landlock_ruleset_attr rules = {
		.handled_access_fs = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG,
	};
	g_auto(Fd) ruleset = (Fd)syscall(SYS_landlock_create_ruleset, &rules, sizeof(rules), 0);

	if (ruleset >= 0)
		syscall(SYS_landlock_restrict_self, ruleset, 0);
}

static int add_rules(scmp_filter_ctx filter)
{
	int result = 0;

	for (guint i = 0; i < G_N_ELEMENTS(allowed_calls) && result == 0; i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ALLOW,
					  seccomp_syscall_resolve_name(allowed_calls[i]), 0);
	if (IS_SANITIZED)
		result = result ?: seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(open), 0) ?:
			 seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 0);
	/* F_DUPFD to F_SETFL, and no locks or leases, which could hold up the job. */
	return result ?: seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1,
					  SCMP_A1(SCMP_CMP_LE, F_SETFL, 0)) ?:
	       seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1,
				SCMP_A1(SCMP_CMP_EQ, F_DUPFD_CLOEXEC, 0)) ?:
	       seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
				SCMP_A2(SCMP_CMP_MASKED_EQ, WRITING_FLAGS, 0));
}

static void limit(int resource, rlim_t most)
{
	setrlimit(resource, &(struct rlimit){ most, most });
}

bool sandbox_enter(GError **error)
{
	if (!self_keep_only_reading(error))
		return false;
	limit(RLIMIT_CORE, 0);
	limit(RLIMIT_FSIZE, SPILL_MAX_BYTES);
	if (!IS_SANITIZED) {
		limit(RLIMIT_DATA, MEMORY_LIMIT_BYTES);
		forbid_writing();
	}

	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int result = filter ? add_rules(filter) ?: seccomp_load(filter) : -ENOMEM;

	seccomp_release(filter);
	errno = -result;
	return result == 0 || error_set_errno(error, "cannot enter the reader's sandbox");
}
