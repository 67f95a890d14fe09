/* Events, a target and a plan for them, on the calling thread unless the test says otherwise. */
#pragma once

#include "capture/count/counters.h"
#include "capture/open/dummy.h"
#include "capture/sample/sampler.h"
#include "event/parse.h"
#include "unit.h"

struct fixture {
	struct event_list events;
	struct target target;
	struct notes notes;
	struct plan plan;
	struct counters *counters;
	struct sampler *sampler;
};

#define AUTO_FIXTURE CLEANUP(fixture_free)

static inline void fixture_plan(struct fixture *fixture, enum target_kind kind, const char *events)
{
	AUTO(catalogue_free) struct catalogue *catalogue = NULL;
	struct event_attr attr = dummy_attr();

	if (attr_try(&attr, 0, -1) && !getenv("CI"))
		skip();
	fixture->target = (struct target){ .kind = kind, .no_inherit = kind == TARGET_THREADS };
	assert_ok(number_set_add(&fixture->target.ids, getpid()));
	assert_ok(catalogue_new(&(struct catalogue_options){ 0 }, &catalogue));
	assert_ok(event_list_parse(&fixture->events, catalogue, events));
	assert_ok(plan_make(&fixture->plan, &fixture->events, &fixture->target,
			    &(struct plan_options){ .notes = &fixture->notes }));
}

static inline bool fixture_noted(const struct fixture *fixture, const char *text)
{
	vector_each(note, &fixture->notes.list) {
		if (strstr(note->message, text))
			return true;
	}
	return false;
}

static inline void fixture_free(struct fixture *fixture)
{
	counters_close(fixture->counters);
	sampler_close(fixture->sampler);
	plan_free(&fixture->plan);
	notes_free(&fixture->notes);
	target_free(&fixture->target);
	event_list_free(&fixture->events);
}
