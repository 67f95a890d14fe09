/* The views of a schedule, in the layouts of `perf sched`. */
#pragma once

#include "analysis/sched_latency.h"
#include "base/json_writer.h"

void sched_latency_write(const struct latency_table *table, struct output *output);
/* The members "tasks", "runtime_ms" and "count". */
void sched_latency_write_json(const struct latency_table *table, struct json_writer *json);

/* What a thread is called in a view. It is made again only when the thread's name changes. */
struct thread_label {
	char comm[COMM_SIZE + 1];
	uint64_t serial; /* of its thread */
	int32_t pid;
	uint8_t size, width;
	char text[4 * COMM_SIZE + 32]; /* escaped */
};

struct timehist {
	bool shows_next, shows_state, shows_priority, shows_cpus;
	uint32_t cpu_count; /* for `shows_cpus` */
	uint32_t max_stack; /* 0 for no stacks */
	VECTOR(struct thread_label) labels; /* by thread; the caller frees it */
};

void timehist_write_header(const struct timehist *timehist, struct output *output);
/* The item is the event's, and the session's current one. */
MUST_CHECK struct error *timehist_write(struct timehist *timehist, struct session *session,
					const struct item *item, const struct sched_event *event,
					struct output *output);
/* An element of an array. */
MUST_CHECK struct error *timehist_write_json(const struct timehist *timehist,
					     struct session *session, const struct item *item,
					     const struct sched_event *event,
					     struct json_writer *json);

/* With `by_state`, the threads' waits in place of their runs. */
MUST_CHECK struct error *sched_summary_write(const struct schedule *schedule, bool by_state,
					     struct output *output);
/* The members "threads", "cpus" and "duration_ms". */
void sched_summary_write_json(const struct schedule *schedule, struct json_writer *json);

/* A line for each switch. A CPU that has no column gets one at its first. All zeros has none. */
struct sched_map {
	VECTOR(struct map_cell) cells; /* by column */
	VECTOR(struct map_name) names; /* by thread */
	uint32_t name_count;
	bool has_named_idle;
};

MUST_CHECK struct error *sched_map_add_cpu(struct sched_map *map, uint32_t cpu);
MUST_CHECK struct error *sched_map_write(struct sched_map *map, const struct sched_event *event,
					 struct output *output);
void sched_map_free(struct sched_map *map);

/* "COMM[TID]", or "COMM[TID/PID]"; not escaped. */
void sched_thread_write(const struct sched_thread *thread, struct output *output);
/* The members "comm", "tid" and "pid". */
void sched_thread_write_json(const struct sched_thread *thread, struct json_writer *json);
