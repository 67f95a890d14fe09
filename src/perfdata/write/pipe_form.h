/* The records that stand in for a file's header and sections in pipe form. They are appended. */
#pragma once

#include "base/vector.h"
#include "perfdata/write/feature_write.h"

/* All zeros is a pipe to which nothing has been sent. */
struct pipe_form {
	VECTOR(size_t) ids_sent; /* for each event that was sent */
};

MUST_CHECK struct error *pipe_form_begin(struct pipe_form *pipe,
					 const struct description *description,
					 struct output *output);
/* The events and ids that the recording has gained. */
MUST_CHECK struct error *pipe_form_update(struct pipe_form *pipe, const struct recording *recording,
					  struct output *output);
MUST_CHECK struct error *pipe_form_end(const struct description *description,
				       struct output *output);
void pipe_form_free(struct pipe_form *pipe);
