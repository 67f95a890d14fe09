/* Replaces a live session by one that has only the living processes. */
#include "session/pipeline.h"
#include "session/session.h"
#include "session/survivors.h"

uint64_t session_size(struct session *session)
{
	/* Locations count for a quarter of their size, since the next generation must find them
	 * again. */
	enum { RECORD_BYTES = 256, LOCATION_BYTES = 64 };

	return pipeline_of(session)->sideband_records * RECORD_BYTES +
	       session->locations.count * LOCATION_BYTES + object_set_size(session->objects);
}

uint64_t session_time(struct session *session)
{
	return pipeline_of(session)->tracker.time;
}

#define MOVE(to, from) ((to) = (from), memset(&(from), 0, sizeof(from)))

struct error *session_rotate(struct session *session, struct session **next)
{
	struct pipeline *old = pipeline_of(session), *new = malloc(sizeof(*new));

	TRY_ALLOCATE(new);
	*new = (struct pipeline){
		.session = { session->recording, session->objects, session->pool },
		.options = old->options,
		.source = old->source,
		.is_retired = true,
	};
	AUTO(session_close) struct session *made = &new->session;
	TRY(pipeline_open(new));
	TRY(object_set_renew(session->objects, session_time(session)));
	TRY(survivors_carry(&new->tracker, &old->tracker));
	TRY(quality_summarize(session, &made->quality));
	TRY(cgroups_copy(&made->cgroups, &session->cgroups));

	MOVE(new->remap_check, old->remap_check);
	MOVE(new->groups, old->groups);
	MOVE(made->watch, session->watch);
	MOVE(new->last_stage, old->last_stage);
	new->is_retired = false;
	old->is_retired = true;
	*next = TAKE(made);
	if ((*next)->watch)
		TRY(watch_rotate((*next)->watch, &new->tracker));
	for (struct stage *stage = new->last_stage; stage; stage = stage->input)
		stage->session = *next;
	for (struct stage *stage = new->last_stage; stage; stage = stage->input)
		TRY(stage->rotate ? stage->rotate(stage) : NULL);
	/* The source may now drop old command lines, which moves the others. */
	command_index_free(&new->tracker.threads.commands);
	return NULL;
}

struct error *session_replay(struct session *session, struct recording *into,
			     struct output *records)
{
	cgroups_replay(&session->cgroups, &into->events.items[0]->attr, records);
	return survivors_replay(&pipeline_of(session)->tracker, into, records);
}
