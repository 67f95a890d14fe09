/* What the options of `tacho serve` fill in. */
#pragma once

#include "capture/sample/sampling.h"
#include "cli/stat/settings.h"

struct serve_settings {
	const char *address; /* to listen on */
	const char *token_file;
	const char *tls_certificate, *tls_key;
	struct capture_options capture;
	struct sampling_options sampling;
	size_t ring_size; /* 0 to suit the samples */
	uint64_t history_age, history_size;
	struct stat_metric_options metrics;
	const char *each_cgroup; /* to count in */
	const char *folder; /* for the series, or NULL */
	uint64_t max_age, max_size; /* of that; 0 for the default */
};
