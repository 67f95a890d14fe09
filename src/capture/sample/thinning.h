/*
 * Samples a crowd of short tasks by sampling only some of them closely. The first tasks are all
 * sampled; later, one in every few is chosen at random, and its samples stand for the others too.
 * The true CPU time of the crowd and of each name is known, so the weights are steered to add up to
 * it. Chance would say little of a program that seldom runs, so those are left out, and many of
 * them end the thinning. No I/O.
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
	uint64_t credit; /* for thinning: short tasks add to it as they exit, and rare ones take
			    from it */
	uint64_t task_length; /* a moving mean */
	uint64_t time; /* all that was charged */
	int64_t debt; /* the part of it that no sample stands for */
	struct id_map account_by_name;
	VECTOR(struct name_account) accounts; /* of the tasks that have exited */
};

struct thinned_task {
	uint64_t name; /* a hash of it */
	uint64_t time; /* that was charged for it */
	uint64_t stood_for; /* by its samples */
	uint64_t length; /* all its CPU time */
	bool is_short, has_executed;
	bool has_lasted; /* beyond the time that is left to chance */
};

static inline struct thinning thinning_start(uint64_t task_length, bool sees_all)
{
	return (struct thinning){ sees_all, .one_in = 1, .task_length = task_length };
}

/* Whether the tasks that start from now to the next call are chosen. */
bool thinning_draw(struct thinning *thinning, struct dice *dice, uint32_t max_one_in);
/* For the CPU time of every task, chosen or not. */
void thinning_charge(struct thinning *thinning, uint64_t time);
/* Whether a program of that name has run often enough, and last time briefly, to be thinned. */
bool thinning_suits(const struct thinning *thinning, uint64_t name);
/* The factor by which to correct a sample that nominally stands for `time`. */
double thinning_correct(struct thinning *thinning, uint64_t name, uint64_t time);
/*
 * Takes off the debt what chance does not explain, as far as tasks of that name have run it up.
 * Gives how much.
 */
uint64_t thinning_see_exit(struct thinning *thinning, const struct thinned_task *task);
void thinning_free(struct thinning *thinning);
