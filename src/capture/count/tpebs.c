#include "capture/count/tpebs.h"

#include <inttypes.h>

#include "base/id_map.h"
#include "base/text.h"
#include "capture/sample/sampler.h"
#include "wire/sample.h"

#define SAMPLED_FIELDS \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_WEIGHT_STRUCT)

enum { DEFAULT_FREQUENCY = 4000, RING_SIZE = 128 * 1024 };

struct use {
	uint32_t event; /* in the counting plan */
	uint32_t sampled; /* in the sampler's */
	bool open, on;
};

struct latencies {
	const struct plan *counted;
	struct target target;
	struct plan plan;
	struct sampler *sampler; /* NULL once no use is open */
	VECTOR(struct use) uses;
	struct id_map ids; /* from the id that a sample bears to its index in sampler_ids() */
	uint64_t lost;
	latency_visitor *visit;
	void *context;
};

static void attr_set_sampling(struct event_attr *attr, const struct event_terms *terms)
{
	uint64_t period = terms->frequency ? 0 : terms->period ?: terms->default_period;

	attr->sample_type = SAMPLED_FIELDS;
	attr->precise_ip = attr->precise_ip ?: 1;
	attr->freq = !period;
	attr->sample_period = period ?: terms->frequency ?: DEFAULT_FREQUENCY;
}

static bool sample_alike(const struct planned_event *a, const struct planned_event *b)
{
	return events_count_alike(a->event, b->event) && a->attr.flags == b->attr.flags &&
	       a->attr.sample_period == b->attr.sample_period &&
	       text_equal(a->cgroup ?: "", b->cgroup ?: "");
}

static struct error *use_add(struct latencies *latencies, uint32_t event)
{
	struct plan *plan = &latencies->plan;
	struct planned_event wanted = latencies->counted->events.items[event];
	struct use use = { event, .open = true, .on = !plan->options.start_disabled };

	attr_set_sampling(&wanted.attr, &wanted.event->terms);
	while (use.sampled < plan->events.count &&
	       !sample_alike(&plan->events.items[use.sampled], &wanted))
		use.sampled++;
	wanted.leader = use.sampled;
	if (use.sampled == plan->events.count)
		TRY(vector_push(&plan->events, wanted));
	return vector_push(&latencies->uses, use);
}

static struct error *ids_learn(struct latencies *latencies)
{
	struct sampler_ids ids = sampler_ids(latencies->sampler);

	for (uint32_t i = 0; i < ids.count; i++)
		TRY(id_map_set(&latencies->ids, ids.items[i].id, i));
	return NULL;
}

struct error *latencies_open(const struct plan *counted, latency_visitor *visit, void *context,
			     struct latencies **latencies)
{
	AUTO(latencies_close) struct latencies *made = malloc(sizeof(*made));

	TRY_ALLOCATE(made);
	*made = (struct latencies){ counted, *counted->target, .visit = visit, .context = context };
	/* Samples name their threads, and a ring for each thread would rule out inheritance. */
	made->target.per_thread = false;
	made->plan = (struct plan){ .target = &made->target, .options = counted->options };
	for (uint32_t i = 0; i < counted->events.count; i++) {
		if (event_is_latency(counted->events.items[i].event))
			TRY(use_add(made, i));
	}
	*latencies = NULL;
	if (!made->uses.count)
		return NULL;
	TRY(sampler_open(&made->plan, &(struct sampler_options){ RING_SIZE }, &made->sampler));
	TRY(ids_learn(made));
	*latencies = TAKE(made);
	return NULL;
}

struct error *latencies_start(struct latencies *latencies)
{
	return latencies->sampler ? sampler_start(latencies->sampler) : NULL;
}

static struct error *sample_take(struct latencies *latencies, const struct record *record,
				 const struct sampler_id *id)
{
	const struct target *target = latencies->counted->target;
	struct sample sample;

	if (!sample_decode(record, &latencies->plan.events.items[id->event].attr, &sample))
		return NULL;
	/* Only a command's threads get counters of their own as they start. */
	int tid = target->kind == TARGET_COMMAND && target->per_thread ? sample.sample_id.tid :
									 id->tid;
	vector_each(use, &latencies->uses) {
		if (use->sampled == id->event && use->on)
			TRY(latencies->visit(latencies->context,
					     &(struct latency_sample){ use->event, id->cpu, tid,
								       sample.sample_id.time,
								       sample.retire_latency }));
	}
	return NULL;
}

static struct error *record_take(void *context, const struct record *record)
{
	struct latencies *latencies = context;
	uint64_t lost;

	if (record->type == PERF_RECORD_LOST && lost_record_decode(record, &lost))
		latencies->lost += lost;
	if (record->type != PERF_RECORD_SAMPLE)
		return NULL;
	uint32_t index =
		id_map_get(&latencies->ids, record_id(record, &latencies->plan.events.items->attr));
	if (index == NO_ID)
		return NULL;
	return sample_take(latencies, record, &sampler_ids(latencies->sampler).items[index]);
}

struct error *latencies_drain(struct latencies *latencies)
{
	return latencies->sampler ? sampler_drain(latencies->sampler, record_take, latencies) :
				    NULL;
}

/* An event samples while any use is on. The drain parts the samples before from those after. */
static struct error *use_switch(struct latencies *latencies, struct use *use, bool on)
{
	bool shared = false;

	vector_each(other, &latencies->uses)
		shared |= other != use && other->sampled == use->sampled && other->on;
	if (!on && !shared)
		TRY(sampler_switch_event(latencies->sampler, use->sampled, false));
	TRY(latencies_drain(latencies));
	use->on = on;
	return on && !shared ? sampler_switch_event(latencies->sampler, use->sampled, true) : NULL;
}

struct error *latencies_switch(struct latencies *latencies, const char *name, bool on)
{
	vector_each(use, &latencies->uses) {
		if (use->open &&
		    planned_event_is_named(&latencies->counted->events.items[use->event], name))
			TRY(use_switch(latencies, use, on));
	}
	return NULL;
}

struct error *latencies_follow_cpu(struct latencies *latencies, int cpu, bool online)
{
	if (!latencies->sampler)
		return NULL;
	TRY(sampler_follow_cpu(latencies->sampler, cpu, online));
	return ids_learn(latencies);
}

int latencies_fd(const struct latencies *latencies)
{
	return latencies->sampler ? sampler_fd(latencies->sampler) : -1;
}

struct error *latencies_release(struct latencies *latencies, uint32_t event)
{
	size_t left = 0;

	vector_each(use, &latencies->uses) {
		if (use->open && use->event == event) {
			use->open = false;
			TRY(use_switch(latencies, use, false));
		}
		left += use->open;
	}
	if (left)
		return NULL;
	sampler_close(TAKE(latencies->sampler));
	if (latencies->lost)
		notes_add_as(latencies->plan.options.notes, NOTE_LOSS,
			     "sample less often, as with EVENT/period=1000000/R",
			     "%" PRIu64 " samples of retire latency were lost", latencies->lost);
	return NULL;
}

void latencies_close(struct latencies *latencies)
{
	if (!latencies)
		return;
	sampler_close(latencies->sampler);
	plan_free(&latencies->plan);
	vector_free(&latencies->uses);
	id_map_free(&latencies->ids);
	free(latencies);
}
