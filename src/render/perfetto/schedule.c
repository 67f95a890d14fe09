#include "render/perfetto/schedule.h"

enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT,
	EVENT_TIME = 1,
	EVENT_TID,
	SCHED_SWITCH = 4,
	SCHED_WAKING = 20
};
enum { PREV_COMM = 1, PREV_TID, PREV_STATE = 4, NEXT_COMM, NEXT_TID };
enum { WAKING_COMM = 1, WAKING_TID };
enum { INFO_UTSNAME = 1, UTS_SYSTEM = 1, UTS_RELEASE = 3, UTS_MACHINE };

void schedule_begin(struct packets *packets, const struct recording *recording)
{
	packet_text(packets, &packets->inner, UTS_SYSTEM, "Linux");
	packet_text(packets, &packets->inner, UTS_RELEASE, recording->os_release ?: "");
	packet_text(packets, &packets->inner, UTS_MACHINE, recording->machine ?: "");
	protobuf_nest(&packets->body, INFO_UTSNAME, &packets->inner);
	packet_write_first(packets, SEQUENCE_MAIN, PACKET_SYSTEM_INFO);
}

/* `innermost` holds the event's own fields. */
static void event_write(struct packets *packets, uint32_t cpu, uint64_t time, int32_t tid,
			unsigned field)
{
	protobuf_varint(&packets->inner, EVENT_TIME, time);
	protobuf_varint(&packets->inner, EVENT_TID, (uint32_t)tid);
	protobuf_nest(&packets->inner, field, &packets->innermost);
	protobuf_varint(&packets->body, BUNDLE_CPU, cpu);
	protobuf_nest(&packets->body, BUNDLE_EVENT, &packets->inner);
	packet_write(packets, SEQUENCE_MAIN, 0, PACKET_FTRACE_EVENTS);
}

static unsigned state_bits(enum run_end end)
{
	static const unsigned bits[] = {
		[RUN_PREEMPTED] = 0, [RUN_SLEEPS] = 1, [RUN_AWAITS_IO] = 2, [RUN_EXITS] = 16
	};

	return bits[end];
}

/* Perfetto leaves the idle thread's time blank, which also suits time that was not recorded. */
void schedule_write_run(void *context, const struct run *run)
{
	struct packets *packets = context;
	struct output *fields = &packets->innermost;

	packet_text(packets, fields, PREV_COMM, "swapper");
	protobuf_varint(fields, PREV_TID, 0);
	packet_text(packets, fields, NEXT_COMM, run->comm);
	protobuf_varint(fields, NEXT_TID, (uint32_t)run->tid);
	event_write(packets, run->cpu, run->start, 0, SCHED_SWITCH);

	packet_text(packets, fields, PREV_COMM, run->comm);
	protobuf_varint(fields, PREV_TID, (uint32_t)run->tid);
	protobuf_varint(fields, PREV_STATE, state_bits(run->reason));
	packet_text(packets, fields, NEXT_COMM, "swapper");
	protobuf_varint(fields, NEXT_TID, 0);
	event_write(packets, run->cpu, run->end, run->tid, SCHED_SWITCH);
}

void schedule_write_wakeup(void *context, const struct wakeup *wakeup)
{
	struct packets *packets = context;

	packet_text(packets, &packets->innermost, WAKING_COMM, wakeup->comm);
	protobuf_varint(&packets->innermost, WAKING_TID, (uint32_t)wakeup->tid);
	event_write(packets, wakeup->cpu, wakeup->time, wakeup->waker_tid, SCHED_WAKING);
}
