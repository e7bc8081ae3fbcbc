/* tests/support/puppet.h
 *
 * A running job that a test gives orders to (tests/programs/puppet.c lists them), and the figures
 * of a report on it.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "tests/support/shell.h"

/* Runs the rest of a command line as a user with no rights. */
#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

typedef struct {
	int pid;
	FILE *orders;
	FILE *answers;
} Puppet;

/* A suite's .init: skips aloud unless the test may load BPF programs, enters the scratch folder,
 * and builds ./puppet there. */
void puppet_prepare(void);
/* Skips the test where it cannot have mounts of its own. */
void puppet_need_namespaces(void);
/* Builds it again under another name, with more flags. */
void puppet_build(const char *name, const char *flags);
/* Lets other users into the scratch folder, with a copy of perfd, and starts root's daemon. */
void puppet_share_scratch(void);

/* `command` is a shell command that ends by running a puppet, such as "./puppet". */
Puppet puppet_start(const char *command);
/* Waits for it to exit. Doing so twice is harmless. */
void puppet_finish(Puppet *puppet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Puppet, puppet_finish)

/* Both wait until it is done. */
void puppet_order(Puppet *puppet, const char *order);
char *puppet_ask(Puppet *puppet, const char *order);

json_t *stop_and_report(void);

/* The first element of a list whose member has this text, or NULL. */
json_t *report_find(const json_t *report, const char *list, const char *member, const char *text);
double report_number(const json_t *object, const char *member);
/* The self share of all functions with this name. */
double report_share(const json_t *report, const char *function);

/* The processes of this test's PERFD_DIR with a name such as "perfd-worker". */
GArray *perfd_processes(const char *name);
/* The only one, once there is one. */
int perfd_process(const char *name);
/* Repeats a shell command until it succeeds. */
void shell_until(const char *command);
