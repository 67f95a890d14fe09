#include "runtime/python/thread.h"

#include "runtime/python/frames.h"

enum { MAX_STATES = 1 << 15, PAGE = 4096, MAX_UNWALKED = 256 << 10, MAX_SCANNED = 1 << 20 };

static uint64_t walked_top(const struct python_reader *reader)
{
	return reader->native[reader->native_count - 1].sp;
}

/* Whether the address is a little above the walked frames, with no guard page on the way. */
static bool is_further_up(struct python_reader *reader, uint64_t address)
{
	uint64_t top = walked_top(reader);
	uint8_t byte;

	if (address - top > MAX_UNWALKED)
		return false;
	for (uint64_t distance = 0; distance < address - top; distance += PAGE) {
		if (!look_read(reader->look, top + distance, &byte, 1))
			return false;
	}
	return true;
}

/* The eval loop keeps its thread state in a register or on the stack. */
static bool is_mentioned(struct python_reader *reader, uint64_t thread)
{
	const struct registers *registers = reader->look->registers;
	uint64_t unwalked = reader->look->end == STACK_WHOLE ? 0 : MAX_UNWALKED;
	uint64_t bottom = reader->native[0].sp, word;
	uint64_t size = MIN(walked_top(reader) - bottom + unwalked, MAX_SCANNED);

	for (uint64_t i = 0; i < REGISTER_COUNT; i++) {
		if (register_known(registers, i) && registers->values[i] == thread)
			return true;
	}
	for (uint64_t at = 0;
	     at < size && look_read(reader->look, bottom + at, &word, sizeof(word));
	     at += sizeof(word)) {
		if (word == thread)
			return true;
	}
	return false;
}

/* The ranks of a thread state, of which the lowest wins. Those between are distances. */
#define RANK_NONE UINT64_MAX
#define RANK_MENTIONED (UINT64_MAX - 1)

/*
 * 3.9 has no anchors. But libc puts a thread's pthread_t just above its stack, except for the main
 * thread, whose stack lies above every pthread_t, and whose state is the oldest.
 */
static uint64_t rank_by_pthread(struct python_reader *reader, uint64_t thread)
{
	uint64_t pthread = look_u64(reader->look, thread + reader->layout.thread_id);

	if (!look_u64(reader->look, thread + reader->layout.current_frame))
		return RANK_NONE;
	if (pthread > walked_top(reader))
		return reader->look->end == STACK_WHOLE || is_further_up(reader, pthread) ?
			       pthread - walked_top(reader) :
			       RANK_NONE;
	return reader->look->pid == reader->look->tid && is_mentioned(reader, thread) ?
		       RANK_MENTIONED :
		       RANK_NONE;
}

/* With subinterpreters a thread has several states, and the innermost is the one that runs. */
static uint64_t rank_by_anchor(struct python_reader *reader, uint64_t thread)
{
	uint64_t anchor = python_anchor_of(reader, thread);
	uint32_t host = python_host_of(reader, anchor, 0);

	if (host < reader->native_count)
		return host;
	return reader->look->end != STACK_WHOLE && is_further_up(reader, anchor) ?
		       host + (anchor - walked_top(reader)) :
		       RANK_NONE;
}

static uint64_t rank_of(struct python_reader *reader, uint64_t thread)
{
	return reader->layout.minor == 9 ? rank_by_pthread(reader, thread) :
					   rank_by_anchor(reader, thread);
}

static uint64_t states_search(struct python_reader *reader)
{
	const struct python_layout *layout = &reader->layout;
	struct look *look = reader->look;
	uint64_t best = 0, best_rank = RANK_MENTIONED;
	int left = MAX_STATES;

	for (uint64_t interpreter =
		     look_u64(look, reader->python->runtime_state + layout->first_interpreter);
	     interpreter && left-- > 0;
	     interpreter = look_u64(look, interpreter + layout->next_interpreter)) {
		for (uint64_t thread = look_u64(look, interpreter + layout->first_thread);
		     thread && left-- > 0; thread = look_u64(look, thread + layout->next_thread)) {
			uint64_t rank = rank_of(reader, thread);

			/* The lists begin with the newest. */
			if (rank <= best_rank) {
				best = thread;
				best_rank = rank;
			}
		}
	}
	return best;
}

/* Whether the state that the thread had at the last look is the one that it runs now. */
static bool still_runs(struct python_reader *reader, uint64_t thread)
{
	uint64_t rank = rank_of(reader, thread);

	if (rank == RANK_NONE)
		return false;
	if (reader->layout.minor == 9)
		return rank == RANK_MENTIONED || is_further_up(reader, walked_top(reader) + rank);
	for (size_t i = 1; i < MIN(rank, reader->native_count); i++) {
		if (python_is_eval(reader->python, &reader->native[i]))
			return false;
	}
	return true;
}

uint64_t python_thread_find(struct python_reader *reader)
{
	uint64_t key = hash_word(~reader->python->seed, (uint32_t)reader->look->tid);
	struct python_cache_entry entry = *python_cache_entry(reader, key);

	if (entry.key == key && entry.value && still_runs(reader, entry.value))
		return entry.value;

	uint64_t thread = states_search(reader);

	*python_cache_entry(reader, key) = (struct python_cache_entry){ key, thread };
	return thread;
}
