/* Counter tracks: of the intervals of `stat record`, and of the members of sampled groups. */
#pragma once

#include "render/perfetto/packet.h"
#include "wire/count.h"
#include "wire/group_history.h"

/* Start with the first two members set. */
struct counter_tracks {
	struct packets *packets;
	const struct recording *recording;

	VECTOR(struct counter_track) tracks;
	struct id_map track_by_key;
	struct group_history groups;
	struct interner counters; /* of stat: each event, CPU and thread */
	VECTOR(struct count) last; /* by counter */
	uint64_t round_time;
};

/* Takes any item. */
MUST_CHECK struct error *counter_tracks_add(struct counter_tracks *tracks, const struct item *item);
void counter_tracks_finish(struct counter_tracks *tracks);
void counter_tracks_free(struct counter_tracks *tracks);
