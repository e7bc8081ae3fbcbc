/* daemon/worker/intake.h
 *
 * Turns the daemon's files and records into a profile's rows: follows address spaces, and reads
 * each sample against what was mapped at its moment.
 */
#pragma once

#include "daemon/channel.h"
#include "store/writer.h"

typedef struct Intake Intake;

/* Borrows the writer, the channel, and the session's row, to which it adds what was kept, lost or
 * missed. */
Intake *intake_create(ProfileWriter *writer, SessionRow *session, Channel *daemon,
		      const Intake *before);
void intake_destroy(Intake *intake);

/* A MESSAGE_FILE, a MESSAGE_RECORDS or a MESSAGE_HITS. */
void intake_take(Intake *intake, Message *message);

/* No more records will come. Some compilers name their code only as they exit. */
void intake_end(Intake *intake);

/* Has new places looked up. Returns whether the main loop has answers yet to bring. */
bool intake_look_up(Intake *intake);

/* Hands the writer all that it has gathered. */
void intake_flush(Intake *intake, bool last);
