/* PERF_RECORD_SAMPLE, whose layout follows from the event's attr. Conventions are record.h's. */
#pragma once

#include "wire/record.h"

struct sample_registers {
	uint64_t abi; /* PERF_SAMPLE_REGS_ABI_NONE if the sample has none */
	uint64_t mask;
	const uint64_t *values; /* one for each bit of the mask */
};

struct sample_branch {
	uint64_t from, to;
	uint64_t flags; /* the bit fields of perf_branch_entry */
};

/* One member of the values that read() gives, or that PERF_SAMPLE_READ puts in a sample. */
struct counter_value {
	uint64_t value, id, lost;
};

struct counter_values {
	uint64_t count; /* 1 unless the format has PERF_FORMAT_GROUP */
	uint64_t time_enabled, time_running;
	uint64_t format;
	const uint64_t *words; /* all that read() gave; counter_values_at() reads them */
};

/* A field that the event does not record is zero, unless it says otherwise. */
struct sample {
	struct sample_id sample_id;
	uint16_t misc; /* of the record's header */
	uint64_t ip, address;
	uint64_t
		period; /* without PERF_SAMPLE_PERIOD: as in perf, the attr's period or frequency */
	struct counter_values read;
	const uint64_t *chain; /* addresses and PERF_CONTEXT_* markers, innermost first */
	uint64_t chain_length;
	struct bytes raw;
	const struct sample_branch *branches;
	uint64_t branch_count, branch_index;
	const uint64_t *branch_counters;
	struct sample_registers user_registers, interrupt_registers;
	struct bytes
		stack; /* the part of the copy that the kernel filled, from the stack pointer up */
	uint64_t weight;
	uint16_t instruction_latency, retire_latency; /* the rest of PERF_SAMPLE_WEIGHT_STRUCT */
	uint64_t data_source, transaction, physical_address, cgroup;
	uint64_t data_page_size, code_page_size;
	struct bytes aux;
};

bool sample_decode(const struct record *record, const struct event_attr *attr,
		   struct sample *sample);
/* Checks the whole sample as that does, but keeps only its `read`. */
bool sample_decode_counts(const struct record *record, const struct event_attr *attr,
			  struct counter_values *counts);
/* Decodes only where the sample was taken, which is much faster than sample_decode(). */
bool sample_decode_place(const struct record *record, const struct event_attr *attr, int32_t *pid,
			 uint64_t *ip);
/* The place of the period in a sample that the kernel wrote with PERF_SAMPLE_PERIOD. */
static inline uint64_t *sample_period_field(const struct record *record,
					    const struct event_attr *attr)
{
	const uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
				PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	return (uint64_t *)(record + 1) + __builtin_popcountll(attr->sample_type & before);
}

/* The room for the copy of the stack, which comes before it in the record. There must be a copy. */
static inline uint64_t sample_stack_capacity(const struct sample *sample)
{
	return ((const uint64_t *)sample->stack.data)[-1];
}

/* Appends a whole record in the attr's layout. Gives false and appends none if it is too long. */
bool sample_encode(const struct sample *sample, const struct event_attr *attr,
		   struct output *output);

/* Bytes that read() gives for a group of `count` events. */
size_t counter_values_size(uint64_t read_format, size_t count);
/* For the result of read() on an event. */
bool counter_values_decode(struct bytes bytes, uint64_t read_format, struct counter_values *values);
struct counter_value counter_values_at(const struct counter_values *values, uint64_t index);
