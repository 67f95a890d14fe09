/* A built report as one JSON object, which docs/reference/formats.md describes. */
#pragma once

#include "analysis/report/report.h"
#include "base/json_writer.h"

/* Each table must have one column: its events are not a group. */
MUST_CHECK struct error *report_write_json(const struct report *report, const struct notes *notes,
					   struct output *output);

/* The member "notes": an array of objects, each with a message and a hint. */
void notes_write_json(const struct notes *notes, struct json_writer *json);
