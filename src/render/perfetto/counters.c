#include "render/perfetto/counters.h"

#include <math.h>

#include "wire/stat.h"

enum { ALL = -1 };

struct counter_track {
	uint64_t uuid;
	double sum; /* of stat's current interval */
};

/* `task` is for a thread's own track, and `cpu` for a CPU's. */
static struct error *track_find(struct counter_tracks *tracks, const struct recorded_event *event,
				const struct task *task, int32_t cpu, struct counter_track **track)
{
	uint64_t key = id_pair(2 * event->index + !!task, (uint32_t)(task ? task->tid : cpu));
	uint32_t index = id_map_get(&tracks->track_by_key, key);

	if (index == NO_ID) {
		AUTO_OUTPUT struct output name = { 0 };

		output_text(&name, event->name);
		if (event->unit && *event->unit)
			output_format(&name, " (%s)", event->unit);
		if (!task && cpu != ALL)
			output_format(&name, " on CPU %d", cpu);
		index = (uint32_t)tracks->tracks.count;
		TRY(vector_push(&tracks->tracks,
				(struct counter_track){ counter_track_add(
					tracks->packets, output_string(&name), task) }));
		TRY(id_map_set(&tracks->track_by_key, key, index));
	}
	*track = &tracks->tracks.items[index];
	return NULL;
}

static double in_unit(const struct recorded_event *event, uint64_t count)
{
	return (double)count * (isnormal(event->scale) ? event->scale : 1);
}

static struct error *group_add(struct counter_tracks *tracks, const struct item *item)
{
	for (uint64_t i = 0; i < item->sample->read.count; i++) {
		struct group_member member;
		struct counter_track *track;

		TRY(group_history_advance(&tracks->groups, tracks->recording, item->sample, i,
					  &member));
		if (!member.event)
			continue;
		TRY(track_find(tracks, member.event, item->task->tid > 0 ? item->task : NULL,
			       item->sample->sample_id.cpu, &track));
		counter_write(tracks->packets, track->uuid, item->time,
			      in_unit(member.event, member.period));
	}
	return NULL;
}

/* A counter that is below its last reading was opened again, as when its CPU came back. */
static struct error *reading_add(struct counter_tracks *tracks, const struct stat_record *stat)
{
	const struct recorded_event *event = recording_event_of_id(tracks->recording, stat->id);
	struct count now = { stat->value, stat->time_enabled, stat->time_running };
	struct counter_track *track;
	uint32_t index;

	if (!event)
		return NULL;

	uint32_t key[] = { event->index, stat->cpu_index, stat->thread_index };

	TRY(interner_add(&tracks->counters, key, sizeof(key), &index));
	TRY(vector_extend(&tracks->last, (size_t)index + 1));

	struct count *last = &tracks->last.items[index];
	bool is_new = now.value < last->value || now.enabled < last->enabled;
	double count = in_unit(event, count_scaled(is_new ? now : count_minus(now, *last)));

	*last = now;
	TRY(track_find(tracks, event, NULL, ALL, &track));
	track->sum += count;
	if (stat->cpu_index > INT32_MAX)
		return NULL;
	TRY(track_find(tracks, event, NULL, (int32_t)stat->cpu_index, &track));
	track->sum += count;
	return NULL;
}

/* A value holds until the track's next, so it stands at its interval's start. */
static void round_end(struct counter_tracks *tracks, uint64_t time)
{
	vector_each(track, &tracks->tracks) {
		counter_write(tracks->packets, track->uuid, tracks->round_time, track->sum);
		track->sum = 0;
	}
	tracks->round_time = time;
}

struct error *counter_tracks_add(struct counter_tracks *tracks, const struct item *item)
{
	struct stat_round_record round;
	struct stat_record stat;

	if (item->kind == ITEM_SAMPLE)
		return sample_has_members(item->sample) ? group_add(tracks, item) : NULL;
	if (item->record->type == RECORD_STAT && stat_record_decode(item->record, &stat))
		return reading_add(tracks, &stat);
	if (item->record->type == RECORD_STAT_ROUND &&
	    stat_round_record_decode(item->record, &round) && round.time > tracks->round_time)
		round_end(tracks, round.time);
	return NULL;
}

void counter_tracks_finish(struct counter_tracks *tracks)
{
	if (!tracks->round_time)
		return;
	vector_each(track, &tracks->tracks)
		counter_write(tracks->packets, track->uuid, tracks->round_time, 0);
}

void counter_tracks_free(struct counter_tracks *tracks)
{
	vector_free(&tracks->tracks);
	id_map_free(&tracks->track_by_key);
	group_history_free(&tracks->groups);
	interner_free(&tracks->counters);
	vector_free(&tracks->last);
}
