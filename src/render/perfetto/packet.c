#include "render/perfetto/packet.h"

#include <endian.h>

#include "base/escape.h"

enum { TRACE_PACKET = 1, PACKET_TIMESTAMP = 8, PACKET_SEQUENCE = 10, PACKET_FLAGS = 13 };
enum { CLEARS_INTERNED = 1, NEEDS_INTERNED = 2 };
enum { TRACK_UUID = 1, TRACK_NAME, TRACK_THREAD = 4, TRACK_PARENT, TRACK_COUNTER = 8 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5 };
enum { TREE_PROCESSES = 1, PROCESS_PID = 1, PROCESS_COMMAND = 3 };
enum { EVENT_TYPE = 9, EVENT_TRACK = 11, EVENT_DOUBLE_VALUE = 44, PROTOBUF_FIXED64 = 1 };

static void packet_end(struct packets *packets, uint32_t sequence, unsigned flags, unsigned field)
{
	protobuf_varint(&packets->packet, PACKET_SEQUENCE, sequence);
	protobuf_varint(&packets->packet, PACKET_FLAGS, flags);
	protobuf_nest(&packets->packet, field, &packets->body);
	protobuf_nest(packets->output, TRACE_PACKET, &packets->packet);
}

void packet_write(struct packets *packets, uint32_t sequence, uint64_t time, unsigned field)
{
	protobuf_number(&packets->packet, PACKET_TIMESTAMP, time);
	packet_end(packets, sequence, NEEDS_INTERNED, field);
}

void packet_write_first(struct packets *packets, uint32_t sequence, unsigned field)
{
	packet_end(packets, sequence, CLEARS_INTERNED, field);
}

void packet_text(struct packets *packets, struct output *message, unsigned field, const char *text)
{
	escape_terminal(&packets->text, text);
	protobuf_nest(message, field, &packets->text);
}

/* Above those of counters. */
uint64_t task_track(const struct task *task)
{
	return id_pair((uint32_t)task->pid + 2, (uint32_t)task->tid);
}

void task_describe(struct packets *packets, const struct task *task)
{
	protobuf_varint(&packets->inner, PROCESS_PID, (uint32_t)task->pid);
	packet_text(packets, &packets->inner, PROCESS_COMMAND, task->process_name);
	protobuf_nest(&packets->body, TREE_PROCESSES, &packets->inner);
	packet_write(packets, SEQUENCE_MAIN, 0, PACKET_PROCESS_TREE);

	protobuf_varint(&packets->inner, THREAD_PID, (uint32_t)task->pid);
	protobuf_varint(&packets->inner, THREAD_TID, (uint32_t)task->tid);
	packet_text(packets, &packets->inner, THREAD_NAME, task->name);
	protobuf_varint(&packets->body, TRACK_UUID, task_track(task));
	protobuf_nest(&packets->body, TRACK_THREAD, &packets->inner);
	packet_write(packets, SEQUENCE_MAIN, 0, PACKET_TRACK_DESCRIPTOR);
}

uint64_t counter_track_add(struct packets *packets, const char *name, const struct task *task)
{
	protobuf_varint(&packets->body, TRACK_UUID, ++packets->tracks);
	packet_text(packets, &packets->body, TRACK_NAME, name);
	protobuf_number(&packets->body, TRACK_PARENT, task ? task_track(task) : 0);
	protobuf_bytes(&packets->body, TRACK_COUNTER, "", 0);
	packet_write(packets, SEQUENCE_MAIN, 0, PACKET_TRACK_DESCRIPTOR);
	return packets->tracks;
}

/* An event at time 0 needs its time too. */
void track_event_write(struct packets *packets, uint64_t track, uint64_t time,
		       enum track_event_type type)
{
	protobuf_varint(&packets->body, EVENT_TYPE, type);
	protobuf_varint(&packets->body, EVENT_TRACK, track);
	protobuf_varint(&packets->packet, PACKET_TIMESTAMP, time);
	packet_end(packets, SEQUENCE_MAIN, NEEDS_INTERNED, PACKET_TRACK_EVENT);
}

void counter_write(struct packets *packets, uint64_t track, uint64_t time, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	output_uleb(&packets->body, EVENT_DOUBLE_VALUE << 3 | PROTOBUF_FIXED64);
	output_u64(&packets->body, htole64(bits));
	track_event_write(packets, track, time, COUNTER);
}

void packets_free(struct packets *packets)
{
	output_free(&packets->body);
	output_free(&packets->inner);
	output_free(&packets->innermost);
	output_free(&packets->packet);
	output_free(&packets->text);
}
