/* All that a flame graph shows, as plain data that outlives the sessions it was made from. */
#pragma once

#include "render/events.h"
#include "render/flame/slicer.h"
#include "render/stack_tree.h"

/* Names are ids in the tree's texts. */
struct flame_event {
	uint32_t name;
	bool counts_time;
	uint32_t index; /* in the subject's recording */
};

struct flame_thread {
	uint32_t name;
	int32_t tid;
};

/* The samples whose stacks end in one node. */
struct flame_row {
	uint32_t node, event, thread, slice;
	struct weight weight;
};

struct flame_side {
	uint32_t title;
	VECTOR(struct flame_row) rows;
};

/* Start as all zeros, but for the options here and in the tree. */
struct flame {
	bool compares; /* it will have a base, whose threads may have other names */
	bool inverted; /* the innermost frames are at the root */

	struct stack_tree tree;
	VECTOR(struct flame_event) events;
	struct interner threads; /* of struct flame_thread */
	struct slicer slicer; /* its marks are the details of the subject's profile */
	struct flame_side subject, base;
	struct notes notes;
};

MUST_CHECK struct error *flame_set_subject(struct flame *flame, const struct profile *profile,
					   const struct event_indexes *events, const char *title);
/* After the subject, each of whose events the base must have too. The tree has both sessions. */
MUST_CHECK struct error *flame_set_base(struct flame *flame, const struct profile *profile,
					const char *title);
void flame_free(struct flame *flame);

/* One page that needs no other file. */
MUST_CHECK struct error *flame_write_html(const struct flame *flame, struct output *output);
/* A picture of the first event. */
MUST_CHECK struct error *flame_write_svg(const struct flame *flame, struct output *output);

static inline const char *flame_text(const struct flame *flame, uint32_t id)
{
	return interner_get(&flame->tree.texts, id);
}
