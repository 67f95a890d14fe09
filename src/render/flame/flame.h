/* All that a flame graph shows, as plain data that outlives the sessions it was made from. */
#pragma once

#include "analysis/events.h"
#include "analysis/filter.h"
#include "analysis/stack_tree.h"
#include "render/flame/time_buckets.h"

/* Names and words are ids in the tree's texts. Events are indexes in the subject's recording. */

/* What the widths can stand for: one event, or the sum of several. */
struct flame_measure {
	uint32_t name;
	bool counts_time, is_wall_time;
	VECTOR(uint32_t) events;
};

struct flame_thread {
	uint32_t name;
	uint32_t word; /* the name, for a shell */
	int32_t tid;
};

struct flame_filter {
	const char *option;
	uint32_t word;
};

/* The samples whose stacks end in one node. */
struct flame_row {
	uint32_t node, event, thread, slice;
	struct weight weight;
};

/* A wait that lies in several slices, so that a range may hold only a part of it. */
struct flame_wait {
	uint32_t node, event, thread;
	uint64_t from, period;
};

struct flame_side {
	uint32_t title;
	VECTOR(struct flame_row) rows;
	VECTOR(double) variances; /* of each row's period; only in a comparison */
	VECTOR(struct flame_wait) waits; /* these are in no row */
};

/* Start as all zeros, but for the options here and in the tree. */
struct flame {
	bool compares; /* it will have a base, whose threads may have other names */
	bool inverted; /* the innermost frames are at the root */
	bool is_still; /* a picture, which has one measure and no slices */
	bool is_served; /* of a server's history, which 'report' cannot read */

	struct stack_tree tree;
	VECTOR(struct flame_measure) measures; /* it opens on the first */
	VECTOR(bool) event_is_wait;
	struct interner threads; /* of struct flame_thread */
	struct time_buckets time_buckets; /* its marks are the details of the subject's profile */
	struct flame_side subject, base;
	VECTOR(struct flame_filter) filters;
	struct time_spans kept_times;
	struct notes notes;
};

/* Adds a sample to a profile that the flame will take, apart from those that it must tell apart. */
MUST_CHECK struct error *flame_count_sample(struct flame *flame, struct profile *profile,
					    const struct item *item);
/* Before the rest. `base` may be NULL, and `name` is as in events_choose(). */
MUST_CHECK struct error *flame_choose_measures(struct flame *flame, const struct profile *subject,
					       const struct profile *base, const char *name);
/* For the options that the page offers for 'report'. */
MUST_CHECK struct error *flame_set_filters(struct flame *flame,
					   const struct filter_options *options,
					   const struct time_spans *times, int64_t max_stack);
MUST_CHECK struct error *flame_set_subject(struct flame *flame, const struct profile *profile,
					   const char *title);
/*
 * After the subject, each of whose events the base must have too. The tree has both sessions, and
 * the details of both profiles are from comparison_period_class().
 */
MUST_CHECK struct error *flame_set_base(struct flame *flame, const struct profile *profile,
					const char *title);
void flame_free(struct flame *flame);

/* One page that needs no other file. */
MUST_CHECK struct error *flame_write_html(const struct flame *flame, struct output *output);
/* A picture of the first measure. */
MUST_CHECK struct error *flame_write_svg(const struct flame *flame, struct output *output);

bool flame_measure_has(const struct flame_measure *measure, uint32_t event);
/* By the subject's event, the base's plus one, or 0. The caller frees the list. */
MUST_CHECK struct error *flame_pair_events(const struct recording *subject,
					   const struct recording *base, uint32_t **partners);
/* Interns any bytes, quoted so that a shell reads them as one word. */
MUST_CHECK struct error *flame_shell_word(struct flame *flame, const char *text, uint32_t *id);

/* What keeps apart the rows of one slice. */
static inline uint64_t flame_row_key(const struct flame *flame, const struct flame_row *row)
{
	return id_pair(row->node, row->thread * (uint32_t)flame->event_is_wait.count + row->event);
}

static inline const char *flame_text(const struct flame *flame, uint32_t id)
{
	return interner_get(&flame->tree.texts, id);
}
