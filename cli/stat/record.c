#include "cli/stat/record.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"
#include "perfdata/write/writer.h"
#include "recorder/host_info.h"
#include "version.h"
#include "wire/stat.h"

/* What one THREAD_MAP record holds. */
enum { MAX_THREADS = 2729 };

struct stored_reading {
	uint32_t event;
	int cpu;
	struct mapped_thread thread;
	struct count count;
	uint64_t flags;
};

struct stat_recorder {
	struct recording recording;
	struct writer *writer;
	const struct stat_scheme *scheme;
	uint64_t interval_ms;
	VECTOR(struct stored_reading) round;
	struct output records; /* not yet with the writer */

	/* The format names them once, so they are those of the first round. */
	struct number_set cpus;
	VECTOR(struct mapped_thread) threads;
	struct id_map thread_index;
};

static uint64_t event_id(size_t index)
{
	return index + 1;
}

struct error *stat_recorder_open(const char *path, char **command_line,
				 struct stat_recorder **recorder)
{
	TRY_ALLOCATE(*recorder = calloc(1, sizeof(**recorder)));
	struct recording *recording = &(*recorder)->recording;

	recording->is_stat = true;
	recording->tool_version = "tacho " TACHO_VERSION;
	for (; *command_line; command_line++)
		TRY(vector_push(&recording->command_line, *command_line));
	return writer_open(&(struct writer_options){ .path = path }, recording,
			   &(*recorder)->writer);
}

/* The format has no place for a cgroup but the name, and no tool events but dummies. */
static struct error *event_store(struct stat_recorder *recorder, size_t index)
{
	const struct stat_event *event = &recorder->scheme->events[index];
	AUTO_FREE char *name = event->cgroup ? text_format("%s %s", event->name, event->cgroup) :
					       strdup(event->name);
	struct event_attr attr = event->attr;
	struct recorded_event *stored;

	TRY_ALLOCATE(name);
	if (event->origin != STAT_FROM_COUNTERS)
		attr = (struct event_attr){ .type = PERF_TYPE_SOFTWARE,
					    .size = attr.size,
					    .config = PERF_COUNT_SW_DUMMY };
	attr.sample_type = PERF_SAMPLE_IDENTIFIER;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	TRY(recording_add_event(&recorder->recording, &attr, name, &stored));
	if (*event->unit)
		event_text_record_encode(event_id(index), EVENT_UPDATE_UNIT, event->unit,
					 &recorder->records);
	if (event->scale != 1)
		event_scale_record_encode(event_id(index), event->scale, &recorder->records);
	return recording_add_id(&recorder->recording, stored, event_id(index));
}

static struct error *records_write(struct stat_recorder *recorder)
{
	TRY(output_flush(&recorder->records));
	TRY(writer_add_all(recorder->writer, recorder->records.data, recorder->records.size));
	recorder->records.size = 0;
	return writer_checkpoint(recorder->writer);
}

struct error *stat_recorder_start(struct stat_recorder *recorder, const struct stat_scheme *scheme,
				  uint64_t interval_ms)
{
	recorder->scheme = scheme;
	recorder->interval_ms = interval_ms;
	for (size_t i = 0; i < scheme->event_count; i++)
		TRY(event_store(recorder, i));
	TRY(host_info_describe(&recorder->recording));
	return writer_start(recorder->writer);
}

struct error *stat_recorder_add(struct stat_recorder *recorder, const struct stat_reading *reading)
{
	struct stored_reading stored = {
		reading->event, reading->cpu, { reading->tid }, reading->count
	};

	stored.flags =
		(reading->partial ? STAT_IS_PARTIAL : 0) | (reading->exited ? STAT_HAS_EXITED : 0);
	if (reading->thread_name)
		snprintf(stored.thread.name, sizeof(stored.thread.name), "%s",
			 reading->thread_name);
	return vector_push(&recorder->round, stored);
}

static uint64_t aggregation_word(enum stat_grouping grouping)
{
	for (uint32_t i = 0; i < COUNT_OF(stored_groupings); i++) {
		if (stored_groupings[i] == grouping)
			return id_pair(i, STAT_GLOBAL);
	}
	return grouping == STAT_PER_CPU	   ? STAT_BY_CPU :
	       grouping == STAT_PER_SOCKET ? STAT_BY_SOCKET :
	       grouping == STAT_PER_DIE	   ? STAT_BY_DIE :
					     STAT_GLOBAL;
}

static struct error *thread_map_add(struct stat_recorder *recorder, struct mapped_thread thread)
{
	if (thread.tid < 0 || recorder->threads.count == MAX_THREADS ||
	    id_map_get(&recorder->thread_index, (uint64_t)thread.tid) != NO_ID)
		return NULL;
	TRY(id_map_set(&recorder->thread_index, (uint64_t)thread.tid,
		       (uint32_t)recorder->threads.count));
	return vector_push(&recorder->threads, thread);
}

