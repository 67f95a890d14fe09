/*
 * The kernel gives every fd an id, and a CPU that comes back brings new ids. A recording's ids are
 * fixed from the start, so that a pipe can announce them and no reader meets an unknown one. This
 * maps the kernel's ids to the recording's. The sideband event is left out of the recording: its
 * records become the first event's. One thread at a time.
 */
#pragma once

#include "capture/sample/sampler.h"
#include "wire/recording.h"

/* The fd that a record came from. */
struct origin {
	const struct recorded_event *event;
	uint32_t index; /* in the sampler's ids */
	int cpu; /* or -1 */
	bool is_sideband;
	int excluded_pid; /* whose samples are not wanted, or 0 */
	int own_pid; /* whose samples are wanted only from interrupts, or 0 */
	/* The rest is for an event whose samples carry counts, which readers subtract by id. */
	uint32_t series; /* or NO_ID */
	bool has_base;
	uint64_t base; /* what the series had counted before this fd took it over */
};

struct id_remap {
	const struct plan *plan;
	struct recording *recording;
	VECTOR(struct origin) list; /* in the order of the sampler's ids */
	struct id_map by_kernel_id;
	VECTOR(struct series) series;
	struct id_map series_by_place;
};

/* The id of an event's records, unless they carry counts. */
static inline uint64_t event_stored_id(uint32_t index)
{
	return (uint64_t)index + 1;
}

/* Gives the empty recording the plan's events, as they were opened, and every id it will need. */
MUST_CHECK struct error *id_remap_open(struct id_remap *id_remap, const struct plan *plan,
				       struct sampler_ids ids, struct recording *recording);
/* Takes in the ids that have been appended since. It does not change the recording. */
MUST_CHECK struct error *id_remap_follow(struct id_remap *id_remap, struct sampler_ids ids);
/* NULL if no fd has had that id. */
const struct origin *id_remap_find(const struct id_remap *id_remap, uint64_t kernel_id);
/* Replaces every id in a record from that fd. Call it on records in the order of their times. */
void id_remap_translate(struct id_remap *id_remap, const struct origin *origin,
			struct record *record);
void id_remap_free(struct id_remap *id_remap);
