/* An annotation as text. */
#pragma once

#include "render/annotate/annotation.h"

enum listing_figure { FIGURE_PERCENT, FIGURE_SAMPLES, FIGURE_PERIOD };

struct listing_style {
	enum listing_figure figure;
	bool of_samples; /* shares are of the number of samples, and not of the period */
	bool global; /* shares are of the whole event, and not of the function */
	bool lines; /* an instruction with samples ends in its file and line */
	bool full_paths, raw_bytes, colour;
};

struct listing_column {
	const char *event;
	struct weight total;
};

/* The listing ends with a line for each of the annotation's rows, and then an empty one. */
MUST_CHECK struct error *listing_write(const struct annotation *annotation,
				       const struct listing_column *columns,
				       const struct listing_style *style, struct output *output);
