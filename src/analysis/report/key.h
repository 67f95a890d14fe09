/*
 * A column of a report is one row of a table of keys. A key tells samples apart by a group key that
 * the profile knows, or by a value that it takes from each sample; a measure is a sum over them.
 */
#pragma once

#include "analysis/histogram.h"
#include "wire/tracepoint.h"

struct report;

/* What is counted: a sample, or one of its branches. */
struct subject {
	const struct item *item;
	const struct sample_branch *branch;
	const struct location *from, *to;
	const struct key *key; /* that is taking its value */
};

/* Sums that only a few measures need. Those by privilege are periods. */
enum extra {
	EXTRA_NONE,
	EXTRA_KERNEL,
	EXTRA_USER,
	EXTRA_GUEST_KERNEL,
	EXTRA_GUEST_USER,
	EXTRA_WEIGHT,
	EXTRA_INSTRUCTION_LATENCY,
	EXTRA_RETIRE_LATENCY,
	EXTRA_COUNT,
};

/* One column of one entry, for one event of a group. */
struct cell {
	const struct report *report;
	const struct key *key;
	const struct hist_entry *entry;
	const struct frame_key *frame_key;
	const struct hist_counts *counts;
	const uint64_t *extras; /* EXTRA_COUNT of them, if the plan sums any */
	uint64_t value; /* what the key took */
	bool bare; /* for programs: the name alone, and whole */
};

enum key_kind {
	KEY_TEXT, /* sorted by its text, or by its number if it has that function */
	KEY_RISING, /* sorted by its number */
	KEY_FALLING,
	MEASURE_SHARE, /* of the event's period */
	MEASURE_SUM,
	MEASURE_MEAN, /* for each sample */
};

enum key_flag {
	KEY_RAGGED = 1 << 0, /* not padded when it is the last column */
	KEY_RIGHT = 1 << 1, /* aligned to the right */
	KEY_MARKED = 1 << 2, /* begins with "[k] " or the like, which sorting passes over */
	KEY_BRANCH = 1 << 3, /* needs a subject that is a branch */
	KEY_STACK = 1 << 4, /* takes its value from the sample's stack */
};

struct key {
	const char *name; /* for -s and -F, and in JSON */
	const char *title;
	enum key_kind kind;
	int width; /* at least */
	unsigned flags, group_keys;
	/* What the event must sample for it to mean anything, and how to record that. */
	uint64_t needs;
	const char *remedy;
	enum extra extra; /* for measures that show one */

	/* At most one of these two. The second appends text, which the value then stands for. */
	struct error *(*take)(struct report *report, const struct subject *subject,
			      uint64_t *value);
	struct error *(*take_text)(struct report *report, const struct subject *subject,
				   struct output *text);
	/* NULL: the value. Any thread may call this and the next. */
	uint64_t (*number)(const struct cell *cell);
	/* Appends text that is not escaped yet. NULL: the text that was taken, or the number. */
	void (*write)(const struct cell *cell, struct output *output);
};

#define NEEDS(fields, flag) .needs = (fields), .remedy = "record with " flag
#define WITH_WEIGHT NEEDS(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "-W")

/* Each ends with a row of zeros. */
extern const struct key measure_keys[], task_keys[], code_keys[], sample_keys[], branch_keys[],
	memory_keys[];
/* For overhead_children where children are not summed: scripts count on the column. */
extern const struct key absent_children_key;

/* By name or by its beginning, in either case. `as_field` decides names that have two meanings. */
MUST_CHECK struct error *key_find(const char *name, bool as_field, const struct key **key);

/* The keys that were made for tracepoints' fields. All zeros is empty. */
struct trace_keys {
	VECTOR(const struct key *) made;
	struct tracepoint_table tracepoints;
	struct arena arena;
};

/* `key` is NULL if no tracepoint of the recording has such a field. It lasts as long as `keys`. */
MUST_CHECK struct error *trace_key_find(struct trace_keys *keys, const struct recording *recording,
					const char *name, const struct key **key);
void trace_keys_free(struct trace_keys *keys);

static inline bool key_is_measure(const struct key *key)
{
	return key->kind >= MEASURE_SHARE;
}

static inline bool key_takes_value(const struct key *key)
{
	return key->take || key->take_text;
}

static inline uint64_t cell_number(const struct cell *cell)
{
	return cell->key->number ? cell->key->number(cell) : cell->value;
}

void cell_write(const struct cell *cell, struct output *output);
