/* What the options of `tacho top` fill in. */
#pragma once

#include "cli/command.h"
#include "cli/input.h"
#include "cli/record/settings.h"
#include "render/annotate/annotation.h"
#include "render/report/plan.h"

struct top_settings {
	struct capture_options capture;
	struct sampling_settings sampling;
	struct input_options input; /* its filters, names and stacks: there is no file */
	struct report_options report;

	double delay; /* in seconds */
	int64_t most_rows, least_samples; /* 0 if not given */
	bool zeroes, hides_kernel, hides_user;
	bool stdio, tui;

	/* These become parts of `report` and `annotating` once all options are known. */
	enum choice children, source;
	const char *percentage, *syntax;
	int64_t prefix_strip;
	struct annotation_options annotating;
};

MUST_CHECK struct error *top_run(struct top_settings *settings, struct invocation *invocation);