/* Counts of tasks are stored for "any CPU", and those of CPUs for "any thread". */
static struct error *maps_store(struct stat_recorder *recorder)
{
	vector_each(reading, &recorder->round)
		TRY(thread_map_add(recorder, reading->thread));
	for (size_t i = 0; !recorder->threads.count && i < recorder->round.count; i++)
		TRY(number_set_add(&recorder->cpus, recorder->round.items[i].cpu));
	if (!recorder->threads.count)
		TRY(vector_push(&recorder->threads, (struct mapped_thread){ -1 }));
	if (!recorder->cpus.numbers.count)
		TRY(number_set_add(&recorder->cpus, -1));

	struct thread_map_record map = { recorder->threads.count, recorder->threads.items };
	struct stat_config_record config = { aggregation_word(recorder->scheme->grouping),
					     recorder->interval_ms, !recorder->scheme->unscaled };
	thread_map_record_encode(&map, &recorder->records);
	cpu_map_record_encode(&recorder->cpus, &recorder->records);
	stat_config_record_encode(&config, &recorder->records);
	return NULL;
}

/* An event without counters has one reading, unless it is not supported at all. */
static struct error *supplied_add(struct stat_recorder *recorder, const struct stat_times *total)
{
	for (uint32_t i = 0; i < recorder->scheme->event_count; i++) {
		const struct stat_event *event = &recorder->scheme->events[i];
		const uint64_t values[] = { [STAT_FROM_DURATION] = total->counted,
					    [STAT_FROM_USER_TIME] = total->user,
					    [STAT_FROM_SYSTEM_TIME] = total->system,
					    [STAT_FROM_CONSTANT] = event->constant };
		bool of_usage = event->origin == STAT_FROM_USER_TIME ||
				event->origin == STAT_FROM_SYSTEM_TIME;
		uint64_t time =
			event->refusal || (of_usage && !total->has_usage) ? 0 : total->counted;
		struct stat_reading reading = {
			i, -1, -1, NULL, { values[event->origin], time, time }
		};

		if (event->origin != STAT_FROM_COUNTERS || event->refusal == STAT_NOT_COUNTED)
			TRY(stat_recorder_add(recorder, &reading));
	}
	return NULL;
}

/* A CPU or thread that the maps lack is stored as their first, so that the totals stay right. */
static struct stat_record record_locate(const struct stat_recorder *recorder,
					const struct stored_reading *reading, struct notes *notes)
{
	int first_cpu = recorder->cpus.numbers.items[0];
	bool has_cpu = number_set_has(&recorder->cpus, reading->cpu);
	uint32_t thread = id_map_get(&recorder->thread_index, (uint64_t)reading->thread.tid);

	if ((!has_cpu && reading->cpu >= 0 && first_cpu >= 0) ||
	    (thread == NO_ID && reading->thread.tid >= 0))
		notes_add_as(notes, NOTE_LOSS, NULL,
			     "the recording has no room to name more CPUs or threads: "
			     "their counts are added to those of the first one");
	return (struct stat_record){ event_id(reading->event),
				     (uint32_t)(has_cpu ? reading->cpu : first_cpu),
				     thread == NO_ID ? 0 : thread };
}

static struct error *round_store(struct stat_recorder *recorder, struct notes *notes)
{
	CLEANUP(interner_free) struct interner places = { 0 };
	AUTO_VECTOR VECTOR(struct stat_record) sums = { 0 };

	vector_each(reading, &recorder->round) {
		struct stat_record place = record_locate(recorder, reading, notes);
		uint32_t index;

		TRY(interner_add(&places, &place, sizeof(place), &index));
		place.flags = STAT_HAS_EXITED;
		if (index >= sums.count)
			TRY(vector_push(&sums, place));
		/* A sum is partial if any of its threads is, and has exited once all have. */
		sums.items[index].flags |= reading->flags & STAT_IS_PARTIAL;
		sums.items[index].flags &= reading->flags | STAT_IS_PARTIAL;
		sums.items[index].value += reading->count.value;
		sums.items[index].time_enabled += reading->count.enabled;
		sums.items[index].time_running += reading->count.running;
	}
	vector_each(sum, &sums)
		stat_record_encode(sum, &recorder->records);
	return NULL;
}

struct error *stat_recorder_end_round(struct stat_recorder *recorder,
				      const struct stat_times *total, struct notes *notes)
{
	struct stat_round_record round = { !recorder->interval_ms, total->elapsed, total->counted };

	if (!recorder->threads.count)
		TRY(maps_store(recorder));
	TRY(supplied_add(recorder, total));
	TRY(round_store(recorder, notes));
	recorder->round.count = 0;
	stat_round_record_encode(&round, &recorder->records);
	return records_write(recorder);
}

struct error *stat_recorder_finish(struct stat_recorder *recorder)
{
	return writer_finish(recorder->writer);
}

void stat_recorder_close(struct stat_recorder *recorder)
{
	if (!recorder)
		return;
	writer_close(recorder->writer);
	recording_free(&recorder->recording);
	vector_free(&recorder->round);
	output_free(&recorder->records);
	number_set_free(&recorder->cpus);
	vector_free(&recorder->threads);
	id_map_free(&recorder->thread_index);
	free(recorder);
}
