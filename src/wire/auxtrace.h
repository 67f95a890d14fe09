/* The records that carry a hardware trace in perf.data. tacho stores traces, and decodes none. */
#pragma once

#include "wire/record.h"

/* RECORD_AUXTRACE. Its `size` bytes of trace follow it, and header.size does not count them. */
struct auxtrace_record {
	struct record header;
	uint64_t size;
	uint64_t offset; /* of the first byte, in all that the AUX area has held */
	uint64_t reference; /* the hardware's clock when it was read, to complete short times */
	uint32_t index; /* of the AUX area */
	int32_t tid, cpu;
	uint32_t reserved;
};

/* A reader's own type of record, never stored: the next bytes of the last AUXTRACE's trace. */
enum { SOURCE_RECORD_TRACE = 0x7ffe };

/* The first word of a RECORD_AUXTRACE_INFO. */
enum auxtrace_type { AUXTRACE_INTEL_PT = 1, AUXTRACE_ARM_SPE = 4 };

/* The body of a RECORD_TIME_CONV: from the hardware's clock to the records' times. */
struct time_conversion {
	uint64_t shift, multiplier, zero;
	uint64_t cycles, mask; /* for a clock of fewer than 64 bits */
	uint8_t is_known, is_short, reserved[6];
};

/* The PERF_AUX_FLAG_* of a PERF_RECORD_AUX. */
uint64_t aux_record_flags(const struct record *record);
/* For a note's hint: the commands that decode the trace in that file, or in a pipe for "-". */
void auxtrace_hint_write(const char *path, struct output *output);
