/* Each thread's wall time, what it is for, and whether it was idle. */
#include "analysis/why/parts.h"

/* Of an idle thread's time. Its wait also takes over half of the recording. */
enum { IDLE_MIN_WAIT_PERCENT = 90, IDLE_MAX_RUNNING_PERCENT = 2 };

/* Boyer and Moore's vote: a candidate that has most of the time ends in the lead. */
struct vote {
	uint64_t candidate, lead;
};

struct finding {
	struct why_thread thread;
	uint32_t id;
	struct vote entry; /* a name, plus one */
	struct vote wait; /* a call path and a kind */
	uint64_t wait_time;
	bool waits_in_program;
};

static void vote_cast(struct vote *vote, uint64_t candidate, uint64_t weight)
{
	if (candidate == vote->candidate)
		vote->lead += weight;
	else if (weight > vote->lead)
		*vote = (struct vote){ candidate, weight - vote->lead };
	else
		vote->lead -= weight;
}

/* Nobody waits for these for want of work. */
static bool wait_can_be_idle(const struct row_key *key)
{
	return key->kind == ROW_BLOCKED && key->wait_kind != WAIT_LOCK &&
	       key->wait_kind != WAIT_DISK && key->wait_kind != WAIT_PAGE_FAULT;
}

/* By the whole path: a server may wait for work, a lock and a timer in one function. */
static struct error *wait_candidate(const struct named_stacks *stacks, struct trie *paths,
				    const struct row_key *key, uint64_t *candidate)
{
	const struct named_frame *frames = stacks->frames.items;
	uint32_t path = TRIE_ROOT;

	for (size_t i = stacks->site; i < stacks->frames.count; i++) {
		if (frames[i].origin == frames[stacks->site].origin)
			TRY(trie_child(paths, path, frames[i].name, &path));
	}
	*candidate = id_pair(path, key->wait_kind);
	return NULL;
}

static void entry_vote(const struct named_stacks *stacks, const struct tally_row *row,
		       struct finding *finding)
{
	const struct named_frame *frames = stacks->frames.items;

	/* A stack that was cut does not reach the entry. */
	if (row->key.kind == ROW_HELD || stacks->frames.count == 1 ||
	    vector_last(&stacks->frames)->origin == CODE_NONE)
		return;
	for (size_t i = stacks->frames.count; i-- > 0;) {
		if (frames[i].origin == CODE_PROGRAM) {
			vote_cast(&finding->entry, frames[i].is_unnamed ? 0 : frames[i].name + 1,
				  row->time);
			return;
		}
	}
}

static struct error *votes_count(struct why *why, struct finding *findings)
{
	CLEANUP(trie_free) struct trie paths = { 0 };
	uint64_t candidate;

	vector_each(row, &why->tally.rows) {
		TRY(named_stacks_read(&why->stacks, row->key.stack));
		entry_vote(&why->stacks, row, &findings[row->key.thread]);
		if (!wait_can_be_idle(&row->key))
			continue;
		TRY(wait_candidate(&why->stacks, &paths, &row->key, &candidate));
		vote_cast(&findings[row->key.thread].wait, candidate, row->time);
	}
	vector_each(row, &why->tally.rows) {
		struct finding *finding = &findings[row->key.thread];

		if (!wait_can_be_idle(&row->key))
			continue;
		TRY(named_stacks_read(&why->stacks, row->key.stack));
		TRY(wait_candidate(&why->stacks, &paths, &row->key, &candidate));
		if (candidate != finding->wait.candidate)
			continue;
		finding->wait_time += row->time;
		finding->waits_in_program =
			why->stacks.frames.items[why->stacks.site].origin == CODE_PROGRAM;
	}
	return NULL;
}

static struct why_thread thread_describe(const struct why *why, const struct finding *finding)
{
	const struct tally_thread *thread = &why->tally.threads.items[finding->id];
	uint32_t entry = (uint32_t)finding->entry.candidate;
	uint64_t percent = why_wall(&thread->times) / 100;

	return (struct why_thread){
		thread->task->name,
		entry ? interner_get(&why->stacks.names, entry - 1) : NULL,
		thread->task->pid,
		thread->task->tid,
		thread->times,
		finding->wait_time >
				MAX(percent * IDLE_MIN_WAIT_PERCENT, why->answer.duration / 2) &&
			why_running(&thread->times) < percent * IDLE_MAX_RUNNING_PERCENT,
	};
}

static int finding_compare(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return COMPARE(why_wall(&b->thread.times), why_wall(&a->thread.times)) ?:
		       COMPARE(a->id, b->id);
}

static bool thread_is_step(const struct why *why, uint32_t id)
{
	const struct task *task = why->tally.threads.items[id].task;

	return id_map_get(&why->tally.steps, task_key(task, task->tid)) == STEP_ENDED;
}

struct error *why_find_threads(struct why *why)
{
	AUTO_VECTOR VECTOR(struct finding) findings = { 0 };
	struct why_answer *answer = &why->answer;
	uint64_t busy_time = 0;
	bool program_waits = false;

	if (why->tally.threads.count == 0)
		return NULL;
	TRY(vector_extend(&findings, why->tally.threads.count));
	TRY(votes_count(why, findings.items));
	vector_each(finding, &findings) {
		finding->id = (uint32_t)(finding - findings.items);
		finding->thread = thread_describe(why, finding);
		busy_time += finding->thread.is_idle ? 0 : why_wall(&finding->thread.times);
		program_waits |= finding->waits_in_program;
	}
	vector_sort(&findings, finding_compare);
	TRY(vector_extend(&answer->threads, findings.count));
	TRY(vector_extend(&why->threads, findings.count));
	vector_each(finding, &findings) {
		struct why_thread *thread = &answer->threads.items[finding - findings.items];

		*thread = finding->thread;
		/* If nothing else went on, the program's waits are the answer: it hangs in them. */
		thread->is_idle &= busy_time > answer->duration / 2 ||
				   (program_waits && !finding->waits_in_program);
		/* A step's wait is the work that it was started for. */
		thread->is_idle &= !thread_is_step(why, finding->id);
		why->threads.items[finding->id] = thread;
		why_times_add(&answer->times, &thread->times);
	}
	return NULL;
}
