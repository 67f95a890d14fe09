/* What the options of `tacho report` fill in. */
#pragma once

#include "analysis/report/plan.h"
#include "cli/common/annotation_options.h"
#include "cli/common/command.h"

struct report_settings {
	struct input_options input;
	struct report_options report;
	struct annotation_settings annotation;

	/* These become parts of `report` once all options are known. */
	enum choice children, group, branches, skip_empty;
	bool memory, wall, inverted;
	int verbose;
	const char *percentage;

	bool tui, stdio, json, quiet;
	const char *separator, *colour;
	bool header, header_only, full_header, statistics;
	bool hierarchy, dump, tasks, mmaps, thread_counts;
	const char *event;
};

extern const struct option_table report_option_tables[];

/* The command itself, for a struct report_settings. */
MUST_CHECK struct error *report_run(void *settings, struct invocation *invocation);

/* Takes what -g takes, such as "graph,0.5,caller", for a struct graph_options. */
MUST_CHECK struct error *graph_options_parse(void *field, const char *text);
