/* What a program asks of the made-up tracing hardware in tests/unit/aux_stand_in.c. */
#pragma once

#include <stdint.h>

#define TRACE_SOCKET "hardware"
/* The hardware's clock ticks twice a nanosecond, from this time on. */
#define TRACE_TIME_ZERO 1000

enum trace_manner {
	TRACE_IF_ROOM, /* as if the recorder always kept up: with no room, nothing happens */
	TRACE_HELD_BACK, /* the same, but the head stays where it is until the event goes off */
	TRACE_UNTIL_FULL, /* again and again, until the kernel truncates the trace */
};

struct trace_request {
	int32_t pid, tid, cpu;
	int32_t ancestor; /* from which it inherits events */
	uint64_t time;
	uint64_t file_offset; /* of the code that ran, for address filters */
	uint32_t manner, size;
	uint8_t bytes[96];
};
