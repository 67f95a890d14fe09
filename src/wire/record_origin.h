/*
 * recording_event_of() and record_time() for the loops that every record of a file goes through.
 * A sample has both in its first words, so it needs no call.
 */
#pragma once

#include "wire/recording.h"

/* 0 if the sample is too short. */
static inline uint64_t sample_word(const struct record *sample, size_t index)
{
	uint64_t word = 0;

	if (LIKELY((index + 2) * sizeof(word) <= sample->size))
		memcpy(&word, (const uint64_t *)(sample + 1) + index, sizeof(word));
	return word;
}

static inline size_t sample_time_index(uint64_t fields)
{
	return (size_t) !!(fields & PERF_SAMPLE_IDENTIFIER) + !!(fields & PERF_SAMPLE_IP) +
	       !!(fields & PERF_SAMPLE_TID);
}

static inline const struct recorded_event *record_event_inline(const struct recording *recording,
							       const struct record *record)
{
	if (UNLIKELY(record->type != PERF_RECORD_SAMPLE || !recording->events.count))
		return recording_event_of(recording, record);
	const struct recorded_event *first = recording->events.items[0];
	uint64_t fields = recording->events.count > 1 ? first->attr.sample_type : 0, id = 0;

	if (fields & PERF_SAMPLE_IDENTIFIER)
		id = sample_word(record, 0);
	else if (fields & PERF_SAMPLE_ID)
		id = sample_word(record, sample_time_index(fields) + !!(fields & PERF_SAMPLE_TIME) +
						 !!(fields & PERF_SAMPLE_ADDR));
	uint32_t index = id ? id_map_get(&recording->event_by_id, id) : 0;
	return index == NO_ID ? NULL : recording->events.items[index];
}

static inline uint64_t record_time_inline(const struct record *record,
					  const struct event_attr *attr)
{
	if (UNLIKELY(record->type != PERF_RECORD_SAMPLE || !(attr->sample_type & PERF_SAMPLE_TIME)))
		return record_time(record, attr);
	uint64_t time = sample_word(record, sample_time_index(attr->sample_type));
	return time == UINT64_MAX ? 0 : time;
}
