/* tests/support/debug_server.h
 *
 * A debuginfod server of the test's own, on a free loopback port.
 */
#pragma once

#include "base/fd.h"

/* Makes it the only server that the test and its commands know. It does not answer yet. */
Fd debug_server_listen(void);

/* Until the test ends, answers with the file `BUILD_ID.served` of the scratch folder, or with 404.
 */
void debug_server_run(Fd listener);
