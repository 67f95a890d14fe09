/* What the options of `tacho top` fill in. */
#pragma once

#include "analysis/report/plan.h"
#include "cli/common/annotation_options.h"
#include "cli/common/command.h"
#include "cli/record/settings.h"

struct top_settings {
	struct capture_options capture;
	struct sampling_settings sampling;
	struct input_options input; /* its filters, names and stacks: there is no file */
	struct report_options report;
	struct annotation_settings annotation;

	double delay; /* in seconds */
	int64_t max_rows, min_samples; /* 0 if not given */
	bool zeroes, hides_kernel, hides_user;
	bool stdio, tui;

	/* These become parts of `report` once all options are known. */
	enum choice children;
	const char *percentage;
};

MUST_CHECK struct error *top_run(struct top_settings *settings, struct invocation *invocation);
