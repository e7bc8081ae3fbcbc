/* daemon/events/program.h
 *
 * The BPF program, loaded, with its maps and its ring. It costs the machine nothing until it is
 * attached to an event or told to trace.
 */
#pragma once

#include <stdbool.h>

#include "base/fd.h"
#include "daemon/events/timeline.h"

typedef struct Program Program;

Program *program_create(GError **error);
void program_destroy(Program *program);

/* Runs it at each sample of a perf event of that SOURCE_, and enables the event. */
bool program_attach(Program *program, guint source, Fd event, GError **error);
bool program_attach_echo(Program *program, Fd timer, GError **error);
void program_set_timer_period(Program *program, guint64 period_ns);

/* Begins or ends the following of forks, execs and exits. */
bool program_start_tracing(Program *program, GError **error);
void program_stop_tracing(Program *program);

/* Stacks are taken if any caller has asked for them, until program_stop_stacks. */
bool program_follow(Program *program, guint pid, bool with_stacks, GError **error);
void program_stop_stacks(Program *program, guint pid);
/* With `if_exited`, spares a newer process that has been given the same id. */
void program_unfollow(Program *program, guint pid, bool if_exited);
/* The process's lost samples that no later sample has told of. */
guint program_lost_samples(Program *program, guint pid);

/* NULL, and a map of -1, remove what is there. */
void program_set_code_space(Program *program, guint pid, CodeSpace *space);
bool program_set_unwind_table(Program *program, guint slot, Fd map);

/* They replace the earlier ones. */
void program_post_lookouts(Program *program, const Lookout *lookouts, guint count);

/* Readable when the ring should be drained early. */
Fd program_wakeup_fd(const Program *program);
void program_drain(Program *program, Timeline *timeline);
