#include "daemon/self.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "base/error.h"

void self_detach(void)
{
	g_auto(Fd) nothing = open("/dev/null", O_RDWR);

	setsid();
	for (Fd standard = 0; standard <= STDERR_FILENO; standard++)
		dup2(nothing, standard);
	g_chdir("/");
}

void self_prepare(const char *name)
{
	struct rlimit files;

	prctl(PR_SET_NAME, name);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static sigset_t ending_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* A blocked signal is delivered even if it is ignored, which would undo nohup. */
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	return signals;
}

Fd self_watch_signals(void)
{
	sigset_t signals = ending_signals();

	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

int self_read_signal(Fd signals)
{
	struct signalfd_siginfo info;

	return read(signals, &info, sizeof(info)) == sizeof(info) ? (int)info.ssi_signo : 0;
}

void self_unwatch_signals(Fd *signals)
{
	sigset_t blocked = ending_signals();

	while (self_read_signal(*signals) != 0)
		continue;
	fd_clear(signals);
	sigprocmask(SIG_UNBLOCK, &blocked, NULL);
}

static bool set_capabilities(const char *text)
{
	cap_t wanted = cap_from_text(text);
	bool done = cap_set_proc(wanted) == 0;

	cap_free(wanted);
	return done;
}

static bool keep_only(bool writing, bool reading, GError **error)
{
	g_autofree char *kept = g_strconcat("=", writing ? " cap_dac_override=ep" : "",
					    reading ? " cap_dac_read_search=ep" : "", NULL);

	/* Without no_new_privs, root would get them all back at its next exec. */
	return (set_capabilities(kept) && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) ||
	       error_set_errno(error, "cannot drop capabilities");
}

static bool is_permitted(cap_value_t capability)
{
	cap_t own = cap_get_proc();
	cap_flag_value_t value = CAP_CLEAR;

	cap_get_flag(own, capability, CAP_PERMITTED, &value);
	cap_free(own);
	return value == CAP_SET;
}

static bool is_denied(const char *folder, int mode)
{
	return faccessat(AT_FDCWD, folder, mode, AT_EACCESS) != 0 && errno == EACCES;
}

bool self_drop_capabilities(const char *output_folder, GStrv job_folders, GError **error)
{
	bool may_write = is_permitted(CAP_DAC_OVERRIDE);
	bool may_read = is_permitted(CAP_DAC_READ_SEARCH);
	g_autofree char *dormant = g_strconcat("=", may_write ? " cap_dac_override=p" : "",
					       may_read ? " cap_dac_read_search=p" : "", NULL);
	bool must_read = false;

	set_capabilities(dormant);
	for (char **folder = job_folders; folder && *folder; folder++)
		must_read |= is_denied(*folder, X_OK);
	return keep_only(may_write && output_folder && is_denied(output_folder, W_OK | X_OK),
			 may_read && must_read, error);
}

bool self_keep_only_reading(GError **error)
{
	return keep_only(false, is_permitted(CAP_DAC_READ_SEARCH), error);
}
