/*
 * Copies of the main timer, with periods of their own, that are opened on one thread during a
 * recording and that its later children inherit. Their records go to the main timer's rings, and
 * are taken for its own. One thread at a time.
 */
#pragma once

#include "capture/sample/prompt.h"

enum { MAX_TIMER_COPIES = 24 };

struct timer_copy {
	uint32_t serial; /* 0 while it is closed */
	int32_t owner;
	bool is_slow; /* the opener's to set */
	uint64_t opened_at;
	/* One for each CPU. They are kept when it closes, for the records that are still in rings.
	 */
	VECTOR(struct copied_event) events;
};

/* Start with all zeros but for the first three. */
struct timer_copies {
	const struct plan *plan;
	struct sampler *sampler;
	struct prompt *prompt; /* the copies wake its readers */

	struct timer_copy list[MAX_TIMER_COPIES];
	struct id_map by_kernel_id;
	uint32_t serials;
};

/* Gives a copy's attr its period, and whatever else differs from the main timer's. */
typedef void timer_configure(void *context, struct event_attr *attr, size_t ring_size);

/* NULL if it cannot be opened, or if there are too many. */
struct timer_copy *timer_copy_open(struct timer_copies *copies, int32_t tid,
				   timer_configure *configure, void *context);
/* For the owner and its later children. `draw` is called for each CPU. */
void timer_copy_set_period(struct timer_copy *copy, uint64_t (*draw)(void *context), void *context);
void timer_copy_close(struct timer_copy *copy);

/* If the id is a copy's, replaces it by the main timer's on that CPU. Otherwise NULL. */
struct timer_copy *timer_copies_translate(struct timer_copies *copies, uint64_t *kernel_id);
/* Call it when the prompt has been armed or disarmed on any CPU. */
void timer_copies_follow_prompt(struct timer_copies *copies);
void timer_copies_free(struct timer_copies *copies);
