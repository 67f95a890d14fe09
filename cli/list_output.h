/* The layouts of `tacho list`, which are perf's. */
#pragma once

#include "base/json_writer.h"
#include "cli/common/options.h"
#include "event/listing.h"
#include "metric/library.h"

struct list_style {
	bool json, names_only;
	enum choice descriptions; /* if unset, only events that have a topic are described */
	bool long_descriptions, encodings;
};

/* Start as { .output, .style }, write the entries, then call list_finish(). */
struct list_writer {
	struct output *output;
	const struct list_style *style;
	struct json_writer json;
	size_t written;
	const char *topic; /* of the latest entry */
};

void list_write_event(struct list_writer *writer, const struct listed_event *event);
void list_write_metric(struct list_writer *writer, const struct metric_definition *metric);
/* `description` may be NULL. */
void list_write_group(struct list_writer *writer, const char *name, const char *description);
void list_finish(struct list_writer *writer);
