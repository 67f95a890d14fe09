#include "api/request.h"
#include "api/times.h"

/* One name of the caller's, which may be an event on each of several PMUs. */
struct named_event {
	struct tacho_reading reading;
	const char *reason; /* why it can never be counted, or NULL */
	bool is_tool;
	uint32_t core_kinds; /* for count_sum_scaled() */
	struct count_sum sum;
	struct tool_meter meter;
};

struct tacho_counters {
	struct request request;
	enum tacho_scope scope;
	struct counters *counters;
	VECTOR(struct named_event) names;
	VECTOR(uint32_t) name_of_event;
	bool one_to_one; /* each name has one part, at its own index, and always will */
};

static struct error *name_add(struct tacho_counters *self, const struct planned_event *planned)
{
	const struct event *event = planned->event;
	struct named_event name = {
		.reading = { .event = planned->name, .scale = event->scale, .unit = event->unit },
		.is_tool = planned->fate == FATE_NOT_KERNEL,
		.core_kinds = planned_shares_task(planned, self->request.plan.target),
		.meter = tool_meter_make(event, self->scope),
	};

	if (event->first_alike != planned->event_index) {
		uint32_t index = self->name_of_event.items[event->first_alike];
		struct named_event *first = &self->names.items[index];

		first->reading.event = event->merged_name;
		first->core_kinds += name.core_kinds;
		first->reason = planned->fate == FATE_OPEN ? NULL : first->reason;
		return vector_push(&self->name_of_event, index);
	}
	if (name.is_tool)
		name.reason = tool_unavailable_reason(event, self->scope);
	else if (planned->fate != FATE_OPEN)
		name.reason = planned->cause ? planned->cause->message : "it could not be opened";
	TRY(vector_push(&self->name_of_event, (uint32_t)self->names.count));
	return vector_push(&self->names, name);
}

static struct error *cpus_follow(struct tacho_counters *self)
{
	for (struct cpu_change change;;) {
		TRY(request_next_cpu_change(&self->request, &change));
		if (change.cpu < 0)
			return NULL;
		TRY(counters_follow_cpu(self->counters, change.cpu, change.online));
	}
}

static void readings_sum(struct tacho_counters *self, struct readings parts)
{
	vector_each(name, &self->names) {
		name->sum = (struct count_sum){ 0 };
		if (UNLIKELY(name->is_tool) && !name->reason)
			count_sum_add(&name->sum, tool_meter_read(&name->meter));
	}
	for (const struct reading *part = parts.items; part < parts.items + parts.count; part++)
		count_sum_add(&self->names.items[self->name_of_event.items[part->event]].sum,
			      part->count);
	vector_each(name, &self->names) {
		name->reading.value = count_sum_scaled(&name->sum, name->core_kinds);
		name->reading.raw = name->sum.total.value;
		name->reading.time_enabled = count_sum_enabled(&name->sum, name->core_kinds);
		name->reading.time_running = name->sum.total.running;
		reading_judge(&name->reading, name->reason);
	}
}

/* The fast path for reads in a loop: with one event for each name, there is nothing to sum. */
static void readings_copy(struct tacho_counters *self, const struct reading *part)
{
	vector_each(name, &self->names)
		reading_set(&name->reading, part++->count, NULL);
}

static bool is_one_to_one(const struct tacho_counters *self, struct readings parts)
{
	if (self->scope == TACHO_CPUS || parts.count != self->names.count)
		return false;
	for (size_t i = 0; i < parts.count; i++) {
		if (self->name_of_event.items[parts.items[i].event] != i)
			return false;
	}
	return true;
}

static void readings_take(void *context, struct readings parts)
{
	struct tacho_counters *self = context;

	if (LIKELY(self->one_to_one))
		readings_copy(self, parts.items);
	else
		readings_sum(self, parts);
}

static struct error *readings_update(struct tacho_counters *self)
{
	if (UNLIKELY(self->scope == TACHO_CPUS))
		TRY(cpus_follow(self));
	return counters_read_into(self->counters, readings_take, self);
}

static struct error *counters_make(struct tacho_counters *self, const char *events,
				   const struct tacho_counters_options *given)
{
	struct tacho_counters_options options = { 0 };
	struct request *request = &self->request;
	struct readings parts;

	TRY(options_take(&options, sizeof(options), given));
	self->scope = options.scope;
	TRY(request_begin(request, events ? events : "", options.scope, options.pid, options.cpus));
	TRY(request_plan(request));
	TRY(counters_open(&request->plan, &self->counters));
	TRY(counters_start(self->counters));
	vector_each(planned, &request->plan.events)
		TRY(name_add(self, planned));
	TRY(counters_read(self->counters, &parts));
	self->one_to_one = is_one_to_one(self, parts);
	readings_sum(self, parts);
	return NULL;
}

struct tacho_error *tacho_counters_open(const char *events,
					const struct tacho_counters_options *options,
					struct tacho_counters **counters)
{
	*counters = calloc(1, sizeof(**counters));
	if (!*counters)
		return error_publish(error_no_memory());
	(*counters)->request = REQUEST_NONE;
	struct error *error = counters_make(*counters, events, options);
	if (error)
		tacho_counters_close(TAKE(*counters));
	return error_publish(error);
}

static struct error *all_switch(struct tacho_counters *self, bool on)
{
	TRY(counters_switch(self->counters, NULL, on));
	vector_each(name, &self->names) {
		if (name->is_tool)
			tool_meter_switch(&name->meter, on);
	}
	return NULL;
}

struct tacho_error *tacho_counters_start(struct tacho_counters *counters)
{
	struct error *error = cpus_follow(counters);

	return error_publish(error ? error : all_switch(counters, true));
}

struct tacho_error *tacho_counters_stop(struct tacho_counters *counters)
{
	struct error *error = all_switch(counters, false);

	return error_publish(error ? error : readings_update(counters));
}

static struct error *one_switch(struct tacho_counters *self, size_t index, bool on)
{
	if (index >= self->names.count)
		return error_new(ERROR_USAGE, "there is no event %zu: the counters have %zu", index,
				 self->names.count);
	struct named_event *name = &self->names.items[index];
	if (name->is_tool)
		tool_meter_switch(&name->meter, on);
	for (uint32_t event = 0; event < self->name_of_event.count; event++) {
		if (self->name_of_event.items[event] == index)
			TRY(counters_switch_event(self->counters, event, on));
	}
	return NULL;
}

struct tacho_error *tacho_counters_switch(struct tacho_counters *counters, size_t index, bool on)
{
	return error_publish(one_switch(counters, index, on));
}

struct tacho_error *tacho_counters_reset(struct tacho_counters *counters)
{
	struct error *error = counters_reset(counters->counters);

	vector_each(name, &counters->names) {
		if (name->is_tool)
			tool_meter_reset(&name->meter);
	}
	return error_publish(error ? error : readings_update(counters));
}

struct tacho_error *tacho_counters_read(struct tacho_counters *counters)
{
	return error_publish(readings_update(counters));
}

const struct tacho_reading *tacho_counters_get(const struct tacho_counters *counters, size_t index)
{
	return index < counters->names.count ? &counters->names.items[index].reading : NULL;
}

const char *tacho_counters_note(const struct tacho_counters *counters, size_t index,
				const char **hint)
{
	return note_publish(&counters->request.notes, index, hint);
}

void tacho_counters_close(struct tacho_counters *counters)
{
	if (!counters)
		return;
	counters_close(counters->counters);
	request_free(&counters->request);
	vector_free(&counters->names);
	vector_free(&counters->name_of_event);
	free(counters);
}
