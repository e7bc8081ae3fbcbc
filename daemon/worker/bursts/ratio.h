/* daemon/worker/bursts/ratio.h
 *
 * How often a block runs in a round, from many bursts. A burst begins at a random time, so it is
 * likelier to begin in a long round; where neighbouring rounds are alike, as in a triangular nest,
 * it then sees too many long ones. Each burst is therefore weighted by the inverse of the time
 * that its first, unseen round is predicted to have taken, and is one observation.
 */
#pragma once

#include "analyze/counts/evidence.h"
#include "daemon/worker/bursts/rounds.h"

typedef struct Ratio Ratio;

Ratio *ratio_create(void);
void ratio_destroy(Ratio *ratio);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ratio, ratio_destroy)

/* `time_share` is the part of the rounds' time that the counted code takes. */
void ratio_add(Ratio *ratio, const Rounds *rounds, double time_share);
/* A burst that saw no whole round. It fell in a very long one, or else outside the rounds, where
 * this share of the time is spent. */
void ratio_add_blank(Ratio *ratio, double outside_share);
/* A burst whose thread ended before its turn. */
void ratio_add_loss(Ratio *ratio);

/* The executions for each round, and for each round that had any. Their scatter is widened by
 * what so few rounds may have missed. Empty while most bursts are cut. */
EvidenceSums ratio_per_round(const Ratio *ratio);
EvidenceSums ratio_per_entry(const Ratio *ratio);
/* The share of the rounds that had any. */
EvidenceSums ratio_entries(const Ratio *ratio);

bool ratio_is_empty(const Ratio *ratio);
/* Whether several bursts have seen nothing but equal rounds. */
bool ratio_is_constant(const Ratio *ratio);
/* The standard deviation of the rounds, over their mean; 1 until that is known. */
double ratio_variation(const Ratio *ratio);
/* Whether it has too few bursts for a figure. */
bool ratio_is_new(const Ratio *ratio);
/* The mean of the rounds as bursts meet them, long ones favoured; 0 before the first. */
double ratio_typical(const Ratio *ratio);
/* How many more bursts were cut than not. */
gint ratio_excess_cuts(const Ratio *ratio);
