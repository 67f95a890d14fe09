#include "capture/sample/id_remap.h"

#include "capture/sample/sampling.h"
#include "kernel/topology.h"

/* The counts of one event on one CPU or thread, which must never step back. */
struct series {
	uint64_t id;
	uint64_t count;
};

static bool carries_counts(const struct recorded_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_READ;
}

static void attr_take_sideband(struct event_attr *attr, const struct event_attr *sideband)
{
	static const struct event_attr sideband_bits = {
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.ksymbol = 1,
		.text_poke = 1,
		.cgroup = 1,
		.namespaces = 1,
	};

	attr->flags |= sideband->flags & sideband_bits.flags;
}

static struct error *events_add(struct recording *recording, const struct plan *plan)
{
	uint32_t sideband = plan_find(plan, ROLE_SIDEBAND);

	for (uint32_t i = 0; i < sideband; i++) {
		const struct planned_event *planned = &plan->events.items[i];
		struct event_attr attr = planned->attr;
		struct recorded_event *event;

		if (i == 0)
			attr_take_sideband(&attr, &plan->events.items[sideband].attr);
		TRY(recording_add_event(recording, &attr, planned->name, &event));
		TRY(recording_add_id(recording, event, event_stored_id(i)));
		event->leader = planned->leader;
		event->group_name = planned->event->group_name;
	}
	return NULL;
}

static struct error *series_add(struct id_remap *id_remap, uint32_t event, uint32_t *series)
{
	struct recording *recording = id_remap->recording;
	uint64_t id = event_stored_id((uint32_t)recording->events.count) + id_remap->series.count;

	*series = (uint32_t)id_remap->series.count;
	TRY(vector_push(&id_remap->series, (struct series){ .id = id }));
	return recording_add_id(recording, recording->events.items[event], id);
}

static struct error *series_add_for_cpus(struct id_remap *id_remap)
{
	AUTO_NUMBER_SET struct number_set cpus = { 0 };

	vector_each(event, &id_remap->recording->events) {
		if (!carries_counts(*event))
			continue;
		if (!cpus.numbers.count)
			TRY(topology_possible_cpus(&cpus));
		vector_each(cpu, &cpus.numbers) {
			uint32_t series;

			TRY(series_add(id_remap, (*event)->index, &series));
			TRY(id_map_set(&id_remap->series_by_place,
				       id_pair((*event)->index, (uint32_t)*cpu), series));
		}
	}
	return NULL;
}

static struct error *id_remap_add(struct id_remap *id_remap, struct sampler_ids ids, bool at_start)
{
	const struct recording *recording = id_remap->recording;

	for (size_t i = id_remap->list.count; i < ids.count; i++) {
		const struct sampler_id *id = &ids.items[i];
		const struct planned_event *planned = &id_remap->plan->events.items[id->event];
		bool is_sideband = id->event == plan_find(id_remap->plan, ROLE_SIDEBAND);
		struct origin origin = {
			.event = recording->events.items[is_sideband ? 0 : id->event],
			.index = (uint32_t)i,
			.cpu = id->cpu,
			.is_sideband = is_sideband,
			.excluded_pid = planned->event->excluded_pid,
			.own_pid = planned->skips_own_samples ? getpid() : 0,
			.series = id_map_get(&id_remap->series_by_place,
					     id_pair(id->event, (uint32_t)id->cpu)),
		};

		if (at_start && id->tid >= 0 && !is_sideband && carries_counts(origin.event))
			TRY(series_add(id_remap, id->event, &origin.series));
		TRY(vector_push(&id_remap->list, origin));
		TRY(id_map_set(&id_remap->by_kernel_id, id->id, (uint32_t)i));
	}
	return NULL;
}

struct error *id_remap_open(struct id_remap *id_remap, const struct plan *plan,
			    struct sampler_ids ids, struct recording *recording)
{
	*id_remap = (struct id_remap){ .plan = plan, .recording = recording };
	recording->live_clock = plan->clock;
	recording->live_clock_offset = plan->clock_offset;
	TRY(events_add(recording, plan));
	TRY(series_add_for_cpus(id_remap));
	return id_remap_add(id_remap, ids, true);
}

struct error *id_remap_follow(struct id_remap *id_remap, struct sampler_ids ids)
{
	return id_remap_add(id_remap, ids, false);
}

static struct origin *origin_of(const struct id_remap *id_remap, uint64_t kernel_id)
{
	uint32_t index = id_map_get(&id_remap->by_kernel_id, kernel_id);

	return index == NO_ID ? NULL : &id_remap->list.items[index];
}

const struct origin *id_remap_find(const struct id_remap *id_remap, uint64_t kernel_id)
{
	return origin_of(id_remap, kernel_id);
}

static uint64_t origin_stored_id(const struct id_remap *id_remap, const struct origin *origin)
{
	return origin->series == NO_ID ? event_stored_id(origin->event->index) :
					 id_remap->series.items[origin->series].id;
}

static void count_translate(struct id_remap *id_remap, uint64_t *count, uint64_t *id)
{
	struct origin *origin = origin_of(id_remap, *id);

	if (!origin)
		return;
	*id = origin_stored_id(id_remap, origin);
	if (origin->series == NO_ID)
		return;
	struct series *series = &id_remap->series.items[origin->series];
	if (!origin->has_base)
		origin->base = series->count;
	origin->has_base = true;
	series->count = *count += origin->base;
}

/* The words are in read()'s format, which always has PERF_FORMAT_ID here. */
static void counts_translate(struct id_remap *id_remap, uint64_t format, uint64_t *words,
			     const uint64_t *end)
{
	size_t times = !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
		       !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	size_t member_size = format & READ_FORMAT_LOST ? 3 : 2;
	uint64_t *after_times = words + 1 + times;

	if (after_times >= end)
		return;
	if (!(format & PERF_FORMAT_GROUP)) {
		count_translate(id_remap, words, after_times);
		return;
	}
	size_t members = MIN(words[0], (size_t)(end - after_times) / member_size);
	for (uint64_t *member = after_times; members--; member += member_size)
		count_translate(id_remap, member, member + 1);
}

void id_remap_translate(struct id_remap *id_remap, const struct origin *origin,
			struct record *record)
{
	const uint64_t before_counts = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				       PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
				       PERF_SAMPLE_PERIOD;
	const struct event_attr *attr = &origin->event->attr;
	uint64_t id = origin_stored_id(id_remap, origin);
	uint64_t *body = (uint64_t *)(record + 1);
	uint64_t *end = (uint64_t *)((char *)record + record->size);

	if (record->type == PERF_RECORD_SAMPLE) {
		body[0] = id;
		if (carries_counts(origin->event))
			counts_translate(
				id_remap, attr->read_format,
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
		counts_translate(id_remap, attr->read_format, body + 1, end);
}

void id_remap_free(struct id_remap *id_remap)
{
	vector_free(&id_remap->list);
	vector_free(&id_remap->series);
	id_map_free(&id_remap->by_kernel_id);
	id_map_free(&id_remap->series_by_place);
}
