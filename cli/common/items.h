/* The items of an input, in the forms that several commands write. */
#pragma once

#include "cli/common/input.h"
#include "perfdata/write/rewrite.h"

/* Adds a sample or a record, with its unwound stack if the rewrite wants it. `chain` is scratch. */
MUST_CHECK struct error *item_rewrite(const struct item *item, struct rewrite *rewrite,
				      struct output *chain);

/* Start with what is wanted. */
struct samples_json {
	bool inlines;
	bool is_document; /* in the layout of `perf data convert`, and not a line for each */
	uint64_t count; /* of the samples that were written */
};

/* Writes the samples that are left in a started input, or until the output fails. */
MUST_CHECK struct error *samples_write_json(struct input *input, struct samples_json *json,
					    struct output *output);
