/* The words of the sampling options, as perf spells them. A wrong one gives ERROR_USAGE. */
#pragma once

#include "base/error.h"

#define LARGEST_RING (UINT64_C(1) << 32)
#define SAMPLING_FREQUENCY_MAX UINT64_MAX
/* The most that the kernel copies: a record's size has 16 bits. */
#define SAMPLING_STACK_MAX 65528

enum call_graph_mode {
	CALL_GRAPH_NONE,
	CALL_GRAPH_UNWIND, /* copy the stack, unwind it at once, and keep only the chain */
	CALL_GRAPH_FP, /* the kernel follows frame pointers */
	CALL_GRAPH_DWARF, /* copy the stack and keep the copy */
	CALL_GRAPH_LBR,
};

struct call_graph {
	enum call_graph_mode mode;
	uint32_t stack_size; /* of the copy; 0 for the mode's own */
	uint16_t max_stack; /* frames that the kernel walks; 0 for its limit */
};

struct sampling_clock {
	bool chosen; /* otherwise CLOCK_MONOTONIC */
	int32_t id;
};

/* A list ends with a row that has no name. */
struct word {
	const char *name;
	uint64_t value;
};

/* The union of the values of words between commas. `what` completes "... is not a". */
MUST_CHECK struct error *word_bits_parse(const struct word *words, const char *what,
					 const char *text, uint64_t *bits);

/* "unwind[,SIZE]", "fp[,FRAMES][,defer]", "dwarf[,SIZE]", "lbr" or "no". */
MUST_CHECK struct error *call_graph_parse(const char *text, struct call_graph *call_graph);
/* Rounds the size up to whole words. */
MUST_CHECK struct error *stack_size_check(uint64_t wanted, uint32_t *size);
/* "any_call,u" to PERF_SAMPLE_BRANCH_* bits. */
MUST_CHECK struct error *branch_filter_parse(const char *text, uint64_t *branches);
/* "ax,bx" to a mask for this machine; NULL gives every register that can be sampled. */
MUST_CHECK struct error *registers_parse(const char *text, uint64_t *mask);
/* "monotonic_raw", "CLOCK_BOOTTIME" or a number. */
MUST_CHECK struct error *sampling_clock_parse(const char *text, struct sampling_clock *clock);
/* A number, or "max". */
MUST_CHECK struct error *frequency_parse(const char *text, uint64_t *frequency);
/* Pages, or bytes with B, K, M or G, rounded up to a power of two of pages. */
MUST_CHECK struct error *ring_size_parse(const char *text, size_t *size);
