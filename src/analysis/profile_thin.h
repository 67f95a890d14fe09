/* Fewer rows with the same totals, for a reader that takes only so many. */
#pragma once

#include "analysis/profile.h"

/*
 * Leaves at most `max` rows, which must be more than there are events, in a sealed profile. Heavy
 * rows stay as they are. The light ones are sampled by their periods, and each that is chosen takes
 * the weight of those before it, as if they had been recorded at a lower rate.
 */
void profile_thin(struct profile *profile, size_t max);
