/* The results of `tacho latency`, after call_latency_conclude(). */
#pragma once

#include "analysis/call_latency.h"
#include "base/json_writer.h"

void latency_write(const struct call_latency *latency, struct output *output);
/* The member "functions". */
void latency_write_json(const struct call_latency *latency, struct json_writer *json);
