/* What the options of `tacho serve` fill in. */
#pragma once

#include "capture/sample/sampling.h"
#include "cli/common/capture_options.h"

struct serve_settings {
	const char *address; /* to listen on */
	const char *token_file;
	const char *tls_certificate, *tls_key;
	struct capture_options capture;
	struct sampling_options sampling;
	size_t ring_size; /* 0 to suit the samples */
	uint64_t history_age, history_size;
};
