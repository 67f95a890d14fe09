/*
 * What a live source tells the off-CPU stage besides the kernel's switch records and samples. None
 * of it is stored.
 */
#pragma once

#include "wire/source.h"
#include "wire/wait.h"

enum { SOURCE_RECORD_WAKING = 0x7ff0, SOURCE_RECORD_RUN_DELAY };

struct waking_record {
	struct record header;
	int32_t tid;
	int32_t waker_tid; /* 0 for an interrupt */
};

struct run_delay_record {
	struct record header;
	int32_t tid;
	uint32_t cpu_limit; /* as in struct wait_facts */
	uint64_t delay; /* the thread's time waiting for a CPU in its life, as of the record's time
			 */
};

/*
 * The raw data of a look: a sample that was made from /proc while its thread was blocked. The
 * sample's time is from before the reading.
 */
struct wait_look {
	struct wait_facts facts;
	uint64_t stack_read_at; /* by then the stack had been read, and the facts had not */
};
