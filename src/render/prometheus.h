/* Prometheus' text format, version 0.0.4. */
#pragma once

#include "base/output.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* A list of them ends with a NULL name. One whose value is NULL is left out. */
struct prometheus_label {
	const char *name;
	const char *value; /* any bytes */
};

/* Appends the text as words of a metric's name: in lower case, with '_' before each. */
void prometheus_write_words(const char *text, size_t length, struct output *output);
/* A name that ends in _total is a counter's, and any other a gauge's. The help is one line. */
void prometheus_write_family(const char *name, const char *help, struct output *output);
/* `labels` may be NULL. */
void prometheus_write_sample(const char *name, const struct prometheus_label *labels, double value,
			     struct output *output);
