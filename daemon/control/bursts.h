/* daemon/control/bursts.h
 *
 * Grants the sessions' requests for breakpoints. A session earns credit while its job runs, from
 * the part of its budget that samples leave, and a burst begins only when the credit covers the
 * most that it can cost. Sessions on one job share what it earns them.
 */
#pragma once

#include "daemon/control/session.h"

typedef struct BurstAccount BurstAccount;

Bursts *bursts_create(void);
void bursts_destroy(Bursts *bursts);

/* Each session joins, even one that wants no bursts: its samples cost all jobs. */
BurstAccount *bursts_join(Bursts *bursts, const Session *session);
/* Tells the worker what the session has cost in all. */
void bursts_settle(BurstAccount *account);
void bursts_leave(BurstAccount *account);

/* A MESSAGE_BURST. */
void bursts_take_request(BurstAccount *account, const Message *message);
/* A MESSAGE_MEMORY: the worker wants to follow a list that a hot loop walks. */
void bursts_lend_memory(BurstAccount *account, const Message *message);

/* Sees each of the session's samples. False for one of time that any session's burst took. */
bool bursts_pass_sample(BurstAccount *account, const SampleRecord *sample);
void bursts_note_exec(BurstAccount *account, guint pid);

/* After each run of records, when the sessions know best which processes are theirs. `program`
 * may be NULL. */
void bursts_advance(Bursts *bursts, Program *program);
/* Whether a burst runs, has samples yet to send, or waits only for its moment. */
bool bursts_want_haste(const Bursts *bursts);
