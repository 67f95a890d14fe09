/* How long threads waited for a CPU, as a sorted table. */
#pragma once

#include "analysis/schedule.h"

/* A thread, or the threads of one name. */
struct latency_row {
	const struct sched_thread *first;
	uint32_t thread_count;
	uint64_t runtime;
	struct delays delays;
};

struct latency_table {
	VECTOR(struct latency_row) rows;
	uint64_t runtime, count;
};

enum latency_key {
	LATENCY_AVG,
	LATENCY_MAX,
	LATENCY_SWITCH,
	LATENCY_RUNTIME,
	LATENCY_PID,
	LATENCY_KEY_COUNT
};

struct latency_order {
	enum latency_key keys[LATENCY_KEY_COUNT];
	size_t count; /* ties go on to all the keys, in the order above */
};

/* Takes names with commas between. */
MUST_CHECK struct error *latency_order_parse(const char *text, struct latency_order *order);
/* Leaves out idle threads and those that never got a CPU. `table` is to be freed in any case. */
MUST_CHECK struct error *latency_table_make(const struct schedule *schedule, bool by_thread,
					    struct latency_order order,
					    struct latency_table *table);
void latency_table_free(struct latency_table *table);
