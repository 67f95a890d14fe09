/*
 * Samples a crowd of short tasks by sampling only some of them closely. The first tasks are all
 * sampled; later, one in every few is chosen at random, and its samples stand for the others too.
 * The crowd's true CPU time is known, so the weights are steered to add up to it. No I/O.
 */
#pragma once

#include "base/id_map.h"
#include "capture/sample/dither.h"

/* Start with thinning_start(), and end with thinning_free(). Times are in nanoseconds. */
struct thinning {
	/* Otherwise some of the time cannot be sampled, and no sample is made to stand for that. */
	bool sees_all;
	uint32_t one_in;
	uint32_t turn, chosen_turn; /* each run of `one_in` turns has one that is chosen */
	uint64_t tasks, task_length; /* of those that have exited; the length is a moving mean */
	uint64_t time; /* all that was charged */
	int64_t debt; /* the part of it that no sample stands for */
	/* The same for the tasks that have exited, by their name. */
	struct id_map debt_of_name;
	VECTOR(int64_t) debts;
};

struct thinned_task {
	uint64_t name; /* a hash of it */
	uint64_t time; /* that was charged for it */
	uint64_t stood_for; /* by its samples */
};

static inline struct thinning thinning_start(uint64_t task_length, bool sees_all)
{
	return (struct thinning){ sees_all, .one_in = 1, .task_length = task_length };
}

/* Whether the tasks that start from now to the next call are chosen. */
bool thinning_draw(struct thinning *thinning, struct dice *dice, uint32_t max_one_in);
/* For the CPU time of every task, chosen or not. */
void thinning_charge(struct thinning *thinning, uint64_t time);
void thinning_see_exit(struct thinning *thinning, uint64_t task_length);
/* The factor by which to correct a sample that nominally stands for `time`. */
double thinning_correct(struct thinning *thinning, uint64_t time);
/*
 * For a task that exits. Takes off the debt what chance does not explain, as far as tasks of that
 * name have run it up. Gives how much.
 */
uint64_t thinning_write_off(struct thinning *thinning, const struct thinned_task *task);
void thinning_free(struct thinning *thinning);
