#include "render/script/counts.h"

#include <inttypes.h>

#include "base/escape.h"

static void round_write(struct count_lines *lines, const struct recording *recording, uint64_t time,
			struct output *output)
{
	if (!lines->has_titles)
		output_format(output, "%3s %8s %15s %15s %15s %15s %s\n", "CPU", "THREAD", "VAL",
			      "ENA", "RUN", "TIME", "EVENT");
	lines->has_titles = true;
	vector_each(stat, &lines->round) {
		const struct recorded_event *event = recording_event_of_id(recording, stat->id);

		output_format(output,
			      "%3d %8" PRId64 " %15" PRIu64 " %15" PRIu64 " %15" PRIu64
			      " %15" PRIu64 " ",
			      (int32_t)stat->cpu_index,
			      stat->thread_index < lines->tids.count ?
				      lines->tids.items[stat->thread_index] :
				      -1,
			      stat->value, stat->time_enabled, stat->time_running, time);
		escape_terminal(output, event ? event->name : "[unknown]");
		output_char(output, '\n');
	}
	lines->round.count = 0;
}

struct error *count_lines_add(struct count_lines *lines, const struct recording *recording,
			      const struct record *record, struct output *output)
{
	struct thread_map_record map;
	struct stat_round_record round;
	struct stat_record stat;

	if (record->type == RECORD_STAT && stat_record_decode(record, &stat))
		return vector_push(&lines->round, stat);
	if (record->type == RECORD_STAT_ROUND && stat_round_record_decode(record, &round))
		round_write(lines, recording, round.time, output);
	if (record->type != RECORD_THREAD_MAP || !thread_map_record_decode(record, &map))
		return NULL;
	lines->tids.count = 0;
	for (uint64_t i = 0; i < map.count; i++)
		TRY(vector_push(&lines->tids, map.threads[i].tid));
	return NULL;
}

void count_lines_free(struct count_lines *lines)
{
	vector_free(&lines->tids);
	vector_free(&lines->round);
}
