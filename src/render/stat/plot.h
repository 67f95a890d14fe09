/* Gathers the intervals of a run, and draws each event and figure over time as SVG. One thread. */
#pragma once

#include "analysis/stat/sheet.h"
#include "base/interner.h"
#include "base/output.h"

/* The cause of a gap is this, or the number of a CPU that was offline. */
#define PLOT_DISABLED (-1)

struct plot_step {
	uint64_t start, end;
	double value;
};

struct plot_line {
	uint32_t panel, place;
	VECTOR(struct plot_step) steps;
};

struct plot_panel {
	const char *title, *unit;
	double lowest, highest;
};

struct plot_gap {
	int cause;
	uint64_t start, end; /* the end is UINT64_MAX while it lasts */
};

/* All zeros is an empty plot. */
struct stat_plot {
	struct interner panel_keys, places;
	VECTOR(struct plot_panel) panels;
	struct id_map line_index; /* by panel and place */
	VECTOR(struct plot_line) lines;
	VECTOR(struct plot_gap) gaps;
	uint64_t end; /* of the last interval */
	struct arena arena;
};

MUST_CHECK struct error *stat_plot_add(struct stat_plot *plot, const struct stat_sheet *interval);
/* Begins or ends a shaded period. Saying either twice changes nothing. */
MUST_CHECK struct error *stat_plot_gap(struct stat_plot *plot, int cause, uint64_t time,
				       bool begins);
void stat_plot_draw(const struct stat_plot *plot, const char *subject, struct output *output);
void stat_plot_free(struct stat_plot *plot);
