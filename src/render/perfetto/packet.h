/* The packets and tracks of a Perfetto trace. Field numbers are those of perfetto_trace.proto. */
#pragma once

#include "base/protobuf.h"
#include "session/item.h"

enum {
	PACKET_FTRACE_EVENTS = 1,
	PACKET_PROCESS_TREE = 2,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SYSTEM_INFO = 45,
	PACKET_DEFAULTS = 59,
	PACKET_TRACK_DESCRIPTOR = 60,
	PACKET_PERF_SAMPLE = 66,
};

/* Interned ids belong to a sequence. The samples of event N are on SEQUENCE_OF_EVENTS + N. */
enum { SEQUENCE_MAIN = 1, SEQUENCE_OF_EVENTS };

enum { TRACK_EVENT_ANNOTATIONS = 4, TRACK_EVENT_NAME = 23 };

enum track_event_type { SLICE_BEGIN = 1, SLICE_END, INSTANT, COUNTER };

/* Start as { .output = output }. */
struct packets {
	struct output *output;
	/* The message that the packet will hold, and one for each level below it. */
	struct output body, inner, innermost;
	struct output packet, text;
	uint64_t tracks; /* the last uuid of a counter's track */
};

/* Writes `body` as that field of a packet, and empties it. A time of 0 is left out. */
void packet_write(struct packets *packets, uint32_t sequence, uint64_t time, unsigned field);
/* The same for the first packet of a sequence. */
void packet_write_first(struct packets *packets, uint32_t sequence, unsigned field);
/* Any bytes, as printable UTF-8. */
void packet_text(struct packets *packets, struct output *message, unsigned field, const char *text);

/* Names the task's thread and process, and gives the thread a track for slices. */
void task_describe(struct packets *packets, const struct task *task);
uint64_t task_track(const struct task *task);
/* Gives the uuid of a new track, which belongs to the task's thread unless that is NULL. */
uint64_t counter_track_add(struct packets *packets, const char *name, const struct task *task);
/* Writes what `body` holds as an event of that track. */
void track_event_write(struct packets *packets, uint64_t track, uint64_t time,
		       enum track_event_type type);
void counter_write(struct packets *packets, uint64_t track, uint64_t time, double value);

void packets_free(struct packets *packets);
