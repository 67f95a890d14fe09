/*
 * A file, a pipe and a live capture are all a source: records in the order of their times, pulled
 * in batches. Only one thread calls a source, but any may read the records that it has handed out.
 */
#pragma once

#include "wire/losses.h"
#include "wire/recording.h"

struct source_record {
	const struct record *record;
	const struct recorded_event *event; /* NULL for types from RECORD_FIRST_OF_FILE on */
	uint64_t time; /* 0 if it has none */
};

/* Types of record that are never stored. All but the last are a live source's. */
enum {
	/* Sideband may be missing from here on, until the time that its one word gives. */
	SOURCE_RECORD_GAP = 0x7fff,
	SOURCE_RECORD_FLUSH, /* a stage gives out what it holds, up to the record's time */
	SOURCE_RECORD_PAUSE, /* the same, and sampling is off from then on */
	/* A series goes on with a file that does not continue the last: nothing spans the two. */
	SOURCE_RECORD_BREAK,
};

/* In the misc of a switch record: no switch was seen, but /proc shows the thread asleep, or
 * with the preempt flag, able to run. */
#define SOURCE_MISC_ASLEEP (1 << 11)

/* In the misc of a live sample: a struct prompt_chain follows the record. */
#define SOURCE_MISC_PROMPT (1 << 10)

enum prompt_state {
	PROMPT_READ,
	PROMPT_TOO_LATE, /* the thread may have run before the reading ended */
	PROMPT_FORBIDDEN, /* this user may not read its memory */
};

/* A sample's frames in user space, walked through the process's memory right after the sample. */
struct prompt_chain {
	uint32_t layout; /* of the address space that the walk believed in */
	uint16_t length;
	uint8_t state; /* enum prompt_state */
	uint8_t end; /* enum stack_end */
	uint64_t words[]; /* as in a stored chain, without the marks of a cut */
};

static inline struct prompt_chain *prompt_chain_after(const struct record *record)
{
	return (struct prompt_chain *)((const char *)record + record->size);
}

static inline size_t prompt_chain_size(const struct prompt_chain *chain)
{
	return sizeof(*chain) + chain->length * sizeof(*chain->words);
}

/* With its prompt chain, if it has one. */
static inline size_t live_record_size(const struct record *record)
{
	bool has_chain = record->type == PERF_RECORD_SAMPLE && record->misc & SOURCE_MISC_PROMPT;

	return record->size + (has_chain ? prompt_chain_size(prompt_chain_after(record)) : 0);
}

/* For describe_mapping(): all of the process's code, and a COMM record with its name. */
#define SOURCE_ALL_CODE UINT64_MAX

/* One file of a series. Its records have its own times, ids and events. */
struct source_part {
	const struct recording *recording; /* its events match the series', index by index */
	uint64_t shift; /* from its clock to the series' */
	uint32_t origin; /* numbers the hosts and their boots, whose parts come together */
	bool continues; /* it begins where the part before it ended, in one run of a recorder */
};

struct source {
	struct recording *recording;
	/* A live source never blocks in read(), which gives no records when none is ready. */
	bool live;
	/* It attached to running tasks, and has no record of a fork that came meanwhile. */
	bool misses_forks;
	/* Set by read() once it has handed out the last record. */
	bool ended;
	/* In bytes, to show progress; `size` is 0 if it is not known. */
	uint64_t position, size;

	/*
	 * Hands out up to `capacity` records, which stay valid until they are released. It may stop
	 * short to bound its memory, but unless it is live or has ended it gives at least one.
	 * A damaged file gives every whole record first, and then, with no records, ERROR_DAMAGED.
	 */
	struct error *(*read)(struct source *source, struct source_record *records, size_t capacity,
			      size_t *count);
	/* The oldest `count` records that are still out are no longer needed. */
	void (*release)(struct source *source, size_t count);
	/*
	 * Only a live source has this. Appends an MMAP2 record, with that sample id, for the code
	 * that its process has at the address now; or nothing, if it may have mapped more since
	 * then.
	 */
	struct error *(*describe_mapping)(struct source *source, const struct sample_id *sample_id,
					  uint64_t address, struct output *record);
	/* Only a live source has this. From now on it tries to add a prompt chain to samples. */
	void (*read_promptly)(struct source *source);
	/* Only for a live source: its losses so far, by cause. */
	struct losses (*losses)(struct source *source);

	/* Only a series has these. It is `ended` after each part. */
	const struct source_part *part;
	/*
	 * Once all records are released: closes the part, and begins the next. After the last,
	 * `part` is NULL, and the error is the first damage in any of them.
	 */
	struct error *(*next_part)(struct source *source);
};
