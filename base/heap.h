/* base/heap.h
 *
 * A command that reads a profile fills tens of megabytes once, and ends. By default, a fifth of its
 * time would go to page faults and to growing the heap in small steps.
 */
#pragma once

/* Has malloc keep what is freed, and give this thread's next allocations huge pages where the
 * kernel allows. It costs a few megabytes, so it is not for the processes that record. */
void heap_expect_bulk(void);
