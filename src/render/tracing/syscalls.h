/* What `trace` writes: perf trace's lines and tables, or JSON. */
#pragma once

#include "analysis/syscall/summary.h"
#include "base/json_writer.h"

struct trace_writer {
	struct output *output;
	struct json_writer *json; /* within an array, or NULL for lines */
	enum arch arch;
	bool whole_times; /* otherwise times count from `origin` */
	uint64_t origin;
	bool has_durations; /* lines have that column */
	bool kernel_frames; /* a call's stack has the kernel's frames too */
	uint32_t max_stack; /* 0 for no stacks */
	struct output line, word;
};

/* `item` is the current sample, whose stack is the call's; or NULL. */
MUST_CHECK struct error *trace_call_write(struct trace_writer *writer, const struct call *call,
					  struct session *session, const struct item *item);
MUST_CHECK struct error *trace_event_write(struct trace_writer *writer,
					   const struct tracepoint *format, struct session *session,
					   const struct item *item);
MUST_CHECK struct error *trace_fault_write(struct trace_writer *writer, bool is_major,
					   struct session *session, const struct item *item);
void trace_writer_free(struct trace_writer *writer);

void call_summary_write(const struct call_summary *summary, enum arch arch, bool with_errors,
			struct output *output);
/* The member "threads". */
void call_summary_write_json(const struct call_summary *summary, enum arch arch,
			     struct json_writer *json);
