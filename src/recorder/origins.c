#include "recorder/origins.h"

#include "kernel/topology.h"
#include "recorder/sampling.h"

/* The counts of one event on one CPU or thread, which must never step back. */
struct series {
	uint64_t id;
	uint64_t count;
};

static bool carries_counts(const struct recorded_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_READ;
}

static void attr_take_tracking(struct event_attr *attr, const struct event_attr *tracker)
{
	static const struct event_attr tracking = {
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.ksymbol = 1,
		.cgroup = 1,
		.namespaces = 1,
	};

	attr->flags |= tracker->flags & tracking.flags;
}

static struct error *events_add(struct recording *recording, const struct plan *plan)
{
	uint32_t tracker = sampling_tracker(plan);

	for (uint32_t i = 0; i < tracker; i++) {
		const struct planned_event *planned = &plan->events.items[i];
		struct event_attr attr = planned->attr;
		struct recorded_event *event;

		if (i == 0)
			attr_take_tracking(&attr, &plan->events.items[tracker].attr);
		/* It holds a pointer, which means nothing to a reader. */
		if (planned->event->probe_target)
			attr.config1 = 0;
		TRY(recording_add_event(recording, &attr, planned->name, &event));
		TRY(recording_add_id(recording, event, event_stored_id(i)));
		event->leader = planned->leader;
		event->group_name = planned->event->group_name;
	}
	return NULL;
}

static struct error *series_add(struct origins *origins, uint32_t event, uint32_t *series)
{
	struct recording *recording = origins->recording;
	uint64_t id = event_stored_id((uint32_t)recording->events.count) + origins->series.count;

	*series = (uint32_t)origins->series.count;
	TRY(vector_push(&origins->series, (struct series){ .id = id }));
	return recording_add_id(recording, recording->events.items[event], id);
}

static struct error *series_add_for_cpus(struct origins *origins)
{
	AUTO_NUMBER_SET struct number_set cpus = { 0 };

	vector_each(event, &origins->recording->events) {
		if (!carries_counts(*event))
			continue;
		if (!cpus.numbers.count)
			TRY(topology_possible_cpus(&cpus));
		vector_each(cpu, &cpus.numbers) {
			uint32_t series;

			TRY(series_add(origins, (*event)->index, &series));
			TRY(id_map_set(&origins->series_by_place,
				       id_pair((*event)->index, (uint32_t)*cpu), series));
		}
	}
	return NULL;
}

static struct error *origins_add(struct origins *origins, struct sampler_ids ids, bool at_start)
{
	const struct recording *recording = origins->recording;

	for (size_t i = origins->list.count; i < ids.count; i++) {
		const struct sampler_id *id = &ids.items[i];
		bool is_tracker = id->event == recording->events.count;
		struct origin origin = {
			.event = recording->events.items[is_tracker ? 0 : id->event],
			.index = (uint32_t)i,
			.cpu = id->cpu,
			.is_tracker = is_tracker,
			.excluded_pid = origins->plan->events.items[id->event].event->excluded_pid,
			.series = id_map_get(&origins->series_by_place,
					     id_pair(id->event, (uint32_t)id->cpu)),
		};

		if (at_start && id->tid >= 0 && !is_tracker && carries_counts(origin.event))
			TRY(series_add(origins, id->event, &origin.series));
		TRY(vector_push(&origins->list, origin));
		TRY(id_map_set(&origins->by_kernel_id, id->id, (uint32_t)i));
	}
	return NULL;
}

struct error *origins_open(struct origins *origins, const struct plan *plan, struct sampler_ids ids,
			   struct recording *recording)
{
	*origins = (struct origins){ .plan = plan, .recording = recording };
	TRY(events_add(recording, plan));
	TRY(series_add_for_cpus(origins));
	return origins_add(origins, ids, true);
}

struct error *origins_follow(struct origins *origins, struct sampler_ids ids)
{
	return origins_add(origins, ids, false);
}

static struct origin *origin_of(const struct origins *origins, uint64_t kernel_id)
{
	uint32_t index = id_map_get(&origins->by_kernel_id, kernel_id);

	return index == NO_ID ? NULL : &origins->list.items[index];
}

const struct origin *origins_find(const struct origins *origins, uint64_t kernel_id)
{
	return origin_of(origins, kernel_id);
}

static uint64_t origin_stored_id(const struct origins *origins, const struct origin *origin)
{
	return origin->series == NO_ID ? event_stored_id(origin->event->index) :
					 origins->series.items[origin->series].id;
}

static void count_translate(struct origins *origins, uint64_t *count, uint64_t *id)
{
	struct origin *origin = origin_of(origins, *id);

	if (!origin)
		return;
	*id = origin_stored_id(origins, origin);
	if (origin->series == NO_ID)
		return;
	struct series *series = &origins->series.items[origin->series];
	if (!origin->has_base)
		origin->base = series->count;
	origin->has_base = true;
	series->count = *count += origin->base;
}

/* The words are in read()'s format, which always has PERF_FORMAT_ID here. */
static void counts_translate(struct origins *origins, uint64_t format, uint64_t *words,
			     const uint64_t *end)
{
	size_t times = !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
		       !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	size_t member_size = format & READ_FORMAT_LOST ? 3 : 2;
	uint64_t *after_times = words + 1 + times;

	if (after_times >= end)
		return;
	if (!(format & PERF_FORMAT_GROUP)) {
		count_translate(origins, words, after_times);
		return;
	}
	size_t members = MINIMUM(words[0], (size_t)(end - after_times) / member_size);
	for (uint64_t *member = after_times; members--; member += member_size)
		count_translate(origins, member, member + 1);
}

void origins_translate(struct origins *origins, const struct origin *origin, struct record *record)
{
	const uint64_t before_counts = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				       PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
				       PERF_SAMPLE_PERIOD;
	const struct event_attr *attr = &origin->event->attr;
	uint64_t id = origin_stored_id(origins, origin);
	uint64_t *body = (uint64_t *)(record + 1);
	uint64_t *end = (uint64_t *)((char *)record + record->size);

	if (record->type == PERF_RECORD_SAMPLE) {
		body[0] = id;
		if (carries_counts(origin->event))
			counts_translate(
				origins, attr->read_format,
				body + __builtin_popcountll(attr->sample_type & before_counts),
				end);
		return;
	}
	end[-1] = id;
	if (record->type == PERF_RECORD_LOST)
		body[0] = id;
	else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		body[1] = id;
	else if (record->type == PERF_RECORD_READ)
		counts_translate(origins, attr->read_format, body + 1, end);
}

void origins_free(struct origins *origins)
{
	vector_free(&origins->list);
	vector_free(&origins->series);
	id_map_free(&origins->by_kernel_id);
	id_map_free(&origins->series_by_place);
}
