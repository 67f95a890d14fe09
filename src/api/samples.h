/* The iterator, which a file's handle and a sampler's both embed. */
#pragma once

#include "api/api.h"
#include "session/session.h"

struct samples_origin {
	/* Before the first item, and after each wait. May be NULL. */
	struct error *(*refill)(struct tacho_samples *samples);
	/* In place of session_next(). May be NULL. */
	struct error *(*next)(struct tacho_samples *samples, const struct item **item);
	/* Adds the notes that only the origin has, at the end. May be NULL. */
	void (*describe)(struct tacho_samples *samples);
	/* Frees the handle that holds the iterator; NULL if that is not the iterator's to do. */
	void (*close)(struct tacho_samples *samples);
};

/* Set the first four members, and leave the rest zero. */
struct tacho_samples {
	const struct samples_origin *origin;
	struct session *session;
	struct notes *notes;
	bool with_lines;

	bool filled, ended;
	struct tacho_sample sample;
	VECTOR(struct tacho_frame) frames;
	VECTOR(const struct tacho_frame *) pointers;
};

void samples_free(struct tacho_samples *samples);
