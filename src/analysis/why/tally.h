/* The time of each thread, summed by stack and by what it was spent on. Nothing has a name yet. */
#pragma once

#include "analysis/time_spans.h"
#include "analysis/why/answer.h"
#include "base/interner.h"
#include "base/trie.h"
#include "session/session.h"

enum row_kind { ROW_RUNNING, ROW_BLOCKED, ROW_HELD };

/* Has no padding, as the interner requires. */
struct row_key {
	uint32_t kind; /* enum row_kind */
	uint32_t wait_kind;
	uint32_t thread;
	uint32_t stack; /* a node of `stacks` */
	uint32_t lock; /* or NO_ID */
	int32_t owner_tid; /* or 0 */
};

struct tally_row {
	struct row_key key;
	uint64_t time;
	uint64_t estimated_time; /* the part of that which is a share of uncaught waits */
	struct distribution waits; /* of ROW_BLOCKED */
};

/* One whole wait, joined from its parts. */
struct tally_wait {
	struct row_key key;
	uint64_t end, length;
	bool has_stack, is_unfinished;
};

struct tally_thread {
	const struct task *task; /* its latest */
	struct why_times times;
	uint64_t child_time; /* the part of WHY_BLOCKED that waits for child processes */
	uint64_t last_time;
	struct tally_wait last; /* its length is 0 if there is none */
	bool last_is_counted;
};

struct tally_lock {
	int32_t pid;
	uint64_t address; /* 0 for the process's GIL */
	const struct location *variable; /* or NULL */
	uint32_t sought_stack; /* the last with which the variable was looked for */
};

struct tally_children {
	uint32_t living;
	uint64_t last_exit;
};

/* A step, as of a script or a build, is a process of one thread, seen from its exec to its exit. */
enum step_state { STEP_BEGUN, STEP_ENDED };

/* Start with tally_init(). */
struct tally {
	struct session *session;
	struct time_span span;
	struct time_span seen;
	const struct recorded_event *running_event;
	bool has_facts;
	uint32_t cpu_limit;
	uint64_t throttled_time;

	struct trie stacks; /* of location ids, outermost first */
	VECTOR(struct tally_thread) threads;
	VECTOR(struct tally_row) rows;
	VECTOR(struct tally_lock) locks;
	VECTOR(struct tally_children) children;
	struct id_map thread_by_tid, children_by_pid;
	struct id_map steps; /* enum step_state, by pid */
	struct interner row_keys, lock_keys;
};

void tally_init(struct tally *tally, struct session *session, struct time_span span);
MUST_CHECK struct error *tally_add(struct tally *tally, const struct item *item);
/* After the last item: counts the waits that were still going on. */
MUST_CHECK struct error *tally_finish(struct tally *tally);
/* Makes the row one of waits for the GIL of its process. */
MUST_CHECK struct error *tally_blame_gil(struct tally *tally, struct tally_row *row);
void tally_free(struct tally *tally);
