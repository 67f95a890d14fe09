/* Runs the commands of compare, one at a time, and adds what each run cost to the results. */
#pragma once

#include "cli/common/capture_run.h"
#include "cli/compare/results.h"
#include "cli/stat/events.h"

/* All zeros can be closed. */
struct runner {
	struct results *results;
	struct capture_run capture; /* the caller prints its notes */
	struct stat_events events;
	struct stat_scheme scheme; /* from the first run that is kept */
	VECTOR(size_t) event_of_measure; /* from MEASURE_FIRST_EVENT on */
	VECTOR(char **) words; /* by command */
	struct arena arena;
};

/* `results` has its commands, and gains its measures. */
MUST_CHECK struct error *runner_open(struct runner *runner, struct capture_options *options,
				     bool show_output, struct results *results);
/*
 * A warm-up is not `kept`, and nor is a run that a signal to tacho ends. A run that fails is an
 * error, and its status is in `capture`.
 */
MUST_CHECK struct error *runner_run(struct runner *runner, size_t command, bool kept);
void runner_close(struct runner *runner);

#define QUOTING_HINT "quote each command with its arguments: tacho compare 'ls -l' 'ls -a'"
