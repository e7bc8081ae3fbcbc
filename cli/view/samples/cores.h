/* cli/view/samples/cores.h
 *
 * Keeps a hybrid CPU's two kinds of core apart. A view's shares and counts are of all its samples.
 * Its clock, its model and its cycles are those of one kind: the one that has most of its time.
 */
#pragma once

#include "cli/view/view.h"

/* Fills `view->cores`, by the view's filter. */
void cores_choose(View *view);

/* That of the view's kind of core; 0 if unknown. */
double cores_clock_hz(const View *view);

/* A row's weight as time. Cycles of the other kind of core become as many of the view's own. */
guint64 cores_weigh(const View *view, const SampleRow *sample);

/* Whether the other kind of core has enough of the view's time to blur a count of cycles. */
bool cores_are_mixed(const View *view);

/* By function id, whether all threads together ran it on the other kind of core too, so that its
 * measured speed is not that of the view's kind. The caller frees it. */
bool *cores_find_blurred(const View *view);

/* The model of the view's kind of core, whatever `view->uarch` is; NULL off x86-64. */
const Uarch *cores_uarch(const View *view, bool *is_nearest);
